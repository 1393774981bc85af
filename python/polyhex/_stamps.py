"""A file's status as a sign of its contents, so that they need not be read again."""

import os
import time

# A file system's clock is coarser than ours: a tick of the kernel, or up to two seconds if it keeps no fractions.
TICK_NS = 30_000_000
COARSE_TICK_NS = 2_100_000_000
# A write stamps the file when it starts, and may take this long.
WRITING_NS_PER_BYTE = 10

Stamp = list[int] | None


def of_status(status: os.stat_result) -> list[int]:
    """Unlike the time of modification, the time of change cannot be set back."""
    return [status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def of_path(path: str | os.PathLike[str]) -> Stamp:
    """None if nothing is there."""
    try:
        return of_status(os.stat(path))
    except OSError:
        return None


def is_settled(stamp: Stamp, *, may_be_written: bool = True) -> bool:
    """Whether it is old enough that any later change of the file is sure to change it."""
    if stamp is None:
        return True
    *_, size, _, changed = stamp
    tick = TICK_NS if changed % 10**9 else COARSE_TICK_NS
    return time.time_ns() - changed > tick + (size * WRITING_NS_PER_BYTE if may_be_written else 0)
