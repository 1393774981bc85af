"""What affects compiled code, besides its source and options."""

import functools
import itertools
import os
import shutil

from . import _command, _stamps


def identity(target: str) -> list[object]:
    settings = {
        name: os.environ[name]
        for name in os.environ
        if name.startswith(("POLYHEX_", "QEMU_")) and name != "POLYHEX_CACHE"
    }
    # Code that is emulated does without the instructions that this QEMU lacks.
    emulator = shutil.which(settings.get("QEMU_HEXAGON", "qemu-hexagon")) if target.startswith("hexagon") else None
    programs = [[str(path), _stamps.of_path(path)] for path in (_command.EXECUTABLE, emulator) if path]
    return [programs, sorted(settings.items()), processor(), os.confstr("CS_GNU_LIBC_VERSION")]


@functools.cache
def processor() -> list[str]:
    """Linux's description of the first core, without its clock."""
    with open("/proc/cpuinfo") as file:
        lines = itertools.takewhile(str.strip, file)
        return [line for line in lines if not line.lower().startswith(("cpu mhz", "bogomips"))]
