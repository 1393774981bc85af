"""`linalg` on tensors and on memrefs: generics with odd maps, named ops that cast, convolutions and pooling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from program import Function, join

from .tensor_ops import Ops
from .tensor_values import Tensor, affine_map, inputs, types

Body = Callable[[list[str]], list[str]]


class Linalg(Ops):
    def operand(self, shape: Sequence[int], element: str | None = None) -> Tensor:
        of = self.like(shape, element)
        return self.filled(of) if self.f.chance(0.2) else self.alike(of)

    def narrow(self) -> str:
        return self.rng.choice([self.element, "i8"])

    def apply(
        self, head: str, ins: Sequence[Tensor], outs: Sequence[Tensor], tail: str = "", body: Body | None = None
    ) -> None:
        """Emits the op on tensors, or on copies in memrefs. Observes its results, and some of its operands."""
        f, on_tensors = self.f, self.f.chance(0.7)
        operands = [(it.name, it.type) if on_tensors else self.in_memory(it) for it in (*ins, *outs)]

        def group(word: str, part: Sequence[tuple[str, str]]) -> str:
            return f" {word}({join([name for name, _ in part])} : {join([of for _, of in part])})" if part else ""

        left, results = self.results(outs)
        text = f"{left * on_tensors}linalg.{head}{group('ins', operands[: len(ins)])}{group('outs', operands[len(ins) :])} {tail}"
        infers_results = head in ("map", "reduce", "transpose", "broadcast")
        arrow = f" -> ({types(outs)})" * (on_tensors and not infers_results)
        if body:
            arguments = [f.fresh() for _ in operands]
            declared = join([f"{name}: {it.element}" for name, it in zip(arguments, (*ins, *outs), strict=True)])
            with f.region(text + f"({declared})" * infers_results, "}" + arrow):
                if not infers_results:
                    f.line(f"^bb0({declared}):")
                f.line(f"linalg.yield {join(body(arguments))} : {join([out.element for out in outs])}")
        else:
            f.line(text + arrow)
        for result, (name, of) in zip(results, operands[len(ins) :], strict=True):
            if not on_tensors:
                f.line(f"{result.name} = bufferization.to_tensor {name} restrict : {of} to {result.type}")
            self.pool.append(result)
        for tensor in results + [old for old in (*ins, *outs) if old in self.pool and f.chance(0.3)]:
            self.observe(tensor)

    def in_memory(self, tensor: Tensor) -> tuple[str, str]:
        of = f"memref<{tensor.sizes}{tensor.element}>"
        name = self.f.op(f"memref.alloca({self.dynamic_sizes(tensor)}) : {of}")
        self.f.line(
            f"bufferization.materialize_in_destination {tensor.name} in writable {name} : ({tensor.type}, {of}) -> ()"
        )
        return name, of

    def combine(self, values: Sequence[str]) -> str:
        """An expression in some of the values, in which their order matters."""
        f, total = self.f, self.scalar(self.element)
        for value in values:
            if f.chance(0.75):
                total = f.arith(
                    "subi", value, f.arith("muli", total, f.const(3, self.element), self.element), self.element
                )
        return total

    def subscript(self, lengths: Sequence[int], level: int) -> tuple[str, int]:
        """A subscript in terms of a loop, and the size that it needs."""
        other, length = self.rng.randrange(len(lengths)), lengths[level]
        odd = [
            (f"2 * d{level}", 2 * length),
            (f"d{level} + 1", length + 1),
            (f"{length - 1} - d{level}", length),
            (f"d{level} + d{other}", length + lengths[other] - 1),
            (f"d{level} floordiv 2", (length + 1) // 2),
            (f"d{other}", lengths[other]),
            ("1", 3),
        ]
        return self.rng.choice(odd) if self.f.chance(0.3) else (f"d{level}", length)

    def generic(self) -> None:
        f, rng, lengths = self.f, self.rng, self.shape(self.rng.randint(1, 3))
        loops, written = len(lengths), rng.choice([1, 1, 1, 2])

        def levels() -> list[int]:
            return rng.sample(range(loops), rng.choice([loops, loops, rng.randint(0, loops)]))

        # The first operand gives the length of each loop.
        accesses = [[(f"d{level}", lengths[level]) for level in rng.sample(range(loops), loops)]]
        accesses += [[self.subscript(lengths, level) for level in levels()] for _ in range(rng.randint(0, 1) + written)]
        operands = [self.operand([size for _, size in access]) for access in accesses]
        self.pool += operands
        maps = join([affine_map(loops, [text for text, _ in access]) for access in accesses])

        def kind(level: int) -> str:
            distinct = (f"d{level}", f"2 * d{level}", f"d{level} + 1")
            is_parallel = all(any(text in distinct for text, _ in access) for access in accesses[-written:])
            return '"parallel"' if is_parallel else '"reduction"'

        def body(arguments: list[str]) -> list[str]:
            counters = [f.op(f"linalg.index {level} : index") for level in range(loops) if f.chance(0.2)]
            extra = [self.mix(counters, self.element)] if counters else []
            return [
                self.combine((arguments if f.chance(0.5) else arguments[:-written]) + extra) for _ in range(written)
            ]

        head = (
            f"generic {{indexing_maps = [{maps}], iterator_types = [{join([kind(level) for level in range(loops)])}]}}"
        )
        self.apply(head, operands[:-written], operands[-written:], body=body)

    def map(self) -> None:
        shape = self.shape()
        first = self.operand(shape)
        operands = [first, *(self.alike(first) for _ in range(self.rng.randint(1, 2)))]
        self.pool += operands
        self.apply("map", operands[:-1], operands[-1:], body=lambda arguments: [self.combine(arguments)])

    def reduce(self) -> None:
        """A reduction, or the broadcast that goes the other way."""
        whole = self.operand(self.shape(self.rng.randint(1, 3)))
        dropped = sorted(self.rng.sample(range(whole.rank), self.rng.randint(1, whole.rank)))
        kept = [at for at in range(whole.rank) if at not in dropped]
        hidden = frozenset(kept.index(at) for at in whole.hidden if at in kept)
        part, tail = (
            self.alike(Tensor("", tuple(whole.shape[at] for at in kept), self.element, hidden)),
            f"dimensions = {dropped}",
        )
        if self.f.chance(0.3):
            self.apply("broadcast", [part], [whole], tail)
        else:
            self.apply("reduce", [whole], [part], tail, lambda arguments: [self.combine(arguments)])

    def transpose(self) -> None:
        source = self.operand(self.shape(self.rng.randint(1, 4)))
        order = self.rng.sample(range(source.rank), source.rank)
        to = Tensor(
            "", tuple(source.shape[at] for at in order), self.element, frozenset(map(order.index, source.hidden))
        )
        self.apply("transpose", [source], [self.output(to)], f"permutation = {order}")

    def casting(self) -> str:
        return self.rng.choice(["", " {cast = #linalg.type_fn<cast_unsigned>}"])

    def pointwise(self) -> None:
        source = self.operand(self.shape(), self.narrow())
        if self.f.chance(0.6):
            self.apply(f"copy{self.casting()}", [source], [self.output(replace(source, element=self.element))])
            return
        name = self.rng.choice(["add", "sub", "mul", "max", "min"])
        head = name if self.f.chance(0.6) or name[0] == "m" else f"elementwise kind=#linalg.elementwise_kind<{name}>"
        self.apply(head, [source, self.alike(source)], [self.output(source)])

    def product(self) -> None:
        b, m, n, k = (self.rng.randint(1, 4) for _ in range(4))
        transposed = join([affine_map(3, it) for it in (["d2", "d0"], ["d1", "d2"], ["d0", "d1"])])
        products: list[tuple[str, list[int], list[int], list[int]]] = [
            (f"matmul{self.casting()}", [m, k], [k, n], [m, n]),
            ("matmul", [m, m], [m, m], [m, m]),
            (f"matmul indexing_maps = [{transposed}]", [k, m], [n, k], [m, n]),
            (f"contract indexing_maps = [{transposed}]", [k, m], [n, k], [m, n]),
            ("batch_matmul", [b, m, k], [b, k, n], [b, m, n]),
            ("batch_reduce_matmul", [b, m, k], [b, k, n], [m, n]),
            ("matvec", [m, k], [k], [m]),
            ("dot", [k], [k], []),
        ]
        head, left, right, out = self.rng.choice(products)
        element = self.narrow()
        self.apply(head, [self.operand(left, element), self.operand(right, element)], [self.operand(out)])

    def window(self) -> None:
        """A convolution or a pooling."""
        w, r, c, o, stride, dilation = (self.rng.randint(1, 3) for _ in range(6))
        wide = (w - 1) * stride + (r - 1) * dilation + 1
        windows = [
            ("conv_1d_nwc_wcf", [1, wide, c], [r, c, o], [1, w, o]),
            ("conv_2d_nchw_fchw", [1, c, wide, wide], [o, c, r, r], [1, o, w, w]),
            ("depthwise_conv_1d_nwc_wc", [2, wide, c], [r, c], [2, w, c]),
            (f"pooling_nwc_{self.rng.choice(['sum', 'max', 'min_unsigned'])}", [1, wide, c], [r], [1, w, c]),
        ]
        name, image, kernel, out = self.rng.choice(windows)
        of, element = f"tensor<{len(image) - 2}xi64>", self.narrow()
        weights = self.empty(self.like(kernel)) if name.startswith("pooling") else self.operand(kernel, element)
        head = f"{name} {{strides = dense<{stride}> : {of}, dilations = dense<{dilation}> : {of}}}"
        self.apply(head, [self.operand(image, element), weights], [self.operand(out)])


def generate(f: Function) -> None:
    ops = Linalg(f, *inputs(f))
    kinds = [ops.generic] * 4 + [
        ops.map,
        ops.map,
        ops.reduce,
        ops.transpose,
        ops.pointwise,
        ops.pointwise,
        ops.product,
        ops.window,
    ]
    for _ in range(f.rng.randint(1, 3)):
        f.rng.choice(kinds)()
