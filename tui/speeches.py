"""One call of one role as prose, whole or still arriving."""

from functools import lru_cache

from rich.text import Text

from disputatio.core.views.prose import Line, partial_lines, reply_lines
from disputatio.core.views.transcript import Speech
from disputatio.tui import looks, outside
from disputatio.tui.passages import Joined, Passage, gap, hanging, heading

SEALED = "◈ sealed"
_ENDINGS = {"failed": "bad", "interrupted": "warn"}


def _label(line: Line, colour: str) -> Text:
    if line.label == "•":
        return Text("•", colour)
    if line.indent != 1 or (line.label[:1].isupper() and not any(map(str.isdigit, line.label))):
        return outside.line(line.label + (":" if line.text else ""), looks.MUTED)
    return Text(" ").join(outside.line(word, f"bold {looks.RANKS.get(word, colour)}") for word in line.label.split())


@lru_cache(maxsize=1024)  # so that of a reply that is arriving, only the last paragraph is wrapped again
def _paragraph(line: Line, colour: str, is_first: bool) -> Passage:
    margin = "  " * max(line.indent - 1, 0)
    words = outside.text(line.text)
    if is_first and line.label:
        return hanging(Text(margin), Text.assemble(_label(line, colour), " ", words), Text(margin + "  "))
    return hanging(Text(margin + "  " * bool(line.label)), words)


def _heading(speech: Speech) -> Passage:
    title = outside.line(speech.phase or speech.role, f"bold {looks.seat_style(speech.seat)}")
    if speech.phase:
        title = Text.assemble(title, " ", outside.line(speech.role, looks.MUTED))
    marks = [Text(SEALED, looks.WARN)] * speech.sealed + [Text("kept", looks.MUTED)] * speech.inherited
    if speech.state in _ENDINGS:
        marks.append(looks.status(speech.state, _ENDINGS[speech.state]))
    elif speech.ended:
        marks.append(Text(looks.duration(speech.ended - speech.started), looks.MUTED))
    return heading(title, Text(" ").join(marks))


def speech_passage(speech: Speech, arriving: str, *, is_first: bool) -> Passage:
    lines = partial_lines(arriving) if speech.reply is None else reply_lines(speech.reply)
    colour = looks.seat_style(speech.seat)

    def parts() -> list[Passage]:
        found = [*([] if is_first else [gap()]), _heading(speech)]
        found += [hanging(Text("↳ ", looks.WARN), outside.text(line, looks.MUTED)) for line in speech.activity]
        for line in lines:
            for number, text in enumerate(line.text.split("\n")):
                found.append(_paragraph(Line(line.label, text, line.indent), colour, not number))
        if not lines and speech.state in ("writing", "done"):
            nothing = "waiting for the first words…" if speech.state == "writing" else "Nothing to say."
            found.append(hanging(Text(), Text(nothing, f"italic {looks.MUTED}")))
        return found

    words = [speech.role, *speech.activity, *(f"{line.label} {line.text}".strip() for line in lines)]
    return Joined(parts, "\n".join(words))
