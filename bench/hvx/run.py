"""Counts the Hexagon packets that each contender's code executes on each kernel and pipeline."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True

import page
import report
from chart import chart
from contenders import CONTENDERS, MODES, evaluate
from emit_c import emit_c
from emit_mlir import emit_mlir
from kernels import choose
from lang import Kernel


def parse_arguments() -> tuple[argparse.Namespace, dict[str, list[Kernel]]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="NAMES", help="just these kernels or suites, with commas between")
    parser.add_argument("--contenders", default=",".join(CONTENDERS[:-1]), help="default: %(default)s; also from-c")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="kernels measured at once")
    parser.add_argument("--costs", action="store_true", help="also count what packets hide, and time the compiler")
    parser.add_argument("--emit", metavar="DIR", type=Path, help="write the MLIR and C there, and stop")
    parser.add_argument("--svg", metavar="FILE", type=Path, help="also draw the results as a chart")
    parser.add_argument("--page", metavar="FILE", type=Path, help="put the results into this page, and keep its others")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON, with the recipes that failed")
    form.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    args = parser.parse_args()

    args.contenders = list(dict.fromkeys(args.contenders.split(",")))
    if unknown := [name for name in args.contenders if name not in CONTENDERS]:
        parser.error(f"no contender {unknown[0]!r}; choose from {', '.join(CONTENDERS)}")
    if args.svg and not args.page and "halide" not in args.contenders:
        parser.error("the chart needs halide among the contenders, or --page")
    try:
        return args, choose(args.only)
    except ValueError as error:
        parser.error(str(error))


def emit(kernel: Kernel, folder: Path) -> None:
    """Writes the kernel as stated, and a pipeline's other modes in a folder for each."""
    for mode in MODES.values() if kernel.is_pipeline else [kernel.mode]:
        place = folder if mode == kernel.mode else folder / mode
        place.mkdir(parents=True, exist_ok=True)
        (place / f"{kernel.name}.mlir").write_text(emit_mlir(kernel.in_mode(mode)))
    (folder / f"{kernel.name}.c").write_text(emit_c(kernel))


def main() -> int:
    args, suites = parse_arguments()
    if args.emit:
        for kernel in (kernel for kernels in suites.values() for kernel in kernels):
            emit(kernel, args.emit)
        return 0

    costs = args.costs or bool(args.page)

    def measure(kernel: Kernel) -> report.Row:
        return report.Row(kernel, {name: evaluate(name, kernel, costs) for name in args.contenders})

    with ThreadPoolExecutor(args.jobs) as pool:
        tables = {name: list(pool.map(measure, kernels)) for name, kernels in suites.items()}
    print(report.as_json(tables) if args.json else report.as_text(tables, args.markdown, costs))
    ours = [result for rows in tables.values() for row in rows for name, result in row.results.items() if name in MODES]
    if args.page:
        tables = page.update(args.page, tables)
    if args.svg:
        args.svg.write_text(chart(tables))
    return int(any(result.failed for result in ours))


if __name__ == "__main__":
    sys.exit(main())
