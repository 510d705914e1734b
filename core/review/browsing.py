"""A run's subject as numbered lines, with the places of its findings and edits. Secrets are masked in all of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from disputatio.core.base.text import lines_of, read_text
from disputatio.core.engine import acts
from disputatio.core.errors import InputError
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import METHODS, Review
from disputatio.core.review.subject.case import Case
from disputatio.core.review.subject.places import place_in
from disputatio.core.workspace.change_set import FileChange, Hunk, Side
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.edits import Edit, Misfit, by_file, edits_of_diff, revised
from disputatio.core.workspace.names import unescaped
from disputatio.core.workspace.quotes import Evidence
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.snapshots import Sides

Proposed = Sequence[tuple[str, Edit]]  # edits that are not made yet, each with the id of its objection


class Line(NamedTuple):
    mark: str  # "+", "-" or a space
    old: int  # its number at the base, or in a document as it was given; 0 for an added line
    new: int  # its number at the head, or in the revision; 0 for a removed line
    text: str


class File(NamedTuple):
    path: str
    added: int = 0
    removed: int = 0
    note: str = ""  # what its lines cannot say


class Spot(NamedTuple):
    """The lines that a finding is about, or that an edit for it changes, as indexes into a file's lines."""

    id: str
    first: int
    last: int
    is_edit: bool = False


def compared(before: str, after: str) -> list[Line]:
    old, new = lines_of(before), lines_of(after)
    steps = [("equal", 0, len(old), 0, 0)] if old == new else SequenceMatcher(None, old, new).get_opcodes()
    lines: list[Line] = []
    for kind, start, end, new_start, new_end in steps:
        if kind == "equal":
            lines += (Line(" ", n + 1, n + 1 + new_start - start, old[n]) for n in range(start, end))
        elif end - start == new_end - new_start and all(line.endswith(".") for line in old[start : end - 1]):
            for at, to in zip(range(start, end), range(new_start, new_end), strict=True):  # as in a list of sentences
                lines += (Line("-", at + 1, 0, old[at]), Line("+", 0, to + 1, new[to]))
        else:
            lines += (Line("-", n + 1, 0, old[n]) for n in range(start, end))
            lines += (Line("+", 0, n + 1, new[n]) for n in range(new_start, new_end))
    return lines


def _woven(hunks: Iterable[Hunk], by_old: Mapping[int, str], by_new: Mapping[int, str]) -> Iterator[Line]:
    """The hunks, and whichever of the lines around them are known by their number on one side."""
    old = new = 1
    for hunk in (*hunks, None):
        shift = new - old
        end = hunk.old_start + (not hunk.old_lines) if hunk else max([0, *by_old, *(n - shift for n in by_new)]) + 1
        for number in range(old, end) if by_old or by_new else ():
            if (text := by_old.get(number, by_new.get(number + shift))) is not None:
                yield Line(" ", number, number + shift, text)
        old, new = end, end + shift
        for row in hunk.text.split("\n")[1:-1] if hunk else ():
            if (mark := row[0]) in " +-":
                yield Line(mark, old * (mark != "+"), new * (mark != "-"), row[1:].removesuffix("\r"))
                old, new = old + (mark != "+"), new + (mark != "-")


def _without_secrets(lines: list[Line]) -> list[Line]:
    """Each side is masked as one text, since a key is known by the line that heads it."""
    for other in "+-":
        side = [index for index, line in enumerate(lines) if line.mark != other]
        text = "\n".join(lines[index].text for index in side)
        if (safe := masked(text)) != text:
            for index, words in zip(side, safe.split("\n"), strict=False):
                lines[index] = lines[index]._replace(text=words)
    return lines


def _file_of(change: FileChange) -> File:
    status = {"added": "new", "removed": "deleted", "renamed": f"renamed from {change.old_path}"}.get(change.status)
    hidden = (reason := change.excluded or change.unseen) and f"not shown: {reason}"
    mode = f"mode {change.new_mode}" if len({change.old_mode, change.new_mode} - {None}) > 1 else ""
    return File(
        change.path, change.added, change.removed, "; ".join(filter(None, (status, mode, hidden, *change.notes)))
    )


def _nearest(texts: Sequence[str], wanted: str, index: int) -> int | None:
    found = (at for at, text in enumerate(texts) if text.rstrip() == wanted.rstrip())
    return min(found, key=lambda at: abs(at - index), default=None) if wanted.strip() else None


