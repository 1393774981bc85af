"""Work on each row of a matrix for itself: ordered folds, fields of records, scores against other rows,
and a scratch row."""

from __future__ import annotations

from collections.abc import Callable

from program import Buffer, Function

Step = Callable[[str, str], str]


def combine(f: Function, a: str, b: str, of: str, ops: str = "add sub mul") -> str:
    return f.arith(f.rng.choice(ops.split()) + of[0], a, b, of)


def load(f: Function, buffer: Buffer, *subscripts: object) -> str:
    return f.op(f"affine.load {buffer.name}[{', '.join(map(str, subscripts))}] : {buffer.type}")


def store(f: Function, value: str, buffer: Buffer, *subscripts: object) -> None:
    f.line(f"affine.store {value}, {buffer.name}[{', '.join(map(str, subscripts))}] : {buffer.type}")


def bound(f: Function, buffer: Buffer, axis: int) -> str:
    size = f.op(f"memref.dim {buffer.name}, {f.const(axis, 'index')} : {buffer.type}")
    return size if axis in buffer.dynamic else str(buffer.shape[axis])


def fold(f: Function, end: str, of: str, step: Step) -> str:
    """The last of the values that `step` makes from a counter and the value before."""
    at, old, result, start = f.fresh(), f.fresh(), f.fresh(), f.const("1.0" if of[0] == "f" else 1, of)
    with f.region(f"{result} = affine.for {at} = 0 to {end} iter_args({old} = {start}) -> ({of})"):
        f.line(f"affine.yield {step(at, old)} : {of}")
    return result


def folds(f: Function, of: str) -> None:
    rows, length = f.rng.choice([(5, 16), (16, 24), (37, 19), (70, 67), (2100, 17)])
    source, weights, out = f.buffer([rows, length], of, f.chance(0.5)), f.buffer([length], of), f.buffer([rows], of)
    row, height, width = f.fresh(), bound(f, source, 0), bound(f, source, 1)

    def step(at: str, old: str) -> str:
        term = combine(f, load(f, source, row, at), load(f, weights, at), of)
        if f.chance(0.1):
            store(f, old, source, row, at)
        return combine(f, combine(f, old, old, of, "add") if f.chance(0.4) else old, term, of, "add sub")

    with f.region(f"affine.for {row} = 0 to {height}"):
        store(f, fold(f, width, of, step), out, row)


def records(f: Function, of: str) -> None:
    rows, fields = f.rng.choice([3, 16, 45, 130]), f.rng.choice([9, 12, 17, 20, 33])
    source, out, row = f.buffer([rows, fields], of, f.chance(0.3)), f.buffer([rows], of), f.fresh()
    first = f.rng.randrange(4)
    used = [field for field in range(first, fields) if f.chance(0.95)]
    with f.region(f"affine.for {row} = 0 to {bound(f, source, 0)}"):
        total = load(f, source, row, first)
        for field in f.rng.sample(used, len(used)):
            total = combine(f, total, load(f, source, row, field), of, "add sub")
            if f.chance(0.03):
                store(f, total, source, row, f.rng.choice(used))
        store(f, total, out, row)


def scores(f: Function, of: str) -> None:
    rows, others, length = f.rng.choice([(7, 20, 9), (200, 35, 6), (301, 17, 13), (50, 70, 20)])
    points, centres = (f.buffer([count, length], of, dynamic=True) for count in (rows, others))
    out, row = f.buffer([rows], of), f.fresh()
    height, count, width = bound(f, points, 0), bound(f, centres, 0), bound(f, points, 1)

    def score(centre: str, old: str) -> str:
        def term(at: str, total: str) -> str:
            return combine(f, total, combine(f, load(f, points, row, at), load(f, centres, centre, at), of), of, "add")

        own = fold(f, width, of, term)
        is_less = f.op(f"arith.cmp{of[0]} {'olt' if of[0] == 'f' else 'slt'}, {own}, {old} : {of}")
        return f.select(is_less, own, old, of) if f.chance(0.5) else combine(f, own, old, of, "sub")

    with f.region(f"affine.for {row} = 0 to {height}"):
        store(f, fold(f, count, of, score), out, row)


def scratch_row(f: Function, of: str) -> None:
    rows, length = f.rng.choice([(9, 70), (40, 131)])
    source, out, scratch = f.buffer([rows], of), f.buffer([rows], of), f.local([length], of)
    row, sweep, at, start = f.fresh(), f.fresh(), f.fresh(), f.fresh()
    with f.region(f"affine.for {row} = 0 to {rows}"):
        with f.region(f"affine.for {start} = 0 to {length}"):
            store(f, load(f, source, row), scratch, start)
        sweeps = f.region(f"affine.for {sweep} = 0 to {f.rng.choice([1, 3, 30])}")
        with sweeps, f.region(f"affine.for {at} = 0 to {length - 1}"):
            new = combine(f, load(f, scratch, at), load(f, scratch, f"{at} + 1"), of, "add sub")
            store(f, new, scratch, f.rng.choice([at, f"{at} + 1"]))
        store(f, load(f, scratch, f.rng.randrange(length)), out, row if f.chance(0.9) else 0)
    if f.chance(0.3):
        store(f, load(f, scratch, 5), source, 0)


def generate(f: Function) -> None:
    of = f.rng.choice(["f32", "f32", "f32", "f64", "i8", "i16", "i32", "i64"])
    f.rng.choice([folds, folds, records, scores, scratch_row])(f, of)
