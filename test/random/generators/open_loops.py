"""A loop round a `while` whose count depends on each element, as in Newton steps or Mandelbrot's set."""

from __future__ import annotations

from program import Function


class Iteration:
    def __init__(self, f: Function) -> None:
        self.f, self.type = f, f.rng.choice(["i8", "i16", "i32", "i32", "f32", "f64"])
        self.count, self.most = f.rng.choice([3, 16, 37, 100, 260]), f.rng.choice([1, 5, 20])
        self.source, self.out = (f.buffer([self.count], self.type, dynamic=f.chance(0.3)) for _ in range(2))
        self.steps, self.table = f.buffer([self.count], 32), f.buffer([self.most], self.type)
        self.is_float = self.type.startswith("f")
        f.overlap = f.chance(0.1)

    def number(self, value: int) -> str:
        return self.f.const(float(value) if self.is_float else value, self.type)

    def is_large(self, value: str) -> str:
        f, limit = self.f, self.number(self.f.rng.choice([0, 1, 4, 100]))
        if self.is_float:
            return f.op(f"arith.cmpf {f.rng.choice(['ogt', 'ugt', 'olt', 'une'])}, {value}, {limit} : {self.type}")
        return f.cmp(f.rng.choice(["ugt", "ugt", "sgt", "ne"]), value, limit, self.type)

    def step(self, value: str, start: str, done: str, at: str) -> str:
        """Reads and divisions are only defined while the loop goes on."""
        f, of = self.f, self.type
        term = f.op(f"memref.load {self.table.name}[{f.index(done)}] : {self.table.type}") if f.chance(0.3) else start
        if f.chance(0.15):
            f.line(f"memref.store {value}, {self.out.name}[{at}] : {self.out.type}")
        if self.is_float:
            return f.arith("addf", f.arith("mulf", value, f.rng.choice([value, self.number(2)]), of), term, of)
        if f.chance(0.2):
            left = f.arith("subi", f.const(self.most, "i32"), done, "i32")
            return f.arith("divui", value, f.resize(left, 32, int(of[1:]), signed=False), of)
        is_odd = f.cmp("ne", f.arith("andi", value, self.number(1), of), self.number(0), of)
        return f.select(is_odd, f.arith("addi", value, term, of), f.arith("shrui", value, self.number(1), of), of)

    def run(self, start: str, at: str) -> None:
        f, types = self.f, f"{self.type}, i32"
        result, value, done = f.fresh(), f.fresh(), f.fresh()
        header = f"{result}:2 = scf.while ({value} = {start}, {done} = {f.const(0, 'i32')}) : ({types}) -> ({types})"
        with f.region(header, "} do {"):
            passed = f.arith("mulf" if self.is_float else "muli", value, self.number(3), self.type)
            passed = passed if f.chance(0.3) else value
            goes_on = f.arith("andi", f.cmp("slt", done, f.const(self.most, "i32"), "i32"), self.is_large(passed), "i1")
            f.line(f"scf.condition({goes_on}) {passed}, {done} : {types}")
        f.line(f"^bb0({value}: {self.type}, {done}: i32):")
        stepped = self.step(value, start, done, at)
        f.line(f"scf.yield {stepped}, {f.arith('addi', done, f.const(1, 'i32'), 'i32')} : {types}")
        f.line("}")
        if f.chance(0.7):
            f.line(f"memref.store {result}#0, {self.out.name}[{at}] : {self.out.type}")
        f.line(f"memref.store {result}#1, {self.steps.name}[{at}] : {self.steps.type}")


def generate(f: Function) -> None:
    iteration, at = Iteration(f), f.fresh("i")
    with f.region(f"affine.for {at} = 0 to {iteration.count}"):
        start = f.op(f"affine.load {iteration.source.name}[{at}] : {iteration.source.type}")
        if f.chance(0.25):
            with f.region(f"scf.if {iteration.is_large(start)}"):
                iteration.run(start, at)
        else:
            iteration.run(start, at)
