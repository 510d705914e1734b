"""Chair a structured disagreement between language models.

The names here are public; docs/library.md describes them. Each is loaded when it is first used.
"""

TYPE_CHECKING = False  # `typing` is not worth its import on the way to `--help`
if TYPE_CHECKING:
    from disputatio.core.errors import InputError
    from disputatio.core.launch.library import aresume, arun, ask, compare, fork, load, resume, run, runs
    from disputatio.core.launch.results import Entry, Question, Result

__all__ = [
    "Entry",
    "InputError",
    "Question",
    "Result",
    "aresume",
    "arun",
    "ask",
    "compare",
    "fork",
    "load",
    "resume",
    "run",
    "runs",
]


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "errors" if name == "InputError" else "launch.results" if name[0].isupper() else "launch.library"
    return getattr(import_module(f"{__name__}.core.{module}"), name)


def __dir__() -> list[str]:
    return __all__
