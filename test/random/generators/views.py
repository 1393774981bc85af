"""Chains of memref views, with copies, loops, calls and stack buffers over them.

Each size, offset and stride has one value, which the generator knows. The program gets it as an
attribute, as a constant, or at run time.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import reduce

from program import KEEP, Function, dimensions, join

ELEMENTS = 240  # in each buffer


@dataclass(frozen=True)
class Extent:
    """A number, and whether the type says it. The arithmetic is that of MLIR's verifiers."""

    value: int
    static: bool = True

    def __add__(self, other: Extent) -> Extent:
        return Extent(self.value + other.value, self.static and other.static)

    def __mul__(self, other: Extent) -> Extent:
        return Extent(self.value * other.value, self.static and other.static or ZERO in (self, other))

    def __str__(self) -> str:
        return str(self.value) if self.static else "?"


ZERO, ONE = Extent(0), Extent(1)


def nested(sizes: Sequence[Extent], last: Extent = ONE) -> list[Extent]:
    """Row-major strides."""
    return [reduce(Extent.__mul__, sizes[at + 1 :], last) for at in range(len(sizes))]


@dataclass(frozen=True)
class View:
    name: str
    element: str
    sizes: list[Extent]
    strides: list[Extent]
    offset: Extent = ZERO
    identity: bool = False

    @staticmethod
    def plain(name: str, element: str, sizes: list[Extent]) -> View:
        return View(name, element, sizes, nested(sizes), identity=True)

    @property
    def type(self) -> str:
        layout = "" if self.identity else f", strided<[{join(self.strides)}], offset: {self.offset}>"
        return f"memref<{dimensions(self.sizes)}{self.element}{layout}>"

    @property
    def count(self) -> int:
        return math.prod(size.value for size in self.sizes)


