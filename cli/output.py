"""Results go to stdout, and everything else to stderr. No outside text reaches either as an escape sequence."""

import io
import json
import sys
from contextlib import suppress
from typing import Any

from disputatio.core.plain import visible


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def result(text: str) -> None:
    print(visible(text).rstrip("\n"), flush=True)


def result_json(value: Any, *, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent), flush=True)


def tell(text: str) -> None:
    with suppress(OSError):  # with nobody listening, the run still ends properly
        print(visible(text), file=sys.stderr, flush=True)


def table(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
