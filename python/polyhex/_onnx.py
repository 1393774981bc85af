"""An ONNX model as a source."""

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
from importlib import metadata
from pathlib import Path
from typing import Any

from ._errors import CompileError, Error, plain
from ._source import File, Input, file_digest

IMPORTER = Path(__file__).with_name("_onnx_import.py")
PACKAGES = ("iree-base-compiler", "onnx", "onnxslim")
# The slots of a descriptor before its sizes.
DESCRIPTOR_HEAD = 3


def remove_own(folder: Path, owner: int) -> None:
    """A forked child inherits finalizers, while its parent still needs the folder."""
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


class Model(File):
    def __init__(self, path: Path, dims: Mapping[str, int]) -> None:
        super().__init__(path)
        self.dims = {name: operator.index(size) for name, size in dims.items()}
        if wrong := [name for name, size in self.dims.items() if size < 1]:
            raise ValueError(f"the dimension {wrong[0]!r} must be positive")
        self.imported: Path | None = None
        self.lock = threading.Lock()

    def identity(self, flags: Sequence[str]) -> object:
        try:
            versions = [metadata.version(package) for package in PACKAGES]
        except metadata.PackageNotFoundError:
            raise Error("an ONNX model needs its importer: pip install 'polyhex[onnx]'") from None
        return [super().identity(flags), sorted(self.dims.items()), versions, file_digest(IMPORTER)]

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
                    size = {"constant": 0, "terms": [[argument["slot"] + DESCRIPTOR_HEAD + at, 1, 0]]}
                    if dim and first.setdefault(dim, size) != size:
                        agreements.append({"place": repr(dim), "one": first[dim], "other": size, "trips": []})
            function["requirements"][:0] = agreements

    def is_current(self, facts: Mapping[str, Any]) -> bool:
        return all(file_digest(self.path.parent / name) == known for name, known in facts["weights"].items())
