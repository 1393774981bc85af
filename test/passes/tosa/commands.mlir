// Every command takes tosa and quant, with a batch of run-time size and with results whose shapes are left to infer.
// RUN: polyhex check %s --size 5 --rounds 3 | FileCheck %s
// RUN: polyhex compile %s -o %t.o --header %t.h && FileCheck %s --check-prefix=HEADER < %t.h
// RUN: polyhex explain %s | FileCheck %s --check-prefix=EXPLAIN
// RUN: polyhex bench %s --function pixels --milliseconds 1 | FileCheck %s --check-prefix=BENCH

!pixel = !quant.uniform<u8:f32, 0.0078125:128>

// CHECK: pixels: ok on host for 3 data sets{{$}}
// HEADER: pixels_into(const uint8_t *x, float *result
// BENCH: pixels
func.func @pixels(%x: tensor<64x!pixel>) -> tensor<64xf32> attributes {llvm.emit_c_interface} {
  // EXPLAIN: {{:}}[[@LINE+1]]:
  %y = quant.dcast %x : tensor<64x!pixel> to tensor<64xf32>
  return %y : tensor<64xf32>
}

// CHECK: layer: ok on host for 3 data sets{{$}}
// HEADER: layer{{.*}}(const int8_t *x,
func.func @layer(%x: tensor<?x4x4x2xi8>, %w: tensor<3x3x3x2xi8>, %bias: tensor<3xi32>) -> tensor<?x4x4x3xi8> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %nothing = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %low = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %multipliers = "tosa.const"() <{values = dense<[1073741824, 1500000000, 2147483647]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %shifts = "tosa.const"() <{values = dense<[38, 39, 40]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %sums = tosa.conv2d %x, %w, %bias, %low, %zero
      {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<?x4x4x2xi8>, tensor<3x3x3x2xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x4x4x3xi32>
  %sizes = tosa.abs %sums : (tensor<?x4x4x3xi32>) -> tensor<*xi32>
  %y = tosa.rescale %sizes, %multipliers, %shifts, %nothing, %low
      {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<*xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x4x4x3xi8>
  return %y : tensor<?x4x4x3xi8>
}
