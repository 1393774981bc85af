"""`compile`, and what it returns."""

import html
import json
import operator
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _cache, _command, _loading, _machine
from ._errors import CheckError, CompileError, Diagnostic, Error
from ._native import Function
from ._source import CFile, File, Source, Text

SUFFIXES = (".mlir", ".mlirbc", ".c", ".onnx")


def compile(
    source: str | os.PathLike[str],
    *,
    target: str = "host",
    fast_math: bool = False,
    threads: int = 1,
    hvx_length: int = 128,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    defines: Mapping[str, object] | None = None,
    dims: Mapping[str, int] | None = None,
) -> "Module":
    """Compiles a source, or finds it in the cache.

    Args:
        source: The path of a `.mlir`, `.c` or `.onnx` file, or MLIR text.
        target: "host", "x86-64-v3", "aarch64", "hexagon-v66" or another target of the `polyhex` command.
        fast_math: Lets floats be reassociated and fused, which changes their last bits.
        threads: How many threads run parallel loops. 0 means all cores.
        hvx_length: The bytes in an HVX vector, 64 or 128.
        include_dirs: For C, the folders of its headers.
        defines: For C, macros and their values.
        dims: For ONNX, sizes for named dimensions. The others stay open.

    Raises:
        CompileError: With the diagnostics and their places.
    """
    target_flags = [f"--target={target}", f"--hvx-length={operator.index(hvx_length)}"]
    flags = [*target_flags, f"--threads={operator.index(threads)}", *(["--fast-math"] if fast_math else [])]
    job = Job(choose_source(source, include_dirs, defines or {}, dims or {}), target, flags)
    entry = _cache.load(job.key)
    if not entry or not job.source.is_current(entry.facts):
        entry = job.build()
        # A refusal may end when a tool is installed.
        if not entry.facts["refusal"] and job.source.is_cacheable:
            _cache.store(job.key, entry)
    module = Module(job, entry, target_flags)
    for text in [str(it) for it in module.diagnostics if it.severity == "warning"] + entry.facts["caveats"]:
        warnings.warn(text, stacklevel=2)
    return module


def choose_source(
    given: str | os.PathLike[str],
    include_dirs: Sequence[str | os.PathLike[str]],
    defines: Mapping[str, object],
    dims: Mapping[str, int],
) -> Source:
    # No MLIR is a single word.
    is_text = isinstance(given, str) and ("\n" in given or len(given.split()) != 1 and not given.endswith(SUFFIXES))
    suffix = "" if is_text else Path(given).suffix
    if (include_dirs or defines) and suffix != ".c":
        raise ValueError("include_dirs and defines are for a .c file")
    if dims and suffix != ".onnx":
        raise ValueError("dims is for an .onnx file")
    if is_text:
        return Text(str(given))
    path = Path(given)
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if suffix == ".onnx":
        from ._onnx import Model  # not at the top, so that only a model pays for its import

        return Model(path, dims)
    return CFile(path, include_dirs, defines) if suffix == ".c" else File(path)


class Job:
    """A source with its options."""

    def __init__(self, source: Source, target: str, flags: Sequence[str]) -> None:
        self.source, self.target, self.flags, self.machine = source, target, flags, _machine.identity(target)
        self.identity = source.identity(flags, self.machine)
        self.key = _cache.key_of([self.identity, flags, self.machine])

    def refuse_changes(self, facts: Mapping[str, Any]) -> None:
        if self.source.identity(self.flags, self.machine) != self.identity or not self.source.is_current(facts):
            raise Error(f"{self.source.name} has changed: compile it again")

    def run(self, *words: str | Path, may_fail: bool = False) -> _command.Outcome:
        """Runs a subcommand. With `may_fail`, a failure that has printed its findings is returned."""
        given = self.source.input()
        done = _command.run([*words, *self.flags, *given.words], folder=given.folder, stdin=given.text)
        has_findings = done.printed and not any(it.severity == "error" for it in done.diagnostics)
        if done.status and not (may_fail and has_findings):
            raise CompileError(done.diagnostics)
        return done

    def build(self) -> _cache.Entry:
        with tempfile.TemporaryDirectory(prefix="polyhex") as folder:
            code, description = Path(folder, "code"), Path(folder, "description")
            done = self.run("binding", "build", "--code", code, "--description", description)
            entry = _cache.Entry(json.loads(description.read_bytes()), code.read_bytes())
        entry.facts["diagnostics"] = done.diagnostics
        self.source.annotate(entry.facts)
        # Or the old source's key would get the new one's code.
        self.refuse_changes(entry.facts)
        return entry


