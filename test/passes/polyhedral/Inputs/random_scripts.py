"""Applies seeded random scripts to random nests. Each must be refused, or leave the result as it is."""

import argparse
import random
import re
import subprocess
import sys

ARRAY = "memref<40x40xi32>"
SIGNATURE = f"({ARRAY}, {ARRAY}, {ARRAY}, index) -> ()"
SUPPORT = f"""
func.func private @filled(%seed: index) -> {ARRAY} {{
  %array = memref.alloc() : {ARRAY}
  affine.for %i = 0 to 40 {{ affine.for %j = 0 to 40 {{
    %wide = affine.apply affine_map<(i, j)[s] -> ((i * 37 + j * 11 + s * 5) mod 101)>(%i, %j)[%seed]
    %value = arith.index_cast %wide : index to i32
    affine.store %value, %array[%i, %j] : {ARRAY}
  }} }}
  return %array : {ARRAY}
}}
func.func private @show(%array: {ARRAY}) {{
  %start = arith.constant 1000003 : i32
  %hash = affine.for %i = 0 to 1600 iter_args(%old = %start) -> i32 {{
    %value = affine.load %array[%i floordiv 40, %i mod 40] : {ARRAY}
    %mixed = arith.muli %old, %start : i32
    %new = arith.addi %mixed, %value : i32
    affine.yield %new : i32
  }}
  vector.print %hash : i32
  memref.dealloc %array : {ARRAY}
  return
}}
"""


