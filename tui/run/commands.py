"""The commands that take a run, as dialogs. Call each in a worker. They raise InputError."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Bullets, Entry, Section
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.options import CORPUS
from disputatio.core.methods.table import METHODS
from disputatio.core.parties.naming import is_person
from disputatio.core.report.markdown import sections_markdown
from disputatio.core.report.run_view import RunView
from disputatio.tui.form.option_field import parsed
from disputatio.tui.form.screen import FormScreen
from disputatio.tui.form.spec import SINCE, again_form
from disputatio.tui.shell import Shell
from disputatio.tui.text import styles
from disputatio.tui.text.blocks import sections_passages
from disputatio.tui.text.passages import gap, paragraphs
from disputatio.tui.threads import in_background, in_thread
from disputatio.tui.widgets.dialogs import Confirm, Field, Menu, MenuItem, Prompt
from disputatio.tui.widgets.reader import Page, PageText, Reader

T = TypeVar("T")

_EXPORT_KEYS = {"json": "o", "sql": "l"}  # where the first letter is taken


def _models(view: RunView) -> dict[str, str]:
    """The seats in which a model sat, by their titles."""
    return {view.seat_title(seat): seat for seat, party in view.settings.seats.items() if not is_person(party)}


def is_possible(command: str, view: RunView) -> bool:
    spec, finished = METHODS.get(view.started.card.name), view.status == "finished"
    needs: dict[str, Callable[[], object]] = {
        "ask": lambda: _models(view),
        "verify": lambda: view.details.get("record"),
        "again": lambda: finished and spec and any(option.name == SINCE for option in spec.options),
        "retest": lambda: finished and any(thread.entry.gauge for thread in view.ledger),
    }
    return command == "export" or (view.status != "running" and bool(needs[command]()))


def _target(typed: dict[str, str]) -> Path:
    try:
        path = Path(typed["path"].strip()).expanduser().absolute()
        if path.is_dir() or not path.parent.is_dir():
            raise InputError("Name a file in a folder that exists.")
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"That is not a usable path: {error}") from None
    return path


def show_sections(app: Shell, title: str, sections: Sequence[Section]) -> None:
    app.push_screen(
        Reader("", [Page(title, lambda: PageText(sections_passages(sections), sections_markdown(sections)))])
    )


@dataclass(frozen=True)
class Commands:
    app: Shell
    folder: RunFolder
    view: RunView
    entry: Entry | None = None  # the one that the user is looking at
    working: Callable[[str], None] = lambda what: None  # shows what is being waited for

    async def export(self) -> None:
        from disputatio.core.runs.export import FORMATS, export_to, formats_for

        items = [MenuItem(f, f, _EXPORT_KEYS.get(f, f[0]), FORMATS[f].about) for f in formats_for(self.view)]
        if (format := await self.app.push_screen_wait(Menu("Export as", items))) is None:
            return
        field = Field("path", "File", f"disputatio-{self.folder.id}{FORMATS[format].suffix}")
        if (typed := await self.app.push_screen_wait(Prompt("Export to", [field], check=_target))) is None:
            return
        path = _target(typed)
        if path.exists() and not await self.app.push_screen_wait(Confirm(f"{path} exists. Replace it?", "Replace")):
            return
        await in_thread(lambda: export_to(path, self.folder, format))
        self.app.notify(f"Exported to {path}")

    async def ask(self) -> None:
        from disputatio.core.runs.followup import ask

        def call(typed: dict[str, str]) -> dict[str, Any]:
            result = asyncio.run(ask(self.folder, typed["question"], seats[typed["seat"]]))
            if result["error"]:
                raise InputError(result["error"]["message"])
            return result

        seats = _models(self.view)
        fields = [
            Field("question", "Question", f"About {self.entry.id}: " if self.entry else "", "text", required=True),
            Field("seat", "To", list(seats)[min(1, len(seats) - 1)], "choice", list(seats)),
        ]
        about = "It is one call. The answer is kept with the run, and changes no outcome."
        about = f"{one_line(self.entry.text, 220)}\n{about}" if self.entry else about
        if result := await self._retried("Ask", fields, about, "Waiting for the answer…", call):
            said = [*paragraphs(result["question"], "bold"), gap(), *paragraphs(result["answer"])]
            page = Page(f"{self.view.seat_title(result['seat'])} answers", lambda: PageText(said, result["answer"]))
            self.app.push_screen(Reader("", [page]))

    async def verify(self) -> None:
        """Under the policy that the run itself had."""
        from disputatio.core.review.records.verify import verify

        found = await in_thread(lambda: verify(self.folder, Path.cwd(), as_recorded=True))
        text = PageText(paragraphs(found.text, styles.GOOD if found.verified else styles.BAD))
        self.app.push_screen(Reader("", [Page("The record, against the files as they are now", lambda: text)]))

    async def again(self) -> None:
        started = self.view.started
        values = {**started.values, SINCE: self.folder.id, "fresh": False}
        spec = METHODS[self.view.details.get("command", started.card.name)]
        self.app.push_screen(FormScreen(again_form(spec, self.view.title), values=values))

    async def retest(self) -> None:
        from disputatio.core.measuring.retest import retest, retest_blocks

        def options(typed: dict[str, str]) -> dict[str, Any]:
            return {option.name: parsed(option, typed[option.name]) for option in CORPUS if option.name in typed}

        def measure(typed: dict[str, str]) -> dict[str, Any]:
            return asyncio.run(retest(self.folder, options(typed), Path.cwd()))

        fields = [
            Field("corpus", "The new data", hint="a file, a folder or a glob", required=True),
            Field("sampling", "Sampling", hint="as in the run"),
        ]
        about = "The run's measures are taken again. No model is called, and nothing is stored."
        if result := await self._retried("Retest", fields, about, "Measuring…", measure):
            warnings = (Bullets(items=tuple(result["warnings"])),) if result["warnings"] else ()
            section = Section(id="retest", title="Then and now", blocks=(*retest_blocks(result), *warnings))
            show_sections(self.app, "Retest", [section])

    async def _retried(
        self, title: str, fields: Sequence[Field], about: str, doing: str, work: Callable[[dict[str, str]], T]
    ) -> T | None:
        """After a failure the dialog comes back with what was typed."""
        while (typed := await self.app.push_screen_wait(Prompt(title, fields, about=about))) is not None:
            self.working(doing)
            try:
                return await in_background(partial(work, typed))
            except InputError as error:
                self.app.complain(error)
                fields = [replace(field, value=typed[field.name]) for field in fields]
            finally:
                self.working("")
        return None
