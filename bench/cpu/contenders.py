"""Who races, and how each builds a program."""

import os
import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import to_c
from building import CLANG, LLVM, Build, Failure, Options, Recipe, build, output
from kernels import SUITES
from loops import Program
from peers.builders import with_arrays, with_halide, with_numba
from to_mlir import to_mlir

POLYHEX = os.environ.get("POLYHEX", str(Path(__file__).parents[2] / "target/release/polyhex"))

VECTOR_LIBM = "-fveclib=libmvec"  # gcc uses it unasked
# The best single set of those tried over all kernels; nearly twice as fast as a bare -polly.
POLLY = ["-polly", "-polly-position=early", "-polly-vectorizer=stripmine"]
POLLY += ["-polly-prevect-width=32"]
POLLY_THREADS = ["-polly-parallel", "-polly-omp-backend=LLVM"]
TILE = "--affine-loop-tile=tile-size=32"
FUSE = "--affine-loop-fusion --affine-scalrep"
VECTORIZE = "--affine-super-vectorize='virtual-vector-size=16 test-fastest-varying=0'"
# No one stock pipeline of MLIR 22 is both useful and right on every kernel: each of the three
# above miscompiles some. So `upstream` gets the best correct one per kernel; TILE if unlisted.
# That choice has been made for the core suite only.
AFFINE_PASSES = {
    **dict.fromkeys(["2mm", "trmm", "doitgen", "mvt"], VECTORIZE),
    "lu": FUSE,
    **dict.fromkeys(["seidel-2d", "floyd-warshall"], ""),
}
AFFINE_THREADS = "--affine-parallelize=max-nested=1"
LOWERING = (
    "--canonicalize --convert-vector-to-scf --lower-affine --convert-scf-to-openmp --canonicalize "
    "--convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts"
)
BLAS_PRELUDE = """#include <cblas.h>
#define ROW CblasRowMajor
#define N CblasNoTrans
#define T CblasTrans
void dpotrf_(const char *, int *, double *, int *, int *);
"""


def c_recipe(program: Program, compiler: str, flags: list[str]) -> Recipe:
    command = [compiler, *flags, "-fno-math-errno", "-fPIC", "-c", "k.c", "-o", "k.o"]
    return Recipe({"k.c": to_c.to_c(program)}, [command])


def optimized(options: Options) -> list[str]:
    return ["-O3", f"-march={options.cpu}", "-ffast-math" if options.fast else "-ffp-contract=off"]


def reference(program: Program) -> Recipe:
    return c_recipe(program, CLANG, ["-O0", "-ffp-contract=off"])


def clang(program: Program, options: Options) -> Recipe:
    return c_recipe(program, CLANG, optimized(options) + [VECTOR_LIBM] * options.fast)


def gcc(program: Program, options: Options) -> Recipe:
    return c_recipe(program, os.environ.get("GCC", "gcc"), optimized(options))


def polly(program: Program, options: Options) -> Recipe:
    flags = optimized(options)
    if options.fast:  # or LLVM vectorizes the reductions with gathers, up to 8x slower
        flags += ["-mno-gather", "-mno-scatter", VECTOR_LIBM]
    for flag in POLLY + (POLLY_THREADS if options.threads > 1 else []):
        flags += ["-mllvm", flag]
    return c_recipe(program, CLANG, flags)


def upstream(program: Program, options: Options) -> Recipe:
    if program.kernel not in SUITES["core"]:
        raise Failure("-")
    symbol = program.kernel.symbol
    source = to_mlir(program).replace(f"@{symbol}(", f"@{symbol}_mlir(")
    if options.fast:
        float_op = r"(= (?:arith\.(?:add|sub|mul|div|neg|cmp)f|math\.sqrt) .*) :"
        source = re.sub(float_op, r"\1 fastmath<fast> :", source)
    affine = AFFINE_PASSES.get(program.kernel.name, TILE)
    passes = f"{affine} {AFFINE_THREADS if options.threads > 1 else ''} {LOWERING}"
    target = [f"-mtriple={output(CLANG, '-dumpmachine').strip()}", f"-mcpu={options.cpu}"]
    commands = [
        ["mlir-opt", *shlex.split(passes), "k.mlir", "-o", "low.mlir"],
        ["mlir-translate", "--mlir-to-llvmir", "low.mlir", "-o", "k.ll"],
        ["opt", "-O3", *target, "k.ll", "-o", "k.bc"],
        ["llc", "-O3", *target, "-relocation-model=pic", "-filetype=obj", "k.bc", "-o", "k.o"],
    ]
    commands = [[str(LLVM / "bin" / tool), *arguments] for tool, *arguments in commands]
    return Recipe({"k.mlir": source, "shim.c": descriptor_shim(program)}, commands, ("shim.c",))


