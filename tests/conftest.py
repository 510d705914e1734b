import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")
gc.set_threshold(200_000, 20, 100)  # with the SDKs and Textual loaded, each full collection is slow

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Downloaded models are shared between test runs; everything else lives in a scratch home.
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def own_prices():
    from tests.support import price_list

    price_list.install()


@pytest.fixture(scope="session")
def homes():
    """In memory where there is room: a run writes many small files, and forces them to disk."""
    has_room = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**30
    with tempfile.TemporaryDirectory(prefix="disputatio-tests-", dir="/dev/shm" if has_room else None) as folder:
        yield Path(folder).resolve()


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """A scratch home and no real key or address, for every test and every process that it starts."""
    from tests.support.environment import dropped, scratch_variables

    for name in dropped():
        monkeypatch.delenv(name)
    folder = tempfile.mkdtemp(dir=homes)
    for name, value in (scratch_variables(folder) | {"HF_HOME": MODEL_CACHE, "HOME": folder}).items():
        monkeypatch.setenv(name, value)
    yield Path(folder, "disputatio")
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current folder: an empty project."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def server(home, monkeypatch):
    """The stand-in model server, seated through the environment: A is anthropic and B is openai."""
    from tests.support.server import ModelServer

    monkeypatch.setattr("disputatio.core.engine.calls.turns.BACKOFF", 0.0)
    with ModelServer() as running:
        for name, value in running.env().items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def cli():
    from tests.support.product import cli

    return cli


@pytest.fixture
def write():
    """Writes files, named from the current folder."""

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write
