"""The contenders that come from PyPI. Each is imported when it is first built, before any timing process is forked."""

import importlib
import inspect
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import to_c
from building import CACHE, Build, Failure, Options, Recipe, build, digest, execute
from kernel import Array, Kernel
from loops import Program
from to_numba import to_numba

HALIDE_TYPES = {"f": "halide_type_float", "i": "halide_type_int", "u": "halide_type_uint"}


def require(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise Failure("missing", f"no {error.name}: pip install -r bench/cpu/requirements.txt") from None


def versions_of(kernel: Kernel, style: str) -> ModuleType:
    """The module with the kernels of this one's suite as "arrays" or in "halide"."""
    name = f"peers.{kernel.function.__module__.rpartition('.')[2]}_{style}"
    if not find_spec(name):
        raise Failure("-")
    return require(name)


def with_numba(program: Program, options: Options, _scratch: Path) -> Build:
    source = to_numba(program, options.fast)
    path = CACHE / digest(source, require("numba").__version__, options.target) / "k.py"
    if not (path.parent / "__pycache__").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        execute([sys.executable, "-c", "import k"], path.parent)  # fills Numba's own cache

    def load(arrays: dict[str, Array]) -> Callable[[], None]:
        sys.path.insert(0, str(path.parent))
        function = importlib.import_module("k").kernel
        return partial(function, *arrays.values(), *program.kernel.scalars.values())

    return Build(load)


def with_arrays(library: str, program: Program, _options: Options, _scratch: Path) -> Build:
    kernel = program.kernel
    module = versions_of(kernel, "arrays")
    function = getattr(module, f"{kernel.symbol}_{library}", None) or getattr(module, kernel.symbol, None)
    if not function:
        raise Failure("-")

    def load(arrays: dict[str, Array]) -> Any:
        inputs = {name: a for name, a in arrays.items() if name not in program.outputs}
        return require("peers.arrays").bind(function, library, inputs | kernel.scalars)

    return Build(load)


def with_halide(schedule: str, program: Program, options: Options, scratch: Path) -> Build:
    kernel = program.kernel
    module, pipelines = versions_of(kernel, "halide"), require("peers.pipelines")
    if not hasattr(module, kernel.symbol) or (schedule == "hand" and not hasattr(module, "BY_HAND")):
        raise Failure("-")
    shim, texts = buffer_shim(program), [inspect.getsource(m) for m in (pipelines, module)]
    key = digest(texts, shim, schedule, options.target, version("halide"), kernel.sizes)
    command = [sys.executable, "-B", str(Path(__file__).parents[1] / "compile_halide.py")]
    command += [kernel.name, schedule, options.target]
    link = ("-O1", f"-I{pipelines.ROOT}/include", "shim.c")
    return build(Recipe({"shim.c": shim}, [command], link, key=key), scratch)


def buffer_shim(program: Program) -> str:
    """C that wraps plain pointers in Halide's buffers."""
    kernel, lines = program.kernel, []
    for name, element in kernel.elements.items():
        dims = to_c.extents(kernel, name)[::-1]
        shape = [f"{{0, {n}, {' * '.join(['1', *dims[:axis]])}}}" for axis, n in enumerate(dims)]
        lines += [
            f"halide_dimension_t {name}_shape[] = {{{', '.join(shape)}}};",
            f"halide_buffer_t {name}_buffer = {{",
            f"  .host = (void *){name}{'_data' * kernel.dynamic},",
            f"  .type = {{{HALIDE_TYPES[element[0]]}, {element[1:]}, 1}},",
            f"  .dimensions = {len(dims)}, .dim = {name}_shape}};",
        ]
    arguments = [("halide_buffer_t *", f"&{name}_buffer") for name in kernel.shapes if name not in program.outputs]
    arguments += [(to_c.TYPES[kernel.element], name) for name in kernel.scalars]
    arguments += [("halide_buffer_t *", f"&{name}_buffer") for name in kernel.shapes if name in program.outputs]
    types, values = (", ".join(column) for column in zip(*arguments, strict=True))
    return f"#include <HalideRuntime.h>\nint pipeline({types});\n" + to_c.function(
        kernel, [*lines, f"pipeline({values});"]
    )