class Browser:
    """A diff comes from the run's stored hunks, and a document from its stored text with the revision laid over it."""

    def __init__(self, review: Review, case: Case) -> None:
        self.change = review.change_set
        self._review = review
        self._is_revised = not (self.change or case.as_submitted)
        self._stored = case.subject.files
        self._own = [*map(_file_of, self.change.files)] if self.change else [*map(File, self._stored)]
        self._texts: dict[str, str] = {}  # a document as it was given; of a diff, a file at the base once it is read
        self._lines: dict[str, tuple[object, list[Line]]] = {}
        self.follow(review, review.findings)

    @classmethod
    def of(cls, review: Review) -> "Browser | None":
        """None if the run's subject is not in files, or can no longer be read."""
        with suppress(InputError):
            if review.view.started.card.name in METHODS:
                case = Case.model_validate(review.inputs.get("case", review.inputs))
                has_files = review.change_set.files if review.change_set else case.subject.files or case.subject.outline
                return cls(review, case) if has_files else None
        return None

    def follow(self, review: Review, findings: Sequence[Objection], proposed: Proposed = ()) -> None:
        """Take in how the run stands now."""
        self._findings: dict[str, list[Objection]] = {}
        for finding in findings:
            if path := self.path_of(finding):
                self._findings.setdefault(path, []).append(finding)
        self._revision = by_file(edits_of_diff(review.details.diff)) if self._is_revised else {}
        single = self._own[0].path if len(self._own) == 1 else ""
        self._proposed = [(id, edit.model_copy(update={"path": single or edit.path})) for id, edit in proposed]
        self._edits = [*((finding.id, edit) for finding in findings for edit in finding.edits), *self._proposed]
        listed = {file.path for file in self._own}
        others = [path for path in dict.fromkeys([*self._findings, *self._revision]) if path not in listed]
        self.files = [*self._own, *(File(path, note="not in the change" if self.change else "") for path in others)]

    def path_of(self, finding: Objection) -> str:
        """The file in which it is shown, if code found its place."""
        if not (finding.path and finding.line and finding.quote_verified is not False):
            return ""
        return file.path if self.change and (file := self.change.file(finding.path)) else finding.path

    def findings_in(self, path: str) -> Sequence[Objection]:
        return self._findings.get(path, ())

    def lines(self, path: str) -> list[Line]:
        """All that are known. They are the same list for as long as they are unchanged."""
        proposed = [edit for _, edit in self._proposed if edit.path == path and self._is_revised]
        excerpts = [(finding.side, finding.excerpt) for finding in self.findings_in(path) if finding.excerpt]
        text = self._texts.get(path) if self.change else self._document(path)
        state = (text, text is None and excerpts, self._revision.get(path), proposed)
        if self._lines.get(path, (None,))[0] != state:
            if self.change or text is None:
                known: dict[Side, dict[int, str]] = {"base": {}, "head": {}}
                for side, excerpt in excerpts if text is None else ():
                    known[side] |= dict(enumerate(excerpt.text.split("\n"), excerpt.line))
                known["base"] |= dict(enumerate(lines_of(text or ""), 1))
                lines = _without_secrets([*_woven(self._hunks(path), known["base"], known["head"])])
            else:
                lines = compared(text, self._revised(path, text, proposed))
            self._lines[path] = state, lines
        return self._lines[path][1]

    def _hunks(self, path: str) -> list[Hunk]:
        file = self.change.file(path) if self.change else None
        return [hunk.wide for hunk in file.hunks] if file else []

    def _document(self, path: str) -> str | None:
        """Of a large folder the run stores no text, so that is read as it is now."""
        if path not in self._texts:
            with suppress(InputError):
                if path in self._stored:
                    self._texts[path] = masked(self._stored[path])
                elif (data := self._review.original(path)) is not None:
                    self._texts[path] = masked(text_of(data, path))
        return self._texts.get(path)

    def _revised(self, path: str, text: str, proposed: Sequence[Edit]) -> str:
        for edits in (self._revision.get(path, []), *([edit] for edit in proposed)):
            with suppress(Misfit):
                text = revised(text, edits)
        return masked(text) if proposed else text

    @cached_property
    def _sides(self) -> Sides:
        assert self.change
        return Sides(self.change, self._review.cwd)

    def read_whole(self, path: str) -> None:
        """Make all lines of a diff's file known. They come from the base commit, which later work cannot change."""
        file = self.change.file(path) if self.change else None
        if file and (reason := file.excluded or file.unseen):
            raise InputError(f"{path} is not shown: {reason}.")
        if self.change and path not in self._texts and not (file and file.status in ("added", "removed")):
            try:
                self._texts[path] = masked(self._sides.base.text(file.base_path if file else path))
            except InputError as error:
                raise InputError(f"The rest of {path} cannot be shown. {error}") from None

    def may_hold(self, path: str, words: str) -> bool:
        """A quick first look, so that a search need not make the lines of every file. `words` are in lower case."""
        if not self.change or path in self._texts or path in self._findings:
            return True
        return any(words in hunk.text.lower() for hunk in self._hunks(path))

    def spots(self, path: str) -> list[Spot]:
        lines = self.lines(path)
        at: dict[Side, dict[int, int]] = {
            "base": {line.old: index for index, line in enumerate(lines) if line.old},
            "head": {line.new: index for index, line in enumerate(lines) if line.new},
        }
        spots = []
        for finding in self.findings_in(path) if lines else ():
            side, first = (finding.side, finding.line or 1) if self.change else _in_document(finding, lines, at)
            last = first + (finding.end_line or finding.line or 0) - (finding.line or 0)
            if found := [at[side][number] for number in range(first, last + 1) if number in at[side]]:
                spots.append(Spot(finding.id, found[0], found[-1]))
        if edits := [(id, edit) for id, edit in self._edits if edit.path == path and self._is_revised]:
            texts = {side: "".join(f"{lines[index].text}\n" for index in at[side].values()) for side in at}
            for id, edit in edits:
                parts: dict[Side, str] = {"base": edit.old, "head": edit.new}
                covered = [at[side].get(n) for side in at for n in _numbers(texts[side], parts[side])]
                if changed := [index for index in covered if index is not None and lines[index].mark != " "]:
                    spots.append(Spot(id, min(changed), max(changed), is_edit=True))
        return spots

    def objection(self, path: str, chosen: Sequence[Line], text: str, severity: str) -> acts.Object:
        """The act of objecting to these lines as they are shown, whatever has become of the file since."""
        marks = {line.mark for line in chosen}
        is_old = marks == {"-"} if self.change else "+" not in marks  # a document's file still has the old numbers
        known = {(line.old if is_old else line.new): line.text for line in self.lines(path)}
        first, *rest = filter(None, (line.old if is_old else line.new for line in chosen))
        side: Side = "base" if is_old and self.change else "head"
        name = file.base_path if side == "base" and self.change and (file := self.change.file(path)) else path
        found = Evidence(verified=True, side=side, path=name, line=first, end_line=max([first, *rest]))
        place = place_in("".join(f"{known.get(number, '')}\n" for number in range(1, max(known) + 1)), found)
        fields = place.model_dump(mode="json") | {"quote": (place.quoted_lines or "").strip() or None}
        return acts.Object(text=text.strip(), severity=severity, at=f"{name}:{first}", place=fields)

    def on_disk(self, path: str, line: Line | None, cwd: Path) -> tuple[Path, int]:
        """The real file, and the number that this line has in it now."""
        file = self._review.working_folder(cwd).resolve() / unescaped(path)
        if not file.is_file():
            raise InputError(f"There is no file {path} to open. It is shown as the run stored it.")
        lines = self.lines(path)
        later = lines[lines.index(line) :] if line in lines else []
        number = next(filter(None, (one.new if self.change else one.old for one in later)), 1)
        with suppress(InputError):
            if line and (now := _nearest(lines_of(read_text(file).text), line.text, number - 1)) is not None:
                return file, now + 1
        return file, number


def _in_document(finding: Objection, lines: Sequence[Line], at: Mapping[Side, Mapping[int, int]]) -> tuple[Side, int]:
    """Its number is of the text as it stood in its own round, so its quoted line says where that is now."""
    number, quoted = finding.line or 1, (finding.quoted_lines or "").partition("\n")[0]
    for side, indexes in at.items():
        if number in indexes and lines[indexes[number]].text.rstrip() == quoted:
            return side, number
    index = _nearest([line.text for line in lines], quoted, number)
    line = lines[min(at["head"].get(number, len(lines)), len(lines) - 1) if index is None else index]
    return ("head", line.new) if line.new else ("base", line.old)


def _numbers(text: str, part: str) -> range:
    """Of the lines that hold this part, if it occurs once."""
    if not part or text.count(part) != 1:
        return range(0)
    first = text.count("\n", 0, text.index(part)) + 1
    return range(first, first + part.rstrip("\n").count("\n") + 1)
