"""Run the commands that make a shared object, measure them, and cache the result."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from kernel import Array

LLVM = Path(os.environ.get("LLVM_PREFIX", "/usr/lib/llvm-22"))
CLANG = str(LLVM / "bin/clang")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "polyhex-bench-cpu"
COMPILE_TIMEOUT = 120
MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[2:], timeout=int(sys.argv[1]))
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status != 0)
"""

# A shared object, or what makes a call of Python out of a kernel's arrays.
Library = Path | Callable[[dict[str, Array]], Callable[[], Any]]


class Failure(Exception):
    """A contender has no time for a kernel: `status` goes in the table, the text below it."""

    def __init__(self, status: str, detail: str = "") -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail


@dataclass(frozen=True)
class Options:
    fast: bool
    threads: int
    target: str  # as polyhex names it

    @property
    def cpu(self) -> str:
        """The target, as C compilers name it."""
        return "native" if self.target == "host" else self.target


@dataclass(frozen=True)
class Recipe:
    """Commands that turn `sources` into k.o, and what else the link needs."""

    sources: dict[str, str]
    commands: list[list[str]]
    link: tuple[str, ...] = ()
    cached: bool = True
    key: str = ""  # stands for the recipe in the cache, if the text does not say all


@dataclass(frozen=True)
class Build:
    library: Library
    compile_seconds: float | None = None  # CPU time, without the link
    compile_megabytes: float | None = None  # peak resident memory


@cache
def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def build(recipe: Recipe, scratch: Path) -> Build:
    """Build under `scratch`. A cached recipe is keyed by its text, its tools and this CPU."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    tools = [command[0] for command in recipe.commands]
    if absent := [tool for tool in tools if not shutil.which(tool)]:
        raise Failure("missing", absent[0])
    if not recipe.cached:
        return Build(folder / "k.so", *compile_and_link(recipe, folder))
    features = output(CLANG, "-march=native", "-dM", "-E", "-xc", os.devnull)
    entry = CACHE / digest(recipe.key or recipe, features, [output(tool, "--version") for tool in tools])
    library, record = entry.with_suffix(".so"), entry.with_suffix(".json")
    if not record.exists():
        cost = compile_and_link(recipe, folder)
        CACHE.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / "k.so", library)
        record.write_text(json.dumps(cost))
    return Build(library, *json.loads(record.read_text()))


def compile_and_link(recipe: Recipe, folder: Path) -> tuple[float, float]:
    for name, text in recipe.sources.items():
        (folder / name).write_text(text)
    costs = [execute(command, folder) for command in recipe.commands]
    libraries = [f"-L{LLVM}/lib", f"-Wl,-rpath,{LLVM}/lib", "-Wl,-z,defs", "-lomp", "-lm"]
    execute([CLANG, "-shared", "-fPIC", "k.o", *recipe.link, *libraries, "-o", "k.so"], folder)
    return sum(seconds for seconds, _ in costs), max(megabytes for _, megabytes in costs)


def execute(command: list[str], folder: Path) -> tuple[float, float]:
    """Run one build step. Returns its CPU seconds and its peak megabytes."""
    tool = Path(command[0]).name
    # A child's peak memory starts at its parent's, so a small process goes between us and it.
    measured = [sys.executable, "-S", "-c", MEASURE, str(COMPILE_TIMEOUT), *command]
    done = subprocess.run(measured, check=False, cwd=folder, capture_output=True, errors="replace")
    if done.returncode:
        first_line = done.stderr.strip().partition("\n")[0][:200]
        raise Failure("NO-BUILD", f"{tool} failed or ran past {COMPILE_TIMEOUT} s: {first_line}")
    seconds, kilobytes = map(float, done.stdout.split()[-2:])
    return seconds, kilobytes / 1024
