"""Arrays that NumPy alone cannot make."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def aligned(array: ArrayLike, alignment: int = 128) -> NDArray[Any]:
    """A C-contiguous copy of `array` whose address is a multiple of `alignment` bytes."""
    import numpy  # not at the top, since it takes longer to import than all of polyhex

    if alignment < 1:
        raise ValueError(f"the alignment must be positive, not {alignment}")
    given = numpy.asarray(array)
    memory = numpy.empty(given.nbytes + alignment, numpy.uint8)
    start = -memory.ctypes.data % alignment
    copy = memory[start : start + given.nbytes].view(given.dtype).reshape(given.shape)
    copy[...] = given
    return copy
