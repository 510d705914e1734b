"""The form from which a run starts, made from its options."""

import asyncio
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import Screen
from textual.widgets import Static, TextArea

from disputatio.core.base.options import MissingOption, Option
from disputatio.core.corpus.options import READING
from disputatio.core.errors import InputError
from disputatio.tui import editor
from disputatio.tui.form.option_field import OptionField, as_typed
from disputatio.tui.form.picker import FilePicker
from disputatio.tui.form.spec import FormSpec, Values
from disputatio.tui.keymap import bind
from disputatio.tui.shell import Shell
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage
from disputatio.tui.threads import in_background
from disputatio.tui.widgets.dialogs import Confirm
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.reader import Page, PageText, Reader
from disputatio.tui.widgets.title_bar import StyledText, TitleBar

if TYPE_CHECKING:
    from disputatio.core.runs.session import Session


def _usual() -> dict[str, Any]:
    """What the config and the keys at hand give to fields that are left empty."""
    from disputatio.core.base.config import load_config
    from disputatio.core.parties.default_seats import default_seats

    with suppress(InputError):  # starting reports it
        config = load_config()
        a, b = default_seats(config)
        return dict(config) | {"a": a, "b": " ".join(b)}
    return {}


class FormScreen(Screen[None]):
    HELP = """Each field is an option of the command at the foot of the screen. One that you leave empty keeps its
    default. In a field for paths, Tab completes a name. A dry run shows what would be sent and the most
    that it could cost, and calls nothing."""
    BINDING_GROUP_TITLE = "The form"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "more", "more", priority=True, id="form.more", tooltip="Show or hide the other options"),
        Binding("enter,ctrl+s", "start", "start", priority=True, id="form.start", tooltip="Start the run"),
        bind("ctrl+o", "browse", "browse", "form.browse", "Pick files or folders for this field", show=True),
        bind("ctrl+r", "dry_run", "dry run", "form.dry_run", "Show what would be sent, and the most cost", show=True),
        bind("ctrl+l", "profile", "profile", "form.profile", "Show the corpus's tables and columns", show=True),
        bind("escape", "dismiss", "back", "form.back", "Go back; what you typed is kept", show=True),
        Binding("tab", "field(1)", "next", id="form.next", tooltip="Complete the path, or go to the next field"),
        bind("shift+tab", "field(-1)", "Previous field", "form.previous"),
        Binding("down", "arrow(1)", "Field below", show=False, priority=True, id="form.down"),
        Binding("up", "arrow(-1)", "Field above", show=False, priority=True, id="form.up"),
        bind("ctrl+g", "editor", "editor", "form.editor", "Write this field in $VISUAL or $EDITOR", show=True),
        bind("f2", "copy", "copy command", "form.copy", "Copy the same run as a command", show=True),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
    DEFAULT_CSS = """
    FormScreen {
        & > Static, & > StyledText { padding: 0 2; }
        #about { max-height: 3; }
        /* Not `.framed`, whose :focus-within would restyle every field at each Tab. */
        #fields { height: 1fr; padding-left: 1; border: round $primary; }
        #fields .group { margin-top: 1; padding-left: 2; text-style: bold; }
        #more { margin-top: 1; padding-left: 2; color: $primary; }
        #more:focus { background: $selection; text-style: bold; }
        #rest { height: auto; display: none; }
        #note { min-height: 2; max-height: 8; }
        #command { height: 1; color: $muted; text-wrap: nowrap; text-overflow: ellipsis; }
        OptionField { padding-right: 1; }
        &.wide OptionField > .help { display: block; }
    }
    """

    app: Shell

    def __init__(self, form_spec: FormSpec, draft: dict[str, str] | None = None, values: Values | None = None) -> None:
        """`draft` holds what was typed, and is kept up to date for the next time. `values` fill it in to begin with."""
        super().__init__()
        self._form_spec = form_spec
        self._draft = {} if draft is None else draft
        if values:
            self._draft |= {
                one.name: as_typed(one, values[one.name]) for one in form_spec.options if one.name in values
            }
        self._fields: dict[str, OptionField] = {}
        self._frame = VerticalScroll(id="fields", can_focus=False)
        self._more, self._rest = Static(id="more"), Vertical(id="rest")
        self._more.can_focus = True
        self._note = StyledText("note")
        self._command = Static(id="command")
        self._problem = ""
        self._began = False

    def compose(self) -> ComposeResult:
        yield TitleBar(self._form_spec.title)
        yield Static(untrusted.text(self._form_spec.about), id="about")
        groups = self._form_spec.groups()
        with self._frame:
            yield from map(self._new_field, groups.pop(""))
            yield self._more
            with self._rest:
                for title, options in groups.items():
                    yield Static(title, classes="group")
                    yield from map(self._new_field, options)
        yield self._note
        yield self._command
        yield KeyBar()

    def _new_field(self, option: Option) -> OptionField:
        prose = option.kind == "text" and (self._form_spec.is_argument(option) or option.metavar == "TEXT")
        self._fields[option.name] = OptionField(option, self._draft.get(option.name, ""), prose=prose)
        return self._fields[option.name]

    def action_more(self, shown: bool | None = None) -> None:
        self._rest.display = not self._rest.display if shown is None else shown
        count = len(self._rest.query(OptionField))
        self._more.update("▾ More" if self._rest.display else f"▸ More: {count} other options")

    def on_mount(self) -> None:
        self.action_more(False)
        self._show_command()
        if spec := self._form_spec.spec:
            self._fields["max_rounds"].hint(spec.rounds)
            self._show_defaults()

    @work
    async def _show_defaults(self) -> None:
        for name, default in (await in_background(_usual)).items():
            if default and name in self._fields:
                self._fields[name].hint(default)

    def on_screen_resume(self) -> None:
        if self._began and self.app.screen is self:  # back from the run
            self.dismiss()
        elif not self._problem:
            self._show_help()

    @property
    def _field(self) -> OptionField | None:
        return next((field for field in self._fields.values() if field.entry is self.focused), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        area = self.focused if isinstance(self.focused, TextArea) else None
        if action == "arrow" and area:
            at_edge = (
                area.navigator.is_last_wrapped_line if parameters == (1,) else area.navigator.is_first_wrapped_line
            )
            return at_edge(area.cursor_location)
        browses = self._field is not None and self._field.option.kind == "path"
        allowed = {
            "more": self.focused is self._more,
            "browse": browses,
            "editor": area is not None,
            "dry_run": self._form_spec.order is not None,
            "profile": "corpus" in self._fields and bool(self._fields["corpus"].typed.strip()),
        }
        return allowed.get(action, True)

    def on_descendant_focus(self) -> None:
        if self._field is next(iter(self._fields.values())):
            self._frame.scroll_home(animate=False)
        if not self._problem:
            self._show_help()

    def on_option_field_changed(self) -> None:
        typed = {name: field.typed for name, field in self._fields.items()}
        if typed != self._draft:
            self._draft.update(typed)
            self._show_help()
            self._show_command()
            self.refresh_bindings()

    def _show_help(self) -> None:
        self._problem = ""
        self.query(".wrong").remove_class("wrong")
        self._note.show(self._field.about if self._field else Text())

    def _show_command(self) -> None:
        values = {}
        for name, field in self._fields.items():
            with suppress(InputError):  # half typed
                values[name] = field.value
        self._command.update(untrusted.line(f"$ {self._form_spec.command_line(values)}"))

    def _values(self) -> Values | None:
        values = {}
        for name, field in self._fields.items():
            try:
                values[name] = field.value
            except InputError as error:
                self._refuse(error, field)
                return None
        return {name: value for name, value in values.items() if value is not None}

    def _refuse(self, error: InputError, field: OptionField | None = None) -> None:
        self._show_help()
        self._problem = str(error)
        self._draft.update({name: field.typed for name, field in self._fields.items()})
        if isinstance(missing := error.__cause__ or error, MissingOption):
            field = self._fields.get(missing.option.name)
        if field := field or self._blamed(self._problem):
            field.add_class("wrong")
            self.action_more(self._rest.display or field.parent is self._rest)
            self.set_focus(field.entry)
        self._note.show(untrusted.text(f"✗ {error}", styles.BAD))

    def _blamed(self, problem: str) -> OptionField | None:
        """Of the fields that were filled in, the one whose flag or value the message names first."""
        places = {}
        for field in self._fields.values():
            if (value := field.value) is not None:
                words = [word for word in (value if isinstance(value, list) else [value]) if isinstance(word, str)]
                words += [part for word in words if field.option.repeat for part in word.split("=") if part]
                named = "|".join(map(re.escape, [field.option.flag, *words]))
                if found := re.search(rf"(?<![\w-])({named})(?![\w-])", problem):
                    places[field] = found.start()
        return min(places, key=places.__getitem__, default=None)

    def action_field(self, step: int) -> None:
        if not (step > 0 and self._field and self._field.complete()):
            self.action_arrow(step)

    def action_arrow(self, step: int) -> None:
        self.focus_next() if step > 0 else self.focus_previous()

    @work(exclusive=True, group="start")
    async def action_start(self) -> None:
        if (values := self._values()) is None:
            return
        if self.app.live and self.app.live.thread.running and not self._began:
            question = "Another run is going on here. Interrupt it? Its finished steps are kept for a resume."
            if not await self.app.push_screen_wait(Confirm(question, "Start")):
                return

        def begin(seats: Mapping[str, Any]) -> "Session":
            try:
                session = self._form_spec.begin({**values, **seats})
            except MissingOption as missing:  # the console would ask in a dialog, but the form has a field for it
                raise InputError(str(missing)) from missing
            self._began = True
            return session

        self._show_help()
        self._note.show(Text("◐ Reading the material and seating the parties…", styles.ACCENT))
        self.app.open_run(begin, self._refuse)

    def action_dry_run(self) -> None:
        if (values := self._values()) is None or (order := self._form_spec.order) is None:
            return

        def passages() -> list[Passage]:
            from disputatio.core.runs.dry_run import dry_run, dry_run_sections
            from disputatio.core.runs.prepare import prepare
            from disputatio.tui.text.blocks import sections_passages

            likely, *sent, most = dry_run_sections(dry_run(prepare(order(values))))
            return sections_passages([likely, most, *sent])

        self._look("Dry run", "Working out what would be sent", passages)

    def action_profile(self) -> None:
        if (values := self._values()) is None:
            return

        def passages() -> list[Passage]:
            from disputatio.core.measuring.profile import profile
            from disputatio.core.measuring.profile_blocks import profile_blocks
            from disputatio.tui.text.blocks import blocks_passages

            reading = {option.name: values.get(option.name) for option in READING}
            account = asyncio.run(profile(values["corpus"], Path.cwd(), reading))
            return blocks_passages(profile_blocks(account, whole=True))

        self._look("Profile", "Reading the corpus", passages)

    @work(exclusive=True, group="look")
    async def _look(self, title: str, doing: str, passages: Callable[[], list[Passage]]) -> None:
        self._show_help()
        self._note.show(styles.status(f"{doing}…", "pending"))
        try:
            shown = await in_background(passages)
        except InputError as error:
            self._refuse(error)
        else:
            if self.is_active:
                self._show_help()
                self.app.push_screen(Reader("", [Page(title, lambda: PageText(shown))]))

    def action_browse(self) -> None:
        if field := self._field:
            self.app.push_screen(
                FilePicker(field.option.repeat), lambda paths: field.add_paths(paths) if paths else None
            )

    def action_editor(self) -> None:
        if isinstance(area := self.focused, TextArea):
            try:
                area.text = untrusted.editable(editor.edit(self.app, area.text))
            except InputError as error:
                self._refuse(error, self._field)

    def action_copy(self) -> None:
        if (values := self._values()) is not None:
            self.app.copy(self._form_spec.command_line(values), "the command")
