"""The panel under the panes: a question with its form and a key for each answer, or else word of how things stand."""

import re
from collections.abc import Callable, Collection, Sequence
from string import ascii_lowercase
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.reactive import reactive
from textual.widget import Widget

from disputatio.core.engine.moderator import Answer, Choice, FormField, Question
from disputatio.core.errors import InputError
from disputatio.tui import editor
from disputatio.tui.keymap import bind
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.blocks import blocks_passages
from disputatio.tui.text.passages import Passage, gap, hanging, paragraphs
from disputatio.tui.widgets.dialogs import Field, Prompt
from disputatio.tui.widgets.fields import choices_line, stepped
from disputatio.tui.widgets.key_bar import key_hint
from disputatio.tui.widgets.rows import Rows

_WIDEST_LABEL = 20


def answer_keys(options: Sequence[Choice], reserved: Collection[str]) -> dict[str, Choice]:
    """A letter of each option's own name where one is free. `stop` is always s."""
    found: dict[str, str] = {}
    for option in sorted(options, key=lambda option: option.key != "stop"):
        name = option.key.lower()
        own = [name[-1:] if name[-1:].isdigit() else "", name[:1], option.label[:1].lower(), *name]
        wanted = [*own, *"123456789", *ascii_lowercase]
        free = (key for key in wanted if key.isascii() and key.isalnum() and key not in (*reserved, *found.values()))
        found[option.key] = next(free, "")
    return {found[option.key]: option for option in options if found[option.key]}


class Form(Rows):
    HELP = "A question waits for you. Each answer has its key, which works wherever the focus is."
    BINDING_GROUP_TITLE = "The question"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "choose", "change", "question.edit", "Change this field", show=True),
        bind("right", "step(1)", "flip", "question.next", "Next choice", show=True),
        bind("left", "step(-1)", "Previous choice", "question.previous"),
        bind("ctrl+g", "editor", "editor", "question.editor", "Write this field in $VISUAL or $EDITOR", show=True),
        bind("backspace", "restore", "undo", "question.restore", "Put this field back as it was", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.question: Question | None = None
        self.changes: dict[str, str] = {}
        self._edited: Question | None = None

    @property
    def _field(self) -> FormField | None:
        return self.question.form[self.cursor] if self.question and self.question.form else None

    def _value(self, field: FormField) -> str:
        return self.changes.get(field.name, field.value)

    def _row(self, field: FormField, widest: int) -> Passage:
        label = untrusted.line(field.label, "bold", _WIDEST_LABEL)
        label = Text.assemble(label, (" ✎" if field.name in self.changes else "", styles.WARN))
        label.truncate(widest + 3, pad=True)
        value = self._value(field)
        if field.kind == "choice":
            body = choices_line(field.choices, value)
        elif field.kind == "lines" and value.strip():
            body = Text("\n").join(Text.assemble(("• ", styles.MUTED), untrusted.text(i)) for i in value.splitlines())
        else:
            body = untrusted.text(value) if value.strip() else Text("empty", f"italic {styles.MUTED}")
        about = [untrusted.text(field.about, styles.MUTED)] if field.about else []
        return hanging(label, Text("\n").join([*about, body]))

    def put(self, question: Question) -> None:
        self.changes = self.changes if question is self._edited else {}  # a look at the past loses no edit
        self.question = self._edited = question
        self._draw_form(from_top=True)

    def tell(self, passages: Sequence[Passage]) -> None:
        self.question = None
        self.show_rows(passages, (), from_top=True)

    def _draw_form(self, *, from_top: bool = False) -> None:
        assert self.question
        fields, head = self.question.form, paragraphs(self.question.text, "bold")
        widest = min(max((untrusted.line(field.label).cell_len for field in fields), default=0), _WIDEST_LABEL)
        rows, blocks = [self._row(field, widest) for field in fields], blocks_passages(self.question.blocks)
        passages = [*head, *rows, *([gap()] if rows and blocks else []), *blocks]
        self.show_rows(passages, range(len(head), len(head) + len(rows)), from_top=from_top)
        self.refresh_bindings()

    def _set(self, field: FormField, value: str) -> None:
        if self.question and any(field is own for own in self.question.form):  # else it lapsed during the edit
            self.changes[field.name] = value
            if value == field.value:
                del self.changes[field.name]
            self._draw_form()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        field = self._field
        allowed = {
            "choose": field,
            "step": field and field.kind == "choice",
            "editor": field and field.kind != "choice",
            "restore": field and field.name in self.changes,
            "search": self.max_scroll_y,
        }
        return bool(allowed.get(action, True)) and super().check_action(action, parameters)

    def action_step(self, step: int) -> None:
        if field := self._field:
            self._set(field, stepped(field.choices, self._value(field), step))

    def action_restore(self) -> None:
        if field := self._field:
            self._set(field, field.value)

    def action_choose(self) -> None:
        if (field := self._field) is None or field.kind == "choice":
            self.action_step(1)
            return
        hint = "one to a line" if field.kind == "lines" else ""
        dialog = Prompt(field.label, [Field("value", "", self._value(field), field.kind, hint=hint)], about=field.about)
        self.app.push_screen(dialog, lambda values: self._set(field, values["value"]) if values else None)

    def action_editor(self) -> None:
        if field := self._field:
            try:
                self._set(field, editor.edit(self.app, self._value(field)))
            except InputError as error:
                self.notify(str(error), severity="error")


class _Keys(Widget):
    ALLOW_SELECT = False
    auto_links = reactive(False)  # or what can be clicked would lose its colours
    hints: Sequence[Text] = ()
    brief: Sequence[Text] = ()  # for where the hints would take too many lines

    def lines(self, width: int) -> list[Text]:
        whole = styles.flowed(self.hints, width)
        return styles.flowed(self.brief, width) if len(whole) > 2 and self.brief else whole

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self.lines(width))

    def render(self) -> Text:
        return Text("\n", no_wrap=True).join(self.lines(self.size.width))


