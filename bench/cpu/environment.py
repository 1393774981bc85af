"""The variables that the peers' libraries read as they load."""

import os
import sys

UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
TARGETS: dict[str, dict[str, str]] = {
    "host": {},
    "x86-64-v3": {
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CPU_NAME": "x86-64-v3",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    },
}


def restart_for(target: str) -> None:
    """Start this program again, unless its variables are right already: NumPy has read them by now."""
    wanted = {name: value for name, value in os.environ.items() if name not in UNSET}
    wanted |= {"OPENBLAS_NUM_THREADS": "1"} | TARGETS[target]
    if wanted != dict(os.environ):
        os.execve(sys.executable, sys.orig_argv, wanted)
