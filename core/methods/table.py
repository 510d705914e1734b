"""The methods, in the order in which they are offered. Nothing else imports one."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.methods import advocate, debate, discuss, infer, lift, loop, review

GROUP = "disputatio.methods"

METHODS: dict[str, MethodSpec] = {
    spec.name: spec
    for spec in (review.SPEC, debate.SPEC, discuss.SPEC, advocate.SPEC, lift.SPEC, loop.SPEC, infer.SPEC)
}
UNUSABLE: dict[str, str] = {}  # other packages' methods, and why each could not be added


def _declarations() -> Iterator[bytes]:
    for folder in sys.path:
        with suppress(OSError):
            for name in os.listdir(folder or "."):  # noqa: PTH208
                if name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError), open(f"{folder or '.'}/{name}/entry_points.txt", "rb") as file:  # noqa: PTH123
                        yield file.read()


def _add_installed() -> None:
    # importlib.metadata would add half to the time of `--help`, so it is loaded only if there is something to find.
    if not any(GROUP.encode() in text for text in _declarations()):
        return
    from importlib.metadata import entry_points

    for entry in entry_points(group=GROUP):
        try:
            spec = entry.load()
        except Exception as error:  # another package's fault must not take our own methods with it
            UNUSABLE[entry.name] = f"{entry.value} cannot be loaded ({type(error).__name__}: {error})"
            continue
        if isinstance(spec, MethodSpec) and spec.name == entry.name:
            METHODS.setdefault(entry.name, spec)
        else:
            UNUSABLE[entry.name] = f"{entry.value} is not a MethodSpec of that name"


_add_installed()
