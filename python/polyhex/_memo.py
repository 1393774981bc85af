"""Answers that take long to find, remembered in the cache for as long as the files behind them keep their stamps."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from . import _cache, _stamps


class Watch:
    """The files that an answer depends on, and those that must stay absent. Each is added before it is read."""

    def __init__(self) -> None:
        self.stamps: dict[str, _stamps.Stamp] = {}
        self.is_reliable = True

    def add(self, path: str) -> bool:
        """Returns whether something is there."""
        if path not in self.stamps:
            self.stamps[path] = _stamps.of_path(path)
            self.is_reliable &= _stamps.is_settled(self.stamps[path])
        return self.stamps[path] is not None


def remembered(question: object, find: Callable[[Watch], str]) -> str:
    key = _cache.key_of(question)
    known = _cache.load(key)
    if known and all(_stamps.of_path(path) == stamp for path, stamp in known.facts["stamps"].items()):
        return str(known.facts["answer"])
    watch = Watch()
    answer = find(watch)
    if watch.is_reliable:
        _cache.note(key, {"answer": answer, "stamps": watch.stamps})
    return answer


def file_digest(path: Path) -> str:
    def read(watch: Watch | None = None) -> str:
        if watch:
            watch.add(str(path))
        with open(path, "rb") as file:
            if watch:
                # Only a clean page of a mapped file stamps it when it is written.
                with contextlib.suppress(OSError):
                    os.fdatasync(file)
            return hashlib.file_digest(file, "sha256").hexdigest()

    return read() if path.stat().st_size < _cache.LARGE_BYTES else remembered(["digest", str(path)], read)
