"""The first frame of a run: its panes, still empty, while the engine loads."""

from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from disputatio.core.engine.method_spec import MethodSpec
from disputatio.tui.run.layout import LEDGER, SUBJECT, Needs, arrange
from disputatio.tui.text import styles, untrusted

_TOP = 2  # the lines above the panes


class _Part(Widget):
    def __init__(self, words: Text, *, id: str, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self._words = words

    def render(self) -> Text:
        return self._words


class StartingScreen(Screen[None]):
    def __init__(self, spec: MethodSpec | None) -> None:
        super().__init__()
        self._spec = spec

    def compose(self) -> ComposeResult:
        spec, (width, height) = self._spec, self.app.size
        name = untrusted.line(spec.name if spec else "disputatio", styles.KEY)
        yield _Part(
            Text.assemble(name, (" · Seating the parties…" if spec else " · Opening the run…", styles.MUTED)),
            id="title",
        )
        a, b = spec.seats if spec else ("Seat A", "Seat B")
        titles = {"a": (a, "bold $lead"), "b": (b, "bold $critic"), LEDGER: (spec.ledger if spec else "Ledger", "")}
        needs = Needs("ab", "b", LEDGER, has_boards=False, ledger_height=3, question_height=0, focused=LEDGER)
        if spec and spec.acts and spec.argument.kind == "path":
            needs, titles[SUBJECT] = replace(needs, subject=True), ("Subject", "")
        for id, region in arrange(width, max(height - _TOP - 1, 1), needs).items():
            part = _Part(Text(), id=id, classes="framed")
            part.border_title = untrusted.content(*titles.get(id, ("", "")))
            part.styles.offset, (part.styles.width, part.styles.height) = (region.x, region.y + _TOP), region.size
            yield part
