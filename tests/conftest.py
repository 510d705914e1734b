import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Downloaded models are shared between test runs; everything else lives in a scratch home.
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
DROPPED = (
    "(ANTHROPIC|OPENAI|DISPUTATIO|CODEX|OLLAMA|LLAMA|GEMINI|OPENROUTER"
    "|AZURE|AWS|GOOGLE|GCLOUD|CLOUDSDK|GCE|CLOUD_ML|XDG)_|NO_COLOR$"
)
# These end the clouds' SDKs' search for credentials before it reaches a real file or a metadata server.
NO_CREDENTIALS = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"} | dict.fromkeys(
    ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), os.devnull
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home and no real key or address, for every test and every process that it starts."""
    for name in list(os.environ):
        if re.match(DROPPED, name):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    for name, value in (NO_CREDENTIALS | {"GOOGLE_APPLICATION_CREDENTIALS": str(folder / "none.json")}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HF_HOME", MODEL_CACHE)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("DISPUTATIO_HOME", str(folder / "disputatio"))
    return folder / "disputatio"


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

    monkeypatch.setattr("disputatio.core.run.calls.turns.BACKOFF", 0.0)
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
