"""Values that a loop carries: the best float so far with its place, a linear recurrence of integers, or a delay."""

from __future__ import annotations

from program import Function

ORDERS = ["olt", "ole", "ogt", "oge", "ult", "ule", "ugt", "uge"]


def best_floats(f: Function, rows: int, count: int) -> None:
    of, rng = f.rng.choice(["f32", "f32", "f64"]), f.rng
    source, bests, places = f.buffer([rows, count], of), f.buffer([rows], of), f.buffer([rows], 32)
    row, at, best, place, result = (f.fresh() for _ in range(5))
    with f.region(f"affine.for {row} = 0 to {rows}"):
        start = f.op(f"affine.load {source.name}[{row}, 0] : {source.type}")
        start = start if f.chance(0.5) else f.const(rng.choice(["0.0", "-0.0", "1.0e30", "-1.0e30"]), of)
        carried = f"iter_args({best} = {start}, {place} = {f.const(-1, 'i32')}) -> ({of}, i32)"
        with f.region(f"{result}:2 = affine.for {at} = 0 to {count} {carried}"):
            key = f.op(f"affine.load {source.name}[{row}, {at}] : {source.type}")
            if f.chance(0.7):
                # Many ties, zeros of both signs, and perhaps no NaN.
                for extreme, bound in ("maxnumf", rng.choice(["-2.0", "-0.0"])), ("minnumf", "2.0"):
                    beyond = f.op(
                        f"arith.cmpf {'ult' if extreme == 'maxnumf' else 'ogt'}, {key}, {f.const(bound, of)} : {of}"
                    )
                    key = f.select(beyond, f.const(bound, of), key, of)
                key = f.op(f"math.trunc {key} : {of}")
            left, right = rng.sample([key, best], 2)
            test = f.op(f"arith.cmpf {rng.choice(ORDERS)}, {left}, {right} : {of}")
            takes_key = f.chance(0.5)
            kept = f.select(test, key, best, of) if takes_key else f.select(test, best, key, of)
            word = f.op(f"arith.index_cast {at} : index to i32")
            then, otherwise = (word, place) if takes_key != f.chance(0.1) else (place, word)
            found = f.select(test, then, otherwise, "i32")
            f.line(f"affine.yield {kept}, {found} : {of}, i32")
        if f.chance(0.8):
            f.line(f"affine.store {result}#0, {bests.name}[{row}] : {bests.type}")
        if f.chance(0.7):
            f.line(f"affine.store {result}#1, {places.name}[{row}] : {places.type}")


def linear(f: Function, rows: int, count: int) -> None:
    """`x = a * x + t` or `x = max(x + a, t)`, whose sums may wrap."""
    bits, rng = f.rng.choice([8, 16, 32, 32]), f.rng
    of, narrow = f"i{bits}", rng.choice([8, bits])
    source, out = f.buffer([rows, count], narrow), f.buffer([rows, count + 1], bits)
    factor = f.const(rng.choice([-3, -1, 2, 5, 31, 100]), of)
    factor = f.resize(f.scalar(-200, 200), 32, bits, signed=True) if f.chance(0.3) else factor
    row, at, old = (f.fresh() for _ in range(3))
    inner, outer = rng.choice(
        [("muli", "addi"), ("muli", "subi"), ("addi", "maxsi"), ("subi", "maxsi"), ("addi", "minsi"), ("addi", "minui")]
    )
    in_memory = f.chance(0.5)
    with f.region(f"affine.for {row} = 0 to {rows}"):
        header = f"affine.for {at} = 0 to {count}"
        carried = f"{f.fresh()} = {header} iter_args({old} = {f.const(rng.choice([0, 7]), of)}) -> ({of})"
        with f.region(header if in_memory else carried):
            old = f.op(f"affine.load {out.name}[{row}, {at}] : {out.type}") if in_memory else old
            term = f.resize(
                f.op(f"affine.load {source.name}[{row}, {at}] : {source.type}"), narrow, bits, f.chance(0.5)
            )
            left, right = rng.sample([f.arith(inner, old, factor, of), term], 2)
            new = f.arith(outer, left, right, of)
            if f.chance(0.3):
                new = f.arith(outer, new, f.const(0, of), of)
            f.line(f"affine.store {new}, {out.name}[{row}, {at} + 1] : {out.type}")
            if not in_memory:
                f.line(f"affine.yield {new} : {of}")


def delay(f: Function, rows: int, count: int) -> None:
    """Each element is replaced by what comes of it and the one before, as in delta coding."""
    rng = f.rng
    of = rng.choice(["i16", "i32", "i64", "f32", "f64"])
    element = of if of[0] == "f" else int(of[1:])
    line, lasts = f.buffer([rows, count], element), f.buffer([rows], element)
    row, at, old, last = (f.fresh() for _ in range(4))
    here, cell = f"{line.name}[{row}, {at}] : {line.type}", f"{lasts.name}[{row}] : {lasts.type}"
    ops = ["subf", "mulf", "minimumf"] if of[0] == "f" else ["subi", "xori", "maxsi"]
    with f.region(f"affine.for {row} = 0 to {rows}"):
        first = f.op(f"affine.load {cell}")
        with f.region(
            f"{last} = affine.for {at} = {rng.choice([0, 1, 5])} to {count} iter_args({old} = {first}) -> {of}"
        ):
            new = f.op(f"affine.load {here}")
            if f.chance(0.5):
                new = f.arith(rng.choice(ops), new, f.const("-0.0" if of[0] == "f" else 9, of), of)
            f.line(f"affine.store {old if f.chance(0.3) else f.arith(rng.choice(ops), new, old, of)}, {here}")
            f.line(f"affine.yield {new} : {of}")
        f.line(f"affine.store {last}, {cell}")


def generate(f: Function) -> None:
    f.rng.choice([best_floats, linear, delay])(f, *f.rng.choice([(1, 300), (1, 64), (2, 131), (3, 17), (40, 10)]))
