#!/usr/bin/env python3
"""Compiles random C programs with polyhex and with `clang -O0`, and compares what they print."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from c_programs import program
from toolchain import HERE, LLVM, POLYHEX

CC_FLAGS = [["-O2"], ["-O3", "-march=native"], ["-O2", "-march=native", "-g", "-fPIC"], ["-O2", "-fwrapv"]]
"""With `--target cc`, the seeds take turns."""
SECONDS = 120
CSMITH_SECONDS = 1
"""Some of Csmith's programs never end."""


def source_of(generator: str, seed: int, kernels: int, folder: Path) -> str:
    if generator == "nests":
        return program(seed, kernels)
    command = ["csmith", "--seed", str(seed), "--no-packed-struct", "--max-funcs", str(3 * kernels)]
    command += ["--no-volatiles", "--no-jumps"] * (seed % 2)
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=folder).stdout


def run(command: list[str], seconds: int) -> subprocess.CompletedProcess[str]:
    # Otherwise most of these small nests would be left to clang.
    environment = os.environ | {"POLYHEX_TAKE_ALL": "1"}
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=seconds, env=environment, check=False)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "it does not end")


def outcome(path: Path, target: str, seed: int, optimizes: bool, seconds: int) -> subprocess.CompletedProcess[str]:
    includes = ["-I", str(HERE), "-I", "/usr/include/csmith"]
    level = [] if optimizes else ["-O0"]
    if target != "cc":
        return run([*POLYHEX, "run", str(path), "--target", target, *includes, *level], SECONDS)
    executable = str(path.with_suffix(""))
    flags = [*CC_FLAGS[seed % len(CC_FLAGS)], *level, "-w", *includes]
    compiler = [*POLYHEX, "cc"] if optimizes else [str(LLVM / "bin" / "clang")]
    built = run([*compiler, *flags, str(path), "-o", executable], SECONDS)
    return built if built.returncode or "internal error" in built.stderr else run([executable], seconds)


def judge(generator: str, target: str, seed: int, kernels: int, folder: Path) -> str:
    path = folder / f"{generator}-{seed}.c"
    path.write_text(source_of(generator, seed, kernels, folder))
    expected = outcome(path, target, seed, False, CSMITH_SECONDS if generator == "csmith" else SECONDS)
    if expected.returncode:
        return "skipped" if generator == "csmith" else f"the reference fails: {expected.stderr[-300:]}"
    found = outcome(path, target, seed, True, SECONDS)
    if found.returncode or "internal error" in found.stderr:
        said = [line for line in found.stderr.splitlines() if "error" in line or "panicked" in line]
        return f"fails with status {found.returncode}: {' '.join(said)[:300]}"
    lines = zip(expected.stdout.splitlines(), [*found.stdout.splitlines(), ""], strict=False)
    return next((f"differs at line {number}" for number, (a, b) in enumerate(lines, 1) if a != b), "ok")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator", choices=["nests", "csmith"], default="nests")
    parser.add_argument("--target", default="cc", help="`cc` for `polyhex cc`, or a target of `polyhex run`")
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument(
        "--kernels", type=int, default=3, help="in each program; Csmith's have three functions for each"
    )
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the programs that fail")
    arguments = parser.parse_args()

    def test(seed: int) -> str:
        with tempfile.TemporaryDirectory() as folder:
            verdict = judge(arguments.generator, arguments.target, seed, arguments.kernels, Path(folder))
            if verdict in ("ok", "skipped"):
                return verdict
            print(f"seed {seed}: {verdict}", flush=True)
            if arguments.keep:
                arguments.keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(Path(folder) / f"{arguments.generator}-{seed}.c", arguments.keep)
            return "wrong"

    with ThreadPoolExecutor(arguments.jobs) as pool:
        tally = Counter(pool.map(test, range(arguments.seed, arguments.seed + arguments.count)))
    print(", ".join(f"{tally[verdict]} {verdict}" for verdict in ("ok", "wrong", "skipped")))
    return int(tally["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
