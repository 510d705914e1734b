"""Compares texts with git's own diff, in a scratch folder, where no attribute or setting of the user's applies."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from disputatio.core.base.text import lines_of
from disputatio.core.workspace.change_set import Hunk
from disputatio.core.workspace.git import git_output

MAX_HUNK_CHARS = 20_000  # so that any hunk of ordinary lines fits in one tool result

_DIFF = (
    *("diff", "--no-index", "--text", "--no-ext-diff", "--no-textconv"),
    *("--no-color", "--find-renames", "-l1000", "--unified=3", "--no-prefix", "--", "a", "b"),
)
_NO_SETTINGS = {"GIT_DIR": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_RANGES = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)")


class Comparison:
    """Texts go by number. One that is on a single side may be paired with a similar one on the other: a rename."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for side in "ab":
            (folder / side).mkdir()

    def add(self, side: str, number: int, text: str) -> None:
        (self._folder / ("a" if side == "base" else "b") / str(number)).write_bytes(text.encode())

    def head_lines(self, number: int) -> list[str]:
        return lines_of((self._folder / "b" / str(number)).read_bytes().decode())

    def patches(self) -> Iterator[tuple[int, int, str]]:
        """For each pair that differs: the old text's number, the new one's, and the hunks."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= _NO_SETTINGS | dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(self._folder))
        with git_output(_DIFF, self._folder, environment, passes=(0, 1)) as output:
            lines: list[bytes] = []
            for line in output:
                if lines and line.startswith(b"diff --git "):
                    yield _patch(lines)
                    lines = []
                lines.append(line)
            if lines:
                yield _patch(lines)


def _patch(lines: list[bytes]) -> tuple[int, int, str]:
    old, new = map(int, re.findall(rb"\d+", lines[0]))
    first = next((index for index, line in enumerate(lines) if line.startswith(b"@@ ")), len(lines))
    return old, new, b"".join(lines[first:]).decode(errors="replace")  # git may cut a heading in mid-character


@contextmanager
def comparison() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory(prefix="disputatio-") as folder:
        yield Comparison(Path(folder))


def hunks_of(patch: str, old_masks: Mapping[int, str], new_masks: Mapping[int, str]) -> list[Hunk]:
    """The masks give, by line number, what to show for a line that holds a secret. Large hunks are cut."""
    hunks: list[Hunk] = []
    body: list[str] = []
    old = new = old_start = new_start = size = 0
    heading = ""

    def close() -> None:
        nonlocal body, old_start, new_start, size
        if body:
            hunks.append(_hunk(old_start, old - old_start, new_start, new - new_start, heading, body))
        body, old_start, new_start, size = [], old, new, 0

    for line in patch.split("\n")[:-1]:
        mark = line[0]
        if mark == "@" and (ranges := _RANGES.match(line)):
            close()
            # An empty side is numbered by the line before it.
            old = old_start = int(ranges[1]) + (ranges[2] == "0")
            new = new_start = int(ranges[3]) + (ranges[4] == "0")
            heading = "" if old_masks else ranges[5].rstrip()  # git's choice of heading may be a line of a key
            continue
        if mark != "\\":
            secret = (old_masks.get(old) if mark != "+" else None) or (new_masks.get(new) if mark != "-" else None)
            line = (mark + secret if secret else line).replace("\r", "␍")
            if size + len(line) > MAX_HUNK_CHARS - 200:
                close()
            old, new = old + (mark != "+"), new + (mark != "-")
        body.append(line)
        size += len(line) + 1
    close()
    return hunks


def _hunk(old_start: int, old_lines: int, new_start: int, new_lines: int, heading: str, body: list[str]) -> Hunk:
    old_start, new_start = old_start - (not old_lines), new_start - (not new_lines)
    head = f"@@ -{old_start},{old_lines} +{new_start},{new_lines} @@{heading}"
    text = "\n".join([head, *body, ""])
    return Hunk(text=text, old_start=old_start, old_lines=old_lines, new_start=new_start, new_lines=new_lines)
