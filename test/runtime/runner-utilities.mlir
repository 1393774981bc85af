// An emulated program prints what it does on the host, in the same order.
// DEFINE: %{same} = sed 's/base@ = [0-9a-fx]*//'
// RUN: polyhex run %s | %{same} > %t.host
// RUN: FileCheck %s < %t.host
// RUN: polyhex run %s --target hexagon-v66 | %{same} | diff %t.host -
// RUN: polyhex run %s --target aarch64 | %{same} | diff %t.host -

memref.global "private" @floats : memref<2x3xf32> = dense<[[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]>
memref.global "private" @others : memref<2x3xf32> = dense<[[1.5, 2.5, 3.5], [4.5, 0.25, 6.5]]>
memref.global "private" @halves : memref<2xf16> = dense<[0.5, -2.0]>
memref.global "private" @indices : memref<3xindex> = dense<[7, 8, 9]>
memref.global "private" @single : memref<i64> = dense<-4294967297>

func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI64(memref<*xi64>)
func.func private @printMemrefInd(memref<*xindex>)
func.func private @printMemrefF16(memref<*xf16>) attributes {llvm.emit_c_interface}
func.func private @printMemref2dF32(memref<2x3xf32>) attributes {llvm.emit_c_interface}
func.func private @verifyMemRefF32(memref<*xf32>, memref<*xf32>) -> i64 attributes {llvm.emit_c_interface}
func.func private @nanoTime() -> i64 attributes {llvm.emit_c_interface}
func.func private @rtclock() -> f64
func.func private @printFlops(f64)

func.func @main() {
  %floats = memref.get_global @floats : memref<2x3xf32>
  %any = memref.cast %floats : memref<2x3xf32> to memref<*xf32>
  // CHECK: unfinished line: Unranked Memref
  // CHECK-NEXT: [1.5, 2.5, 3.5],
  vector.print str "unfinished line: "
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  // CHECK: {{^}}Memref rank = 2
  call @printMemref2dF32(%floats) : (memref<2x3xf32>) -> ()

  // CHECK: offset = 5 sizes = [2] strides = [-3]
  // CHECK-NEXT: [6.5, 3.5]
  %upward = memref.reinterpret_cast %floats to offset: [5], sizes: [2], strides: [-3]
    : memref<2x3xf32> to memref<2xf32, strided<[-3], offset: 5>>
  %column = memref.cast %upward : memref<2xf32, strided<[-3], offset: 5>> to memref<*xf32>
  call @printMemrefF32(%column) : (memref<*xf32>) -> ()

  // CHECK: [0.5, -2]
  %halves = memref.get_global @halves : memref<2xf16>
  %any_halves = memref.cast %halves : memref<2xf16> to memref<*xf16>
  call @printMemrefF16(%any_halves) : (memref<*xf16>) -> ()
  // CHECK: [7, 8, 9]
  %indices = memref.get_global @indices : memref<3xindex>
  %any_indices = memref.cast %indices : memref<3xindex> to memref<*xindex>
  call @printMemrefInd(%any_indices) : (memref<*xindex>) -> ()
  // CHECK: [-4294967297]
  %single = memref.get_global @single : memref<i64>
  %any_single = memref.cast %single : memref<i64> to memref<*xi64>
  call @printMemrefI64(%any_single) : (memref<*xi64>) -> ()

  // CHECK-NEXT: {{^}}1{{$}}
  %others = memref.get_global @others : memref<2x3xf32>
  %any_others = memref.cast %others : memref<2x3xf32> to memref<*xf32>
  %errors = call @verifyMemRefF32(%any, %any_others) : (memref<*xf32>, memref<*xf32>) -> i64
  vector.print %errors : i64

  // Both clocks count from 1970.
  // CHECK-NEXT: {{^}}1{{$}}
  %seconds = call @rtclock() : () -> f64
  %nanoseconds = call @nanoTime() : () -> i64
  %whole = arith.fptosi %seconds : f64 to i64
  %ratio = arith.divui %nanoseconds, %whole : i64
  %billion = arith.constant 1000000000 : i64
  %one = arith.divui %ratio, %billion : i64
  vector.print %one : i64
  call @printFlops(%seconds) : (f64) -> ()
  return
}
