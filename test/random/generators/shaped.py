"""Vectors of any rank and element type, for `ndvectors`: their types, and the ways in and out of a program."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from program import Buffer, Function, dimensions, join, wrap

Shape = tuple[int, ...]

ARGUMENTS = ["i8", "i16", "i32", "i64", "f32", "f64"]  # what a buffer of the harness may hold
ODD = ["i1", "i1", "i2", "i3", "i4", "i4", "i7", "i12", "i24", "i33", "i65", "i128"]
ELEMENTS = ["i8", "i16", "i32", "i32", "f32", "f32", "i64", "f64", "f16", "bf16", "index"]
SOURCE = 256  # the number of elements from which all inputs come


def is_float(element: str) -> bool:
    return "f" in element


def width(element: str) -> int:
    """The number of bits; for `index`, the least on any target."""
    return 32 if element == "index" else int(element.lstrip("bfi"))


def vector(shape: Sequence[int], element: str) -> str:
    return f"vector<{dimensions(shape)}{element}>"


@dataclass(frozen=True)
class Value:
    """A vector, or a scalar if it has no shape."""

    name: str
    shape: Shape | None
    element: str

    @property
    def type(self) -> str:
        return self.element if self.shape is None else vector(self.shape, self.element)

    @property
    def sizes(self) -> Shape:
        return self.shape or ()

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    def __str__(self) -> str:
        return self.name


class Shaped:
    def __init__(self, f: Function) -> None:
        self.f, self.rng = f, f.rng
        self.source = f.buffer([SOURCE], 32)
        self.number = f.index(f.scalar(0, 1000))
        self.elements = [self.rng.choice(ODD if f.chance(0.3) else ELEMENTS) for _ in range(2)]
        self.most = 256 if f.chance(0.15) else 64  # lanes in an input
        self.pool: list[Value] = []

    def op(self, text: str, shape: Sequence[int] | None, element: str) -> Value:
        """An op in whose text `$` stands for the type of its result."""
        result = Value("", None if shape is None else tuple(shape), element)
        return Value(self.f.op(text.replace("$", result.type)), result.shape, element)

    def index(self, value: int) -> str:
        return self.f.const(value, "index")

    def between(self, low: int, high: int) -> str:
        """An `index` in [low, high]: a constant, or known only at run time."""
        if self.f.chance(0.5):
            return self.index(self.rng.randint(low, high))
        stirred = self.f.arith("divui", self.number, self.index(self.rng.randint(1, 7)), "index")
        offset = self.f.arith("remui", stirred, self.index(high - low + 1), "index")
        return self.f.arith("addi", offset, self.index(low), "index")

    def shape(self, low: int = 0, high: int = 3) -> Shape:
        sizes = [self.rng.choice([1, 2, 2, 3, 3, 4, 5]) for _ in range(self.rng.randint(low, high))]
        if sizes and (self.most > 64 or self.f.chance(0.3)):
            sizes[self.rng.choice([0, -1, -1])] = self.rng.choice([6, 8, 8, 16, 32, 40, 64, 128])
        return tuple(sizes) if math.prod(sizes) <= self.most else self.shape(low, high)

    def factors(self, count: int) -> Shape:
        """A shape with `count` lanes."""
        sizes = []
        for _ in range(self.rng.randint(0, 2)):
            sizes.append(self.rng.choice([n for n in range(1, count + 1) if count % n == 0]))
            count //= sizes[-1]
        return tuple(sizes) if count == 1 and self.f.chance(0.5) else (*sizes, count)

    def element(self) -> str:
        return self.rng.choice(self.elements)

    def constant(self, shape: Shape | None, element: str) -> Value:
        def literal(sizes: Shape) -> str:
            if sizes:
                return f"[{join([literal(sizes[1:]) for _ in range(sizes[0])])}]"
            number = self.rng.choice([self.rng.randint(-9, 9), self.rng.getrandbits(70)])
            if is_float(element):
                return str(wrap(number, 8) / 4) if number else self.rng.choice(["0.0", "-0.0"])
            return str(number & 1 if element == "i1" else wrap(number, width(element)))

        text = literal(shape if shape and self.f.chance(0.8) else ())
        return Value(self.f.const(text, Value("", shape, element).type), shape, element)

    def convert(self, a: Value, element: str) -> Value:
        """Gives a float only modest values, and keeps a float's bits but those of a NaN."""

        def cast(name: str, a: Value, element: str) -> Value:
            return self.op(f"arith.{name} {a} : {a.type} to $", a.shape, element)

        if a.element == element:
            return a
        if is_float(a.element):
            is_nan = self.op(f"arith.cmpf uno, {a}, {a} : {a.type}", a.shape, "i1")
            number = self.select(is_nan, Value(self.f.const(1.0, a.type), a.shape, a.element), a)
            return self.convert(cast("bitcast", number, f"i{width(a.element)}"), element)
        if is_float(element):
            whole = cast("sitofp", self.convert(a, "i8"), element)
            return self.op(f"arith.mulf {whole}, {self.f.const(0.3, whole.type)} : $", a.shape, element)
        if "index" in (a.element, element):
            return cast("index_cast", a, element)
        is_narrower = width(element) < width(a.element)
        return cast("trunci" if is_narrower else self.rng.choice(["extsi", "extui"]), a, element)

    def select(self, on: Value, a: Value, b: Value) -> Value:
        condition = "" if on.shape is None else f"{on.type}, "
        return self.op(f"arith.select {on}, {a}, {b} : {condition}$", a.shape, a.element)

    def reshape(self, a: Value, shape: Shape) -> Value:
        return a if a.shape == shape else self.op(f"vector.shape_cast {a} : {a.type} to $", shape, a.element)

    def input(self, shape: Shape | None, element: str) -> Value:
        count = math.prod(shape or ())
        if count > SOURCE or self.f.chance(0.25):
            return self.constant(shape, element)
        address = f"{self.source.name}[{self.index(self.rng.randint(0, SOURCE - count))}] : {self.source.type}"
        if shape is None:
            return self.convert(self.op(f"memref.load {address}", None, "i32"), element)
        return self.convert(self.reshape(self.op(f"vector.load {address}, $", [count], "i32"), shape), element)

    def like(self, shape: Shape | None, element: str) -> Value:
        """A value of this type: an earlier one, if there is one."""
        found = [a for a in self.pool if a.shape == shape and a.element == element]
        return self.rng.choice(found) if found and self.f.chance(0.6) else self.input(shape, element)

    def pick(self, low: int = 0, high: int = 4) -> Value:
        """A vector whose rank is in [low, high]; mostly the newest, so that folders meet pairs of ops."""
        found = [
            a for a in self.pool if a.shape is not None and low <= len(a.shape) <= high and a.count <= 2 * self.most
        ]
        if found and self.f.chance(0.9):
            return found[-1] if self.f.chance(0.8) else self.rng.choice(found)
        return self.input(self.shape(low, min(high, 3)), self.element())

    def mask(self, shape: Shape) -> Value:
        form = self.rng.choice(["any", "any", "corner", "corner", "constant"])
        if form == "any":
            return self.like(shape, "i1")
        if form == "corner":
            return self.op(
                f"vector.create_mask {join([self.between(-1, n + 2) for n in shape or [1]])} : $", shape, "i1"
            )
        is_on = self.f.chance(0.9)
        return self.op(
            f"vector.constant_mask {[self.rng.randint(1, n) * is_on for n in shape or [1]]} : $", shape, "i1"
        )

    def masked(self, text: str, space: Shape, shape: Shape | None, element: str) -> Value:
        """Like `op`, perhaps in a `vector.mask` of the shape `space`."""
        if not space or self.f.chance(0.6):
            return self.op(text, shape, element)
        mask = self.mask(space)
        return self.op(f"vector.mask {mask} {{ {text} }} : {mask.type} -> $", shape, element)

    def plain(self, a: Value) -> Value:
        """The bits of `a` in a type that the harness has."""
        if a.element in ("i65", "i128"):
            high = self.op(f"arith.shrui {a}, {self.f.const(59, a.type)} : $", a.shape, a.element)
            a = self.op(f"arith.xori {a}, {high} : $", a.shape, a.element)
        bits = 64 if a.element == "index" else width(a.element)
        return self.convert(a, f"i{next((n for n in (8, 16, 32) if n >= bits), 64)}")

    def output(self, a: Value) -> None:
        a = self.plain(a)
        if a.shape is not None and (not a.shape or self.f.chance(0.5)):
            a = self.reshape(a, (a.count,))
        buffer: Buffer = self.f.buffer(a.shape or [1], a.element)
        address = f"{a}, {buffer.name}[{join([self.index(0)] * len(buffer.shape))}] : {buffer.type}"
        self.f.line(f"vector.store {address}, {a.type}" if a.shape else f"memref.store {address}")