class Kernel:
    """Loops over at most 12 iterations each, and a script that names them."""

    def __init__(self, seed: int) -> None:
        self.seed, self.random = seed, random.Random(seed)
        self.lines: list[str] = []
        self.chains: list[list[str]] = []  # the loops round each statement
        self.neighbours: list[tuple[str, str]] = []
        self.values = self.loops = 0
        self.block([], ["%seven"], self.random.randint(1, 3))

    def define(self, text: str) -> str:
        self.values += 1
        self.lines.append(f"%v{self.values} = {text}")
        return f"%v{self.values}"

    def subscript(self, loops: list[str], from_end: int) -> str:
        choice = self.random.choice
        index = f"%{loops[-min(from_end, len(loops))]}" if loops else "0"
        if loops and self.random.random() < 0.2:
            other = f"%{choice(loops)}"
            index = choice([other, f"{index} + {other}", f"12 - {index}", f"{index} floordiv 2"])
        return f"{index} + {choice([1, 1, 1, 1, 0, 2])}"

    def element(self, loops: list[str]) -> str:
        place = f"{self.subscript(loops, 2)}, {self.subscript(loops, 1)}"
        return f"%{self.random.choice('ABC')}[{place}] : {ARRAY}"

    def value(self, loops: list[str], known: list[str]) -> str:
        left = self.define(f"affine.load {self.element(loops)}")
        scaled = self.define(f"arith.muli {self.random.choice(known)}, %seven : i32")
        operator = self.random.choice(["addi", "xori", "subi"])
        return self.define(f"arith.{operator} {left}, {scaled} : i32")

    def header(self, loops: list[str]) -> tuple[str, str]:
        choice = self.random.choice
        self.loops += 1
        name = f"x{self.loops}"
        outer = [f"affine_map<(d) -> (d)>(%{loop})" for loop in loops[-1:]]
        lower, upper = choice(["0"] * 4 + ["1"] + outer), choice(["%n", "%n", "11", "12"] + outer)
        return name, f"affine.for %{name} = {lower} to {upper} step {choice([1] * 7 + [2])}"

    def loop(self, loops: list[str], known: list[str]) -> str:
        name, header = self.header(loops)
        self.lines.append(header + " {")
        self.block([*loops, name], list(known), self.random.choice([1, 1, 1, 2, 3]))
        self.lines.append(f'}} {{poly.name = "{name}"}}')
        return name

    def total(self, loops: list[str], known: list[str]) -> str:
        name, header = self.header(loops)
        result = self.define(f"{header} iter_args(%sum = {known[-1]}) -> i32 {{")
        term = self.value([*loops, name], self.random.choice([known, ["%sum"]]))
        self.lines.append(f"affine.yield {self.define(f'arith.addi %sum, {term} : i32')} : i32")
        self.lines.append(f'}} {{poly.name = "{name}"}}')
        self.chains.append([*loops, name])
        return result

    def through_scratch(self, loops: list[str], known: list[str]) -> None:
        """Fills a row and reads it backwards."""
        names = [self.header(loops)[0] for _ in range(2)]
        for name in names:
            self.lines.append(f"affine.for %{name} = 0 to 5 {{")
            if name == names[0]:
                value = self.value([*loops, name], known)
                self.lines.append(f"affine.store {value}, %row[%{name}] : memref<5xi32>")
            else:
                value = self.define(f"affine.load %row[4 - %{name}] : memref<5xi32>")
                self.lines.append(f"affine.store {value}, {self.element([*loops, name])}")
            self.lines.append(f'}} {{poly.name = "{name}"}}')
            self.chains.append([*loops, name])
        self.neighbours.append((names[0], names[1]))

    def block(self, loops: list[str], known: list[str], parts: int) -> None:
        previous = None
        for _ in range(parts):
            dice, current = self.random.random(), None
            if dice < [1, 0.75, 0.15, 0][len(loops)] and (self.loops < 5 or not loops):
                if loops and self.random.random() < 0.25:
                    self.cross(loops, known)
                    previous = None
                current = self.loop(loops, known)
                self.neighbours += [(previous, current)] if previous else []
            elif dice > 0.9 and len(loops) < 3:
                self.through_scratch(loops, known)
            else:
                value = self.total(loops, known) if dice > 0.8 else self.value(loops, known)
                if self.random.random() < 0.3:
                    old = self.define("affine.load %cell[] : memref<i32>")
                    value = self.define(f"arith.xori {value}, {old} : i32")
                self.lines.append(f"affine.store {value}, {self.element(loops)}")
                self.chains.append(loops)
            previous = current

    def cross(self, loops: list[str], known: list[str]) -> None:
        """A value that the next loop uses, directly or from memory."""
        known.append(self.value(loops, known))
        self.lines.append(f"affine.store {known[-1]}, %cell[] : memref<i32>")

    def command(self) -> str:
        choice = self.random.choice
        chain = choice(self.chains)
        one, size = choice(chain), choice([2, 3, 4])
        commands = [f"reverse {one}"] * 4 + [f"vectorize {one}", f"parallel {one}"]
        commands += [f"shift {one}={size}", f"strip-mine {one}={size}", f"unroll {one}={size}"]
        commands += [f"unroll-and-jam {one}={size}", f"fission {one}", f"option {one} separate"]
        commands += ["fuse-greedy", "fission-max", f"fission-max; reverse {one}"]
        statements = [f"S{number}" for number in self.random.sample(range(3), 3)]
        commands += [f"strip-mine {one}={size}; rebase {one}", f"scop 0; reverse {one}"]
        commands += [f"fission {one} S0 / S1", f"fission {one} S1 / S0", f"reorder {' '.join(statements[:2])}"]
        commands += [f"reorder S1 S0 in {one}", f"fission-max; pivot {one} {statements[0]}.load1"]
        commands += [f"version {one} S0 {one}={size}", f"remap {one} S0=[{size} - {one}]"]
        commands += [f"window {statements[0]}.store1", f"window {statements[0]}.store1 {one}={size}"]
        commands += [f"overlap {one}={size}"]
        if len(chain) > 1:
            outer, inner = chain[-2:]
            pair = [f"interchange {inner} {outer}", f"skew {inner} {outer}={choice([1, -1, 2])}"]
            pair += [f"tile {outer}={size} {inner}=4", f"register-tile {outer}=2 {inner}=2"]
            pair += [f"skew {outer} {inner}=-1", f"tile {outer}=3 {inner}=3; isolate {outer} {inner}"]
            pair += [f"strip-mine {outer}={size}; jam {outer}={choice([0, 0, 1, 2])}"]
            pair += [f"tile {outer}={size} {inner}=4 S0=[{outer}, {inner} + {outer}]"]
            pair += [f"embed {outer} {inner} S0=[{inner}, {outer}]"]
            commands += pair + [f"fission-max; {command}" for command in pair]
        for first, second in self.neighbours:
            commands += [f"fuse {first} {second}"] * 2
        return choice(commands)

    def function(self, with_script: bool) -> str:
        script = "; ".join(self.command() for _ in range(self.random.choice([1, 1, 2, 3])))
        attributes = f'attributes {{poly.script = "{script}"}}' if with_script else ""
        arguments = f"%A: {ARRAY}, %B: {ARRAY}, %C: {ARRAY}, %n: index"
        start = ["%seven = arith.constant 7 : i32", "%cell = memref.alloca() : memref<i32>"]
        start += ["%row = memref.alloca() : memref<5xi32>"]
        start += ["affine.store %seven, %cell[] : memref<i32>"]
        end = ["%last = affine.load %cell[] : memref<i32>"]
        end += [f"affine.store %last, %A[39, 39] : {ARRAY}"]
        body = "\n".join([*start, *self.lines, *(end if self.seed % 2 else []), "return"])
        return f"func.func @k{self.seed}({arguments}) {attributes} {{\n{body}\n}}\n"


