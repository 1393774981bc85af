"""Each generator fills a function with a program that is well defined for all its inputs."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules

from program import Function

# They take turns in alphabetical order, which decides the program that a seed stands for.
MODULES = {found.name: import_module(f".{found.name}", __name__) for found in iter_modules(__path__)}

GENERATORS: dict[str, Callable[[Function], None]] = {
    name: module.generate for name, module in MODULES.items() if hasattr(module, "generate")
}
