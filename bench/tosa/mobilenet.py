"""Writes an int8 MobileNetV2 with random weights in TOSA, op for op as a converter from TFLite does."""

import argparse
import math
import random
import struct
from dataclasses import dataclass
from typing import Literal

BLOCKS = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
"""The expansion, the channels, the repeats and the first stride of each group of inverted residual blocks."""
WEIGHT_SPREAD, ACTIVATION_SPREAD = 74, 45
"""The root mean squares of weights, and of activations less their zero point. The scales keep the latter."""


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str = "i8"
    zero: int = 0

    @property
    def type(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


@dataclass(frozen=True)
class Convolution:
    kind: Literal["conv2d", "depthwise_conv2d"]
    input: Tensor
    channels: int
    kernel: int
    stride: int
    relu: bool

    @property
    def side(self) -> int:
        return -(-self.input.shape[1] // self.stride)

    @property
    def terms(self) -> int:
        return self.kernel**2 * (self.input.shape[3] if self.kind == "conv2d" else 1)


class Graph:
    """The body of one function."""

    def __init__(self, argument: Tensor, seed: int = 0) -> None:
        self.argument, self.random = argument, random.Random(seed)
        self.lines: list[str] = []
        self.convolutions: list[Convolution] = []

    def function(self, name: str, result: Tensor, argument_attributes: str = "", attributes: str = "") -> str:
        argument = f"{self.argument.name}: {self.argument.type}{argument_attributes}"
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return {result.name} : {result.type}"])
        return f"func.func @{name}({argument}) -> {result.type}{attributes} {{\n{body}}}\n"

    def define(self, text: str) -> str:
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def op(self, name: str, operands: list[Tensor], attributes: str, like: Tensor) -> Tensor:
        names, types = ", ".join(it.name for it in operands), ", ".join(it.type for it in operands)
        made = self.define(f"tosa.{name} {names} {{{attributes}}} : ({types}) -> {like.type}")
        return Tensor(made, like.shape, like.element, like.zero)

    def constant(self, shape: tuple[int, ...], element: str, data: bytes) -> Tensor:
        of = Tensor("", shape, element).type
        made = self.define(f'"tosa.const"() <{{values = dense<"0x{data.hex()}"> : {of}}}> : () -> {of}')
        return Tensor(made, shape, element)

    def ints(self, element: str, values: list[int]) -> Tensor:
        code = {"i8": "b", "i32": "i"}[element]
        return self.constant((len(values),), element, struct.pack(f"<{len(values)}{code}", *values))

    def rescale(self, x: Tensor, scales: list[float], element: str, zero: int) -> Tensor:
        parts = [math.frexp(scale) for scale in scales]
        operands = [
            x,
            self.ints("i32", [int(fraction * 2**31) for fraction, _ in parts]),
            self.ints("i8", [31 - exponent for _, exponent in parts]),
            self.ints(x.element, [x.zero]),
            self.ints(element, [zero]),
        ]
        attributes = (
            f"input_unsigned = false, output_unsigned = false, per_channel = {str(len(scales) > 1).lower()}, "
            "rounding_mode = DOUBLE_ROUND, scale32 = true"
        )
        return self.op("rescale", operands, attributes, Tensor("", x.shape, element, zero))

    def convolve(self, layer: Convolution) -> Tensor:
        """A convolution with TensorFlow's SAME padding, its bias, its rescale and its ReLU6."""
        self.convolutions.append(layer)
        x, channels, kernel, stride = layer.input, layer.channels, layer.kernel, layer.stride
        shape = (channels, kernel, kernel, x.shape[3]) if layer.kind == "conv2d" else (kernel, kernel, channels, 1)
        spread = math.sqrt(layer.terms) * WEIGHT_SPREAD * ACTIVATION_SPREAD
        operands = [
            x,
            self.constant(shape, "i8", self.random.randbytes(math.prod(shape)).replace(b"\x80", b"\0")),
            self.ints("i32", [round(self.random.gauss(0, spread / 4)) for _ in range(channels)]),
            self.ints("i8", [x.zero]),
            self.ints("i8", [0]),
        ]
        padding = max((layer.side - 1) * stride + kernel - x.shape[1], 0)
        pads = f"{padding // 2}, {padding - padding // 2}"
        attributes = (
            f"acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: {pads}, {pads}>, "
            f"stride = array<i64: {stride}, {stride}>"
        )
        sums = self.op(layer.kind, operands, attributes, Tensor("", (1, layer.side, layer.side, channels), "i32"))
        gain = ACTIVATION_SPREAD * (1.4 if layer.relu else 0.9) / spread
        scales = [gain * self.random.uniform(0.5, 1.5) for _ in range(channels)]
        y = self.rescale(sums, scales, "i8", -128 if layer.relu else self.random.randint(-12, 12))
        return self.op("clamp", [y], "max_val = 127 : i8, min_val = -128 : i8", y) if layer.relu else y

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        """Both sides get a common scale, with 20 more bits."""
        x = self.rescale(x, [2.0**19], "i32", 0)
        y = self.rescale(self.rescale(y, [2.0**20], "i32", 0), [self.random.uniform(0.3, 0.5)], "i32", 0)
        scale = self.random.uniform(0.7, 0.9) / 2**19
        return self.rescale(self.op("add", [x, y], "", x), [scale], "i8", self.random.randint(-12, 12))

    def average(self, x: Tensor) -> Tensor:
        _, side, _, channels = x.shape
        attributes = (
            f"acc_type = i32, kernel = array<i64: {side}, {side}>, pad = array<i64: 0, 0, 0, 0>, "
            "stride = array<i64: 1, 1>"
        )
        zero = self.ints("i8", [x.zero])
        return self.op("avg_pool2d", [x, zero, zero], attributes, Tensor("", (1, 1, 1, channels), "i8", x.zero))

    def flatten(self, x: Tensor) -> Tensor:
        count = math.prod(x.shape)
        sizes = f"{{values = dense<[1, {count}]> : tensor<2xindex>}}"
        shape = self.define(f"tosa.const_shape {sizes} : () -> !tosa.shape<2>")
        of = Tensor("", (1, count)).type
        return Tensor(self.define(f"tosa.reshape {x.name}, {shape} : ({x.type}, !tosa.shape<2>) -> {of}"), (1, count))


def scaled(channels: int, width: float) -> int:
    """A multiple of 8 that is at most a tenth below the product."""
    rounded = max(8, int(channels * width + 4) // 8 * 8)
    return rounded + 8 if rounded < 0.9 * channels * width else rounded


def mobilenet(width: float, resolution: int, groups: int = len(BLOCKS)) -> tuple[Graph, Tensor]:
    graph = Graph(Tensor("%image", (1, resolution, resolution, 3), zero=-1))
    x = graph.convolve(Convolution("conv2d", graph.argument, scaled(32, width), 3, 2, True))
    for expansion, channels, repeats, first_stride in BLOCKS[:groups]:
        for stride in [first_stride] + [1] * (repeats - 1):
            wide = expansion * x.shape[3]
            y = graph.convolve(Convolution("conv2d", x, wide, 1, 1, True)) if expansion > 1 else x
            y = graph.convolve(Convolution("depthwise_conv2d", y, wide, 3, stride, True))
            y = graph.convolve(Convolution("conv2d", y, scaled(channels, width), 1, 1, False))
            x = graph.add(x, y) if x.shape == y.shape else y
    x = graph.average(graph.convolve(Convolution("conv2d", x, scaled(1280, max(width, 1)), 1, 1, True)))
    return graph, graph.flatten(graph.convolve(Convolution("conv2d", x, 1001, 1, 1, False)))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--width", type=float, default=1.0, help="the multiplier of the channels")
    parser.add_argument("--resolution", type=int, default=224, help="the side of the image")
    parser.add_argument("--groups", type=int, default=len(BLOCKS), help="how many groups of blocks to keep")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    graph, result = mobilenet(options.width, options.resolution, options.groups)
    print(graph.function("mobilenet", result), end="")


if __name__ == "__main__":
    main()
