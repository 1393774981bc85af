"""Run a built kernel in a child process, time it and check what it wrote."""

import ctypes
import multiprocessing
import os
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from building import CACHE, Failure, Library, build, digest
from contenders import reference
from kernel import DTYPES, Array, aligned
from loops import Program

T = TypeVar("T")

RUN_TIMEOUT = 30
REFERENCE_TIMEOUT = 300
SECONDS_PER_VISIT = 0.15  # a fast contender repeats until it has used about this much
LONG_CALL = 0.3  # seconds; warming up makes no difference to such a call of compiled code
TOLERANCE = {"f64": 1e-10, "f32": 1e-4}
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's mallopt parameters


class Bench:
    """One kernel's inputs and expected outputs, shared with every child through fork."""

    def __init__(self, program: Program, scratch: Path) -> None:
        self.program = program
        self.inputs = program.kernel.inputs()
        self.expected = self.reference_outputs(scratch)

    def reference_outputs(self, scratch: Path) -> dict[str, Array]:
        recipe = reference(self.program)
        samples = [(a.shape, a.ravel()[::997].tobytes()) for a in self.inputs.values()]
        path = CACHE / f"{digest(recipe, self.program.kernel.scalars, samples)}.npz"
        if not path.exists():
            library = build(recipe, scratch).library

            def record() -> None:
                outputs, run = self.prepare(library, threads=1)
                run()
                if not all(np.isfinite(array).all() for array in outputs.values()):
                    raise Failure("WRONG", "the reference output is not finite")
                draft = path.with_suffix(f".{os.getpid()}.npz")
                np.savez(draft, **outputs)  # type: ignore[arg-type]
                draft.rename(path)

            in_child(record, REFERENCE_TIMEOUT)
        with np.load(path) as stored:
            return dict(stored)

    def visit(self, library: Library, threads: int, exact: bool) -> list[float]:
        """Time calls in a fresh process, and check the first and the last."""

        def work() -> list[float]:
            outputs, run = self.prepare(library, threads)
            times = [run()]
            self.check(outputs, exact)
            if times[0] > LONG_CALL and isinstance(library, Path):
                return times
            deadline = time.perf_counter() + SECONDS_PER_VISIT
            times.append(run())
            while time.perf_counter() < deadline:
                times.append(run())
            self.check(outputs, exact)
            return times

        return in_child(work, RUN_TIMEOUT)

    def prepare(self, library: Library, threads: int) -> tuple[dict[str, Array], Callable[[], float]]:
        """Load the library. Returns the output arrays and a timed call that first resets them."""
        kernel = self.program.kernel
        written = [name for name in kernel.shapes if name in self.program.outputs]
        outputs = {name: aligned(kernel.shape(name), self.inputs[name].dtype) for name in written}
        configure_process(threads)
        arrays = self.inputs | outputs
        call = self.bind(library, arrays) if isinstance(library, Path) else library(arrays)
        in_place = True  # else the call returns new arrays
        clock = time.process_time if threads == 1 else time.perf_counter

        def run() -> float:
            nonlocal in_place
            if in_place:
                for name, array in outputs.items():
                    array[...] = self.inputs[name]
            start = clock()
            returned = call()
            seconds = clock() - start
            if returned:
                in_place = False
                outputs.update(zip(outputs, map(np.asarray, returned), strict=True))
            return seconds

        return outputs, run

    def bind(self, library: Path, arrays: dict[str, Array]) -> Callable[[], None]:
        kernel = self.program.kernel
        function = getattr(ctypes.CDLL(str(library)), kernel.symbol)
        function.restype = None
        arguments: list[Any] = []
        for name, array in arrays.items():
            arguments.append(ctypes.c_void_p(array.ctypes.data))
            sizes = filter(kernel.unknown, kernel.shapes[name])
            arguments += [ctypes.c_int64(kernel.sizes[size]) for size in sizes]
        dtype = DTYPES[kernel.element]
        scalar = np.ctypeslib.as_ctypes_type(dtype)
        arguments += [scalar(dtype(value).item()) for value in kernel.scalars.values()]
        return partial(function, *arguments)

    def check(self, outputs: dict[str, Array], exact: bool) -> None:
        kernel = self.program.kernel
        for name, got in outputs.items():
            want = self.expected[name]
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                raise Failure("WRONG", f"{name} is {got.dtype}{got.shape}")
            bits = f"u{want.itemsize}"
            bad = got.view(bits) != want.view(bits)
            if not exact and bad.any():
                # The mean keeps the bound meaningful for elements that cancel to near zero.
                scale = np.abs(want) + np.abs(want).mean()
                bad = ~(np.abs(got - want) <= TOLERANCE.get(kernel.elements[name], 0) * scale)
            if bad.mean() > (0 if exact else kernel.slack):
                at = tuple(int(i) for i in np.unravel_index(bad.argmax(), bad.shape))
                first = f"{name}{list(at)} is {got[at].item()}, not {want[at].item()}"
                raise Failure("WRONG", f"{first} ({bad.sum()} of {bad.size} differ)")


def configure_process(threads: int) -> None:
    """Call in the child, before the kernel's libraries load."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "HL_NUM_THREADS"):
        os.environ[name] = str(threads)
    if threads == 1:  # XLA sizes its pool by the cores that it may use
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Keep freed temporaries mapped, so that later calls time loops and not page faults.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def in_child(work: Callable[[], T], timeout: float) -> T:
    def child(sender: Connection) -> None:
        try:
            sender.send(work())
        except Failure as failure:
            sender.send(failure)
        except (OSError, AttributeError) as error:  # the library or its symbol did not load
            sender.send(Failure("CRASH", str(error)))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=child, args=(sender,))
    process.start()
    sender.close()
    try:
        if not receiver.poll(timeout):
            raise Failure("TIMEOUT", f"still running after {timeout} s")
        result: T | Failure = receiver.recv()
    except EOFError:
        process.join()
        raise Failure("CRASH", f"exit code {process.exitcode}") from None
    finally:
        process.kill()
        process.join()
    if isinstance(result, Failure):
        raise result
    return result
