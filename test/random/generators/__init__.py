"""Each generator fills a function with a program that is well defined for all its inputs."""

from collections.abc import Callable

from program import Function

from . import (
    algebra,
    control,
    exits,
    expressions,
    fixedpoint,
    idioms,
    images,
    kernels,
    loops,
    masked,
    shuffle,
    sweeps,
    vectors,
)

GENERATORS: dict[str, Callable[[Function], None]] = {
    module.__name__.rpartition(".")[2]: module.generate
    for module in [
        algebra,
        control,
        exits,
        expressions,
        fixedpoint,
        idioms,
        images,
        kernels,
        loops,
        masked,
        shuffle,
        sweeps,
        vectors,
    ]
}
