"""The one door for text that the product did not write: from a model, a file, a server or the user.

Widgets parse a plain `str` as markup and pass escape sequences on. What comes out of here is shown as typed.
Styles are the ANSI names of `styles`, which the theme turns into its own colours. It does so for spans only, so no
Text from here has a base style.
"""

from rich.text import Text
from textual.content import Content

from disputatio.core.base.plain import one_line, visible

_TAB = 4


def text(words: str, style: str = "") -> Text:
    """With its line breaks."""
    return Text.styled(editable(words).expandtabs(_TAB), style, overflow="fold")


def line(words: str, style: str = "", width: int | None = None) -> Text:
    """On one line, for a table's cell or a list's row."""
    return Text.assemble((one_line(words, width), style), no_wrap=True, overflow="ellipsis")


def content(words: str, style: str = "") -> Content:
    """On one line, for a border's title or a label. Here the style is Textual's, such as `$warn`."""
    return Content.styled(one_line(words), style)


def editable(words: str) -> str:
    """For an Input, a TextArea or a toast, which parse no markup but would pass control characters on."""
    return visible(words)
