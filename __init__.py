"""Chair a structured disagreement between language models.

The names here are public; docs/library.md describes them. Each is loaded when it is first used.
"""

TYPE_CHECKING = False  # `typing` is not worth its import on the way to `--help`
if TYPE_CHECKING:
    import builtins

    from disputatio.core.api import (
        apply,
        aresume,
        arun,
        ask,
        compare,
        dismiss,
        export,
        fork,
        init,
        install,
        load,
        object,
        post,
        profile,
        reopen,
        resume,
        retest,
        review,
        run,
        runs,
        verify,
    )
    from disputatio.core.errors import InputError
    from disputatio.core.evaluation.runner import evaluate
    from disputatio.core.runs.results import Entry, Question, Result

__all__ = [  # noqa: RUF022
    "run", "arun", "resume", "aresume", "fork", "load", "runs",
    "init", "review", "dismiss", "reopen", "object", "post", "install",
    "ask", "compare", "export", "verify", "apply", "profile", "retest", "evaluate",
    "Result", "Entry", "Question", "InputError",
]  # fmt: skip

_HOMES = {"InputError": "errors", "evaluate": "evaluation.runner"} | dict.fromkeys(
    ("Result", "Entry", "Question"), "runs.results"
)


def __getattr__(name: str) -> "builtins.object":
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.core.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
