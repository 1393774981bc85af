"""Small networks as importers write them: products with constant weights, between reshapes, pads and reductions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from program import Function, dimensions, join

from .tensor_values import affine_map

MOST_ELEMENTS = 3000
MOST_PRODUCTS = 40000

Body = Callable[..., str]


@dataclass(frozen=True)
class Size:
    count: int
    value: str = ""  # the index that holds it, if the types hide it

    def __str__(self) -> str:
        return self.value or str(self.count)


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[Size, ...]
    element: str

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.element)

    @property
    def loops(self) -> list[str]:
        return [f"d{at}" for at in range(len(self.shape))]


def tensor_type(shape: Sequence[Size], element: str) -> str:
    return f"tensor<{dimensions(['?' if size.value else size.count for size in shape])}{element}>"


def count(shape: Sequence[Size]) -> int:
    return math.prod(size.count for size in shape)


class Builder:
    """The ops that layers are made of."""

    def __init__(self, f: Function) -> None:
        self.f, self.rng = f, f.rng

    def make(self, text: str, shape: Sequence[Size], element: str) -> Tensor:
        return Tensor(self.f.op(text + tensor_type(shape, element)), tuple(shape), element)

    def empty(self, shape: Sequence[Size], element: str) -> Tensor:
        return self.make(f"tensor.empty({join([s.value for s in shape if s.value])}) : ", shape, element)

    def number(self, value: int, element: str) -> str:
        return self.f.const(float(value) if element == "f32" else value, element)

    def filled(self, shape: Sequence[Size], element: str, value: int) -> Tensor:
        return self.generic([], self.empty(shape, element), lambda _: self.number(value, element))

    def constant(self, shape: Sequence[Size], element: str) -> Tensor:
        def literal(rest: Sequence[Size]) -> str:
            if rest:
                return f"[{join([literal(rest[1:]) for _ in range(rest[0].count)])}]"
            return str(self.rng.randint(-128, 127) / 64 if element == "f32" else self.rng.randint(-128, 127))

        return self.make(f"arith.constant dense<{literal(shape)}> : ", shape, element)

    def argument(self, shape: Sequence[Size], may_hide: bool = False) -> Tensor:
        buffer = self.f.buffer([size.count for size in shape], "i8")
        buffer.dynamic = frozenset(at for at in range(len(shape)) if may_hide and self.f.chance(0.4))
        sizes = list(shape)
        for at in sorted(buffer.dynamic):
            value = self.f.op(f"memref.dim {buffer.name}, {self.f.const(at, 'index')} : {buffer.type}")
            sizes[at] = Size(shape[at].count, value)
        return self.make(f"bufferization.to_tensor {buffer.name} restrict : {buffer.type} to ", sizes, "i8")

    def generic(
        self,
        inputs: Sequence[tuple[Tensor, Sequence[str]]],
        output: Tensor,
        body: Body,
        written: Sequence[str] | None = None,
        loops: int = 0,
    ) -> Tensor:
        """`body` gets an element of each input, and then of the output."""
        f, written, loops = self.f, output.loops if written is None else written, loops or len(output.shape)
        operands = [*inputs, (output, written)]
        maps = join([affine_map(loops, subscripts) for _, subscripts in operands])
        kinds = join(['"parallel"' if f"d{at}" in written else '"reduction"' for at in range(loops)])
        ins = f"ins({join([t.name for t, _ in inputs])} : {join([t.type for t, _ in inputs])}) " * bool(inputs)
        result, elements = f.fresh(), [f.fresh("e") for _ in operands]
        header = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {ins}"
        with f.region(f"{result} = {header}outs({output.name} : {output.type})", f"}} -> {output.type}"):
            f.line(f"^bb0({join([f'{e}: {t.element}' for e, (t, _) in zip(elements, operands, strict=True)])}):")
            f.line(f"linalg.yield {body(*elements)} : {output.element}")
        return Tensor(result, output.shape, output.element)

    def map(self, x: Tensor, body: Body, element: str = "") -> Tensor:
        return self.generic([(x, x.loops)], self.empty(x.shape, element or x.element), lambda a, _: body(a))

    def arith(self, op: str, a: str, b: str, element: str) -> str:
        return self.f.arith(op + ("f" if element == "f32" else "i"), a, b, element)

    def widen(self, x: Tensor, element: str) -> Tensor:
        """Bytes as wider numbers, perhaps less a zero point."""
        sign, zero = self.rng.choice("su"), self.rng.choice([0, 0, 3, 128, -128])
        op = f"{sign}itofp" if element == "f32" else f"ext{sign}i"
        wide = self.map(x, lambda a: self.f.op(f"arith.{op} {a} : i8 to {element}"), element)
        return self.map(wide, lambda a: self.arith("sub", a, self.number(zero, element), element)) if zero else wide

    def plus(self, a: Size, b: Size, op: str = "addi") -> Size:
        total = a.count + b.count if op == "addi" else a.count * b.count
        if not a.value and not b.value:
            return Size(total)
        left, right = (size.value or self.f.const(size.count, "index") for size in (a, b))
        return Size(total, self.f.arith(op, left, right, "index"))


class Network(Builder):
    """Each layer gives a new tensor, or its operand if it does not suit."""

    def __init__(self, f: Function) -> None:
        super().__init__(f)
        self.element = self.rng.choice(["f32", "f32", "i32", "i32", "i64"])
        shape = [Size(self.rng.choice([1, 2, 3, 4, 5, 6, 8, 12, 16])) for _ in range(self.rng.randint(2, 4))]
        while count(shape) > MOST_ELEMENTS // 3:
            shape[self.rng.randrange(len(shape))] = Size(3)
        self.pool = [self.widen(self.argument(shape, f.chance(0.3)), self.element)]

    def static(self, x: Tensor) -> list[int]:
        return [at for at, size in enumerate(x.shape) if not size.value]

    def weights(self, shape: Sequence[Size]) -> Tensor:
        if self.f.chance(0.15):
            return self.widen(self.argument(shape), self.element)
        if self.f.chance(0.3 if self.element == "f32" else 0.85):
            return self.widen(self.constant(shape, "i8"), self.element)
        return self.constant(shape, self.element)

    def combine(self, x: Tensor, other: Tensor, subscripts: Sequence[str]) -> Tensor:
        op = self.rng.choice(["add", "add", "sub", "mul"])
        output = self.rng.choice([self.empty(x.shape, x.element), x])
        inputs = [(x, x.loops), (other, subscripts)]
        return self.generic(inputs, output, lambda a, b, _: self.arith(op, a, b, x.element))

    def bias(self, x: Tensor) -> Tensor:
        kept = [at for at in self.static(x) if self.f.chance(0.4)]
        return self.combine(x, self.constant([x.shape[at] for at in kept], x.element), [f"d{at}" for at in kept])

    def residual(self, x: Tensor) -> Tensor:
        return self.combine(x, self.rng.choice([t for t in self.pool if t.shape == x.shape]), x.loops)

    def greater(self, a: str, b: str) -> str:
        return self.f.arith("maximumf" if self.element == "f32" else "maxsi", a, b, self.element)

    def relu(self, x: Tensor) -> Tensor:
        return self.map(x, lambda a: self.greater(a, self.number(0, x.element)))

    def requantize(self, x: Tensor) -> Tensor:
        f = self.f

        def quantize(a: str) -> str:
            if x.element != "f32":
                return f.op(f"arith.trunci {f.arith('shrsi', a, f.const(3, x.element), x.element)} : {x.element} to i8")
            a = f.select(f.op(f"arith.cmpf ord, {a}, {a} : f32"), a, self.number(1, "f32"), "f32")
            a = f.op(f"math.roundeven {f.arith('divf', a, self.number(self.rng.choice([2, 6]), 'f32'), 'f32')} : f32")
            a = f.arith("addf", a, self.number(self.rng.choice([0, 3, 128]), "f32"), "f32")
            a = f.arith("minimumf", self.greater(a, self.number(0, "f32")), self.number(255, "f32"), "f32")
            return f.op(f"arith.fptoui {a} : f32 to i8")

        return self.widen(self.map(x, quantize, "i8"), x.element)

    def transpose(self, x: Tensor) -> Tensor:
        order = self.rng.sample(range(len(x.shape)), len(x.shape))
        output = self.empty([x.shape[at] for at in order], x.element)
        return self.generic([(x, [f"d{order.index(at)}" for at in range(len(order))])], output, lambda a, _: a)

    def broadcast(self, x: Tensor) -> Tensor:
        at = self.rng.randint(0, len(x.shape))
        output = self.empty([*x.shape[:at], Size(self.rng.randint(1, 3)), *x.shape[at:]], x.element)
        return self.generic([(x, output.loops[:at] + output.loops[at + 1 :])], output, lambda a, _: a)

    def groups(self, rank: int, at: int) -> list[list[int]]:
        return [[d] for d in range(at)] + [[at, at + 1]] + [[d] for d in range(at + 2, rank)]

    def collapse(self, x: Tensor) -> Tensor:
        if len(x.shape) < 2:
            return x
        at = self.rng.randrange(len(x.shape) - 1)
        shape = [*x.shape[:at], self.plus(x.shape[at], x.shape[at + 1], "muli"), *x.shape[at + 2 :]]
        text = f"tensor.collapse_shape {x.name} {self.groups(len(x.shape), at)} : {x.type} into "
        flat = self.make(text, shape, x.element)
        if self.f.chance(0.5):
            return flat
        parts = x.shape[at : at + 2]
        return self.split(self.rng.choice([self.relu, self.bias])(flat), at, self.rng.choice([parts, parts[::-1]]))

    def split(self, x: Tensor, at: int, parts: Sequence[Size]) -> Tensor:
        shape = [*x.shape[:at], *parts, *x.shape[at + 1 :]]
        text = f"tensor.expand_shape {x.name} {self.groups(len(shape), at)} output_shape [{join(shape)}]"
        return self.make(f"{text} : {x.type} into ", shape, x.element)

    def expand(self, x: Tensor, at: int) -> Tensor:
        whole = x.shape[at].count
        part = self.rng.choice([d for d in range(1, whole + 1) if whole % d == 0])
        return self.split(x, at, [Size(whole // part), Size(part)])

    def slice(self, x: Tensor, at: int) -> Tensor:
        offset, step = self.rng.randrange(x.shape[at].count), self.rng.choice([1, 1, 2])
        shape = [*x.shape[:at], Size((x.shape[at].count - offset - 1) // step + 1), *x.shape[at + 1 :]]
        offsets, steps = (
            [own if d == at else other for d in range(len(shape))] for own, other in [(offset, 0), (step, 1)]
        )
        return self.make(
            f"tensor.extract_slice {x.name}{offsets} [{join(shape)}] {steps} : {x.type} to ", shape, x.element
        )

    def pad(self, x: Tensor, wanted: Sequence[int] = ()) -> Tensor:
        rank = range(len(x.shape))
        padded = wanted or [at for at in rank if self.f.chance(0.4)]
        low, high = ([self.rng.randint(0, 2) * (at in padded) for at in rank] for _ in range(2))
        shape = [self.plus(s, Size(a + b)) if a + b else s for s, a, b in zip(x.shape, low, high, strict=True)]
        result, fill = (
            Tensor(self.f.fresh(), tuple(shape), x.element),
            self.number(self.rng.choice([0, 0, 5]), x.element),
        )
        with self.f.region(
            f"{result.name} = tensor.pad {x.name} low{low} high{high}", f"}} : {x.type} to {result.type}"
        ):
            self.f.line(f"^bb0({join([self.f.fresh('i') + ': index' for _ in rank])}):")
            self.f.line(f"tensor.yield {fill} : {x.element}")
        return result

    def concat(self, x: Tensor) -> Tensor:
        at = self.rng.randrange(len(x.shape))
        other = self.rng.choice([t for t in self.pool if t.shape == x.shape] + [self.relu(x)])
        shape = [*x.shape[:at], self.plus(x.shape[at], x.shape[at]), *x.shape[at + 1 :]]
        return self.make(f"tensor.concat dim({at}) {x.name}, {other.name} : ({x.type}, {x.type}) -> ", shape, x.element)

    def normalize(self, x: Tensor) -> Tensor:
        """Combines each element with a sum or maximum of its row."""
        kept = [at for at in range(len(x.shape)) if self.f.chance(0.3 if at == len(x.shape) - 1 else 0.8)]
        written, is_sum = [f"d{at}" for at in kept], self.f.chance(0.6)

        def body(a: str, old: str) -> str:
            return self.arith("add", a, old, x.element) if is_sum else self.greater(a, old)

        initial = self.filled([x.shape[at] for at in kept], x.element, self.rng.choice([0, 1]))
        reduced = self.generic([(x, x.loops)], initial, body, written, len(x.shape))
        return reduced if kept and self.f.chance(0.2) else self.combine(x, reduced, written)

    def gather(self, x: Tensor, at: int) -> Tensor:
        """Repeats the elements along one dimension, as a resize does."""
        f = self.f

        def body(_: str) -> str:
            indices = [f.op(f"linalg.index {d} : index") for d in range(len(x.shape))]
            indices[at] = f.arith("divui", indices[at], f.const(2, "index"), "index")
            return f.op(f"tensor.extract {x.name}[{join(indices)}] : {x.type}")

        shape = [*x.shape[:at], Size(2 * x.shape[at].count), *x.shape[at + 1 :]]
        return self.generic([], self.empty(shape, x.element), body)

    def product(self, x: Tensor, channel: int) -> Tensor:
        """A matrix product, or a plain or depthwise convolution of up to two dimensions."""
        others = [at for at in self.static(x) if at != channel]
        windows = self.rng.sample(others, min(len(others), self.rng.choice([0, 0, 1, 2, 2])))
        is_depthwise = bool(windows) and self.f.chance(0.3)
        x = self.requantize(x) if self.f.chance(0.7) else x
        x = self.pad(x, windows) if windows and self.f.chance(0.7) else x
        shape, read, loops = list(x.shape), x.loops, len(x.shape)
        if not is_depthwise:
            shape[channel] = Size(self.rng.choice([1, 3, 8, 16, 20, 32, 48, 70, 96]))
        weights = [(shape[channel], f"d{channel}")]
        if not is_depthwise:
            read[channel], loops = f"d{loops}", loops + 1
            weights.append((x.shape[channel], read[channel]))
        for at in windows:
            taps, stride = self.rng.randint(1, min(3, shape[at].count)), self.rng.choice([1, 1, 2])
            shape[at], read[at] = Size((shape[at].count - taps) // stride + 1), f"d{at} * {stride} + d{loops}"
            weights.append((Size(taps), f"d{loops}"))
            loops += 1
        if count(shape) * count([size for size, _ in weights[1:]]) > MOST_PRODUCTS:
            return x
        self.rng.shuffle(weights)
        factor = self.weights([size for size, _ in weights]), [loop for _, loop in weights]
        initial = self.filled(shape, x.element, 0)

        def body(a: str, b: str, old: str) -> str:
            return self.arith("add", old, self.arith("mul", a, b, x.element), x.element)

        factors = self.rng.sample([(x, read), factor], 2)
        return self.generic(factors, self.bias(initial) if self.f.chance(0.4) else initial, body, loops=loops)

    def layer(self, x: Tensor) -> Tensor:
        plain: list[Callable[[Tensor], Tensor]] = [self.bias, self.residual, self.residual, self.relu, self.transpose]
        plain += [self.collapse, self.collapse, self.normalize, self.normalize, self.pad, self.concat, self.broadcast]
        along = [self.product] * 7 + [self.expand, self.expand, self.slice, self.gather]
        if self.static(x) and self.f.chance(0.5):
            return self.rng.choice(along)(x, self.rng.choice(self.static(x)))
        return self.rng.choice(plain)(x)

    def observe(self, x: Tensor) -> None:
        fixed = self.make(f"tensor.cast {x.name} : {x.type} to ", [Size(s.count) for s in x.shape], x.element)
        buffer = self.f.buffer([size.count for size in x.shape], x.element)
        self.f.line(
            f"bufferization.materialize_in_destination {fixed.name} in {'restrict ' * self.f.chance(0.5)}writable "
            f"{buffer.name} : ({fixed.type}, {buffer.type}) -> ()"
        )


def generate(f: Function) -> None:
    network = Network(f)
    pool = network.pool
    for _ in range(f.rng.randint(2, 12)):
        new = network.layer(pool[-1] if f.chance(0.85) else f.rng.choice(pool))
        if count(new.shape) <= MOST_ELEMENTS and len(new.shape) <= 5:
            pool.append(new)
    for tensor in [pool[-1], *f.rng.sample(pool, f.rng.choice([0, 0, 1]))]:
        network.observe(tensor)