class QuestionPanel(Widget):
    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="framed")
        self.form = Form()
        self.keys: dict[str, Choice] = {}
        self._hints = _Keys()
        self._give: Callable[[Answer], None] = lambda answer: None

    def compose(self) -> ComposeResult:
        yield self.form
        yield self._hints

    @property
    def hints(self) -> Sequence[Text]:
        return self._hints.hints

    def wanted_height(self, width: int, most: int) -> int:
        if not self.form.passages:
            return 0
        height = 2 + len(self._hints.lines(width - 4))
        for passage in self.form.passages[:most]:
            height += len(passage.strips(self.app.console, max(width - 4, 1)))
        return height

    def ask(self, question: Question, reserved: Collection[str], give: Callable[[Answer], None]) -> None:
        self.keys, self._give = answer_keys(question.options, reserved), give
        self.form.put(question)

        def hints(labels: Sequence[str]) -> list[Text]:
            pairs = zip(self.keys, labels, strict=True)
            return [key_hint(key, untrusted.line(label), f"screen.answer('{key}')") for key, label in pairs]

        labels = [option.label for option in self.keys.values()]
        clauses = [re.split("[;:,] ", label)[0] for label in labels]
        self._set_frame(
            "? Your turn", "warn", hints(labels), hints(clauses) if len(set(clauses)) == len(labels) else ()
        )

    def tell(self, title: str, tone: str, passages: Sequence[Passage], hints: Sequence[Text]) -> None:
        """With no passages, the panel is gone."""
        self.keys = {}
        self.form.tell(passages)
        self._set_frame(title, tone, hints)

    def _set_frame(self, title: str, tone: str, hints: Sequence[Text], brief: Sequence[Text] = ()) -> None:
        self.border_title = untrusted.content(title)
        self.set_classes(["framed", tone])
        self._hints.hints, self._hints.brief = hints, brief
        self._hints.refresh(layout=True)

    def answer(self, key: str) -> None:
        question, give, changes = self.form.question, self._give, dict(self.form.changes)
        if question is None or (option := self.keys.get(key)) is None:
            return

        def answer(values: dict[str, str]) -> Answer:
            given = Answer(key=option.key, text=values.get("text", "").strip(), values=changes)
            question.check(given)
            return given

        if not option.needs:
            give(answer({}))
            return
        label = option.prompt[:1].upper() + option.prompt[1:]
        field = Field("text", label, kind="line" if option.needs == "number" else "text", required=True)
        dialog = Prompt(option.label, [field], about=question.text, check=answer)
        self.app.push_screen(dialog, lambda values: give(answer(values)) if values else None)
