"""Small graphs of TOSA ops that know their own results, and a program that prints what polyhex makes of them."""

import itertools
import math
import random
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

Index = tuple[int, ...]


def limits(element: str) -> tuple[int, int]:
    bits = int(element.lstrip("ui"))
    return (0, 2**bits - 1) if element[0] == "u" or bits == 1 else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def indices(shape: Index) -> Iterator[Index]:
    return itertools.product(*map(range, shape))


@dataclass
class Tensor:
    shape: Index
    element: str
    at: dict[Index, float]
    name: str = ""

    @staticmethod
    def of(shape: Index, element: str, value: Callable[..., float]) -> "Tensor":
        return Tensor(shape, element, {index: value(*index) for index in indices(shape)})

    @property
    def type(self) -> str:
        if self.element == "index":
            return f"!tosa.shape<{len(self.at)}>"
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"

    @property
    def literal(self) -> str:
        if self.element == "f32":
            data = struct.pack(f"<{len(self.at)}f", *self.at.values())
        else:
            size = max(1, int(self.element.lstrip("ui")) // 8)
            data = b"".join((int(it) % 256**size).to_bytes(size, "little") for it in self.at.values())
        return f'dense<"0x{data.hex()}"> : {self.type}'


@dataclass
class Case:
    """One function. Its inputs are arguments, so that nothing is known of them when it is compiled."""

    name: str
    lines: list[str] = field(default_factory=list)
    inputs: list[Tensor] = field(default_factory=list)
    results: list[Tensor] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.random = random.Random(self.name)

    def data(self, shape: Index, element: str, low: float | None = None, high: float | None = None) -> Tensor:
        """Random numbers, and the ends of their range. Floats are multiples of a quarter, so sums are exact."""
        if element == "f32":
            return Tensor.of(shape, element, lambda *_: self.random.randint(4 * (low or -8), 4 * (high or 8)) / 4)
        ends = limits(element) if low is None else (low, high)
        return Tensor.of(shape, element, lambda *_: self.random.choice([*ends, *6 * [self.random.randint(*ends)]]))

    def input(self, tensor: Tensor) -> Tensor:
        tensor.name = f"%in{len(self.inputs)}"
        self.inputs.append(tensor)
        return tensor

    def define(self, tensor: Tensor, text: str) -> Tensor:
        tensor.name = f"%v{len(self.lines)}"
        self.lines.append(f"{tensor.name} = {text}")
        return tensor

    def constant(self, tensor: Tensor) -> Tensor:
        return self.define(tensor, f'"tosa.const"() <{{values = {tensor.literal}}}> : () -> {tensor.type}')

    def numbers(self, element: str, *values: float) -> Tensor:
        tensor = Tensor.of((len(values),), element, values.__getitem__)
        if element != "index":
            return self.constant(tensor)
        literal = f"dense<{list(values)}> : tensor<{len(values)}xindex>"
        return self.define(tensor, f"tosa.const_shape {{values = {literal}}} : () -> {tensor.type}")

    def op(self, name: str, operands: list[Tensor], attributes: str, expected: Tensor) -> Tensor:
        names, types = ", ".join(it.name for it in operands), ", ".join(it.type for it in operands)
        self.results.append(expected)
        return self.define(expected, f"tosa.{name} {names} {{{attributes}}} : ({types}) -> {expected.type}")

    def text(self) -> str:
        """The function, and one that calls it and prints each element of its results."""
        names, types = (
            [", ".join(getattr(it, part) for it in some) for some in (self.inputs, self.results)]
            for part in ("name", "type")
        )
        arguments = ", ".join(f"{it.name}: {it.type}" for it in self.inputs)
        lines = [f"func.func @{self.name}({arguments}) -> ({types[1]}) attributes {{no_inline}} {{", *self.lines]
        lines += [f"return {names[1]} : {types[1]}", "}", f"func.func private @print_{self.name}() {{"]
        lines += [f'{it.name} = "tosa.const"() <{{values = {it.literal}}}> : () -> {it.type}' for it in self.inputs]
        lines.append(f"{names[1]} = call @{self.name}({names[0]}) : ({types[0]}) -> ({types[1]})")
        for result in self.results:
            dims = ", ".join(f"d{at}" for at in range(len(result.shape)))
            loops = ", ".join(['"parallel"'] * len(result.shape))
            lines += [
                f"linalg.generic {{indexing_maps = [affine_map<({dims}) -> ({dims})>], iterator_types = [{loops}]}}",
                f"ins({result.name} : {result.type}) {{ ^bb0(%x: {result.element}):",
                f"vector.print %x : {result.element} linalg.yield }}",
            ]
        return "\n".join([*lines, "return", "}", ""])

    def mistakes(self, printed: Iterator[str]) -> Iterator[str]:
        for result in self.results:
            pairs = [(index, want, float(next(printed))) for index, want in result.at.items()]
            tolerance = 1e-5 if result.element == "f32" else 0
            for index, want, got in pairs:
                if not (math.isclose(got, want, rel_tol=tolerance) or math.isnan(got) and math.isnan(want)):
                    line = next(it for it in self.lines if it.startswith(f"{result.name} "))
                    yield f"{self.name}: {got} at {index} should be {want}: {line}"
                    break
