"""Kernels as whole-array code, for NumPy and JAX. Those of the suite S are in S_arrays.py.

Each has its kernel's name, and takes `xp`, which is numpy or jax.numpy, then the kernel's arrays and scalars by name.
It returns the outputs in their order. One whose name ends in _numpy or _jax is for that library alone.
"""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

Tensor = Any  # an array of either library
Outputs = tuple[Tensor, ...]


def bind(function: Callable[..., Outputs], library: str, inputs: dict[str, Any]) -> Callable[[], Outputs]:
    """A call without arguments. JAX has its inputs on its device, and compiles at the first."""
    if library == "numpy":
        return lambda: function(np, **inputs)
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    inputs = jax.device_put(inputs)
    compiled = jax.jit(lambda arrays: function(jax.numpy, **arrays))
    return lambda: jax.block_until_ready(compiled(inputs))
