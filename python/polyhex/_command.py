"""Runs the `polyhex` command of this package. All that uses LLVM happens there, and so cannot harm this process."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple, NoReturn

from ._errors import Diagnostic, plain

EXECUTABLE = Path(__file__).with_name("_tools") / "polyhex"


class Outcome(NamedTuple):
    status: int
    printed: str
    diagnostics: list[Diagnostic]


def run(
    words: Sequence[str | Path], *, folder: Path | None = None, stdin: bytes | IO[bytes] = b"", capture: bool = True
) -> Outcome:
    """Runs the command in `folder`. A failure is part of the outcome."""
    done = subprocess.run(
        [EXECUTABLE, *words],
        cwd=folder,
        env=os.environ | {"POLYHEX_DIAGNOSTICS": "json"},
        input=stdin if isinstance(stdin, bytes) else None,
        stdin=None if isinstance(stdin, bytes) else stdin,
        stdout=subprocess.PIPE if capture else None,
        stderr=subprocess.PIPE,
        check=False,
    )
    diagnostics = [read_diagnostic(line.decode(errors="replace")) for line in done.stderr.splitlines() if line]
    if done.returncode < 0:
        diagnostics.append(plain("error", f"the compiler crashed: {signal.strsignal(-done.returncode)}"))
    return Outcome(done.returncode, (done.stdout or b"").decode(errors="replace"), diagnostics)


def read_diagnostic(line: str) -> Diagnostic:
    """Errors in the flags, and LLVM's last words, are not JSON."""
    try:
        return Diagnostic(**json.loads(line))
    except (ValueError, TypeError):
        severity = "error" if line.startswith("error: ") else "note"
        return Diagnostic(severity, line.removeprefix(f"{severity}: "), line)


def main() -> NoReturn:
    """The `polyhex` command."""
    os.execv(EXECUTABLE, ["polyhex", *sys.argv[1:]])


def opt_main() -> NoReturn:
    """The `polyhex-opt` command."""
    os.execv(EXECUTABLE, ["polyhex-opt", *sys.argv[1:]])
