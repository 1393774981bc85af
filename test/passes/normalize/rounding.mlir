// RUN: split-file %s %t
// RUN: polyhex check %t/powers.mlir --rounds 3
// RUN: polyhex compile %t/powers.mlir --emit asm | FileCheck %s --check-prefix=ASM
// RUN: polyhex run %t/narrow.mlir | FileCheck %s
// RUN: polyhex run %t/narrow.mlir -O0 | FileCheck %s
// RUN: polyhex run %t/narrow.mlir --target hexagon-v66 | FileCheck %s

// ASM-LABEL: square:
// ASM-NOT: pow

// Just above and below a tie, a tie, the same below zero, no tie, too large, and too small.
// CHECK: ( 16257, 16257, 16256, -16511, -16511, 16206, 32640, 0 )

//--- powers.mlir
func.func @powers(%in: memref<2000xf32>, %roots: memref<2000xf32>, %eights: memref<2000xf32>) {
  %half = arith.constant 0.5 : f32
  %eight = arith.constant 8.0 : f32
  affine.for %i = 0 to 2000 {
    %x = affine.load %in[%i] : memref<2000xf32>
    %root = math.powf %x, %half : f32
    %power = math.powf %eight, %x : f32
    affine.store %root, %roots[%i] : memref<2000xf32>
    affine.store %power, %eights[%i] : memref<2000xf32>
  }
  return
}

func.func @square(%data: memref<2000xf32>) {
  %two = arith.constant 2.0 : f32
  affine.for %i = 0 to 2000 {
    %x = affine.load %data[%i] : memref<2000xf32>
    %y = math.powf %x, %two : f32
    affine.store %y, %data[%i] : memref<2000xf32>
  }
  return
}

//--- narrow.mlir
memref.global @numbers : memref<8xf64> = dense<[1.003906250001, 1.011718749999, 1.00390625,
  -1.003906250001, -1.011718749999, 0.8030000001, 1.0e300, 1.0e-300]>

func.func @narrow(%in: memref<8xf64>, %out: memref<8xi16>) attributes {no_inline} {
  affine.for %i = 0 to 8 {
    %wide = affine.load %in[%i] : memref<8xf64>
    %narrow = arith.truncf %wide : f64 to bf16
    %bits = arith.bitcast %narrow : bf16 to i16
    affine.store %bits, %out[%i] : memref<8xi16>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %in = memref.get_global @numbers : memref<8xf64>
  %out = memref.alloca() : memref<8xi16>
  call @narrow(%in, %out) : (memref<8xf64>, memref<8xi16>) -> ()
  %all = vector.load %out[%c0] : memref<8xi16>, vector<8xi16>
  vector.print %all : vector<8xi16>
  return
}
