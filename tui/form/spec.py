"""What a form is for: its options, and how their values become a run. The engine is imported only when one starts."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from disputatio.core.base.options import SETTINGS, Option
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.method_spec import MethodSpec

if TYPE_CHECKING:
    from disputatio.core.engine.flow import RunRequest
    from disputatio.core.runs.session import Session

Values = Mapping[str, Any]

SINCE = "since"  # the option by which a method takes over an earlier run's ledger

_FIRST = ("corpus", "charge", "mode", "a", "b")


@dataclass(frozen=True)
class FormSpec:
    title: str
    about: str
    command: tuple[str, ...]  # how the same run starts on the command line
    options: tuple[Option, ...]
    begin: Callable[[Values], "Session"]
    order: Callable[[Values], "RunRequest"] | None = None  # for a dry run
    spec: MethodSpec | None = None  # of a new run

    def is_argument(self, option: Option) -> bool:
        return self.spec is not None and option is self.spec.argument

    def groups(self) -> dict[str, list[Option]]:
        """The few that most runs need come first, under no heading."""
        named = {option.name: option for option in self.options}
        groups = {"": [*filter(self.is_argument, self.options), *(named[name] for name in _FIRST if name in named)]}
        for option in self.options:
            if option not in groups[""]:
                groups.setdefault(getattr(option, "group", "") or "Options", []).append(option)
        return groups

    def command_line(self, values: Values) -> str:
        words, dashed = ["disputatio", *self.command], []
        for option in self.options:
            value = values.get(option.name)
            given = [] if value is None else value if option.repeat else [value]
            items = [str(item).removesuffix(".0") if option.kind == "number" else str(item) for item in given]
            if not self.is_argument(option):
                words += [word for item in items for word in (option.flag, item)[: 1 if option.kind == "flag" else 2]]
            elif any(item.startswith("-") for item in items):
                dashed = ["--", *items]
            else:
                words += items
        return shlex.join([*words, *dashed])


def new_run(
    spec: MethodSpec, title: str, about: str, command: tuple[str, ...], order: Callable[[Values], "RunRequest"]
) -> FormSpec:
    def begin(values: Values) -> "Session":
        from disputatio.core.runs.begin import start

        return start(order(values))

    return FormSpec(title, about, command, spec.options, begin, order, spec)


def method_form(spec: MethodSpec) -> FormSpec:
    def order(values: Values) -> "RunRequest":
        from disputatio.core.engine.flow import RunRequest

        return RunRequest(spec.name, values)

    return new_run(spec, f"new {spec.name}", f"{spec.summary} {spec.fits}", (spec.name,), order)


def again_form(spec: MethodSpec, title: str) -> FormSpec:
    about = f"Review “{title}” again. Its ledger is carried over, and the critic must answer what is still unsettled."
    return replace(method_form(spec), title=f"{spec.name} again", about=about)


def resume_form(folder: RunFolder, title: str) -> FormSpec:
    def begin(values: Values) -> "Session":
        from disputatio.core.runs.begin import resume

        return resume(folder, values)

    about = f"Go on with “{title}”. No finished call is made again, and what you leave empty stays as it was."
    return FormSpec("resume", about, ("resume", folder.id), SETTINGS, begin)
