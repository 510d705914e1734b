"""The files that differ between two versions of a project, each with its hunks or the reason for none."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from disputatio.core.base.text import MAX_TEXT_BYTES, lines_of, sniff_encoding
from disputatio.core.errors import InputError
from disputatio.core.workspace.change_set import WORKING, FileChange, Hunk, Side, Status
from disputatio.core.workspace.content import (
    is_generated,
    is_lock_file,
    is_only_data,
    is_program,
    masked_code,
    may_be_code,
)
from disputatio.core.workspace.documents import shown_text
from disputatio.core.workspace.enclosing import with_functions
from disputatio.core.workspace.files import EXCLUDED
from disputatio.core.workspace.git import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, SUBMODULE_MODE, Entry
from disputatio.core.workspace.hunks import Comparison, comparison, hunks_of
from disputatio.core.workspace.snapshots import Snapshot
from disputatio.core.workspace.uncommitted import UNREADABLE, blob_id
from disputatio.core.workspace.withholding import ENCRYPTED, SECRET, declared_in, withheld_and_run

MAX_DIFF_BYTES = 16 * 2**20
MAX_GENERATED_CHARS = 100_000  # a smaller change to a generated file is shown like any other
MAX_LINE_CHARS = 200_000


@dataclass
class _Version:
    """One side of a changed file."""

    place: str
    entry: Entry
    withheld: str = ""  # why no party may have it
    is_text: bool = True
    problem: str = ""  # why what may be code cannot be shown
    encoding: str = ""
    line_ends: str = ""
    has_own_lines: bool = True
    generated: bool = False
    only_data: bool = False
    masks: dict[int, str] = field(default_factory=dict)
    doubtful: set[int] = field(default_factory=set)  # the lines on which a mask could hold code


@dataclass
class _Pair:
    old: _Version | None
    new: _Version | None
    excluded: str = ""
    unseen: str = ""
    hunks: Sequence[Hunk] = ()

    @property
    def versions(self) -> list[_Version]:
        return [version for version in (self.old, self.new) if version]

    @property
    def same_content(self) -> bool:
        return bool(self.old and self.new and self.old.entry.id == self.new.entry.id)

    @property
    def needs_reading(self) -> bool:
        """A file that becomes a link, or the reverse, has a new meaning even with the same bytes."""
        links = {version.entry.mode == LINK_MODE for version in self.versions}
        return not (self.excluded or self.unseen) and (not self.same_content or len(links) > 1)


def changed_files(base: Snapshot, head: Snapshot, inside: Callable[[str], bool], *, mask: bool) -> list[FileChange]:
    """`inside` takes paths from the root."""
    excluded = head.is_excluded
    places = sorted({place for place, _ in base.entries.items() ^ head.entries.items() if inside(place)})
    sides = zip(_versions(base, places), _versions(head, places), strict=True)
    pairs = _with_moves([_Pair(old, new) for old, new in sides], excluded)
    for pair in pairs:
        pair.excluded = _rule(pair, excluded)
        if pair.new and pair.new.place in head.untracked and "/__pycache__/" in f"/{pair.new.place}":
            pair.excluded = "binary"
    _judge_withheld(base, head, pairs)
    with comparison() as texts:
        _read(head, "head", pairs, texts, mask=mask)
        _read(base, "base", pairs, texts, mask=mask)
        size = 0
        for old, new, patch in texts.patches():
            pair = pairs[new]
            if old != new:
                pair.old, pairs[old].old = pairs[old].old, None
            if len(patch) > MAX_GENERATED_CHARS and all(version.generated for version in pair.versions):
                reason = "minified or generated, and too large to show"
                may_be_run = pair.new and not pair.new.only_data
                pair.excluded, pair.unseen = ("", f"it is {reason}") if may_be_run else (reason, "")
                continue
            if (size := size + len(patch)) > MAX_DIFF_BYTES:
                raise InputError(
                    f"The diff is over the limit of {MAX_DIFF_BYTES // 2**20} MB, which it passed at "
                    f"{head.repository.shown(pair.versions[-1].place)}. Name a part of it, or --exclude some files."
                )
            pair.hunks = hunks_of(patch, pair.old.masks if pair.old else {}, pair.new.masks if pair.new else {})
            if any(len(hunk.text) > MAX_LINE_CHARS for hunk in pair.hunks):
                pair.unseen, pair.hunks = f"it has a line of over {MAX_LINE_CHARS:,} characters", ()
            elif pair.new and (line := _added_among(pair.hunks, pair.new.doubtful)):
                pair.unseen = f"line {line} seems to hold a secret, and its mask could hide code"
            elif pair.old and pair.new and is_program(pair.new.place):
                lines = [pair.new.masks.get(n, line) for n, line in enumerate(texts.head_lines(new), 1)]
                pair.hunks = with_functions(pair.hunks, lines)
    files = [_file(pair, head.repository.shown) for pair in pairs if pair.versions]
    return sorted(files, key=lambda file: file.path)


def _versions(snapshot: Snapshot, places: Sequence[str]) -> list[_Version | None]:
    entries = snapshot.entries
    withheld = snapshot.withheld_among([place for place in places if place in entries])
    return [_Version(place, entries[place], withheld.get(place, "")) if place in entries else None for place in places]


def _judge_withheld(base: Snapshot, head: Snapshot, pairs: Sequence[_Pair]) -> None:
    """A withheld file is unseen if the change itself is what hides it, or if it is tracked and may be run."""
    withheld = [(pair, pair.new) for pair in pairs if pair.new and pair.excluded in (SECRET, ENCRYPTED)]
    encrypted = [version.place for pair, _ in withheld for version in pair.versions if pair.excluded == ENCRYPTED]
    declared = declared_in(base.repository, base.entries, encrypted) if encrypted else set()
    for (pair, new), data in zip(withheld, _contents(head, [new for _, new in withheld]), strict=True):
        if head.is_excluded(new.place):
            pair.excluded = EXCLUDED
        elif pair.excluded == ENCRYPTED and declared.isdisjoint(version.place for version in pair.versions):
            pair.excluded, pair.unseen = "", "it is declared to be encrypted, but not at the base"
        elif new.place not in head.untracked and withheld_and_run(new.place, new.entry.mode, pair.excluded, data):
            pair.excluded, pair.unseen = "", f"it {pair.excluded}, and may be run"


def _added_among(hunks: Sequence[Hunk], lines: set[int]) -> int | None:
    added = (number for hunk in (hunks if lines else ()) for number in hunk.lines("head", changed_only=True))
    return next((number for number in added if number in lines), None)


def _with_moves(pairs: list[_Pair], excluded: Callable[[str], bool]) -> list[_Pair]:
    """Join a removed file and an added one that have the same content.

    What moves out from under a rule stays a new file, since no review has seen its content."""
    removed: defaultdict[Entry, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        if pair.old and not pair.new:
            removed[pair.old.entry].append(pair)
    for pair in pairs:
        if pair.new and not pair.old and (sources := removed[pair.new.entry]):
            source = sources[-1]
            if _rule(source, excluded) in (SECRET, ENCRYPTED, _rule(pair, excluded)):
                pair.old, source.old = sources.pop().old, None
    return [pair for pair in pairs if pair.versions]


def _rule(pair: _Pair, excluded: Callable[[str], bool]) -> str:
    names = [version.place for version in pair.versions]
    if withheld := max(version.withheld for version in pair.versions):
        return withheld
    if all(map(excluded, names)):
        return EXCLUDED
    return "lock file" if pair.versions[-1].entry.mode == FILE_MODE and all(map(is_lock_file, names)) else ""


def _read(snapshot: Snapshot, side: Side, pairs: Sequence[_Pair], texts: Comparison, *, mask: bool) -> None:
    """The head comes first: where that cannot be shown, the base's text is not compared with anything."""
    versions = {
        n: v for n, pair in enumerate(pairs) if pair.needs_reading and (v := pair.new if side == "head" else pair.old)
    }
    for (number, version), data in zip(versions.items(), _contents(snapshot, list(versions.values())), strict=True):
        pair = pairs[number]
        text = _text(version, data)
        if text is not None and pair.versions[-1].is_text:
            version.generated = is_generated(version.place, text)
            version.only_data = version.generated and is_only_data(version.place, data or b"")
            safe, version.doubtful = masked_code(version.place, text) if mask else (text, set())
            if safe != text:
                lines = enumerate(zip(lines_of(text), lines_of(safe), strict=True), 1)
                version.masks = {line: shown for line, (raw, shown) in lines if raw != shown}
            texts.add(side, number, text)
        elif side == "base" and pair.new and pair.new.is_text:
            texts.add(side, number, "")


