// Each result lies at or just beside a tie of two bf16, where a second rounding would show.
// RUN: for target in host hexagon-v66 aarch64; do for level in "" -O0; do \
// RUN:   polyhex run %s --target $target $level | FileCheck %s --match-full-lines || exit 1; done; done

memref.global @words : memref<8xi32> =
  dense<[0x40400001, 0x40400000, 0x40bfffff, 0x40c00000, -0x40400001, -0x40bfffff, 0, -0x80000000]>
// 1.0625 * 1.0625 is a tie, and 1.0625 * 1.1875 is one that rounds up.
memref.global @factors : memref<3x8xbf16> =
  dense<[[1.0625, 1.0625, 1.0625, -1.0625, 1.0625, 1.0625, 3.0e38, 1.0e-30],
         [1.0625, 1.0625, 1.1875, 1.0625, 1.1875, 1.0625, 3.0e38, -1.0e-30],
         [1.0e-30, 0.0, -1.0e-30, -1.0e-30, 0.0, 0x7F80, 1.0, 0.0]]>
memref.global @terms : memref<2x8xbf16> =
  dense<[[256.0, 258.0, 256.0, 258.0, 258.0, 256.0, 258.0, 256.0], [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]]>

func.func private @show(%x: vector<8xbf16>) {
  %bits = arith.bitcast %x : vector<8xbf16> to vector<8xi16>
  vector.print %bits : vector<8xi16>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index

  %words = memref.get_global @words : memref<8xi32>
  %integers = vector.load %words[%c0] : memref<8xi32>, vector<8xi32>
  // CHECK: ( 20097, 20096, 20097, 20098, -12671, -12671, 0, -12544 )
  %signed = arith.sitofp %integers : vector<8xi32> to vector<8xbf16>
  call @show(%signed) : (vector<8xbf16>) -> ()
  // CHECK-NEXT: ( 20097, 20096, 20097, 20098, 20288, 20287, 0, 20224 )
  %unsigned = arith.uitofp %integers : vector<8xi32> to vector<8xbf16>
  call @show(%unsigned) : (vector<8xbf16>) -> ()

  %factors = memref.get_global @factors : memref<3x8xbf16>
  %x = vector.load %factors[%c0, %c0] : memref<3x8xbf16>, vector<8xbf16>
  %y = vector.load %factors[%c1, %c0] : memref<3x8xbf16>, vector<8xbf16>
  %z = vector.load %factors[%c2, %c0] : memref<3x8xbf16>, vector<8xbf16>
  // CHECK-NEXT: ( 16273, 16272, 16289, -16495, 16290, 32640, 32640, -32768 )
  %fused = math.fma %x, %y, %z : vector<8xbf16>
  call @show(%fused) : (vector<8xbf16>) -> ()

  %terms = memref.get_global @terms : memref<2x8xbf16>
  %large = vector.load %terms[%c0, %c0] : memref<2x8xbf16>, vector<8xbf16>
  %ones = vector.load %terms[%c1, %c0] : memref<2x8xbf16>, vector<8xbf16>
  // CHECK-NEXT: ( 17280, 17282, 17280, 17282, 17282, 17280, 17282, 17280 )
  %sums = arith.addf %large, %ones : vector<8xbf16>
  call @show(%sums) : (vector<8xbf16>) -> ()
  return
}
