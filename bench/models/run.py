#!/usr/bin/env python3
"""Times whole models compiled by polyhex against onnxruntime. See docs/model-performance.md."""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")  # read when the libraries load

import core
import machine
import others
import report
from importer import imported
from measure import Options, measure

POLYHEX = os.environ.get("POLYHEX", str(Path(__file__).parents[2] / "target/release/polyhex"))
SETS = {"core": core.MODELS, "dynamic": [core.minilm_dynamic], "others": others.MODELS}
MODELS = {make.__name__: make for models in SETS.values() for make in models}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="core")
    parser.add_argument("--only", metavar="A,B", help="run these models, of any set")
    parser.add_argument("--strict", action="store_true", help="compile without --fast-math")
    parser.add_argument("--threads", type=int, default=1, help="for both polyhex and onnxruntime")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--json", action="store_true", help="print JSON, and the table on standard error")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the table as Markdown")
    parser.add_argument("--import-only", action="store_true", help="print the path of each model's MLIR, and stop")
    args = parser.parse_args()

    names = args.only.split(",") if args.only else [make.__name__ for make in SETS[args.set]]
    if unknown := [name for name in names if name not in MODELS]:
        parser.error(f"no model {', '.join(unknown)}; there are {', '.join(MODELS)}")
    if min(args.threads, args.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    if args.import_only:
        for name in names:
            print(imported(name, MODELS[name]()) / "m.mlir", flush=True)
        return 0
    if not (polyhex := shutil.which(POLYHEX)):
        parser.error(f"no {POLYHEX}: run ./x build, or set POLYHEX")
    options = Options(polyhex, fast=not args.strict, threads=args.threads, rounds=args.rounds)

    table = sys.stderr if args.json else sys.stdout
    print(report.line("model", list(report.COLUMNS)), file=table, flush=True)
    results = {}
    for name in names:
        results[name] = result = measure(name, MODELS[name], options)
        failure = f"  FAILED {result.failure}" if result.failure else ""
        print(report.line(name, report.cells(result)) + failure, file=table, flush=True)
    summary = report.summarize(results)
    print(f"geomean {report.cell(summary['geomean'], '.3f')}, worst {report.cell(summary['worst'], '.3f')}", file=table)
    peaks = ", ".join(f"{machine.peak(element) / 1e9:.0f} in {element}" for element in ("f32", "int8"))
    print(f"peak of a core, in 10^9 multiply-adds a second: {peaks}", file=table)
    if args.markdown:
        args.markdown.write_text(report.markdown(results))
    if args.json:
        print(json.dumps(summary))
    return int(summary["geomean"] is None)


if __name__ == "__main__":
    sys.exit(main())
