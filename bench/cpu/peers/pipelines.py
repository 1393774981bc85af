"""Kernels as Halide pipelines. Those of the suite S are in S_halide.py.

Each has its kernel's name, and takes the kernel's input arrays, sizes and scalars by name. Subscripts are in Halide's
order, innermost first. It returns the outputs in their order. If its module sets BY_HAND, a function that
schedules them follows.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import halide as hl

from kernel import Kernel
from loops import Program

Expr = Any
Func = Any  # or an input
Pipeline = tuple[Any, ...]

ROOT = Path(hl.__file__).parent
TYPES = {"f": hl.Float, "i": hl.Int, "u": hl.UInt}
TARGETS = {"x86-64-v3": "x86-64-linux-sse41-avx-avx2-f16c-fma"}
x, y, z, c = (hl.Var(name) for name in "xyzc")


def define(variables: tuple[Expr, ...], value: Expr) -> Func:
    function = hl.Func()
    function[variables] = value
    return function


def reduce(variables: tuple[Expr, ...], start: Expr, step: Callable[[Expr], Expr]) -> Func:
    function = define(variables, start)
    function[variables] = step(function[variables])
    return function


def type_of(element: str) -> Any:
    return TYPES[element[0]](int(element[1:]))


def describe(kernel: Kernel, name: str, buffer: Func, sizes: dict[str, Expr]) -> None:
    """Tell Halide what the MLIR says of an array, and note the sizes that it gives."""
    stride: Expr = 1
    for axis, (size, n) in enumerate(zip(kernel.shapes[name][::-1], kernel.shape(name)[::-1], strict=True)):
        dim = buffer.dim(axis)
        extent = sizes.setdefault(size, dim.extent() if kernel.unknown(size) else n)
        dim.set_bounds(0, extent).set_stride(stride).set_estimate(0, n)
        stride *= extent


def compile_object(program: Program, function: Callable[..., Pipeline], schedule: str, machine: str) -> None:
    """Write k.o, whose function `pipeline` takes the inputs, the scalars and the outputs."""
    kernel = program.kernel
    names = [name for name in kernel.shapes if name not in program.outputs]
    inputs = {a: hl.ImageParam(type_of(kernel.elements[a]), len(kernel.shape(a)), a) for a in names}
    sizes = {} if kernel.dynamic else dict(kernel.sizes)
    for name, buffer in inputs.items():
        describe(kernel, name, buffer, sizes)
    for name, value in kernel.scalars.items():
        inputs[name] = hl.Param(type_of(kernel.element), name)
        inputs[name].set_estimate(value)
    known = inputs | sizes
    results = function(*(known[p] for p in inspect.signature(function).parameters))
    outputs, by_hand = list(results[: len(program.outputs)]), results[len(program.outputs) :]
    for name, out in zip((a for a in kernel.shapes if a in program.outputs), outputs, strict=True):
        describe(kernel, name, out.output_buffer(), sizes)
        out.set_estimates([(0, n) for n in kernel.shape(name)[::-1]])
    target = hl.get_host_target() if machine == "host" else hl.Target(TARGETS[machine])
    pipeline = hl.Pipeline(outputs)
    if schedule != "hand":
        hl.load_plugin(str(next(ROOT.glob(f"lib*/libautoschedule_{schedule.lower()}.so"))))
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(schedule, {"parallelism": "1"}))
    else:
        by_hand[0]()
    pipeline.compile_to_object("k.o", list(inputs.values()), "pipeline", target)
