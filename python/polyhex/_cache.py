"""Compiled modules on disk, and notes that save work in finding them.

An entry is one file, which appears by a rename and is never written again: the code, JSON, the size of that, and a
digest. It is trusted only if it is ours alone to write, and if the digest is that of its key and contents. So no lock
is needed, and neither damage nor another user who can write the folder gets code run.

A small entry is read and hashed each time. A large one is mapped, and hashed only once for each stamp that it has.
"""

import contextlib
import hashlib
import json
import mmap
import os
import re
import stat
import struct
import tempfile
import time
import warnings
import weakref
from pathlib import Path
from typing import Any

from . import _stamps

MOST_BYTES = 4 << 30
# Hashing less takes a few milliseconds.
LARGE_BYTES = 1 << 20
TRAILER = struct.Struct("<Q32s")
# An entry, or one whose writer has not finished.
OURS = re.compile(r"[0-9a-f]{64}\.polyhex(\.\w+)?")


class Entry:
    def __init__(self, facts: dict[str, Any], code: bytes | memoryview, descriptor: int | None = None) -> None:
        """`descriptor` is that of an open file that starts with the code. The entry keeps a copy of it."""
        self.facts, self.code, self.descriptor = facts, code, descriptor
        if descriptor is not None:
            self.descriptor = os.dup(descriptor)
            weakref.finalize(self, os.close, self.descriptor)


def folder() -> Path:
    if chosen := os.environ.get("POLYHEX_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "polyhex"


def key_of(data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()


def digest(key: str, code: bytes | memoryview, facts: bytes) -> bytes:
    total = hashlib.sha256(key_of([key, len(code)]).encode() + facts)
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
            if status.st_size >= LARGE_BYTES:
                return map_large(key, file.fileno(), _stamps.of_status(status))
            return unpack(key, memoryview(file.read()))
    except (OSError, ValueError):
        return None


def unpack(key: str, whole: memoryview, descriptor: int | None = None, *, is_verified: bool = False) -> Entry | None:
    if (end := len(whole) - TRAILER.size) < 0:
        return None
    size, recorded = TRAILER.unpack(whole[end:])
    if size > end:
        return None
    code, facts = whole[: end - size], bytes(whole[end - size : end])
    return Entry(json.loads(facts), code, descriptor) if is_verified or recorded == digest(key, code, facts) else None


def map_large(key: str, descriptor: int, stamp: list[int]) -> Entry | None:
    whole = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
    proof, is_settled = key_of(["verified", key, stamp]), _stamps.is_settled(stamp, may_be_written=False)
    is_verified = load(proof) is not None
    entry = unpack(key, whole, descriptor, is_verified=is_verified)
    if entry and is_settled and not is_verified:
        # Or a crash could keep the proof, and lose the code.
        os.fsync(descriptor)
        note(proof, {})
    return entry


def write(key: str, entry: Entry) -> None:
    facts, place = json.dumps(entry.facts).encode(), folder()
    place.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(prefix=f"{key}.polyhex.", dir=place)
    try:
        with open(descriptor, "wb") as file:
            file.writelines([entry.code, facts, TRAILER.pack(len(facts), digest(key, entry.code, facts))])
        os.replace(temporary, place / f"{key}.polyhex")
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def note(key: str, facts: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):
        write(key, Entry(facts, b""))


def store(key: str, entry: Entry) -> None:
    """A cache that cannot be written costs time, and nothing else."""
    try:
        write(key, entry)
        trim(folder())
    except OSError as error:
        warnings.warn(f"polyhex cannot write its cache, which POLYHEX_CACHE can move: {error}", stacklevel=3)
    if len(entry.code) >= LARGE_BYTES:
        # Verifies it now, so that the first to use it need not.
        time.sleep(_stamps.TICK_NS / 1e9)
        load(key)


def trim(place: Path) -> None:
    """Removes the entries that were used longest ago. Another process may be doing the same."""
    entries = []
    for name in filter(OURS.fullmatch, os.listdir(place)):
        with contextlib.suppress(OSError):
            status = (place / name).lstat()
            # Touching an entry would change its stamp. Linux updates this time daily, which does not.
            entries.append((status.st_atime_ns, status.st_size, name))
    total = 0
    for _, size, name in sorted(entries, reverse=True):
        total += size
        if total > MOST_BYTES:
            with contextlib.suppress(OSError):
                (place / name).unlink()
