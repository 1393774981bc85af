import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polyhex
import pytest


def returning(number):
    return f"func.func @f() -> i32 {{\n%x = arith.constant {number} : i32\nreturn %x : i32 }}"


def test_the_key_has_the_source_and_each_option(cache, builds):
    path = Path("f.mlir")
    for number in (1, 1, 2, 1):
        path.write_text(returning(number))
        os.utime(path, (0, 0))
        assert polyhex.compile(path).f() == number
    assert len(builds) == 2
    for options in ({"fast_math": True}, {"threads": 2}, {"target": "hexagon-v66"}):
        polyhex.compile(path, **options)
    assert len(builds) == 5


def test_a_source_that_changes_while_it_compiles_is_not_stored(cache, monkeypatch):
    path, build = Path("f.mlir"), polyhex._module.Job.build
    path.write_text(returning(1))
    monkeypatch.setattr(polyhex._module.Job, "build", lambda job: path.write_text(returning(2)) and build(job))
    with pytest.raises(polyhex.Error, match="f.mlir has changed"):
        polyhex.compile(path)
    assert not cache.exists()


def test_an_entry_that_cannot_be_trusted_is_rebuilt(cache, builds):
    polyhex.compile(returning(2))
    [other] = cache.iterdir()
    earlier = polyhex.compile(returning(1))
    [entry] = set(cache.iterdir()) - {other}
    good = entry.read_bytes()
    harms = [
        lambda: entry.write_bytes(b""),
        lambda: entry.write_bytes(good[:-1] + bytes([good[-1] ^ 1])),
        lambda: other.replace(entry),
        lambda: entry.chmod(0o606),
        lambda: entry.unlink() or os.mkfifo(entry),
    ]
    if os.geteuid() == 0:
        harms.append(lambda: os.chown(entry, 65534, -1))
    for count, harm in enumerate(harms, 3):
        harm()
        assert polyhex.compile(returning(1)).f() == earlier.f() == 1
        assert len(builds) == count and entry.read_bytes() == good
    assert cache.stat().st_mode & 0o777 == 0o700


def test_concurrent_writers(cache, builds):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: polyhex.compile(returning(3)).f(), range(4))) == [3] * 4
    builds.clear()
    assert polyhex.compile(returning(3)).f() == 3 and not builds and len(os.listdir(cache)) == 1


def test_old_entries_go_and_other_files_stay(cache, builds, monkeypatch):
    polyhex.compile(returning(1))
    [old] = cache.iterdir()
    os.utime(old, (0, 0))
    (cache / "notes").write_text("mine")
    monkeypatch.setattr(polyhex._cache, "MOST_BYTES", old.stat().st_size * 3 // 2)
    polyhex.compile(returning(2))
    assert not old.exists() and (cache / "notes").exists() and len(os.listdir(cache)) == 2


def test_a_cache_that_cannot_be_written_is_a_warning(cache):
    cache.write_text("")
    with pytest.warns(UserWarning, match="cannot write its cache"):
        assert polyhex.compile(returning(1)).f() == 1
