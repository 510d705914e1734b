"""The panel under the panes: a question with its form and a key for each answer, or else word of how things stand."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget

from disputatio.core.base.plain import one_line
from disputatio.core.engine.moderator import Answer, Choice, FormField, Question
from disputatio.core.errors import InputError
from disputatio.tui import editor
from disputatio.tui.keymap import bind, key_for
from disputatio.tui.run.sheets import Rulings, Sheet, sheet_of
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, gap
from disputatio.tui.widgets.dialogs import Field, Prompt
from disputatio.tui.widgets.fields import stepped
from disputatio.tui.widgets.key_bar import key_hint
from disputatio.tui.widgets.rows import Rows

_ABOUT_THE_RUN = ("continue", "stop")  # the other answers to a question on an entry act on that entry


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
        bind("enter", "choose", "write", "question.edit", "Write this field, or reword this edit", show=True),
        bind("right,enter", "step(1)", "flip", "question.next", "Next choice", show=True),
        bind("left", "step(-1)", "Previous choice", "question.previous"),
        bind("ctrl+g", "editor", "editor", "question.editor", "Write this field in $VISUAL or $EDITOR"),
        bind("backspace", "restore", "restore", "question.restore", "Put this field back as it was"),
    ]

    @dataclass
    class Changed(Message):
        name: str
        entry: str
        undo: Callable[[], None]

    def __init__(self) -> None:
        super().__init__(classes="leads-keys")
        self.sheet: Sheet | None = None
        self._kept: Sheet | None = None  # a look at the past loses no change

    @property
    def _field(self) -> FormField | None:
        return next(iter(self.sheet.fields[self.cursor :]), None) if self.sheet else None

    @property
    def edit(self) -> int | None:
        """Which of the entry's edits the cursor is on, counted from the last and among those that are kept."""
        if not (self.sheet and (field := self._field) and field.edit and self.sheet.value(field) == "keep"):
            return None
        return -sum(bool(f.edit) and self.sheet.value(f) == "keep" for f in self.sheet.fields[self.cursor :])

    def put(self, question: Question) -> None:
        self.sheet = self._kept = self._kept if self._kept and self._kept.question is question else sheet_of(question)
        self.draw(from_top=True)

    def tell(self, passages: Sequence[Passage]) -> None:
        self.sheet = None
        self.show_rows(passages, (), from_top=True)

    def draw(self, *, from_top: bool = False) -> None:
        if sheet := self.sheet:
            head, rows, tail = sheet.head(), [*map(sheet.row, sheet.fields)], sheet.tail()
            stops = range(len(head), len(head) + len(rows))
            self.show_rows([*head, *rows, *([gap()] if rows and tail else []), *tail], stops, from_top=from_top)
            self.refresh_bindings()

    def _set(self, field: FormField, value: str | None) -> None:
        if (sheet := self.sheet) and field in sheet.question.form:  # else it lapsed during the edit
            before = dict(sheet.changes)
            sheet.changes.pop(field.name, None)
            sheet.changes |= {} if value in (None, field.value) else {field.name: value or ""}
            if sheet.changes != before:
                self.draw()
                self.post_message(self.Changed(field.name, field.entry, partial(setattr, sheet, "changes", before)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        field, sheet = self._field, self.sheet
        allowed = {
            "choose": sheet and field and sheet.written(field),
            "step": field and field.kind == "choice",
            "editor": sheet and field and sheet.written(field),
            "restore": sheet and field and sheet.changes.keys() & {field.name, (sheet.written(field) or field).name},
            "search": self.max_scroll_y,
        }
        return bool(allowed.get(action, True)) and super().check_action(action, parameters)

    def action_lines(self, lines: int) -> None:
        """Past the last field of one ruling comes the next ruling."""
        y, is_last = self.scroll_offset.y, self.cursor + 1 >= len(self.stops)
        if isinstance(self.sheet, Rulings) and (
            y >= self.max_scroll_y and is_last if lines > 0 else not self.cursor + y
        ):
            self.call_later(self.run_action, f"screen.step({1 if lines > 0 else -1})")
        else:
            super().action_lines(lines)

    def action_step(self, step: int) -> None:
        if self.sheet and (field := self._field):
            self._set(field, stepped(field.choices, self.sheet.value(field), step))

    def action_restore(self) -> None:
        if self.sheet and (field := self._field):
            self._set(field, None)
            self._set(self.sheet.written(field) or field, None)

    def action_choose(self) -> None:
        if not (self.sheet and self._field and (field := self.sheet.written(self._field))):
            self.action_step(1)
            return
        hint = "one to a line" if field.kind == "lines" else ""
        about = f"It replaces: {one_line(field.edit.old, 300)}" if field.edit else field.about
        title = " ".join(filter(None, (field.entry, field.label)))
        dialog = Prompt(title, [Field("value", "", self.sheet.value(field), field.kind, hint=hint)], about=about)
        self.app.push_screen(dialog, lambda values: self._set(field, values["value"]) if values else None)

    def action_editor(self) -> None:
        if self.sheet and self._field and (field := self.sheet.written(self._field)):
            before = self.sheet.value(field)
            try:
                self._set(field, editor.edit(self.app, before) + before[len(before.rstrip("\n")) :])
            except InputError as error:
                self.notify(str(error), severity="error")


class _Keys(Widget):
    ALLOW_SELECT = False
    auto_links = reactive(False)  # or what can be clicked would lose its colours
    hints: Sequence[Text] = ()
    brief: Sequence[Text] = ()  # for where the hints would take too many lines

    def lines(self, width: int) -> list[Text]:
        whole = styles.flowed(self.hints, width)
        return styles.flowed(self.brief, width) if len(whole) > 1 + (width > 100) and self.brief else whole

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
        self._all_keys: dict[str, Choice] = {}

    def compose(self) -> ComposeResult:
        yield self.form
        yield self._hints

    def taken(self) -> list[str]:
        """The keys that it shows, which the key bar then leaves out."""
        return [hint.plain.split()[0] for hint in self._hints.hints]

    @property
    def is_up(self) -> bool:
        return bool(self.form.passages)

    def wanted_height(self, width: int, most: int) -> int:
        if not self.is_up:
            return 0
        height = 2 + len(self._hints.lines(width - 4))
        for passage in self.form.passages[:most]:
            height += len(passage.strips(self.app.console, max(width - 4, 1)))
        return height

    def ask(self, question: Question, reserved: Collection[str], give: Callable[[Answer], None]) -> None:
        self._all_keys, self._give = answer_keys(question.options, reserved), give
        self.form.put(question)
        self._draw_keys()

    def turn_to(self, entry: str, *, beside_subject: bool) -> None:
        if sheet := self.form.sheet:
            is_other, sheet.entry, sheet.beside_subject = sheet.entry != entry, entry, beside_subject
            self.form.draw(from_top=is_other and isinstance(sheet, Rulings))
            self._draw_keys()

    def _draw_keys(self) -> None:
        """A key acts on the row that looks selected, so answers about one entry are offered only on it."""
        sheet = self.form.sheet
        assert sheet
        self.keys = {k: o for k, o in self._all_keys.items() if o.key in _ABOUT_THE_RUN or not sheet.is_off_entry}
        more = []
        if sheet.is_off_entry:
            back = untrusted.line(f"back to {sheet.question.entry}")
            more.append(key_hint(key_for(self.screen, "run.back"), back, "screen.back"))
        elif isinstance(sheet, Rulings) and len(sheet.due) > 1:
            more.append(key_hint(key_for(self.screen, "run.next_entry"), "next", "screen.step(1)"))

        def hints(labels: Sequence[str]) -> list[Text]:
            pairs = zip(self.keys, labels, strict=True)
            return [*more, *(key_hint(key, untrusted.line(label), f"screen.answer('{key}')") for key, label in pairs)]

        labels = [option.label for option in self.keys.values()]
        clauses = [re.split("[;:,] ", label)[0] for label in labels]
        self._set_frame(sheet.title, "warn", hints(labels), hints(clauses) if len(set(clauses)) == len(labels) else ())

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
        sheet, give = self.form.sheet, self._give
        if sheet is None or (option := self.keys.get(key)) is None:
            return
        question, changes = sheet.question, sheet.values

        def answer(values: dict[str, str]) -> Answer:
            given = Answer(key=option.key, text=values.get("text", "").strip(), values=changes)
            question.check(given)
            return given

        if not (option.needs or option.prompt):
            give(answer({}))
            return
        label = option.prompt[:1].upper() + option.prompt[1:]
        field = Field("text", label, kind="line" if option.needs == "number" else "text", required=bool(option.needs))
        dialog = Prompt(option.label, [field], about=question.text, check=answer)
        self.app.push_screen(dialog, lambda values: give(answer(values)) if values else None)
