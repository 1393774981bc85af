"""compile_halide.py KERNEL SCHEDULE TARGET: writes k.o. An autoscheduler may abort, so this is a process of its own."""

import sys

from kernels import KERNELS
from loops import parse
from peers.builders import versions_of
from peers.pipelines import compile_object


def main(name: str, schedule: str, target: str) -> None:
    kernel = next(kernel for kernel in KERNELS if kernel.name == name)
    compile_object(parse(kernel), getattr(versions_of(kernel, "halide"), kernel.symbol), schedule, target)


if __name__ == "__main__":
    main(*sys.argv[1:])
