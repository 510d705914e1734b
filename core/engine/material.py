"""The files that a user names with `--file`: in the prompt where they fit, and otherwise behind the reading tools."""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.calls.prompts import fenced
from disputatio.core.engine.flow import RunRequest
from disputatio.core.errors import InputError
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.workspace.documents import is_document
from disputatio.core.workspace.files import IGNORED, Readable, Workspace

SHOWN_TOKENS = 20_000  # more than this is left to the tools, for roles that have them
_LISTED_FILES = 300


class Material(Stored):
    files: dict[str, str] = {}  # shown whole
    named: tuple[str, ...] = ()  # as the user gave them, for a Workspace
    exclude: tuple[str, ...] = ()
    outline: str = ""  # lists what is not shown
    skipped: dict[str, str] = {}  # path -> reason

    @property
    def section(self) -> str:
        return "\n\n".join(filter(None, [files_section(self.files), self.outline]))

    @property
    def warnings(self) -> list[str]:
        skipped = [f"{path} ({reason})" for path, reason in self.skipped.items()]
        more = f", and {len(skipped) - 10:,} more" if len(skipped) > 10 else ""
        return [f"Not read: {', '.join(skipped[:10])}{more}."] if skipped else []


def files_section(files: Mapping[str, str]) -> str:
    return "".join(f"File: {path}\n{fenced('file', text)}" for path, text in files.items()).rstrip()


def listing(lines: Sequence[str], heading: str) -> str:
    rest = len(lines) - _LISTED_FILES
    more = [f"... and {rest:,} more, which list_files shows."] if rest > 0 else []
    return "\n".join([heading, *lines[:_LISTED_FILES], *more])


def is_folder(name: str, cwd: Path) -> bool:
    path = cwd / name
    return path.is_dir() or (not path.exists() and any((cwd / m).is_dir() for m in glob.glob(name, root_dir=cwd)))  # noqa: PTH207


def read_within(source: Readable, paths: Sequence[str], tokens: int) -> tuple[dict[str, str], list[str]] | None:
    """The texts, and the files that hold none; or None as soon as they pass `tokens`."""
    texts: dict[str, str] = {}
    unread: list[str] = []
    for path, text in source.texts(paths):
        if text is None:
            unread.append(path)
            continue
        texts[path] = text
        if (tokens := tokens - estimate_tokens(text) - 20) < 0:
            return None
    return texts, unread


def gather(named: Sequence[str], cwd: Path, *, whole: int | None = None, exclude: Sequence[str] = ()) -> Material:
    """With `whole`, a limit in tokens, everything is shown or the request is refused."""
    workspace = Workspace(named, cwd, exclude)
    paths = workspace.files()
    for path in workspace.named_files():  # a file named by itself must be readable text
        if not workspace.text(path).strip():
            raise InputError(f"{path} is empty.")
    skipped = {path: reason for path, reason in workspace.skipped.items() if reason != IGNORED}
    read = read_within(workspace, paths, whole or SHOWN_TOKENS)
    if read is None and whole:
        largest = max(paths, key=lambda path: (cwd / path).stat().st_size)
        raise InputError(
            f"The files come to over {whole:,} tokens, the limit for a prompt; the largest is {largest}. "
            "Nothing was cut. Name fewer or smaller files."
        )
    if read is None:
        heading = f"Not shown here; read what you need with the tools ({counted(len(paths), 'file')}):"
        return Material(named=tuple(named), exclude=tuple(exclude), outline=listing(paths, heading), skipped=skipped)
    if named and not any(text.strip() for text in read[0].values()):
        raise InputError(f"There is no text to read in {', '.join(named)}.")
    skipped |= dict.fromkeys(read[1], "not readable text")
    return Material(files=read[0], named=tuple(named), exclude=tuple(exclude), skipped=skipped)


def require_writable(named: Sequence[str], cwd: Path) -> None:
    """For `--write`, before any call."""
    for path in Workspace(named, cwd).named_files():
        if is_document(read_bytes(cwd / path), path):
            raise InputError(f"--write cannot change {path}, a PDF or a Word document. Without it you get a proposal.")


def named_files(request: RunRequest, *, whole: int | None = None) -> Material:
    """`--file`, with any texts that another run or the register handed over."""
    material = gather(request.values["file"], request.cwd, whole=whole)
    handed = {name: text for name, text in request.texts.items() if name != "-"}
    return material.model_copy(update={"files": handed | material.files})


def required_text(request: RunRequest, name: str, example: str) -> str:
    if text := (request.values[name] or "").strip():
        return str(text)
    raise InputError(f'{request.method} needs a {name}, as in: disputatio {request.method} "{example}"')
