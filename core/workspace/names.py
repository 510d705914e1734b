"""File names as they are shown and stored, and the patterns that choose among them."""

import fnmatch
import glob
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

_CODE = "x(?:[0189a-f][0-9a-f]|5c|7f)"
_UNFIT = re.compile(rf"[\x00-\x1f\x7f\udc80-\udcff]|\\(?={_CODE})")
_ESCAPED = re.compile(rf"\\({_CODE})")


def relative(path: Path | str, cwd: Path) -> str:
    return os.path.relpath(path, cwd).replace(os.sep, "/")


def escaped(name: str) -> str:
    r"""A name that fits in JSON and on one line: a control character or a byte that is not UTF-8 becomes `\xNN`.

    No two names give the same result."""
    return _UNFIT.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", name)


def unescaped(name: str) -> str:
    """The name that the system knows."""

    def character(found: re.Match[str]) -> str:
        code = int(found[1][1:], 16)
        return chr(code if code < 0x80 else 0xDC00 + code)

    return _ESCAPED.sub(character, name)


def git_quoted(name: str) -> str:
    """As git writes a name in a patch, and reads one from a list."""
    raw = unescaped(name).encode(errors="surrogateescape")
    if not re.search(rb'[^ -~]|["\\]', raw):
        return name
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in raw) + '"'


def is_glob(name: str) -> bool:
    return re.search(r"[*?\[]", name) is not None


def readings(pattern: str, exists: Callable[[str], bool]) -> list[str]:
    """The globs that a user's pattern stands for. As far as it is a path that exists, such as `app/[id]`, it is none.

    Past that, brackets may be a choice of letters or part of a name, as in a commit that is not checked out."""
    parts = pattern.split("/")
    known = next((n for n in range(len(parts), 0, -1) if exists("/".join(parts[:n]))), 0)
    start, rest = [glob.escape(part) for part in parts[:known]], parts[known:]
    return list(dict.fromkeys("/".join(start + end) for end in (rest, [part.replace("[", "[[]") for part in rest])))


def ignore_patterns(lines: Sequence[str]) -> Callable[[str], bool]:
    """A test by the rules of .gitignore. A malformed pattern matches nothing."""
    if not lines:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    plain = (line.replace("[[]", r"\[") for line in lines)  # the same, but Python warns of the first
    return GitIgnoreSpec.from_lines(filter(is_valid_pattern, plain)).match_file


def is_valid_pattern(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def in_scope(places: Sequence[str], exists: Callable[[str], bool] = lambda place: False) -> Callable[[str], bool]:
    """A test of whether a path is one of `places`, lies under one, or matches one as a glob. None means all.

    As in git's own arguments, `*` matches slashes too."""
    literal = set(places) or {"."}
    globs = [pattern for place in places if is_glob(place) for pattern in readings(place, exists)]
    anchored = ignore_patterns([f"/{place}" for place in globs])

    def inside(path: str) -> bool:
        folder = path
        while folder and folder not in literal:
            folder = folder.rpartition("/")[0]
        return bool(folder) or "." in literal or anchored(path) or any(fnmatch.fnmatchcase(path, g) for g in globs)

    return inside


def excluded_by(
    globs: Sequence[str], place_of: Callable[[str], str], exists: Callable[[str], bool] = lambda place: False
) -> Callable[[str], bool]:
    """`--exclude`. As in .gitignore, a pattern with no slash matches at any depth; `place_of` spells the others."""
    places = [place_of(pattern) for pattern in globs if "/" in pattern.rstrip("/")]
    inside = in_scope(places, exists)
    names = [re.sub("^[!#]", r"\\\g<0>", pattern) for pattern in globs if "/" not in pattern.rstrip("/")]
    anywhere = ignore_patterns(
        [one for name in names for one in readings(name, lambda part: "[" in part and exists(place_of(part)))]
    )
    return lambda path: anywhere(path) or (bool(places) and inside(path))
