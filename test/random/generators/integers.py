"""Scalar arithmetic of every width, on constants and data, so that the folders of each stage fire.

An op gets a flag only where its operands are built to keep the promise. An `index` program is
defined at both widths, though its results differ.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from contextlib import ExitStack
from typing import Final

from program import PREDICATES, Function, wrap

INDEX: Final = "index"
WIDTHS = [1, 2, 3, 5, 7, 8, 8, 9, 12, 16, 16, 17, 24, 31, 32, 32, 33, 48, 63, 64, 64, 65, 96, 127, 128]
TOTAL = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui"]
DIVISIONS = ["divsi", "remsi", "floordivsi", "ceildivsi", "divui", "remui", "ceildivui"]
SHIFTS = ["shli", "shrsi", "shrui"]
FLOAT_TESTS = ["false", "ord", "uno", "true"]
FLOAT_TESTS += [order + test for order in "ou" for test in ["eq", "gt", "ge", "lt", "le", "ne"]]
FLOAT_BINARY = [
    f"arith.{name}f" for name in ["add", "sub", "mul", "div", "rem", "minimum", "maximum", "minnum", "maxnum"]
]
FLOAT_BINARY += ["math.atan2", "math.atan2", "math.powf"]
FLOAT_UNARY = [arc + name + kind for arc in ["", "a"] for name in ["sin", "cos", "tan"] for kind in ["", "h"]]
FLOAT_UNARY += ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc", "sqrt", "rsqrt", "cbrt"]
FLOAT_UNARY += ["absf", "ceil", "floor", "round", "roundeven", "trunc"]
EDGES = [0.0, 0.0, -0.0, 1.0, -1.0, float("inf"), float("-inf"), float("nan")]
SPECIAL = [*EDGES, 2.0, 0.5, -2.5, 3.0, 0.1, 8.0, 1e-40, 3e38]


def width(of: str) -> int:
    """The bits that a type has on every target."""
    return 32 if of == INDEX else int(of[1:])


class Arithmetic:
    """Makes values, and stores each result in a row of its own."""

    def __init__(self, f: Function, lanes: int) -> None:
        self.f, self.rng, self.lanes = f, f.rng, lanes
        self.data = f.buffer([4, lanes], 64)
        self.outputs = {of: f.buffer([1, lanes], of) for of in ["i64", "f64"]}
        self.rows = dict.fromkeys(self.outputs, 0)
        self.lane = f.const(0, INDEX)
        self.pool: dict[str, list[str]] = {}
        self.index_dialect_share = self.rng.choice([0, 0.5, 1])
        self.constant_share = self.rng.choice([0.3, 0.5, 0.8])

    def store(self, value: str, of: str) -> None:
        output, row = self.outputs[of], self.rows[of]
        self.rows[of] = output.shape[0] = row + 1
        self.f.line(f"memref.store {value}, {output.name}[{self.f.const(row, INDEX)}, {self.lane}] : {output.type}")

    def keep(self, value: str, of: str) -> None:
        self.pool.setdefault(of, []).append(value)
        if of.startswith("f"):
            self.store(value if of == "f64" else self.f.op(f"arith.extf {value} : {of} to f64"), "f64")
            return
        self.store(self.cast(value, of, "i64"), "i64")
        if width(of) > 64:
            self.store(self.cast(self.f.arith("shrui", value, self.number(64, of), of), of, "i64"), "i64")

    def cast(self, value: str, old: str, new: str) -> str:
        if old == new:
            return value
        if INDEX in (old, new):
            op = self.rng.choice(["arith.index_cast", "arith.index_castui", "index.casts", "index.castu"])
            return self.f.op(f"{op} {value} : {old} to {new}")
        return self.f.resize(value, width(old), width(new), self.f.chance(0.6))

    def number(self, value: int, of: str) -> str:
        if of == INDEX and self.f.chance(self.index_dialect_share):
            return self.f.op(f"index.constant {wrap(value, 64)}")
        return self.f.const(wrap(value, 64 if of == INDEX else width(of)), of)

    def real_number(self, value: float, of: str) -> str:
        return self.f.const("0x" + struct.pack(">f" if of == "f32" else ">d", value).hex().upper(), of)

    def constant(self, of: str) -> str:
        if of.startswith("f"):
            return self.real_number(self.rng.choice(SPECIAL), of)
        bits = self.rng.choice([32, 64]) if of == INDEX else width(of)
        edge = (1 << self.rng.choice([bits - 1, bits, self.rng.randrange(bits)])) + self.rng.randint(-1, 1)
        return self.number(self.rng.choice([0, 1, -1, self.rng.randint(-9, 9), edge, self.rng.getrandbits(bits)]), of)

    def loaded(self, of: str) -> str:
        row = self.f.const(self.rng.randrange(4), INDEX)
        word = self.f.op(f"memref.load {self.data.name}[{row}, {self.lane}] : {self.data.type}")
        if of.startswith("f"):
            whole = self.f.op(f"arith.sitofp {self.cast(word, 'i64', 'i8')} : i8 to {of}")
            return self.f.arith("mulf", whole, self.f.const(0.0625, of), of)
        value = self.cast(word, "i64", of)
        return self.f.arith("muli", value, self.constant(of), of) if width(of) > 64 else value

    def value(self, of: str) -> str:
        if self.f.chance(self.constant_share):
            return self.constant(of)
        known = self.pool.setdefault(of, [])
        if not known or self.f.chance(0.2):
            known.append(self.loaded(of))
        return self.rng.choice(known[-3:])

    def apply(self, text: Callable[..., str], operands: list[str], of: str, result: str = "") -> str:
        """An op, or a call of a function that holds just this op: inlining reveals its constants."""
        if self.f.chance(0.7):
            return self.f.op(text(*operands))
        name, result = f"@{self.f.name}_{len(self.f.symbols)}", result or of
        arguments = [f"%a{number}" for number in range(len(operands))]
        self.f.symbols.append(
            f"func.func private {name}({', '.join(f'{a}: {of}' for a in arguments)}) -> {result} {{\n"
            f"  %r = {text(*arguments)}\n  return %r : {result}\n}}"
        )
        return self.f.op(f"func.call {name}({', '.join(operands)}) : ({', '.join([of] * len(operands))}) -> {result}")

    def binary(self, op: str, a: str, b: str, of: str) -> str:
        if of == INDEX and self.f.chance(self.index_dialect_share):
            return self.apply(lambda x, y: f"index.{op[:-1]} {x}, {y}", [a, b], of)
        return self.apply(lambda x, y: f"arith.{op} {x}, {y} : {of}", [a, b], of)

    def compare(self, a: str, b: str, of: str) -> str:
        test = self.rng.choice(PREDICATES)
        if of == INDEX and self.f.chance(self.index_dialect_share):
            return self.f.op(f"index.cmp {test}({a}, {b})")
        return self.apply(lambda x, y: f"arith.cmpi {test}, {x}, {y} : {of}", [a, b], of, "i1")

    def chain(self, of: str) -> None:
        """Ops that share operands or follow each other with constants."""
        first, other = self.value(of), self.value(of)
        value, family = first, self.rng.choice([TOTAL, ["addi", "subi"], ["muli", "addi"], ["xori"]])
        for _ in range(self.rng.randint(1, 3)):
            operands = [value, self.rng.choice([first, other, other, self.constant(of), self.constant(of)])]
            self.rng.shuffle(operands)
            value = self.binary(self.rng.choice(family), operands[0], operands[1], of)
        self.keep(value, of)
        if self.f.chance(0.5):
            self.keep(self.compare(value, self.rng.choice([first, self.number(0, of)]), of), "i1")

    def flagged(self, of: str) -> None:
        """A narrow range of values moves about its type in steps that never overflow."""
        bits, signed = width(of), self.f.chance(0.7)
        if bits < 4:
            return
        span = (1 << self.rng.randrange(bits - 2)) - 1
        least = -(1 << bits - 1) if signed else 0
        most = (1 << bits - (signed or of == INDEX)) - 1
        low = self.rng.choice([least, least, most - span, self.rng.randint(least, most - span) & ~span])
        first = self.f.arith("andi", self.loaded(of), self.number(span, of), of)
        value = first = self.f.arith("ori", first, self.number(low, of), of)
        for _ in range(self.rng.randint(2, 4)):
            c = self.rng.choice([self.rng.randint(least, most), *[self.rng.randint(most // 2, most)] * 3, 3])
            ways = [("addi", c, low + c, span), ("subi", c, low - c, span), ("muli", c, low * c, span * c)]
            ways += [("shli", 1, low * 2, span * 2)] * self.f.chance(0.2)
            ways = [way for way in ways if least <= way[2] <= way[2] + way[3] <= most and c <= most]
            if ways:
                op, c, low, span = self.rng.choice(ways)
                flag = "nsw" if signed else "nuw"
                value = self.f.op(f"arith.{op} {value}, {self.number(c, of)} overflow<{flag}> : {of}")
        self.keep(value, of)
        self.keep(self.f.cmp(("s" if signed else "u") + self.rng.choice(["lt", "ge"]), value, first, of), "i1")

    def difference(self, of: str) -> None:
        """The sign of a difference that wraps is not the order of its operands."""
        apart = self.binary("subi", self.loaded(of), self.value(of), of)
        for _ in range(2):
            self.keep(self.compare(apart, self.number(0, of), of), "i1")

    def exact(self, of: str) -> None:
        if width(of) > 2:
            by = self.rng.randrange(width(of) - 1)
            multiple = self.f.arith("shli", self.value(of), self.number(by, of), of)
            op, operand = self.rng.choice([("shrsi", by), ("shrui", by), ("divsi", 1 << by), ("divui", 1 << by)])
            self.keep(self.f.op(f"arith.{op} {multiple}, {self.number(operand, of)} exact : {of}"), of)

    def shift(self, of: str) -> None:
        amount = self.number(self.rng.randrange(width(of)), of)
        if self.f.chance(0.3):
            amount = self.f.arith("minui", self.value(of), amount, of)
        self.keep(self.binary(self.rng.choice(SHIFTS), self.value(of), amount, of), of)

    def divide(self, of: str) -> None:
        op, divisor = self.rng.choice(DIVISIONS), self.value(of)
        if width(of) > 2:
            is_unsafe = self.f.cmp("ule", self.f.arith("addi", divisor, self.number(1, of), of), self.number(1, of), of)
            divisor = self.f.select(is_unsafe, self.number(self.rng.choice([1, 2, 3, -2]), of), divisor, of)
            self.keep(self.binary(op, self.value(of), divisor, of), of)

    def extended(self, of: str) -> None:
        op, pair = self.rng.choice(["addui", "mulsi", "mului"]), self.f.fresh()
        second = "i1" if op == "addui" else of
        types = f"{of}, i1" if op == "addui" else of
        self.f.line(f"{pair}:2 = arith.{op}_extended {self.value(of)}, {self.value(of)} : {types}")
        self.keep(f"{pair}#0", of)
        self.keep(f"{pair}#1", second)

    def count(self, of: str) -> None:
        op = self.rng.choice(["absi", "ctlz", "cttz", "ctpop", "ipowi"])
        if op != "ipowi":
            self.keep(self.apply(lambda x: f"math.{op} {x} : {of}", [self.value(of)], of), of)
            return
        base = self.f.arith("ori", self.value(of), self.number(self.rng.choice([1, -1, 1 << width(of) - 1]), of), of)
        self.keep(self.apply(lambda x, y: f"math.ipowi {x}, {y} : {of}", [base, self.value(of)], of), of)

    def resize(self, of: str) -> None:
        value, now = self.value(of), of
        for new in [self.integer_type() for _ in range(self.rng.randint(1, 2))] + [of]:
            value, now = self.cast(value, now, new), new
        self.keep(value, of)

    def choose(self, of: str) -> None:
        test = self.rng.choice([self.value("i1"), self.compare(self.value(of), self.value(of), of)])
        if self.f.chance(0.4):
            test = self.f.arith("xori", test, self.number(1, "i1"), "i1")
        a, b = self.value(of), self.value(of)
        if self.f.chance(0.5):
            self.keep(self.f.select(test, a, b, of), of)
            return
        result = self.f.fresh()
        with self.f.region(f"{result} = scf.if {test} -> {of}", "} else {"):
            self.f.line(f"scf.yield {self.f.arith('addi', a, b, of) if self.f.chance(0.5) else a} : {of}")
        self.f.line(f"  scf.yield {b} : {of}")
        self.f.line("}")
        self.keep(result, of)

    def affine(self, _: str) -> None:
        """Small operands, since an affine expression must not overflow."""
        x, y = (self.f.arith("remsi", self.value(INDEX), self.number(1000, INDEX), INDEX) for _ in range(2))
        terms = [
            f"(d0 * {self.rng.randint(-9, 9)} + d1) {self.rng.choice(['mod', 'floordiv', 'ceildiv'])} {self.rng.randint(1, 9)}"
            for _ in range(2)
        ]
        op = self.rng.choice(["apply", "min", "max"])
        results = terms[0] if op == "apply" else ", ".join(terms)
        self.keep(
            self.apply(lambda a, b: f"affine.{op} affine_map<(d0, d1) -> ({results})>({a}, {b})", [x, y], INDEX), INDEX
        )

    def remember(self, of: str) -> None:
        """Neighbours in memory must not share bits."""
        cells, at = self.f.local([3], of), [self.f.const(cell, INDEX) for cell in range(3)]
        for cell in at:
            self.f.line(f"memref.store {self.value(of)}, {cells.name}[{cell}] : {cells.type}")
        cell = self.f.arith("remui", self.value(INDEX), self.number(3, INDEX), INDEX)
        self.keep(self.f.op(f"memref.load {cells.name}[{cell}] : {cells.type}"), of)

    def real(self, _: str) -> None:
        of = self.rng.choice(["f32", "f64"])
        a, b = self.value(of), self.value(of)
        match self.rng.randrange(7):
            case 0 | 1:
                op = self.rng.choice(FLOAT_UNARY)
                self.keep(self.apply(lambda x: f"math.{op} {x} : {of}", [a], of), of)
            case 2 | 3 | 4:
                op = self.rng.choice(FLOAT_BINARY)
                # A power of the constant 2 is a product, so that constant must not come from inlining.
                text = f"{op} {{}}, {{}} : {of}".format
                self.keep(self.f.op(text(a, b)) if op == "math.powf" else self.apply(text, [a, b], of), of)
            case 5:
                self.keep(self.f.op(f"arith.cmpf {self.rng.choice(FLOAT_TESTS)}, {a}, {b} : {of}"), "i1")
                kind = self.rng.choice(["nan", "inf", "finite", "normal"])
                self.keep(self.f.op(f"math.is{kind} {a} : {of}"), "i1")
            case _:
                whole = f"i{self.rng.choice(WIDTHS)}"
                self.keep(self.f.op(f"arith.{self.rng.choice('su')}itofp {self.value(whole)} : {whole} to {of}"), of)

    def edges(self, _: str) -> None:
        """Functions where their definitions have special cases."""
        of = self.rng.choice(["f32", "f64"])
        a, b = (self.real_number(self.rng.choice(EDGES), of) for _ in range(2))
        for op in self.rng.sample(FLOAT_UNARY, 2):
            self.keep(self.f.op(f"math.{op} {a} : {of}"), of)
        for op in ["math.atan2", "math.powf", self.rng.choice(FLOAT_BINARY)]:
            self.keep(self.f.op(f"{op} {a}, {b} : {of}"), of)

    def small_real(self, _: str) -> None:
        of, wide = self.rng.choice(["f8E5M2", "f8E4M3FN"]), self.rng.choice(["f32", "f64"])
        a = self.f.op(f"arith.bitcast {self.value('i8')} : i8 to {of}")
        b = self.f.op(f"arith.truncf {self.value(wide)} : {wide} to {of}")
        result = self.f.arith(self.rng.choice(["addf", "mulf", "divf"]), a, b, of)
        self.keep(self.f.op(f"arith.extf {result} : {of} to {wide}"), wide)

    def complex(self, _: str) -> None:
        part = self.rng.choice(["f32", "f64"])
        of = f"complex<{part}>"
        a, b = (self.f.op(f"complex.create {self.value(part)}, {self.value(part)} : {of}") for _ in range(2))
        op = self.rng.choice(["add", "sub", "mul", "neg", "conj"])
        z = self.f.op(f"complex.{op} {a} : {of}" if op in ("neg", "conj") else f"complex.{op} {a}, {b} : {of}")
        if self.f.chance(0.5):
            cell = self.f.local([], of)
            self.f.line(f"memref.store {z}, {cell.name}[] : {cell.type}")
            z = self.f.op(f"memref.load {cell.name}[] : {cell.type}")
        self.keep(self.f.op(f"complex.{self.rng.choice(['eq', 'neq'])} {z}, {a} : {of}"), "i1")
        for name in ["re", "im"]:
            self.keep(self.f.op(f"complex.{name} {z} : {of}"), part)

    def integer_type(self) -> str:
        return INDEX if self.f.chance(0.3) else f"i{self.rng.choice(WIDTHS)}"


def generate(f: Function) -> None:
    lanes = f.rng.choice([1, 2, 3, 3, 70])
    a = Arithmetic(f, lanes)
    steps: list[Callable[[str], None]] = [
        a.chain,
        a.chain,
        a.chain,
        a.flagged,
        a.flagged,
        a.exact,
        a.shift,
        a.shift,
        a.divide,
        a.divide,
    ]
    steps += [a.extended, a.count, a.resize, a.choose, a.affine, a.remember, a.real, a.real, a.real]
    steps += [a.difference, a.difference, a.edges, a.edges, a.small_real, a.complex]
    types = [a.integer_type() for _ in range(3)]
    with ExitStack() as nest:
        if lanes > 1:
            a.lane = f.fresh("i")
            bounds = f"{f.const(0, INDEX)} to {f.const(lanes, INDEX)} step {f.const(1, INDEX)}"
            nest.enter_context(f.region(f"scf.for {a.lane} = {bounds}"))
        for _ in range(3 if lanes > 3 else 14):
            f.rng.choice(steps)(f.rng.choice(types))
