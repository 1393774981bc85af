"""A reduction of each row or column, with its accumulator and its update written in any way, or almost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from program import PREDICATES, Function


class Reduction:
    def __init__(self, f: Function) -> None:
        self.f, self.bits = f, f.rng.choice([8, 16, 32])
        self.type, self.counter_type = f"i{self.bits}", f.rng.choice(["index", "index", "i32", "i64", "i8"])
        self.lines, self.terms = f.rng.choice([(3, 40), (64, 4), (33, 5), (1, 70)])
        self.is_by_rows = f.chance(0.5)
        self.source = f.buffer([self.lines * self.terms], self.bits)
        self.out = f.buffer([self.lines + 1], self.bits)

    @contextmanager
    def loop(self, end: int) -> Iterator[str]:
        f, of, counter = self.f, self.counter_type, self.f.fresh("i")
        header = "scf.for {} = {} to {} step {}".format(counter, *(f.const(number, of) for number in (0, end, 1)))
        with f.region(f"affine.for {counter} = 0 to {end}" if of == "index" and f.chance(0.3) else f"{header} : {of}"):
            yield counter

    def index(self, value: str, of: str) -> str:
        return value if of == "index" else self.f.op(f"arith.index_cast {value} : {of} to index")

    def term(self, line: str, k: str) -> str:
        """Loads from a flat subscript. One that is computed in bytes wraps, and is read as unsigned."""
        f, of = self.f, self.counter_type
        row, column, length = (line, k, self.terms) if self.is_by_rows else (k, line, self.lines)
        flat = f.arith("addi", f.arith("muli", row, f.const(length, of), of), column, of)
        at = f.op(f"arith.index_castui {flat} : i8 to index") if of == "i8" else self.index(flat, of)
        return f.op(f"memref.load {self.source.name}[{at}] : {self.source.type}")

    def either_way(self, a: str, b: str) -> tuple[str, str]:
        return (a, b) if self.f.chance(0.5) else (b, a)

    def update(self, cell: str, line: str, k: str) -> None:
        f, rng, of = self.f, self.f.rng, self.type
        old, new = f.op(f"memref.load {cell}"), self.term(line, k)
        if f.chance(0.3):
            op = rng.choice(["addi", "subi", "xori", "maxui", "minsi"])
            f.line(f"memref.store {f.arith(op, *self.either_way(old, new), of)}, {cell}")
            return
        wide, signed = rng.choice([self.bits, 32]), f.chance(0.5)
        left, right = (f.resize(it, self.bits, wide, signed != f.chance(0.1)) for it in rng.sample([old, new], 2))
        test = f.cmp(rng.choice(PREDICATES), left, right, f"i{wide}")
        if f.chance(0.3):
            f.line(f"memref.store {f.select(test, *self.either_way(old, new), of)}, {cell}")
            return
        if f.chance(0.15):
            f.line(f"memref.store {f.arith('addi', old, f.const(1, of), of)}, {cell}")
        with f.region(f"scf.if {test}"):
            f.line(f"memref.store {self.term(line, k) if f.chance(0.4) else new}, {cell}")

    def element(self, line: str) -> str:
        return f"{self.out.name}[{self.index(line, self.counter_type)}] : {self.out.type}"

    def in_output(self) -> None:
        """The first values may cover too few elements or too many, or be left out."""
        f = self.f
        with self.loop(self.lines + f.rng.choice([0, 0, 0, 0, 1, -1, -self.lines])) as line:
            first = self.term(f.const(0, self.counter_type), f.const(1, self.counter_type))
            f.line(f"memref.store {first if f.chance(0.4) else f.const(7, self.type)}, {self.element(line)}")
        is_swapped = f.chance(0.5)
        outer, inner = (self.terms, self.lines) if is_swapped else (self.lines, self.terms)
        with self.loop(outer) as i, self.loop(inner) as j:
            line, k = (j, i) if is_swapped else (i, j)
            self.update(self.element(line), line, k)

    def in_local(self) -> None:
        """The accumulator may start anew for each line, for some, or only once."""
        f, shape = self.f, self.f.rng.choice(["", "1x", "2x"])
        of, kind = f"memref<{shape}{self.type}>", f.rng.choice(["alloc", "alloca"])
        local = f.op(f"memref.{kind}() : {of}")
        cell, other = (f"{local}[{f.const(at, 'index') if shape else ''}] : {of}" for at in (0, int(shape == "2x")))
        for place, number in (cell, 1), (other, 2):
            f.line(f"memref.store {f.const(number, self.type)}, {place}")
        with self.loop(self.lines) as line:
            restart = f"memref.store {f.const(9, self.type)}, {cell}"
            if f.chance(0.5):
                f.line(restart)
            elif f.chance(0.5):
                with f.region(f"scf.if {f.cmp('eq', line, f.const(2, self.counter_type), self.counter_type)}"):
                    f.line(restart)
            with self.loop(self.terms) as k:
                self.update(cell, line, k)
                if f.chance(0.3):
                    self.update(other, line, k)
            if f.chance(0.8):
                f.line(f"memref.store {f.op(f'memref.load {cell}')}, {self.element(line)}")
        if f.chance(0.6):
            last = self.element(f.const(self.lines, self.counter_type))
            f.line(f"memref.store {f.op(f'memref.load {other}')}, {last}")
        if kind == "alloc":
            f.line(f"memref.dealloc {local} : {of}")

    def carried(self) -> None:
        """A minimum or maximum in words, from a first value that the elements' type may not hold."""
        f, rng, of = self.f, self.f.rng, self.counter_type
        with self.loop(self.lines) as line:
            k, old, result = f.fresh("k"), f.fresh(), f.fresh()
            first = f.const(rng.choice([0, -1, 127, 128, 255, 256, -128, -129, -32768, 65535]), "i32")
            header = "{} = scf.for {} = {} to {} step {}".format(
                result, k, *(f.const(n, of) for n in (0, self.terms, 1))
            )
            with f.region(f"{header} iter_args({old} = {first}) -> (i32) : {of}"):
                new = f.resize(self.term(line, k), self.bits, 32, f.chance(0.5))
                op = rng.choice(["minsi", "maxsi", "minui", "maxui"])
                f.line(f"scf.yield {f.arith(op, *self.either_way(old, new), 'i32')} : i32")
            mixed = f.arith("addi", result, f.arith("shrui", result, f.const(24, "i32"), "i32"), "i32")
            f.line(f"memref.store {f.resize(mixed, 32, self.bits, True)}, {self.element(line)}")


def accumulate(f: Function) -> None:
    reduction = Reduction(f)
    f.rng.choice([reduction.in_output, reduction.in_local, reduction.carried])()
