"""lit's configuration. `./x lit` sets the two variables."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import lit.formats

config = globals()["config"]
tools = Path(os.environ["POLYHEX_BIN"]).resolve()
llvm = Path(os.environ["MLIR_SYS_220_PREFIX"])

config.name = "polyhex"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(tools / "lit")
config.environment["PATH"] = os.pathsep.join([str(tools), str(llvm / "bin"), os.environ["PATH"]])
config.environment["POLYHEX_BIN"] = str(tools)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.substitutions += [
    ("%root", str(Path(__file__).parent.parent)),
    ("%bin", str(tools)),
    ("%llvm", str(llvm)),
]
if platform.machine() == "aarch64":
    config.available_features.add("host-is-aarch64")
if shutil.which("qemu-aarch64"):
    config.available_features.add("qemu-aarch64")

# `./x test` installs them.
importers = tools.parent / "importers" / "bin"
config.substitutions.append(("%importers", str(importers)))
if (importers / "iree-opt").exists():
    config.available_features.add("onnx")
if (importers / "pytest").exists():
    config.available_features.add("pytest")

# QEMU 7.2 stops at v67. A later one is named by QEMU_HEXAGON, as it is for polyhex.
qemu = shutil.which(os.environ.get("QEMU_HEXAGON", "qemu-hexagon"))
if qemu and "QEMU_HEXAGON" in os.environ:
    config.environment["QEMU_HEXAGON"] = str(Path(qemu).absolute())
if qemu and b"v73" in subprocess.run([qemu, "-cpu", "help"], capture_output=True, check=False).stdout:
    config.available_features.add("qemu-hexagon-v73")
else:
    globals()["lit_config"].note(
        "tests of v68's and v69's instructions are skipped: set QEMU_HEXAGON to QEMU 10 or later"
    )
