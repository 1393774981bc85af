"""The calls that harness.c makes of a program, and the comparison of what they leave in memory."""

from __future__ import annotations

import random
import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from program import LINE, Buffer, Program

PLACEMENTS = ["end", "start", "mixed", "end", "mixed"]  # one call of the function for each
INFINITY = {"f32": 0xFF << 23, "f64": 0x7FF << 52}
NO_FUNCTION = -1  # makes the harness show the data that it would pass


@dataclass(frozen=True)
class Region:
    """The memory of one buffer, or of two that overlap."""

    name: str
    size: int
    element: str
    gaps: tuple[int, int]


@dataclass(frozen=True)
class Pointer:
    region: int
    offset: int
    shape: list[int]


@dataclass(frozen=True)
class Call:
    seed: int
    regions: list[Region]
    buffers: list[Pointer]
    scalars: list[int]


def plan(program: Program, slack: int = 0) -> Iterator[Call]:
    """`slack` keeps every buffer that many bytes away from the inaccessible pages."""
    rng = random.Random(f"{program.name} calls")
    for call, placement in enumerate(PLACEMENTS):
        spans = [(buffer.name, buffer.size, buffer) for buffer in program.buffers]
        places = [(region, 0) for region in range(len(spans))]
        if program.overlap:
            a, b = program.buffers[:2]
            wider = max(a, b, key=lambda buffer: buffer.element_size)
            unit = wider.element_size
            shift = unit * min(rng.choice([0, 1, 2, 5, 64, 130]), (min(a.size, b.size) - 1) // unit)
            offsets = rng.choice([(0, shift), (shift, 0)])
            size = max(offsets[0] + a.size, offsets[1] + b.size)
            spans[:2] = [(f"{a.name}/{b.name}", size + -size % unit, wider)]
            places = [(0, offsets[0]), (0, offsets[1]), *places[1:-1]]
        scalars = [s.high if call == 0 else s.low if call == 4 else rng.randint(s.low, s.high) for s in program.scalars]
        seed = rng.getrandbits(31)
        regions = [Region(name, size, b.element, gaps(rng, placement, b, slack)) for name, size, b in spans]
        buffers = [Pointer(*place, buffer.shape) for place, buffer in zip(places, program.buffers, strict=True)]
        yield Call(seed, regions, buffers, scalars)


def requests(program: Program, number: int, slack: int = 0) -> bytes:
    """The input of harness.c for function `number`."""
    words: list[int] = []
    for call in plan(program, slack):
        arguments: list[tuple[int, int]] = []
        for at, buffer in zip(call.buffers, program.buffers, strict=True):
            arguments += [(at.region, at.offset), *((-1, at.shape[dimension]) for dimension in sorted(buffer.dynamic))]
        arguments += [(-1, scalar) for scalar in call.scalars]
        words += [number, call.seed, len(call.regions), len(arguments)]
        for region in call.regions:
            words += [region.size, int(region.element[1:]) // 8, region.element[0] == "f", *region.gaps]
        words += [word for argument in arguments for word in argument]
    return struct.pack(f"<{len(words)}i", *words)


def gaps(rng: random.Random, placement: str, buffer: Buffer, slack: int) -> tuple[int, int]:
    """The bytes before and after a buffer; the first is negative where the second decides."""
    unit = LINE if buffer.aligned else buffer.element_size
    choices = {"end": (-1, slack + -buffer.size % unit), "start": (slack, 0)}
    choices["inside"] = (slack + rng.randint(1, 31) * unit, 0)
    return choices[rng.choice(list(choices)) if placement == "mixed" else placement]


def difference(program: Program, expected: bytes, actual: bytes) -> str | None:
    """The first way in which two outputs of the harness differ. All NaNs count as equal."""
    if expected == actual:
        return None
    end = 0
    for number, call in enumerate(plan(program)):
        for region in call.regions:
            start, end = end, end + region.size
            wanted, got = (elements(output[start:end], region.element) for output in (expected, actual))
            if wrong := [at for at, pair in enumerate(zip(wanted, got, strict=True)) if pair[0] != pair[1]]:
                first = f"element {wrong[0]} is {got[wrong[0]]:#x}, not {wanted[wrong[0]]:#x}"
                context = f"call {number}, scalars {call.scalars}"
                return f"{region.name} ({context}): {len(wrong)} of {len(got)} elements differ; {first}"
    return None


def elements(data: bytes, element: str) -> Sequence[int]:
    """The bits of each element, with one pattern for all NaNs."""
    bits = int(element[1:])
    words = array({8: "B", 16: "H", 32: "I", 64: "Q"}[bits], data)
    if element not in INFINITY:
        return words
    nan = (1 << bits - 1) - 1
    return [nan if word & nan > INFINITY[element] else word for word in words]
