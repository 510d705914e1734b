"""Saving a run as one document."""

from pathlib import Path
from typing import TYPE_CHECKING

from disputatio.core.errors import InputError
from disputatio.tui.shell import Shell
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.dialogs import Confirm, Field, Menu, MenuItem, Prompt

if TYPE_CHECKING:
    from disputatio.core.run.journal.store import RunFolder

_FORMATS = (
    MenuItem("md", "Markdown", "m", "the report"),
    MenuItem("html", "HTML", "h", "one page for a colleague, with nothing to load"),
    MenuItem("json", "JSON", "o", "the result and every event"),
)


async def export_run(app: Shell, folder: "RunFolder") -> None:
    """Call it in a worker."""
    from disputatio.core.launch.export import export_to

    if (format := await app.push_screen_wait(Menu("Export as", _FORMATS))) is None:
        return

    def target(values: dict[str, str]) -> Path:
        try:
            path = Path(values["path"].strip()).expanduser().absolute()
            if path.is_dir() or not path.parent.is_dir():
                raise InputError("Name a file in a folder that exists.")
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"That is not a usable path: {error}") from None
        return path

    field = Field("path", "File", f"disputatio-{folder.id}.{format}")
    if (values := await app.push_screen_wait(Prompt("Export to", [field], check=target))) is None:
        return
    path = target(values)
    if path.exists() and not await app.push_screen_wait(Confirm(f"{path} exists. Replace it?", "Replace")):
        return
    try:
        await in_thread(lambda: export_to(path, folder, format))
    except InputError as error:
        app.complain(error)
    else:
        app.notify(f"Exported to {path}")
