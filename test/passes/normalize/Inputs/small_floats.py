"""Prints a program that counts, for each small float, the conversions that differ from the parser's."""

FORMATS = ["f8E5M2", "f8E4M3", "f8E3M4", "f8E4M3FN", "f8E5M2FNUZ", "f8E4M3FNUZ", "f8E4M3B11FNUZ"]
FORMATS += ["f6E2M3FN", "f6E3M2FN", "f4E2M1FN"]
# Each format's numbers, the ties between them, and what is too small or too large for it.
VALUES = [sign * digits * 2.0**power for sign in (1, -1) for power in range(-24, 13) for digits in range(32, 64)]
LIST = ", ".join(f"{value:.17e}" for value in VALUES)
N = len(VALUES)

print(f"memref.global constant @wide : memref<{N}xf32> = dense<[{LIST}]>")
for name in FORMATS:
    word = f"i{name[1]}"
    print(f"""
memref.global constant @{name} : memref<{N}x{name}> = dense<[{LIST}]>
func.func @check_{name}() {{
  %wide = memref.get_global @wide : memref<{N}xf32>
  %small = memref.get_global @{name} : memref<{N}x{name}>
  %zero = arith.constant 0 : i32
  %wrong = affine.for %i = 0 to {N} iter_args(%count = %zero) -> i32 {{
    %x = affine.load %wide[%i] : memref<{N}xf32>
    %parsed = affine.load %small[%i] : memref<{N}x{name}>
    %rounded = arith.truncf %x : f32 to {name}
    %decoded = arith.extf %parsed : {name} to f64
    %again = arith.truncf %decoded : f64 to {name}
    %expected = arith.bitcast %parsed : {name} to {word}
    %first = arith.bitcast %rounded : {name} to {word}
    %second = arith.bitcast %again : {name} to {word}
    %first_differs = arith.cmpi ne, %first, %expected : {word}
    %second_differs = arith.cmpi ne, %second, %expected : {word}
    %differs = arith.ori %first_differs, %second_differs : i1
    %step = arith.extui %differs : i1 to i32
    %next = arith.addi %count, %step : i32
    affine.yield %next : i32
  }}
  vector.print %wrong : i32
  return
}}""")
print("func.func @main() {")
for name in FORMATS:
    print(f"  call @check_{name}() : () -> ()")
print("""  %six = arith.constant 6.0 : f4E2M1FN
  %scale = arith.constant 8.0 : f8E8M0FNU
  %large = arith.scaling_extf %six, %scale : f4E2M1FN, f8E8M0FNU to f32
  vector.print %large : f32
  %forty = arith.constant 40.0 : f32
  %small = arith.scaling_truncf %forty, %scale : f32, f8E8M0FNU to f4E2M1FN
  %shown = arith.extf %small : f4E2M1FN to f32
  vector.print %shown : f32
  return
}""")
