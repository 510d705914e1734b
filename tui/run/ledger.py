"""The ledger: objections, divergences, predictions or hypotheses, a row each."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.binding import BindingType
from textual.content import Content

from disputatio.core.engine.blocks import Entry
from disputatio.core.report.contents import entry_name, entry_status
from disputatio.core.report.run_view import Thread
from disputatio.tui.keymap import bind
from disputatio.tui.subject.dispute import Dispute
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.gauges import gauge_bar
from disputatio.tui.text.passages import Passage, heading, paragraphs, wrapped
from disputatio.tui.widgets.dialogs import Menu, MenuItem
from disputatio.tui.widgets.pager import set_title
from disputatio.tui.widgets.rows import Rows

ALL, UNSETTLED = "all", "unsettled"
MOST_LINES = 3  # of one row
_WIDE = 90
_NARROW = 60  # below this a title has lines of its own


class _Columns(NamedTuple):
    id: int
    rank: int
    status: int


def _cell(words: Text, width: int) -> Text:
    cell = words.copy()
    cell.truncate(width, overflow="ellipsis", pad=True)
    return Text.assemble(cell, "  ") if width else Text()


def _status(entry: Entry) -> Text:
    """A flag says more than the status only while the entry is unsettled."""
    both = f"{entry.status}, {entry.flag}" if entry.settled and entry.flag else ""
    return styles.status(both or entry.flag or entry.status, entry.tone)


def _evidence(entry: Entry, width: int) -> Text:
    if gauge := entry.gauge:
        number = "" if gauge.value is None else f"{gauge.value:.4g}"
        return Text.assemble(gauge_bar(gauge, 15 if width > _WIDE else 9), f" {number:>8}")
    words = entry.evidence
    if width < _WIDE and entry.title and "✗" not in words:  # the subject shows its place, and the title needs the room
        is_place = words.endswith("✓") and " · " not in words
        words = (
            words.rpartition("/")[2][:-2] * (width < _NARROW and ":" in words)
            if is_place
            else words.partition(" · ")[0]
        )
    return untrusted.line(words, styles.BAD if "✗" in words else styles.MUTED)


def _row(entry: Entry, status: Text, columns: _Columns, most_lines: int) -> Passage:
    def draw(width: int) -> list[Text]:
        left = _cell(untrusted.line(entry.id, "bold"), columns.id)
        left += _cell(styles.rank(entry.rank), columns.rank)
        left += _cell(status, columns.status)
        evidence = _evidence(entry, width)
        words = untrusted.line(entry.title or entry.text, styles.MUTED if entry.tone == "muted" else "", width * 3)
        if width < _NARROW:
            evidence.truncate(max(width - left.cell_len, 1), overflow="ellipsis")
            return [left + evidence, *(Text("  ") + line for line in wrapped(words, width - 2, 2))]
        evidence.truncate(width // 3 if entry.gauge else width // 4, overflow="ellipsis")
        room = width - left.cell_len - (evidence.cell_len + 2 if evidence else 0)
        first, *rest = wrapped(words, room, most_lines)
        first.rstrip()
        return [styles.spread(left + first, evidence, width), *(Text(" " * left.cell_len) + line for line in rest)]

    return Passage(draw, untrusted.editable(f"{entry.id} {entry.rank} {entry.status} {entry.text}"))


def _holds(thread: Thread, words: str) -> bool:
    entry = thread.entry
    parts = (
        entry.id,
        entry.rank,
        entry_status(thread),
        entry.title,
        entry.text,
        entry.evidence,
        *(m.reason for m in thread.moves),
    )
    return any(words in part.lower() for part in parts)


def _group(thread: Thread) -> str:
    return " · ".join(filter(None, (thread.within, thread.entry.group)))


class Ledger(Rows):
    HELP = "The ledger holds every point that was raised, and how it stands now. Code sets each status."
    BINDING_GROUP_TITLE = "Ledger and reading"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "screen.thread", "thread", "ledger.open", "Open this entry's whole thread", show=True),
        bind("f", "filter", "filter", "ledger.filter", "Filter the ledger by status", show=True),
    ]

    def __init__(self, dispute: Dispute, *, id: str) -> None:
        super().__init__(id=id, classes="framed steered")
        self.threads: list[Thread] = []  # those that the filter and the search let through
        self.wanted_height = 3
        self._heading = ""
        self._dispute, self._view = dispute, dispute.view
        self._filter = ALL
        self._steered = False  # until the user moves the cursor, it goes to each new group
        self._drawn: dict[tuple[int, str, _Columns, int], tuple[Entry, Passage]] = {}

    @property
    def thread(self) -> Thread | None:
        return self.threads[self.cursor] if self.threads else None

    def _passes(self, thread: Thread) -> bool:
        entry = thread.entry
        fits = self._filter in (ALL, entry.status, entry.flag) or (self._filter == UNSETTLED and not entry.settled)
        return fits and (not self.sought or _holds(thread, self.sought))

    def draw(self, dispute: Dispute | None = None) -> None:
        """The cursor stays on its entry."""
        was, self._dispute = self.thread, dispute or self._dispute
        view = self._view = self._dispute.view
        self.threads = list(filter(self._passes, self._dispute.threads))
        self.show_rows(*self._rows(self.threads))
        names = [entry_name(thread) for thread in self.threads]
        if self.threads and (was is None or _group(was) != _group(self.threads[-1])) and not self._steered:
            self.move_to(next(n for n, t in enumerate(self.threads) if _group(t) == _group(self.threads[-1])))
            self._settle(max(self.stops[self.cursor] - 1, 0), 0)
        elif was and entry_name(was) in names and (row := names.index(entry_name(was))) != self.cursor:
            self.move_to(row)
        elif self.thread is not was:
            self.post_message(self.Moved(self))
        self._heading = self._counted()
        self.wanted_height = max(2 + len(self.passages) + len(self.threads) * (not self._dispute.findings), 3)
        self.border_subtitle = untrusted.content(view.said[-1] if view.said and not view.outcome else "")
        self.refresh_bindings()

    def action_lines(self, lines: int) -> None:
        self._steered = True
        super().action_lines(lines)

    def _rows(self, threads: Sequence[Thread]) -> tuple[list[Passage], list[int]]:
        if not threads:
            return paragraphs("Nothing fits." if self._view.threads else "Nothing yet.", styles.MUTED), []
        entries = [thread.entry for thread in threads]
        findings = map(self._dispute.finding, threads)
        states = [(f and self._dispute.state(f)) or _status(entry) for f, entry in zip(findings, entries, strict=True)]
        columns = _Columns(
            id=max(cell_len(entry.id) for entry in entries),
            rank=min(max(cell_len(entry.rank) for entry in entries), 12),
            status=min(max(state.cell_len for state in states), 20),
        )
        room = self.scrollable_content_region.height - len({_group(thread) for thread in threads} - {""})
        lines = max(min(room // len(threads), MOST_LINES), 1)
        passages: list[Passage] = []
        stops, group, before, self._drawn = [], "", self._drawn, {}
        for thread, state in zip(threads, states, strict=True):
            if _group(thread) != group:
                group = _group(thread)
                passages.append(heading(untrusted.line(group or self._view.card.ledger, styles.MUTED)))
            key = (id(thread.entry), state.plain, columns, lines)
            self._drawn[key] = before.get(key) or (thread.entry, _row(thread.entry, state, columns, lines))
            stops.append(len(passages))
            passages.append(self._drawn[key][1])
        return passages, stops

    def _counted(self) -> str:
        threads = self._view.threads.values()
        counts = f" · {sum(not t.entry.settled for t in threads)} of {len(threads)} unsettled" if threads else ""
        only = "" if self._filter == ALL else f" · only {self._filter}"
        return self._view.card.ledger + counts + only + (f" · /{self.sought}" if self.sought else "")

    def retitle(self, beside: Content) -> None:
        set_title(self, untrusted.content(self._heading) + beside)

    def on_resize(self) -> None:
        self.draw()
        self.move_to(self.cursor)

    def point_at(self, entry_id: str) -> bool:
        rows = [number for number, thread in enumerate(self.threads) if thread.entry.id == entry_id]
        if rows:
            self.move_to(rows[-1])
        return bool(rows)

    def show_all(self) -> None:
        self._filter, self.sought = ALL, ""
        self.draw()

    def seek(self, words: str, step: int = 1) -> bool:
        """Here a search narrows the list, and looks into each entry's thread too."""
        if words.lower() == self.sought:
            self.move_to((self.cursor + step) % max(len(self.threads), 1))
        self.sought = words.lower()
        self.draw()
        self.move_to(self.cursor)
        return bool(self.threads)

    def copied(self) -> tuple[str, str]:
        thread = self.thread
        return (f"{entry_name(thread)}: {thread.entry.text}", thread.entry.id) if thread else super().copied()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needs = {"filter": self._view.threads, "search": self._view.threads}
        return bool(needs.get(action, True)) and super().check_action(action, parameters)

    def action_choose(self) -> None:
        self.call_later(self.run_action, "screen.thread")

    def action_filter(self) -> None:
        entries = [thread.entry for thread in self._view.threads.values()]
        words = [word for entry in entries for word in (entry.status, entry.flag) if word]
        counts = {ALL: len(entries), UNSETTLED: sum(not entry.settled for entry in entries)}
        counts |= {word: words.count(word) for word in dict.fromkeys(words)}
        items = [
            MenuItem(word, word, str(key) if key < 10 else "", str(count))
            for key, (word, count) in enumerate(counts.items(), 1)
        ]

        def chosen(word: str | None) -> None:
            self._filter = word or self._filter
            self.draw()
            self.move_to(self.cursor)

        self.app.push_screen(Menu("Show only", items, self._filter), chosen)
