// Negative numbers in types that are wider or narrower than 64 bits.
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 --interpret | FileCheck %s --match-full-lines

func.func private @print_top(%x: i128) {
  %by = arith.constant 64 : i128
  %high = arith.shrui %x, %by : i128
  %top = arith.trunci %high : i128 to i64
  vector.print %top : i64
  return
}

func.func @main() {
  %minus1 = arith.constant -1 : i128
  %minus3 = arith.constant -3 : i128
  %inverse = math.ipowi %minus1, %minus3 : i128
  // CHECK: -1
  call @print_top(%inverse) : (i128) -> ()

  %common = affine.parallel (%i) = (0) to (2) reduce ("andi") -> i128 {
    affine.yield %minus3 : i128
  }
  // CHECK-NEXT: -1
  call @print_top(%common) : (i128) -> ()

  %index = arith.constant -2 : index
  // CHECK-NEXT: 18446744073709551614
  vector.print %index : index
  return
}
