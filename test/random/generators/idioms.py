"""The bit tricks and float tests that back ends have patterns for, mostly in loops that stay scalar.

Floats are made of raw bits or of special values, so that NaN, infinities and both zeros are common.
"""

from __future__ import annotations

from collections.abc import Callable

from program import Function

from .expressions import Expressions, Number

ORDERED = ["oeq", "one", "olt", "ole", "ogt", "oge"]
FLOAT_TESTS = [*ORDERED, *(f"u{test[1:]}" for test in ORDERED), "ord", "uno"]


class Idioms(Expressions):
    def __init__(self, f: Function) -> None:
        super().__init__(f)
        self.widths, self.length = (
            f.rng.choice([[8, 16], [16, 32], [32], [32], [32, 64], [64]]),
            f.rng.choice([40, 130]),
        )

    def amount(self, bits: int) -> Number:
        """Less than `bits`, by a mask or by a difference."""
        raw = self.operand(bits)
        if self.f.chance(0.7):
            return self.op("andi", raw, bits - 1)
        return self.op("subi", self.op("ori", self.op("andi", raw, bits - 1), bits), bits)

    def rotation(self) -> Number:
        a = self.pick()
        b, by = a if self.f.chance(0.7) else self.pick(a.bits), self.amount(a.bits)
        back = self.op("andi", self.op("subi", self.constant(0, a.bits), by), a.bits - 1)
        by, back = self.rng.sample([by, back], 2)
        return self.op(self.rng.choice(["ori", "ori", "xori"]), self.op("shli", a, by), self.op("shrui", b, back))

    def single_bit(self) -> Number:
        a, form = self.pick(), self.rng.choice(["set", "clear", "toggle", "test", "below"])
        bit = self.op("shli", self.constant(1, a.bits), self.amount(a.bits))
        if form == "test":
            is_set = self.f.cmp("ne", self.op("andi", a, bit).name, self.constant(0, a.bits).name, a.type)
            return self.select(is_set, self.operand(a.bits), a)
        mask = {"clear": self.op("xori", bit, -1), "below": self.op("subi", bit, 1)}.get(form, bit)
        return self.op({"set": "ori", "toggle": "xori"}.get(form, "andi"), a, mask)

    def field(self) -> Number:
        a = self.pick()
        start = self.rng.randrange(a.bits)
        mask = (1 << self.rng.randint(1, a.bits - start)) - 1
        if self.f.chance(0.5):
            return self.op("andi", self.op(self.rng.choice(["shrui", "shrsi"]), a, start), mask)
        placed = self.op("shli", self.op("andi", self.pick(a.bits), mask), start)
        return self.op("ori", self.op("andi", a, ~(mask << start)), placed)

    def byte_order(self) -> Number:
        a = self.pick()
        starts = list(range(0, a.bits, 8))
        places = starts[::-1] if self.f.chance(0.5) else self.rng.sample(starts, len(starts))
        total = self.constant(0, a.bits)
        for start, place in zip(starts, places, strict=True):
            total = self.op("ori", total, self.op("shli", self.op("andi", self.op("shrui", a, start), 255), place))
        return total

    def carry(self) -> Number:
        a = self.pick()
        b, name = self.operand(a.bits), self.rng.choice(["addi", "subi"])
        total = self.op(name, a, b)
        wrapped = self.f.cmp("ult", *((total.name, a.name) if name == "addi" else (a.name, b.name)), a.type)
        if self.f.chance(0.5):
            return self.select(wrapped, self.constant(-1 if name == "addi" else 0, a.bits), total)
        return self.op(name, self.pick(a.bits), self.resize(Number(wrapped, 1), a.bits))

    def double_word(self) -> Number:
        a, b = (self.resize(self.pick(), 128) for _ in range(2))
        whole = self.op(self.rng.choice(["ori", "addi", "subi"]), self.op("shli", a, 64), b)
        shifted = self.op(self.rng.choice(["shli", "shrui", "shrsi"]), whole, self.amount(128))
        return self.resize(self.op("xori", shifted, self.op("shrui", shifted, 64)), self.widths[-1])

    def bit_loop(self) -> Number:
        """A CRC in either direction, a product without carries, or a reversal, a bit in each step."""
        f, rng, a = self.f, self.rng, self.pick()
        bits, form, polynomial = (
            a.bits,
            rng.choice(["right", "right", "left", "product", "reverse"]),
            self.operand(a.bits),
        )
        state, data, results = Number(f.fresh(), bits), Number(f.fresh(), bits), f.fresh()
        starts = f"{state.name} = {a.name}, {data.name} = {self.operand(bits).name}"
        steps = rng.choice([4, 8, 8, bits])
        with f.region(
            f"{results}:2 = affine.for {f.fresh('i')} = 0 to {steps} iter_args({starts}) -> ({a.type}, {a.type})"
        ):
            toward = "shli" if form == "left" else "shrui"
            tested = (
                data if form in ("product", "reverse") else self.op("xori", state, data) if f.chance(0.6) else state
            )
            bit = self.op("andi", tested, 1 << bits - 1 if form == "left" else 1)
            moved = self.op(toward if form == "right" else "shli", state, 1)
            is_clear = f.cmp("eq", bit.name, self.constant(0, bits).name, a.type)
            following = self.select(is_clear, moved, self.op("xori", moved, 1 if form == "reverse" else polynomial))
            f.line(f"affine.yield {following.name}, {self.op(toward, data, 1).name} : {a.type}, {a.type}")
        return Number(f"{results}#0", bits)

    def any_float(self, bits: int) -> str:
        f, fraction = self.f, {32: 23, 64: 52}[bits]
        sign, infinity = 1 << bits - 1, (1 << bits - 1) - (1 << fraction)
        word = self.pick(bits)
        for special in self.rng.sample([0, sign, infinity, sign | infinity, infinity | 1 << fraction - 1, 1], 3):
            few = self.op("andi", self.op("shrui", self.pick(bits), self.rng.randrange(6)), 3)
            word = self.select(
                f.cmp("eq", few.name, self.constant(0, bits).name, few.type), self.constant(special, bits), word
            )
        return f.op(f"arith.bitcast {word.name} : i{bits} to f{bits}")

    def float_choice(self) -> Number:
        f, rng, bits = self.f, self.rng, self.rng.choice([32, 32, 64])
        type_, a = f"f{bits}", self.any_float(bits)
        b = f.const(rng.choice([0.0, -0.0, 6.0]), type_) if f.chance(0.3) else self.any_float(bits)
        if f.chance(0.3):
            chosen = f.arith(rng.choice(["maximumf", "minimumf", "addf", "mulf", "divf"]), a, b, type_)
        else:
            test = f.op(f"arith.cmpf {rng.choice(FLOAT_TESTS)}, {a}, {b} : {type_}")
            yes, no = rng.sample([a, b] if f.chance(0.7) else [a, f.const(1.5, type_)], 2)
            chosen = f.select(test, yes, no, type_)
        is_nan = f.op(f"arith.cmpf uno, {chosen}, {chosen} : {type_}")
        word = Number(f.op(f"arith.bitcast {chosen} : {type_} to i{bits}"), bits)
        word = self.select(is_nan, self.constant(0x55, bits), word)
        return self.op("xori", word, self.op("shrui", word, bits - 8))

    def body(self) -> None:
        for _ in range(2):
            self.pool += self.load_row()
        makers: list[Callable[[], Number]] = [self.rotation, self.single_bit, self.field, self.float_choice] * 2
        makers += [self.byte_order, self.carry, self.double_word, self.bit_loop, self.bit_loop]
        makers += [self.binary, self.shift, self.products, self.clamp, self.choice, self.unary, self.high_half]
        for _ in range(self.rng.randint(1, 5)):
            self.pool.append(self.rng.choice(makers)())

    def build_scalar(self) -> None:
        """Each iteration starts from the last one's result, which keeps the loop scalar."""
        f, state = self.f, Number(self.f.fresh(), self.widths[-1])
        start = f"{state.name} = {self.any_constant(state.bits).name}"
        with f.region(
            f"{f.fresh()} = affine.for {self.counter} = 0 to {self.length} iter_args({start}) -> {state.type}"
        ):
            self.pool.append(state)
            self.body()
            for value in self.pool[-2:]:
                self.store(value)
            mixed = self.op("addi", self.op("muli", state, 33), self.pick(state.bits))
            self.store(mixed)
            f.line(f"affine.yield {mixed.name} : {state.type}")


def generate(f: Function) -> None:
    idioms = Idioms(f)
    (idioms.build_scalar if f.chance(0.7) else idioms.build)()
