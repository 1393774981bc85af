"""Measures what this machine can do at best: multiply-adds, and reading."""

import ctypes
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from worker import aligned, best_time

SECONDS = 0.15
ROUNDS = 200_000  # a call of about a millisecond


@cache
def loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as temporary:
        library = Path(temporary) / "machine.so"
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, Path(__file__).with_suffix(".c"), "-o", library], check=True)
        return ctypes.CDLL(str(library))


@cache
def peak(element: str) -> float:
    """The multiply-adds a second of one core, for "f32" or "int8"."""
    loop = loops()[element]
    loop.argtypes, loop.restype = [ctypes.c_int64], ctypes.c_int64
    return int(loop(ROUNDS)) / best_time(lambda: loop(ROUNDS), SECONDS, threads=1)


def reading_time(size: int, threads: int) -> float:
    """The seconds to read so many bytes once more, from whichever level of the memory holds them."""
    read_all = loops()["read_all"]
    read_all.argtypes, read_all.restype = [ctypes.c_void_p, ctypes.c_int64], None
    parts = [aligned(np.ones(size // threads, np.uint8)) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        each = pool.map if threads > 1 else map
        return best_time(lambda: list(each(lambda x: read_all(x.ctypes.data, x.size), parts)), SECONDS, threads)
