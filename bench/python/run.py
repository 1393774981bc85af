"""Measures the installed Python package: its import, cached compiles, a call beside Numba's, and leaks.

It also runs beside Numba, JAX and Halide, imported in every order. It needs the wheel, and bench/cpu/requirements.txt.
"""

import argparse
import ctypes
import itertools
import resource
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numba
import numpy as np
import polyhex

KERNELS = """
func.func @add(%a: memref<?xf32>, %b: memref<?xf32>, %sum: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = affine.load %b[%i] : memref<?xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %sum[%i] : memref<?xf32>
  }
  return
}
func.func @added(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}
func.func @fill(%x: memref<4096x1024xf32>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<4096x1024xf32>)
  return
}
"""

C_KERNEL = """
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void roots(size_t n, const int32_t x[n], float y[n]) {
  for (size_t i = 0; i < n; i++) y[i] = sqrtf(x[i]);
}
"""

# Each compiles something with its own LLVM, and runs it on threads.
USES = {
    "polyhex": "x = np.zeros((4096, 1024), 'f4'); polyhex.compile(sys.argv[1], threads=2).fill(x, 2); assert x.all()",
    "numba": "assert numba.njit(parallel=True)(lambda x: (x + x).sum())(np.ones(1000)) == 2000",
    "jax": "assert jax.jit(lambda x: (x + x).sum())(np.ones(1000)) == 2000",
    "halide": "f, i = halide.Func(), halide.Var(); f[i] = 2 * i; f.parallel(i); assert f.realize([9])[8] == 16",
}


def add(a: Any, b: Any, total: Any) -> None:
    for i in range(len(a)):
        total[i] = a[i] + b[i]


def added(a: Any, b: Any) -> Any:
    return a + b


def milliseconds_in_new_process(setup: str, statement: str) -> float:
    program = f"import time; {setup}; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return 1e3 * statistics.median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(9))


def measure_cached(kind: str, source: Path, function: str, **options: Any) -> None:
    polyhex.compile(source, **options)
    statement = f"polyhex.compile({str(source)!r}, **{options!r}).{function}"
    print(f"a cached compile of {kind}: {milliseconds_in_new_process('import numpy, polyhex', statement):.1f} ms")


def measure_calls(module: polyhex.Module) -> None:
    names: dict[str, Any] = {name: np.ones(16, np.float32) for name in "abc"}
    for function, call in [(add, "f(a, b, c)"), (added, "f(a, b)")]:
        contenders = {
            "polyhex": module[function.__name__],
            "Numba": numba.njit(function),
            "Numba with nogil": numba.njit(nogil=True)(function),
        }
        timers = {name: timeit.Timer(call, globals=names | {"f": f}) for name, f in contenders.items()}
        rounds = [{name: timer.timeit(10_000) * 1e5 for name, timer in timers.items()} for _ in range(50)]
        print(f"{call}, with its kernel:", ", ".join(f"{it} {min(r[it] for r in rounds):.0f} ns" for it in timers))


def measure_leaks(module: polyhex.Module) -> None:
    class Heap(ctypes.Structure):
        _fields_ = (("before", ctypes.c_size_t * 7), ("used", ctypes.c_size_t), ("after", ctypes.c_size_t * 2))

    heap, x = ctypes.CDLL(None).mallinfo2, np.ones(16, np.float32)
    heap.restype = Heap

    def usage(calls: int) -> Any:
        for _ in range(calls):
            module.add(x, x, module.added(x, x))
        return np.array([heap().used, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, sys.getrefcount(x)])

    usage(1000)
    before = usage(1000)
    print(
        "a million calls of each add {} bytes of heap, {} KiB of peak memory and {} references".format(
            *(usage(1_000_000) - before)
        )
    )


def run_beside_peers(source: Path) -> None:
    orders = list(itertools.permutations(USES))
    for order in orders:
        lines = [f"import sys, {', '.join(order)}, numpy as np", *(USES[name] for name in order)]
        subprocess.run([sys.executable, "-c", "\n".join(lines), source], check=True)
    print(f"all {len(orders)} orders of {', '.join(USES)} work")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minilm", type=Path, metavar="model.onnx", help="also time a cached compile of that model")
    parser.add_argument("--peers", action="store_true", help="also run beside Numba, JAX and Halide")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, c_source = Path(folder, "kernels.mlir"), Path(folder, "kernel.c")
        source.write_text(KERNELS)
        c_source.write_text(C_KERNEL)
        print(f"import polyhex: {milliseconds_in_new_process('pass', 'import polyhex'):.1f} ms")
        measure_cached("MLIR", source, "add")
        measure_cached("C", c_source, "roots")
        if args.minilm:
            measure_cached("MiniLM", args.minilm, "model", dims={"batch_size": 1, "sequence_length": 4}, fast_math=True)
        module = polyhex.compile(source)
        measure_calls(module)
        measure_leaks(module)
        if args.peers:
            run_beside_peers(source)


if __name__ == "__main__":
    main()
