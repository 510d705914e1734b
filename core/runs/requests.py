"""From a front end's arguments to an order or a session. The command, the MCP server and the library share it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.core.runs import begin
from disputatio.core.runs.session import Session

Fields = Mapping[str, str] | Sequence[str]  # or as FIELD=VALUE


def plain(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """With strings for paths."""

    def one(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(one, value))
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return {name: one(value) for name, value in arguments.items()}


def request_of(method: str, arguments: Mapping[str, Any], cwd: Path | None = None, **limits: Any) -> RunRequest:
    """Besides the method's options, `text` is a subject that is in no file. `limits` are fields of the request."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. There are: {', '.join(METHODS)}.")
    folder = (cwd or Path.cwd()).absolute()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    values, subject = plain(arguments), METHODS[method].argument
    if subject.kind != "path" or (text := values.pop("text", None)) is None:
        return RunRequest(method, values, folder, **limits)
    if not isinstance(text, str) or not text.strip():
        raise InputError("`text` is empty.")
    paths = subject.checked(values.get(subject.name))
    values[subject.name] = paths if "-" in paths else [*paths, "-"]
    return RunRequest(method, values, folder, {"-": text}, **limits)


def _form(fields: Fields) -> dict[str, str]:
    if isinstance(fields, Mapping):
        return {name: str(value) for name, value in fields.items()}
    pairs = [fields] if isinstance(fields, str) else fields
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--set takes FIELD=VALUE, not {bare[0]!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def resume(
    folder: RunFolder,
    lasting: bool = True,
    /,
    *,
    answer: str | None = None,
    note: str | None = None,
    set: Fields = (),
    reply: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Session:
    if reply is not None and not isinstance(reply, Mapping):
        raise InputError("A reply is one JSON object, in the schema that the run's `question` gives.")
    return begin.resume(
        folder, settings, answer=answer, fields=_form(set), note=note or "", reply=reply, lasting=lasting
    )


def fork(folder: RunFolder, /, *, at: str, note: str | None = None, **settings: Any) -> Session:
    return begin.fork(folder, at, settings, note=note or "")
