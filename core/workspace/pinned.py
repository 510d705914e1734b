"""A workspace over the objects of one commit, whatever has become of the working tree."""

import os
from collections.abc import Sequence
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.text import MAX_TEXT_BYTES, too_large
from disputatio.core.workspace.files import SECRET, Readable, holds_secrets, out_of_reach, relative, text_to_show
from disputatio.core.workspace.git import LINK_MODE, SUBMODULE_MODE, Repository


class PinnedWorkspace(Readable):
    """The named files, folders and globs as committed; with nothing named, the whole repository."""

    def __init__(self, named: Sequence[str], cwd: Path, commit: str) -> None:
        self.repository = Repository(cwd)
        self.commit = commit
        self.skipped: dict[str, str] = {}  # path -> reason
        self._blobs: dict[str, tuple[str, int]] = {}
        tree = self.repository.tree(commit)
        self._named = {self.locate(name) for name in named} & tree.keys()
        from_root = {path: self.repository.from_root(path) for path in tree} if named else {}
        chosen = {path for name in named for path in self._matching(name, from_root)} if named else set(tree)
        for path in sorted(chosen):
            mode, blob, size = tree[path]
            if mode in (LINK_MODE, SUBMODULE_MODE):
                self.skipped[path] = "a link" if mode == LINK_MODE else "a submodule"
            elif holds_secrets(path) and path not in self._named:
                self.skipped[path] = SECRET
            else:
                self._blobs[path] = blob, size

    def files(self) -> list[str]:
        return sorted(self._blobs)

    def locate(self, path: str) -> str:
        return relative(os.path.normpath(self.repository.cwd / path.replace("\0", "?")), self.repository.cwd)

    def text(self, path: str) -> str:
        place = self.locate(path)
        if place not in self._blobs:
            raise out_of_reach(path)
        blob, size = self._blobs[place]
        if size > MAX_TEXT_BYTES:
            raise too_large(path)
        return text_to_show(self.repository.git("cat-file", "blob", blob), path, named=place in self._named)

    def _matching(self, name: str, from_root: dict[str, str]) -> list[str]:
        from pathspec import GitIgnoreSpec

        inside = self.repository.within([name])
        found = [path for path in from_root if inside(from_root[path])]
        if not found:
            pattern = GitIgnoreSpec.from_lines([f"/{self.repository.from_root(name)}"])
            found = [path for path in from_root if pattern.match_file(from_root[path])]
        if not found:
            raise InputError(f"{name} is not in commit {self.commit[:12]}. Commit it first.")
        return found
