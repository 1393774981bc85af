"""A small builder for one MLIR function, and what the harness must know in order to call it.

All of that is in the function's text, so a saved failure replays as it is. Three kinds of comment
add to the signature: `// RANGE: %p LOW HIGH` for an i32 argument (0 to 64 without it),
`// SHAPE: %m 3 5` for a memref with dynamic sizes, and `// OVERLAP` to overlap the first two memrefs.
"""

from __future__ import annotations

import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

KEEP = "  // keep"  # ends a line without which the program would be undefined
LINE = 128  # bytes; the alignment that an argument may declare

PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def wrap(value: int, bits: int) -> int:
    """The signed `bits`-bit integer congruent to `value`."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def vec(length: int, bits: int) -> str:
    return f"vector<{length}xi{bits}>"


def join(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def dimensions(shape: Sequence[object]) -> str:
    return "".join(f"{size}x" for size in shape)


@dataclass
class Buffer:
    """A memref. Its shape may grow until the function is finished."""

    name: str
    shape: list[int]
    element: str
    dynamic: frozenset[int] = frozenset()  # the dimensions whose sizes the type hides
    aligned: bool = False
    layout: str = ""

    @property
    def type(self) -> str:
        """A placeholder that `Function.finish` replaces by the final type."""
        return f"<<{self.name}>>"

    @property
    def final_type(self) -> str:
        sizes = ["?" if number in self.dynamic else size for number, size in enumerate(self.shape)]
        return f"memref<{dimensions(sizes)}{self.element}{self.layout}>"

    @property
    def element_size(self) -> int:
        return int(self.element[1:]) // 8

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.element_size


@dataclass(frozen=True)
class Scalar:
    """An i32 argument; the program is well defined for every value in [low, high]."""

    name: str
    low: int
    high: int


@dataclass(frozen=True)
class Program:
    name: str
    text: str
    buffers: list[Buffer]
    scalars: list[Scalar]
    overlap: bool

    @staticmethod
    def parse(text: str) -> Program:
        signature = re.search(r"^func\.func @(\w+)\((.*)\)", text, re.MULTILINE)
        if not signature:
            raise ValueError("no public func.func")

        def directive(kind: str, name: str) -> list[int]:
            found = re.search(rf"^// {kind}: {name} (.*)$", text, re.MULTILINE)
            return [int(number) for number in found[1].split()] if found else []

        buffers = []
        for name, shape, element, attributes in re.findall(
            r"(%\w+): memref<([\d?x]*)([if]\d+)>( {.*?})?", signature[2]
        ):
            sizes = shape.split("x")[:-1]
            dynamic = frozenset(number for number, size in enumerate(sizes) if size == "?")
            known = directive("SHAPE", name) or [int(size) for size in sizes]
            buffers.append(Buffer(name, known, element, dynamic, "llvm.align" in attributes))
        names = re.findall(r"(%\w+): i32", signature[2])
        scalars = [Scalar(name, *(directive("RANGE", name) or [0, 64])) for name in names]
        return Program(signature[1], text, buffers, scalars, "// OVERLAP" in text)


class Function:
    """Collects the lines of one `func.func`: buffers first, then scalars, no result."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rng = random.Random(name)
        self.buffers: list[Buffer] = []
        self.scalars: list[Scalar] = []
        self.overlap = False
        self.symbols: list[str] = []  # other functions, and globals, with names that start with the function's
        self._locals: list[Buffer] = []
        self._prologue: list[Callable[[], str]] = []
        self._constants: dict[str, str] = {}
        self._lines: list[str] = []
        self._depth = 1
        self._count = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def buffer(self, shape: Sequence[int], element: int | str, dynamic: bool = False) -> Buffer:
        """An argument; an `element` that is a number is an integer of that width."""
        hidden = frozenset(number for number in range(len(shape)) if dynamic and self.chance(0.8))
        element = f"i{element}" if isinstance(element, int) else element
        self.buffers.append(Buffer(f"%m{len(self.buffers)}", list(shape), element, hidden))
        return self.buffers[-1]

    def local(self, shape: Sequence[int], element: str) -> Buffer:
        """A stack buffer, allocated here."""
        buffer = Buffer(self.fresh("t"), list(shape), element)
        self._locals.append(buffer)
        self.line(f"{buffer.name} = memref.alloca() : {buffer.type}")
        return buffer

    def window(self, parent: Buffer) -> Buffer:
        """A subview at an offset, perhaps of every other element. The parent grows with it."""
        view = Buffer(self.fresh("w"), list(parent.shape), parent.element)
        offsets = [self.rng.choice([0, 1, 3]) for _ in parent.shape]
        steps = [self.rng.choice([1, 1, 1, 2]) for _ in parent.shape]

        def grow() -> str:
            needed = [
                offset + (size - 1) * step + 1 for offset, size, step in zip(offsets, view.shape, steps, strict=True)
            ]
            parent.shape = list(map(max, parent.shape, needed))
            return ""

        def define() -> str:
            pitches = [math.prod(parent.shape[number + 1 :]) for number in range(len(parent.shape))]
            strides = [pitch * step for pitch, step in zip(pitches, steps, strict=True)]
            offset = sum(pitch * offset for pitch, offset in zip(pitches, offsets, strict=True))
            view.layout = f", strided<{strides}, offset: {offset}>"
            return f"{view.name} = memref.subview {parent.name}{offsets} {view.shape} {steps} : {parent.type} to {view.type}"

        parent.dynamic = frozenset()
        self._prologue = [grow, *self._prologue, define]
        self._locals.append(view)
        return view

    def scalar(self, low: int, high: int) -> str:
        self.scalars.append(Scalar(f"%p{len(self.scalars)}", low, high))
        return self.scalars[-1].name

    def fresh(self, prefix: str = "v") -> str:
        self._count += 1
        return f"%{prefix}{self._count}"

    def const(self, value: object, type_: str) -> str:
        """A constant, placed in the entry block. Vectors take a splat or a list."""
        literal = f"dense<{value}>" if type_.startswith("vector") else str(value)
        text = f"arith.constant {literal} : {type_}"
        if text not in self._constants:
            self._constants[text] = self.fresh("c")
        return self._constants[text]

    def line(self, text: str) -> None:
        self._lines.append("  " * self._depth + text)

    def op(self, text: str) -> str:
        result = self.fresh()
        self.line(f"{result} = {text}")
        return result

    def arith(self, op: str, a: str, b: str, type_: str) -> str:
        return self.op(f"arith.{op} {a}, {b} : {type_}")

    def cmp(self, predicate: str, a: str, b: str, type_: str) -> str:
        return self.op(f"arith.cmpi {predicate}, {a}, {b} : {type_}")

    def select(self, condition: str, a: str, b: str, type_: str) -> str:
        return self.op(f"arith.select {condition}, {a}, {b} : {type_}")

    def index(self, value: str) -> str:
        return self.op(f"arith.index_cast {value} : i32 to index")

    def resize(self, value: str, old: int, new: int, signed: bool) -> str:
        if old == new:
            return value
        op = "trunci" if new < old else "extsi" if signed else "extui"
        return self.op(f"arith.{op} {value} : i{old} to i{new}")

    @contextmanager
    def region(self, header: str, footer: str = "}") -> Iterator[None]:
        self.line(header + " {")
        self._depth += 1
        yield
        self._depth -= 1
        self.line(footer)

    def finish(self) -> Program:
        prologue = [f"  {line}" for make in self._prologue if (line := make())]
        promises = [] if self.overlap else ["llvm.noalias"] * self.chance(0.4)
        all_aligned = not self.overlap and self.chance(0.4)

        def attributes(buffer: Buffer) -> str:
            own = promises + [f"llvm.align = {LINE} : i64"] * (all_aligned or buffer.aligned)
            return f" {{{join(own)}}}" if own else ""

        arguments = [f"{b.name}: {b.type}{attributes(b)}" for b in self.buffers]
        arguments += [f"{s.name}: i32" for s in self.scalars]
        lines = [f"// RANGE: {s.name} {s.low} {s.high}" for s in self.scalars]
        lines += [f"// SHAPE: {b.name} {' '.join(map(str, b.shape))}" for b in self.buffers if b.dynamic]
        lines += ["// OVERLAP"] * self.overlap + [f"func.func @{self.name}({join(arguments)}) {{"]
        lines += [f"  {name} = {text}" for text, name in self._constants.items()]
        text = "\n".join([*lines, *prologue, *self._lines, "  return", "}", *self.symbols, ""])
        for buffer in self.buffers + self._locals:
            text = text.replace(buffer.type, buffer.final_type)
        return Program.parse(text)
