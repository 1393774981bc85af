"""The kernels, in suites."""

from types import ModuleType

from kernel import Kernel
from kernels import core, field, field2, field3, polybench, tensors


def kernels_of(module: ModuleType) -> list[Kernel]:
    return [value for value in vars(module).values() if isinstance(value, Kernel)]


# Affine loop nests, which race against C compilers.
NESTS = {
    "core": kernels_of(core),
    "polybench": kernels_of(polybench),
    "tensors": kernels_of(tensors),
}
# What users of Numba, JAX and Halide run, which also race against those.
FIELD = {"field": kernels_of(field), "field2": kernels_of(field2), "field3": kernels_of(field3)}
SUITES = NESTS | FIELD
KERNELS = [kernel for suite in SUITES.values() for kernel in suite]
