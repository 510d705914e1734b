"""The code that a command runs on: a copy, with edits made and files added. A model chose their paths."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from disputatio.core.base.plain import one_line
from disputatio.core.errors import InputError
from disputatio.core.sandbox.copies import PLAIN_MODE, Copy, File, parents
from disputatio.core.sandbox.jobs import View
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.workspace.documents import bytes_of, text_of
from disputatio.core.workspace.edits import apply_edits
from disputatio.core.workspace.git import LINK_MODE

_LONGEST_NAME, _LONGEST_PATH = 255, 1024


class Refused(Exception):
    """The variant breaks a rule, so nothing is run."""


@dataclass(frozen=True)
class Variant:
    """Paths are relative to the folder in which commands start."""

    base: bool = False
    revised: Mapping[str, str] = field(default_factory=dict)  # the whole text of files that a debate has changed
    edits: Sequence[tuple[str, str, str]] = ()  # path, old text, new text
    added: Sequence[tuple[str, str]] = ()  # path and content
    may_replace: bool = False  # the added files may since have become part of the project


def differences(variant: Variant, copy: Copy, view: View, settings: SandboxSettings) -> list[File]:
    """The files to lay over the copy."""
    added: dict[str, bytes] = {}
    for name, content in variant.added:
        path = _place(name, copy, settings)
        if path in copy.folders or (path in copy.files and not variant.may_replace):
            raise Refused(f"{_shown(name)} already exists, and a proof may only add files")
        if in_the_way := next((step for step in parents(path) if step in copy.files), None):
            raise Refused(f"{_shown(name)} cannot be made, since {_shown(in_the_way)} is a file")
        if any(_overlap(settings.root / path, shown) for shown in view.shown if shown.is_relative_to(settings.root)):
            raise Refused(f"{_shown(name)} is among the project's dependencies or its build output")
        if any(_overlap(Path(path), Path(other)) for other in added):
            raise Refused(f"{_shown(name)} collides with another of the proof's files")
        added[path] = content.encode()

    revised = {_from_root(name, settings): text for name, text in variant.revised.items()}
    texts = {path: text for path, text in revised.items() if path in copy.files and copy.files[path].mode != LINK_MODE}
    edits: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, old, new in variant.edits:
        path = _place(name, copy, settings)
        if path in added:
            raise Refused(f"{_shown(name)} is one of the proof's own files, which no fix may touch")
        if path not in copy.files:
            raise Refused(f"{_shown(name)} is not a file of the project, so it cannot be edited")
        edits[path].append((old, new))

    changed = {}
    for path in {**texts, **edits}:
        try:
            original = copy.read(path)
            text = texts[path] if path in texts else text_of(original, path)
            changed[path] = bytes_of(apply_edits(text, edits[path]), original, path)
        except InputError as error:
            raise Refused(f"the edit to {_shown(path)} does not apply: {str(error).rstrip('.')}") from None
    modes = {path: copy.files[path].mode for path in changed}
    return [(path, modes.get(path, PLAIN_MODE), content) for path, content in (changed | added).items()]


def _from_root(name: str, settings: SandboxSettings) -> str:
    return posixpath.relpath(posixpath.normpath(posixpath.join(settings.cwd, name)), settings.root)


def _place(name: str, copy: Copy, settings: SandboxSettings) -> str:
    name = name.strip()
    path = _from_root(name.replace("\0", "?"), settings)
    parts = path.split("/")
    if posixpath.isabs(name) or name.startswith("~") or parts[0] == "..":
        raise Refused(f"{_shown(name)} is outside the project; give a relative path inside it")
    too_long = len(path) > _LONGEST_PATH or any(len(os.fsencode(part)) > _LONGEST_NAME for part in parts)
    if not name.isprintable() or not name or name.endswith("/") or too_long:
        raise Refused(f'"{_shown(name)}" cannot be the name of a file')
    if ".git" in map(str.casefold, parts):
        raise Refused(f"{_shown(name)} is in git's own folder")
    # As it is written too: `link/../x` means one file here, and another to whoever applies it.
    written = [_from_root(step, settings) for step in parents(name)]
    for step in (path, *parents(path), *written):
        if step in copy.files and copy.files[step].mode == LINK_MODE:
            raise Refused(f"{_shown(name)} crosses the link {_shown(step)}")
    return path


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _shown(name: str) -> str:
    return one_line(name, 120)
