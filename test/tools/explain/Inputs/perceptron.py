"""Prints a perceptron: a wide layer with tanh, a narrowing one, and then so many equal ones."""

import sys

ELEMENTWISE = '{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}'
RELU, TANH = "arith.maximumf %v, %zero : f32", "math.tanh %v : f32"


def layer(n: int, rows: int, columns: int, activation: str) -> str:
    before, weights, after = f"tensor<16x{rows}xf32>", f"tensor<{rows}x{columns}xf32>", f"tensor<16x{columns}xf32>"
    return f"""  %empty{n} = tensor.empty() : {after}
  %zeros{n} = linalg.fill ins(%zero : f32) outs(%empty{n} : {after}) -> {after}
  %sums{n} = linalg.matmul ins(%x{n}, %w{n} : {before}, {weights}) outs(%zeros{n} : {after}) -> {after}
  %x{n + 1} = linalg.generic {ELEMENTWISE} ins(%sums{n} : {after}) outs(%empty{n} : {after}) {{
  ^bb0(%v: f32, %unused: f32):
    %y = {activation}
    linalg.yield %y : f32
  }} -> {after}"""


def main() -> None:
    layers = [(32, 64, TANH), (64, 32, RELU), *[(32, 32, RELU)] * int(sys.argv[1])]
    weights = ", ".join(f"%w{n}: tensor<{rows}x{columns}xf32>" for n, (rows, columns, _) in enumerate(layers))
    print(f"module {{\nfunc.func @model(%x0: tensor<16x32xf32>, {weights}) -> tensor<16x32xf32> {{")
    print("  %zero = arith.constant 0.0 : f32")
    for n, sizes in enumerate(layers):
        print(layer(n, *sizes))
    print(f"  return %x{len(layers)} : tensor<16x32xf32>\n}}\n}}")


main()
