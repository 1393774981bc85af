"""Nests whose bounds, conditions and subscripts wrap, and nests over reversed views that overlap.

Large numbers are made from the greatest `index`, so a subscript is in bounds at either width.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from program import KEEP, PREDICATES, Function, dimensions, join

MARGIN = 16  # an offset from the counter is less than this
SHAPES = [[24], [70], [150], [300], [3, 40], [5, 140], [12, 12], [34, 34]]


@dataclass(frozen=True)
class Memory:
    name: str
    type: str


class Numbers:
    """Spells small numbers through arithmetic that wraps."""

    def __init__(self, f: Function) -> None:
        self.f, self.rng = f, f.rng
        self.zero = f.index(f.scalar(0, 0))
        self.few = [f.index(f.scalar(0, 3)) for _ in range(2)]
        self.ones = self.op("xori", self.zero, -1)

    def value(self, number: int | str) -> str:
        return self.f.const(number, "index") if isinstance(number, int) else number

    def one_of(self, *values: int | str) -> int | str:
        return self.rng.choice(values)

    def op(self, name: str, a: int | str, b: int | str) -> str:
        return self.f.arith(name, self.value(a), self.value(b), "index")

    def apply(self, expression: str, *operands: str) -> str:
        """`expression` names its operands s0, s1 and so on. They must not be counters."""
        symbols = join([f"s{number}" for number in range(len(operands))])
        return self.f.op(f"affine.apply affine_map<()[{symbols}] -> ({expression})>()[{join(operands)}]")

    def hide(self, value: str) -> str:
        """The same value, of which the compiler knows nothing."""
        return self.op("xori", value, self.zero)

    def near_end(self) -> str:
        """A number a little below the greatest, or just above the least."""
        distance = self.rng.choice([0, 1, 5, 20, 40, 100, 200, 400, -1, -2, -9])
        return self.hide(self.op("subi", self.op("shrui", self.ones, 1), distance))

    def quotient(self, multiple: int | str, bits: int) -> str:
        """A large number that gives `multiple << bits` when it is shifted left by `bits`."""
        below_unit = self.op("shrui", self.ones, bits)
        if bits > 1 and self.f.chance(0.3):  # the compiler sees that this one is not negative
            return self.op("maxsi", self.hide(self.op("addi", self.op("addi", below_unit, 1), multiple)), 0)
        turns = self.op("muli", self.op("addi", below_unit, 1), self.one_of(1, 1, 3, *self.few))
        return self.hide(self.op("addi", turns, multiple))

    def disguised(self, number: int, affine: bool = False) -> str:
        """`number`, as the end of a sum or product that wraps."""
        bits, way = self.rng.choice([1, 2, 2, 3, 4, 8, 20]), self.rng.randrange(5)
        if way == 0:
            return self.value(number)
        if way == 1:
            large = self.near_end()
            rest = self.hide(self.op("subi", number, large))
            return self.apply("s0 + s1", large, rest) if affine else self.op("addi", large, rest)
        if way == 2:
            rest = self.hide(self.op("subi", number, 2**31 - 1))
            return self.op("addi", self.op("addi", rest, 2**31 - 1 - number), number)
        low, high = number % (1 << bits), self.quotient(number >> bits, bits)
        if affine:
            return self.apply(f"s0 * {1 << bits} + {low}", high)
        return self.op("addi", self.op("muli", high, 1 << bits) if way == 3 else self.op("shli", high, bits), low)

    def narrow_sum(self, a: str, b: str) -> str:
        """`a + b`, which is small, computed in an integer type with a detour past its range."""
        f, bits = self.f, self.rng.choice([16, 32, 32, 64])
        type_ = f"i{bits}"
        a, b, zero = (f.op(f"arith.index_cast {value} : index to {type_}") for value in (a, b, self.zero))
        large = f.arith("xori", zero, f.const(2 ** (bits - 1) - self.rng.choice([1, 9, 50]), type_), type_)
        back = f.arith("xori", f.arith("subi", b, large, type_), zero, type_)
        total = f.arith("addi", f.arith("addi", a, large, type_), back, type_)
        return f.op(f"arith.{self.rng.choice(['index_cast', 'index_castui'])} {total} : {type_} to index")


@dataclass(frozen=True)
class Counter:
    """`own` is the induction variable, and `position` counts from 0 to less than `size`."""

    own: str
    position: str
    size: int


class Nests(Numbers):
    def __init__(self, f: Function) -> None:
        super().__init__(f)
        self.element = self.rng.choice(["i8", "i16", "i32", "i32"])
        self.shape = self.rng.choice(SHAPES)
        self.offsets: list[str] = []
        self.edges: list[str] = []

    def bounds(self, size: int, affine: bool) -> tuple[str, str]:
        """At most `size` apart. The upper one may have wrapped to below the lower."""
        if self.f.chance(0.5):
            return self.value(0), self.disguised(size - self.rng.randrange(3), affine)
        lower = self.near_end() if self.f.chance(0.7) else self.disguised(0, affine)
        upper = self.apply(f"s0 + {size}", lower) if affine else self.op("addi", lower, size)
        if self.f.chance(0.4):  # stop at the greatest index, where the last step overflows
            is_over = self.f.cmp("slt", upper, lower, "index")
            upper = self.f.select(is_over, self.op("shrui", self.ones, 1), upper, "index")
        return lower, upper

    @contextmanager
    def loop(self, size: int, bounds: tuple[str, str], affine: bool) -> Iterator[Counter]:
        f, (lower, upper), step = self.f, bounds, self.rng.choice([1, 1, 1, 1, 2, 3, 4])
        own, stride = f.fresh("i"), self.value(step) if f.chance(0.85) else self.hide(self.value(step))
        header = f"{own} = {lower} to {upper} step {step if affine else stride}"
        with f.region(f"{'affine' if affine else 'scf'}.for {header}"):
            yield Counter(own, self.op("subi", own, lower), size)

    def wrapped(self, counter: Counter) -> str:
        """Any number that follows the counter, and passes the end of the range nearby."""
        value = self.op("addi", counter.position, self.rng.choice(self.edges))
        way = self.rng.randrange(6)
        if way == 0:
            return self.op("addi", counter.own, self.rng.choice([1, 7, 100]))
        if way == 1:
            return self.op("muli", value, self.rng.choice([2, 3, -1, 1 << 20, 1 << 30]))
        if way == 2:
            return self.op(self.rng.choice(["minsi", "maxsi", "minui"]), value, self.one_of(0, 5, *self.edges))
        if way == 3:
            return self.op(self.rng.choice(["divsi", "floordivsi", "ceildivsi", "shrsi", "divui"]), value, 2)
        return value

    def subscript(self, counter: Counter) -> str:
        position, offset, way = counter.position, self.rng.choice(self.offsets), self.rng.randrange(12)
        if way == 0:
            return self.op("remui", self.wrapped(counter), counter.size)
        if way == 1:
            return self.op("minsi", self.op("maxsi", self.wrapped(counter), 0), counter.size)
        if way == 2:
            return self.narrow_sum(position, offset)
        if way == 3:
            position = self.op("subi", counter.size - 1, position)
        if way == 4:
            return self.op("addi", offset, counter.size)
        return position if way > 9 else self.op("addi", position, offset)

    def statement(self, memories: Sequence[Memory], subscripts: Callable[[], list[str]]) -> None:
        f, value = self.f, self.f.const(self.rng.randint(1, 9), self.element)
        for _ in range(self.rng.randint(1, 2)):
            source = self.rng.choice(memories)
            loaded = f.op(f"memref.load {source.name}[{join(subscripts())}] : {source.type}")
            value = f.arith(self.rng.choice(["addi", "subi", "xori"]), loaded, value, self.element)
        result = self.rng.choice(memories)
        f.line(f"memref.store {value}, {result.name}[{join(subscripts())}] : {result.type}")

    def body(self, memories: Sequence[Memory], counters: Sequence[Counter]) -> None:
        def subscripts() -> list[str]:
            transposes = len(set(self.shape)) == 1 and self.f.chance(0.3)
            return [self.subscript(counter) for counter in counters[:: -1 if transposes else 1]]

        for _ in range(self.rng.choice([1, 1, 2])):
            with ExitStack() as branch:
                if self.f.chance(0.25):
                    left, right = self.wrapped(self.rng.choice(counters)), self.one_of(0, 9, *self.edges)
                    holds = self.f.cmp(self.rng.choice(PREDICATES), left, self.value(right), "index")
                    branch.enter_context(self.f.region(f"scf.if {holds}"))
                self.statement(memories, subscripts)

    def wrapping_nests(self) -> None:
        f, rng = self.f, self.rng
        shape = [size + MARGIN for size in self.shape]
        buffers = [f.buffer(shape, self.element, f.chance(0.3)) for _ in range(rng.choice([1, 2, 2]))]
        memories = [Memory(buffer.name, buffer.type) for buffer in buffers]
        f.overlap = len(buffers) > 1 and f.chance(0.15)
        for _ in range(rng.choice([1, 1, 2])):
            affine = f.chance(0.3)
            self.offsets = [self.disguised(rng.choice([0, 0, 1, 2, 9]), affine) for _ in range(2)]
            self.edges = [self.near_end() for _ in range(2)]
            bounds = [self.bounds(size, affine) for size in self.shape]
            with ExitStack() as nest:
                loops = (self.loop(size, ends, affine) for size, ends in zip(self.shape, bounds, strict=True))
                self.body(memories, [nest.enter_context(loop) for loop in loops])

    def view(self, parent: Memory, length: int) -> Memory:
        """`self.shape` elements of a flat buffer, in any direction, by strides that the type may hide."""
        f, rng = self.f, self.rng
        strides = [rng.choice([1, 1, -1, -1, 2, -2, 0])]
        strides[:0] = [rng.choice([1, -1]) * rng.choice([0, 1, size, 2 * size, 2 * size]) for size in self.shape[1:]]
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, strides, strict=True)]
        offset = rng.randrange(MARGIN) - sum(min(reach, 0) for reach in reaches)
        assert offset + sum(max(reach, 0) for reach in reaches) < length
        hidden = [stride == 0 or f.chance(0.4) for stride in strides]
        given = [self.hide(self.value(s)) if hides else s for s, hides in zip(strides, hidden, strict=True)]
        typed = ["?" if hides else stride for stride, hides in zip(strides, hidden, strict=True)]
        type_ = f"memref<{dimensions(self.shape)}{self.element}, strided<[{join(typed)}], offset: {offset}>>"
        if len(strides) == 1 and strides != [0]:
            text = f"memref.subview {parent.name}[{offset}] {self.shape} [{join(given)}]"
        else:
            layout = f"offset: [{offset}], sizes: {self.shape}, strides: [{join(given)}]"
            text = f"memref.reinterpret_cast {parent.name} to {layout}"
        return Memory(f.op(f"{text} : {parent.type} to {type_}{KEEP}"), type_)

    def call(self, views: Sequence[Memory]) -> None:
        """Adds one view to another in a function that knows nothing of their strides."""
        f, unknown = self.f, ["?"] * len(self.shape)
        type_ = f"memref<{dimensions(self.shape)}{self.element}, strided<[{join(unknown)}], offset: ?>>"
        at = join([f"%i{axis}" for axis in range(len(self.shape))])
        f.symbols += [
            f"func.func private @{f.name}_add(%a: {type_}, %b: {type_}) attributes {{no_inline}} {{",
            *(f"  affine.for %i{axis} = 0 to {size} {{" for axis, size in enumerate(self.shape)),
            f"    %x = affine.load %a[{at}] : {type_}",
            f"    %y = affine.load %b[{at}] : {type_}",
            f"    %sum = arith.addi %x, %y : {self.element}",
            f"    affine.store %sum, %b[{at}] : {type_}",
            *["  }"] * len(self.shape),
            "  return\n}",
        ]
        arguments = [f.op(f"memref.cast {view.name} : {view.type} to {type_}") for view in views]
        f.line(f"func.call @{f.name}_add({join(arguments)}) : ({type_}, {type_}) -> ()")

    def strided_nests(self) -> None:
        f, rng = self.f, self.rng
        length = 2 * self.shape[-1] * (self.shape[0] if self.shape[1:] else 1) + MARGIN
        buffers = [f.buffer([length], self.element) for _ in range(2)]
        f.overlap = f.chance(0.3)
        parents = [Memory(buffer.name, buffer.type) for buffer in buffers]
        views = [self.view(rng.choice(parents), length) for _ in range(rng.randint(2, 3))]
        if f.chance(0.3):
            self.call(views[:2])
        with ExitStack() as nest:
            counters = [f.fresh("i") for _ in self.shape]
            for own, size in zip(counters, self.shape, strict=True):
                nest.enter_context(f.region(f"affine.for {own} = 1 to {size}"))

            def subscript(own: str, size: int) -> str:
                way = rng.randrange(6)
                return self.op("subi", own, 1) if way == 0 else self.op("subi", size, own) if way == 1 else own

            for _ in range(rng.choice([1, 1, 2])):
                self.statement(views, lambda: list(map(subscript, counters, self.shape)))


def generate(f: Function) -> None:
    nests = Nests(f)
    if f.chance(0.75):
        nests.wrapping_nests()
    else:
        nests.strided_nests()
