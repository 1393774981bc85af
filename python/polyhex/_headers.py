"""What a C file becomes with its headers, and all the files that could change that."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import _command, _memo
from ._errors import CompileError

# These choose clang, or its folders.
VARIABLES = ("PATH", "POLYHEX_CLANG", "CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "CLANG_NO_DEFAULT_CONFIG")
# Clang searches more folders once a C library or a GCC has appeared in one of these.
TOOLCHAINS = ("/usr", "/usr/include", "/usr/lib/gcc", "/usr/lib/gcc-cross")
# An answer that starts with this does not cover all that the file reads.
INCOMPLETE = "incomplete "

NAME = r'(<[^>\n]*>|"[^"\n]*")'
INCLUDE = rf"(?m)^#\w+ {NAME} /\* clang -E -dI \*/"
# A test for a file. Its name is missing if a macro supplies it.
PROBE = rf"__has_(?:include|include_next|embed)\b(?:\s*\(\s*{NAME})?"
NO_PROBE = r"(?:#\s*ifn?def|#\s*define|\bdefined)[ \t(]+__has_\w+"
# In a macro, the words between angle brackets are replaced too.
PROBE_IN_MACRO = r"(?:#\s*define|^-D).*__has_(?:include|embed)\w*\s*\(\s*<"
ASSEMBLER_INCLUDE = r'(?i)\.(?:incbin|include)(?:\s|\\t)*\\?"'


class Expansion(NamedTuple):
    text: str
    clang: str
    files: list[str]
    """Those that were read."""
    folders: list[str]
    """Those that are searched."""
    absent_folders: list[str]


def digest(words: Sequence[str], folder: Path | None, machine: object) -> str:
    """Of the preprocessor's output for the command line `words`, which runs only if a file may have changed."""

    def find(watch: _memo.Watch) -> str:
        found = expand(words, folder)
        watch_inputs(watch, found, words, folder)
        # The files were not known before the first run, so only a second one comes after their stamps.
        if watch.is_reliable and (again := expand(words, folder)) != found:
            found, watch.is_reliable = again, False
        key = hashlib.sha256(os.fsencode(f"{found.clang} {watch.stamps.get(found.clang)}\n{found.text}")).hexdigest()
        return INCOMPLETE + key if re.search(ASSEMBLER_INCLUDE, found.text) else key

    settings = [os.environ.get(name) for name in VARIABLES]
    return _memo.remembered(["headers", words, str(folder), settings, machine], find)


def expand(words: Sequence[str], folder: Path | None) -> Expansion:
    with tempfile.TemporaryDirectory(prefix="polyhex") as into:
        done = _command.run(["binding", "expand", "--into", into, *words], folder=folder)
        if done.status:
            raise CompileError(done.diagnostics)
        text, report, rule = (os.fsdecode(Path(into, name).read_bytes()) for name in ("text", "report", "rule"))
    names = re.findall(r"(?:\\ |\S)+", rule.replace("\\\n", " "))[1:]
    listed = report.partition("search starts here:\n")[2].partition("End of search list.")[0]
    return Expansion(
        text,
        clang=report.partition("\n")[0],
        files=[re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names],
        folders=re.findall(r"(?m)^ (.*)$", listed),
        absent_folders=re.findall(r'(?m)^ignoring (?:nonexistent|duplicate) directory "(.*)"$', report),
    )


def watch_inputs(watch: _memo.Watch, found: Expansion, words: Sequence[str], folder: Path | None) -> None:
    """Adds the files that were read, and each place where a new one would be found."""

    def located(paths: Iterable[str]) -> list[str]:
        return [os.path.join(folder or "", path) for path in paths]

    files, folders = located(found.files), located(found.folders)
    # Its configuration files lie beside it.
    programs = [found.clang, os.path.dirname(os.path.realpath(found.clang))]
    for path in [*programs, *files, *located(found.absent_folders), *TOOLCHAINS]:
        watch.add(path)
    for entry in filter(os.path.isabs, os.get_exec_path()):
        watch.add(os.path.join(entry, os.environ.get("POLYHEX_CLANG", "clang")))
    # Or clang's lists were misread.
    if not (files and all(map(os.path.isfile, files)) and folders and all(map(os.path.isdir, folders))):
        watch.is_reliable = False
        return
    sources = [*words, *(os.fsdecode(Path(path).read_bytes()) for path in files)]
    names = {*re.findall(INCLUDE, found.text), *(name for source in sources for name in probes(source))}
    watch.is_reliable &= "" not in names
    beside = {os.path.dirname(path) for path in files} | {os.fspath(folder or "")}
    for name in filter(None, names):
        for place in [*folders, *(beside if name.startswith('"') else ())]:
            watch.add(os.path.join(place, name[1:-1]))


def probes(source: str) -> Iterator[str]:
    """The names that `__has_include` may look for, of which clang tells nothing. One that is not known is empty."""
    joined = re.sub(r"\\[ \t]*\r?\n", "", source)
    if "__has_include" in joined or "__has_embed" in joined:
        yield from re.findall(PROBE, re.sub(NO_PROBE, "", joined))
        if re.search(PROBE_IN_MACRO, joined):
            yield ""
