"""Takes bfloat16 through DLPack, which NumPy refuses, as 16-bit integers."""

import ctypes
from typing import Any

import numpy
from numpy.typing import NDArray

UNSIGNED, BFLOAT = 1, 4
# By the name of a capsule, where its tensor's type code lies. The count of bits follows that.
CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}

capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Relabelled:
    def __init__(self, tensor: Any) -> None:
        self.tensor, self.was_bfloat16 = tensor, False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.tensor.__dlpack__(**options)
        if offset := CODE_OFFSETS.get(name := capsule_name(capsule)):
            dtype = (ctypes.c_uint8 * 2).from_address(capsule_pointer(capsule, name) + offset)
            if list(dtype) == [BFLOAT, 16]:
                dtype[0], self.was_bfloat16 = UNSIGNED, True
        return capsule


def with_bfloat16(tensor: Any) -> NDArray[Any]:
    relabelled = Relabelled(tensor)
    array: NDArray[Any] = numpy.from_dlpack(relabelled)
    if not relabelled.was_bfloat16:
        return array
    try:
        import ml_dtypes
    except ImportError:
        raise ImportError("an array of bfloat16 needs `pip install ml_dtypes`") from None
    numbers: NDArray[Any] = array.view(ml_dtypes.bfloat16)
    return numbers
