"""The kinds of source: how each is handed to the command, and how a change in it shows."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _headers
from ._memo import file_digest


class Input(NamedTuple):
    """The end of a command line, with the folder and the standard input that it needs."""

    words: list[str]
    folder: Path | None = None
    text: bytes = b""


class Source:
    name: str
    is_cacheable = True
    """False if `identity` has found that it cannot see every change."""

    def identity(self, flags: Sequence[str], machine: object) -> object:
        """Data for JSON that changes whenever the source does."""
        raise NotImplementedError

    def input(self) -> Input:
        raise NotImplementedError

    def annotate(self, facts: dict[str, Any]) -> None:
        """Adds to the compiler's description what only the source knows."""

    def is_current(self, facts: Mapping[str, Any]) -> bool:
        """Whether the files that only `annotate` knew of are still the same."""
        return True


class Text(Source):
    name = "<stdin>"

    def __init__(self, text: str) -> None:
        self.text = text.encode()

    def identity(self, flags: Sequence[str], machine: object) -> object:
        return hashlib.sha256(self.text).hexdigest()

    def input(self) -> Input:
        return Input(["-"], text=self.text)


class File(Source):
    """Diagnostics name it as it was given, so the command runs in the folder of that time."""

    def __init__(self, path: Path) -> None:
        self.name = f"./{path}" if str(path).startswith("-") else str(path)
        self.folder = None if path.is_absolute() else Path.cwd()
        self.path = path.absolute()

    def identity(self, flags: Sequence[str], machine: object) -> object:
        return [self.name, file_digest(self.path)]

    def input(self) -> Input:
        return Input([self.name], self.folder)


class CFile(File):
    def __init__(
        self, path: Path, include_dirs: Sequence[str | os.PathLike[str]], defines: Mapping[str, object]
    ) -> None:
        super().__init__(path)
        if isinstance(include_dirs, str):
            raise TypeError("include_dirs must be a list of folders")
        self.words = [f"-I{Path(folder).absolute()}" for folder in include_dirs]
        self.words += [f"-D{name}={value}" for name, value in defines.items()]

    def identity(self, flags: Sequence[str], machine: object) -> object:
        expanded = _headers.digest([*flags, *self.input().words], self.folder, machine)
        self.is_cacheable = not expanded.startswith(_headers.INCOMPLETE)
        return [super().identity(flags, machine), self.words, expanded]

    def input(self) -> Input:
        return Input([*self.words, self.name], self.folder)
