"""The register of claims: what clashes, the rivals side by side, and the keys that settle it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import Screen

from disputatio.core.claims import wording
from disputatio.core.claims.model import Claim, Record
from disputatio.core.claims.register import Register
from disputatio.core.engine.halts import CallFailure
from disputatio.core.errors import InputError
from disputatio.tui.keymap import bind
from disputatio.tui.register import views
from disputatio.tui.register.acts import Acts
from disputatio.tui.shell import Shell
from disputatio.tui.text import styles, untrusted
from disputatio.tui.threads import holding_keys, in_thread
from disputatio.tui.widgets.filter_line import TYPING_PAUSE, Filter, fits
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager
from disputatio.tui.widgets.row_list import RowList
from disputatio.tui.widgets.title_bar import StyledText, TitleBar

_TABS = ("Contradictions", "Claims", "Domains")
_URGENCY = {"critical": 0, "high": 1}  # thresholds differ by domain, so δ alone does not put these first
_EMPTY = {
    "Contradictions": "No claims clash in this project. Those that do are both kept, and appear here.",
    "Claims": "No claims yet. A run files its result here when you ask it to remember.",
    "Domains": "No claims yet.",
}


def _read(tab: str) -> tuple[list[Record], Sequence[views.Entry]]:
    """The contradictions, with those that wait for a person first, and the entries of this tab."""
    register = Register()
    records = sorted(register.contradictions(), key=lambda record: _URGENCY[record.level] if record.escalated else 2)
    if tab == "Contradictions":
        return records, records
    return records, register.claims()[::-1] if tab == "Claims" else register.domains()


class RegisterScreen(Screen[None]):
    HELP = """The project's memory of what has been claimed and where claims clash. Contradictions that wait for you
    come first, then the others by falling impact. Nothing is overwritten: a resolution can be reopened."""
    BINDING_GROUP_TITLE = "The register"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("space", "act('next_step')", "next step", "register.next", "Take the next step that it names", show=True),
        bind("a", "act('accept')", "accept", "register.accept", "Put the drafted rewrite into effect", show=True),
        bind("r", "act('resolve')", "resolve", "register.resolve", "Keep a side, or write a synthesis", show=True),
        bind("o", "act('reopen')", "reopen", "register.reopen", "Take the resolution back", show=True),
        bind("b", "act('bridge')", "bridge", "register.bridge", "Bridge: say where a side holds", show=True),
        bind("e", "act('evidence')", "evidence", "register.evidence", "Add evidence for a side", show=True),
        bind("l", "act('lift')", "lift", "register.lift", "Start a lift on this contradiction", show=True),
        bind("c", "check", "check", "register.check", "Have a party check this claim for rivals", show=True),
        bind("v", "tab", "view", "register.view", "Go to the next view: contradictions, claims, domains", show=True),
        bind("escape", "back", "back", "register.back", "Go back, or clear the filter", show=True),
        bind("n", "add", "new claim", "register.add", "Add a claim", show=True),
        bind("w", "act('rewrite')", "rewrite", "register.rewrite", "Have a party draft a better framing", show=True),
        bind("t", "act('test')", "test", "register.test", "Test a side against data, with a loop", show=True),
        bind("i", "act('ask')", "Ask what holds where you stand", "register.ask"),
        bind("slash", "filter", "filter", "register.filter", "Filter the list", show=True),
        bind("enter,z", "zoom", "zoom", "register.zoom", "Give this entry the whole screen, or undo that", show=True),
        bind("y", "copy", "Copy this entry", "register.copy"),
        bind("ctrl+r", "reload", "Read the register again", "register.reload"),
    ]
    AUTO_FOCUS = "RowList"
    DEFAULT_CSS = """
    RegisterScreen {
        #list { height: auto; }
        RowList { height: auto; max-height: 25vh; }
        #entry { height: 1fr; padding-left: 3; }
        StyledText { padding: 0 2; }
        #working { display: none; }
        &.zoomed #list { display: none; }
    }
    """

    app: Shell

    def __init__(self) -> None:
        super().__init__()
        self._tab = _TABS[0]
        self._records: list[Record] = []
        self._entries: Sequence[views.Entry] = []
        self._rows: RowList[views.Entry] = RowList(views.row, key=views.name_of)
        self._filter = Filter(self._rows)
        self._entry = Pager(id="entry", classes="framed")
        self._title_bar, self._empty, self._working = TitleBar("register"), StyledText("empty"), StyledText("working")
        self._frame = Vertical(self._filter, self._empty, self._rows, id="list", classes="framed")
        self._shown: views.Entry | None = None
        self._acts = Acts(self.app, self._show_wait)
        self._acting = False

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self._frame, self._entry, self._working, KeyBar())

    def on_screen_resume(self) -> None:
        if not self._acting:
            self.action_reload()

    @work(exclusive=True, group="list")
    async def action_reload(self, at: str | None = None) -> None:
        tab = self._tab
        tabs = ((f"[b]{name}[/b]" if name == tab else f"[$muted not bold]{name}[/]") for name in _TABS)
        self._frame.border_title = "  ".join(tabs)
        try:
            self._records, self._entries = await in_thread(lambda: _read(tab))
        except InputError as error:
            self._entries = []
            self._show_rows([], untrusted.text(f"✗ {error}", styles.BAD))
            return
        waiting = sum(record.escalated for record in self._records)
        active = sum(record.status == "active" for record in self._records)
        tally = Text(f"{active:,} active · {len(self._records) - active:,} resolved", styles.MUTED)
        if waiting:
            tally = Text.assemble(styles.status(f"{waiting:,} waiting for you", "warn"), "  ", tally)
        self._title_bar.show(tally)
        await self._list(at)

    async def _list(self, at: str | None = None) -> None:
        entries, words = self._entries, self._filter.value
        shown = await in_thread(lambda: [e for e in entries if fits(words, views.searchable(e))]) if words else entries
        if entries is self._entries and words == self._filter.value:  # else a later listing is on its way
            self._show_rows(shown, Text("Nothing fits." if words else _EMPTY[self._tab], styles.MUTED), at)

    def _show_rows(self, shown: Sequence[views.Entry], otherwise: Text, at: str | None = None) -> None:
        self._rows.show(shown, at=at)
        self._empty.show(None if shown else otherwise)
        total = len(self._entries)
        self._frame.border_subtitle = f"{len(shown):,} of {total:,}" if len(shown) < total else ""

    @work(exclusive=True, group="filter")
    async def on_input_changed(self) -> None:
        with holding_keys():
            await asyncio.sleep(TYPING_PAUSE)
            await self._list()

    def on_row_list_moved(self) -> None:
        if (entry := self._rows.current) != self._shown:
            names = [views.name_of(entry), getattr(entry, "topic", "")] if entry else []
            self._entry.border_title = untrusted.content(" · ".join(filter(None, names)))
            self._entry.show(views.passages(entry, self._records) if entry else [], from_top=True)
            self._shown = entry
            self.refresh_bindings()

    def on_row_list_chosen(self) -> None:
        self.action_zoom()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        entry = self._rows.current
        record = entry if isinstance(entry, Record) and not self._acting else None
        active = record is not None and record.status == "active"
        allowed = {
            **dict.fromkeys(("resolve", "lift", "test", "rewrite"), active),
            **dict.fromkeys(("bridge", "evidence", "ask"), record is not None),
            **dict.fromkeys(("zoom", "copy"), entry is not None),
            **dict.fromkeys(("tab", "filter"), not self.has_class("zoomed")),
            "next_step": record is not None and record.next_step is not None,
            "reopen": record is not None and not active,
            "accept": active and record is not None and record.draft is not None,
            "check": isinstance(entry, Claim) and not entry.checked and not self._acting,
            "add": not self._acting,
        }
        return allowed.get(str(parameters[0]) if action == "act" else action, True)

    def _show_wait(self, what: str) -> None:
        self._working.show(styles.status(what, "pending") if what else None)
        self.refresh_bindings()

    @work
    async def _act(self, act: Callable[[], Awaitable[str | None]]) -> None:
        self._acting, changed = True, None
        try:
            changed = await act()
        except (InputError, CallFailure) as error:
            self.app.complain(error)
        finally:
            self._acting = False
        self._show_wait("")
        if changed and changed != (self._rows.current and views.name_of(self._rows.current)):
            self._tab = "Claims" if changed.startswith("C") else "Contradictions"
            self._filter.action_drop()
        self.action_reload(changed)

    def action_act(self, name: str) -> None:
        if isinstance(record := self._rows.current, Record):
            self._act(lambda: getattr(self._acts, name)(record))

    def action_check(self) -> None:
        if isinstance(claim := self._rows.current, Claim):
            self._act(lambda: self._acts.check(claim))

    def action_add(self) -> None:
        self._act(self._acts.add)

    def action_tab(self) -> None:
        self._tab = _TABS[(_TABS.index(self._tab) + 1) % len(_TABS)]
        self._entries = []
        self._show_rows([], Text("Reading…", styles.MUTED))
        self.action_reload()

    def action_filter(self) -> None:
        self._filter.open()

    def action_zoom(self) -> None:
        self.toggle_class("zoomed")
        self.set_focus(self._entry if self.has_class("zoomed") else self._rows)

    def action_copy(self) -> None:
        entry = self._rows.current
        words = wording.record_text(entry) if isinstance(entry, Record) else self._entry.plain
        self.app.copy(words, "the entry")

    def action_back(self) -> None:
        if self.has_class("zoomed"):
            self.action_zoom()
        elif self._filter.value:
            self._filter.action_drop()
        else:
            self.dismiss()
