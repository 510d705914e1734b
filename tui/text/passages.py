"""Pieces of a long text. Each is drawn only when it comes into view, and kept until the width changes."""

from collections.abc import Callable, Sequence

from rich.console import Console, RenderableType
from rich.text import Text
from textual.strip import Strip

from disputatio.tui.text import styles, untrusted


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
            self._strips, self._width = self._drawn(console, width) or [Strip([])], width
            self.height = len(self._strips)
        return self._strips

    def _drawn(self, console: Console, width: int) -> list[Strip]:
        drawn = self._draw(width)
        if isinstance(drawn, list):
            return [Strip(Text.assemble(line).render(console)) for line in drawn]  # assembling keeps a base style
        options = console.options.update(width=width, height=None)
        return [Strip(line) for line in console.render_lines(drawn, options, pad=False)]


class Joined(Passage):
    """Several as one. They are not even made until it comes into view."""

    __slots__ = ("_parts",)

    def __init__(self, parts: Callable[[], Sequence[Passage]], plain: str) -> None:
        super().__init__(lambda width: [], plain)
        self._parts = parts

    def _drawn(self, console: Console, width: int) -> list[Strip]:
        return [strip for part in self._parts() for strip in part.strips(console, width)]


class Indented(Passage):
    __slots__ = ("_inner",)

    def __init__(self, margin: Text, inner: Passage) -> None:
        super().__init__(lambda width: [margin], inner.plain)
        self._inner = inner

    def _drawn(self, console: Console, width: int) -> list[Strip]:
        margin = super()._drawn(console, width)[0]
        return [margin + strip for strip in self._inner.strips(console, max(width - margin.cell_length, 1))]


_WRAPPER = Console(color_system=None)


def wrapped(body: Text, width: int, most: int | None = None) -> list[Text]:
    """At `most` this many lines, the last of which then shows that it was cut."""
    lines = list(body.wrap(_WRAPPER, max(width, 4), overflow="fold", no_wrap=False))
    if most is not None and len(lines) > most:
        lines[most - 1 :] = [Text(" ").join(_trimmed(line) for line in lines[most - 1 : most + 1]) + "…"]
        lines[-1].truncate(max(width, 4), overflow="ellipsis")
    return lines


def _trimmed(line: Text) -> Text:
    line.rstrip()
    return line


def hanging(first: Text, body: Text, rest: Text | None = None) -> Passage:
    """`body` wrapped beside `first`, and on later lines beside `rest` or blanks."""

    def draw(width: int) -> list[Text]:
        lines = wrapped(body, width - max(first.cell_len, rest.cell_len if rest else 0))
        later = rest or " " * first.cell_len
        return [Text.assemble(later if number else first, line) for number, line in enumerate(lines)]

    return Passage(draw, first.plain + body.plain)


def paragraphs(words: str, style: str = "") -> list[Passage]:
    return [hanging(Text(), line) for line in untrusted.text(words, style).split(allow_blank=True)]


def gap() -> Passage:
    return Passage(lambda width: [], "")


def heading(title: str | Text, aside: Text | None = None) -> Passage:
    words = untrusted.line(title, f"bold {styles.ACCENT}") if isinstance(title, str) else title
    return Passage(lambda width: [styles.ruled(words, aside or Text(), width)], words.plain)
