"""A walk through an array that stops at what it finds, with work before and after the test."""

from __future__ import annotations

from program import KEEP, PREDICATES, Buffer, Function


class Search:
    def __init__(self, f: Function) -> None:
        rng = f.rng
        self.f, self.bits = f, rng.choice([8, 8, 16, 32])
        self.type, self.counter = f"i{self.bits}", rng.choice(["index", "index", "i32"])
        self.count = rng.choice([5, 64, 130, 257, 700])
        self.first, self.step = rng.choice([0, 0, 3]), rng.choice([1, 1, 1, 2])
        self.is_reversed = f.chance(0.15)
        self.arrays = [f.buffer([self.count], self.bits, dynamic=f.chance(0.4)) for _ in range(3)]
        self.out = f.buffer([2], 32)
        f.overlap = f.chance(0.2)
        # With a sentinel, the bound may lie far beyond the arrays.
        self.sentinel = rng.randrange(self.first, self.count, self.step) if f.chance(0.3) else None
        self.end = f.const(self.count if self.sentinel is None else rng.choice([self.count, 1 << 20]), self.counter)
        if self.sentinel is None and f.chance(0.4):
            end = f.scalar(0, self.count)
            self.end = f.index(end) if self.counter == "index" else end
        self.mask = f.const(rng.choice([3, 31, 127, 127]), self.type)

    def element(self, array: Buffer, at: str) -> str:
        f = self.f
        at = at if self.counter == "index" else f.index(at)
        at = f.arith("subi", f.const(self.count - 1, "index"), at, "index") if self.is_reversed else at
        return f"{array.name}[{at}] : {array.type}"

    def key(self, array: Buffer, at: str) -> str:
        return self.f.arith("andi", self.f.op(f"memref.load {self.element(array, at)}"), self.mask, self.type)

    def is_hit(self, at: str) -> str:
        f, zero = self.f, self.f.const(0, self.type)
        key = self.key(self.arrays[0], at)
        if self.sentinel is not None:
            return f.cmp("eq", key, zero, self.type)
        other = self.key(self.arrays[1], at) if f.chance(0.4) else f.const(f.rng.choice([0, 2, 126]), self.type)
        return f.cmp(f.rng.choice(["eq"] * 10 + PREDICATES), key, other, self.type)

    def work(self, total: str, at: str) -> str:
        """Perhaps adds to `total`, and perhaps stores, even into what the test reads."""
        f = self.f
        if f.chance(0.4):
            term = f.resize(f.op(f"memref.load {self.element(self.arrays[1], at)}"), self.bits, 32, f.chance(0.5))
            total = f.arith(f.rng.choice(["addi", "xori", "maxsi"]), total, term, "i32")
        if f.chance(0.3):
            is_free = self.sentinel is None
            target = f.rng.choice(self.arrays) if is_free and f.chance(0.3) else self.arrays[2]
            f.line(f"memref.store {self.key(self.arrays[1], at)}, {self.element(target, at)}")
        return total

    def with_break(self) -> str:
        f, of, result = self.f, self.counter, self.f.fresh()
        at, total, token = f.fresh("i"), f.fresh(), f.fresh("loop")
        bounds = [f.const(self.first, of), self.end, f.const(self.step, of)]
        first, end, step = bounds if of == "index" else map(f.index, bounds)
        carried = f"iter_args({total} = {f.const(0, 'i32')}) -> (i32)"
        with f.region(f"{result} = ctl.for {at} = {first} to {end} step {step} {carried} as {token}"):
            word = f.op(f"arith.index_cast {at} : index to i32")
            at = at if of == "index" else word
            total = self.work(total, at)
            with f.region(f"ctl.if {self.is_hit(at)}"):
                f.line(f"ctl.break {token}, {f.arith('addi', total, word, 'i32')} : i32")
            f.line(f"ctl.yield {self.work(total, at)} : i32")
        return result

    def with_while(self) -> str:
        """The test is in the condition, behind a guard, or else it sets a flag in the body."""
        f, of, has_flag = self.f, self.counter, self.f.chance(0.5)
        result, at, total, flag = (f.fresh() for _ in range(4))
        types, true = f"{of}, i32, i1", f.const(1, "i1")
        starts = f"{at} = {f.const(self.first, of)}, {total} = {f.const(0, 'i32')}, {flag} = {true}"
        with f.region(f"{result}:3 = scf.while ({starts}) : ({types}) -> ({types})", "} do {"):
            inside = f.cmp("slt", at, self.end, of)
            if has_flag:
                goes_on = f.arith("andi", inside, flag, "i1")
            else:
                goes_on = f.fresh()
                with f.region(f"{goes_on} = scf.if {inside} -> i1", f"}} else {{ scf.yield {f.const(0, 'i1')} : i1 }}"):
                    f.line(f"scf.yield {f.arith('xori', self.is_hit(at), true, 'i1')} : i1")
            f.line(f"scf.condition({goes_on}) {at}, {total}, {flag} : {types}")
        f.line(f"^bb0({at}: {of}, {total}: i32, {flag}: i1):")
        flag = f.arith("xori", self.is_hit(at), true, "i1") if has_flag else flag
        total = self.work(total, at)
        f.line(f"scf.yield {f.arith('addi', at, f.const(self.step, of), of)}, {total}, {flag} : {types}")
        f.line("}")
        place = f.op(f"arith.index_cast {result}#0 : index to i32") if of == "index" else f"{result}#0"
        f.line(f"memref.store {place}, {self.out.name}[{f.const(1, 'index')}] : {self.out.type}")
        return f"{result}#1"


def generate(f: Function) -> None:
    search = Search(f)
    if search.sentinel is not None:
        f.overlap = False
        place = search.element(search.arrays[0], f.const(search.sentinel, search.counter))
        f.line(f"memref.store {f.const(0, search.type)}, {place}{KEEP}")
    total = search.with_break() if f.chance(0.5) else search.with_while()
    f.line(f"memref.store {total}, {search.out.name}[{f.const(0, 'index')}] : {search.out.type}")
