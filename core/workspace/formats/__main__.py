"""A program: reads a PDF or a .docx from stdin, and prints as JSON its Markdown and notes, or the reason for none.

It bounds its own memory and time, in case its parent dies."""

import json
import sys
from collections import Counter
from contextlib import suppress
from importlib import import_module

from disputatio.core.base.plain import counted
from disputatio.core.workspace.formats.markup import CPU_SECONDS, DAMAGED, Refusal, over_limit

MAX_CHARS = 4_000_000
MEMORY_BYTES = 2**30

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": None, "\r": None})


def read(data: bytes, kind: str) -> tuple[str, list[str]]:
    """The text, and the names of what it does not keep. `kind` is `pdf` or `word`."""
    lost = Counter[str]()
    try:
        text: str = import_module(f"{__package__}.{kind}").markdown(data, lost)
    except Refusal:
        raise
    except MemoryError:
        raise over_limit("unpacks to", "what can be read") from None
    except Exception:  # a damaged file can make either library raise anything
        raise Refusal(DAMAGED) from None
    if len(text) > MAX_CHARS:
        raise over_limit("has", f"{MAX_CHARS:,} characters")
    return text.translate(_LIGATURES) + "\n", [counted(times, *what.split("|")) for what, times in (+lost).items()]


if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # the parent's clock remains
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS + 1, CPU_SECONDS + 1))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    try:
        print(json.dumps(read(sys.stdin.buffer.read(), sys.argv[1])))
    except Refusal as refusal:
        print(json.dumps(str(refusal)))
