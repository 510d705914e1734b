"""The copy that the lead edits. An edit applies only where its old text occurs exactly once."""

import posixpath
import re
from collections.abc import Mapping

from disputatio.core.base.plain import one_line
from disputatio.core.workspace.edits import Edit, Misfit, apply_edits, unified_hunks


def unified_diff(before: Mapping[str, str], after: Mapping[str, str], context: int = 3) -> str:
    changed = (path for path in after if before[path] != after[path])
    return "".join(f"--- a/{p}\n+++ b/{p}\n{unified_hunks(before[p], after[p], context)}" for p in changed)


class Draft:
    def __init__(self, files: Mapping[str, str], *, single: bool) -> None:
        self.original = dict(files)
        self.current = dict(files)
        self._single = single

    @property
    def changed(self) -> dict[str, str]:
        return {path: text for path, text in self.current.items() if text != self.original[path]}

    @property
    def diff(self) -> str:
        return unified_diff(self.original, self.current)

    def path_of(self, edit: Edit) -> str:
        if self._single:
            return next(iter(self.current))
        return posixpath.normpath(re.sub(r"\\(?!x[0-9a-f]{2})", "/", edit.path.strip()))

    def take_in(self, files: Mapping[str, str]) -> None:
        self.original |= files
        self.current |= files

    def apply(self, edit: Edit) -> str | None:
        """Returns why the edit did not apply, if it did not."""
        path = self.path_of(edit)
        try:
            if path not in self.current:
                raise Misfit("that file is not part of the subject")
            self.current[path] = apply_edits(self.current[path], [(edit.old, edit.new)])
        except Misfit as cause:
            return f'An edit to {path} did not apply: {cause} ("{one_line(edit.old, 80)}").'
        return None