def descriptor_shim(program: Program) -> str:
    """C that expands plain pointers into the memref descriptors of MLIR's stock lowering."""
    kernel = program.kernel
    arguments = []
    for name in kernel.shapes:
        dims = to_c.extents(kernel, name)
        strides = [" * ".join(["1", *dims[axis + 1 :]]) for axis in range(len(dims))]
        arguments += [("void *", f"{name}_data" if kernel.dynamic else name)] * 2
        arguments += [("long", number) for number in ("0", *dims, *strides)]
    arguments += [(to_c.TYPES[kernel.element], name) for name in kernel.scalars]
    types, values = (", ".join(column) for column in zip(*arguments, strict=True))
    callee = f"{kernel.symbol}_mlir"
    return f"void {callee}({types});\n" + to_c.function(kernel, [f"{callee}({values});"])


def openblas(program: Program, _options: Options) -> Recipe:
    kernel = program.kernel
    if not kernel.blas:
        raise Failure("-")
    source = BLAS_PRELUDE + to_c.function(kernel, [*to_c.sizes(kernel), kernel.blas])
    return Recipe({"k.c": source}, [[CLANG, "-O1", "-fPIC", "-c", "k.c"]], ("-lopenblas",))


def polyhex_recipe(name: str, text: str, options: Options, *flags: str) -> Recipe:
    executable = shutil.which(POLYHEX)
    if not executable:
        raise Failure("missing", f"no {POLYHEX}: run ./x build, or set POLYHEX")
    command = [os.path.abspath(executable), "compile", name, "--target", options.target, *flags]
    command += ["--threads", str(options.threads), *["--fast-math"] * options.fast, "-o", "k.o"]
    return Recipe({name: text}, [command], cached=False)


def polyhex(program: Program, options: Options) -> Recipe:
    return polyhex_recipe("k.mlir", to_mlir(program), options)


def from_c(program: Program, options: Options) -> Recipe:
    """polyhex, given what the C compilers get."""
    return polyhex_recipe("k.c", to_c.to_c(program), options, "-fno-math-errno")


Builder = Callable[[Program, Options, Path], Build]


def with_recipe(make: Callable[[Program, Options], Recipe], program: Program, options: Options, scratch: Path) -> Build:
    return build(make(program, options), scratch)


BUILDERS: dict[str, Builder] = {
    **{make.__name__: partial(with_recipe, make) for make in (clang, gcc, polly, upstream, openblas, polyhex)},
    "from-c": partial(with_recipe, from_c),
    "numba": with_numba,
    "jax": partial(with_arrays, "jax"),
    "numpy": partial(with_arrays, "numpy"),
    "adams": partial(with_halide, "Adams2019"),
    "mullapudi": partial(with_halide, "Mullapudi2016"),
    "hand": partial(with_halide, "hand"),
}
NEVER_EXACT = ("jax", "numpy", "adams", "mullapudi", "hand")
# A + is fast math in any mode. A -1t is one thread in any run, to measure the gain from threads under equal conditions.
LABELS = [name for name in (*BUILDERS, "openblas-1t", "polyhex-1t") if name not in NEVER_EXACT]
LABELS += [f"{name}+" for name in (*LABELS, *NEVER_EXACT)]


@dataclass(frozen=True)
class Contender:
    builder: Builder
    options: Options
    exact: bool  # it must give the reference's bits


def contender(label: str, options: Options) -> Contender:
    name = label.removesuffix("+").removesuffix("-1t")
    options = replace(
        options, fast=options.fast or label.endswith("+"), threads=1 if "-1t" in label else options.threads
    )
    return Contender(BUILDERS[name], options, exact=not options.fast and name != "openblas")
