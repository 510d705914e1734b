"""The first line of a screen outside a run, and its other lines of words."""

from typing import Any

from rich.text import Text
from textual.screen import Screen
from textual.widget import Widget

from disputatio.tui.actions import actions_of
from disputatio.tui.text import styles, untrusted


class TitleBar(Widget):
    DEFAULT_CSS = "TitleBar { height: 1; padding: 0 1; background: $surface; }"

    def __init__(self, place: str) -> None:
        super().__init__()
        self._place, self._aside = place, Text()

    def show(self, aside: Text) -> None:
        self._aside = aside
        self.refresh()

    def render(self) -> Text:
        name = Text.assemble(("dispu", f"bold {styles.LEAD}"), ("tatio", f"bold {styles.CRITIC}"))
        left = Text.assemble(name, (" · ", styles.MUTED), untrusted.line(self._place, "bold", 40))
        aside = self._aside.copy()
        aside.truncate(max(self.size.width - left.cell_len - 2, 1), overflow="ellipsis")
        return styles.spread(left, aside, self.size.width)


class StyledText(Widget):
    """Styled text that follows a change of theme, which a Static's does not."""

    DEFAULT_CSS = "StyledText { height: auto; }"

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.text = Text()

    def show(self, *given: Text | None) -> None:
        """With no lines, it takes no room."""
        lines = [line for line in given if line is not None]
        self.text, self.display = Text("\n").join(lines), bool(lines)
        self.refresh(layout=True)

    def render(self) -> Text:
        return self.text


def active_key(screen: Screen[Any], binding_id: str) -> Text:
    """The key that a binding has now, for a hint. It is empty while the binding is out of reach."""
    return Text(next((a.keys[0] for a in actions_of(screen) if a.binding.id == binding_id), ""), styles.KEY)
