"""An ONNX model as a source."""

import contextlib
import json
import operator
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import _stamps
from ._errors import CompileError, Error, plain
from ._memo import file_digest
from ._source import File, Input

IMPORTER = Path(__file__).with_name("_onnx_import.py")
PACKAGES = ("iree.compiler", "onnx", "onnxslim")


def remove_own(folder: Path, owner: int) -> None:
    """A forked child inherits finalizers, while its parent still needs the folder."""
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def installation(package: str) -> object:
    """Changes when the package is installed again. To import it, or even to ask for its version, takes too long."""
    with contextlib.suppress(ImportError):
        if (spec := find_spec(package)) and spec.origin:
            return [spec.origin, _stamps.of_path(spec.origin)]
    raise Error("an ONNX model needs its importer: pip install 'polyhex[onnx]'")


class Model(File):
    def __init__(self, path: Path, dims: Mapping[str, int]) -> None:
        super().__init__(path)
        self.dims = {name: operator.index(size) for name, size in dims.items()}
        if wrong := [name for name, size in self.dims.items() if size < 1]:
            raise ValueError(f"the dimension {wrong[0]!r} must be positive")
        self.imported: Path | None = None
        self.lock = threading.Lock()

    def identity(self, flags: Sequence[str], machine: object) -> object:
        importer = [file_digest(IMPORTER), *map(installation, PACKAGES)]
        return [super().identity(flags, machine), sorted(self.dims.items()), importer]

    def input(self) -> Input:
        return Input(["model.mlir"], self.import_once())

    def import_once(self) -> Path:
        """The folder that the importer has written. It has an LLVM of its own, and so a process of its own."""
        with self.lock:
            if not self.imported:
                folder = Path(tempfile.mkdtemp(prefix="polyhex"))
                weakref.finalize(self, remove_own, folder, os.getpid())
                command = [sys.executable, "-P", str(IMPORTER), str(self.path), json.dumps(self.dims), str(folder)]
                done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
                if done.returncode:
                    why = done.stderr.strip() or f"the importer ended with status {done.returncode}"
                    raise CompileError([plain("error", f"cannot import {self.name}: {why}")._replace(file=self.name)])
                self.imported = folder
            return self.imported

    def annotate(self, facts: dict[str, Any]) -> None:
        found = json.loads((self.import_once() / "model.json").read_text())
        facts["weights"] = found["weights"]
        for function in facts["functions"]:
            if "arguments" not in function:
                continue
            first: dict[str, object] = {}
            agreements = []
            for argument, (name, dims, values) in zip(function["arguments"], found["inputs"], strict=True):
                argument |= {"name": name, "values": values}
                # Open dimensions of one name must agree.
                for at, dim in enumerate(dims):
                    size = {"constant": 0, "terms": [[argument["size_slot"] + at, 1, 0]]}
                    if dim and first.setdefault(dim, size) != size:
                        agreements.append({"place": repr(dim), "one": first[dim], "other": size, "trips": []})
            function["requirements"][:0] = agreements

    def is_current(self, facts: Mapping[str, Any]) -> bool:
        try:
            return all(file_digest(self.path.parent / name) == known for name, known in facts["weights"].items())
        except OSError:
            return False
