"""Loops that are not `for` loops but count, or almost do: any test, direction, width and form."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from program import PREDICATES, Function, join, wrap

MOST_TRIPS, LENGTH = 200, 160
OPPOSITE = dict(zip(PREDICATES, ["ne", "eq", "sge", "sgt", "sle", "slt", "uge", "ugt", "ule", "ult"], strict=True))
SWAPPED = dict(zip(PREDICATES, ["eq", "ne", "sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule"], strict=True))


@dataclass
class Counter:
    """Runs from `first` while `counter + offset` passes the test. A run-time 0 or 1 may be added to either end."""

    type: str
    first: int
    step: int
    offset: int
    predicate: str
    bound: int
    tests_last: bool

    def values(self, bits: int, first: int, bound: int) -> list[int] | None:
        """The counter in each iteration, unwrapped, and after them. `None` if there are too many."""

        def read(value: int) -> int:
            return value % (1 << bits) if self.predicate[0] == "u" else wrap(value, bits)

        seen = [wrap(first, bits)]
        while getattr(operator, self.predicate[-2:])(read(seen[-1] + self.offset), read(bound)):
            seen.append(seen[-1] + self.step)
            if len(seen) > MOST_TRIPS:
                return None
        return seen + [seen[-1] + self.step] * self.tests_last

    def runs(self) -> list[tuple[int, list[int]]] | None:
        """The width and the values of each run that may happen."""
        widths = [32, 64] if self.type == "index" else [int(self.type[1:])]
        ends = [(self.first + a, self.bound + b) for a in (0, 1) for b in (0, 1)]
        runs = [(bits, self.values(bits, *pair)) for bits in widths for pair in ends]
        ended = [(bits, values) for bits, values in runs if values]
        return ended if len(ended) == len(runs) else None


def draw(f: Function) -> tuple[Counter, list[tuple[int, list[int]]]]:
    rng = f.rng
    of = rng.choice(["index", "index", "i32", "i32", "i8", "i8", "i16", "i64"])
    bits = 32 if of == "index" else int(of[1:])
    while True:
        step = rng.choice([1, 1, 1, 2, 3, 4, 7]) * rng.choice([1, 1, -1])
        span = step * rng.choice([-2, 0, 1, 5, 20, 33, 130]) + rng.choice([0, 0, 1, -1])
        anchor = rng.choice([0, 0, 0, 3, 1 << (bits - 1)]) + rng.choice([0, 0, -1, -2, 1])
        first = wrap(anchor - span * f.chance(0.2 if step > 0 and abs(anchor) < 9 else 0.7), bits)
        tests_last = f.chance(0.35)
        offset = rng.choice([step * tests_last] * 4 + [0, step, 4, -1])
        onward = ["slt", "sle", "ult", "ule", "ne"] if step > 0 else ["sgt", "sge", "ugt", "uge", "ne"]
        predicate = rng.choice(onward if f.chance(0.9) else PREDICATES)
        counter = Counter(of, first, step, offset, predicate, wrap(first + span, bits), tests_last)
        if runs := counter.runs():
            return counter, runs


class Loop:
    """The state is the counter, a second one, a hash of what the body saw, and a third that need not count."""

    def __init__(self, f: Function) -> None:
        self.f, (self.counter, runs) = f, draw(f)
        self.types = [self.counter.type, f.rng.choice(["index", "i32", "i8", "i64"]), "i32", "i32"]
        reached = [
            (bits, value + more) for bits, values in runs for value in values for more in (0, self.counter.offset)
        ]
        never_wraps = all(wrap(value, bits) == value for bits, value in reached)
        self.flags = " overflow<nsw>" * (never_wraps and f.chance(0.4))
        in_bounds = all(0 <= value < LENGTH for _, values in runs for value in values[:-1])
        self.array = f.buffer([LENGTH], 32, dynamic=f.chance(0.2)) if never_wraps and in_bounds else None
        self.coin = f.arith("andi", self.drawn(), f.const(1, "i32"), "i32")
        self.bound = self.end(self.counter.bound)
        self.growth = self.convert(self.drawn(), "i32", self.types[1]) if f.chance(0.3) else f.const(3, self.types[1])

    def drawn(self) -> str:
        data = self.f.buffers[0] if self.f.buffers else self.f.buffer([4], 32)
        zeros = join([self.f.const(0, "index")] * len(data.shape))
        return self.convert(self.f.op(f"memref.load {data.name}[{zeros}] : {data.type}"), data.element, "i32")

    def convert(self, value: str, old: str, new: str) -> str:
        if "index" in (old, new):
            return value if old == new else self.f.op(f"arith.index_cast {value} : {old} to {new}")
        return self.f.resize(value, int(old[1:]), int(new[1:]), signed=True)

    def end(self, number: int) -> str:
        """The number, perhaps plus a run-time 0 or 1, perhaps with its range hidden."""
        f, of = self.f, self.counter.type
        value = f.const(number, of)
        if f.chance(0.5):
            value = f.arith("addi", value, self.convert(self.coin, "i32", of), of)
            value = (
                f.arith(
                    "xori", value, self.convert(f.arith("shrui", self.coin, f.const(1, "i32"), "i32"), "i32", of), of
                )
                if f.chance(0.5)
                else value
            )
        return value

    def add(self, value: str, number: int) -> str:
        f, of = self.f, self.counter.type
        if number < 0 and f.chance(0.5):
            return f.op(f"arith.subi {value}, {f.const(-number, of)}{self.flags} : {of}")
        return f.op(f"arith.addi {value}, {f.const(number, of)}{self.flags} : {of}") if number else value

    def test(self, counter: str, goes_on: bool = True) -> str:
        predicate = self.counter.predicate if goes_on else OPPOSITE[self.counter.predicate]
        tested = self.add(counter, self.counter.offset)
        if self.f.chance(0.3):
            return self.f.cmp(SWAPPED[predicate], self.bound, tested, self.counter.type)
        return self.f.cmp(predicate, tested, self.bound, self.counter.type)

    def body(self, state: list[str]) -> list[str]:
        f, (counter, second, hashed, third) = self.f, state
        narrow = [self.convert(value, of, "i32") for value, of in zip(state[:2], self.types, strict=False)]
        seen = f.arith("xori", f.arith("addi", narrow[0], narrow[1], "i32"), third, "i32")
        if self.array:
            element = f"{self.array.name}[{self.convert(counter, self.types[0], 'index')}] : {self.array.type}"
            f.line(f"memref.store {f.arith('addi', f.op(f'memref.load {element}'), seen, 'i32')}, {element}")
        if f.chance(0.6):
            seen = f.arith("addi", f.arith("muli", hashed, f.const(31, "i32"), "i32"), seen, "i32")
        second = f.arith(f.rng.choice(["addi", "subi"]), second, self.growth, self.types[1])
        near_miss = f.rng.choice([("addi", third, narrow[0]), ("subi", self.coin, third), ("addi", self.coin, third)])
        return [self.add(counter, self.counter.step), second, seen, f.arith(*near_miss, "i32")]

    def typed(self, values: list[str]) -> str:
        return f"{join(values)} : {join(self.types)}"

    def names(self) -> list[str]:
        return [self.f.fresh("s") for _ in self.types]

    def arguments(self, names: list[str]) -> str:
        return join([f"{name}: {of}" for name, of in zip(names, self.types, strict=True)])

    def iterate(self, state: list[str], goes_on: bool = True) -> tuple[str, list[str]]:
        """What comes before the loop decides: the test, and the body too in a do-while."""
        nexts = self.body(state) if self.counter.tests_last else state
        return self.test(state[0], goes_on), nexts

    def rest(self, state: list[str]) -> list[str]:
        return state if self.counter.tests_last else self.body(state)

    def header(self, dialect: str, results: list[str], before: list[str], firsts: list[str]) -> str:
        pairs = join([f"{name} = {first}" for name, first in zip(before, firsts, strict=True)])
        return f"{join(results)} = {dialect}.while ({pairs}) : ({join(self.types)}) -> ({join(self.types)})"

    def as_while(self, firsts: list[str]) -> list[str]:
        f, results, before, after = self.f, self.names(), self.names(), self.names()
        with f.region(self.header("scf", results, before, firsts)):
            test, state = self.iterate(before)
            f.line(f"scf.condition({test}) {self.typed(state)}")
        with f.region("do"):
            f.line(f"^bb0({self.arguments(after)}):")
            f.line(f"scf.yield {self.typed(self.rest(after))}")
        return results

    def with_break(self, firsts: list[str]) -> list[str]:
        f, results, before, after, label = self.f, self.names(), self.names(), self.names(), self.f.fresh("loop")
        with f.region(self.header("ctl", results, before, firsts)):
            f.line(f"ctl.yield {f.const(1, 'i1')}, {join(before)} : i1, {join(self.types)}")
        with f.region(f"do ({join(after)}) as {label}"):
            test, state = self.iterate(after, goes_on=False)
            with f.region(f"ctl.if {test}"):
                f.line(f"ctl.break {label}, {self.typed([f.rng.choice([after[0], state[0]]), *state[1:]])}")
            if f.chance(0.15):
                with f.region(f"ctl.if {f.cmp('sgt', state[2], f.const(1 << 30, 'i32'), 'i32')}"):
                    f.line(f"ctl.break {label}, {self.typed(state)}")
            f.line(f"ctl.yield {self.typed(self.rest(state))}")
        return results

    def with_branches(self, firsts: list[str]) -> list[str]:
        f, results, before, goes_on = self.f, self.names(), self.names(), self.f.chance(0.6)
        with f.region(f"{join(results)} = scf.execute_region -> ({join(self.types)})"):
            f.line(f"cf.br ^head({self.typed(firsts)})")
            f.line(f"^head({self.arguments(before)}):")
            test, state = self.iterate(before, goes_on)
            f.line(f"cf.cond_br {test}, {'^body, ^exit' if goes_on else '^exit, ^body'}")
            f.line("^body:")
            nexts = self.rest(state)
            if f.chance(0.4):
                test, joined = f.cmp("slt", nexts[2], f.const(0, "i32"), "i32"), f.fresh()
                f.line(f"cf.cond_br {test}, ^then, ^join({nexts[2]} : i32)")
                f.line("^then:")
                flipped = f.arith("xori", nexts[2], f.const(-1, "i32"), "i32")
                f.line("cf.br ^exit" if f.chance(0.3) else f"cf.br ^join({flipped} : i32)")
                f.line(f"^join({joined}: i32):")
                nexts = [*nexts[:2], joined, nexts[3]]
            f.line(f"cf.br ^head({self.typed(nexts)})")
            f.line("^exit:")
            f.line(f"scf.yield {self.typed(state)}")
        return results

    def in_memory(self, firsts: list[str]) -> list[str]:
        f = self.f
        cells = [f.op(f"memref.alloca() : memref<{of}>") + f"[] : memref<{of}>" for of in self.types]

        def load() -> list[str]:
            return [f.op(f"memref.load {cell}") for cell in cells]

        def store(values: list[str]) -> None:
            for value, cell in zip(values, cells, strict=True):
                f.line(f"memref.store {value}, {cell}")

        store(firsts)
        with f.region("scf.while : () -> ()"):
            test, state = self.iterate(load())
            store(state)
            f.line(f"scf.condition({test})")
        with f.region("do"):
            store(self.rest(load()))
            f.line("scf.yield")
        return load()


def count(f: Function) -> None:
    loop = Loop(f)
    firsts = [loop.end(loop.counter.first), *(f.const(f.rng.choice([0, 5, -100]), of) for of in loop.types[1:])]
    form = f.rng.choice([loop.as_while, loop.as_while, loop.with_break, loop.with_branches, loop.in_memory])
    finals, out = form(firsts), f.buffer([4], 64)
    for at, (value, of) in enumerate(zip(finals, loop.types, strict=True)):
        if f.chance(0.8):
            f.line(f"memref.store {loop.convert(value, of, 'i64')}, {out.name}[{f.const(at, 'index')}] : {out.type}")
