"""Makes functions of compiled code."""

import contextlib
import functools
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _command
from ._cache import Entry
from ._errors import Error
from ._native import Function, Library


def load(entry: Entry, target_flags: Sequence[str]) -> Library | Callable[[bytes], bytes] | str:
    """What a `Function` runs, or why there is none."""
    if refusal := entry.facts["refusal"]:
        return str(refusal).removeprefix("error: ")
    if entry.facts["emulated"]:
        return functools.partial(emulate, entry.code, target_flags)
    # The loader also knows a library by its name, so each gets a new one.
    with tempfile.TemporaryDirectory(prefix="polyhex") as folder:
        if entry.descriptor is not None:
            link = Path(folder, "cached.so")
            link.symlink_to(f"/proc/self/fd/{entry.descriptor}")
            with contextlib.suppress(OSError):
                return Library(link, alone=entry.facts["has_state"])
        # A copy has globals of its own, and also serves if the cache's folder forbids execution.
        path = Path(folder, "module.so")
        path.write_bytes(entry.code)
        try:
            return Library(path, alone=False)
        except OSError as error:
            return str(error).removeprefix(f"{path}: ")


def emulate(program: bytes | memoryview, target_flags: Sequence[str], request: bytes) -> bytes:
    with tempfile.NamedTemporaryFile(prefix="polyhex") as code, tempfile.TemporaryFile() as exchange:
        code.write(program)
        code.flush()
        exchange.write(request)
        exchange.seek(0)
        done = _command.run(["binding", "emulate", code.name, *target_flags], stdin=exchange, capture=False)
        said = "\n".join(diagnostic.message for diagnostic in done.diagnostics)
        if done.status:
            raise Error(said or f"the emulated program ended with status {done.status}")
        if said:
            print(said, file=sys.stderr)
        exchange.seek(len(request))
        return exchange.read()


def function(description: Mapping[str, Any], code: Library | Callable[[bytes], bytes] | str) -> Function:
    if "refusal" in description or isinstance(code, str):
        raise Error(f"cannot call {description['name']}: {description.get('refusal', code)}")
    named = {
        part: [it | {"name": it["name"] or f"arg{at}"} for at, it in enumerate(description[part])]
        for part in ("arguments", "results")
    }
    return Function({**description, **named}, code)
