// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex check %s --function product --size 21 | FileCheck %s --check-prefix=CHECKED

// CHECKED: product: ok
func.func @product(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %rows = tensor.dim %a, %c0 : tensor<?x?xi32>
  %columns = tensor.dim %b, %c1 : tensor<?x?xi32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<?x?xi32>) -> tensor<?x?xi32>
  %c = linalg.matmul ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%zeros : tensor<?x?xi32>) -> tensor<?x?xi32>
  %twice = arith.addi %c, %c : tensor<?x?xi32>
  return %twice : tensor<?x?xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %fixed = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %a = tensor.cast %fixed : tensor<2x2xi32> to tensor<?x?xi32>
  %c = call @product(%a, %a) : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  %padded = tensor.pad %c low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<?x?xi32> to tensor<?x?xi32>
  %all = vector.transfer_read %padded[%c0, %c0], %zero : tensor<?x?xi32>, vector<2x3xi32>
  // CHECK: ( ( 0, 14, 20 ), ( 0, 30, 44 ) )
  vector.print %all : vector<2x3xi32>

  // A buffer that the source frees itself is not freed twice.
  %own = memref.alloc() : memref<1xi32>
  memref.store %zero, %own[%c0] : memref<1xi32>
  func.call @show(%own) : (memref<1xi32>) -> ()
  memref.dealloc %own : memref<1xi32>
  return
}

func.func private @show(%buffer: memref<1xi32>) {
  %x = affine.load %buffer[0] : memref<1xi32>
  // CHECK-NEXT: 0
  vector.print %x : i32
  return
}
