"""Measures the CPU time and memory of `polyhex compile` on 10, 100 and 1,000 of each shape."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

IMAGES = "memref<?x64x256xi16>"
SIGNATURE = f"(%in: {IMAGES}, %out: {IMAGES})"


def statement(number: int) -> str:
    """Each reads what the one before it wrote."""
    return f"""%w{number} = arith.constant {2 * number + 3} : i16
        %x{number} = affine.load %in[{number}, %i, %j] : {IMAGES}
        %y{number} = affine.load %out[{number}, %i, %j] : {IMAGES}
        %p{number} = arith.muli %x{number}, %w{number} : i16
        %s{number} = arith.addi %p{number}, %y{number} : i16
        affine.store %s{number}, %out[{number + 1}, %i, %j] : {IMAGES}
    """


def rows(body: str) -> str:
    return f"affine.for %i = 0 to 64 {{\n{body}}}\n"


def columns(body: str) -> str:
    return f"affine.for %j = 0 to 256 {{\n{body}}}\n"


def function(name: str, body: str) -> str:
    return f"func.func @{name}{SIGNATURE} {{\n{body}return\n}}\n"


def kernels(count: int) -> str:
    return "".join(function(f"f{number}", rows(columns(statement(number)))) for number in range(count))


def statements(count: int) -> str:
    return function("f", rows(columns("".join(map(statement, range(count))))))


def loops(count: int) -> str:
    return function("f", rows("".join(columns(statement(number)) for number in range(count))))


def nests(count: int) -> str:
    return function("f", "".join(rows(columns(statement(number))) for number in range(count)))


def arrays(count: int) -> str:
    """Any two of the arguments may overlap."""
    row = "memref<?xi32>"
    arguments = ", ".join(f"%a{number}: {row}" for number in range(count + 1))
    body = "".join(
        f"""%x{number} = affine.load %a{number}[%i] : {row}
        %y{number} = arith.addi %x{number}, %x{number} : i32
        affine.store %y{number}, %a{number + 1}[%i] : {row}
        """
        for number in range(count)
    )
    return f"func.func @f({arguments}, %n: index) {{\naffine.for %i = 0 to %n {{\n{body}}}\nreturn\n}}\n"


def conditional_stores(count: int, rows: int) -> str:
    """The stores take turns among so many rows."""
    source, result = "memref<1024xi16>", f"memref<{rows}x1024xi16>"
    body = "".join(
        f"""%c{number} = arith.constant {number} : i16
        %t{number} = arith.cmpi eq, %x, %c{number} : i16
        scf.if %t{number} {{ affine.store %c{number}, %b[{number % rows}, %i] : {result} }}
        """
        for number in range(count)
    )
    loop = f"affine.for %i = 0 to 1024 {{\n%x = affine.load %a[%i] : {source}\n{body}}}\n"
    return f"func.func @f(%a: {source}, %b: {result}) {{\n{loop}return\n}}\n"


SHAPES: dict[str, tuple[Callable[[int], str], str]] = {
    "kernels": (kernels, "kernels in a module"),
    "statements": (statements, "statements in one loop body"),
    "loops": (loops, "statements in a nest, each in its own inner loop"),
    "nests": (nests, "nests in a function"),
    "arrays": (arrays, "array arguments in one loop"),
    "cases": (lambda count: conditional_stores(count, 1), "conditional stores to one element"),
    "conditions": (lambda count: conditional_stores(count, count), "conditional stores to different rows"),
}


def measure(command: list[str], seconds: int, mebibytes: int) -> tuple[float, int]:
    """CPU seconds, and the most MiB in use."""
    capped = ["prlimit", f"--cpu={seconds}", f"--data={mebibytes << 20}", "--core=0", *command]
    _, status, usage = os.wait4(os.posix_spawnp(capped[0], capped, os.environ), 0)
    if status:
        sys.exit(f"failed, or passed {seconds} s or {mebibytes} MiB: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polyhex", type=Path, default=Path(__file__).parents[2] / "target/release/polyhex")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--targets", nargs="+", default=["x86-64-v3", "hexagon-v66"])
    parser.add_argument("--seconds", type=int, default=120, help="the cap on each compile's CPU time")
    parser.add_argument("--memory", type=int, default=1024, metavar="MIB", help="the cap on each compile's data")
    parser.add_argument("--print", type=int, metavar="COUNT", help="print the first shape at this size instead")
    options = parser.parse_args()
    if options.print:
        print(SHAPES[options.shapes[0]][0](options.print))
        return
    if not options.polyhex.exists():
        parser.error(f"there is no {options.polyhex}: run ./x build")

    print(f"| input | {' | '.join(f'`{target}`' for target in options.targets)} |")
    print("| --- |" + " ---: |" * len(options.targets))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "input.mlir"
        for generate, title in map(SHAPES.__getitem__, options.shapes):
            for count in (10, 100, 1000):
                source.write_text(generate(count))
                command = [str(options.polyhex), "compile", str(source), "-o", os.devnull, "--target"]
                costs = [measure([*command, target], options.seconds, options.memory) for target in options.targets]
                cells = " | ".join(f"{seconds:.2f} s, {memory} MiB" for seconds, memory in costs)
                print(f"| {count:,} {title} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
