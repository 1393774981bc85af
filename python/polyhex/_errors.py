"""What polyhex says, and raises."""

from collections.abc import Iterable
from typing import NamedTuple


class Diagnostic(NamedTuple):
    """One message of the compiler. Lines and columns count from 1."""

    severity: str
    """One of "error", "warning", "remark" and "note"."""
    message: str
    text: str
    """As the command prints it, with the line of the source."""
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return self.text


class Error(Exception):
    """polyhex could not do what was asked."""


class CompileError(Error):
    """The source is wrong, or the compiler has failed. `diagnostics` has the places."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CheckError(Error):
    """A compiled function differs from its source, or could not be checked."""


def plain(severity: str, message: str) -> Diagnostic:
    """A diagnostic without a place."""
    return Diagnostic(severity, message, f"{severity}: {message}")
