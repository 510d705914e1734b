"""A workspace over the objects of one commit, whatever has become of the working tree."""

from collections.abc import Collection, Sequence
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.workspace.names import ignore_patterns
from disputatio.core.workspace.snapshots import Snapshot
from disputatio.core.workspace.withholding import withheld_and_run


class PinnedWorkspace(Snapshot):
    """The named files, folders and globs as committed; with nothing named, the whole repository."""

    def __init__(self, named: Sequence[str], cwd: Path, commit: str, exclude: Sequence[str] = ()) -> None:
        super().__init__(cwd, commit, exclude)
        self._named = {self.locate(name) for name in named}
        tree = self.repository.tree(commit)
        chosen = {place for name in named for place in self._matching(name, list(tree))} if named else tree
        self.entries = {place: tree[place] for place in sorted(chosen)}

    def withheld_among(self, places: Collection[str]) -> dict[str, str]:
        return super().withheld_among([place for place in places if self.repository.shown(place) not in self._named])

    def withheld_code(self) -> list[str]:
        """The withheld files that may be run, and that the user did not exclude."""
        return [
            self.repository.shown(place)
            for place, reason in self.withheld.items()
            if not self.is_excluded(place)
            and withheld_and_run(place, self.entries[place].mode, reason, self.content(place))
        ]

    def _matching(self, name: str, places: Sequence[str]) -> list[str]:
        wanted = self.repository.from_root(name)
        found = [place for place in places if wanted in (".", place) or place.startswith(f"{wanted}/")]
        if not (found := found or list(filter(ignore_patterns([f"/{wanted}"]), places))):
            raise InputError(f"{name} is not in commit {self.version[:12]}. Commit it first.")
        return found
