"""Prints a module whose large constants are spelled in each way that importers use."""

import random
import sys

COUNT = 70_000
rng = random.Random(0)
shared, other, resource = (rng.randbytes(4 * COUNT).hex() for _ in range(3))
mask = bytes(rng.getrandbits(1) for _ in range(COUNT)).hex()
words, bits = f"tensor<{COUNT}xi32>", f"tensor<{COUNT}xi1>"
constants = {
    "hex": (f'dense<"0x{shared}">', words),
    "again": (f'dense< "0x{shared.upper()}">', words),
    "splat": (f'dense<"0x{"07000000" * COUNT}">', words),
    "resource": ("dense_resource<words>", words),
    "mask": (f'dense<"0x{mask}">', bits),
    "mask_resource": ("dense_resource<mask>", bits),
    "short_mask": (f'dense<"0x{mask[:20]}">', "tensor<10xi1>"),
    "packed_mask": ('dense<"0x0101">', "tensor<10xi1>"),
}

print('// A comment may say dense<"0x01 and "more.')
print(f'memref.global "private" @variable : memref<{COUNT}xi32> = dense<"0x{other}">')
print('memref.global "private" constant @ones : memref<1000x1000xi32> = dense<1>')
for name, (value, of) in constants.items():
    element = of[of.index("x") + 1 : -1]
    print(f"""func.func @{name}(%i: index) -> {element} {{
  %c = arith.constant {value} : {of}
  %e = tensor.extract %c[%i] : {of}
  return %e : {element}
}}""")
print(f"""func.func @exchange(%i: index) -> i32 {{
  %variable = memref.get_global @variable : memref<{COUNT}xi32>
  %ones = memref.get_global @ones : memref<1000x1000xi32>
  %old = memref.load %variable[%i] : memref<{COUNT}xi32>
  %new = memref.load %ones[%i, %i] : memref<1000x1000xi32>
  memref.store %new, %variable[%i] : memref<{COUNT}xi32>
  return %old : i32
}}
func.func @third(%i: index) -> i32 {{
  %c2 = arith.constant 2 : index
  %e = call @hex(%c2) : (index) -> i32
  return %e : i32
}}
{{-# dialect_resources: {{ builtin: {{
  words: "0x40000000{resource}",
  mask: "0x01000000{mask}"
}} }} #-}}""")
with open(sys.argv[1], "wb") as expected:
    expected.write(bytes.fromhex(shared + other + resource + mask))
