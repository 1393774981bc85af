// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines

func.func @ends(%x: f64, %y: f64) attributes {no_inline} {
  %p = arith.extf %x : f64 to f128
  %q = arith.extf %y : f64 to f128
  %least = arith.minimumf %p, %q : f128
  %most = arith.maximumf %p, %q : f128
  %both = vector.from_elements %least, %most : vector<2xf128>
  %short = arith.truncf %both : vector<2xf128> to vector<2xf64>
  vector.print %short : vector<2xf64>
  return
}

func.func @main() {
  %plus = arith.constant 0.0 : f64
  %minus = arith.constant -0.0 : f64
  %two = arith.constant 2.0 : f64
  %nan = arith.constant 0x7FF8000000000000 : f64
  // CHECK: ( 0, 2 )
  call @ends(%two, %plus) : (f64, f64) -> ()
  // CHECK-NEXT: ( -0, 0 )
  call @ends(%plus, %minus) : (f64, f64) -> ()
  // CHECK-NEXT: ( nan, nan )
  call @ends(%two, %nan) : (f64, f64) -> ()
  return
}
