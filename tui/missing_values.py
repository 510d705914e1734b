"""Asks for what a run still needs before it can begin: parties, or the value of an option."""

from collections.abc import Mapping
from typing import Any

from disputatio.core.base.options import MissingOption
from disputatio.core.errors import InputError
from disputatio.core.runs.seats import NoParties
from disputatio.core.runs.session import Session
from disputatio.tui.shell import Begin, Shell
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.dialogs import Field, Prompt


async def begin_asking(app: Shell, begin: Begin) -> Session | None:
    """Call it in a worker. None if the user backs out."""
    values: dict[str, Any] = {}
    missing: MissingOption | None = None
    while True:
        more: Mapping[str, Any] | None
        try:
            return await in_thread(lambda: begin(values))
        except NoParties:
            from disputatio.tui.setup.screen import SetupScreen

            more = await app.push_screen_wait(SetupScreen())
        except InputError as error:
            missing = error if isinstance(error, MissingOption) else missing
            if missing is None:
                raise
            name, typed = missing.option.name, values.get(missing.option.name, "")
            field = Field(name, missing.option.help, typed, required=True)
            more = await app.push_screen_wait(
                Prompt(f"This run needs {missing.option.flag}", [field], about=str(error))
            )
        if more is None:
            return None
        values.update(more)
