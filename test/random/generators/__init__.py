"""Each generator fills a function with a program that is well defined for all its inputs."""

from collections.abc import Callable
from importlib import import_module

from program import Function

# They take turns in this order, so it decides which program a seed stands for.
NAMES = "algebra control exits expressions fixedpoint idioms images kernels loops masked shuffle sweeps vectors"

GENERATORS: dict[str, Callable[[Function], None]] = {
    name: import_module(f".{name}", __name__).generate for name in NAMES.split()
}
