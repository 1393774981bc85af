"""How much work a model is: the multiply-adds of its products and convolutions, and the bytes that it must touch."""

import copy
import math
from dataclasses import dataclass

import onnx
import onnxruntime
from onnx import helper, numpy_helper

from graph import Model

PRODUCTS = {"MatMul", "MatMulInteger", "Gemm"}
CONVOLUTIONS = {"Conv", "ConvInteger", "ConvTranspose"}


@dataclass
class Work:
    float_products: int = 0  # multiply-adds
    integer_products: int = 0
    bytes: int = 0  # of the weights, inputs and outputs


def count_work(model: Model) -> Work:
    """Counts each layer as written: a faster algorithm, such as Winograd's, may beat the peak."""
    graph = model.proto.graph
    layers = [node for node in graph.node if node.op_type in PRODUCTS | CONVOLUTIONS]
    outputs = [value.name for value in graph.output]
    sizes = run_for_sizes(model, [name for node in layers for name in (*node.input[:2], node.output[0])] + outputs)
    dequantized = {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}

    work = Work()
    for node in layers:
        count = multiply_adds(node, *(sizes[name][0] for name in (*node.input[:2], node.output[0])))
        if node.op_type.endswith("Integer") or dequantized.issuperset(node.input[:2]):
            work.integer_products += count
        else:
            work.float_products += count
    tables = {node.input[0] for node in graph.node if node.op_type == "Gather"}  # only a few rows are read
    work.bytes = sum(numpy_helper.to_array(w).nbytes for w in graph.initializer if w.name not in tables)
    work.bytes += sum(x.nbytes for x in model.inputs.values()) + sum(sizes[name][1] for name in outputs)
    return work


def multiply_adds(node: onnx.NodeProto, left: tuple[int, ...], right: tuple[int, ...], result: tuple[int, ...]) -> int:
    if node.op_type in CONVOLUTIONS:
        return math.prod(left if node.op_type == "ConvTranspose" else result) * math.prod(right[1:])
    transposed = any(attribute.name == "transA" and attribute.i for attribute in node.attribute)
    return math.prod(result) * left[0 if transposed else -1]


def run_for_sizes(model: Model, names: list[str]) -> dict[str, tuple[tuple[int, ...], int]]:
    """The shape and the bytes of each named value. Shape inference gives up on shapes that the graph computes."""
    proto = copy.deepcopy(model.proto)
    names = sorted(set(names))
    del proto.graph.output[:]
    proto.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(proto.SerializeToString(), settings, providers=["CPUExecutionProvider"])
    return {name: (x.shape, x.nbytes) for name, x in zip(names, session.run(names, model.inputs), strict=True)}