class Views:
    def __init__(self, f: Function) -> None:
        self.f, self.rng = f, f.rng
        self.element = self.rng.choice(["i8", "i16", "i32", "i32", "i64"])
        self.roots = [self.argument(self.element, ELEMENTS) for _ in range(2)]
        self.bytes = self.argument("i8", ELEMENTS * 8)
        f.buffers[-1].aligned = True  # it is viewed as wider elements
        self.results, self.stored = f.buffer([1], 32), 0
        self.zero = f.index(f.scalar(0, 0))
        self.open_share = self.rng.choice([0.1, 0.4, 0.8])

    def argument(self, element: str, count: int) -> View:
        return View.plain(self.f.buffer([count], element).name, element, [Extent(count)])

    def extent(self, value: int) -> Extent:
        return Extent(value, not self.f.chance(self.open_share))

    def index(self, value: int) -> str:
        constant = self.f.const(value, "index")
        return constant if self.f.chance(0.4) else self.f.arith("addi", self.zero, constant, "index")

    def spell(self, extents: Sequence[Extent]) -> str:
        return f"[{join([extent.value if extent.static else self.index(extent.value) for extent in extents])}]"

    def open_sizes(self, view: View) -> str:
        return join([self.index(size.value) for size in view.sizes if not size.static])

    def factors(self, count: int, rank: int) -> list[Extent]:
        sizes = []
        for _ in range(rank - 1):
            sizes.append(self.rng.choice([size for size in range(1, 9) if count % size == 0]))
            count //= sizes[-1]
        sizes.append(count)
        self.rng.shuffle(sizes)
        return list(map(self.extent, sizes))

    def derive(self, source: View, view: View, text: str, arrow: str = "to") -> View:
        return replace(view, name=self.f.op(f"memref.{text} : {source.type} {arrow} {view.type}"))

    def subview(self, source: View) -> View:
        firsts, sizes, steps = [], [], []
        for whole in source.sizes:
            step = self.rng.choice([1, 1, 1, 2, 3, -1, -2])
            most = (whole.value - 1) // abs(step) + 1
            size = self.rng.choice([1, most, most, self.rng.randint(1, most)])
            reach = (size - 1) * abs(step)
            firsts.append(self.extent(self.rng.randint(0, whole.value - 1 - reach) + (reach if step < 0 else 0)))
            sizes.append(self.extent(size))
            steps.append(self.extent(step))
        offset = reduce(Extent.__add__, map(Extent.__mul__, firsts, source.strides), source.offset)
        strides = list(map(Extent.__mul__, source.strides, steps))
        # The verifier tells dropped dimensions by their strides, so of equal ones all go or none.
        units = [at for at, size in enumerate(sizes) if size == ONE]
        spelled = list(map(str, strides))
        going = {spelled[at] for at in units if self.f.chance(0.6)}
        kept = [at for at in range(len(sizes)) if at not in units or spelled[at] not in going]
        view = View("", source.element, [sizes[at] for at in kept], [strides[at] for at in kept], offset)
        return self.derive(
            source, view, f"subview {source.name}{self.spell(firsts)} {self.spell(sizes)} {self.spell(steps)}"
        )

    def expand(self, source: View) -> View:
        if not 0 < len(source.sizes) < 4:
            return source
        sizes: list[Extent] = []
        strides, groups = [], []
        for size, stride in zip(source.sizes, source.strides, strict=True):
            parts = self.factors(size.value, self.rng.choice([1, 2, 2, 3] if len(sizes) < 2 else [1]))
            if size.static or all(part.static for part in parts):
                parts = [replace(part, static=size.static) for part in parts]
            groups.append(list(range(len(sizes), len(sizes) + len(parts))))
            sizes += parts
            strides += nested(parts, stride)
        identity = source.identity or (source.strides, source.offset) == ([ONE], ZERO)
        view = replace(source, sizes=sizes, strides=strides, identity=identity)
        return self.derive(
            source, view, f"expand_shape {source.name} {groups} output_shape {self.spell(sizes)}", "into"
        )

    def collapse(self, source: View) -> View:
        if len(source.sizes) < 2:
            return source
        at = self.rng.randrange(len(source.sizes) - 1)
        (outer, inner), (pitch, stride) = source.sizes[at : at + 2], source.strides[at : at + 2]
        if pitch.value != inner.value * stride.value and 1 not in (outer.value, inner.value):
            return source
        joined = Extent((pitch if inner.value == 1 else stride).value, inner.static and stride.static)
        if inner == ONE:
            joined = pitch
        elif joined.static and pitch.static and outer != ONE and pitch != inner * stride:
            return source
        sizes = [*source.sizes[:at], outer * inner, *source.sizes[at + 2 :]]
        strides = nested(sizes) if source.identity else [*source.strides[:at], joined, *source.strides[at + 2 :]]
        groups = [[dim, dim + 1] if dim == at else [dim + (dim > at)] for dim in range(len(sizes))]
        return self.derive(
            source, replace(source, sizes=sizes, strides=strides), f"collapse_shape {source.name} {groups}", "into"
        )

    def transpose(self, source: View) -> View:
        rank = len(source.sizes)
        if rank < 2:
            return source
        order = self.rng.sample(range(rank), rank)
        sizes, strides = [source.sizes[at] for at in order], [source.strides[at] for at in order]
        permutation = f"({join([f'd{at}' for at in range(rank)])}) -> ({join([f'd{at}' for at in order])})"
        view = replace(source, sizes=sizes, strides=strides, identity=False)
        return self.derive(source, view, f"transpose {source.name} {permutation}")

    def cast(self, source: View) -> View:
        """Hides or reveals what it likes."""
        sizes = [self.extent(size.value) for size in source.sizes]
        view = View.plain("", source.element, sizes)
        if not source.identity or self.f.chance(0.3):
            # A dimension of size 1 may have any stride, so no type promises one anew.
            strides = [
                self.extent(stride.value) if size.value > 1 or stride.static else stride
                for size, stride in zip(source.sizes, source.strides, strict=True)
            ]
            view = View("", source.element, sizes, strides, self.extent(source.offset.value))
        if self.f.chance(0.8):
            return self.derive(source, view, f"cast {source.name}")
        unranked = f"memref<*x{source.element}>"
        hidden = self.f.op(f"memref.cast {source.name} : {source.type} to {unranked}")
        self.record(self.f.op(f"memref.rank {hidden} : {unranked}"), "index")
        return replace(view, name=self.f.op(f"memref.cast {hidden} : {unranked} to {view.type}"))

    def reshape(self, source: View) -> View:
        if not source.identity:
            return source
        view = View.plain("", source.element, self.factors(source.count, self.rng.randint(1, 3)))
        of = self.rng.choice(["index", "i16", "i32", "i64"])
        shape = self.f.local([len(view.sizes)], of)
        for at, size in enumerate(view.sizes):
            place = f"{shape.name}[{self.f.const(at, 'index')}]"
            self.f.line(f"memref.store {self.f.const(size.value, of)}, {place} : {shape.type}{KEEP}")
        text = f"memref.reshape {source.name}({shape.name}) : ({source.type}, {shape.type}) -> {view.type}"
        return replace(view, name=self.f.op(text))

    def place(self, values: Sequence[int]) -> View:
        """Some view of this shape in an argument."""
        sizes = list(map(self.extent, values))
        if self.f.chance(0.2):
            view = View.plain("", self.element, sizes)
            shift = self.index(8 * self.rng.randint(0, ELEMENTS - view.count))
            return self.derive(self.bytes, view, f"view {self.bytes.name}[{shift}][{self.open_sizes(view)}]")
        order, strides, offset = self.rng.sample(range(len(sizes)), len(sizes)), [ONE] * len(sizes), 0
        pitch = 2 if 2 * math.prod(values) <= ELEMENTS and self.f.chance(0.3) else 1
        for at in order if self.f.chance(0.5) else sorted(order, reverse=True):
            is_reversed = self.f.chance(0.2)
            strides[at] = self.extent(-pitch if is_reversed else pitch)
            offset += pitch * (values[at] - 1) * is_reversed
            pitch *= values[at]
        view = View("", self.element, sizes, strides, self.extent(offset + self.rng.randint(0, ELEMENTS - pitch)))
        root = self.rng.choice(self.roots)
        layout = f"offset: {self.spell([view.offset])}, sizes: {self.spell(sizes)}, strides: {self.spell(strides)}"
        return self.derive(root, view, f"reinterpret_cast {root.name} to {layout}")

    def chain(self) -> View:
        view = self.rng.choice(self.roots)
        if self.f.chance(0.4):
            view = self.place([self.rng.randint(1, 6) for _ in range(self.rng.randint(1, 3))])
        else:
            view = self.rng.choice([self.expand, self.expand, self.reshape])(
                self.cast(view) if self.f.chance(0.6) else view
            )
        steps = [self.subview] * 3 + [
            self.expand,
            self.collapse,
            self.collapse,
            self.transpose,
            self.cast,
            self.reshape,
        ]
        for _ in range(self.rng.randint(1, 4)):
            view = self.rng.choice(steps)(view) if view.sizes else view
        return view

    def record(self, value: str, of: str) -> None:
        word = self.f.op(f"arith.index_cast {value} : index to i32") if of == "index" else value
        self.f.line(
            f"memref.store {word}, {self.results.name}[{self.f.const(self.stored, 'index')}] : {self.results.type}"
        )
        self.stored = self.results.shape[0] = self.stored + 1

    @contextmanager
    def loop(self, end: str) -> Iterator[str]:
        """A counted loop, now and then made of branches."""
        f, counter = self.f, self.f.fresh("i")
        zero, one = f.const(0, "index"), f.const(1, "index")
        if f.chance(0.8):
            with f.region(f"scf.for {counter} = {zero} to {end} step {one}"):
                yield counter
            return
        with f.region("scf.execute_region"):
            f.line(f"cf.br ^test({zero} : index){KEEP}")
            f.line(f"^test({counter}: index):{KEEP}")
            f.line(f"cf.cond_br {f.cmp('slt', counter, end, 'index')}, ^body, ^done{KEEP}")
            f.line(f"^body:{KEEP}")
            yield counter
            f.line(f"cf.br ^test({f.arith('addi', counter, one, 'index')} : index){KEEP}")
            f.line(f"^done:{KEEP}")
            f.line(f"scf.yield{KEEP}")

    def size(self, view: View, at: int) -> str:
        return self.f.op(f"memref.dim {view.name}, {self.index(at)} : {view.type}")

    def update(self, view: View) -> None:
        """Mixes each element with its subscripts."""
        f, bits = self.f, int(view.element[1:])
        with ExitStack() as nest:
            counters = [nest.enter_context(self.loop(self.size(view, at))) for at in range(len(view.sizes))]
            place = f"{view.name}[{join(counters)}] : {view.type}"
            value = f.op(f"memref.load {place}")
            for counter in counters:
                tripled = f.arith("muli", value, f.const(3, view.element), view.element)
                value = f.arith("addi", tripled, f.op(f"arith.index_cast {counter} : index to i{bits}"), view.element)
            f.line(f"memref.store {f.arith('xori', value, f.const(85, view.element), view.element)}, {place}")

    def measure(self, view: View) -> None:
        for at in range(len(view.sizes)):
            self.record(self.size(view, at), "index")
        rank, parts = len(view.sizes), self.f.fresh()
        types = join([f"memref<{view.element}>", *["index"] * (1 + 2 * rank)])
        self.f.line(f"{parts}:{2 + 2 * rank} = memref.extract_strided_metadata {view.name} : {view.type} -> {types}")
        for at in [1] + [2 + rank + at for at, size in enumerate(view.sizes) if size.value > 1]:
            self.record(f"{parts}#{at}", "index")

    def copy(self, source: View, target: View) -> None:
        self.f.line(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}{KEEP}")

    def exchange(self, view: View) -> None:
        """Copies from or to another view, which may overlap this one."""
        other = self.place([size.value for size in view.sizes])
        self.copy(*self.rng.sample([view, other], 2))

    def temporary(self, view: View) -> None:
        """Works on a copy, on the heap or on the stack of a scope."""
        sizes = [self.extent(size.value) for size in view.sizes]
        copy, op = View.plain("", view.element, sizes), self.rng.choice(["alloc", "alloca", "alloca"])
        if self.f.chance(0.3):
            strides = [Extent(stride.value * 2) for stride in copy.strides]
            copy = View("", view.element, sizes, strides, Extent(self.rng.randint(0, 3)))
        with ExitStack() as scope:
            if op == "alloca":
                scope.enter_context(self.rng.choice([self.f.region("memref.alloca_scope"), self.loop(self.index(2))]))
            copy = replace(copy, name=self.f.op(f"memref.{op}({self.open_sizes(copy)}) : {copy.type}"))
            self.copy(view, copy)
            self.rng.choice([self.update, self.update, self.temporary, self.call])(copy)
            self.copy(copy, view)
            if op == "alloc":
                self.f.line(f"memref.dealloc {copy.name} : {copy.type}")

    def call(self, view: View) -> None:
        """A function that sees only the descriptor negates the last element."""
        name, of = f"@{self.f.name}_{len(self.f.symbols)}", view.element
        lines = [f"func.func private {name}(%m: {view.type}) {{", "%one = arith.constant 1 : index"]
        for at in range(len(view.sizes)):
            lines += [f"%d{at} = arith.constant {at} : index", f"%n{at} = memref.dim %m, %d{at} : {view.type}"]
            lines += [f"%i{at} = arith.subi %n{at}, %one : index"]
        place = f"%m[{join([f'%i{at}' for at in range(len(view.sizes))])}] : {view.type}"
        lines += [f"%x = memref.load {place}", f"%ones = arith.constant -1 : {of}", f"%y = arith.xori %x, %ones : {of}"]
        self.f.symbols.append("\n  ".join([*lines, f"memref.store %y, {place}", "return"]) + "\n}")
        with self.loop(self.index(self.rng.choice([1, 3]))):
            self.f.line(f"func.call {name}({view.name}) : ({view.type}) -> ()")

    def grow(self, _: View) -> None:
        """A buffer keeps its first elements through a `realloc`, and a DMA brings them back."""
        f, root = self.f, self.rng.choice(self.roots)
        lengths = [self.rng.randint(1, 40) for _ in range(2)]
        old, new = (View.plain("", root.element, [self.extent(length)]) for length in lengths)
        old = replace(old, name=f.op(f"memref.alloc({self.open_sizes(old)}) : {old.type}"))
        self.copy(self.place(lengths[:1]), old)
        size = "" if new.sizes[0].static else f"({self.open_sizes(new)})"
        new = self.derive(old, new, f"realloc {old.name}{size}")
        tag, first, count = f.local([], "i32"), self.index(self.rng.randint(0, 9)), self.index(min(lengths))
        places = f"{new.name}[{self.index(0)}], {root.name}[{first}], {count}, {tag.name}[]"
        f.line(f"memref.dma_start {places} : {new.type}, {root.type}, {tag.type}")
        f.line(f"memref.dma_wait {tag.name}[], {count} : {tag.type}{KEEP}")
        f.line(f"memref.dealloc {new.name} : {new.type}")


def generate(f: Function) -> None:
    v = Views(f)
    for _ in range(2):
        view = v.chain()
        v.measure(view)
        f.rng.choice([v.update, v.update, v.exchange, v.exchange, v.temporary, v.temporary, v.call, v.grow])(view)
