"""Random C programs of loop nests, without undefined behaviour. `c_harness.h` calls their kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

BYTES = {"uint8_t": 1, "int8_t": 1, "int16_t": 2, "uint16_t": 2, "int32_t": 4, "uint32_t": 4, "int64_t": 8}
FLOATS = {"float": 4, "double": 8}
MEMBERS = {"pixel": ("uint8_t", "rgb"), "complex_float": ("float", ("re", "im"))}
COUNTERS = ["int"] * 6 + ["unsigned", "size_t", "size_t", "long", "ptrdiff_t", "short", "int64_t", "uint8_t"]
LARGEST_SIZE = 70
ROW = 80
"""The length of a declared row. A counter plus a small constant stays within it."""


@dataclass
class Array:
    name: str
    type: str
    layout: str
    """`flat`, `pitch`, `constant pitch`, `byte pitch`, `vla`, `rows`, `walk`, or for a variable `vector` or `matrix`."""
    is_written: bool

    @property
    def element(self) -> str:
        return MEMBERS[self.type][0] if self.type in MEMBERS else self.type


@dataclass
class Counter:
    name: str
    type: str
    stage: str | None = None
    """If its loop is one over stages, as in an FFT: what doubles or halves with it, from 1 to 4."""

    def plus(self, offset: int) -> str:
        """As a signed number."""
        is_unsigned = self.type in ("unsigned", "size_t")
        if offset < 0:
            return f"({'(int)' * is_unsigned}{self.name} - {-offset})"
        return f"({self.name} + {offset})" if offset else self.name


class Kernel:
    def __init__(self, random: Random, name: str) -> None:
        self.random, self.name = random, name
        self.is_wild = random.random() < 0.35
        """Whether it has what keeps most nests from being taken: exits, and subscripts from data."""
        self.has_tables = random.random() < 0.25
        """Whether subscripts come from the harness's tables, whose entries are from 0 to 63."""
        self.is_restricted = random.random() < 0.4
        main = random.choice([*BYTES, *FLOATS, "uint8_t", "float"])
        types = [*[main] * 12, *BYTES, *FLOATS, *MEMBERS, *MEMBERS]
        layouts = ["flat", "flat", "pitch", "pitch", "pitch", "constant pitch", "byte pitch", "vla", "rows", "walk"]
        self.arguments = [
            Array(f"a{k}", random.choice(types), random.choice(layouts), k == 0 or self.chance(0.3)) for k in range(4)
        ]
        self.variables = [
            Array(f"{name}_g", main, random.choice(["vector", "matrix"]), True),
            Array("local", random.choice([main, "int32_t"]), random.choice(["vector", "matrix"]), True),
        ]
        self.arrays = self.arguments + [it for it in self.variables if self.chance(0.3)]
        self.scalars = {"s0": "uint32_t", "s1": random.choice([*FLOATS, "int16_t", "uint64_t"])}
        self.sizes = ("size->n", "size->m", "size->stride") if self.chance(0.2) else ("n", "m", "stride")
        self.counters: list[Counter] = []
        self.names = 0
        self.has_label = False
        self.body = [line for _ in range(random.choice([1, 1, 2, 3])) for line in self.nest()]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def nest(self) -> list[str]:
        restart = [f"{it.name} = {it.name}_data;" for it in self.arguments if it.layout == "walk"]
        return restart + self.loop(self.random.choice([1, 2, 2, 2, 3]))

    def loop(self, depth: int) -> list[str]:
        choice = self.random.choice
        self.names += 1
        counter = Counter(f"i{self.names}", choice(COUNTERS))
        i, type_ = counter.name, counter.type
        start, bound = str(choice([0, 0, 0, 1, 2])), choice([*self.sizes[:2] * 3, "3", "37", "64"])
        span = self.counters[-1].stage if self.counters else None
        if span:
            bound = choice([span, f"64 / {span}", f"16 * {span}"])
        elif len(self.counters) == 2 and self.chance(0.7):
            bound = choice(["3", "4", "5"])
        elif self.counters and self.chance(0.25):
            outer = choice(self.counters).name
            start, bound = choice(
                [(start, outer), (f"{outer} + 1", bound), (outer, f"least({outer} + 8, {bound})"), (outer, bound)]
            )
        head, tail = choice(
            [
                *[(f"for ({type_} {i} = {start}; {i} < {bound}; {i}++) {{", "}")] * 10,
                (f"for ({type_} {i} = {start}; {i} + 1 <= {bound}; {i} += {choice([1, 2, 3])}) {{", "}"),
                (f"for ({type_} {i} = {start}; {i} < {bound} && {i} < {self.sizes[1]}; ++{i}) {{", "}"),
                (f"for ({type_} {i} = 0; {i} != {bound}; {i}++) {{", "}"),
                (f"for ({type_} {i} = {bound}; {i}-- > {start};) {{", "}"),
                (f"for ({type_} {i} = {bound}; {i} > {start}; {i}--) {{", "}"),
                (f"{{ {type_} {i} = {bound}; while ({i}--) {{", "} }"),
                (f"{{ {type_} {i} = 0; do {{", f"}} while (++{i} < {bound}); s0 += {i}; }}"),
                (f"{{ {type_} {i}; for ({i} = {start}; {i} < {bound}; {i}++) {{", f"}} s0 ^= {i}; }}"),
            ]
        )
        if depth > 1 and self.chance(0.07):
            steps, counter.stage = choice(
                [(f"1; {i} < 8; {i} *= 2", i), (f"4; {i}; {i} >>= 1", i), (f"0; {i} < 3; {i}++", f"(1 << {i})")]
            )
            head, tail = f"for ({type_} {i} = {steps}) {{", "}"
        self.counters.append(counter)
        body = self.statements(choice([1, 1, 2, 3])) if depth == 1 else self.around(depth)
        walkers = [it.name for it in self.arguments if it.layout == "walk"]
        if depth == 1 and len(self.counters) < 3:
            body += [f"{name} += {choice([1, 1, 1, 2, -1])};" for name in walkers]
        elif len(self.counters) == 1:
            body += [f"{name} += {choice([self.sizes[2], '1', '0'])};" for name in walkers]
        self.counters.pop()
        return [head, *["  " + line for line in body], tail]

    def around(self, depth: int) -> list[str]:
        lines = self.statements(self.random.choice([0, 0, 1])) + self.loop(depth - 1)
        if self.chance(0.15):
            lines += self.loop(1)
        if self.chance(0.1):
            lines = [f"if ({self.test()}) {{", *lines, "}"]
        return lines + self.statements(self.random.choice([0, 0, 1]))

    def statements(self, count: int, depth: int = 2) -> list[str]:
        return [line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth: int) -> list[str]:
        choice, kind = self.random.choice, self.random.random()
        if kind < 0.14 and depth:
            otherwise = ["} else {", *self.statements(1, depth - 1)] if self.chance(0.5) else []
            return [f"if ({self.test()}) {{", *self.statements(1, depth - 1), *otherwise, "}"]
        if kind < 0.17:
            return [f"if ({self.test()}) continue;"]
        if kind < 0.27 and self.is_wild:
            self.has_label = True
            return [f"if ({self.test()}) {choice(['break', 'break', 'goto done', 'return s0'])};"]
        if kind < 0.29 and depth:
            cases = [f"case {k}: {{ {' '.join(self.statement(0))} }} {choice(['break;', ''])}" for k in range(3)]
            return [f"switch ({self.integer(1)} & 3) {{", *cases, "}"]
        if kind < 0.42:
            target, type_ = choice(list(self.scalars.items()))
        else:
            array = choice([it for it in self.arrays if it.is_written])
            if array.type in MEMBERS and self.chance(0.4):
                source = choice([it for it in self.arrays if it.type == array.type])
                # Through a variable, since the two sides of an assignment must not overlap in part.
                return [f"{{ {array.type} own = AT({self.place(source)}); AT({self.place(array)}) = own; }}"]
            target, type_ = self.element(array), array.element
        if type_ in FLOATS:
            return [f"{target} {choice(['=', '=', '+=', '-='])} {self.real(2)};"]
        operator = choice(["=", "=", "=", "^=", "|="] + ["+="] * 2 * (type_ != "int64_t"))
        return [f"{target} {operator} (uint32_t){self.integer(3)};"]

    def subscript(self, is_inside: bool, is_last: bool) -> str:
        """With `is_inside`, it lies within a declared row. None is further than 300 from zero."""
        choice = self.random.choice
        counter = self.counters[-1 if is_last else 0] if self.chance(0.75) else choice(self.counters)
        i, other = counter.plus(0), choice(self.counters).name
        options = [i] * 10 + [counter.plus(choice([1, 2, 3]))] * 3 + [f"{i} / 2", f"{i} % 3", f"({i} & 7)", "1"]
        options += [f"clamp({counter.plus(choice([-2, -1, 1]))}, 0, {LARGEST_SIZE})", f"({LARGEST_SIZE + 4} - {i})"]
        if not is_inside:
            options += [counter.plus(-1)] * 2 + [f"(2 * {i} + 1)", f"({i} + {other})", f"((int){i} - (int){other})"]
            options += [f"clamp({counter.plus(-1)}, 0, {self.sizes[1]} - 1)", f"(uint8_t)({i} * 5)"]
            options += [f"({i} * step)", f"({i} * step + {other})", f"({self.sizes[2]} - 1 - (int){i})"]
            options += [f"({i} * {it.stage})" for it in self.counters if it.stage] * 3
        if self.has_tables and self.chance(0.3):
            picked = f"{choice(['picks', 'short_picks', 'hidden_picks'])}[{counter.plus(choice([0, 0, 1]))}]"
            return choice([picked, picked, f"({picked} + 2)", f"({picked} >> 1)", f"({LARGEST_SIZE} - {picked})"])
        if self.is_wild and self.chance(0.2):
            return f"({self.integer(0)} & 63)"
        return choice(options)

    def element(self, array: Array) -> str:
        member = "." + self.random.choice(MEMBERS[array.type][1]) if array.type in MEMBERS else ""
        return f"AT({self.place(array)}{member})"

    def place(self, array: Array) -> str:
        is_declared = array.layout in ("vector", "matrix")
        row, column = self.subscript(is_declared, False), self.subscript(is_declared or array.layout == "rows", True)
        if "pitch" in array.layout and ("-" in row + column or "clamp" in row + column):
            row, column = f"(int)({row})", f"(int)({column})"
        pitch = f"({self.sizes[2]} * (int)sizeof({array.type}) + gap)"
        return {
            "byte pitch": f"(({array.type} *)((char *){array.name} + ({row}) * {pitch}))[{column}]",
            "flat": f"{array.name}[{column}]",
            "vector": f"{array.name}[{column}]",
            "pitch": f"{array.name}[({row}) * {self.sizes[2]} + {column}]",
            "constant pitch": f"{array.name}[({row}) * 72 + {column}]",
            "walk": f"{array.name}[{self.random.choice([0, 0, 1, -1])}]",
            "rows": f"AT({array.name}[{row}])[{column}]",
        }.get(array.layout, f"{array.name}[{row}][{column}]")

    def test(self, depth: int = 1) -> str:
        choice, counter = self.random.choice, self.random.choice(self.counters)
        compare = choice(["<", "<=", ">", ">=", "==", "!="])
        kind = self.random.random()
        if kind < 0.15:
            return f"{self.test(depth)} {choice(['&&', '||'])} {self.test(0)}"
        if kind < 0.6:
            limit = choice([*self.sizes[:2], "2", "9", choice(self.counters).name])
            left = choice([counter.plus(choice([0, 1, -1])), f"(unsigned)({counter.name} - 1)", f"{counter.name} % 2"])
            return f"{left} {compare} {limit}"
        return f"{self.integer(depth)} {compare} {choice(['0', '100', self.integer(0)])}"

    def integer(self, depth: int) -> str:
        """An `int` or an `unsigned`."""
        choice, kind = self.random.choice, self.random.random()
        if depth == 0 or kind < 0.25:
            if self.chance(0.25):
                return choice([f"(int){choice(self.counters).name}", "3", "(-7)", "255", "(int)s0", self.sizes[0]])
            array = choice(self.arrays)
            return f"to_int({self.element(array)})" if array.element in FLOATS else f"(int){self.element(array)}"
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        return choice(
            [
                *[f"(int)((unsigned){a} {operator} (unsigned){b})" for operator in "++-*^&"],
                f"((int16_t){a} * (int8_t){b})",
                f"({a} >> {choice([1, 4, 8])})",
                f"((unsigned){a} >> ({b} & 31))",
                f"({a} {choice('/%')} {choice([3, 8, 255])})",
                f"((uint8_t){b} ? {a} / (uint8_t){b} : 1)",
                f"clamp({a}, 0, 255)",
                f"least({a}, {b})",
                f"table[{a} & 15]",
                f"({self.test(0)} ? {a} : {b})",
            ]
        )

    def real(self, depth: int) -> str:
        choice = self.random.choice
        if depth == 0 or self.chance(0.25):
            floats = [it for it in self.arrays if it.element in FLOATS]
            if floats and self.chance(0.8):
                return self.element(choice(floats))
            return choice(["0.3f", "1.5", f"(float)(int16_t){self.integer(0)}"])
        a, b = self.real(depth - 1), self.real(depth - 1)
        options = [f"({a} {operator} {b})" for operator in "++-**"]
        return choice([*options, f"({a} / 3)", f"magnitude({a})", f"({a} < {b} ? {a} : {b})", f"(-{a})"])

    def declaration(self, array: Array) -> str:
        return f"{array.type} {array.name}" + f"[{ROW}]" * (1 + (array.layout == "matrix"))

    def function(self, name: str) -> list[str]:
        restrict = "restrict " * self.is_restricted
        parameters = ", ".join(f"void *{restrict}{it.name}_data" for it in self.arguments)
        lines = ["int n = size->n, m = size->m, stride = size->stride, step = size->step;"]
        lines += ["int gap = 8 * (step - 1);"]
        for array in self.arguments:
            row = {"vla": "[stride]", "rows": f"[{ROW}]"}.get(array.layout, "")
            lines.append(f"{array.type} (*{array.name}){row} = {array.name}_data;")
        lines += [f"{type_} {scalar} = 1;" for scalar, type_ in self.scalars.items()]
        local = self.variables[1]
        if local in self.arrays:
            loops = [f"for (int {i} = 0; {i} < {ROW}; {i}++) " for i in "xy"[: 1 + (local.layout == "matrix")]]
            place = "local[x][y]" if len(loops) == 2 else "local[x]"
            lines += [self.declaration(local) + ";", f"{''.join(loops)}{place} = x;"]
        lines += [*self.body, "done: " * self.has_label + "return s0 + (double)s1;"]
        head = f"__attribute__((noinline)) double {name}({parameters}, sizes *size) {{"
        return [head, *["  " + line for line in lines], "}"]

    def definitions(self) -> list[str]:
        variable = self.variables[0]
        is_float = int(variable.type in FLOATS)
        reset = f"fill((unsigned char *){variable.name}, 0, sizeof {variable.name}, 9, {is_float});"
        return [
            f"{self.declaration(variable)};",
            f"static void {self.name}_reset(void) {{ {reset * (variable in self.arrays)} }}",
            "#define AT TRACED",
            "__attribute__((optnone))",
            *self.function(f"{self.name}_traced"),
            "#undef AT",
            "#define AT(place) (place)",
            *self.function(self.name),
            "#undef AT",
        ]

    def call(self) -> list[str]:
        choice = self.random.choice
        n, m = (choice([0, 1, 2, 5, 17, 33, 40, 64, 67, LARGEST_SIZE][self.chance(0.8) * 3 :]) for _ in range(2))
        stride = choice([max(n, m, 64) + choice([0, 4, 11])] * 4 + [max(m, 1), 3, 80])
        arrays, offsets = list(range(4)), ["0"] * 4
        for k, array in enumerate(self.arguments):
            alike = [other for other in range(k) if self.arguments[other].type == array.type]
            if alike and not self.is_restricted and self.chance(0.25):
                arrays[k] = arrays[choice(alike)]
                offsets[k] = f"{choice([0, 1, -1, 7, 64, 3000])} * (int)sizeof({array.type})"
        float_bytes = [FLOATS.get(it.element, 0) for it in self.arguments]
        lists: list[Sequence[object]] = [
            [f"{n} + hidden_zero", m, stride, choice([1, 2, 3])],
            arrays,
            offsets,
            float_bytes,
        ]
        fields = ", ".join("{" + ", ".join(map(str, items)) + "}" for items in lists)
        variable = self.variables[0]
        absorbed = f"absorb({variable.name}, sizeof {variable.name}, {FLOATS.get(variable.type, 0)}); "
        return [
            f"  run({self.name}_traced, {self.name}, {self.name}_reset, (call){{{fields}, {choice([0, 1, 1])}}});",
            f"  {absorbed * (variable in self.arrays)}print_digest();",
        ]


def program(seed: int, kernels: int = 3, calls: int = 4) -> str:
    """It prints one line for each call."""
    random = Random(seed)
    made = [Kernel(random, f"kernel{number}") for number in range(kernels)]
    table = ", ".join(str(random.randrange(-99, 99)) for _ in range(16))
    lines = ['#include "c_harness.h"', f"static const int8_t table[16] = {{{table}}};"]
    lines += [line for kernel in made for line in kernel.definitions()]
    lines += ["int main(void) {", "  prepare();"]
    lines += [line for kernel in made for _ in range(calls) for line in kernel.call()]
    return "\n".join([*lines, "}", ""])
