"""The first frame of a run, shown while the engine loads."""

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Static

from disputatio.tui.text import styles


class StartingScreen(Screen[None]):
    def compose(self) -> ComposeResult:
        name = Text.assemble(("dispu", f"bold {styles.LEAD}"), ("tatio", f"bold {styles.CRITIC}"))
        yield Static(Text.assemble(name, ("\n\nSeating the parties…", styles.MUTED)))
