"""Chains of int8 layers in TOSA: plain and depthwise convolutions, with rescales, clamps and residual sums."""

from collections.abc import Sequence

from program import Function, join

from .graphs import Builder, Size, Tensor, count

CHANNELS = 3, 4, 8, 16, 24, 32, 40, 64, 96, 128, 144
MOST_ELEMENTS = 4000
MOST_PRODUCTS = 60000


class Layers(Builder):
    def numbers(self, values: Sequence[int], element: str = "i8") -> Tensor:
        return self.make(f"arith.constant dense<{list(values)}> : ", [Size(len(values))], element)

    def zero_point(self) -> int:
        return self.rng.choice([-128, -128, 0, self.rng.randint(-128, 127)])

    def tosa(self, op: str, operands: Sequence[Tensor], attributes: str, shape: Sequence[Size], element: str) -> Tensor:
        names, types = join([it.name for it in operands]), join([it.type for it in operands])
        return self.make(f"tosa.{op} {names} {{{attributes}}} : ({types}) -> ", shape, element)

    def rescale(self, x: Tensor, least_shift: int, element: str) -> Tensor:
        is_per_channel = self.f.chance(0.7)
        channels = range(x.shape[-1].count if is_per_channel else 1)
        operands = [
            x,
            self.numbers([self.rng.randrange(2**30, 2**31) for _ in channels], "i32"),
            self.numbers([least_shift + self.rng.randrange(3) for _ in channels]),
            *(self.numbers([self.zero_point() if of == "i8" else 0], of) for of in (x.element, element)),
        ]
        attributes = (
            f"input_unsigned = false, output_unsigned = false, per_channel = {str(is_per_channel).lower()}, "
            f"rounding_mode = {self.rng.choice(['SINGLE', 'DOUBLE'])}_ROUND, scale32 = true"
        )
        y = self.tosa("rescale", operands, attributes, x.shape, element)
        if element != "i8" or self.f.chance(0.6):
            return y
        low, high = sorted([self.zero_point(), self.rng.randint(0, 127)])
        return self.tosa("clamp", [y], f"min_val = {low} : i8, max_val = {high} : i8", y.shape, "i8")

    def convolve(self, x: Tensor) -> Tensor:
        is_depthwise = self.f.chance(0.45)
        channels = x.shape[3] if is_depthwise else Size(self.rng.choice(CHANNELS))
        taps = [Size(self.rng.choice([2, 3, 3, 3, 5] if is_depthwise else [1, 1, 1, 3])) for _ in range(2)]
        sides, pads, strides = [], [], [self.rng.choice([1, 1, 1, 2]) for _ in taps]
        for side, tap, stride in zip(x.shape[1:3], taps, strides, strict=True):
            sides.append(Size((side.count - 1) // stride + 1))
            padding = (sides[-1].count - 1) * stride + tap.count - side.count
            if padding < 0:
                return x
            pads += [padding // 2, padding - padding // 2]
        shape = [x.shape[0], *sides, channels]
        weights = [*taps, channels, Size(1)] if is_depthwise else [channels, *taps, x.shape[3]]
        if count(shape) > MOST_ELEMENTS or count(shape[:3]) * count(weights) > MOST_PRODUCTS:
            return x
        operands = [
            x,
            self.constant(weights, "i8"),
            self.numbers([self.rng.randint(-9999, 9999) for _ in range(channels.count)], "i32"),
            self.numbers([self.zero_point()]),
            self.numbers([self.zero_point() if self.f.chance(0.2) else 0]),
        ]
        attributes = (
            f"acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: {join(pads)}>, "
            f"stride = array<i64: {join(strides)}>"
        )
        sums = self.tosa("depthwise_conv2d" if is_depthwise else "conv2d", operands, attributes, shape, "i32")
        return self.rescale(sums, self.rng.choice([30, 32, 38, 38, 39, 40]), "i8")

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        shift = self.rng.choice([9, 11, 29])
        total = self.tosa("add", [self.rescale(it, shift, "i32") for it in (x, y)], "", x.shape, "i32")
        return self.rescale(total, 62 - shift, "i8")


def generate(f: Function) -> None:
    layers, channels = Layers(f), f.rng.choice(CHANNELS)
    width = f.rng.choice([1, 4, 7, 8, 14, 16, 17])
    height = min(f.rng.randint(1, 5), MOST_ELEMENTS // (width * channels))
    made = [layers.argument([Size(size) for size in (1, height, width, channels)])]
    for _ in range(f.rng.randint(1, 3)):
        x = layers.convolve(made[-1])
        alike = [it for it in made if it.shape == x.shape]
        made.append(layers.add(x, f.rng.choice(alike)) if alike and f.chance(0.5) else x)
    result = made[-1]
    buffer = f.buffer([size.count for size in result.shape], "i8")
    f.line(
        f"bufferization.materialize_in_destination {result.name} in writable {buffer.name} "
        f": ({result.type}, {buffer.type}) -> ()"
    )
