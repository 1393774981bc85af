// RUN: polyhex-opt %s --split-input-file --verify-diagnostics --polyhex-pipeline

func.func @custom(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'tosa.custom' op has no meaning that polyhex knows: replace it with a func.call}}
  %y = tosa.custom %x {operator_name = "mine", domain_name = "", implementation_attrs = ""} : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{'tosa.abs' op has a tensor of unknown rank}}
  %y = tosa.abs %x : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @height(%x: tensor<1x?x4x1xf32>) -> tensor<1x?x8x1xf32> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{'tosa.resize' op has no lowering for these run-time sizes}}
  %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
      : (tensor<1x?x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x8x1xf32>
  return %y : tensor<1x?x8x1xf32>
}

// -----

func.func @zero_point(%a: tensor<1x2x2xi8>, %zero: tensor<1xi8>) -> tensor<1x2x2xi32> {
  // expected-error @+1 {{'tosa.matmul' op has no lowering for these types, or for zero points or shifts that are no constants}}
  %y = tosa.matmul %a, %a, %zero, %zero : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  return %y : tensor<1x2x2xi32>
}
