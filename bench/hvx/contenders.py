"""How each contender turns a kernel into a Hexagon object. A peer's best right recipe counts."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import reference
from emit_c import emit_c
from emit_mlir import emit_mlir
from lang import Kernel, Mode
from measure import code_bytes, link, measure, traffic

from tools import HERE, HEXAGON_CC, LLVM, QEMU, Failure, cached, cost, run, scratch, sources, version

Recipe = Callable[[Kernel, Path], None]
"""Writes the kernel's object to the path, whose folder is free for other files."""

POLYHEX = os.environ.get("POLYHEX") or HERE.parents[1] / "target/release/polyhex"
HALIDE = os.environ.get("HALIDE_PYTHON", sys.executable), HERE / "build_peer.py"
MODES: dict[str, Mode] = {"polyhex": "dynamic", "hinted": "hinted", "static": "static"}
"""The contenders that are polyhex."""
PATIENCE = 20
"""The CPU seconds after which a recipe of clang or stock MLIR is given up."""

CLANG_HVX = ["-mhvx", "-mhvx-length=128b", "-fvectorize"]
LLVM_HVX = [
    "-mtriple=hexagon-unknown-linux-musl", "-mcpu=hexagonv66", "-mattr=+hvxv66,+hvx-length128b",
    "-hexagon-autohvx", "-hexagon-small-data-threshold=0", "-O3",
]  # fmt: skip
WIDE = ["-force-vector-width=128"]
NO_REALIGN = ["-hexagon-vector-combine=0"]  # That pass can read a vector beyond the buffer.

# Narrowing stops at 16 bits: at 8, MLIR 22 turns the max of two u8 values into a signed i8 max.
UNROLL_TAPS = ["affine-loop-unroll{unroll-factor=-1 unroll-full-threshold=16}", "canonicalize"] * 2
NARROW = ["arith-int-range-narrowing{int-bitwidths-supported=16,32}", "canonicalize"]
SUPER_VECTORIZE = ["affine-super-vectorize{virtual-vector-size=128}", "canonicalize"]
LOWER_SCALARS = [
    "lower-affine", "convert-scf-to-cf", "finalize-memref-to-llvm{index-bitwidth=32}",
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv index-bitwidth=32}",
    "convert-arith-to-llvm{index-bitwidth=32}", "convert-cf-to-llvm{index-bitwidth=32}",
    "reconcile-unrealized-casts",
]  # fmt: skip
# convert-vector-to-llvm knows only 64-bit indices, so this route keeps them.
LOWER_VECTORS = [
    "convert-vector-to-scf", "lower-affine", "cse", "convert-vector-to-llvm{force-32bit-vector-indices}",
    "convert-scf-to-cf", "convert-func-to-llvm{use-bare-ptr-memref-call-conv}", "convert-to-llvm",
    "reconcile-unrealized-casts",
]  # fmt: skip


def with_clang(flags: list[str], llvm_flags: list[str], kernel: Kernel, obj: Path) -> None:
    passed_on = [word for flag in llvm_flags for word in ("-mllvm", flag)]
    run(*HEXAGON_CC, *flags, *passed_on, "-xc", "-", "-o", obj, stdin=emit_c(kernel).encode(), seconds=PATIENCE)


def with_mlir(passes: list[str], lowering: list[str], llvm_flags: list[str], kernel: Kernel, obj: Path) -> None:
    if any(buffer.run_time_extents for buffer in kernel.arguments):
        raise Failure("n/a", "MLIR's bare-pointer convention takes no dynamic shapes")
    pipeline = f"--pass-pipeline=builtin.module(func.func({','.join(passes)}),{','.join(lowering)})"
    lowered = run(LLVM / "mlir-opt", pipeline, stdin=emit_mlir(kernel).encode(), seconds=PATIENCE)
    ir = run(LLVM / "mlir-translate", "--mlir-to-llvmir", stdin=lowered)
    optimised = run(LLVM / "opt", *LLVM_HVX, *llvm_flags, stdin=ir, seconds=PATIENCE)
    run(LLVM / "llc", *LLVM_HVX, *llvm_flags, "-filetype=obj", "-o", obj, stdin=optimised, seconds=PATIENCE)


def with_halide(llvm_flags: list[str], kernel: Kernel, obj: Path) -> None:
    run("env", f"HL_LLVM_ARGS={' '.join(llvm_flags)}", *HALIDE, kernel.name, obj)


def polyhex_command(obj: Path) -> list[str | Path]:
    return [POLYHEX, "compile", obj.with_suffix(".mlir"), "--target", "hexagon-v66", "-o", obj]


def with_polyhex(kernel: Kernel, obj: Path) -> None:
    obj.with_suffix(".mlir").write_text(emit_mlir(kernel))
    run(*polyhex_command(obj))


def from_c(kernel: Kernel, obj: Path) -> None:
    obj.with_suffix(".c").write_text(emit_c(kernel))
    run(POLYHEX, "compile", obj.with_suffix(".c"), "--target", "hexagon-v66", "-o", obj)


