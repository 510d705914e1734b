"""Help for whichever screen is open: its own HELP text and that of its focused widget, then its bindings."""

from collections.abc import Iterator
from inspect import cleandoc
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen, Screen

from disputatio.tui.actions import Action, actions_of
from disputatio.tui.keymap import bind, keymap_path
from disputatio.tui.text import styles
from disputatio.tui.text.passages import Passage, gap, hanging, heading, paragraphs
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager

_KEYS_WIDTH = 13
_WORDS = {
    "party": "A model that argues, or you in its seat.",
    "ledger": "The list of all points that were raised, with how each stands. Code keeps it.",
    "boards": "What a run has established besides, such as proofs, a scorecard or an audit.",
    "charge": "What you ask the critic to attack, and to leave alone.",
    "ruling": "The lead concedes an objection, rebuts it, or defers it to the author.",
    "sealed": "No other party sees this reply until it has given its own.",
    "binding": "The run pins what it judges, and writes a record that can be verified later.",
    "degraded": "The parties were not independent, as when one model held both seats.",
}


def _row(action: Action) -> Passage:
    keys = Text(" ".join(action.keys).ljust(_KEYS_WIDTH) + " ", styles.KEY)
    about = action.about[0].upper() + action.about[1:]
    return hanging(keys, Text.assemble(about, (f"  {action.binding.id or ''}", styles.MUTED)))


def _help(screen: Screen[Any]) -> Iterator[Passage]:
    for node in (screen, screen.focused):
        if node and node.HELP:
            yield from (*paragraphs(" ".join(cleandoc(node.HELP).split())), gap())
    groups: dict[str, list[Action]] = {}
    for action in sorted(actions_of(screen), key=lambda action: action.node is not screen):
        group = action.binding.group.description if action.binding.group else action.node.BINDING_GROUP_TITLE
        groups.setdefault(group or "This screen", []).append(action)
    for title, actions in groups.items():
        yield from (heading(title), *map(_row, actions), gap())
    yield heading("Words")
    yield from (*(hanging(Text(word.ljust(_KEYS_WIDTH + 1), "bold"), Text(_WORDS[word])) for word in _WORDS), gap())
    yield from paragraphs(f'To change a key, put its id in {keymap_path()}, as in: run.pause = "P"', styles.MUTED)


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("escape,question_mark,f1,q", "dismiss", "close", "help.close", show=True)
    ]

    def __init__(self, about: Screen[Any]) -> None:
        super().__init__()
        self._passages = list(_help(about))

    def compose(self) -> ComposeResult:
        pager = Pager(self._passages, classes="framed")
        pager.border_title = "Help"
        yield pager
        yield KeyBar()
