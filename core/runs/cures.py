"""What a newcomer probably meant by an argument that names no file."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.errors import InputError
from disputatio.core.workspace.git import Repository


@contextmanager
def likely_cure(spec: MethodSpec, request: RunRequest) -> Iterator[None]:
    """Adds it to an error about that argument."""
    try:
        yield
    except InputError as error:
        error.args = (f"{error}{_cure(spec, request, error)}",)
        raise


def _cure(spec: MethodSpec, request: RunRequest, error: InputError) -> str:
    paths, options = request.values.get("paths", ()), {option.name for option in spec.options}
    if not paths or not str(error).startswith(f"{paths[0]} ") or os.path.lexists(request.cwd / paths[0]):
        return ""
    first, words = paths[0], " ".join(paths)
    names_commits = False
    with suppress(InputError):
        names_commits = all(Repository(request.cwd).commit(end or "HEAD") for end in re.split(r"\.\.\.?", first))
    guesses = (
        ("pr", first, "For a pull request", re.fullmatch(r"#?\d+|https?://.*/pull/.*", first)),
        ("base", first, "To review against that branch", names_commits and ".." not in first),
        ("diff", first, "For a change in git", names_commits),
        ("topic", words, "To argue about those words", " " in words and not re.search(r"/|\.\w{1,4}$", first)),
    )
    for option, value, purpose, fits in guesses:
        if fits and option in options:
            return f" {purpose}, type: disputatio {spec.name} --{option} {shlex.quote(value)}"
    return ""