def _contents(snapshot: Snapshot, versions: Sequence[_Version]) -> Iterator[bytes | None]:
    blobs = snapshot.contents([version.place for version in versions if version.entry.mode != SUBMODULE_MODE])
    for version in versions:
        mode, name = version.entry
        data = f"Subproject commit {name}\n".encode() if mode == SUBMODULE_MODE else next(blobs)
        if data and snapshot.version == WORKING and b"\r\n" in data:
            stored = data.replace(b"\r\n", b"\n")
            data = stored if blob_id(snapshot.repository, [stored], len(stored)) == name else data
        yield None if name == UNREADABLE else data


def _text(version: _Version, data: bytes | None) -> str | None:
    """Also notes in `version` what was learned."""
    version.is_text, executable = False, version.entry.mode == EXECUTABLE_MODE
    if data is None:
        version.problem = "it cannot be read"
    elif len(data) > MAX_TEXT_BYTES:
        if sniff_encoding(data[:65_536], whole=False) or may_be_code(version.place, data, executable=executable):
            version.problem = f"it is over {MAX_TEXT_BYTES // 2**20} MB"
    elif version.entry.mode == LINK_MODE:
        version.is_text = True
        return data.decode(errors="backslashreplace") + "\n"
    else:
        try:
            decoded = shown_text(data, version.place, cr_ends_line=False)
        except InputError:
            decoded = None
        if decoded and not (data.startswith(b"#!") and b"\0" in data):
            version.is_text, version.encoding, version.line_ends = True, decoded.encoding, decoded.line_ends
            version.has_own_lines = decoded.has_own_lines
            return decoded.text
        if may_be_code(version.place, data, executable=executable):
            version.problem = "it may be code, but has NUL or other bytes that are not text"
    return None


