#!/usr/bin/env python3
"""Time polyhex against other compilers on CPU kernels. See docs/cpu-performance.md."""

import sys

sys.dont_write_bytecode = True  # nothing is generated into this folder

import argparse
import json
import tempfile
from pathlib import Path

import report
from building import Failure, Library, Options
from chart import chart
from contenders import LABELS, contender
from environment import TARGETS, restart_for
from kernel import Kernel
from kernels import FIELD, KERNELS, NESTS, SUITES
from loops import Program, parse
from measure import Bench
from report import Result, Row
from to_c import to_c
from to_mlir import to_mlir


def names_from(known: list[str], text: str) -> list[str]:
    names = list(dict.fromkeys(text.split(",")))
    if unknown := [name for name in names if name not in known]:
        raise argparse.ArgumentTypeError(f"no {unknown[0]!r}; choose from {', '.join(known)}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", type=lambda t: names_from([k.name for k in KERNELS], t), metavar="K,L")
    add("--suite", choices=list(SUITES), help=f"default: {', '.join(NESTS)}")
    add("--mode", choices=("strict", "fast"), help="default: strict, or both for a field suite")
    add("--target", choices=list(TARGETS), default="host")
    add("--threads", type=int, choices=(1, 2), default=1)
    add("--contenders", type=lambda t: names_from(LABELS, t), metavar="A,B")
    add("--rounds", type=int, choices=range(1, 10), default=2, metavar="N", help="default 2")
    add("--emit", type=Path, metavar="DIR", help="write each kernel's .mlir and .c, and stop")
    add("--json", action="store_true", help="print JSON; the table goes to standard error")
    add("--markdown", type=Path, metavar="FILE", help="also write the table as Markdown")
    add("--chart", type=Path, metavar="FILE", help="also draw the speed-ups over clang as SVG")
    args = parser.parse_args()
    suites = [args.suite] if args.suite else SUITES if args.only else NESTS
    args.kernels = [k for suite in suites for k in SUITES[suite] if not args.only or k.name in args.only]
    if not args.kernels:
        parser.error(f"none of these kernels is in the suite {args.suite}")
    args.field = any(k in suite for k in args.kernels for suite in FIELD.values())
    args.contenders = args.contenders or usual_contenders(args.field, args.mode, args.threads)
    if args.field and args.mode == "fast":  # the field's ratios tell the modes apart by the +
        args.contenders = list(dict.fromkeys(f"{label.removesuffix('+')}+" for label in args.contenders))
    return args


def usual_contenders(field: bool, mode: str | None, threads: int) -> list[str]:
    if not field:
        threaded = ["polly", "openblas-1t", "openblas", "polyhex-1t", "polyhex"]
        return [*report.PEERS, "openblas", "polyhex"] if threads == 1 else threaded
    threaded = ["polyhex-1t", "polyhex", "polyhex-1t+", "polyhex+"]
    labels = ["polyhex", "polyhex+", *report.EVERYONE] if threads == 1 else threaded
    return [label for label in labels if mode != "strict" or not label.endswith("+")]


def emit(kernels: list[Kernel], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kernel in kernels:
        program = parse(kernel)
        (folder / f"{kernel.name}.mlir").write_text(to_mlir(program))
        (folder / f"{kernel.name}.c").write_text(to_c(program))


def race(program: Program, contenders: list[str], options: Options, rounds: int) -> Row:
    """Build every contender, then time them in interleaved rounds."""
    row = {name: Result() for name in contenders}
    entrants = {name: contender(name, options) for name in contenders}
    libraries: dict[str, Library] = {}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    with tempfile.TemporaryDirectory(prefix="polyhex-bench-") as scratch:
        for name, result in row.items():
            try:
                built = entrants[name].builder(program, entrants[name].options, Path(scratch))
                libraries[name], result.compile_seconds = built.library, built.compile_seconds
                result.compile_megabytes = built.compile_megabytes
            except Failure as failure:
                result.status, result.detail = failure.status, failure.detail
        if not libraries:
            return row
        bench = Bench(program, Path(scratch))
        for _ in range(rounds):
            for name, library in list(libraries.items()):
                entrant = entrants[name]
                try:
                    times[name].append(min(bench.visit(library, entrant.options.threads, entrant.exact)))
                except Failure as failure:
                    row[name].status, row[name].detail = failure.status, failure.detail
                    del libraries[name]
    for name in libraries:
        row[name].seconds = min(times[name])
        row[name].spread = max(times[name]) / min(times[name]) - 1
    return row


def main() -> int:
    args = parse_arguments()
    if args.emit:
        emit(args.kernels, args.emit)
        return 0
    restart_for(args.target)
    options = Options(fast=args.mode == "fast", threads=args.threads, target=args.target)
    mode = args.mode or ("both" if args.field else "strict")
    ratios = report.ratios_among(args.contenders, args.field)
    stream = sys.stderr if args.json else sys.stdout
    print(report.line(f"ms, {mode}, {args.threads}T", args.contenders), file=stream, flush=True)
    table: report.Table = {}
    for kernel in args.kernels:
        table[kernel.name] = race(parse(kernel), args.contenders, options, args.rounds)
        print(report.row_line(kernel.name, table[kernel.name]), file=stream, flush=True)
    print(*report.footer(table, args.contenders, ratios), sep="\n", file=stream)
    if args.markdown:
        args.markdown.write_text(report.markdown(table, args.contenders, ratios))
    if args.chart:
        args.chart.write_text(chart(table))
    if args.json:
        settings = {"mode": mode, "threads": args.threads, "target": args.target}
        print(json.dumps(settings | report.figures(table, ratios)))
    return int(any(r.status != "ok" for row in table.values() for c, r in row.items() if c.startswith("polyhex")))


if __name__ == "__main__":
    sys.exit(main())
