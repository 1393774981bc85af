"""Chains of every op of the `vector` dialect, on vectors of any rank and element type."""

from __future__ import annotations

import math
from collections.abc import Callable

from program import PREDICATES, Function, join

from .shaped import ELEMENTS, ODD, Shape, Value, is_float, vector, width
from .shaped_memory import Accesses

INTEGER_KINDS = ["add", "add", "mul", "and", "or", "xor", "minsi", "minui", "maxsi", "maxui"]
FLOAT_KINDS = ["add", "add", "add", "mul", "minimumf", "maximumf", "minnumf", "maxnumf"]
INTEGER_OPS = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui"]
FLOAT_OPS = ["addf", "subf", "mulf", "minimumf", "maxnumf"]


class Chains(Accesses):
    def kind(self, element: str) -> str:
        return self.rng.choice(FLOAT_KINDS if is_float(element) else INTEGER_KINDS)

    def shape_cast(self) -> Value:
        a = self.pick()
        sizes = [n for n in a.sizes if n > 1]
        sizes.insert(self.rng.randint(0, len(sizes)), 1)
        return self.reshape(a, self.rng.choice([tuple(sizes), tuple(n for n in sizes if n > 1), self.factors(a.count)]))

    def broadcast(self) -> Value:
        a = self.pick(0, 2) if self.f.chance(0.8) else self.like(None, self.element())
        if a.shape and self.f.chance(0.5):
            a = self.input((*a.shape, 1), a.element)
        stretched = [self.rng.choice([1, 1, 1, 3]) if n == 1 else n for n in a.sizes]
        # With equal sizes, a fold that confuses two dimensions still verifies.
        front = [self.rng.choice([1, 2, 3, *[n for n in a.sizes[:1] if n <= 8] * 3])] * self.f.chance(0.7)
        b = self.op(f"vector.broadcast {a} : {a.type} to $", front + stretched, a.element)
        if self.f.chance(0.6):
            b = self.reshape(b, tuple(n for n in b.sizes if n > 1))
            self.output(b)
        return b

    def transpose(self) -> Value:
        a = self.pick(1)
        order = self.rng.sample(range(len(a.sizes)), len(a.sizes))
        return self.op(f"vector.transpose {a}, {order} : {a.type} to $", [a.sizes[at] for at in order], a.element)

    def extract_or_insert(self) -> Value:
        a = self.pick()
        depth = self.rng.randint(min(1, len(a.sizes)), len(a.sizes))
        at = join([self.between(0, n - 1) if self.f.chance(0.5) else self.rng.randrange(n) for n in a.sizes[:depth]])
        rest = a.sizes[depth:] or None
        if self.f.chance(0.5):
            return self.op(f"vector.extract {a}[{at}] : $ from {a.type}", rest, a.element)
        part = self.like(rest, a.element)
        return self.op(f"vector.insert {part}, {a}[{at}] : {part.type} into $", a.shape, a.element)

    def slices(self) -> Value:
        """Some inserts, then perhaps an extract that may span them."""
        a = self.pick(1)

        def window(rank: int) -> tuple[list[int], list[int]]:
            sizes = [self.rng.randint(1, n) for n in a.sizes[:rank]]
            return [self.rng.randint(0, n - size) for n, size in zip(a.sizes, sizes, strict=False)], sizes

        for _ in range(self.rng.randint(0, 3)):
            offsets, sizes = window(len(a.sizes))
            part = self.input(tuple(sizes[len(sizes) > 1 and self.f.chance(0.2) :]), a.element)
            where = f"{{offsets = {offsets}, strides = {[1] * len(part.sizes)}}}"
            a = self.op(f"vector.insert_strided_slice {part}, {a} {where} : {part.type} into $", a.shape, a.element)
        if self.f.chance(0.2):
            return a
        offsets, sizes = window(self.rng.randint(1, len(a.sizes)))
        where = f"{{offsets = {offsets}, sizes = {sizes}, strides = {[1] * len(sizes)}}}"
        return self.op(
            f"vector.extract_strided_slice {a} {where} : {a.type} to $", [*sizes, *a.sizes[len(sizes) :]], a.element
        )

    def shuffle(self) -> Value:
        a = self.pick()
        b = self.like((self.rng.randint(1, 4), *a.sizes[1:]) if a.sizes and self.f.chance(0.5) else a.shape, a.element)
        rows = math.prod(a.sizes[:1]) + math.prod(b.sizes[:1])
        picks = [self.rng.randrange(rows) for _ in range(self.rng.randint(1, rows))]
        return self.op(f"vector.shuffle {a}, {b} {picks} : {a.type}, {b.type}", [len(picks), *a.sizes[1:]], a.element)

    def interleave(self) -> Value:
        a = self.pick()
        *outer, last = a.sizes or [1]
        if last % 2 or self.f.chance(0.5):
            b = self.like(a.shape, a.element)
            return self.op(f"vector.interleave {a}, {b} : {a.type} -> $", [*outer, 2 * last], a.element)
        half, both = (*outer, last // 2), self.f.fresh()
        self.f.line(f"{both}:2 = vector.deinterleave {a} : {a.type} -> {vector(half, a.element)}")
        return Value(f"{both}#{self.rng.randint(0, 1)}", half, a.element)

    def elements_apart(self) -> Value:
        a, parts = self.pick(), self.f.fresh()
        self.f.line(f"{parts}:{a.count} = vector.to_elements {a} : {a.type}")
        shape = self.shape(0, 2)
        scalars = [f"{parts}#{at % a.count}" for at in range(math.prod(shape))]
        scalars[self.rng.randrange(len(scalars))] = self.rng.choice([scalars[0], self.like(None, a.element).name])
        return self.op(f"vector.from_elements {join(scalars)} : $", shape, a.element)

    def bitcast(self) -> Value:
        a = self.pick()
        if self.f.chance(0.4):
            a = self.constant(
                (*self.shape(0, 1)[:1], self.rng.choice([2, 4, 8]))[-1 - (a.count < 8) :], self.rng.choice(ODD)
            )
        a = self.plain(a) if is_float(a.element) or a.element == "index" else a
        *outer, last = a.sizes or [1]
        bits = last * width(a.element)
        widths = [
            width(e) for e in ODD + ELEMENTS if bits % width(e) == 0 and a.count * width(a.element) <= 128 * width(e)
        ]
        to = self.rng.choice(widths) if a.sizes and widths else width(a.element)
        return self.op(f"vector.bitcast {a} : {a.type} to $", [*outer, bits // to] if a.sizes else [], f"i{to}")

    def elementwise(self) -> Value:
        a = self.pick()
        b, form = self.like(a.shape, a.element), self.rng.choice(["binary", "binary", "select", "compare", "convert"])
        if form == "select":
            return self.select(self.mask(a.sizes) if self.f.chance(0.7) else self.like(None, "i1"), a, b)
        if form == "convert":
            return self.convert(a, self.element())
        if form == "compare":
            test = "cmpf olt" if is_float(a.element) else f"cmpi {self.rng.choice(PREDICATES)}"
            return self.op(f"arith.{test}, {a}, {b} : {a.type}", a.shape, "i1")
        if is_float(a.element) and self.f.chance(0.4):
            return self.op(f"vector.fma {a}, {b}, {self.like(a.shape, a.element)} : $", a.shape, a.element)
        name = self.rng.choice(FLOAT_OPS if is_float(a.element) else INTEGER_OPS)
        return self.op(f"arith.{name} {a}, {b} : $", a.shape, a.element)

    def function(self) -> Value:
        """An elementwise op that no target has as one instruction."""
        a = self.pick()
        if is_float(a.element):
            name = self.rng.choice(["math.absf", "math.floor", "math.roundeven", "math.trunc", "arith.negf"])
            return self.op(f"{name} {a} : $", a.shape, a.element)
        a = self.plain(a) if a.element in ("index", "i1") else a
        b, form = self.like(a.shape, a.element), self.rng.choice(["count", "shift", "divide", "both"])
        if form == "count":
            return self.op(f"math.{self.rng.choice(['ctlz', 'cttz', 'ctpop'])} {a} : $", a.shape, a.element)
        if form == "both":
            both, name = self.f.fresh(), self.rng.choice(["mulsi_extended", "mului_extended"])
            self.f.line(f"{both}:2 = arith.{name} {a}, {b} : {a.type}")
            return Value(f"{both}#1", a.shape, a.element)
        if form == "shift":
            b = self.op(f"arith.remui {b}, {self.f.const(width(a.element), a.type)} : $", a.shape, a.element)
            name = self.rng.choice(["shli", "shrsi", "shrui"])
        else:
            b = self.op(f"arith.ori {b}, {self.f.const(1, a.type)} : $", a.shape, a.element)
            name = self.rng.choice(["divui", "remui", "ceildivui"])
        return self.op(f"arith.{name} {a}, {b} : $", a.shape, a.element)

    def signed(self) -> Value:
        """Moves and reduces integers whose type has a sign, which `arith` does not take."""
        a = self.plain(self.pick(1))
        element = self.rng.choice("su") + a.element
        typed = self.op(f"vector.bitcast {a} : {a.type} to $", a.shape, element)
        order = self.rng.sample(range(len(a.sizes)), len(a.sizes))
        typed = self.op(f"vector.transpose {typed}, {order} : {typed.type} to $", [a.sizes[n] for n in order], element)
        flat = self.reshape(typed, (a.count,))
        text = f"vector.reduction <{self.kind(a.element)}>, {flat} : {flat.type} into $"
        total = self.masked(text, flat.sizes, None, element)
        flat = self.op(
            f"vector.insert {total}, {flat}[{self.between(0, a.count - 1)}] : {element} into $", flat.shape, element
        )
        return self.op(f"vector.bitcast {flat} : {flat.type} to $", flat.shape, a.element)

    def reduction(self) -> Value:
        a = self.pick(0, 1)
        start = f", {self.like(None, a.element)}" * self.f.chance(0.6)
        text = f"vector.reduction <{self.kind(a.element)}>, {a}{start} : {a.type} into $"
        return self.masked(text, a.sizes, None, a.element)

    def multi_reduction(self) -> Value:
        a = self.pick(1)
        reduced = [at for at in range(len(a.sizes)) if self.f.chance(0.5)]
        start = self.like(tuple(n for at, n in enumerate(a.sizes) if at not in reduced) or None, a.element)
        text = f"vector.multi_reduction <{self.kind(a.element)}>, {a}, {start} {reduced} : {a.type} to $"
        return self.masked(text, a.sizes, start.shape, a.element)

    def scan(self) -> Value:
        a, both = self.pick(1), self.f.fresh()
        at = self.rng.randrange(len(a.sizes))
        start = self.like(a.sizes[:at] + a.sizes[at + 1 :], a.element)
        how = f"{{inclusive = {self.rng.choice(['true', 'false'])}, reduction_dim = {at} : i64}}"
        self.f.line(f"{both}:2 = vector.scan <{self.kind(a.element)}>, {a}, {start} {how} : {a.type}, {start.type}")
        return (
            Value(f"{both}#0", a.shape, a.element) if self.f.chance(0.7) else Value(f"{both}#1", start.shape, a.element)
        )

    def outer_product(self) -> Value:
        a = self.pick(1, 1)
        b = self.like((self.rng.randint(1, max(1, 40 // a.count)),) if self.f.chance(0.7) else None, a.element)
        shape, rest = a.sizes + b.sizes, f"{{kind = #vector.kind<{self.kind(a.element)}>}} : {a.type}, {b.type}"
        if self.f.chance(0.2):
            return self.op(f"vector.outerproduct {a}, {b} {rest}", shape, a.element)
        return self.masked(
            f"vector.outerproduct {a}, {b}, {self.like(shape, a.element)} {rest}", shape, shape, a.element
        )

    def contract(self) -> Value:
        rng, a = self.rng, self.pick(1, 3)
        roles = [rng.choice(["sum", "left", "batch"]) for _ in a.sizes]
        roles[rng.randrange(len(roles))] = "sum"
        sizes = [*a.sizes, *[rng.choice([1, 2, 3, 8][: 4 if a.count <= 16 else 2])] * rng.randint(0, 1)]
        roles += ["right"] * (len(sizes) - len(roles))
        numbers = rng.sample(range(len(sizes)), len(sizes))  # of each dimension, in the space

        def having(*wanted: str) -> list[int]:
            found = [at for at, role in enumerate(roles) if role in wanted]
            return rng.sample(found, len(found))

        def shape_of(own: list[int]) -> Shape:
            return tuple(sizes[at] for at in own)

        maps = [list(range(len(a.sizes))), having("sum", "batch", "right"), having("left", "batch", "right")]
        space = [numbers.index(number) for number in range(len(sizes))]
        element = a.element
        if element != "index" and self.f.chance(0.3):
            wider = [
                e for e in ELEMENTS if e != "index" and is_float(e) == is_float(element) and width(e) > width(element)
            ]
            element = rng.choice(wider or [element])
        b, start = self.like(shape_of(maps[1]), a.element), self.like(shape_of(maps[2]) or None, element)
        inputs = join([f"d{number}" for number in range(len(sizes))])
        texts = [f"affine_map<({inputs}) -> ({join([f'd{numbers[at]}' for at in own])})>" for own in maps]
        iterators = ['"reduction"' if roles[at] == "sum" else '"parallel"' for at in space]
        how = f"indexing_maps = [{join(texts)}], iterator_types = [{join(iterators)}], kind = #vector.kind<{self.kind(element)}>"
        text = f"vector.contract {{{how}}} {a}, {b}, {start} : {a.type}, {b.type} into $"
        return self.masked(text, shape_of(space), start.shape, element)

    def changed(self, a: Value) -> Value:
        """A value of the type of `a`, made in a region from `a` and others."""
        outer, self.pool = self.pool, [*self.pool, a]
        b = self.rng.choice([self.transpose, self.slices, self.extract_or_insert, self.elementwise, self.scan])()
        b = (
            self.reshape(self.convert(b, a.element), a.sizes)
            if b.count == a.count and b.shape
            else self.like(a.shape, a.element)
        )
        self.pool = outer
        return self.op(f"arith.{'subf' if is_float(a.element) else 'subi'} {b}, {a} : $", a.shape, a.element)

    def control(self) -> Value:
        f, a = self.f, self.pick()
        result, inner = (Value(f.fresh(), a.shape, a.element) for _ in range(2))
        form = self.rng.choice(["for", "affine", "if", "branches", "call", "call", "call"])
        if form == "call":
            name, zero = f"@{f.name}_{result.name[1:]}", "0.0" if is_float(a.element) else "0"
            body = f"%z = arith.constant dense<{zero}> : {a.type}\n  %r = arith.select %on, %a, %z : {vector(a.sizes, 'i1')}, {a.type}"
            # Enough scalars before them push the vectors to the stack, if LLVM keeps the call.
            words = self.rng.choice([0, 6, 6])
            types = ["i32"] * words + [a.type, vector(a.sizes, "i1")]
            names = [f"%w{number}" for number in range(words)] + ["%a", "%on"]
            declared = join([f"{own}: {of}" for own, of in zip(names, types, strict=True)])
            visibility, kept = (
                ("", ' attributes {no_inline, passthrough = ["noinline"]}') if words else ("private ", "")
            )
            f.symbols.append(
                f"func.func {visibility}{name}({declared}) -> {a.type}{kept} {{\n  {body}\n  return %r : {a.type}\n}}"
            )
            given = [*(self.like(None, "i32") for _ in range(words)), a, self.mask(a.sizes)]
            return self.op(f"func.call {name}({join(given)}) : ({join(types)}) -> $", a.shape, a.element)
        if form == "branches":
            condition = self.like(None, "i1")
            with f.region(f"{result} = scf.execute_region -> {a.type}"):
                f.line(f"cf.cond_br {condition}, ^more, ^done({a} : {a.type})")
                f.line(f"^done({inner}: {a.type}):")
                f.line(f"scf.yield {inner} : {a.type}")
                f.line("^more:")
                f.line(f"cf.br ^done({self.changed(a)} : {a.type})")
        elif form == "if":
            for header in [f"{result} = scf.if {self.like(None, 'i1')} -> {a.type}", "else"]:
                with f.region(header):
                    f.line(f"scf.yield {self.changed(a)} : {a.type}")
        else:
            dialect, bounds = "affine", "0 to 2"
            if form == "for":
                dialect, bounds = "scf", f"{self.index(0)} to {self.between(0, 3)} step {self.index(1)}"
            with f.region(f"{result} = {dialect}.for {f.fresh('i')} = {bounds} iter_args({inner} = {a}) -> {a.type}"):
                f.line(f"{dialect}.yield {self.changed(inner)} : {a.type}")
        return result

    def build(self) -> None:
        makers: list[Callable[[], Value]] = [
            *[self.shape_cast, self.broadcast, self.broadcast, self.transpose, self.extract_or_insert],
            *[self.slices, self.slices, self.shuffle, self.interleave, self.elements_apart, self.bitcast, self.bitcast],
            *[self.elementwise, self.elementwise, self.function, self.signed, self.control, self.control],
            *[self.reduction, self.multi_reduction, self.multi_reduction, self.scan, self.outer_product],
            *[self.contract, self.contract, self.load_or_store, self.load_or_store, self.gather_or_scatter],
            *[self.transfer, self.transfer, self.transfer, self.vector_elements, self.type_cast],
        ]
        for _ in range(self.rng.randint(2, 5)):
            self.pool.append(self.rng.choice(makers)())
            if self.f.chance(0.5):
                self.output(self.pool[-1])
        self.output(self.pool[-1])


def generate(f: Function) -> None:
    Chains(f).build()
