"""A small float convolution of awkward sizes, in any layout and any format, with a bias and a last step."""

from __future__ import annotations

from contextlib import ExitStack

from program import Buffer, Function, join


class Array:
    """The harness has no buffers of 16-bit floats, so those hold bits."""

    def __init__(self, f: Function, of: str, dimensions: list[tuple[str, int]]) -> None:
        if f.chance(0.3):
            f.rng.shuffle(dimensions)
        self.f, self.type, self.held = f, of, "i16" if of.endswith("16") else of
        buffer: Buffer = f.buffer([size for _, size in dimensions], self.held)
        self.element = f"{buffer.name}[{join([subscript for subscript, _ in dimensions])}] : {buffer.type}"

    def load(self, wanted: str) -> str:
        f, value = self.f, self.f.op(f"affine.load {self.element}")
        if self.held != self.type:
            # Exponents near zero keep the sums finite, or nearly so.
            value = f.arith("andi", value, f.const(-0x4001, "i16"), "i16") if f.chance(0.8) else value
            value = f.op(f"arith.bitcast {value} : i16 to {self.type}")
        return value if wanted == self.type else f.op(f"arith.extf {value} : {self.type} to {wanted}")

    def store(self, value: str, of: str) -> None:
        f = self.f
        value = value if of == self.type else f.op(f"arith.truncf {value} : {of} to {self.type}")
        if self.held != self.type:
            # The bits of a NaN are not promised.
            is_nan = f.op(f"arith.cmpf uno, {value}, {value} : {self.type}")
            value = f.select(is_nan, f.const("7.0", self.type), value, self.type)
            value = f.op(f"arith.bitcast {value} : {self.type} to i16")
        f.line(f"affine.store {value}, {self.element}")


def generate(f: Function) -> None:
    rng = f.rng
    stored, summed = rng.choice(
        [("f32", "f32")] * 4 + [("f64", "f64"), ("f16", "f32"), ("bf16", "f32"), ("f16", "f16"), ("bf16", "bf16")]
    )
    height, width, outputs = rng.choice([(1, 1, 70), (1, 14, 33), (7, 7, 16), (3, 5, 48), (2, 28, 7), (14, 3, 10)])
    inputs, taps, stride = rng.choice([1, 3, 8, 17]), rng.choice([1, 1, 2, 3]), rng.choice([1, 1, 2])
    y, x, o, i, dy, dx = (f.fresh("i") for _ in range(6))
    is_depthwise = f.chance(0.2)
    inputs = 1 if is_depthwise else inputs
    window = [
        (f"{at} * {stride} + {tap}", (size - 1) * stride + taps) for at, tap, size in [(y, dy, height), (x, dx, width)]
    ]
    source = Array(f, stored, [*window, (o, outputs) if is_depthwise else (i, inputs)])
    weights = Array(f, stored, [(dy, taps), (dx, taps), (i, inputs), (o, outputs)])
    bias = Array(f, stored, [(o, outputs)])
    out = Array(f, rng.choice([stored, summed]), [(y, height), (x, width), (o, outputs)])

    def add_terms(total: str, loops: list[tuple[str, int]]) -> str:
        if not loops:
            return f.arith("addf", total, f.arith("mulf", source.load(summed), weights.load(summed), summed), summed)
        (counter, end), result, old = loops[0], f.fresh(), f.fresh()
        with f.region(f"{result} = affine.for {counter} = 0 to {end} iter_args({old} = {total}) -> ({summed})"):
            f.line(f"affine.yield {add_terms(old, loops[1:])} : {summed}")
        return result

    outer, inner = (
        rng.sample([(y, height), (x, width), (o, outputs)], 3),
        rng.sample([(i, inputs), (dy, taps), (dx, taps)], 3),
    )
    in_place = out.type == summed and f.chance(0.4)
    with ExitStack() as stack:
        for counter, end in outer + inner * in_place:
            stack.enter_context(f.region(f"affine.for {counter} = 0 to {end}"))
        if in_place:
            out.store(add_terms(out.load(summed), []), summed)
            return
        total = add_terms(bias.load(summed) if f.chance(0.5) else f.const("0.0", summed), inner)
        out.store(f.arith("maximumf", total, f.const("0.0", summed), summed) if f.chance(0.5) else total, summed)
