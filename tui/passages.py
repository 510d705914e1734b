"""Pieces of a long text. Each is drawn only when it comes into view, and kept until the width changes."""

from collections.abc import Callable

from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip

from disputatio.tui import looks, outside


class Passage:
    __slots__ = ("_draw", "_strips", "_width", "height", "plain")

    def __init__(self, draw: Callable[[int], RenderableType | list[Text]], plain: str) -> None:
        """`draw` takes the width, and gives a renderable or finished lines. `plain` is for search and copy."""
        self._draw = draw
        self._strips: list[Strip] = []
        self._width = -1
        self.plain = plain
        self.height = 1 + len(plain) // 70  # a guess, until it is drawn

    def strips(self, console: Console, width: int) -> list[Strip]:
        if width != self._width:
            drawn = self._draw(width)
            if isinstance(drawn, list):
                lines: list[list[Segment]] = [list(line.render(console)) for line in drawn]
            else:
                lines = console.render_lines(drawn, console.options.update(width=width, height=None), pad=False)
            self._strips, self._width = [Strip(line) for line in lines] or [Strip([])], width
            self.height = len(self._strips)
        return self._strips


_WRAPPER = Console(color_system=None)


def hanging(first: Text, body: Text, rest: Text | None = None) -> Passage:
    """`body` wrapped beside `first`, and on later lines beside `rest` or blanks."""

    def draw(width: int) -> list[Text]:
        lines = body.wrap(_WRAPPER, max(width - first.cell_len, 4), overflow="fold", no_wrap=False)
        later = rest or " " * first.cell_len
        return [Text.assemble(later if number else first, line) for number, line in enumerate(lines)]

    return Passage(draw, first.plain + body.plain)


def paragraphs(words: str, style: str = "") -> list[Passage]:
    return [hanging(Text(), line) for line in outside.text(words, style).split(allow_blank=True)]


def gap() -> Passage:
    return Passage(lambda width: [], "")


def heading(title: str | Text) -> Passage:
    words = outside.line(title, f"bold {looks.ACCENT}") if isinstance(title, str) else title
    return Passage(lambda width: Rule(words.copy(), align="left", style=f"dim {looks.MUTED}"), words.plain)
