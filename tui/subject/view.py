"""The subject, a file at a time, with a cursor on its lines and each objection in the gutter."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.binding import BindingType
from textual.content import Content

from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.review.browsing import Browser, File, Line, Spot
from disputatio.tui import editor
from disputatio.tui.keymap import bind
from disputatio.tui.shell import Shell
from disputatio.tui.subject.dispute import Dispute
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.code import Painter
from disputatio.tui.text.passages import Passage, hanging, paragraphs
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.pager import set_title
from disputatio.tui.widgets.row_list import cell
from disputatio.tui.widgets.rows import Rows

Note = tuple[Text, Text]  # under a line: what it is, and how it stands

_CONTEXT = 3  # lines around a change or an objection
_ROOMY = 84  # below this width an id takes the place of its line's number
_VIEWED = "viewed.json"
_NO_FILE = "The parties read this folder with their tools. A file is shown here once an objection is about it."


def _tail(path: str, width: int) -> str:
    name = one_line(path)
    return name if len(name) <= width else "…" + name[-max(width - 1, 1) :]


class SubjectView(Rows):
    HELP = "This is what is being judged. Moving onto a line that has an id beside it selects that objection."
    AHEAD = 1
    BINDING_GROUP_TITLE = "The subject"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "screen.thread", "thread", "subject.open", "Open the selected objection's whole thread"),
        bind("shift+down", "select(1)", "Select the line below too", "subject.select_down"),
        bind("shift+up", "select(-1)", "Select the line above too", "subject.select_up"),
        bind("escape", "select(0)", "End the selection", "subject.unselect"),
        bind("right", "file(1)", "Next file", "subject.right"),
        bind("left", "file(-1)", "Previous file", "subject.left"),
    ]
    app: Shell

    def __init__(self, browser: Browser, dispute: Dispute, folder: RunFolder, *, id: str) -> None:
        super().__init__(id=id, classes="framed")
        self.browser, self._dispute, self._folder = browser, dispute, folder
        self.path = ""
        self.viewed: set[str] = set()
        with suppress(OSError, ValueError, TypeError):
            self.viewed = set(json.loads((folder.path / _VIEWED).read_bytes()))
        self._flipped: set[str] = set()  # a diff's files that are shown whole, and documents that are not
        self._lines: Sequence[Line] = ()
        self._shown: Sequence[int] = ()  # which of the lines each row is
        self._spots: list[Spot] = []
        self._state: object = None
        self._anchor: int | None = None  # the row at which a selection began
        self._framed = (0, 0)  # the lines that were last brought into view

    @property
    def number(self) -> int:
        return next((n for n, file in enumerate(self.browser.files) if file.path == self.path), 0)

    @property
    def is_whole(self) -> bool:
        return (self.path in self._flipped) == bool(self.browser.change)

    @property
    def chosen(self) -> list[Line]:
        """The line under the cursor, or the selection."""
        first, last = self.marked_rows()
        return [self._lines[index] for index in self._shown[first : last + 1]]

    @property
    def _here(self) -> int:
        return self._shown[self.cursor] if self._shown else 0

    def id_here(self, selected: str) -> str:
        """Of the objection at the cursor. Away from all, it is the selected one if that is in this file."""
        away = sorted((max(s.first - self._here, self._here - s.last, 0), s.id != selected, s.id) for s in self._spots)
        keeps = not away or (away[0][0] > _CONTEXT and any(spot.id == selected for spot in self._spots))
        return selected if keeps else away[0][2]

    def marked_rows(self) -> tuple[int, int]:
        other = self.cursor if self._anchor is None else self._anchor
        return min(other, self.cursor), max(other, self.cursor)

    # Drawing

    def draw(self, dispute: Dispute, path: str = "") -> None:
        """Within one file, the cursor stays on its line."""
        self._dispute, files = dispute, self.browser.files
        path = path or (files[self.number].path if files else "")
        was = self._lines[self._here] if self._shown and path == self.path else None
        offset = self._span(self.cursor)[0] - self.scroll_offset.y if was else 0
        self.path = path
        lines, spots = (self.browser.lines(path), self.browser.spots(path)) if path else ([], [])
        notes = [self._note(spot) for spot in spots]
        if self._state != (state := (path, lines, spots, notes, self.is_whole)):
            self._state, self._lines, self._spots, self._anchor = state, lines, spots, None
            self.show_rows(*self._rows(notes), from_top=not was)
            if was and self._shown:
                same = (n for n, line in enumerate(lines) if (line.old >= was.old if was.old else line.new >= was.new))
                self.cursor = self._row_of(next(same, len(lines)))
                self._settle(*self._place(max(self._span(self.cursor)[0] - offset, 0)))
                self.move_to(self.cursor)
        self.retitle()

    def _row_of(self, index: int) -> int:
        return max(min(bisect_left(self._shown, index), len(self._shown) - 1), 0)

    def _colour(self, id: str) -> str:
        finding = self._dispute.findings[id]
        is_done = finding.settled or self._dispute.is_applied(finding) or self._dispute.is_dismissed(id)
        return styles.MUTED if is_done else styles.RANKS.get(finding.severity, styles.ACCENT)

    def _note(self, spot: Spot) -> Note:
        finding, colour = self._dispute.findings[spot.id], self._colour(spot.id)
        title = untrusted.line(finding.title, "" if colour == styles.MUTED else "bold")
        if spot.is_edit:
            return Text.assemble((f"edit for {spot.id} ", colour), untrusted.line(finding.title, styles.MUTED)), Text()
        standing = untrusted.line(self._dispute.standing(finding), styles.MUTED, 160)
        return Text.assemble((f"{spot.id} ", f"bold {colour}"), title), Text.assemble((" · ", styles.MUTED), standing)

    def _rows(self, notes: Sequence[Note]) -> tuple[list[Passage], list[int]]:
        lines, spots = self._lines, self._spots
        owners = {n: spot.id for spot in reversed(spots) for n in range(spot.first, spot.last + 1)}
        wanted = [n for n, line in enumerate(lines) if line.mark != " " or n in owners]
        near = {n for at in wanted for n in range(max(at - _CONTEXT, 0), min(at + _CONTEXT + 1, len(lines)))}
        self._shown = range(len(lines)) if self.is_whole or not near else sorted(near)
        breaks = {n for n in range(1, len(lines)) if lines[n].old > lines[n - 1].old + 1 and lines[n - 1].mark == " "}
        painter = Painter([line.mark for line in lines], [line.text for line in lines], self.path, breaks)
        ids = max((len(spot.id) for spot in spots), default=0)
        digits = len(str(max(lines[-1].old, lines[-1].new, 99))) if lines else 0
        named = {spot.first: spot.id for spot in reversed(spots)}
        below: dict[int, list[Note]] = {}
        for spot, note in zip(spots, notes, strict=True):
            own = [other for other in spots if other.id == spot.id and _touch(other, spot)]
            if not spot.is_edit or all(other.is_edit for other in own):
                below.setdefault(spot.last if spot.is_edit else max(other.last for other in own), []).append(note)

        def gutter(width: int) -> int:
            return max(ids, digits) if width < _ROOMY else ids + 1 + digits

        def line_at(index: int, width: int) -> list[Text]:
            line, colour = lines[index], self._colour(owners[index]) if index in owners else ""
            number = (line.new or line.old) if self.browser.change else line.old or ""  # a file's own numbers
            bar, id = ("▎" if colour else " ", colour), named.get(index, "")
            first = Text.assemble((id, f"bold {colour}"), (f"{number:>{gutter(width) - len(id)}}", styles.MUTED))
            if id and width < _ROOMY:
                first = Text.styled(f"{id:>{gutter(width)}}", f"bold {colour}")
            return painter.drawn(index, Text.assemble(first, bar), Text.assemble(" " * gutter(width), bar), width)

        def note_at(note: Note, width: int) -> list[Text]:
            (title, standing), room = note, width - gutter(width) - 3
            title = cell(title, min(title.cell_len, max(room - standing.cell_len, room // 3)))
            return [Text.assemble(" " * gutter(width), ("╰─ ", styles.MUTED), cell(title + standing, room))]

        remark = self.browser.files[self.number].note if self.path else _NO_FILE
        passages = [] if lines else paragraphs(remark or "It has no lines to show.", f"italic {styles.MUTED}")
        stops, last = [], 0
        for index in self._shown:
            if (skipped := lines[index].old - last - 1) > 0:
                passages.append(hanging(Text(), Text.styled(f"  ⋯ {counted(skipped, 'line')}", styles.MUTED)))
            last = lines[index].old or last
            stops.append(len(passages))
            passages.append(Passage(partial(line_at, index), lines[index].text))
            passages += [Passage(partial(note_at, note), "") for note in below.get(index, ())]
        return passages, stops

    def retitle(self) -> None:
        files = self.browser.files
        facts = [f"{self.number + 1} of {len(files):,} files"] if len(files) > 1 else []
        facts += [files[self.number].note] if self._shown else []
        if not self.browser.change and any(spot.is_edit for spot in self._spots):
            facts.append("with " + counted(sum(spot.is_edit for spot in self._spots), "edit"))
        facts += [("whole file" if self.is_whole else "changes only") * (self.path in self._flipped)]
        facts += ["✓ viewed" * (self.path in self.viewed), self.sought and f"/{self.sought}"]
        rest = "".join(f" · {one_line(fact, 60)}" for fact in facts if fact)
        name = _tail(self.path or "Subject", max(self.outer_size.width - len(rest) - 6, 20))
        set_title(self, Content.assemble(name, (rest, "$muted not bold")))

    def file_row(self, file: File, width: int) -> Text:
        due = [f for f in self.browser.findings_in(file.path) if self._colour(f.id) != styles.MUTED]
        count, is_viewed = Text.styled(f" ● {len(due)}" if due else "", styles.WARN), file.path in self.viewed
        right = Text.assemble((f"+{file.added}" * bool(file.added), styles.GOOD))
        right.append(f" −{file.removed}" * bool(file.removed), styles.BAD)
        name = untrusted.line(_tail(file.path, width - len(right) - len(count) - 4), styles.MUTED * is_viewed)
        return styles.spread(Text.assemble(("✓ " if is_viewed else "  ", styles.GOOD), name, count), right, width)

    # Moving

    def _bring(self, first: int, last: int) -> None:
        """Put the cursor on the first of these lines, and them in the middle of the view with the note under them."""
        if not self._shown:
            return
        self.cursor, self._anchor, self._framed = self._row_of(first), None, (first, last)
        self._settle(self.stops[self.cursor], 0)
        after = self._row_of(last) + 1
        top, bottom = self._span(self.cursor)[0], self._span(after)[0] if after < len(self.stops) else self._starts[-1]
        self._settle(*self._place(max(top - max((self.scrollable_content_region.height - bottom + top) // 2, 0), 0)))
        self.move_to(self.cursor)

    def on_resize(self) -> None:
        self.retitle()
        if self._here == self._framed[0] and self._anchor is None:
            self._bring(*self._framed)
        else:
            self.move_to(self.cursor)

    def point_at(self, id: str, edit: int | None = None) -> None:
        """At an objection's lines, or at those of one of its edits."""
        if path := self.browser.path_of(self._dispute.findings[id]):
            self.draw(self._dispute, path)
        own = [spot for spot in self._spots if spot.id == id]
        own = own if edit is None else [spot for spot in own if spot.is_edit][edit:] or own
        if own:
            self._bring(own[0].first, max(spot.last for spot in own if _touch(spot, own[0])))

    def action_lines(self, lines: int) -> None:
        """Past the end of a file comes the next."""
        self._refresh_marked() if self.stops else None
        self._anchor, y = None, self.scroll_offset.y
        at_edge = (
            (self.cursor + 1 >= len(self.stops) and y >= self.max_scroll_y) if lines > 0 else not (self.cursor or y)
        )
        if at_edge and 0 <= self.number + (step := 1 if lines > 0 else -1) < len(self.browser.files):
            self.action_file(step)
            self.move_to(0 if step > 0 else len(self.stops))
        elif abs(lines) > 1:
            row = self.cursor + lines
            super().action_lines(lines)
            self.move_to(row)
        else:
            super().action_lines(lines)

    def action_select(self, step: int) -> None:
        self.refresh()
        self._anchor = None if not step else self.cursor if self._anchor is None else self._anchor
        self.move_to(self.cursor + step)

    def action_file(self, step: int) -> None:
        if files := self.browser.files:
            self.draw(self._dispute, files[(self.number + step) % len(files)].path)
            self.move_to(self.cursor)

    def action_change(self, step: int) -> None:
        """To the start of the next run of changed lines, in whichever file that is."""
        files = self.browser.files
        for turn in range(len(files) + 1):
            path = files[(self.number + turn * step) % len(files)].path
            marks = " " + "".join(line.mark for line in self.browser.lines(path)) + " "
            starts = [n for n in range(len(marks) - 2) if marks[n : n + 2] in (" -", " +", "+-")][::step]
            if starts := [n for n in starts if turn or (n - self._here) * step > 0]:
                self.draw(self._dispute, path)
                self._bring(starts[0], marks.index(" ", starts[0] + 1) - 2)
                return

    def seek(self, words: str, step: int = 1) -> bool:
        """Through every file, and into the lines that are folded away."""
        start, self.sought = self._here + (step if words.lower() == self.sought else 0), words.lower()
        self.refresh()
        self.retitle()
        files = self.browser.files
        for turn in range(len(files) + 1 if files and words else 0):
            path = files[(self.number + turn * step) % len(files)].path
            lines = self.browser.lines(path) if self.browser.may_hold(path, self.sought) else []
            order = (n for n in range(len(lines))[::step] if turn or (n - start) * step >= 0)
            if (found := next((n for n in order if self.sought in lines[n].text.lower()), None)) is not None:
                self.draw(self._dispute, path)
                if found not in self._shown:
                    self._flipped ^= {path}
                    self.draw(self._dispute)
                self._bring(found, found)
                return True
        return False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._anchor is not None if parameters == (0,) else super().check_action(action, parameters)

    def copied(self) -> tuple[str, str]:
        return "\n".join(line.text for line in self.chosen), counted(len(self.chosen), "line")

    @work
    async def action_whole(self) -> None:
        path = self.path
        try:
            await in_thread(lambda: self.browser.read_whole(path))
        except InputError as error:
            self.app.complain(error)
        else:
            self._flipped ^= {path}
            self.draw(self._dispute)

    def action_viewed(self) -> None:
        """Marking a file goes on to the next that is not marked."""
        self.viewed ^= {self.path}
        with suppress(InputError):  # the mark still holds until the console closes
            self._folder.write(_VIEWED, json.dumps(sorted(self.viewed)))
        files = [*self.browser.files[self.number :], *self.browser.files[: self.number]]
        self.draw(self._dispute, next((file.path for file in files if file.path not in self.viewed), ""))
        self.move_to(self.cursor)

    def action_editor(self) -> None:
        try:
            editor.open_at(self.app, *self.browser.on_disk(self.path, next(iter(self.chosen), None), Path.cwd()))
        except InputError as error:
            self.app.complain(error)


def _touch(one: Spot, other: Spot) -> bool:
    return one.first <= other.last + 1 and other.first <= one.last + 1
