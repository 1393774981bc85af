import os
import time
from pathlib import Path

import polyhex
import pytest

KERNELS = Path(__file__).with_name("kernels.mlir")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    os.environ["POLYHEX_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and an empty folder to work in."""
    monkeypatch.setenv("POLYHEX_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


@pytest.fixture
def builds(monkeypatch):
    """A list that grows by one for each compile that the cache does not save."""
    seen, build = [], polyhex._module.Job.build
    monkeypatch.setattr(polyhex._module.Job, "build", lambda job: seen.append(job) or build(job))
    return seen


@pytest.fixture
def settle():
    """Waits until the stamps of what has been written are trusted."""

    def wait(*paths):
        while not all(polyhex._stamps.is_settled(polyhex._stamps.of_path(path)) for path in paths):
            time.sleep(0.01)

    return wait


@pytest.fixture(scope="session")
def host(shared_cache):
    return polyhex.compile(KERNELS)


@pytest.fixture(scope="session")
def hexagon(shared_cache):
    return polyhex.compile(KERNELS, target="hexagon-v66")


@pytest.fixture(params=["host", "hexagon"])
def module(request):
    return request.getfixturevalue(request.param)
