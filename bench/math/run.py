#!/usr/bin/env python3
"""Measure the greatest error of each inline math function, in units in the last place."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLANG = str(Path(os.environ.get("LLVM_PREFIX", "/usr/lib/llvm-22")) / "bin/clang")
POLYHEX = os.environ.get("POLYHEX", str(HERE.parents[1] / "target/release/polyhex"))
UNARY = ["exp", "exp2", "expm1", "sinh", "cosh", "tanh", "log", "log2", "log10", "log1p", "asinh", "acosh", "atanh"]
UNARY += ["sin", "cos", "tan", "asin", "acos", "atan", "erf", "erfc", "cbrt", "rsqrt"]
BINARY = ["pow", "atan2"]


def kernel(name: str, element: str) -> str:
    array = f"memref<?x{element}> {{llvm.noalias}}"
    op = f"math.{'powf' if name == 'pow' else name} %x{', %y' * (name in BINARY)}"
    return f"""func.func @{name}_{element}(%out: {array}, %xs: {array}, %ys: {array}) {{
  %c0 = arith.constant 0 : index
  %n = memref.dim %out, %c0 : memref<?x{element}>
  affine.for %i = 0 to %n {{
    %x = affine.load %xs[%i] : memref<?x{element}>
    %y = affine.load %ys[%i] : memref<?x{element}>
    %r = {op} fastmath<afn> : {element}
    affine.store %r, %out[%i] : memref<?x{element}>
  }}
  return
}}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="host")
    parser.add_argument("--only", type=lambda text: text.split(","), default=UNARY + BINARY, metavar="F,G")
    parser.add_argument("--samples", type=int, default=1 << 22, help="for each function and format")
    parser.add_argument("--all-f32", action="store_true", help="also try every f32, against the f64 function")
    args = parser.parse_args()
    is_emulated = args.target.startswith("aarch64") and os.uname().machine != "aarch64"
    flags = ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static"] if is_emulated else ["-march=native"]
    functions = " ".join(f"{'BINARY' if name in BINARY else 'UNARY'}({name})" for name in args.only)
    with tempfile.TemporaryDirectory() as folder:
        source, kernels, program = (Path(folder) / name for name in ("math.mlir", "math.o", "errors"))
        source.write_text("".join(kernel(name, element) for name in args.only for element in ("f32", "f64")))
        subprocess.run([POLYHEX, "compile", source, "--target", args.target, "-o", kernels], check=True)
        build = [CLANG, "-O2", *flags, f"-DFUNCTIONS={functions}", str(HERE / "errors.c"), str(kernels), "-lm"]
        subprocess.run([*build, "-o", program], check=True)
        command = ["qemu-aarch64"] * is_emulated + [str(program), str(args.samples), str(int(args.all_f32))]
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
