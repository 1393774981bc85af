"""Lookups in a small table, which may fit in registers and may be written on the way."""

from __future__ import annotations

from program import Function


def generate(f: Function) -> None:
    rng = f.rng
    of, entries = (
        rng.choice(["i8", "i16", "i32", "i64", "f32", "f64"]),
        rng.choice([1, 3, 8, 16, 17, 32, 33, 64, 100, 128, 256]),
    )
    count, bits, row = rng.choice([7, 64, 100, 300]), rng.choice([8, 16, 32]), rng.choice([0, 0, 2])
    table, out = f.buffer([row + 1, entries], of), f.buffer([max(count, entries)], of)
    keys, at = f.buffer([count], bits, dynamic=f.chance(0.3)), f.fresh("i")
    f.overlap = f.chance(0.15)
    with f.region(f"affine.for {at} = 0 to {count}"):
        key = f.resize(f.op(f"affine.load {keys.name}[{at}] : {keys.type}"), bits, 32, signed=False)
        is_guarded = f.chance(0.25)
        key = f.arith("remui", key, f.const(entries * (1 + is_guarded), "i32"), "i32")
        inside = f.cmp("ult", key, f.const(entries, "i32"), "i32")
        with f.region(f"scf.if {inside if is_guarded else f.const(1, 'i1')}"):
            entry = f"{table.name}[{f.const(row, 'index')}, {f.index(key)}] : {table.type}"
            found = f.op(f"memref.load {entry}")
            if f.chance(0.1):
                f.line(f"memref.store {f.op(f'affine.load {out.name}[{at}] : {out.type}')}, {entry}")
            f.line(f"affine.store {found}, {out.name}[{at}] : {out.type}")
