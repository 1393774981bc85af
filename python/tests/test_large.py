"""Sources and entries that are too large to hash or copy each time."""

import hashlib
import mmap
import os
import shutil
import subprocess
from pathlib import Path

import polyhex
import pytest

TABLE = """memref.global "private" {} @table : memref<2xi32> = dense<[{}, 0]>
func.func @f(%at: index) -> i32 {{
  %table = memref.get_global @table : memref<2xi32>
  %old = memref.load %table[%at] : memref<2xi32>
  {}
  return %old : i32
}}"""
COUNTER = TABLE.format("", 1, "%new = arith.addi %old, %old : i32\nmemref.store %new, %table[%at] : memref<2xi32>")


def constant(number):
    return TABLE.format("constant", number, "")


@pytest.fixture(autouse=True)
def modules_are_large(cache, monkeypatch):
    monkeypatch.setattr(polyhex._cache, "LARGE_BYTES", 2000)


def entries(cache):
    return [path for path in cache.iterdir() if path.read_bytes().startswith(b"\x7fELF")]


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


def test_a_hit_hashes_and_copies_nothing_large(cache, settle, monkeypatch):
    Path("f.mlir").write_text(constant(1) + " " * 2000)
    settle("f.mlir")
    polyhex.compile("f.mlir")
    [entry] = entries(cache)
    settle(entry)
    polyhex.compile("f.mlir")
    digest, hashed = polyhex._cache.digest, []
    monkeypatch.setattr(polyhex._cache, "digest", lambda *given: hashed.append(len(given[1])) or digest(*given))
    monkeypatch.delattr(hashlib, "file_digest")
    monkeypatch.delattr(Path, "write_bytes")
    modules = [polyhex.compile("f.mlir") for _ in range(2)]
    assert [it.f(0) for it in modules] == [1, 1] and not any(hashed) and is_mapped(entry)
    del modules
    assert not is_mapped(entry) and str(entry) not in map(os.path.realpath, Path("/proc/self/fd").iterdir())


def test_a_source_that_changes_behind_its_size_and_time(settle):
    path = Path("f.mlir")
    for number in (1, 2):
        path.write_text(constant(number) + " " * 2000)
        os.utime(path, (0, 0))
        settle(path)
        assert polyhex.compile(path).f(0) == number


def test_a_source_that_is_written_through_a_mapping(settle):
    path = Path("f.mlir")
    path.write_text(constant(0) + " " * 2000)
    if subprocess.check_output(["stat", "--file-system", "--format=%T", path]) == b"tmpfs\n":
        pytest.skip("tmpfs does not stamp such a write")
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for number in (1, 2):
            memory[: len(constant(0))] = constant(number).encode()
            settle(path)
            assert polyhex.compile(path).f(0) == number


def test_a_change_within_one_tick_of_the_clock(monkeypatch):
    path = Path("f.mlir")
    path.write_text(constant(1) + " " * 2000)
    now = path.stat().st_ctime_ns
    monkeypatch.setattr("time.time_ns", lambda: now)
    monkeypatch.setattr(polyhex._stamps, "of_status", lambda it: [it.st_dev, it.st_ino, it.st_size, now, now])
    assert polyhex.compile(path).f(0) == 1
    path.write_text(constant(2) + " " * 2000)
    assert polyhex.compile(path).f(0) == 2


def test_damage_to_a_verified_entry(cache, builds, settle):
    for count, harm in enumerate([lambda it: it[:900] + bytes([it[900] ^ 1]) + it[901:], lambda it: it[:-100]], 2):
        polyhex.compile(constant(1))
        [entry] = entries(cache)
        before = entry.stat()
        entry.write_bytes(harm(entry.read_bytes()))
        os.utime(entry, ns=(before.st_atime_ns, before.st_mtime_ns))
        settle(entry)
        assert polyhex.compile(constant(1)).f(0) == 1 and len(builds) == count


def test_modules_share_no_globals(cache):
    polyhex.compile(COUNTER)
    one, other = polyhex.compile(COUNTER), polyhex.compile(COUNTER)
    assert is_mapped(entries(cache)[0])
    assert [one.f(0), one.f(0), other.f(0)] == [1, 2, 1]
    del one
    assert polyhex.compile(COUNTER).f(0) == 1


@pytest.mark.parametrize("target", ["host", "hexagon-v66"])
def test_an_entry_may_go_while_it_is_loaded(cache, target):
    modules = []
    for number in (1, 2):
        polyhex.compile(constant(number), target=target)
        modules.append(polyhex.compile(constant(number), target=target))
        [entry] = entries(cache)
        assert is_mapped(entry)
        Path("other").write_bytes(bytes(5000))
        Path("other").replace(entry)
        shutil.rmtree(cache)
    assert [it.f(0) for it in modules] == [1, 2]
