"""A question's fields while they are being filled in: which are shown, how, and what goes out with the answer."""

from collections.abc import Collection, Sequence

from rich.text import Text

from disputatio.core.engine.moderator import FormField, Question
from disputatio.core.review.browsing import Proposed
from disputatio.tui.subject.arguments import edit_passages
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.blocks import blocks_passages
from disputatio.tui.text.passages import Joined, Passage, hanging, paragraphs
from disputatio.tui.widgets.fields import choices_line

_WIDEST_LABEL = 20
_MEANINGS = {"concede": "The objection is right.", "rebut": "It is wrong.", "defer": "Only the author can decide it."}


class Sheet:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.changes: dict[str, str] = {}
        self.entry = ""  # the id under the ledger's cursor
        self.order: Sequence[str] = ()  # all ids, as the ledger lists them
        self.dismissed: Collection[str] = ()
        self.beside_subject = False  # where the panes have what both sides said of the entry

    @property
    def is_off_entry(self) -> bool:
        """Whether the question is about one entry, and another looks selected."""
        return bool(self.question.entry and self.entry) and self.entry != self.question.entry

    @property
    def title(self) -> str:
        return "? Your turn"

    @property
    def fields(self) -> Sequence[FormField]:
        return self.question.form

    @property
    def values(self) -> dict[str, str]:
        return dict(self.changes)

    @property
    def proposed(self) -> Proposed:
        return ()

    def value(self, field: FormField) -> str:
        return self.changes.get(field.name, field.value)

    def written(self, field: FormField) -> FormField | None:
        """The text that Enter opens on this row."""
        return None if field.kind == "choice" else field

    def head(self) -> list[Passage]:
        return paragraphs(self.question.text, "bold")

    def tail(self) -> list[Passage]:
        return (
            [] if self.beside_subject and self.question.entry in self.order else blocks_passages(self.question.blocks)
        )

    def _label(self, field: FormField, words: str, width: int) -> Text:
        is_changed = self.changes.keys() & {field.name, (self.written(field) or field).name}
        label = Text.assemble(untrusted.line(words, "bold", _WIDEST_LABEL), (" ✎" if is_changed else "", styles.WARN))
        label.truncate(width + 3, pad=True)
        return label

    def _body(self, field: FormField) -> Text:
        value = self.value(field)
        if field.kind == "choice":
            return choices_line(field.choices, value)
        if field.kind == "lines" and value.strip():
            return Text("\n").join(Text.assemble(("• ", styles.MUTED), untrusted.text(i)) for i in value.splitlines())
        return untrusted.text(value) if value.strip() else Text.styled("empty", f"italic {styles.MUTED}")

    def row(self, field: FormField) -> Passage:
        widest = min(max(untrusted.line(other.label).cell_len for other in self.fields), _WIDEST_LABEL)
        about = [untrusted.text(field.about, styles.MUTED)] if field.about else []
        return hanging(self._label(field, field.label, widest), Text("\n").join([*about, self._body(field)]))


class Rulings(Sheet):
    """The lead's reply, an objection at a time. It shows what the core will make of a ruling that is flipped."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._named = {field.name: field for field in question.form}
        self._edits = [field for field in question.form if field.edit and field.kind == "choice"]

    @property
    def due(self) -> list[str]:
        entries = {field.entry for field in self.question.form}
        return [id for id in self.order if id in entries]

    @property
    def title(self) -> str:
        place = f" · {self.due.index(self.entry) + 1} of {len(self.due)}" if self.entry in self.due else ""
        return f"? Your turn: the lead on {self.entry}{place}"

    @property
    def fields(self) -> Sequence[FormField]:
        names = (self.entry, f"{self.entry}.reason")
        own = [f for f in self.question.form if f.name in names or (f in self._edits and f.entry == self.entry)]
        is_last = self.due[-1:] == [self.entry] and len(self._edits) > 1
        return [*own, *(field for field in self.question.form if is_last and not field.entry)]

    @property
    def values(self) -> dict[str, str]:
        return self.changes | {field.name: "drop" for field in self._edits if field.entry in self.dismissed}

    @property
    def proposed(self) -> Proposed:
        kept = [(field, self._named[f"{field.name}.new"]) for field in self._edits if self.value(field) == "keep"]
        return [(f.entry, f.edit.model_copy(update={"new": self.value(new)})) for f, new in kept if f.edit]

    def _why_dropped(self, field: FormField) -> str:
        if field.entry in self.dismissed:
            return "you dismissed the objection"
        if self.changes.get(field.entry, "concede") != "concede":
            return "it is no longer conceded"
        return "you dropped all edits" if self.changes.get("edits") == "drop" else ""

    def value(self, field: FormField) -> str:
        if field.name == f"{field.entry}.reason" and field.entry in self.changes:
            return self.changes.get(field.name, "")
        return "drop" if field in self._edits and self._why_dropped(field) else super().value(field)

    def written(self, field: FormField) -> FormField | None:
        return self._named.get(f"{field.name}.new") or super().written(field)

    def head(self) -> list[Passage]:
        return [] if self.fields else paragraphs("The lead has no ruling on it in this round.", styles.MUTED)

    def tail(self) -> list[Passage]:
        return blocks_passages(self.question.blocks)

    def row(self, field: FormField) -> Passage:
        is_ruling, body = field.name == field.entry, self._body(field)
        label = self._label(field, "Ruling" if is_ruling else field.label, 6 if field.entry else 9)
        if is_ruling:
            meaning = _MEANINGS[self.value(field)] if self.beside_subject else field.about
            return hanging(label, Text("\n").join([body, untrusted.text(meaning, styles.MUTED)]))
        if not (field.edit and (new := self.written(field))):
            return hanging(label, body)
        if why := self._why_dropped(field):
            return hanging(label, Text.styled(f"dropped: {why}", styles.MUTED))
        parts = [hanging(label, body), *edit_passages(field.edit.model_copy(update={"new": self.value(new)}))]
        return Joined(lambda: parts, "\n".join(part.plain for part in parts))


def sheet_of(question: Question) -> Sheet:
    return (Rulings if any(field.name == field.entry for field in question.form) else Sheet)(question)
