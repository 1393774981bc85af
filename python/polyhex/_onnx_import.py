"""A program: `_onnx_import.py MODEL DIMS FOLDER` writes model.mlir and model.json into the folder.

It takes the way of the manual's page on models, through the torch-mlir passes that come with IREE. The benchmark of
models runs it too, so it imports nothing of the package.
"""

import copy
import hashlib
import json
import subprocess
import sys
from pathlib import Path

import onnx

OLDEST_OPSET = 17
LOWERING = ["--torch-onnx-to-torch-backend-pipeline", "--torch-backend-to-linalg-on-tensors-backend-pipeline"]
RESHAPES = {"Expand", "Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
SIGNED = {onnx.TensorProto.INT8, onnx.TensorProto.INT16, onnx.TensorProto.INT32, onnx.TensorProto.INT64}
UNSIGNED = {onnx.TensorProto.UINT8, onnx.TensorProto.UINT16, onnx.TensorProto.UINT32, onnx.TensorProto.UINT64}
# A cast to one of these keeps every position in a table.
POSITIONS = {onnx.TensorProto.INT32, onnx.TensorProto.INT64}
LONGEST_REPORT = 2000


def weight_files(model: onnx.ModelProto, folder: Path) -> dict[str, str]:
    """The digests of the other files that the model reads, which are then loaded."""
    helper = onnx.external_data_helper
    tensors = filter(helper.uses_external_data, helper._get_all_tensors(model))
    names = {helper.ExternalDataInfo(tensor).location for tensor in tensors}

    def times_of_change() -> list[int]:
        return [(folder / name).stat().st_ctime_ns for name in names]

    before = times_of_change()
    # Before the digests, since it refuses a file outside the folder.
    helper.load_external_data_for_model(model, str(folder))
    digests = {}
    for name in sorted(names):
        with open(folder / name, "rb") as file:
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    if times_of_change() != before:
        sys.exit("its weights changed while they were read")
    return digests


def fix_dimensions(model: onnx.ModelProto, sizes: dict[str, int]) -> None:
    dims = [dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim]
    names = {dim.dim_param for dim in dims} - {""}
    if unknown := sizes.keys() - names:
        sys.exit(f"it has no dimension {min(unknown)!r}, only {sorted(names)}")
    for dim in dims:
        if dim.dim_param in sizes:
            dim.dim_value = sizes[dim.dim_param]


def fed_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Old models list their weights as inputs too."""
    constants = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in constants]


def simplify(model: onnx.ModelProto) -> onnx.ModelProto:
    """Folds the arithmetic on shapes that exporters leave."""
    import onnxslim  # not at the top, since it takes a second, for which an error need not wait

    if any(it.domain in ("", "ai.onnx") and it.version < OLDEST_OPSET for it in model.opset_import):
        model = onnx.version_converter.convert_version(model, OLDEST_OPSET)
    inputs = [copy.deepcopy(value) for value in fed_inputs(model.graph)]
    slim: onnx.ModelProto = onnxslim.slim(model, skip_fusion_patterns=["FusionGemm"])
    # It drops the inputs that nothing uses, which callers still pass.
    kept = {value.name: copy.deepcopy(value) for value in fed_inputs(slim.graph)}
    del slim.graph.input[:]
    slim.graph.input.extend(kept.get(value.name, value) for value in inputs)
    slim.graph.name = "model"
    return slim


def table_sizes(graph: onnx.GraphProto) -> dict[str, int]:
    """For each value that picks rows of constant tables, as tokens do, the rows of the smallest."""
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    origins: dict[str, str] = {}
    sizes: dict[str, int] = {}
    for node in graph.node:
        is_cast = node.op_type == "Cast" and any(it.name == "to" and it.i in POSITIONS for it in node.attribute)
        if is_cast or node.op_type in RESHAPES:
            origins[node.output[0]] = origins.get(node.input[0], node.input[0])
        elif node.op_type == "Gather" and node.input[0] in shapes:
            rows = shapes[node.input[0]][next((it.i for it in node.attribute if it.name == "axis"), 0)]
            positions = origins.get(node.input[1], node.input[1])
            sizes[positions] = min(rows, sizes.get(positions, rows))
    return sizes


def allowed_values(value: onnx.ValueInfoProto, tables: dict[str, int]) -> list[int] | None:
    """The least and the greatest. A negative position counts from the end."""
    rows, element = tables.get(value.name), value.type.tensor_type.elem_type
    if not rows or element not in SIGNED | UNSIGNED:
        return None
    return [-rows if element in SIGNED else 0, rows - 1]


def run_tool(folder: Path, module: str, *words: str) -> None:
    command = [sys.executable, "-P", "-m", f"iree.compiler.tools.{module}", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        sys.exit(done.stderr[:LONGEST_REPORT] or f"{module} ended with status {done.returncode}")


def main(path: Path, sizes: dict[str, int], folder: Path) -> None:
    model = onnx.load(path, load_external_data=False)
    if not model.graph.output:
        sys.exit("it has no graph with an output")
    weights = weight_files(model, path.parent)
    fix_dimensions(model, sizes)
    model = simplify(model)
    tables = table_sizes(model.graph)
    inputs = [
        [value.name, [dim.dim_param for dim in value.type.tensor_type.shape.dim], allowed_values(value, tables)]
        for value in fed_inputs(model.graph)
    ]
    (folder / "model.json").write_text(json.dumps({"inputs": inputs, "weights": weights}))
    onnx.save(model, folder / "slim.onnx")
    del model
    run_tool(folder, "import_onnx", "slim.onnx", "-o", "torch.mlir")
    run_tool(folder, "scripts.iree_opt", "torch.mlir", *LOWERING, "--symbol-dce", "-o", "model.mlir")
    for name in ("slim.onnx", "torch.mlir"):
        (folder / name).unlink()


if __name__ == "__main__":
    sys.tracebacklimit = 0
    main(Path(sys.argv[1]), json.loads(sys.argv[2]), Path(sys.argv[3]))
