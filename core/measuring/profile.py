"""What a corpus holds, outside any run. No model is called."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from disputatio.core.base.options import checked_values
from disputatio.core.corpus.account import Account
from disputatio.core.corpus.options import READING
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.snapshot import OnProgress, load_corpus
from disputatio.core.errors import InputError
from disputatio.core.measuring.profile_blocks import profile_json

__all__ = ["profile", "profile_json"]


async def profile(
    paths: Sequence[str], cwd: Path, options: Mapping[str, Any] | None = None, on_progress: OnProgress | None = None
) -> Account:
    """The files are read just as a run would read them. `options` are those of `READING`."""
    if not paths:
        raise InputError("Name the data to profile: a file, a folder or a glob.")
    reading = Reading.chosen(checked_values(READING, options or {}))
    with await load_corpus(paths, cwd, on_progress, reading=reading) as corpus:
        return corpus.account
