"""Cutting a change into parts that each fit a prompt: by file, and then by hunk."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.engine.material import files_section
from disputatio.core.engine.roles import INPUT_LIMIT
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.workspace.change_set import ChangeSet, FileChange, Hunk
from disputatio.core.workspace.content import is_test

_ROOM_TO_WORK = 25_000  # tokens kept free for the ledger, tools' results and what changed since an earlier run
_LEAST_ROOM = 8_000
_LIST_TOKENS = 20_000
_MOST_TESTS = 200


class Piece(Stored):
    """A run of one file's hunks."""

    file: int  # its place in the change
    start: int
    stop: int
    wide: bool = False  # each hunk is shown with its enclosing function

    def of(self, change: ChangeSet) -> tuple[FileChange, Sequence[Hunk]]:
        file = change.files[self.file]
        return file, file.hunks[self.start : self.stop]


Part = tuple[Piece, ...]


def _file_list(files: Sequence[FileChange], skipped: Collection[str]) -> str:
    """Where a line for each would crowd out the change itself, their names are given folder by folder."""
    listed = "\n".join(file.summary for file in files if file.path not in skipped)
    if skipped:
        listed += f"\nReviewed before and unchanged since, so not shown again: {', '.join(skipped)}"
    if estimate_tokens(listed) <= _LIST_TOKENS:
        return listed
    by_folder = groupby(sorted(posixpath.split(file.path) for file in files), key=lambda names: names[0])
    listed = "\n".join(f"{folder or '.'}/: {', '.join(name for _, name in names)}" for folder, names in by_folder)
    if (tokens := estimate_tokens(listed)) <= 2 * _LIST_TOKENS:
        return listed
    kept = listed[: len(listed) * 2 * _LIST_TOKENS // tokens]
    return f"{kept}\n[Cut: the change has {counted(len(files), 'file')}.]"


def shared_sections(change: ChangeSet, skipped: Collection[str] = ()) -> dict[str, str]:
    """What every part is shown."""
    narrowed = f"Only what changed in {', '.join(change.scope)} is under review.\n" if change.scope else ""
    return {
        "rules_for_reviewers": files_section(change.rules),
        "commit_messages": "\n---\n".join(change.messages),
        "changed_files": narrowed + _file_list(change.files, skipped),
        "changed_tests": "\n".join(change.changed_tests[:_MOST_TESTS]),
    }


def cut(change: ChangeSet, most: int, beside: int, skipped: Collection[str] = ()) -> tuple[ChangeSet, tuple[Part, ...]]:
    """Parts of `most` tokens, given `beside` for other sections. A file that no prompt can hold becomes unseen."""
    shared = sum(map(estimate_tokens, shared_sections(change).values()))
    room = max(INPUT_LIMIT - _ROOM_TO_WORK - beside - shared, _LEAST_ROOM)
    change = change.model_copy(update={"files": tuple(_unseen_past(room, file) for file in change.files)})
    size = min(most, room)
    parts: list[list[Piece]] = []
    left = 0
    for index, file in sorted(enumerate(change.files), key=lambda each: is_test(each[1].path)):  # source before tests
        if file.excluded or file.unseen or file.path in skipped:
            continue
        for piece, tokens in _pieces(index, file, size):
            if tokens > left:
                parts.append([])
                left = size
            parts[-1].append(piece)
            left -= tokens
    return change, tuple(_widened(change, part, size) for part in parts)


def _widened(change: ChangeSet, part: Sequence[Piece], size: int) -> Part:
    """What room a part has left goes to the functions around its hunks, file by file."""
    left, pieces = size - estimate_tokens(patch_of(change, tuple(part))), []
    for piece in part:
        more = sum(estimate_tokens(hunk.above + hunk.below) for hunk in piece.of(change)[1] if hunk.above or hunk.below)
        pieces.append(piece.model_copy(update={"wide": True}) if 0 < more <= left else piece)
        left -= more if more <= left else 0
    return tuple(pieces)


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
        texts.append(file.text(hunks, wide=piece.wide))
    return "".join(texts)
