"""Cutting a change into parts that each fit a prompt: by file, and then by hunk."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import groupby

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.engine.material import files_section
from disputatio.core.engine.roles import INPUT_LIMIT
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.workspace.change_set import ChangeSet, FileChange, Hunk

_ROOM_TO_WORK = 25_000  # tokens kept free for the ledger, tools' results and what changed since an earlier run
_LEAST_ROOM = 8_000
_LIST_TOKENS = 20_000


class Piece(Stored):
    """A run of one file's hunks."""

    file: int  # its place in the change
    start: int
    stop: int

    def of(self, change: ChangeSet) -> tuple[FileChange, Sequence[Hunk]]:
        file = change.files[self.file]
        return file, file.hunks[self.start : self.stop]


Part = tuple[Piece, ...]


def _file_list(files: Sequence[FileChange]) -> str:
    """Where a line for each would crowd out the change itself, their names are given folder by folder."""
    listed = "\n".join(file.summary for file in files)
    if estimate_tokens(listed) <= _LIST_TOKENS:
        return listed
    by_folder = groupby(sorted(posixpath.split(file.path) for file in files), key=lambda names: names[0])
    listed = "\n".join(f"{folder or '.'}/: {', '.join(name for _, name in names)}" for folder, names in by_folder)
    if (tokens := estimate_tokens(listed)) <= 2 * _LIST_TOKENS:
        return listed
    kept = listed[: len(listed) * 2 * _LIST_TOKENS // tokens]
    return f"{kept}\n[Cut: the change has {counted(len(files), 'file')}.]"


def shared_sections(change: ChangeSet) -> dict[str, str]:
    """What every part is shown."""
    narrowed = f"Only what changed in {', '.join(change.scope)} is under review.\n" if change.scope else ""
    return {
        "rules_for_reviewers": files_section(change.rules),
        "commit_messages": "\n---\n".join(change.messages),
        "changed_files": narrowed + _file_list(change.files),
    }


def cut(change: ChangeSet, most: int, beside: int) -> tuple[ChangeSet, tuple[Part, ...]]:
    """Parts of `most` tokens, given `beside` for other sections. A file that no prompt can hold becomes unseen."""
    shared = sum(map(estimate_tokens, shared_sections(change).values()))
    room = max(INPUT_LIMIT - _ROOM_TO_WORK - beside - shared, _LEAST_ROOM)
    change = change.model_copy(update={"files": tuple(_unseen_past(room, file) for file in change.files)})
    size = min(most, room)
    parts: list[list[Piece]] = []
    left = 0
    for index, file in enumerate(change.files):
        if file.excluded or file.unseen:
            continue
        for piece, tokens in _pieces(index, file, size):
            if tokens > left:
                parts.append([])
                left = size
            parts[-1].append(piece)
            left -= tokens
    return change, tuple(map(tuple, parts))


def _unseen_past(room: int, file: FileChange) -> FileChange:
    if all(estimate_tokens(hunk.text) <= room for hunk in file.hunks):
        return file
    return file.model_copy(update={"hunks": (), "unseen": "a line of it is too long for a prompt"})


def _pieces(index: int, file: FileChange, size: int) -> Iterator[tuple[Piece, int]]:
    """The whole file if it fits one part. A hunk is never cut, so one that is larger has a part to itself."""
    header = estimate_tokens(file.text(())) + estimate_tokens(f"--- a/{file.base_path}\n+++ b/{file.path}\n")
    start, total = 0, header
    for number, hunk in enumerate(file.hunks):
        tokens = estimate_tokens(hunk.text)
        if number > start and total + tokens > size:
            yield Piece(file=index, start=start, stop=number), total
            start, total = number, header
        total += tokens
    yield Piece(file=index, start=start, stop=len(file.hunks)), total


def patch_of(change: ChangeSet, part: Part) -> str:
    texts = []
    for piece in part:
        file, hunks = piece.of(change)
        if len(hunks) < len(file.hunks):
            note = f"hunks {piece.start + 1} to {piece.stop} of {len(file.hunks)}; other parts have the rest"
            file = file.model_copy(update={"notes": (*file.notes, note)})
        texts.append(file.text(hunks))
    return "".join(texts)
