"""Nests that read and write one buffer through several chains of views, made outside or inside loops."""

from __future__ import annotations

import math
from contextlib import ExitStack
from dataclasses import dataclass, replace

from program import Function, dimensions, join

ROWS = 2
"""The iterations of the loop in which views are made."""


def dense(shape: list[int]) -> list[int]:
    return [math.prod(shape[d + 1 :]) for d in range(len(shape))]


@dataclass(frozen=True)
class View:
    name: str
    shape: list[int]
    strides: list[int] | None = None
    """`None` for the identity layout."""
    offset: int | None = 0

    @property
    def steps(self) -> list[int]:
        return dense(self.shape) if self.strides is None else self.strides

    @property
    def type(self) -> str:
        offset = "?" if self.offset is None else self.offset
        layout = "" if self.strides is None else f", strided<{self.strides}, offset: {offset}>"
        return f"memref<{dimensions(self.shape)}i32{layout}>"


class Chains:
    def __init__(self, f: Function, count: int) -> None:
        self.f, self.rng, self.count = f, f.rng, count
        self.row: str | None = None

    def make(self, text: str, source: View, view: View, word: str = "to") -> View:
        return replace(view, name=self.f.op(f"memref.{text} : {source.type} {word} {view.type}"))

    def factors(self, size: int) -> list[int]:
        inner = self.rng.choice([n for n in (1, 2, 3, 16, 16, 32, 48, size) if size % n == 0])
        return [size // inner, inner]

    def subview(self, source: View) -> View:
        offsets, sizes, steps, offset = [], [], [], source.offset
        for size, stride in zip(source.shape, source.steps, strict=True):
            moves = self.row is not None and size >= ROWS and self.f.chance(0.5)
            room, step = size - (ROWS - 1) * moves, 1 if moves else self.rng.choice([1, 1, 1, 1, 2, -1])
            most = -(-room // abs(step))
            taken = self.rng.choice([most, most, 1, self.rng.randint(1, most)])
            first = self.rng.randint(0, room - 1 - (taken - 1) * abs(step)) + (taken - 1) * (step < 0)
            offsets.append(self.row if moves else first)
            offset = None if moves or offset is None else offset + first * stride
            sizes.append(taken)
            steps.append(step)
        kept = [d for d, size in enumerate(sizes) if size > 1 or self.f.chance(0.3)]
        view = View("", [sizes[d] for d in kept], [source.steps[d] * steps[d] for d in kept], offset)
        return self.make(f"subview {source.name}[{join(offsets)}] {sizes} {steps}", source, view)

    def transpose(self, source: View) -> View:
        order = self.rng.sample(range(len(source.shape)), len(source.shape))
        view = View("", [source.shape[d] for d in order], [source.steps[d] for d in order], source.offset)
        old, new = (join([f"d{d}" for d in axes]) for axes in (sorted(order), order))
        return self.make(f"transpose {source.name} ({old}) -> ({new})", source, view)

    def expand(self, source: View) -> View:
        at = self.rng.randrange(len(source.shape))
        outer, inner = self.factors(source.shape[at])
        shape, step = [*source.shape[:at], outer, inner, *source.shape[at + 1 :]], source.steps[at]
        is_identity = source.strides is None or (source.strides, source.offset) == ([1], 0)
        strides = None if is_identity else [*source.steps[:at], step * inner, step, *source.steps[at + 1 :]]
        text = f"expand_shape {source.name} {pair_at(at, len(shape))} output_shape {shape}"
        return self.make(text, source, View("", shape, strides, source.offset), "into")

    def collapse(self, source: View) -> View:
        sizes, steps = source.shape, source.steps
        joinable = [d for d in range(len(sizes) - 1) if steps[d] == steps[d + 1] * sizes[d + 1]]
        if not joinable:
            return source
        at = self.rng.choice(joinable)
        shape = [*sizes[:at], sizes[at] * sizes[at + 1], *sizes[at + 2 :]]
        strides = source.strides and [*steps[:at], steps[at + 1], *steps[at + 2 :]]
        text = f"collapse_shape {source.name} {pair_at(at, len(sizes))}"
        return self.make(text, source, View("", shape, strides, source.offset), "into")

    def reinterpret(self, source: View) -> View:
        """Any rows of the buffer, whatever part of it the source shows."""
        pitch = self.rng.choice([16, 20, 32])
        shape = [self.rng.randint(1, self.count // pitch - 1), self.rng.choice([pitch, pitch, 5])]
        offset = self.rng.choice([0, 0, 3, pitch])
        start = offset if self.row is None else self.f.arith("muli", self.row, self.f.const(offset, "index"), "index")
        view = View("", shape, [pitch, 1], offset if self.row is None else None)
        return self.make(
            f"reinterpret_cast {source.name} to offset: [{start}], sizes: {shape}, strides: [{pitch}, 1]", source, view
        )

    def cast(self, source: View) -> View:
        return self.make(f"cast {source.name}", source, View("", source.shape, source.steps, None))

    def chain(self, view: View, is_first: bool) -> View:
        kinds = [self.subview] * 3 + [self.expand, self.collapse] * 2 + [self.transpose, self.cast]
        for _ in range(self.rng.choice([0, 1, 1, 2, 3])):
            if 0 < len(view.shape) < 4:
                view = self.rng.choice(kinds + [self.reinterpret] * is_first)(view)
        return view

    def loop(self, stack: ExitStack, size: int) -> str:
        f, counter = self.f, self.f.fresh("i")
        bounds = (f.const(number, "index") for number in (0, size, 1))
        header = (
            f"affine.for {counter} = 0 to {size}"
            if f.chance(0.3)
            else "scf.for {} = {} to {} step {}".format(counter, *bounds)
        )
        stack.enter_context(f.region(header))
        return counter

    def subscripts(self, stack: ExitStack, shape: list[int]) -> list[str]:
        """Loops over a shape: one for each dimension, two for one, or one for two."""
        f = self.f
        if len(shape) == 2 and f.chance(0.3):
            both, row = self.loop(stack, math.prod(shape)), f.const(shape[1], "index")
            return [f.arith(op, both, row, "index") for op in self.rng.choice([("divui", "remui"), ("divsi", "remsi")])]
        indices = []
        for size in shape:
            outer, inner = self.factors(size) if f.chance(0.4) else (size, 1)
            index = self.loop(stack, outer)
            if inner > 1:
                start = f.arith("muli", index, f.const(inner, "index"), "index")
                shift = self.rng.choice([0, 0, 1]) * (outer > 1)
                index = f.arith("addi", start, self.loop(stack, inner - shift), "index")
                index = f.arith("addi", index, f.const(shift, "index"), "index")
            indices.append(index)
        return indices

    def nest(self, root: View) -> None:
        """Updates each element of one view from an element of another, so that the order matters."""
        f = self.f
        with ExitStack() as stack:
            self.row = None
            outer = self.chain(root, True)
            self.row = self.loop(stack, ROWS) if f.chance(0.6) else None
            target, source = self.chain(outer, outer is root), self.chain(root, True)
            indices = self.subscripts(stack, target.shape)
            others = [
                f.arith("minsi", index, f.const(size - 1, "index"), "index") if size < reach else index
                for size, index, reach in zip(source.shape[::-1], indices[::-1], target.shape[::-1], strict=False)
            ][::-1]
            others = [f.const(size - 1, "index") for size in source.shape[: len(source.shape) - len(others)]] + others
            element = f"{target.name}[{join(indices)}] : {target.type}"
            old = f.arith("muli", f.op(f"memref.load {element}"), f.const(3, "i32"), "i32")
            other = (
                f.op(f"memref.load {source.name}[{join(others)}] : {source.type}")
                if f.chance(0.6)
                else f.const(1, "i32")
            )
            f.line(f"memref.store {f.arith('addi', old, other, 'i32')}, {element}")


def pair_at(at: int, rank: int) -> list[list[int]]:
    return [[d, d + 1] if d == at else [d] for d in range(rank) if d != at + 1]


def use_views(f: Function) -> None:
    shape = f.rng.choice([[96], [192], [6, 16], [3, 32], [2, 48], [2, 3, 16], [1, 6, 1, 16]])
    argument = View(f.buffer(shape, 32).name, shape)
    root = replace(argument, name=f.op(f"memref.alloc() : {argument.type}")) if f.chance(0.3) else argument
    chains = Chains(f, math.prod(shape))

    def copy(source: View, target: View) -> None:
        if len(shape) > 1:
            flat = View("", [chains.count])
            groups = [list(range(len(shape)))]
            source, target = (
                chains.make(f"collapse_shape {it.name} {groups}", it, flat, "into") for it in (source, target)
            )
        with ExitStack() as stack:
            index = chains.loop(stack, chains.count)
            value = f.op(f"memref.load {source.name}[{index}] : {source.type}")
            f.line(f"memref.store {value}, {target.name}[{index}] : {target.type}")

    if root is not argument:
        copy(argument, root)
    for _ in range(f.rng.randint(1, 2)):
        chains.nest(root)
    if root is not argument:
        copy(root, argument)
        f.line(f"memref.dealloc {root.name} : {root.type}")
