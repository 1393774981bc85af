"""Compiled modules on disk.

An entry is one file, which appears by a rename: a digest, a line of JSON, and the code. It is read into memory and
trusted only if it is ours alone to write, and if the digest is that of its key and contents. So no lock is needed,
and neither damage nor another user who can write the folder gets code run.
"""

import contextlib
import hashlib
import json
import os
import re
import stat
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

MOST_BYTES = 4 << 30
DIGEST_BYTES = 32
# An entry, or one whose writer has not finished.
OURS = re.compile(r"[0-9a-f]{64}\.polyhex(\.\w+)?")


class Entry(NamedTuple):
    facts: dict[str, Any]
    code: bytes


def folder() -> Path:
    if chosen := os.environ.get("POLYHEX_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "polyhex"


def digest(key: str, facts: bytes, code: bytes) -> bytes:
    total = hashlib.sha256(key.encode() + facts)
    total.update(code)
    return total.digest()


def load(key: str) -> Entry | None:
    def without_waiting(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    try:
        with open(folder() / f"{key}.polyhex", "rb", opener=without_waiting) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o022:
                return None
            recorded, facts = file.read(DIGEST_BYTES), file.readline()
            code = file.read(status.st_size)
            with contextlib.suppress(OSError):
                os.utime(file.fileno())
    except OSError:
        return None
    return Entry(json.loads(facts), code) if recorded == digest(key, facts, code) else None


def store(key: str, entry: Entry) -> None:
    """A cache that cannot be written costs time, and nothing else."""
    facts, place = json.dumps(entry.facts).encode() + b"\n", folder()
    try:
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(prefix=f"{key}.polyhex.", dir=place)
        try:
            with open(descriptor, "wb") as file:
                file.writelines([digest(key, facts, entry.code), facts, entry.code])
            os.replace(temporary, place / f"{key}.polyhex")
        except BaseException:
            Path(temporary).unlink(missing_ok=True)
            raise
        trim(place)
    except OSError as error:
        warnings.warn(f"polyhex cannot write its cache, which POLYHEX_CACHE can move: {error}", stacklevel=3)


def trim(place: Path) -> None:
    """Removes the entries that were used longest ago. Another process may be doing the same."""
    entries = []
    for name in filter(OURS.fullmatch, os.listdir(place)):
        with contextlib.suppress(OSError):
            status = (place / name).lstat()
            entries.append((status.st_mtime_ns, status.st_size, name))
    total = 0
    for _, size, name in sorted(entries, reverse=True):
        total += size
        if total > MOST_BYTES:
            with contextlib.suppress(OSError):
                (place / name).unlink()
