"""One call of one role as prose, whole or still arriving."""

import re
from functools import lru_cache

from rich.text import Text

from disputatio.core.report.prose import Line, partial_lines, reply_lines
from disputatio.core.report.transcript import Speech
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Joined, Passage, gap, hanging, heading, paragraphs

_ENDINGS = {"failed": "bad", "interrupted": "warn"}
_PIECE = re.compile(r".{1,2000}(?:$| )|.{2000}")
_SEALED = "Sealed: no other party sees this until it has given its own reply."
_TITLE = f"bold {styles.MUTED}"
_SIDES = {"Old": ("−", styles.BAD), "New": ("+", styles.GOOD)}  # of an edit


def _is_item(line: Line) -> bool:
    """Its label is an id, a ruling or a severity, rather than the name of a field."""
    return line.indent == 1 and (not line.label[:1].isupper() or any(map(str.isdigit, line.label)))


def _label(line: Line, colour: str) -> Text:
    if line.label in _SIDES:
        return Text.styled(*_SIDES[line.label])
    if line.label == "•":
        return Text("•", colour)
    if not _is_item(line):
        return untrusted.line(line.label + ":", styles.MUTED) if line.text else untrusted.line(line.label, _TITLE)
    return Text(" ").join(untrusted.line(word, f"bold {styles.RANKS.get(word, colour)}") for word in line.label.split())


@lru_cache(maxsize=1024)  # so that of a reply that is arriving, only the last paragraph is wrapped again
def _paragraph(line: Line, colour: str, is_first: bool) -> Passage:
    is_inner_field = line.indent == 1 and not _is_item(line) and bool(line.text or not is_first)
    margin = "  " * (1 if is_inner_field else line.indent - 1)
    words = untrusted.text(line.text)
    if is_first and line.label:
        return hanging(Text(margin), Text.assemble(_label(line, colour), " ", words), Text(margin + "  "))
    return hanging(Text(margin + "  " if line.label else margin), words)


def _pieces(text: str) -> list[str]:
    """Its paragraphs. An endless one is broken, or all of it would be wrapped again for each new word."""
    return [piece for paragraph in text.strip("\n").split("\n") for piece in _PIECE.findall(paragraph) or [""]]


def _heading(speech: Speech) -> Passage:
    title = untrusted.line(speech.phase or speech.role, f"bold {styles.seat_style(speech.seat)}")
    if speech.phase and speech.phase.lower() != speech.role:
        title = Text.assemble(title, " ", untrusted.line(speech.role, styles.MUTED))
    marks = [Text("◈ sealed", styles.WARN)] if speech.sealed else []
    if speech.inherited:
        marks.append(Text("kept", styles.MUTED))
    if speech.state in _ENDINGS:
        marks.append(styles.status(speech.state, _ENDINGS[speech.state]))
    elif speech.ended:
        marks.append(Text(styles.duration(speech.ended - speech.started), styles.MUTED))
    return heading(title, Text(" ").join(marks))


def _compacted(lines: list[Line]) -> list[Line]:
    """A bullet with no words of its own takes those of its first field."""
    kept: list[Line] = []
    for line in lines:
        if kept and (kept[-1].label, kept[-1].text) == ("•", "") and line.indent > kept[-1].indent and line.text:
            kept[-1] = Line("•", line.text, kept[-1].indent)
        else:
            kept.append(line)
    return kept


def speech_passage(speech: Speech, arriving: str, *, is_first: bool, instead: str = "", wait: str = "") -> Passage:
    """With `instead`, those words are all that is shown of it. `wait` is shown until its first words come."""
    if instead:
        parts_shown = [*([] if is_first else [gap()]), _heading(speech), *paragraphs(instead, f"italic {styles.MUTED}")]
        return Joined(lambda: parts_shown, f"{speech.role}\n{instead}")
    lines = _compacted(partial_lines(arriving) if speech.reply is None else reply_lines(speech.reply))
    colour = styles.seat_style(speech.seat)

    def parts() -> list[Passage]:
        found = [*([] if is_first else [gap()]), _heading(speech)]
        found += paragraphs(_SEALED, styles.MUTED) if speech.sealed and is_first else []
        found += [hanging(Text("↳ ", styles.WARN), untrusted.text(line, styles.MUTED)) for line in speech.activity]
        for line in lines:
            for number, text in enumerate(_pieces(line.text)):
                found.append(_paragraph(Line(line.label, text, line.indent), colour, not number))
        if not lines and speech.state in ("writing", "done"):
            found += paragraphs(wait or "Nothing to say.", f"italic {styles.MUTED}")
        return found

    words = [speech.role, *speech.activity, *(f"{line.label} {line.text}".strip() for line in lines)]
    return Joined(parts, "\n".join(words))