def _notes(pair: _Pair) -> Iterator[str]:
    old, new = pair.old, pair.new
    kinds = {
        LINK_MODE: "a symbolic link, whose line is the path that it leads to",
        SUBMODULE_MODE: "a submodule; its own files are not part of this review",
    }
    for verb, version in (("was", old), ("is", new)):
        if (
            version
            and version.entry.mode in kinds
            and not (verb == "was" and new and new.entry.mode == version.entry.mode)
        ):
            yield f"this {verb} {kinds[version.entry.mode]}"
    if not (old and new) or pair.same_content:
        return
    if not old.is_text:
        yield "it was binary, and is now text"
    elif old.encoding and new.encoding:
        if old.encoding != new.encoding:
            yield f"its encoding changes from {old.encoding} to {new.encoding}"
        if old.line_ends and new.line_ends and old.line_ends != new.line_ends:
            yield f"its line ends change from {old.line_ends} to {new.line_ends}"
        elif not pair.hunks and not new.has_own_lines:
            yield "its cells and their output are the same, but for counts, metadata or the layout of its JSON"
        elif not pair.hunks and old.encoding == new.encoding:
            yield "its text is the same, but for line ends, a byte order mark or bytes that are not valid"


def _file(pair: _Pair, shown: Callable[[str], str]) -> FileChange:
    old, new, last = pair.old, pair.new, pair.versions[-1]
    excluded, unseen = pair.excluded, pair.unseen
    if not last.is_text:
        unseen = last.problem if new else ""
        if old and new and old.is_text and not unseen:
            unseen = "the change turns this text file binary"
        excluded = "" if unseen else "binary"
    elif new and new.entry.mode == SUBMODULE_MODE and new.entry.id.endswith("-dirty"):
        unseen = "the submodule has changes that are not committed"
    hunks = () if excluded or unseen else tuple(pair.hunks)
    renamed = old is not None and old.place != last.place
    status: Status = "added" if not old else "removed" if not new else "renamed" if renamed else "modified"
    return FileChange(
        path=shown(last.place),
        status=status,
        old_path=shown(old.place) if old and renamed else None,
        old_mode=old.entry.mode if old else None,
        new_mode=new.entry.mode if new else None,
        old_id=old.entry.id if old else None,
        new_id=new.entry.id if new else None,
        notes=() if excluded or unseen else tuple(_notes(pair)),
        hunks=hunks,
        added=sum(hunk.text.count("\n+") for hunk in hunks),
        removed=sum(hunk.text.count("\n-") for hunk in hunks),
        excluded=excluded,
        unseen=unseen,
        plain=all(
            version.is_text and version.has_own_lines and not version.encoding.startswith(("utf-16", "utf-32"))
            for version in pair.versions
        ),
    )
