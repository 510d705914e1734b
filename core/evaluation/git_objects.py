"""Git for repositories of our own making. No setting, hook or variable of the user's has a say in them."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from disputatio.core.errors import InputError

_ANONYMOUS = {"NAME": "Author", "EMAIL": "author@example.invalid", "DATE": "2001-01-01T00:00:00Z"}
_SAME_EVERYWHERE = {
    "LC_ALL": "C",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    **{f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in _ANONYMOUS.items()},
}


def git_bytes(folder: Path, *arguments: str, given: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment = {**kept, **_SAME_EVERYWHERE, **(env or {})}
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, check=False)
    except OSError as error:
        raise InputError(f"Cannot run git ({error}). Check that it is installed and on the PATH.") from None
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr[:2000].decode(errors='replace').strip()}")
    return done.stdout


def git(folder: Path, *arguments: str, given: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    return os.fsdecode(git_bytes(folder, *arguments, given=given, env=env)).removesuffix("\n")


def create(folder: Path, like: str, *, bare: bool = False) -> None:
    """An empty repository for objects with names such as `like`."""
    kind = "sha256" if len(like) == 64 else "sha1"
    folder.mkdir(parents=True, exist_ok=True)
    options = ["--bare"] if bare else []
    git(folder, "init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={kind}", *options)


def copy_objects(source: Path, target: Path, names: Iterable[str]) -> None:
    """These objects and all below them. Nothing points back to `source`."""
    wanted = "".join(f"{name}\n" for name in names).encode()
    pack = git_bytes(source, "pack-objects", "--quiet", "--revs", "--stdout", "--window=0", given=wanted)
    git(target, "index-pack", "--stdin", given=pack)


def commit_change(folder: Path, before: str, after: str) -> tuple[str, str]:
    """Two commits for two trees, with no history, and the same author, date and words whatever the trees hold."""
    base = git(folder, "commit-tree", "-m", "Start", before)
    return base, git(folder, "commit-tree", "-m", "Change", "-p", base, after)
