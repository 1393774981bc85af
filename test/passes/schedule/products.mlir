// RUN: polyhex-opt %s --affine-to-poly --poly-privatize --poly-schedule=target=x86-64-v3 | FileCheck %s
// RUN: polyhex check %s --rounds 1 --function product --target x86-64-v3 --arg 0=37x531 --arg 1=37x301 --arg 2=531x301
// RUN: polyhex check %s --rounds 1 --function product --target x86-64-v2 --arg 0=5x3 --arg 1=5x7 --arg 2=3x7
// RUN: polyhex check %s --rounds 1 --function triangle --target x86-64-v3 --threads 2
// RUN: polyhex check %s --rounds 1 --function padded_convolution --target x86-64-v2
// RUN: polyhex check %s --rounds 1 --function padded_convolution --fast-math
// RUN: polyhex check %s --rounds 1 --function three_terms --fast-math

// Run-time sizes. The scaled operand is packed as an expression, and the other is transposed.
// CHECK-LABEL: func @product
// CHECK-COUNT-2: poly.temporary {depth
// CHECK: poly.extension
// CHECK: poly.mark "vectorize 8"
// CHECK: unroll
func.func @product(%C: memref<?x?xf64>, %A: memref<?x?xf64>, %B: memref<?x?xf64>, %alpha: f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %C, %c0 : memref<?x?xf64>
  %n = memref.dim %C, %c1 : memref<?x?xf64>
  %p = memref.dim %A, %c1 : memref<?x?xf64>
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %p {
        %a = affine.load %A[%i, %k] : memref<?x?xf64>
        %b = affine.load %B[%j, %k] : memref<?x?xf64>
        %c = affine.load %C[%i, %j] : memref<?x?xf64>
        %scaled = arith.mulf %alpha, %a : f64
        %term = arith.mulf %scaled, %b : f64
        %sum = arith.addf %c, %term : f64
        affine.store %sum, %C[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}

// Another type and other operators, on a triangle.
// CHECK-LABEL: func @triangle
// CHECK: poly.mark "vectorize 16"
// CHECK: unroll
func.func @triangle(%C: memref<151x151xi32> {llvm.noalias}, %A: memref<151x70xi32> {llvm.noalias}) {
  affine.for %i = 0 to 151 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      affine.for %k = 0 to 70 {
        %a = affine.load %A[%i, %k] : memref<151x70xi32>
        %b = affine.load %A[%j, %k] : memref<151x70xi32>
        %c = affine.load %C[%i, %j] : memref<151x151xi32>
        %term = arith.subi %a, %b : i32
        %sum = arith.xori %c, %term : i32
        affine.store %sum, %C[%i, %j] : memref<151x151xi32>
      }
    }
  }
  return
}

// The columns at the border have fewer taps, so they stay out of the lanes.
// CHECK-LABEL: func @padded_convolution
// CHECK: unroll
func.func @padded_convolution(%out: memref<12x45xf32> {llvm.noalias}, %in: memref<16x45xf32> {llvm.noalias},
                              %weight: memref<12x16x3xf32> {llvm.noalias}) {
  affine.for %f = 0 to 12 {
    affine.for %x = 0 to 45 {
      affine.for %c = 0 to 16 {
        affine.for %dx = 0 to 3 {
          affine.if affine_set<(x, dx) : (x + dx - 1 >= 0, 45 - x - dx >= 0)>(%x, %dx) {
            %a = affine.load %in[%c, %x + %dx - 1] : memref<16x45xf32>
            %w = affine.load %weight[%f, %c, %dx] : memref<12x16x3xf32>
            %old = affine.load %out[%f, %x] : memref<12x45xf32>
            %term = arith.mulf %a, %w : f32
            %sum = arith.addf %old, %term : f32
            affine.store %sum, %out[%f, %x] : memref<12x45xf32>
          }
        }
      }
    }
  }
  return
}

// With fast math each product goes straight to the accumulator, with its sign.
// CHECK-LABEL: func @three_terms
// CHECK:      %[[C:.*]] = affine.load {{.*}}polyhex.accumulator
// CHECK:      %[[FIRST:.*]] = arith.subf %[[C]], %{{.*}} fastmath<contract>
// CHECK-NEXT: %[[SECOND:.*]] = arith.addf %[[FIRST]], %{{.*}} fastmath<contract>
// CHECK-NEXT: arith.subf %[[SECOND]], %{{.*}} fastmath<contract>
func.func @three_terms(%C: memref<60x96xf64> {llvm.noalias}, %A: memref<3x60x200xf64> {llvm.noalias},
                       %B: memref<3x200x96xf64> {llvm.noalias}) {
  affine.for %i = 0 to 60 {
    affine.for %j = 0 to 96 {
      affine.for %k = 0 to 200 {
        %c = affine.load %C[%i, %j] : memref<60x96xf64>
        %a0 = affine.load %A[0, %i, %k] : memref<3x60x200xf64>
        %a1 = affine.load %A[1, %i, %k] : memref<3x60x200xf64>
        %a2 = affine.load %A[2, %i, %k] : memref<3x60x200xf64>
        %b0 = affine.load %B[0, %k, %j] : memref<3x200x96xf64>
        %b1 = affine.load %B[1, %k, %j] : memref<3x200x96xf64>
        %b2 = affine.load %B[2, %k, %j] : memref<3x200x96xf64>
        %x = arith.mulf %a0, %b0 fastmath<fast> : f64
        %y = arith.mulf %a1, %b1 fastmath<fast> : f64
        %z = arith.mulf %a2, %b2 fastmath<fast> : f64
        %difference = arith.subf %x, %y fastmath<fast> : f64
        %term = arith.addf %difference, %z fastmath<fast> : f64
        %rest = arith.subf %c, %term fastmath<fast> : f64
        affine.store %rest, %C[%i, %j] : memref<60x96xf64>
      }
    }
  }
  return
}
