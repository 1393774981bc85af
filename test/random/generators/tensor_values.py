"""What the generators of tensor programs share: tensors whose sizes are known here but may be hidden from the
compiler, their sources, and the ways to make them visible in buffers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from program import Function, dimensions, join

ELEMENTS = ["i32", "i32", "i32", "i8", "i16", "i64"]


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str
    hidden: frozenset[int] = frozenset()  # the dimensions that the type shows as `?`

    @property
    def sizes(self) -> str:
        return dimensions(["?" if at in self.hidden else size for at, size in enumerate(self.shape)])

    @property
    def type(self) -> str:
        return f"tensor<{self.sizes}{self.element}>"

    @property
    def rank(self) -> int:
        return len(self.shape)

    def named(self, name: str) -> Tensor:
        return replace(self, name=name)


def types(tensors: Sequence[Tensor]) -> str:
    return join([tensor.type for tensor in tensors])


def names(tensors: Sequence[Tensor]) -> str:
    return join([tensor.name for tensor in tensors])


def affine_map(loops: int, results: Sequence[object]) -> str:
    return f"affine_map<({join([f'd{level}' for level in range(loops)])}) -> ({join(results)})>"


class Callee(Function):
    """A private function, which draws from its caller's random numbers."""

    def __init__(self, caller: Function) -> None:
        super().__init__(f"{caller.name}_{caller.fresh('f')[1:]}")
        self.rng, self.symbols = caller.rng, caller.symbols

    def define(self, signature: str) -> None:
        constants = [f"  {name} = {text}" for text, name in self._constants.items()]
        self.symbols.append("\n".join([f"func.func private @{self.name}{signature} {{", *constants, *self._lines, "}"]))