RECIPES: dict[str, dict[str, Recipe]] = {
    "scalar": {"O3": partial(with_clang, [], [])},
    "clang": {
        "default": partial(with_clang, CLANG_HVX, []),
        "width-64": partial(with_clang, CLANG_HVX, ["-force-vector-width=64"]),
        "width-128": partial(with_clang, CLANG_HVX, WIDE),
        "width-128-no-realign": partial(with_clang, CLANG_HVX, WIDE + NO_REALIGN),
    },
    "upstream": {
        "llvm": partial(with_mlir, ["canonicalize"], LOWER_SCALARS, []),
        "narrow-llvm": partial(with_mlir, NARROW, LOWER_SCALARS, WIDE),
        "narrow-llvm-no-realign": partial(with_mlir, NARROW, LOWER_SCALARS, WIDE + NO_REALIGN),
        "super-vectorize": partial(with_mlir, UNROLL_TAPS + NARROW + SUPER_VECTORIZE, LOWER_VECTORS, []),
    },
    # Halide 21 does not always give the same object twice: alpha_blend varies by a fifth.
    "halide": {
        f"{name}-{build}": partial(with_halide, flags)
        for name, flags in (("no-realign", NO_REALIGN), ("default", []))
        for build in range(3)
    },
    **{name: {"default": with_polyhex} for name in MODES},
    "from-c": {"default": from_c},
}
"""A pipeline is built by each contender's first recipe only."""
CONTENDERS = ["scalar", "clang", "upstream", "llvm", "halide", *MODES, "from-c"]


@dataclass
class Result:
    status: str
    packets: int | None = None
    instructions: int | None = None
    hvx_instructions: int | None = None
    vmemu: int | None = None
    spills: int | None = None
    extracts: int | None = None
    l2fetch: int | None = None
    heap: int | None = None
    code_bytes: int | None = None
    compile_seconds: float | None = None
    compile_bytes: int | None = None
    recipe: str | None = None
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "n/a")


def examine(contender: str, kernel: Kernel, obj: Path, costs: bool) -> Result:
    descriptors = contender == "halide"
    program = link(kernel, obj)
    counts = asdict(measure(kernel, program, descriptors))
    if costs:
        counts |= asdict(traffic(kernel, program, descriptors))
    result = Result("ok", code_bytes=code_bytes(obj), **counts)
    if costs and contender == "polyhex":
        result.compile_seconds, result.compile_bytes = cost(*polyhex_command(obj))
    return result


def best(contender: str, kernel: Kernel, costs: bool) -> Result:
    results, failures, seen = [], {}, set()
    for name, recipe in list(RECIPES[contender].items())[: 1 if kernel.is_pipeline else None]:
        with scratch() as folder:
            obj = Path(folder) / f"{kernel.name}.o"
            try:
                recipe(kernel, obj)
                if (code := obj.read_bytes()) not in seen:
                    seen.add(code)
                    results.append(replace(examine(contender, kernel, obj, costs), recipe=name))
            except Failure as failure:
                results.append(Result(failure.status))
                failures[name] = str(failure).replace(folder + os.sep, "")
    return replace(min(results, key=lambda result: (result.packets is None, result.packets)), failures=failures)


def llvm_alone(kernel: Kernel) -> Result:
    """The baseline of `polyhex bench`. That command runs it on data of its own, and does not check the bytes."""
    shapes = ["x".join(map(str, buffer.shape)) if buffer.run_time_extents else None for buffer in kernel.arguments]
    given = [
        f"--arg={n}={value}" for n, value in enumerate([*shapes, *kernel.parameters.values()]) if value is not None
    ]
    try:
        reply = run(
            POLYHEX, "bench", "-", "--target", "hexagon-v66", "--json", *given, stdin=emit_mlir(kernel).encode()
        )
    except Failure as failure:
        return Result(failure.status, failures={"bench": str(failure)})
    return Result("ok", packets=json.loads(reply)["functions"][0]["llvm"])


def peer_source(kernel: Kernel) -> list[str]:
    """The peers' definitions without those of other kernels, so that editing one keeps the rest cached."""
    definitions = (part for path in sorted(HERE.glob("peers/*.py")) for part in path.read_text().split("\n\n\n"))
    return [part for part in definitions if not part.startswith("@peer") or f"def {kernel.name}(" in part]


@cache
def toolchain(contender: str) -> list[str]:
    """Everything but the kernel that a peer's result depends on."""
    parts = [*sources("contenders.py", "measure.py", "listing.py", "harness.c", "tools.py"), version(QEMU)]
    parts += [version(LLVM / "clang"), version(LLVM / "ld.lld")]
    if contender == "upstream":
        parts += [version(LLVM / tool) for tool in ("mlir-opt", "mlir-translate", "opt", "llc")]
    if contender == "halide":
        parts += [*sources("build_peer.py"), version(*HALIDE)]
    return parts


def evaluate(contender: str, kernel: Kernel, costs: bool) -> Result:
    if contender in MODES:
        applies = contender == "polyhex" or kernel.is_pipeline
        return best(contender, kernel.in_mode(MODES[contender]), costs) if applies else Result("n/a")
    if contender == "from-c":
        return best(contender, kernel, costs)
    if contender == "llvm":
        return llvm_alone(kernel)
    try:
        key = contender, emit_mlir(kernel), reference.identity(kernel), toolchain(contender)
    except Failure as failure:
        return Result(failure.status, failures={"setup": str(failure)})
    peer = peer_source(kernel) if contender == "halide" else []
    path = cached((key, peer), lambda: json.dumps(asdict(best(contender, kernel, contender == "halide"))).encode())
    return Result(**json.loads(path.read_text()))
