// RUN: polyhex-opt %s --split-input-file --verify-diagnostics --check-tensors --decompose-tensors --bufferize-tensors

// expected-error @+1 {{which has an encoding: for a sparse one, run mlir-opt --sparsification-and-bufferization first}}
func.func private @sparse(tensor<4xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>)

// -----

func.func @unranked(%t: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{'math.absf' op has no lowering in polyhex: rewrite it to linalg and tensor ops on ranked tensors first}}
  %r = math.absf %t : tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

// expected-error @+1 {{may write a tensor argument, so it cannot be a function value}}
func.func private @scribble(tensor<4xf32> {bufferization.access = "write"})

func.func @choose() -> ((tensor<4xf32>) -> ()) {
  %f = func.constant @scribble : (tensor<4xf32>) -> ()
  return %f : (tensor<4xf32>) -> ()
}

// -----

// expected-error @+1 {{'ml_program.global' op must be a tensor of a static shape, with its first value}}
ml_program.global private @weights(#ml_program.extern<tensor<4xi32>>) : tensor<4xi32>
