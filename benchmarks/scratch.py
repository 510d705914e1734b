"""A scratch home and project, and the stand-in server in place of any real provider."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.rows import seconds
from tests.support.environment import dropped, scratch_variables
from tests.support.server import ModelServer


@contextmanager
def scratch_project() -> Iterator[tuple[ModelServer, Path]]:
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        project = Path(scratch, "project")
        project.mkdir()
        kept = {name: os.environ[name] for name in os.environ.keys() - dropped()}
        with patch.dict(os.environ, kept | scratch_variables(scratch) | server.env(), clear=True), chdir(project):
            yield server, project


def time_of(*command: object) -> float:
    return seconds(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))
