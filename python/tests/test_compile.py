"""Sources, errors, and the methods of a module."""

import ctypes
import pickle
import re
import subprocess
import sys
from pathlib import Path

import polyhex
import pytest

ROOT = Path(__file__).parents[2]
DOUBLE = """func.func @double(%x: memref<256xi8>) {
  affine.for %i = 0 to 256 { // <script>"
    %old = affine.load %x[%i] : memref<256xi8>
    %new = arith.addi %old, %old : i8
    affine.store %new, %x[%i] : memref<256xi8>
  }
  return
}"""


def test_an_error_has_its_place(cache):
    Path("-bad.mlir").write_text("func.func @f() {\n  return %x : i32\n}")
    with pytest.raises(polyhex.CompileError) as raised:
        polyhex.compile("-bad.mlir")
    first = raised.value.diagnostics[0]
    assert (first.severity, first.file, first.line, first.column) == ("error", "./-bad.mlir", 2, 10)
    assert str(raised.value).splitlines()[1:] == ["  return %x : i32", "         ^"]
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ("no such.mlir", {}, FileNotFoundError, "no such.mlir"),
        (DOUBLE, {"target": "hexagon-66"}, polyhex.CompileError, "hexagon-66"),
        (DOUBLE, {"threads": 5000}, polyhex.CompileError, "5000"),
        (DOUBLE, {"threads": 1.5}, TypeError, "integer"),
        (DOUBLE, {"dims": {"n": 1}}, ValueError, "dims is for an .onnx file"),
        (DOUBLE, {"defines": {"N": 1}}, ValueError, "for a .c file"),
    ],
)
def test_wrong_options(source, options, error, message):
    with pytest.raises(error, match=message):
        polyhex.compile(source, **options)


def test_a_fatal_error_of_llvm_is_an_exception():
    with pytest.raises(polyhex.CompileError, match="LLVM cannot compile this module"):
        polyhex.compile(ROOT / "test/tools/embed/Inputs/fatal.mlir", target="hexagon-v66")


def test_a_crash_is_an_exception(cache, monkeypatch):
    crashing = Path("polyhex").absolute()
    crashing.write_text("#!/bin/sh\nulimit -c 0; kill -SEGV $$")
    crashing.chmod(0o700)
    monkeypatch.setattr(polyhex._command, "EXECUTABLE", crashing)
    with pytest.raises(polyhex.CompileError, match="the compiler crashed: Segmentation fault"):
        polyhex.compile(DOUBLE)


def test_no_llvm_enters_the_process():
    program = """if True:
        import sys, polyhex
        assert "numpy" not in sys.modules
        module = polyhex.compile("func.func @f(%x: i32) { vector.print %x : i32 return }")
        module.f(7)
        maps = open("/proc/self/maps").read()
        assert "module.so" in maps and "libLLVM" not in maps and "libMLIR" not in maps"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout == b"7\n"


def test_what_is_missing_stops_only_the_call(cache, monkeypatch):
    module = polyhex.compile("func.func private @absent()\nfunc.func @f() { call @absent() : () -> () return }")
    module.save("f.o")
    with pytest.raises(polyhex.Error, match="cannot call f: undefined symbol: absent"):
        module.f()
    monkeypatch.setenv("QEMU_HEXAGON", "absent")
    module = polyhex.compile("func.func @f() { return }", target="hexagon-v66")
    with pytest.raises(polyhex.Error, match="install Debian's qemu-user"):
        module.f()


def test_check_bench_and_explain():
    module = polyhex.compile(DOUBLE, target="hexagon-v66")
    assert module.check(rounds=1) == "double: ok on hexagon-v66 for 1 data set"
    measured = module.bench("double")
    assert measured["unit"] == "packets" and measured["functions"][0]["polyhex"] < measured["functions"][0]["O0"] / 10
    explanation = module.explain()
    assert "<stdin>:2:3: affine.for" in str(explanation) and "&lt;script&gt;" in explanation.html
    assert re.fullmatch('<iframe sandbox style="[^"]*" srcdoc="[^"<>]+"></iframe>', explanation._repr_html_())


def test_a_failed_check_raises():
    module = polyhex.compile("func.func @lanes(%x: vector<4xi32>) { return }")
    with pytest.raises(polyhex.CheckError, match="lanes: not checked"):
        module.check()


def test_save_after_a_change_of_folder(cache, monkeypatch):
    source = Path("double.mlir").absolute()
    source.write_text(DOUBLE)
    module = polyhex.compile("double.mlir")
    monkeypatch.chdir(cache)
    module.save("double.so", "double.h")
    assert "void polyhex_double(uint8_t *x)" in Path("double.h").read_text()
    data = ctypes.create_string_buffer(b"\3" * 256)
    ctypes.CDLL("./double.so").double(data)
    assert data.value == b"\6" * 256
    source.write_text(DOUBLE.replace("addi", "muli"))
    with pytest.raises(polyhex.Error, match="double.mlir has changed"):
        module.save("double.o")


def test_the_manual(cache):
    Path("examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
    names = {}
    for block in blocks:
        if ".onnx" not in block:
            exec(block, names)  # noqa: S102
    assert Path("sobel.h").exists()
