// MLIR lets `maxnumf` and `minnumf` give either zero. polyhex gives the same one everywhere.
// RUN: polyhex run %s | FileCheck %s --match-full-lines
// RUN: polyhex run %s -O0 | FileCheck %s --match-full-lines
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s --match-full-lines

memref.global @x : memref<6xf64> = dense<[0.0, -0.0, -0.0, 0x7FF8000000000000, 2.0, -1.0]>
memref.global @y : memref<6xf64> = dense<[-0.0, 0.0, -0.0, 3.0, 0x7FF8000000000000, 5.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %xs = memref.get_global @x : memref<6xf64>
  %ys = memref.get_global @y : memref<6xf64>
  %x = vector.load %xs[%c0] : memref<6xf64>, vector<6xf64>
  %y = vector.load %ys[%c0] : memref<6xf64>, vector<6xf64>

  // CHECK:      ( 0, 0, -0, 3, 2, 5 )
  // CHECK-NEXT: ( -0, -0, -0, 3, 2, -1 )
  %max = arith.maxnumf %x, %y : vector<6xf64>
  %min = arith.minnumf %x, %y : vector<6xf64>
  vector.print %max : vector<6xf64>
  vector.print %min : vector<6xf64>

  // CHECK-NEXT: ( 0, 0, 0, 0, 2, 0 )
  // CHECK-NEXT: ( 0, -0, -0, 0, 0, -1 )
  %zero = arith.constant dense<0.0> : vector<6xf64>
  %above = arith.maxnumf %zero, %x : vector<6xf64>
  %below = arith.minnumf %zero, %x : vector<6xf64>
  vector.print %above : vector<6xf64>
  vector.print %below : vector<6xf64>

  // CHECK-NEXT: 0
  // CHECK-NEXT: -0
  // CHECK-NEXT: -0
  %first = vector.load %xs[%c0] : memref<6xf64>, vector<4xf64>
  %negative = vector.load %xs[%c1] : memref<6xf64>, vector<3xf64>
  %start = memref.load %xs[%c0] : memref<6xf64>
  %greatest = vector.reduction <maxnumf>, %first : vector<4xf64> into f64
  %least = vector.reduction <minnumf>, %first, %start : vector<4xf64> into f64
  %only = vector.reduction <maxnumf>, %negative : vector<3xf64> into f64
  vector.print %greatest : f64
  vector.print %least : f64
  vector.print %only : f64
  return
}
