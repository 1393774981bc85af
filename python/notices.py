"""Collects the licence notices of all that the wheel holds, from the packages and crates that it is built of."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CRATES = ("polyhex-tools", "polyhex-python")
LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|copyright|notice")
COMMON_LICENCES = Path("/usr/share/common-licenses")
MISSING = "No notice was found on the machine that built this wheel."


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def debian_notice(file: Path) -> str | None:
    """That of the package that owns the file."""
    try:
        package = output("dpkg-query", "--search", file.resolve()).partition(":")[0]
        return read(Path("/usr/share/doc", package, "copyright"))
    except (OSError, subprocess.CalledProcessError):
        return None


def libraries(llvm: Path) -> Iterator[tuple[str, str | None]]:
    def system(name: str) -> Path:
        return Path(output(llvm / "bin/clang++", f"-print-file-name={name}"))

    files = {
        "LLVM": llvm / "lib/libLLVMCore.a",
        "MLIR": llvm / "lib/libMLIRIR.a",
        "lld": llvm / "lib/liblldELF.a",
        "OpenMP": llvm / "lib/libomp.so.5",
        # Polly's package has no notice for its copy of isl, and GCC brings another.
        "isl": system("libisl.so.23"),
        "zlib": system("libz.a"),
        "zstd": system("libzstd.a"),
        "libstdc++": system("libstdc++.a"),
    }
    yield from ((name, debian_notice(file)) for name, file in files.items())
    rustup = Path(output("rustc", "--print=sysroot"), "share/doc/rust/COPYRIGHT-library.html")
    standard = Path(output("rustc", "--print=target-libdir"))
    yield "Rust's standard library", read(rustup) if rustup.exists() else debian_notice(standard)


def linked_crates() -> list[dict[str, Any]]:
    """Those of other authors, without what only runs in the build."""
    host = output("rustc", "--print=host-tuple")
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}"))
    roots = [f"--package={name}" for name in CRATES]
    tree = output("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", *roots)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return [it for it in metadata["packages"] if it["source"] and (it["name"], f"v{it['version']}") in linked]


def crate_notice(crate: dict[str, Any]) -> str:
    """Some crates are published without their licence's file, and only name it."""
    files = [it for it in sorted(Path(crate["manifest_path"]).parent.iterdir()) if LICENCE_FILE.match(it.name)]
    texts = [read(file) for file in files if file.is_file()]
    return "\n".join(texts or [f"Licence: {crate['license']}", *crate["authors"], crate["repository"] or ""])


def collect(llvm: Path) -> str:
    crates = [(f"{it['name']} {it['version']}", crate_notice(it)) for it in linked_crates()]
    owners: dict[str, list[str]] = {}
    for name, text in [*libraries(llvm), *crates]:
        if not text:
            print(f"warning: the wheel lacks the licence notice of {name}", file=sys.stderr)
        owners.setdefault(text or MISSING, []).append(name)
    # Debian's notices point to these texts.
    for name in sorted(set(re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", "\n".join(owners)))):
        if (path := COMMON_LICENCES / name).exists():
            owners.setdefault(read(path), []).append(str(path))
    return "\n".join(f"======== {', '.join(names)} ========\n\n{text.strip()}\n" for text, names in owners.items())
