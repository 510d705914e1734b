"""Results go to stdout, and everything else to stderr. No outside text acts on a terminal or on a CI job."""

import io
import os
import sys
from contextlib import suppress
from typing import Any

from disputatio.core.base.plain import inert, visible
from disputatio.core.errors import InputError

_IN_CI = ("GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION")


class Unwritable(InputError):
    """Standard output takes no more."""


def prepare_streams() -> None:
    """A closed stream gets the null device. Else the next file opened would take its number, and its text."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def result(text: str) -> None:
    exactly(inert(visible(text)).rstrip("\n") + "\n")


def document(data: bytes, form: str) -> None:
    """An export. Where its format can spell a character in two ways, a CI command is spelled so that it is none."""
    text = data.decode(errors="surrogateescape")
    if form in ("json", "jsonl", "github", "sarif"):
        text = inert(text, _in_json)
    elif form == "html":
        text = inert(text, lambda character: f"&#{ord(character)};")
    elif form in ("md", "comment"):
        text = inert(text)
    elif any(map(os.environ.get, _IN_CI)) and inert(text) != text:
        raise InputError(f"This {form} export has text that a CI job's log would obey. Write it to a file with --out.")
    exactly(text.encode(errors="surrogateescape"))


def _in_json(character: str) -> str:
    return f"\\u{ord(character):04x}"


def exactly(text: str | bytes) -> None:
    """Bytes go out as they are, as a patch must, unless a terminal would act on them."""
    try:
        if isinstance(text, bytes) and hasattr(sys.stdout, "buffer") and not sys.stdout.isatty():
            sys.stdout.buffer.write(text)
        else:
            sys.stdout.write(visible(text.decode(errors="replace")) if isinstance(text, bytes) else text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Unwritable(f"Cannot write to the standard output: {error.strerror}.") from None


def result_json(value: Any, *, indent: int | None = 2) -> None:
    import json  # not on the way to `--help`

    exactly(inert(json.dumps(value, indent=indent), _in_json) + "\n")


def tell(text: str) -> None:
    with suppress(OSError):  # with nobody listening, the run still ends properly
        print(inert(visible(text)), file=sys.stderr, flush=True)


def table(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