def caller(seed: int) -> str:
    """Runs a kernel on three arrays, and then on two of which one is passed twice."""
    lines = [f"func.func private @try{seed}() {{"]
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(13)]
    lines += [f"%{name} = call @filled(%c{n}) : (index) -> {ARRAY}" for n, name in enumerate("ABC")]
    lines += [f"call @k{seed}(%A, %B, %C, %c{n}) : {SIGNATURE}" for n in (12, seed % 12)]
    lines += [f"call @k{seed}(%A, %B, %A, %c9) : {SIGNATURE}"]
    lines += [f"call @show(%{name}) : ({ARRAY}) -> ()" for name in "ABC"]
    return "\n".join([*lines, "return", "}"])


def hashes(functions: dict[int, str], flags: list[str]) -> list[list[str]]:
    main = [f"call @try{seed}() : () -> ()" for seed in functions]
    parts = [*functions.values(), SUPPORT, *map(caller, functions)]
    program = "\n".join([*parts, "func.func @main() {", *main, "return", "}"])
    done = subprocess.run(["polyhex", "run", "-", *flags], input=program, stdout=subprocess.PIPE, text=True, check=True)
    words = done.stdout.split()
    return [words[at : at + 3] for at in range(0, len(words), 3)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--flags", default="-O0", help="how to run what the scripts make")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    scripted = {seed: Kernel(seed).function(with_script=True) for seed in seeds}
    passes = ["--affine-to-poly", "--poly-privatize", "--poly-transform"]
    done = subprocess.run(
        ["polyhex-opt", "--split-input-file", "--mlir-print-local-scope", *passes],
        input="// -----\n".join(scripted.values()),
        capture_output=True,
        text=True,
        check=False,
    )
    found = re.finditer(r"^  func\.func @k(\d+).*?^  }$", done.stdout, re.DOTALL | re.MULTILINE)
    accepted = {int(function[1]): function[0] for function in found}
    errors = re.findall(r"error: (.*)", done.stderr)
    illegal = [error for error in errors if " dependence from " in error]
    surprises = [error for error in errors if error not in illegal and not error.startswith("in '")]

    plain = {seed: Kernel(seed).function(with_script=False) for seed in accepted}
    results = zip(accepted, hashes(plain, ["-O0"]), hashes(accepted, arguments.flags.split()), strict=True)
    wrong = [seed for seed, expected, got in results if expected != got]
    print(*surprises, *(scripted[seed] for seed in wrong), sep="\n")
    inapplicable = len(errors) - len(illegal)
    print(f"{len(accepted)} accepted, {len(illegal)} illegal, {inapplicable} inapplicable, {len(wrong)} wrong")
    both_common = min(len(accepted), len(illegal)) >= len(seeds) / 8
    all_answered = len(accepted) + len(errors) == len(seeds)
    return int(bool(wrong or surprises) or not both_common or not all_answered)


if __name__ == "__main__":
    sys.exit(main())
