"""Makes a kernel's test data and, by running its C on the host, the bytes that must result."""

import ctypes
import pickle
import random
from array import array
from dataclasses import dataclass
from math import prod
from pathlib import Path

from emit_c import emit_c
from lang import Buffer, Kernel

from tools import LLVM, cached, run, scratch, sources

STYLES = ("random", "extreme", "random", "extreme")
TYPECODES = {8: "b", 16: "h", 32: "i"}


@dataclass
class Case:
    """The bytes of every argument before and after a correct call."""

    name: str
    before: list[bytes]
    after: list[bytes]


def contents(buffer: Buffer, style: str, rng: random.Random) -> bytes:
    if buffer.role == "out":
        return rng.randbytes(buffer.size)
    low, high = (-buffer.magnitude, buffer.magnitude) if buffer.magnitude else buffer.type.limits
    count = prod(buffer.shape)
    values: list[int] = []
    if style == "extreme":
        # Runs of one limit, some a few rows long, so that whole windows and dot products peak.
        while len(values) < count:
            length = count // 8 + 1 if rng.random() < 4 / count else rng.randint(1, 6)
            values += [rng.choice((low, high))] * length
    else:
        # Words get every magnitude; uniform ones would nearly all saturate.
        shifts = 24 if buffer.type.bits == 32 and not buffer.magnitude else 1
        values = [rng.randint(low, high) >> rng.randrange(shifts) for _ in range(count)]
    code = TYPECODES[buffer.type.bits]
    return array(code if buffer.type.signed else code.upper(), values[:count]).tobytes()


def argument_words(kernel: Kernel, pointers: list[int]) -> list[int]:
    """The C arguments: each buffer's pointer, followed by its shape if that is dynamic."""
    words: list[int] = []
    for buffer, pointer in zip(kernel.arguments, pointers, strict=True):
        words += [pointer, *buffer.shape] if buffer.dynamic else [pointer]
    return words


def call(library: ctypes.CDLL, kernel: Kernel, before: list[bytes]) -> list[bytes]:
    blocks = [ctypes.create_string_buffer(len(data) + 128) for data in before]
    pointers = [(ctypes.addressof(block) + 127) & -128 for block in blocks]
    for pointer, data in zip(pointers, before, strict=True):
        ctypes.memmove(pointer, data, len(data))
    library[kernel.name](*map(ctypes.c_void_p, argument_words(kernel, pointers)))
    return [ctypes.string_at(pointer, len(data)) for pointer, data in zip(pointers, before, strict=True)]


def make_cases(kernel: Kernel, count: int) -> list[Case]:
    with scratch() as folder:
        path = Path(folder) / "reference.so"
        # Unoptimised, so that the reference shares no optimiser with the contenders.
        flags = ["-O0", "-shared", "-fPIC", "-nostdlib", "-ffreestanding", "-fuse-ld=lld"]
        run(LLVM / "clang", *flags, "-xc", "-", "-o", path, stdin=emit_c(kernel).encode())
        library = ctypes.CDLL(str(path))
    made = []
    for number, style in enumerate(STYLES[:count]):
        rng = random.Random(f"{kernel.name} {number}")
        before = [contents(buffer, style, rng) for buffer in kernel.arguments]
        made.append(Case(f"{style} data #{number}", before, call(library, kernel, before)))
    return made


def identity(kernel: Kernel) -> object:
    """Everything that a kernel's cases depend on."""
    return emit_c(kernel), kernel.buffers, sources("reference.py")


def cases(kernel: Kernel, count: int = len(STYLES)) -> list[Case]:
    path = cached((identity(kernel), count), lambda: pickle.dumps(make_cases(kernel, count)))
    loaded: list[Case] = pickle.loads(path.read_bytes())
    return loaded