class Values:
    """Makes scalars and tensors. `zero` is an index that is 0, and `varying` one from 0 to 3."""

    def __init__(self, f: Function, zero: str, varying: str, element: str) -> None:
        self.f, self.rng = f, f.rng
        self.zero, self.varying, self.element = zero, varying, element

    def index(self, value: int) -> str:
        """A constant, or the same number where no folder sees it."""
        constant = self.f.const(value, "index")
        return constant if self.f.chance(0.5) else self.f.arith("addi", self.zero, constant, "index")

    def up_to(self, most: int) -> str:
        """An index from 0 to `most`."""
        if self.f.chance(0.6):
            return self.index(self.rng.randint(0, most))
        return self.f.arith("minui", self.varying, self.f.const(most, "index"), "index")

    def condition(self) -> str:
        return self.f.cmp(self.rng.choice(["eq", "ult", "uge"]), self.varying, self.up_to(3), "index")

    def scalar(self, element: str) -> str:
        if self.f.chance(0.7):
            return self.f.const(self.rng.choice([0, 0, 1, -56, self.rng.randint(-99, 99)]), element)
        return self.f.op(f"arith.index_cast {self.varying} : index to {element}")

    def shape(self, rank: int | None = None) -> tuple[int, ...]:
        rank = self.rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 4]) if rank is None else rank
        return tuple(self.rng.choice([1, 2, 3, 4, 6, 8][: 6 if rank < 3 else 3]) for _ in range(rank))

    def like(self, shape: Sequence[int], element: str | None = None) -> Tensor:
        """A type, which may hide some sizes."""
        share = self.rng.choice([0, 0, 0.5, 1])
        hidden = frozenset(at for at in range(len(shape)) if self.f.chance(share))
        return Tensor("", tuple(shape), element or self.element, hidden)

    def make(self, of: Tensor, text: str) -> Tensor:
        return of.named(self.f.op(text))

    def results(self, of: Sequence[Tensor]) -> tuple[str, list[Tensor]]:
        """The left side of an op with these results, and the results."""
        made = [tensor.named(self.f.fresh()) for tensor in of]
        return f"{names(made)} = ", made

    def cast(self, tensor: Tensor, hidden: frozenset[int] = frozenset()) -> Tensor:
        to = replace(tensor, hidden=hidden)
        return tensor if to == tensor else self.make(to, f"tensor.cast {tensor.name} : {tensor.type} to {to.type}")

    def dynamic_sizes(self, of: Tensor) -> str:
        return join([self.index(of.shape[at]) for at in sorted(of.hidden)])

    def empty(self, of: Tensor) -> Tensor:
        return self.make(of, f"tensor.empty({self.dynamic_sizes(of)}) : {of.type}")

    def filled(self, of: Tensor, scalar: str | None = None) -> Tensor:
        scalar = scalar or self.scalar(of.element)
        if self.f.chance(0.3):
            sizes = f"[{self.dynamic_sizes(of)}]" if of.hidden else ""
            return self.make(of, f"tensor.splat {scalar}{sizes} : {of.type}")
        return self.fill(self.empty(of), scalar)

    def fill(self, tensor: Tensor, scalar: str) -> Tensor:
        return self.make(
            tensor, f"linalg.fill ins({scalar} : {tensor.element}) outs({tensor.name} : {tensor.type}) -> {tensor.type}"
        )

    def literal(self, shape: Sequence[int]) -> str:
        return (
            f"[{join([self.literal(shape[1:]) for _ in range(shape[0])])}]" if shape else str(self.rng.randint(-99, 99))
        )

    def source(self, of: Tensor) -> Tensor:
        """A new tensor of this type, with defined elements."""
        f, fixed = self.f, replace(of, hidden=frozenset())
        kind = self.rng.choice(["argument"] * 3 + ["constant"] * 3 + ["splat", "filled", "generate", "elements"])
        if kind == "filled":
            return self.filled(of)
        if kind == "generate":
            result, indices = of.named(f.fresh()), [f.fresh("i") for _ in of.shape]
            with f.region(f"{result.name} = tensor.generate {self.dynamic_sizes(of)}", f"}} : {of.type}"):
                f.line(f"^bb0({join([f'{index}: index' for index in indices])}):")
                f.line(f"tensor.yield {self.mix(indices, of.element)} : {of.element}")
            return result
        if kind == "elements" and math.prod(of.shape) <= 6:
            elements = [self.scalar(of.element) for _ in range(math.prod(of.shape))]
            made = self.make(fixed, f"tensor.from_elements {join(elements)} : {fixed.type}")
        elif kind == "argument" and of.shape and not isinstance(f, Callee) and len(f.buffers) < 4:
            buffer = f.buffer(of.shape, of.element)
            made = self.make(fixed, f"bufferization.to_tensor {buffer.name} restrict : {buffer.type} to {fixed.type}")
        else:
            made = self.make(
                fixed, f"arith.constant dense<{self.literal(of.shape * (kind != 'splat'))}> : {fixed.type}"
            )
        return self.cast(made, of.hidden)

    def mix(self, indices: Sequence[str], element: str) -> str:
        """An element that depends on each of the indices."""
        total = self.f.const(1, "index")
        for index in indices:
            total = self.f.arith("addi", self.f.arith("muli", total, self.f.const(7, "index"), "index"), index, "index")
        return self.f.op(f"arith.index_cast {total} : index to {element}")

    def observe(self, tensor: Tensor) -> None:
        """Writes the tensor to a new argument."""
        f, tensor = self.f, self.cast(tensor)
        buffer = f.buffer(tensor.shape or [1], tensor.element)
        if not tensor.shape:
            element = f.op(f"tensor.extract {tensor.name}[] : {tensor.type}")
            f.line(f"memref.store {element}, {buffer.name}[{f.const(0, 'index')}] : {buffer.type}")
        elif f.chance(0.2):
            exposed = f.op(
                f"bufferization.to_buffer {tensor.name}{' read_only' * f.chance(0.5)} : {tensor.type} to {buffer.type}"
            )
            f.line(f"memref.copy {exposed}, {buffer.name} : {buffer.type} to {buffer.type}")
        else:
            f.line(
                f"bufferization.materialize_in_destination {tensor.name} in {'restrict ' * f.chance(0.5)}writable "
                f"{buffer.name} : ({tensor.type}, {buffer.type}) -> ()"
            )


def inputs(f: Function) -> tuple[str, str, str]:
    """The arguments of `Values`, for a public function."""
    return f.index(f.scalar(0, 0)), f.index(f.scalar(0, 3)), f.rng.choice(ELEMENTS)
