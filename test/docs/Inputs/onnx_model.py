"""Writes model.onnx, an input for it as image.bin, and ONNX's own results for that as expected.txt.

The model is a convolution and an attention whose causal mask is a large constant of booleans.
"""

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

model = onnx.parser.parse_model("""
<ir_version: 8, opset_import: ["": 17]>
exported (float[batch, 3, 32, 32] image) => (float[batch, 10] scores) {
  patches = Conv<strides = [8, 8]>(image, filters)
  keys = Reshape(patches, tokens)
  queries = Transpose<perm = [0, 2, 1]>(keys)
  affinities = MatMul(queries, keys)
  masked = Where(causal, affinities, hidden)
  attention = Softmax(masked)
  flat = Flatten(attention)
  scores = MatMul(flat, classes)
}""")
random = np.random.default_rng(0)
constants = {
    "filters": random.normal(0, 0.05, (8, 3, 8, 8)).astype("float32"),
    "tokens": np.array([-1, 8, 16]),
    "causal": np.tri(16, dtype=bool),
    "hidden": np.array(-1e9, "float32"),
    "classes": random.normal(0, 1, (256, 10)).astype("float32"),
}
model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in constants.items())
onnx.save(model, "model.onnx")
image = random.normal(0, 1, (1, 3, 32, 32)).astype("float32")
image.tofile("image.bin")
np.savetxt("expected.txt", ReferenceEvaluator(model).run(None, {"image": image})[0].ravel())
