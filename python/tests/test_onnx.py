import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import polyhex
import pytest


def save(weights):
    model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 13]>
    exported (float[batch, width] x, int64[batch] tokens) => (float[batch, 2] y) {
      product = MatMul(x, weights)
      bias = Gather(weights, tokens)
      y = Add(product, bias)
    }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)


def test_a_model_with_an_open_batch_and_its_weights_beside_it(cache, builds):
    weights, x = np.arange(6, dtype="f4").reshape(3, 2), np.arange(15, dtype="f4").reshape(5, 3)
    tokens = np.array([0, 2, -3, 1, 1])
    expected = x @ weights + weights[tokens]
    save(weights)
    for _ in range(2):
        model = polyhex.compile("model.onnx", dims={"width": 3}).model
        assert np.array_equal(model(tokens=tokens, x=x), expected)
    assert len(builds) == 1
    hit = "import sys, polyhex; polyhex.compile('model.onnx', dims={'width': 3}); assert 'onnx' not in sys.modules"
    subprocess.run([sys.executable, "-c", hit], check=True)
    with pytest.raises(ValueError, match=r"'batch' needs equal sizes, not 5 \(from dimension 0 of 'x'\) and 4"):
        model(x, tokens[:4])
    with pytest.raises(ValueError, match=r"'x' must have the shape \(any, 3\)"):
        model(expected, tokens)
    with pytest.raises(ValueError, match="'tokens' holds 3, which is not from -3 to 2"):
        model(x, tokens + 1)
    Path("weights.bin").write_bytes((-weights).tobytes())
    assert np.array_equal(polyhex.compile("model.onnx", dims={"width": 3}).model(x, tokens), -expected)
    Path("weights.bin").unlink()
    with pytest.raises(polyhex.CompileError, match="weights.bin"):
        polyhex.compile("model.onnx", dims={"width": 3})


def test_what_cannot_be_imported(cache):
    save(np.zeros((3, 2), "f4"))
    with pytest.raises(polyhex.CompileError, match=r"no dimension 'height', only \['batch', 'width'\]"):
        polyhex.compile("model.onnx", dims={"height": 3})
    Path("model.onnx").write_text("no model")
    with pytest.raises(polyhex.CompileError, match="cannot import model.onnx"):
        polyhex.compile("model.onnx")


def test_the_missing_extra_is_named(cache, monkeypatch):
    Path("model.onnx").touch()
    monkeypatch.setattr("polyhex._onnx.PACKAGES", ["not-installed"])
    with pytest.raises(polyhex.Error, match=r"pip install 'polyhex\[onnx\]'"):
        polyhex.compile("model.onnx")


def test_another_installation_of_the_importer_changes_the_key(cache, monkeypatch):
    from polyhex._onnx import Model

    Path("model.onnx").touch()
    model = Model(Path("model.onnx"), {})
    monkeypatch.syspath_prepend(Path.cwd())
    before = model.identity([], None)
    Path("onnxslim.py").touch()
    importlib.invalidate_caches()
    assert model.identity([], None) != before


def test_tokens_through_a_cast_and_an_unused_input(cache):
    model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["": 17]>
    exported (float[2] unused, int32[1] tokens, float[2] reals) => (float[2] y)
    <float[3] table = {10, 20, 30}, int64[1] two = {2}> {
      wide = Cast<to = 7>(tokens)
      both = Expand(wide, two)
      one = Gather(table, both)
      whole = Cast<to = 7>(reals)
      other = Gather(table, whole)
      y = Add(one, other)
    }""")
    onnx.save(model, "model.onnx")
    model, reals = polyhex.compile("model.onnx").model, np.array([1, 2], "f4")
    assert model(reals, np.array([1], "i4"), reals).tolist() == [40, 50]
    with pytest.raises(ValueError, match="'tokens' holds 3, which is not from -3 to 2"):
        model(unused=reals, tokens=np.array([3], "i4"), reals=reals)


def test_only_its_owner_removes_an_import(tmp_path):
    from polyhex._onnx import remove_own

    remove_own(tmp_path, os.getppid())
    assert tmp_path.exists()
    remove_own(tmp_path, os.getpid())
    assert not tmp_path.exists()
