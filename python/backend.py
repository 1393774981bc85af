"""The build backend: maturin, after the `polyhex` executable has been put into the package, with its notices."""

import contextlib
import json
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import maturin
import notices
from maturin import get_requires_for_build_wheel

__all__ = ["build_wheel", "get_requires_for_build_wheel"]

TOOLS = Path("python/polyhex/_tools")
NOTICES = Path("THIRD-PARTY-NOTICES.txt")
LLVM = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"))


def build_executable() -> Path:
    if not shutil.which("cargo") or not (LLVM / "lib/liblldELF.a").exists():
        raise SystemExit("building polyhex needs Rust, LLVM 22 and lld's libraries: `./x wheel` installs them")
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    command += ["--package=polyhex-tools", "--bin=polyhex", "--features=standalone"]
    messages = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return next(Path(path) for line in messages if (path := json.loads(line).get("executable")))


@contextlib.contextmanager
def tools_in_package() -> Iterator[None]:
    executable = build_executable()
    TOOLS.mkdir(exist_ok=True)
    try:
        subprocess.run([LLVM / "bin/llvm-strip", executable, "-o", TOOLS / "polyhex"], check=True)
        shutil.copy("tools/standalone/ld.lld", TOOLS)
        shutil.copy(LLVM / "lib/libomp.so.5", TOOLS)
        NOTICES.write_text(notices.collect(LLVM), encoding="utf-8")
        yield
    finally:
        NOTICES.unlink(missing_ok=True)
        shutil.rmtree(TOOLS)


def platform_tag() -> str:
    """maturin looks only at the extension module, and the executable needs a later glibc."""
    files = [TOOLS / "polyhex", TOOLS / "libomp.so.5"]
    words = subprocess.run([LLVM / "bin/llvm-readelf", "-V", *files], capture_output=True, text=True, check=True)
    versions = [word.split(".") for word in words.stdout.split() if word.startswith("GLIBC_2.")]
    return f"manylinux_2_{max(int(parts[1]) for parts in versions)}"


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    if platform.system() != "Linux":
        raise SystemExit("polyhex runs only on Linux")
    with tools_in_package():
        settings = {**(config_settings or {}), "maturin.build-args": f"--compatibility {platform_tag()}"}
        name: str = maturin.build_wheel(wheel_directory, settings, metadata_directory)
    return name
