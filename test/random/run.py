"""Compiles seeded random programs with polyhex, and compares their results with the interpreter's."""

from __future__ import annotations

import argparse
import multiprocessing
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from checker import Checker, Finding
from generators import GENERATORS
from oracle import Oracle
from program import Function, Program
from toolchain import KINDS, Toolchain, limit_resources

BATCH = 36  # functions in a module, which share the cost of starting the tools


def generate(generator: str, seed: int) -> Program:
    function = Function(f"{generator}_{seed}")
    GENERATORS[generator](function)
    return function.finish()


def batches(generators: Sequence[str], seed: int, count: int) -> Iterator[list[Program]]:
    for start in range(seed, seed + count, BATCH):
        seeds = range(start, min(start + BATCH, seed + count))
        yield [generate(generators[number % len(generators)], number) for number in seeds]


@cache
def own_checker(scratch: Path, timeout: float, flags: str, passes: str) -> Checker:
    """Each process has an oracle, and a folder where it keeps the compiled harness."""
    return Checker(Toolchain(Path(tempfile.mkdtemp(dir=scratch)), timeout), Oracle(), flags, passes)


def check_batch(args: argparse.Namespace, scratch: Path, programs: list[Program]) -> list[Finding]:
    """Prints each failure."""
    checker = own_checker(scratch, args.timeout, args.flags, args.passes)
    findings = list(checker.check(programs, args.target))
    for found in findings:
        saved = f"\n  saved as {checker.save(found, args.save, args.tries)}" if args.save else ""
        print(f"{found.target}: {found.program.name} {found.failure.kind}: {found.failure.detail}{saved}", flush=True)
    return findings


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gen", nargs="+", choices=GENERATORS, default=list(GENERATORS), help="they take turns")
    parser.add_argument("--target", nargs="+", default=["host"])
    parser.add_argument("--flags", default="", help="for polyhex compile, such as --flags='--threads 2'")
    parser.add_argument("--passes", default="", help="for polyhex-opt to run first, as in --pass-pipeline")
    parser.add_argument("--seed", type=int, default=0, help="the programs have the seeds SEED, SEED + 1, ...")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--jobs", type=int, default=1, help="how many batches of programs to check at a time")
    parser.add_argument("--files", type=Path, nargs="+", help="run these saved programs instead")
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each failure here, reduced, as a test")
    parser.add_argument("--tries", type=int, default=40, help="the most deletions to try on each failure")
    parser.add_argument("--print", action="store_true", help="print the programs instead of running them")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each compile and each run")
    args = parser.parse_args()
    if args.seed < 0 or args.count < 1 or args.jobs < 1:
        parser.error("--seed must be at least 0, and --count and --jobs at least 1")
    return args


def main() -> int:
    args = arguments()
    saved = [Program.parse(path.read_text()) for path in args.files or []]
    work = [saved] if saved else batches(args.gen, args.seed, args.count)
    if args.print:
        print("\n".join(program.text for programs in work for program in programs))
        return 0
    limit_resources()
    with tempfile.TemporaryDirectory(prefix="polyhex-random-") as scratch, multiprocessing.Pool(args.jobs) as pool:
        checked = pool.imap_unordered(partial(check_batch, args, Path(scratch)), work)
        tally = Counter((found.target, found.failure.kind) for findings in checked for found in findings)
    for target in args.target:
        counts = ", ".join(f"{tally[target, kind]} {kind}" for kind in KINDS)
        print(f"{target}: {len(saved) or args.count} programs: {counts}")
    return 1 if tally else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing")
