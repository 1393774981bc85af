"""Compiles plain loops and whole models to vector code for CPUs and Hexagon HVX, and calls it with NumPy arrays.

module = polyhex.compile("blur.mlir")
module.blur(source, result)
"""

from ._arrays import aligned
from ._errors import CheckError, CompileError, Diagnostic, Error
from ._module import Explanation, Module, compile
from ._native import VERSION as __version__
from ._native import Function

__all__ = [
    "CheckError",
    "CompileError",
    "Diagnostic",
    "Error",
    "Explanation",
    "Function",
    "Module",
    "__version__",
    "aligned",
    "compile",
]
