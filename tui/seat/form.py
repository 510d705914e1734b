"""The form of a reply. It is made from the reply's schema, and knows no role."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import PurePath
from typing import Any, ClassVar

from textual import events, work
from textual.binding import BindingType

from disputatio.core.base.plain import counted
from disputatio.core.engine.moderator import number_in
from disputatio.core.errors import InputError
from disputatio.tui import editor
from disputatio.tui.keymap import bind
from disputatio.tui.seat import edits
from disputatio.tui.seat.brief import Brief
from disputatio.tui.seat.drawing import choices_of, form_passages
from disputatio.tui.seat.rows import Path, Row, rows_of, value_at
from disputatio.tui.seat.shape import Shape, fitted
from disputatio.tui.shell import Shell
from disputatio.tui.text import untrusted
from disputatio.tui.widgets.dialogs import Field, Menu, MenuItem, Prompt
from disputatio.tui.widgets.rows import Rows

_EDITS = "edits"


def _parsed(shape: Shape, typed: str) -> Any:
    if not typed.strip():
        return fitted(shape)
    if shape.kind == "text":
        return typed
    number = number_in(typed.strip())
    if shape.whole and not number.is_integer():
        raise InputError("Give a whole number.")
    return int(number) if number.is_integer() else number


class ReplyForm(Rows):
    BINDING_GROUP_TITLE = "Your reply"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "choose", "fill in", "seat.fill", "Write this field, add an item, or show more", show=True),
        bind("right,l", "step(1)", "choose", "seat.next", "Next choice; 1 to 9 choose one and move on", show=True),
        bind("left,h", "step(-1)", "Previous choice", "seat.previous"),
        bind("e", "edit_subject", "edit", "seat.edit", "Edit the subject, which makes the edits", show=True),
        bind("a", "add", "add", "seat.add", "Add an item to this list", show=True),
        bind("d,delete", "remove", "remove", "seat.remove", "Remove this item, or empty it", show=True),
        bind("u", "undo", "undo", "seat.undo", "Take back the last change", show=True),
        bind("ctrl+g", "editor", "Write this field in $VISUAL or $EDITOR", "seat.editor"),
    ]

    app: Shell

    def __init__(
        self, shape: Shape, reply: Any, brief: Brief, files: Mapping[str, str], keep: Callable[[Any], None]
    ) -> None:
        """`keep` is given the reply after each change."""
        super().__init__(id="reply", classes="framed")
        self.shape, self.reply = shape, fitted(shape, reply)
        self.rows: list[Row] = []
        self._brief, self._files, self._keep = brief, files, keep
        self._edits: Path | None = (_EDITS,) if files and _EDITS in shape.fields else None  # if an editor can make them
        self._unfolded: set[Path] = set()
        self._earlier: list[Any] = []

    def on_mount(self) -> None:
        self._draw_form()

    @property
    def row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def _adding(self) -> Row | None:
        """The row that adds to the list that the cursor is in."""
        here = self.row.path if self.row else ()
        adds = (row for row in self.rows if row.kind == "add" and row.shape.item)
        return next((row for row in adds if here[: len(row.path)] == row.path), None)

    def _draw_form(self) -> None:
        passages, stops = form_passages(rows_of(self.shape, self.reply, self._unfolded), self._brief, self._edits)
        self.rows = list(stops.values())
        self.show_rows(passages, list(stops))
        self.post_message(self.Moved(self))
        self.refresh_bindings()

    def action_lines(self, lines: int) -> None:
        """The cursor goes from field to field, and brings the text that heads a field into view with it."""
        row = self.cursor + lines
        if abs(lines) > 1 or not 0 <= row < len(self.stops):
            super().action_lines(lines)
            return
        if lines < 0 and self._starts[head := self.stops[row - 1] + 1 if row else 0] < self.scroll_offset.y:
            self._settle(head, 0)
        self.move_to(row)

    def action_follow(self) -> None:
        super().action_follow()
        self.move_to(self.cursor)

    def go_to(self, path: Path) -> None:
        self.move_to(next((n for n, row in enumerate(self.rows) if row.path[: len(path)] == path), self.cursor))

    def _set(self, path: Path, value: Any) -> None:
        if value_at(self.reply, path) != value:
            self._earlier.append(deepcopy(self.reply))
            value_at(self.reply, path[:-1])[path[-1]] = value
            self._keep(self.reply)
            self._draw_form()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        kind = self.row.shape.kind if self.row and self.row.kind == "field" else None
        allowed = {
            "choose": self.row and kind != "choice",
            "step": kind == "choice",
            "editor": kind == "text",
            "edit_subject": self._edits,
            "remove": self.row and self.row.part and (self.row.started or not self.row.id),
            "add": self._adding is not None,
            "undo": self._earlier,
        }
        return bool(allowed.get(action, True)) and super().check_action(action, parameters)

    def on_key(self, event: events.Key) -> None:
        if (row := self.row) and self.check_action("step", ()):
            numbered = {str(number): choice for number, choice in enumerate(choices_of(row.shape), 1)}
            if event.key in numbered:
                self._set(row.path, numbered[event.key])
            if event.key in numbered or (event.key == "enter" and not row.is_missing):
                event.stop()
                self.action_lines(1)

    def on_paste(self, event: events.Paste) -> None:
        if (row := self.row) and self.check_action("editor", ()):
            self._set(row.path, (row.value or "") + event.text)

    def action_step(self, step: int) -> None:
        if row := self.row:
            choices = choices_of(row.shape)
            at = choices.index(row.value) + step if row.value in choices else 0
            self._set(row.path, choices[at % len(choices)])

    def action_choose(self) -> None:
        match self.row:
            case Row(kind="more") as row:
                self._unfolded.add(row.path)
                self._draw_form()
            case Row(kind="add") as row if row.path == self._edits:
                self.action_edit_subject()
            case Row(kind="add") as row if row.shape.item:
                self.action_add()
            case Row(kind="add") as row:
                self._set(row.path, fitted(row.shape, {}))
                self._begin(row.path)
            case Row(shape=Shape(kind="choice")):
                self.action_step(1)
            case Row() as row:
                self._write(row)

    def action_add(self) -> None:
        if (row := self._adding) and row.shape.item:
            items = row.value or []
            self._set(row.path, [*items, fitted(row.shape.item)])
            self._begin((*row.path, len(items)))

    def _begin(self, path: Path) -> None:
        self.go_to(path)
        if self.row and self.check_action("editor", ()):
            self._write(self.row)

    @work
    async def _write(self, row: Row) -> None:
        value = "" if row.value is None else str(row.value)
        field = Field("value", "", value, "text" if row.shape.kind == "text" else "line", hint=row.shape.about)
        title = row.label if isinstance(row.path[-1], str) else f"{str(row.path[-2]).capitalize()} {row.label}"
        about = self._brief.about(row.id).partition("\n")[0] if row.id else ""
        dialog = Prompt(title, [field], about=about, check=lambda typed: _parsed(row.shape, typed["value"]))
        if typed := await self.app.push_screen_wait(dialog):
            self._set(row.path, _parsed(row.shape, typed["value"]))
            self.action_lines(1)

    def action_editor(self) -> None:
        if row := self.row:
            try:
                self._set(row.path, _parsed(row.shape, editor.edit(self.app, row.value or "")))
            except InputError as error:
                self.app.complain(error)

    def action_remove(self) -> None:
        if not (row := self.row) or not (part := row.part):
            return
        if isinstance(number := part[-1], int):
            items = value_at(self.reply, part[:-1])
            is_due = isinstance(items[number], dict) and row.id and items[number].get("id") == row.id
            kept = [*items[:number], *([{"id": row.id}] if is_due else []), *items[number + 1 :]]
            whole = deepcopy(self.reply)
            value_at(whole, part[:-2])[part[-2]] = kept
            self._set(part[:1], fitted(self.shape, whole)[part[0]])
        else:
            self._set(part, None)
        self.go_to(part)

    def action_undo(self) -> None:
        self.reply = self._earlier.pop()
        self._keep(self.reply)
        self._draw_form()

    @work
    async def action_edit_subject(self) -> None:
        paths = [MenuItem(path, path) for path in self._files]
        path = await self.app.push_screen_wait(Menu("Edit which file?", paths)) if paths[1:] else paths[0].value
        if path is None:
            return
        original, made = self._files[path], self.reply[_EDITS]
        text, used = edits.applied(original, (edit for edit in made if edit["path"] == path or not paths[1:]))
        if (edited := await self._edited(path, text)) is None or edited == text:
            return
        if not original.strip():
            self.app.complain(InputError("An edit needs old text to replace, and this file has none."))
            return
        whose = {"path": path, "objection": (self.row and self.row.id) or None}
        known = {(edit["old"], edit["new"]): edit for edit in used}
        changes = edits.changes(original, edited)
        found = [known.get((old, new)) or {**whose, "old": old, "new": new} for old, new in changes]
        others = [edit for edit in made if edit not in used]
        self._set((_EDITS,), fitted(self.shape.fields[_EDITS], [*others, *found]))
        if not whose["objection"]:
            self.go_to((_EDITS, len(others)))
        self.notify(f"Your reply now has {counted(len(found), 'edit')} to {path}.", timeout=3)

    async def _edited(self, path: str, text: str) -> str | None:
        """In the user's editor, or here if none is set. The line ends at its end stay as they are."""
        body = text.rstrip("\n")
        if editor.is_set():
            try:
                return editor.edit(self.app, text, PurePath(path).suffix or ".md") + text[len(body) :]
            except InputError as error:
                self.app.complain(error)
                return None
        dialog = Prompt(f"{path} (set $EDITOR to use your own)", [Field("text", "", body, "lines")])
        if (typed := await self.app.push_screen_wait(dialog.add_class("tall"))) is None:
            return None
        as_stored = {untrusted.editable(line): line for line in body.split("\n")}
        return "\n".join(as_stored.get(line, line) for line in typed["text"].split("\n")) + text[len(body) :]
