"""Our own bugs: one line for the user, and the traceback in a log. Both are masked."""

import os
import tempfile
import time
import traceback
from pathlib import Path

from disputatio.core.base import places
from disputatio.core.base.plain import one_line
from disputatio.core.workspace.secrets import masked


def log_crash(error: BaseException) -> str:
    line = f"Disputatio hit a bug of its own ({type(error).__name__}: {one_line(masked(str(error)), 160)})."
    for folder in (places.state_dir() / "logs", Path(tempfile.gettempdir())):
        try:
            prefix = time.strftime("crash-%Y%m%d-%H%M%S-")
            handle, path = tempfile.mkstemp(".log", prefix, places.make_private(folder))
            with os.fdopen(handle, "w", encoding="utf-8", errors="replace") as log:
                log.write(masked("".join(traceback.format_exception(error))))
        except OSError:
            continue
        return f"{line} The log is at {path}"
    return line
