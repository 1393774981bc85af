"""Writes kernels in many loop orders. On Hexagon, each must be right and take the packets of the best."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import permutations

Order = tuple[str, ...]


class Kernel:
    """Builds bodies from `name[subscripts]` references to its buffers, whose elements it widens to i32."""

    def __init__(self, trips: dict[str, int], **buffers: str) -> None:
        self.trips, self.buffers = trips, buffers

    def nest(self, order: Order | str, *body: str) -> str:
        heads = [f"affine.for %{name} = 0 to {self.trips[name]} {{" for name in order]
        return "\n".join([*heads, *body, "}" * len(order)])

    def element(self, reference: str) -> tuple[str, str]:
        shape = self.buffers[reference.split("[")[0]]
        return re.sub("([a-z]+)", r"%\1", reference) + f" : memref<{shape}>", shape.split("x")[-1]

    def load(self, name: str, reference: str) -> str:
        element, kind = self.element(reference)
        if kind == "i32":
            return f"%{name} = affine.load {element}"
        return f"%{name}_ = affine.load {element}\n%{name} = arith.extui %{name}_ : {kind} to i32"

    def store(self, name: str, reference: str) -> str:
        element, kind = self.element(reference)
        if kind == "i32":
            return f"affine.store %{name}, {element}"
        return f"%cut = arith.trunci %{name} : i32 to {kind}\naffine.store %cut, {element}"

    def product(self, left: str, right: str) -> str:
        return f"{self.load('l', left)}\n{self.load('r', right)}\n%term = arith.muli %l, %r : i32"

    def update(self, reference: str) -> str:
        return f"{self.load('old', reference)}\n%new = arith.addi %old, %term : i32\n{self.store('new', reference)}"

    def carried(self, name: str, start: str, term: str) -> str:
        """Defines %sum."""
        head = f"%sum = affine.for %{name} = 0 to {self.trips[name]} iter_args(%acc = %{start}) -> i32 {{"
        return f"{head}\n{term}\n%next = arith.addi %acc, %term : i32\naffine.yield %next : i32\n}}"

    def function(self, name: str, body: str) -> str:
        facts = "{llvm.noalias, llvm.align = 128}"
        arguments = ", ".join(f"%{own}: memref<{shape}> {facts}" for own, shape in self.buffers.items() if own != "t")
        start = "%zero = arith.constant 0 : i32\n%shift = arith.constant 7 : i32"
        if "t" in self.buffers:
            start += f"\n%t = memref.alloca() : memref<{self.buffers['t']}>"
        return f"func.func @{name}({arguments}) {{\n{start}\n{body}\nreturn\n}}\n"


Bodies = Callable[[Kernel], Iterator[str]]
FUNCTIONS: dict[str, list[str]] = {}


def kernel(trips: dict[str, int], **buffers: str) -> Callable[[Bodies], None]:
    def add(bodies: Bodies) -> None:
        k, name = Kernel(trips, **buffers), bodies.__name__
        FUNCTIONS[name] = [k.function(f"{name}_{number}", body) for number, body in enumerate(bodies(k))]

    return add


@kernel({"i": 8, "j": 128, "k": 32}, a="8x32xi8", b="32x128xi8", c="8x128xi32")
def product(k: Kernel) -> Iterator[str]:
    """Started in a nest of its own, in the nest of the sum, or as its first value."""
    term, start, update = k.product("a[i, k]", "b[k, j]"), k.store("zero", "c[i, j]"), k.update("c[i, j]")
    yield from (k.nest(o, k.carried("k", "zero", term), k.store("sum", "c[i, j]")) for o in ("ij", "ji"))
    yield from (k.nest("ji", start) + k.nest(o, term, update) for o in ("kji", "ikj"))
    yield k.nest("i", k.nest("j", start), k.nest("kj", term, update))
    yield k.nest("j", k.nest("i", start), k.nest("ki", term, update))
    rest = k.nest("i", k.load("l", "a[i, k]"), "%term = arith.muli %l, %r : i32", update)
    yield k.nest("ij", start) + k.nest("jk", k.load("r", "b[k, j]"), rest)


@kernel({"i": 8, "j": 128, "k": 32}, a="8x32xi8", b="32x128xi8", c="8x128xi8", t="8x128xi32")
def layer(k: Kernel) -> Iterator[str]:
    """A product that is scaled to bytes, directly or from a local array."""
    term, finish = (
        k.product("a[i, k]", "b[k, j]"),
        "%out = arith.shrui %sum, %shift : i32\n" + k.store("out", "c[i, j]"),
    )
    yield from (k.nest(o, k.carried("k", "zero", term), finish) for o in ("ij", "ji"))
    for order in ("ijk", "kji"):
        start, end = k.nest(order.replace("k", ""), k.store("zero", "t[i, j]")), k.load("sum", "t[i, j]")
        yield start + k.nest(order, term, k.update("t[i, j]")) + k.nest("ji", end, finish)


@kernel({"y": 8, "x": 256, "p": 3, "q": 3}, a="10x384xi8", w="3x3xi8", c="8x256xi32")
def convolution(k: Kernel) -> Iterator[str]:
    """The accumulator is in memory, or in memory only between rows of taps."""
    term = k.product("a[y + p, x + q]", "w[p, q]")
    yield from (k.nest(o, term, k.update("c[y, x]")) for o in list(permutations("yxpq"))[::5])
    row = [k.load("old", "c[y, x]"), k.carried("q", "old", term), k.store("sum", "c[y, x]")]
    yield from (k.nest(o, *row) for o in ("ypx", "pxy"))


@kernel({"c": 6, "y": 5, "x": 256}, a="6x5x256xi8", w="6xi8", b="6x5x256xi16")
def channels(k: Kernel) -> Iterator[str]:
    """Elementwise in three dimensions, with a value for each channel."""
    yield from (k.nest(o, k.product("a[c, y, x]", "w[c]"), k.store("term", "b[c, y, x]")) for o in permutations("cyx"))


@kernel({"y": 6, "x": 256, "c": 4}, a="6x256x4xi8", b="4x6x256xi8")
def planes(k: Kernel) -> Iterator[str]:
    """Interleaved channels are set apart."""
    yield from (k.nest(o, k.load("v", "a[y, x, c]"), k.store("v", "b[c, y, x]")) for o in permutations("yxc"))


@kernel({"y": 16, "x": 256}, a="16x256xi16", b="17x256xi16")
def recurrence(k: Kernel) -> Iterator[str]:
    """Each row needs the one above."""
    body = [k.product("a[y, x]", "b[y, x]"), k.store("term", "b[y + 1, x]")]
    yield from (k.nest(o, *body) for o in ("yx", "xy"))


@kernel({"y": 8, "x": 256}, a="8x256xi8", b="8x256xi8", c="1xi32")
def total(k: Kernel) -> Iterator[str]:
    """One sum over two loops, in memory or handed from loop to loop."""
    term = k.product("a[y, x]", "b[y, x]")
    yield from (k.nest(o, term, k.update("c[0]")) for o in ("yx", "xy"))
    for outer, inner in ("yx", "xy"):
        head = f"%all = affine.for %{outer} = 0 to {k.trips[outer]} iter_args(%rows = %old) -> i32 {{"
        rows = [head, k.carried(inner, "rows", term), "affine.yield %sum : i32\n}"]
        yield "\n".join([k.load("old", "c[0]"), *rows, k.store("all", "c[0]")])


def polyhex(source: str, *words: str) -> str:
    command = ["polyhex", *words, "-", "--target=hexagon-v66"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(FUNCTIONS))
    parser.add_argument("--emit", action="store_true", help="print the functions, and stop")
    arguments = parser.parse_args()
    source = "".join(function for name in arguments.kernels for function in FUNCTIONS[name])
    if arguments.emit:
        print(source)
        return 0
    polyhex(source, "check", "--rounds=1")
    rows, is_slow = json.loads(polyhex(source, "bench", "--json"))["functions"], False
    for name in arguments.kernels:
        packets = [row["polyhex"] for row in rows if row["name"].rsplit("_", 1)[0] == name]
        print(name, *packets)
        is_slow |= max(packets) > 1.1 * min(packets)
    return int(is_slow)


if __name__ == "__main__":
    sys.exit(main())
