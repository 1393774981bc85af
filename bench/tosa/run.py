"""Counts the packets of each convolution of an int8 MobileNetV2, beside the plain product of its size.

A layer is compiled alone, with its padding, bias, rescale and clamp. Its yardstick is a `linalg.matmul` of two
i8 arguments into i32, with a row for each pixel, a column for each channel and as many terms as the layer's sums.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import asdict, dataclass, replace

sys.dont_write_bytecode = True

from mobilenet import Convolution, Graph, Tensor, add_options, mobilenet

POLYHEX = os.environ.get("POLYHEX", "polyhex")
ALIGNED = " {llvm.align = 128}"
"""As the buffers between a model's layers are."""
APART = " attributes {no_inline}"
SCALAR_TERMS_PER_PACKET = 2
"""Scalar code has two multipliers. A layer that does no better is scalar."""


@dataclass(frozen=True)
class Row:
    kind: str
    m: int
    n: int
    k: int
    stride: int
    repeats: int
    packets: int
    product: int

    @property
    def is_scalar(self) -> bool:
        return self.m * self.n * self.k <= SCALAR_TERMS_PER_PACKET * self.packets


def packets(function: str, arguments: list[Tensor], result: Tensor, target: str) -> int:
    """What one call of @measured executes. No branch depends on the data."""
    data = "".join(f"  {it.name} = bufferization.alloc_tensor() : {it.type}\n" for it in arguments)
    names, types = ", ".join(it.name for it in arguments), ", ".join(it.type for it in arguments)
    main = f"""func.func private @polyhex_packets() -> i32
func.func @main() {{
{data}  %before = call @polyhex_packets() : () -> i32
  %result = call @measured({names}) : ({types}) -> {result.type}
  %after = call @polyhex_packets() : () -> i32
  %packets = arith.subi %after, %before : i32
  vector.print %packets : i32
  return
}}"""
    command = [POLYHEX, "run", "-", "--target", target]
    return int(subprocess.run(command, input=function + main, stdout=subprocess.PIPE, text=True, check=True).stdout)


def layer_packets(layer: Convolution, target: str) -> int:
    graph = Graph(layer.input)
    result = graph.convolve(layer)
    return packets(graph.function("measured", result, ALIGNED, APART), [layer.input], result, target)


def product_packets(m: int, n: int, k: int, target: str) -> int:
    a, b, c = Tensor("%a", (m, k)), Tensor("%b", (k, n)), Tensor("%c", (m, n), "i32")
    function = f"""func.func @measured(%a: {a.type}{ALIGNED}, %b: {b.type}{ALIGNED}) -> {c.type}{APART} {{
  %zeros = arith.constant dense<0> : {c.type}
  %c = linalg.matmul ins(%a, %b : {a.type}, {b.type}) outs(%zeros : {c.type}) -> {c.type}
  return %c : {c.type}
}}
"""
    return packets(function, [a, b], c, target)


def measure(layer: Convolution, repeats: int, target: str) -> Row:
    m, n, k = layer.side**2, layer.channels, layer.terms
    return Row(
        layer.kind, m, n, k, layer.stride, repeats, layer_packets(layer, target), product_packets(m, n, k, target)
    )


def distinct(layers: list[Convolution]) -> Counter[Convolution]:
    """Layers that differ only in their numbers count as one."""
    return Counter(
        replace(it, input=Tensor("%x", it.input.shape, zero=-128 if it.input.zero == -128 else 5)) for it in layers
    )


def line(name: str, rows: list[Row]) -> str:
    ours, theirs = sum(it.repeats * it.packets for it in rows), sum(it.repeats * it.product for it in rows)
    scalar = " scalar" if any(it.is_scalar for it in rows) else ""
    return f"{name:<46}{ours:>11,}{theirs:>11,}{ours / theirs:>7.2f}{scalar}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--target", default="hexagon-v66")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    graph, result = mobilenet(options.width, options.resolution, options.groups)
    rows = []
    if not options.json:
        print(f"{'layer':<17}{'M':>6}{'N':>6}{'K':>6}{'stride':>7}{'':>4}{'packets':>11}{'product':>11}{'ratio':>7}")
    for layer, repeats in distinct(graph.convolutions).items():
        rows.append(row := measure(layer, repeats, options.target))
        if not options.json:
            print(line(f"{row.kind:<17}{row.m:>6}{row.n:>6}{row.k:>6}{row.stride:>7} x{repeats}", [row]), flush=True)
    whole = packets(graph.function("measured", result, ALIGNED, APART), [graph.argument], result, options.target)
    if options.json:
        print(json.dumps({"layers": [asdict(it) | {"scalar": it.is_scalar} for it in rows], "model": whole}))
        return
    for kind in "conv2d", "depthwise_conv2d":
        print(line(f"all {kind}", [it for it in rows if it.kind == kind]))
    print(line("all convolutions", rows))
    print(f"{'the model, with its sums and its pool':<46}{whole:>11,}")


if __name__ == "__main__":
    main()