class Explanation:
    """What was done to each loop, or what stopped it. It prints as text, and shows as a page in a notebook."""

    def __init__(self, text: str, page: str) -> None:
        self.text = text
        self.html = page

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # In a frame, the page's styles stay out of the notebook.
        return f'<iframe sandbox style="width:100%;height:40em;border:0" srcdoc="{html.escape(self.html)}"></iframe>'


class Module:
    """Compiled code. Each public function is an attribute, and `module["name"]` serves for any name."""

    functions: tuple[str, ...]
    """The names of the public functions."""
    diagnostics: tuple[Diagnostic, ...]
    """Warnings, and remarks on what was left as written."""

    def __init__(self, job: Job, entry: _cache.Entry, target_flags: Sequence[str]) -> None:
        self._job, self._facts, self._code = job, entry.facts, _loading.load(entry, target_flags)
        self._descriptions = {function["name"]: function for function in entry.facts["functions"]}
        self._loaded: dict[str, Function] = {}
        self.functions = tuple(self._descriptions)
        self.diagnostics = tuple(Diagnostic(*fields) for fields in entry.facts["diagnostics"])

    def __getitem__(self, name: str) -> Function:
        if name not in self._loaded:
            self._loaded.setdefault(name, _loading.function(self._descriptions[name], self._code))
        return self._loaded[name]

    def __getattr__(self, name: str) -> Function:
        functions = vars(self).get("functions", ())
        if name not in functions:
            raise AttributeError(f"there is no public function {name!r}; there are: {', '.join(functions)}")
        vars(self)[name] = self[name]
        return self[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.functions})

    def __repr__(self) -> str:
        return f"<polyhex.Module {self._job.source.name} for {self._job.target}: {', '.join(self.functions)}>"

    def check(
        self,
        function: str | None = None,
        *,
        size: int | None = None,
        arguments: Mapping[int, float | Sequence[int]] | None = None,
        rounds: int | None = None,
        seed: int | None = None,
    ) -> str:
        """Compares each function with what its source means, on made-up data, and returns the report.

        Args:
            function: Only this one.
            size: The value of each run-time size.
            arguments: By its position, the value of a scalar or the shape of an array.
            rounds: How many data sets to try.
            seed: The seed of the first.

        Raises:
            CheckError: If a function differs, or cannot be checked.
        """
        flags = trial_flags(arguments, function=function, size=size, rounds=rounds, seed=seed)
        done = self._run("check", *flags, may_fail=True)
        if done.status:
            raise CheckError(done.printed.rstrip())
        return done.printed.rstrip()

    def bench(
        self,
        function: str | None = None,
        *,
        size: int | None = None,
        arguments: Mapping[int, float | Sequence[int]] | None = None,
        milliseconds: int | None = None,
    ) -> dict[str, Any]:
        """Measures each function beside -O0 and LLVM alone, and returns the JSON of `polyhex bench`.

        The unit is nanoseconds, or packets on Hexagon. Each call is repeated for `milliseconds`. The other
        parameters are those of `check`.
        """
        flags = trial_flags(arguments, function=function, size=size, milliseconds=milliseconds)
        measured: dict[str, Any] = json.loads(self._run("bench", "--json", *flags).printed)
        return measured

    def explain(self) -> Explanation:
        """Says what was done to each loop, or what stopped it."""
        with tempfile.TemporaryDirectory(prefix="polyhex") as folder:
            page = Path(folder, "page.html")
            return Explanation(self._run("explain", "--html", page).printed, page.read_text(encoding="utf-8"))

    def save(
        self, path: str | os.PathLike[str], header: str | os.PathLike[str] | None = None, *, scratch: bool = False
    ) -> None:
        """Writes an object file, or a shared library if `path` ends in `.so`, and a C header if one is named.

        `scratch` adds the entries that take their memory from the caller.
        """
        flags = ["--header", str(Path(header).absolute())] if header else []
        self._run("compile", "-o", Path(path).absolute(), *flags, *(["--scratch"] if scratch else []))

    def _run(self, *words: str | Path, may_fail: bool = False) -> _command.Outcome:
        self._job.refuse_changes(self._facts)
        return self._job.run(*words, may_fail=may_fail)


def trial_flags(arguments: Mapping[int, float | Sequence[int]] | None, **options: object) -> list[str]:
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    for position, value in (arguments or {}).items():
        flags.append(f"--arg={position}={'x'.join(map(str, value)) if isinstance(value, Sequence) else value}")
    return flags
