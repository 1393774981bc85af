// RUN: polyhex run %s --interpret | FileCheck %s
// RUN: polyhex run %s | FileCheck %s

!bytes = !quant.uniform<i8:f32, 0.5:-3>
!unsigned = !quant.uniform<u8<0:200>:f32, 0.25:128>
!channels = !quant.uniform<i8:f32:0, {1.0:1, 0.5:2, 0.25:3, 2.0:4}>

func.func @main() {
  %c0 = arith.constant 0 : index
  %byte = arith.constant 0 : i8
  %float = arith.constant 0.0 : f32
  %x = arith.constant dense<[-1000.0, -2.0, 7.0, 1.0e20]> : tensor<4xf32>

  // Numbers beyond the stored range saturate.
  // CHECK: ( -128, -7, 11, 127 )
  %q = quant.qcast %x : tensor<4xf32> to tensor<4x!bytes>
  %stored = quant.scast %q : tensor<4x!bytes> to tensor<4xi8>
  %0 = vector.transfer_read %stored[%c0], %byte : tensor<4xi8>, vector<4xi8>
  vector.print %0 : vector<4xi8>

  // CHECK: ( -32, -2, 7, 18 )
  %u = quant.qcast %x : tensor<4xf32> to tensor<4x!unsigned>
  %from_unsigned = quant.dcast %u : tensor<4x!unsigned> to tensor<4xf32>
  %1 = vector.transfer_read %from_unsigned[%c0], %float : tensor<4xf32>, vector<4xf32>
  vector.print %1 : vector<4xf32>

  // CHECK: ( -129, -2, 7, 246 )
  %p = quant.qcast %x : tensor<4xf32> to tensor<4x!channels>
  %from_channels = quant.dcast %p : tensor<4x!channels> to tensor<4xf32>
  %2 = vector.transfer_read %from_channels[%c0], %float : tensor<4xf32>, vector<4xf32>
  vector.print %2 : vector<4xf32>

  // Converters give tosa ops quantized types, and keep constants in resources.
  // CHECK: ( -3.5, 2.5, 3, 11.5 )
  %w = "tosa.const"() <{values = dense_resource<weights> : tensor<4xi8>}> : () -> tensor<4x!bytes>
  %clamped = tosa.clamp %w {min_val = -10 : i8, max_val = 20 : i8} : (tensor<4x!bytes>) -> tensor<4x!bytes>
  %real = quant.dcast %clamped : tensor<4x!bytes> to tensor<4xf32>
  %3 = vector.transfer_read %real[%c0], %float : tensor<4xf32>, vector<4xf32>
  vector.print %3 : vector<4xf32>

  // CHECK: ( -32, -31.5, -31.25, -0.25 )
  %v = "tosa.const"() <{values = dense<[0, 2, 3, 127]> : tensor<4xui8>}> : () -> tensor<4x!unsigned>
  %from_constant = quant.dcast %v : tensor<4x!unsigned> to tensor<4xf32>
  %4 = vector.transfer_read %from_constant[%c0], %float : tensor<4xf32>, vector<4xf32>
  vector.print %4 : vector<4xf32>
  return
}

{-# dialect_resources: { builtin: { weights: "0x010000008002037F" } } #-}
