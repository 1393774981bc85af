"""Prints a loop with two stack buffers, which trade places as often as the argument says."""

import sys

print("func.func @swaps(%c: i1, %n: index) {")
print("scf.for %i = %n to %n step %n {")
print("%a0 = memref.alloca() : memref<i32>\n%b0 = memref.alloca() : memref<i32>")
for n in range(int(sys.argv[1])):
    print(f"%a{n + 1} = arith.select %c, %a{n}, %b{n} : memref<i32>")
    print(f"%b{n + 1} = arith.select %c, %b{n}, %a{n} : memref<i32>")
print("}\nreturn\n}")
