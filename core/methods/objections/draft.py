"""The copy that the lead edits. An edit applies only where its old text occurs exactly once."""

import difflib
import posixpath
import re
from collections.abc import Iterator, Mapping

from disputatio.core.methods.objections.replies import Edit
from disputatio.core.plain import one_line


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def unified_diff(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    def file_lines(path: str) -> Iterator[str]:
        for line in difflib.unified_diff(_lines(before[path]), _lines(after[path]), f"a/{path}", f"b/{path}"):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

    return "".join(line for path in after if before[path] != after[path] for line in file_lines(path))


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
        return next(iter(self.current)) if self._single else posixpath.normpath(edit.path.strip().replace("\\", "/"))

    def take_in(self, files: Mapping[str, str]) -> None:
        self.original |= files
        self.current |= files

    def apply(self, edit: Edit) -> str | None:
        """Returns why the edit did not apply, if it did not."""
        path, old = self.path_of(edit), edit.old.replace("\r\n", "\n")
        text = self.current.get(path)
        if text is None:
            cause = "that file is not part of the subject"
        elif not old:
            cause = "its old text is empty"
        elif (start := text.find(old)) < 0:
            cause = "its old text was not found"
        elif text.find(old, start + 1) >= 0:
            cause = "its old text occurs more than once"
        else:
            self.current[path] = text[:start] + edit.new.replace("\r\n", "\n") + text[start + len(old) :]
            return None
        return f'An edit to {path} did not apply: {cause} ("{one_line(old, 80)}").'
