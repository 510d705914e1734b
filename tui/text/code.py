"""Lines of code or of a diff, in colour and with the changed words marked. Only what is drawn is worked on."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import PurePath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.util import ClassNotFound
from rich.text import Span, Text

from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, wrapped

_TOKENS = {
    "Comment": f"italic {styles.MUTED}",
    "Keyword": styles.CRITIC,
    "Operator.Word": styles.CRITIC,
    "Literal.String": styles.WARN,
    "Literal.Number": styles.LEAD,
    **dict.fromkeys(("Name.Builtin", "Name.Decorator"), styles.LEAD),
    **dict.fromkeys(("Name.Function", "Name.Class", "Name.Tag"), styles.ACCENT),
    **dict.fromkeys(("Generic.Heading", "Generic.Subheading"), f"bold {styles.ACCENT}"),
}
_LONGEST_LINE = 4_000  # characters that are shown
_LONGEST_BLOCK = 20_000  # characters that are coloured at once
_BLOCK_LINES = 120
_MOST_WORDS = 500  # that are compared at once
_WORD = re.compile(r"\w+|\S")


@cache
def _lexer(kind: str) -> Lexer | None:
    """`kind` is a file's name or a language."""
    try:
        found = find_lexer_class_for_filename(kind) or type(get_lexer_by_name(kind))
    except ClassNotFound:
        return None
    lexer: Lexer = found()
    return lexer


@cache
def _style(token: object) -> str:
    return next((style for name, style in _TOKENS.items() if str(token).startswith(f"Token.{name}")), "")


def _shown(text: str) -> str:
    more = f" … and {len(text) - _LONGEST_LINE:,} more characters" if len(text) > _LONGEST_LINE else ""
    return untrusted.editable(text[:_LONGEST_LINE]).expandtabs(4) + more


class Painter:
    def __init__(
        self, marks: Sequence[str], texts: Sequence[str], kind: str = "", breaks: Collection[int] = ()
    ) -> None:
        """Each line has a mark: "+", "-" or a space. `kind` is a path or a language. Lines are left out at `breaks`."""
        self._marks, self._texts = "".join(marks), texts
        self._kind = f"a{suffix}" if (suffix := PurePath(kind).suffix) else PurePath(kind).name
        self._starts = [0]  # of the blocks that are coloured by themselves; where it can, one begins with a definition
        for index in range(1, len(texts)):
            length = index - self._starts[-1]
            is_top = length > _BLOCK_LINES and not texts[index - 1] and texts[index][:1].strip()
            if is_top or length > 3 * _BLOCK_LINES or index in breaks:
                self._starts.append(index)
        self._runs = [found.span() for found in re.finditer(r"-+\++", self._marks)]
        self._coloured: dict[int, Text] = {}
        self._changed: dict[int, list[tuple[int, int]]] = {}

    def _colour(self, index: int) -> None:
        block = bisect_right(self._starts, index)
        other = "+" if self._marks[index] == "-" else "-"
        end = self._starts[block] if block < len(self._starts) else len(self._texts)
        side = [at for at in range(self._starts[block - 1], end) if self._marks[at] != other]
        code = "".join(f"{_shown(self._texts[at])}\n" for at in side)
        spans: list[Span] = []
        if self._kind and len(code) < _LONGEST_BLOCK and (lexer := _lexer(self._kind)):
            start = 0
            for _, token, words in lexer.get_tokens_unprocessed(code):
                spans += [Span(start, start + len(words), style)] if (style := _style(token)) else []
                start += len(words)
        self._coloured |= zip(side, Text(code, spans=spans).split("\n", allow_blank=True), strict=False)

    def _compare(self, index: int) -> None:
        """A run of removed lines is compared with the added ones after it as a whole, since prose is wrapped anew."""
        start, end = self._runs[bisect_right(self._runs, (index, len(self._marks))) - 1] if self._runs else (0, 0)
        self._changed[index] = []
        if not start <= index < end:
            return
        middle = self._marks.index("+", start)
        sides = [range(start, middle), range(middle, end)]
        if len(sides[0]) == len(sides[1]) > 8:
            sides = [side[(index - start) % len(side) :][:1] for side in sides]
        self._changed |= {at: [] for side in sides for at in side}
        if sum(len(self._texts[at]) for side in sides for at in side) > _LONGEST_BLOCK:
            return
        old, new = ([(at, word) for at in side for word in _WORD.finditer(_shown(self._texts[at]))] for side in sides)
        if max(len(old), len(new)) > _MOST_WORDS:
            return
        matcher = SequenceMatcher(None, [word[0] for _, word in old], [word[0] for _, word in new], autojunk=False)
        kept = sum(block.size for block in matcher.get_matching_blocks())
        for kind, *ends in matcher.get_opcodes() if 2 * kept >= min(len(old), len(new)) else ():
            for words in (old[ends[0] : ends[1]], new[ends[2] : ends[3]]) if kind != "equal" else ():
                begun: dict[int, int] = {}
                for at, word in words:
                    self._changed[at].append((begun.setdefault(at, word.start()), word.end()))

    def drawn(self, index: int, first: Text, rest: Text, width: int) -> list[Text]:
        """One line, wrapped beside `first` and then beside `rest`."""
        if index not in self._coloured:
            self._colour(index)
        if index not in self._changed:
            self._compare(index)
        ink, paper, marked = styles.SIDES[mark := self._marks[index]]
        text, room = self._coloured[index].copy(), max(width - first.cell_len - 2, 4)
        for start, end in self._changed[index]:
            text.stylize(marked, start, end)
        lines = []
        for number, line in enumerate(wrapped(text, room) if text.cell_len > room else [text]):
            line.truncate(room, pad=True)
            sign = ("↪ ", styles.MUTED) if number else (f"{mark.replace('-', '−')} ", ink)
            lines.append(Text.assemble(rest if number else first, sign, line))
            lines[-1].stylize_before(paper, len(rest if number else first))
        return lines

    def passages(self) -> Iterator[Passage]:
        for index, text in enumerate(self._texts):
            plain = f"{self._marks[index].strip()}{untrusted.editable(text)}"
            yield Passage(partial(self.drawn, index, Text(), Text()), plain)
