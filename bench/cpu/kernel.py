"""What a kernel is: a Python function, the shapes of its arrays, and its input data."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = Callable[..., None]

DTYPES: dict[str, Any] = {"f64": np.float64, "f32": np.float32, "i32": np.int32}
DTYPES |= {"i16": np.int16, "u16": np.uint16, "i8": np.int8, "u8": np.uint8, "index": np.int64}
FLOATS = ("f64", "f32")
NARROW = ("i16", "u16", "i8", "u8")
ALIGNMENT = 64


@dataclass(frozen=True)
class Kernel:
    name: str
    function: Function
    element: str  # of scalars, temporaries, and arrays that name no other
    shapes: dict[str, list[str]]  # array -> its dimensions, each a size name or a number
    elements: dict[str, str]  # by array
    scalars: dict[str, float]
    sizes: dict[str, int]
    dynamic: bool  # sizes are known at run time only
    condition: Callable[..., None] | None  # adjusts the random arrays in place
    blas: str | None  # C statements that do the same job with OpenBLAS
    linalg: str | None  # the op that polyhex gets in place of loops; {A} is the type of A
    slack: float  # the share of an output that may differ when floats may round differently

    @property
    def symbol(self) -> str:
        return self.function.__name__

    def shape(self, array: str) -> tuple[int, ...]:
        return tuple(self.sizes.get(size) or int(size) for size in self.shapes[array])

    def unknown(self, size: str) -> bool:
        """Whether this dimension is passed at run time."""
        return self.dynamic and size in self.sizes

    def inputs(self) -> dict[str, Array]:
        """The same aligned data each time: floats in [-1, 1), integers in [1, 10^6), wrapped."""
        rng = np.random.default_rng(0)
        arrays = {name: aligned(self.shape(name), DTYPES[t]) for name, t in self.elements.items()}
        for array in arrays.values():
            if array.dtype.kind != "f":
                array[...] = rng.integers(1, 10**6, array.shape)
            else:
                rng.random(dtype=array.dtype, out=array)
                array *= 2
                array -= 1
        if self.condition:
            self.condition(*arrays.values())
        return arrays


def kernel(
    name: str,
    element: str,
    shapes: str,
    *,
    dynamic: bool = False,
    condition: Callable[..., None] | None = None,
    blas: str | None = None,
    linalg: str | None = None,
    slack: float = 0.0,
) -> Callable[[Function], Kernel]:
    """Declare a kernel. `shapes` reads "m n, n": one group of size names per array parameter.
    A group may hold numbers, and may start with an element type of its own: "u8: h w 3".

    Array parameters come first. A parameter with a float default is a scalar argument;
    one with an int default is a size.
    """

    def declare(function: Function) -> Kernel:
        defaults = {p.name: p.default for p in inspect.signature(function).parameters.values()}
        arrays = [p for p, default in defaults.items() if default is inspect.Parameter.empty]
        groups = dict(zip(arrays, (s.rpartition(":") for s in shapes.split(",")), strict=True))
        return Kernel(
            name=name,
            function=function,
            element=element,
            shapes={a: sizes.split() for a, (_, _, sizes) in groups.items()},
            elements={a: own.strip() or element for a, (own, _, _) in groups.items()},
            scalars={p: v for p, v in defaults.items() if isinstance(v, float)},
            sizes={p: v for p, v in defaults.items() if isinstance(v, int)},
            dynamic=dynamic,
            condition=condition,
            blas=blas,
            linalg=linalg,
            slack=slack,
        )

    return declare


def temporary(*shape: int, dtype: Any = None) -> Array:
    """In a kernel body: an uninitialized heap array that dies when the kernel returns."""
    return np.empty(shape, dtype)


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw: Array = np.empty(size + ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % ALIGNMENT
    array: Array = raw[start : start + size].view(dtype)
    return array.reshape(shape)
