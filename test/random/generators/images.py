"""Image and signal loops.

These reach what the vectorizer does beyond one plain loop: aligned lines, carried
rows, fused stages, strided and interleaved accesses, jammed products, reductions,
and tails of every kind.
"""

from __future__ import annotations

from dataclasses import dataclass

from program import KEEP, Buffer, Function

WIDTHS = [3, 31, 64, 100, 127, 128, 128, 129, 200, 256, 256, 300, 384, 390, 1100, 3300]
FOLDS = ["addi", "addi", "addi", "maxsi", "minsi", "maxui", "xori", "andi"]


@dataclass(frozen=True)
class Axis:
    """A subscript, whose value is at most `high` and not negative."""

    text: str
    high: int

    def __add__(self, offset: int) -> Axis:
        return Axis(f"{self.text} + {offset:d}", self.high + offset)

    def times(self, stride: int) -> Axis:
        back = self.high * -stride if stride < 0 else 0
        return Axis(f"({self.text}) * {stride} + {back}", self.high * abs(stride))

    def divided(self, by: int) -> Axis:
        return Axis(f"({self.text}) floordiv {by}", self.high // by)


def fixed(value: int) -> Axis:
    return Axis(str(value), value)


def bits(buffer: Buffer) -> int:
    return 8 * buffer.element_size


class Images:
    def __init__(self, f: Function) -> None:
        self.f, self.rng = f, f.rng
        self.bits = f.rng.choice([8, 8, 8, 16, 32])
        self.height, self.width = f.rng.choice([1, 1, 1, 2, 3, 5, 9, 21]), f.rng.choice(WIDTHS)
        self.start = f.rng.choice([0, 0, 0, 1, 2])
        self.sources = [f.buffer([1, 1], self.bits) for _ in range(2)]
        self.out = f.buffer([1, 1], f.rng.choice([self.bits, self.bits, 8, 16, 32]))
        self.table = f.buffer([256], self.bits)

    def const(self, value: int) -> str:
        return self.f.const(value, "i32")

    def op(self, name: str, a: str, b: str) -> str:
        return self.f.arith(name, a, b, "i32")

    def place(self, buffer: Buffer, at: tuple[Axis, ...]) -> str:
        buffer.shape = [max(size, axis.high + 1) for size, axis in zip(buffer.shape, at, strict=True)]
        return f"{buffer.name}[{', '.join(axis.text for axis in at)}] : {buffer.type}"

    def load(self, buffer: Buffer, *at: Axis) -> str:
        value = self.f.op(f"affine.load {self.place(buffer, at)}")
        return self.f.resize(value, bits(buffer), 32, bits(buffer) == 16)

    def store(self, value: str, buffer: Buffer, *at: Axis) -> None:
        narrow = self.f.resize(value, 32, bits(buffer), True)
        self.f.line(f"affine.store {narrow}, {self.place(buffer, at)}" + KEEP * (buffer not in self.f.buffers))

    def header(self, start: int, trips: int, may_vary: bool = True) -> tuple[str, Axis]:
        counter, end = self.f.fresh("i"), start + trips
        varies = may_vary and len(self.f.scalars) < 2 and self.f.chance(0.2)
        upper = self.f.index(self.f.scalar(0, end)) if varies else end
        return f"affine.for {counter} = {start} to {upper}", Axis(counter, end - 1)

    def stencil(self, source: Buffer, y: Axis, x: Axis, reach: int = 5) -> str:
        f, rng = self.f, self.rng
        rows, taps = (rng.randint(1, min(reach, most)) for most in (5, 4))
        across, down = ([rng.choice([-2, -1, 0, 1, 1, 1, 2, 4, 6]) for _ in range(n)] for n in (taps, rows))
        fold, separable = rng.choice(FOLDS), f.chance(0.6)
        points = [(dy, dx) for dy in range(rows) for dx in range(taps)]
        total = self.const(rng.choice([0, 8, -1]))
        for dy, dx in rng.sample(points, len(points)) if f.chance(0.3) else points:
            weight = down[dy] * across[dx] if separable else rng.randint(-3, 9)
            if weight:
                term = self.load(source, y + dy, x + dx)
                total = self.op(fold, total, self.op("muli", term, self.const(weight)) if fold == "addi" else term)
        return self.op("shrsi", total, self.const(rng.randint(0, 4)))

    def value(self, y: Axis, x: Axis) -> str:
        f, rng = self.f, self.rng
        source = rng.choice(self.sources)
        match rng.choice(["stencil", "stencil", "point", "point", "strided", "divided", "both", "other"]):
            case "stencil":
                return self.stencil(source, y, x)
            case "point":
                return self.load(source, y, x)
            case "strided":
                return self.stencil(
                    source, y.times(rng.choice([1, 2, -1])), x.times(rng.choice([2, 2, 3, 4, -1, -2, 9])), 3
                )
            case "divided":
                return self.stencil(
                    source, y.divided(rng.choice([1, 2])), (x + rng.randint(0, 1)).divided(rng.choice([2, 3])), 2
                )
            case "both":
                return self.op(rng.choice(["addi", "subi", "muli", "maxsi"]), self.value(y, x), self.load(source, y, x))
        pixel = self.load(source, y, x)
        match rng.choice(["table", "divide", "position", "clamped", "clamped"]):
            case "table":
                at = f.index(f.op(f"arith.andi {pixel}, {self.const(255)} : i32{KEEP}"))
                return f.resize(f.op(f"memref.load {self.table.name}[{at}] : {self.table.type}"), self.bits, 32, False)
            case "divide":
                divisor, result = self.op("andi", pixel, self.const(7)), f.fresh()
                with f.region(f"{result} = scf.if {f.cmp('ne', divisor, self.const(0), 'i32')} -> i32", "} else {"):
                    f.line(f"scf.yield {self.op('divsi', self.const(1000), divisor)} : i32")
                f.line(f"scf.yield {pixel} : i32 }}")
                return result
            case "clamped":
                near = f.op(f"memref.load {source.name}[{y.text}, {self.neighbour(x)}] : {source.type}")
                return self.op("addi", pixel, f.resize(near, self.bits, 32, False))
        return self.op("addi", pixel, f.op(f"arith.index_cast {x.text} : index to i32"))

    def neighbour(self, x: Axis) -> str:
        """A subscript near `x` that is clamped, redirected or wrapped at the borders."""
        f, rng, size = self.f, self.rng, x.high + 1

        def apply(expression: str) -> str:
            return f.op(f"affine.apply affine_map<(d0) -> ({expression})>({x.text}){KEEP}")

        match rng.choice(["clamped", "equal", "periodic"]):
            case "equal":
                edge, step = rng.choice([(0, -1), (x.high, 1)])
                arms, is_equal = [f.const(rng.randint(0, x.high), "index"), apply(f"d0 + {step}")], f.chance(0.5)
                test = f.op(
                    f"arith.cmpi {'eq' if is_equal else 'ne'}, {x.text}, {f.const(edge, 'index')} : index{KEEP}"
                )
                return f.op(f"arith.select {test}, {', '.join(arms if is_equal else arms[::-1])} : index{KEEP}")
            case "periodic":
                if f.chance(0.5):
                    return apply(f"(d0 + {rng.randint(-3, 3)}) mod {size}")
                moved = apply(f"d0 + {rng.randint(-3, 3) % size}")
                return f.op(f"arith.{rng.choice(['remui', 'remsi'])} {moved}, {f.const(size, 'index')} : index{KEEP}")
        at = apply(f"d0 + {rng.randint(-3, 3)}")
        for limit, edge in [("maxsi", 0), ("minsi", x.high)]:
            at = f.op(f"arith.{limit} {at}, {f.const(edge, 'index')} : index{KEEP}")
        return at

    def pixel(self, y: Axis, x: Axis) -> None:
        f, rng = self.f, self.rng
        match rng.choice(["plain", "plain", "plain", "interleaved", "guarded", "recursive", "column", "product"]):
            case "plain":
                self.store(self.value(y, x), self.out, y, x)
            case "interleaved":
                stride, rows = rng.choice([2, 2, 3, 4, -1, -2, 8, 11, 16]), rng.choice([1, 1, 2])
                places = [(dy, dx) for dy in range(rows) for dx in range(abs(stride) + f.chance(0.1))]
                for dy, dx in rng.sample(places, max(1, len(places) - f.chance(0.2))):
                    at = y.times(rows) + dy, x.times(stride) + dx
                    pixel = self.load(self.out, *at) if f.chance(0.15) else self.load(rng.choice(self.sources), y, x)
                    self.store(self.op("addi", pixel, self.const(dx + 1)), self.out, *at)
            case "guarded":
                test = f.cmp(
                    "slt", self.op("andi", self.load(self.sources[0], y, x), self.const(7)), self.const(3), "i32"
                )
                if f.chance(0.3):
                    first, second = self.value(y, x), self.load(self.sources[1], y, x)
                    self.store(first, self.out, y, x)
                    with f.region(f"scf.if {test}"):
                        self.store(second, self.out, y, x + f.chance(0.1))
                    return
                for header in [f"scf.if {test}"] + ["else"] * f.chance(0.5):
                    with f.region(header):
                        self.store(self.value(y, x), self.out, y, x + f.chance(0.1))
            case "recursive":
                before = self.load(self.out, y + rng.choice([0, 0, 1]), x + rng.choice([0, 0, 0, 1]))
                self.store(
                    self.op("addi", before, self.value(y, x)), self.out, y + rng.choice([1, 1, 2]), x + f.chance(0.2)
                )
            case "column":
                self.store(
                    self.op(rng.choice(FOLDS), self.load(self.out, fixed(0), x), self.value(y, x)),
                    self.out,
                    fixed(0),
                    x,
                )
            case "product":
                header, k = self.header(0, rng.choice([3, 8, 17, 70]), may_vary=False)
                start, total, carried = self.load(self.sources[0], fixed(0), x), f.fresh(), f.fresh()
                with f.region(f"{total} = {header} iter_args({carried} = {start}) -> i32"):
                    slid = y, Axis(f"{x.text} + {k.text}", x.high + k.high)
                    right = self.load(self.sources[1], *rng.choice([(k, x), (k, x), slid, (x, k)]))
                    product = self.op("muli", self.load(self.sources[0], y, k), right)
                    f.line(f"affine.yield {self.op('addi', carried, product)} : i32")
                self.store(total, self.out, y, x)

    def reduction(self) -> None:
        f, rng = self.f, self.rng
        (rows, y), (columns, x) = self.header(0, self.height), self.header(self.start, self.width)
        start, whole, outer, row, inner, count = self.const(rng.randint(-9, 9)), *(f.fresh() for _ in range(5))
        through = f.chance(0.5)
        with f.region(f"{whole} = {rows} iter_args({outer} = {start}) -> i32"):
            first = outer if through else start
            with f.region(f"{row}:2 = {columns} iter_args({inner} = {first}, {count} = {start}) -> (i32, i32)"):
                term, kind = self.value(y, x), rng.choice(["last", "count", "unused", "unused"])
                folded = self.op(rng.choice(FOLDS), inner, self.op("xori", term, count) if kind == "count" else term)
                if f.chance(0.2):
                    folded = f.select(f.cmp("sgt", term, self.const(9), "i32"), folded, inner, "i32")
                second = term if kind == "last" else self.op("addi", count, self.const(3))
                f.line(f"affine.yield {folded}, {second} : i32, i32")
            if not through:
                self.store(
                    self.op("addi", f"{row}#0", f"{row}#1") if kind != "unused" else f"{row}#0", self.out, y, fixed(1)
                )
            f.line(f"affine.yield {row}#0 : i32")
        self.store(whole, self.out, fixed(0), fixed(0))

    def delay_line(self) -> None:
        """A filter that keeps the values of earlier iterations in variables."""
        f, rng = self.f, self.rng
        (rows, y), (columns, x) = self.header(0, self.height), self.header(self.start, self.width)
        delayed, last = [f.fresh() for _ in range(rng.randint(1, 4))], f.fresh()
        types = ", ".join(["i32"] * len(delayed))
        with f.region(rows):
            firsts = [rng.choice([self.const(5), self.load(self.sources[0], y, fixed(0))]) for _ in delayed]
            carried = ", ".join(f"{name} = {first}" for name, first in zip(delayed, firsts, strict=True))
            step = rng.choice([1, 1, 1, 2])
            with f.region(f"{last}:{len(delayed)} = {columns} step {step} iter_args({carried}) -> ({types})"):
                total = newest = self.load(self.out, y, x) if f.chance(0.15) else self.value(y, x)
                for older in delayed:
                    total = self.op(rng.choice(FOLDS), total, older)
                self.store(total, self.out, y, x)
                newest = rng.choice([newest] * 6 + [total, self.const(1)])
                f.line(f"affine.yield {', '.join([newest, *delayed[:-1]])} : {types}")
            if f.chance(0.3):
                self.store(f"{last}#{rng.randrange(len(delayed))}", self.out, y, fixed(0))

    def stages(self) -> None:
        f, source = self.f, self.sources[0]
        count = self.rng.randint(2, 3)
        for later in reversed(range(count)):
            shape = [self.height + 2 * later, self.width + 2 * later]
            target = f.local(shape, self.rng.choice(["i8", "i16", "i32"])) if later else self.out
            (rows, y), (columns, x) = (self.header(0, size, may_vary=not later) for size in shape)
            with f.region(rows), f.region(columns):
                self.store(self.stencil(source, y, x, 3), target, y, x)
            source = target

    def build(self) -> None:
        f = self.f
        if f.chance(0.15):
            self.stages()
        elif f.chance(0.15):
            self.reduction()
        elif f.chance(0.15):
            self.delay_line()
        else:
            (rows, y), (columns, x) = self.header(0, self.height), self.header(self.start, self.width)
            outer, inner = (columns, rows) if f.chance(0.1) else (rows, columns)
            with f.region(outer), f.region(inner):
                self.pixel(y, x)
        if f.chance(0.6):
            for buffer in f.buffers:
                buffer.shape[-1] += -buffer.shape[-1] % 128


def generate(f: Function) -> None:
    Images(f).build()
