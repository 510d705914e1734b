"""A workspace over the objects of one commit, whatever has become of the working tree."""

from collections.abc import Sequence
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.workspace.names import ignore_patterns
from disputatio.core.workspace.snapshots import Snapshot


class PinnedWorkspace(Snapshot):
    """The named files, folders and globs as committed; with nothing named, the whole repository."""

    def __init__(self, named: Sequence[str], cwd: Path, commit: str, exclude: Sequence[str] = ()) -> None:
        super().__init__(cwd, commit, exclude)
        self._named = {self.locate(name) for name in named}
        tree = self.repository.tree(commit)
        chosen = {place for name in named for place in self._matching(name, list(tree))} if named else tree
        self.entries = {place: tree[place] for place in sorted(chosen)}

    def _is_secret(self, path: str, place: str) -> bool:
        return path not in self._named and super()._is_secret(path, place)

    def _matching(self, name: str, places: Sequence[str]) -> list[str]:
        wanted = self.repository.from_root(name)
        found = [place for place in places if wanted in (".", place) or place.startswith(f"{wanted}/")]
        if not (found := found or list(filter(ignore_patterns([f"/{wanted}"]), places))):
            raise InputError(f"{name} is not in commit {self.version[:12]}. Commit it first.")
        return found
