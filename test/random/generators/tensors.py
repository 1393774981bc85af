"""Tensors that are updated, used again afterwards, and carried through loops, branches, blocks and calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from program import Function, join

from .tensor_ops import Ops, Slice
from .tensor_values import Callee, Tensor, inputs, names, types

DEEPEST = 2


def declare(tensors: Sequence[Tensor]) -> str:
    return join([f"{tensor.name}: {tensor.type}" for tensor in tensors])


def typed(tensors: Sequence[Tensor]) -> str:
    return f"{names(tensors)} : {types(tensors)}"


class Flow(Ops):
    depth = 0

    def updates(self) -> list[Callable[[Tensor], Tensor]]:
        return super().updates() + [self.carry] * (6 >> self.depth if self.depth < DEEPEST else 0)

    def step(self) -> None:
        (self.update if self.f.chance(0.65) else self.derive)(self.pick())

    def carry(self, tensor: Tensor) -> Tensor:
        """Takes the tensor, and perhaps another, through control flow."""
        carried = [tensor] + self.rng.choice([[], [], [self.pick()], [self.alike(tensor)]])
        kinds = [self.for_loop, self.for_loop, self.while_loop, self.branch, self.branch, self.call, self.call]
        results = self.rng.choice([*kinds, self.blocks, self.forall])(carried)
        self.pool += results[1:]
        return results[0]

    @contextmanager
    def scope(self, tensors: Sequence[Tensor] = ()) -> Iterator[None]:
        outer, self.pool = self.pool, [*self.pool, *tensors]
        self.depth += 1
        yield
        self.pool = outer
        self.depth -= 1

    def arguments(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        return self.results(tensors)[1]

    def next_values(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """Updates of the tensors, mostly; or others of their types."""
        kinds: list[Callable[[Tensor], Tensor]] = [self.update] * 5 + [self.alike, lambda same: same]
        with self.scope(tensors):
            values = [self.rng.choice(kinds)(tensor) for tensor in tensors]
        is_swappable = len({(value.type, value.shape) for value in values}) == 1
        return values[::-1] if is_swappable and self.f.chance(0.3) else values

    def for_loop(self, initial: list[Tensor]) -> list[Tensor]:
        f, carried, (left, results) = self.f, self.arguments(initial), self.results(initial)
        counter, pairs = (
            f.fresh("i"),
            join([f"{new.name} = {old.name}" for new, old in zip(carried, initial, strict=True)]),
        )
        dialect = "affine" if f.chance(0.2) else "scf"
        bounds = (
            f"{f.const(0, 'index')} to {self.up_to(3)} step {f.const(1, 'index')}" if dialect == "scf" else "0 to 2"
        )
        with f.region(f"{left}{dialect}.for {counter} = {bounds} iter_args({pairs}) -> ({types(initial)})"):
            outer, self.varying = self.varying, counter
            f.line(f"{dialect}.yield {typed(self.next_values(carried))}")
            self.varying = outer
        return results

    def while_loop(self, initial: list[Tensor]) -> list[Tensor]:
        f, before, after, (left, results) = (
            self.f,
            self.arguments(initial),
            self.arguments(initial),
            self.results(initial),
        )
        count, passed, all_types = f.fresh("i"), f.fresh("i"), f"index, {types(initial)}"
        pairs = join([f"{new.name} = {old.name}" for new, old in zip(before, initial, strict=True)])
        header = (
            f"{f.fresh()}, {left}scf.while ({count} = {f.const(0, 'index')}, {pairs}) : ({all_types}) -> ({all_types})"
        )
        with f.region(header):
            forwarded = self.next_values(before) if f.chance(0.4) else before
            more = f.cmp("ult", count, self.varying, "index")
            f.line(f"scf.condition({more}) {count}, {names(forwarded)} : {all_types}")
        with f.region("do"):
            f.line(f"^bb0({passed}: index, {declare(after)}):")
            values, following = self.next_values(after), f.arith("addi", passed, f.const(1, "index"), "index")
            f.line(f"scf.yield {following}, {names(values)} : {all_types}")
        return results

    def branch(self, tensors: list[Tensor]) -> list[Tensor]:
        f, (left, results) = self.f, self.results(tensors)
        headers = [f"{left}scf.if {self.condition()} -> ({types(tensors)})", "else"]
        if f.chance(0.25):
            headers = [f"{left}scf.index_switch {self.varying} -> {types(tensors)} case 0", "case 2", "default"]
        for header in headers:
            with f.region(header):
                f.line(f"scf.yield {typed(self.next_values(tensors))}")
        return results

    def blocks(self, initial: list[Tensor]) -> list[Tensor]:
        left, results = self.results(initial)
        with self.f.region(f"{left}scf.execute_region -> ({types(initial)})"):
            self.block_loop(initial, "scf.yield")
        return results

    def block_loop(self, initial: list[Tensor], leave: str) -> None:
        """A loop of blocks with two ways out."""
        f, carried, last = self.f, self.arguments(initial), self.arguments(initial)
        (head, body, early, end), count = (f"^{f.fresh('b')[1:]}" for _ in range(4)), f.fresh("i")
        f.line(f"cf.br {head}({f.const(0, 'index')}, {names(initial)} : index, {types(initial)})")
        f.line(f"{head}({count}: index, {declare(carried)}):")
        f.line(f"cf.cond_br {f.cmp('ult', count, self.varying, 'index')}, {body}, {end}({typed(carried)})")
        f.line(f"{body}:")
        values, following = self.next_values(carried), f.arith("addi", count, f.const(1, "index"), "index")
        again = f"{head}({following}, {names(values)} : index, {types(values)})"
        flag = f.op(f"arith.index_cast {count} : index to i32")
        f.line(f"cf.switch {flag} : i32, [default: {again}, 1: {early}, 7: {end}({typed(values)})]")
        f.line(f"{early}:")
        f.line(f"{leave} {typed(self.rng.choice([values, carried, initial]))}")
        f.line(f"{end}({declare(last)}):")
        f.line(f"{leave} {typed(self.next_values(last) if f.chance(0.3) else last)}")

    def forall(self, initial: list[Tensor]) -> list[Tensor]:
        """Each iteration updates one row."""
        f, whole = self.f, initial[0]
        if not whole.shape:
            return initial
        shared, result, row = whole.named(f.fresh()), whole.named(f.fresh()), f.fresh("i")
        rest = whole.shape[1:]
        text = f"[{join([row] + [0] * len(rest))}] {[1, *rest]} {[1] * whole.rank}"
        at = Slice(text, Tensor("", rest if f.chance(0.5) else (1, *rest), whole.element))
        header = f"{result.name} = scf.forall ({row}) in ({whole.shape[0]}) shared_outs({shared.name} = {whole.name}) -> ({whole.type})"
        with f.region(header):
            [part] = self.next_values([self.extract(shared, at)])
            with f.region("scf.forall.in_parallel"):
                f.line(
                    f"tensor.parallel_insert_slice {part.name} into {shared.name}{text} : {part.type} into {whole.type}"
                )
        return [result]

    def call(self, passed: list[Tensor]) -> list[Tensor]:
        """A call, direct or not, of a new function that may call itself."""
        f, g = self.f, Callee(self.f)
        inner = Flow(g, "%zero", "%varying", self.element)
        inner.depth = self.depth
        parameters, of = inner.arguments(passed), f"(index, index, {types(passed)}) -> ({types(passed)})"
        if g.chance(0.25):
            inner.block_loop(parameters, "return")
        else:
            values = inner.next_values(parameters)
            if g.chance(0.25):
                left, results = inner.results(values)
                with g.region(f"{left}scf.if {g.cmp('eq', '%varying', '%zero', 'index')} -> ({types(values)})"):
                    g.line(f"scf.yield {typed(values)}")
                with g.region("else"):
                    (left, deeper), fewer = (
                        inner.results(values),
                        g.arith("subi", "%varying", g.const(1, "index"), "index"),
                    )
                    g.line(f"{left}func.call @{g.name}(%zero, {fewer}, {names(values)}) : {of}")
                    g.line(f"scf.yield {typed(deeper)}")
                values = results
            g.line(f"return {typed(values)}")
        marks = ["", "", "", " {bufferization.writable = true}", " {bufferization.writable = false}"]
        declared = join([declare([parameter]) + self.rng.choice(marks) for parameter in parameters])
        g.define(f"(%zero: index, %varying: index, {declared}) -> ({types(passed)})")
        callee = f"_indirect {f.op(f'func.constant @{g.name} : {of}')}" if f.chance(0.15) else f" @{g.name}"
        left, results = self.results(passed)
        f.line(f"{left}func.call{callee}({self.zero}, {self.varying}, {names(passed)}) : {of}")
        return results

    def finish(self) -> None:
        older = self.rng.sample(self.pool[:-1], min(len(self.pool) - 1, self.rng.randint(0, 3)))
        for tensor in self.rng.sample([self.pool[-1], *older], len(older) + 1):
            self.observe(tensor)


def generate(f: Function) -> None:
    flow = Flow(f, *inputs(f))
    for _ in range(f.rng.randint(1, 4)):
        flow.step()
    flow.finish()
