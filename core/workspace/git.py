"""What a review needs from git. Paths are relative to the current folder, and no user setting changes a result."""

import hashlib
import os
import posixpath
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from disputatio.core.errors import InputError
from disputatio.core.workspace.files import relative

LINK_MODE, SUBMODULE_MODE = "120000", "160000"

_SETTINGS = ("core.quotePath=false", "core.fsmonitor=false", "diff.suppressBlankEmpty=false")
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",  # a commit's name must stand for its own content
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_DIFF_OPTS": "",
}


class GitError(InputError):
    """A git command failed."""


class Repository:
    """The repository that holds `cwd`; an InputError when there is none."""

    def __init__(self, cwd: Path) -> None:
        self.cwd = self.root = cwd.resolve()
        try:
            self.root = Path(os.fsdecode(self.git("rev-parse", "--show-toplevel").removesuffix(b"\n"))).resolve()
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise InputError(f"{cwd} is not in a git repository. Run the command inside one.") from error

    def commit(self, revision: str) -> str | None:
        """The full name of a commit, or None when this clone does not have it."""
        try:
            found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None
        return found.decode().strip() if found.strip().isalnum() else None

    def head(self) -> str:
        if commit := self.commit("HEAD"):
            return commit
        raise InputError("This repository has no commit yet. Commit the files first.")

    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def dirty(self, scope: Sequence[str] = ()) -> list[str]:
        """Files in or under `scope` (by default, anywhere) that are changed, staged, or new and not ignored."""
        status = self.git("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=none")
        inside = self.within(scope)
        return sorted({self.shown(path) for entry in fields(status) if inside(path := entry[3:])})

    def tree(self, commit: str) -> dict[str, tuple[str, str, int]]:
        """Every path at a commit, with its mode, object and size."""
        entries = {}
        for entry in fields(self.git("ls-tree", "-r", "-l", "-z", "--full-tree", commit)):
            facts, path = entry.split("\t", 1)
            mode, _, name, size = facts.split()
            entries[self.shown(path)] = mode, name, int(size) if size.isdigit() else 0
        return entries

    def hashes(self, commit: str, paths: Sequence[str] | None = None) -> dict[str, str]:
        """SHA-256 of each file as committed (by default, all), leaving out paths that the commit lacks.

        A link counts as the path that it holds, and a submodule as the name of its commit."""
        tree = self.tree(commit)
        wanted = {path: tree[path] for path in (tree if paths is None else paths) if path in tree}
        blobs = list(dict.fromkeys(name for mode, name, _ in wanted.values() if mode != SUBMODULE_MODE))
        digests = {}
        with self.stream("cat-file", "--batch", given="".join(f"{name}\n" for name in blobs).encode()) as output:
            for name in blobs:
                size = output.readline().split()[-1:]
                if not size or not size[0].isdigit():
                    raise GitError(f"This clone lacks the object {name}. Fetch the repository in full.")
                digest, left = hashlib.sha256(), int(size[0])
                while left and (chunk := output.read(min(left, 2**20))):
                    digest.update(chunk)
                    left -= len(chunk)
                output.read(1)
                digests[name] = digest.hexdigest()
        return {
            path: digests.get(name) or hashlib.sha256(name.encode()).hexdigest()
            for path, (_, name, _) in wanted.items()
        }

    def shown(self, path_from_root: str) -> str:
        return path_from_root if self.cwd == self.root else relative(self.root / path_from_root, self.cwd)

    def from_root(self, path: str) -> str:
        """The way that git names a path. The last part is not resolved, as a link is a file of its own."""
        full = Path(os.path.normpath(self.cwd / path))
        inside = relative(full if full.is_relative_to(self.root) else full.resolve(), self.root)
        if inside.split("/")[0] == "..":
            raise InputError(f"{path} is outside the repository {self.root}.")
        return inside

    def within(self, scope: Sequence[str]) -> Callable[[str], bool]:
        """A test of whether a path from the root is in or under `scope`."""
        places = {self.from_root(path) for path in scope} or {"."}

        def inside(path: str) -> bool:
            while path and path not in places:
                path = posixpath.dirname(path)
            return bool(path) or "." in places

        return inside

    def git(self, *arguments: str) -> bytes:
        with self.stream(*arguments) as output:
            return output.read()

    @contextmanager
    def stream(self, *arguments: str, given: bytes = b"") -> Iterator[IO[bytes]]:
        """A command's output. If the reader stops before the end, so does the command."""
        command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments]
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
            source.write(given)
            source.seek(0)
            try:
                process = subprocess.Popen(
                    command,
                    cwd=self.root,
                    env=os.environ | _ENVIRONMENT,
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                )
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot run git ({error}). Check that it is installed and on the PATH.") from error
            with process:
                assert process.stdout is not None
                yield process.stdout
                if process.stdout.read(1):
                    process.kill()
                elif process.wait():
                    errors.seek(0)
                    raise GitError(f"git {arguments[0]} failed: {errors.read(2000).decode(errors='replace').strip()}")


def fields(output: bytes) -> list[str]:
    """The parts of NUL-separated output."""
    return output.decode(errors="backslashreplace").split("\0")[:-1]
