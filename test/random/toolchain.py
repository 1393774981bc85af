"""Compiles programs with polyhex, and links and runs the harness."""

from __future__ import annotations

import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from program import Program, join

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RUNTIME = ROOT / "compiler" / "runtime"
LLVM = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"))
BIN = Path(os.environ.get("POLYHEX_BIN", ROOT / "target" / "debug"))
POLYHEX = shlex.split(os.environ.get("POLYHEX", "")) or [str(BIN / "polyhex")]
CROSS_FLAGS = {
    "hexagon": ["--target=hexagon-unknown-linux-musl", "-mv60", "-ffreestanding", "-fno-pic", "-G0"],
    "aarch64": ["--target=aarch64-linux-gnu", "-ffreestanding"],
}
MEMORY_LIMIT = 4 << 30
STRAY_STORE = 4  # the exit status of harness.c

WRONG, CRASHED, REFUSED, TIMED_OUT = KINDS = "wrong", "crashed", "refused", "timed out"
CRASH_TEXT = re.compile(r"LLVM ERROR|Stack dump|PLEASE submit|panicked at|internal error")


@dataclass
class Failure(Exception):
    kind: str
    detail: str


def tool(name: str) -> str:
    return str(LLVM / "bin" / name)


def is_hexagon(target: str) -> bool:
    return target.startswith("hexagon")


@dataclass(frozen=True)
class Toolchain:
    folder: Path
    timeout: float

    def call(self, *command: str | Path, stdin: bytes = b"", label: str = "") -> bytes:
        """Runs a command and returns its output; raises Failure if it does not succeed in time."""
        label = label or Path(command[0]).name
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as process:
            try:
                output, errors = process.communicate(stdin, self.timeout)
            except subprocess.TimeoutExpired:
                raise Failure(TIMED_OUT, f"{label}: over {self.timeout:g} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode == 0:
            return output
        if label == "run" and process.returncode == STRAY_STORE:
            raise Failure(WRONG, "a byte beside a buffer changed")
        text = errors.decode(errors="replace")
        crashed = process.returncode < 0 or label == "run" or CRASH_TEXT.search(text)
        status = signal.Signals(-process.returncode).name if process.returncode < 0 else f"exit {process.returncode}"
        reason = re.search(r"(LLVM ERROR|error:|Running pass '(?!Function Pass)|panicked at).*", text)
        raise Failure(CRASHED if crashed else REFUSED, f"{label}: {status} {reason[0][:200] if reason else ''}".strip())

    @cached_property
    def bare_harness(self) -> list[str]:
        """The command of a harness that has no function to call."""
        return self.link("bare", [], [], "host")

    @cached_property
    def libm_server(self) -> list[str]:
        """Goes before an emulator's command, so that its program can call the host's libm."""
        self.call(tool("clang"), RUNTIME / "host_calls" / "server.c", "-o", self.folder / "server")
        return [str(self.folder / "server"), "libm.so.6", "--"]

    def polyhex(self, programs: Sequence[Program], target: str, flags: Sequence[str], passes: str) -> list[str]:
        """Builds the programs with polyhex; returns the command that runs them."""
        source, code = self.folder / "programs.mlir", self.folder / "polyhex.o"
        source.write_text("\n".join(program.text for program in programs))
        if passes:
            source.write_bytes(self.call(BIN / "polyhex-opt", source, f"--pass-pipeline=builtin.module({passes})"))
        verify = ["env", "POLYHEX_VERIFY_MACHINE_CODE=1"] * is_hexagon(target)
        self.call(*verify, *POLYHEX, "compile", source, "--target", target, *flags, "-o", code, label="polyhex")
        return self.link("programs", [code], programs, target, "--scratch" in flags)

    def link(
        self, stem: str, code: Sequence[Path], programs: Sequence[Program], target: str, scratch: bool = False
    ) -> list[str]:
        suffixes = ["", "_scratch_size", "_with_scratch"] if scratch else [""]
        entries, executable = [[program.name + it for it in suffixes] for program in programs], self.folder / stem
        table = "".join(f"void {name}(void);" for names in entries for name in names)
        table += f"void (*const functions[][3])(void) = {{{join([f'{{{join(names)}}}' for names in entries])}}};"
        machine = target.partition("-")[0]
        clang = [tool("clang"), *CROSS_FLAGS.get(machine, [])]
        objects = [*code, self.folder / "table.o"]
        self.call(*clang, "-xc", "-", "-c", "-o", objects[-1], stdin=table.encode())
        for source in [HERE / "harness.c"] + [RUNTIME / f"{machine}.c"] * (machine in CROSS_FLAGS):
            objects.append(self.folder / f"{source.stem}.{machine}.o")
            if not objects[-1].exists():
                self.call(*clang, "-O1", "-ffunction-sections", "-c", source, "-o", objects[-1])
        if machine in CROSS_FLAGS:
            linker = [tool("ld.lld"), "--gc-sections"] if is_hexagon(target) else [*clang, "-fuse-ld=lld"]
            self.call(*linker, "-static", *objects, *["-lm"] * (machine == "aarch64"), "-o", executable, label="link")
            return [*self.libm_server, shutil.which(f"qemu-{machine}") or f"qemu-{machine}", str(executable)]
        libraries = [f"-L{LLVM}/lib", f"-Wl,-rpath,{LLVM}/lib,--as-needed", "-lomp", "-lm"]
        self.call(*clang, "-fuse-ld=lld", *objects, *libraries, "-o", executable, label="link")
        return [str(executable)]


def limit_resources() -> None:
    """No core files, and a bound on each tool's memory, since a fault may be a runaway pass."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
