from pathlib import Path

import pytest


@pytest.fixture
def write():
    """Writes files, named from the current folder."""

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write
