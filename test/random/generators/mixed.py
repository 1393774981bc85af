"""Tensor code among memref code that returns, aliases and frees its buffers, and loops by branching."""

from __future__ import annotations

from program import Function

from .tensor_values import Callee, Tensor, inputs
from .tensors import Flow


class Mixed(Flow):
    """All memrefs have one shape. `memrefs` are those in scope, of which several may be one buffer."""

    def __init__(self, f: Function) -> None:
        super().__init__(f, *inputs(f))
        self.model = Tensor("", self.shape(f.rng.randint(1, 2)), self.element)
        self.type = f"memref<{self.model.sizes}{self.element}>"
        self.memrefs = [f.buffer(self.model.shape, self.element).name]
        self.allocated: list[str] = []

    def memref(self) -> str:
        return self.rng.choice(self.memrefs)

    def allocate(self) -> None:
        f = self.f
        if f.chance(0.5):
            g = Callee(f)
            g.line(f"return {g.op(f'memref.alloc() : {self.type}')} : {self.type}")
            g.define(f"() -> {self.type}")
            new = f.op(f"func.call @{g.name}() : () -> {self.type}")
        else:
            new = f.op(f"memref.alloc() : {self.type}")
        self.write(new)
        self.memrefs.append(new)
        self.allocated.append(new)

    def alias(self) -> None:
        """Another name for a memref, from a function that may also pass a tensor."""
        f, g, tensor = self.f, Callee(self.f), self.pick()
        if f.chance(0.3):
            self.memrefs.append(f.select(self.condition(), self.memref(), self.memref(), self.type))
            return
        both = f"{self.type}, {tensor.type}"
        g.line(f"return %m, %t : {both}")
        g.define(f"(%m: {self.type}, %t: {tensor.type}) -> ({both})")
        same, passed = f.fresh(), tensor.named(f.fresh())
        f.line(f"{same}, {passed.name} = func.call @{g.name}({self.memref()}, {tensor.name}) : ({both}) -> ({both})")
        self.memrefs.append(same)
        self.pool.append(passed)

    def write(self, memref: str | None = None) -> None:
        tensor = self.alike(self.model)
        tensor = self.update(tensor) if self.f.chance(0.5) else tensor
        self.f.line(
            f"bufferization.materialize_in_destination {tensor.name} in writable {memref or self.memref()} "
            f": ({tensor.type}, {self.type}) -> ()"
        )

    def snapshot(self) -> None:
        self.pool.append(
            self.make(
                self.model, f"bufferization.to_tensor {self.memref()} restrict : {self.type} to {self.model.type}"
            )
        )

    def store(self) -> None:
        element = self.element_of(self.pick())
        self.f.line(f"memref.store {element}, {self.memref()}[{self.position(self.model)}] : {self.type}")

    def move_vector(self) -> None:
        f, of = self.f, f"vector<{self.model.sizes}{self.element}>"
        start = self.position(self.model)
        vector = f.op(f"vector.transfer_read {self.memref()}[{start}], {self.scalar(self.element)} : {self.type}, {of}")
        f.line(f"vector.transfer_write {vector}, {self.memref()}[{self.position(self.model)}] : {of}, {self.type}")

    def loop(self) -> None:
        """A loop of blocks that swaps two memrefs, while tensors are live."""
        f = self.f
        head, end, count, first, second = (
            f"^{f.fresh('b')[1:]}",
            f"^{f.fresh('b')[1:]}",
            f.fresh("i"),
            f.fresh(),
            f.fresh(),
        )
        passed = f"index, {self.type}, {self.type}"
        f.line(f"cf.br {head}({self.zero}, {self.memref()}, {self.memref()} : {passed})")
        f.line(f"{head}({count}: index, {first}: {self.type}, {second}: {self.type}):")
        self.memrefs += [first, second]
        self.rng.choice([self.store, self.write, self.snapshot])()
        following = f.arith("addi", count, f.const(1, "index"), "index")
        f.line(
            f"cf.cond_br {f.cmp('ult', count, self.varying, 'index')}, {head}({following}, {second}, {first} : {passed}), {end}"
        )
        f.line(f"{end}:")


def generate(f: Function) -> None:
    mixed = Mixed(f)
    mixed.depth = 1
    mixed.snapshot()
    kinds = [
        mixed.allocate,
        mixed.alias,
        mixed.write,
        mixed.snapshot,
        mixed.store,
        mixed.store,
        mixed.move_vector,
        mixed.loop,
        mixed.step,
    ]
    for _ in range(f.rng.randint(3, 6)):
        f.rng.choice(kinds)()
    for memref in mixed.allocated:
        result = f.buffer(mixed.model.shape, mixed.element)
        f.line(f"memref.copy {memref}, {result.name} : {mixed.type} to {mixed.type}")
        f.line(f"memref.dealloc {memref} : {mixed.type}")
    mixed.finish()
