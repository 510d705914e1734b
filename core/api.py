"""The functions of `import disputatio`. They print nothing, and raise InputError for bad input.

`cwd` is the project's folder, and `store` a folder in which to keep runs apart from the project's own.
"""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.report.result import result_of
from disputatio.core.runs import begin, comparison, followup, history, requests
from disputatio.core.runs import export as exporting
from disputatio.core.runs.callbacks import Callbacks, Moderate, OnEvent
from disputatio.core.runs.dry_run import dry_run as facts_of
from disputatio.core.runs.prepare import prepare
from disputatio.core.runs.results import Result
from disputatio.core.runs.session import Session
from disputatio.core.runs.threads import SessionThread

Folder = str | os.PathLike[str]


class Where(TypedDict, total=False):
    cwd: Folder | None
    store: Folder | None


def _cwd(cwd: Folder | None) -> Path:
    return Path(cwd or ".").absolute()


def _store(cwd: Folder | None = None, store: Folder | None = None) -> Store:
    return Store(Path(store).absolute()) if store else Store.of(_cwd(cwd))


def _find(run: "str | Result", cwd: Folder | None = None, store: Folder | None = None) -> RunFolder:
    return RunFolder(Path(run.dir)) if isinstance(run, Result) else _store(cwd, store).find(run)


def _result(session: Session, callbacks: Callbacks) -> Result:
    callbacks.raise_any()
    return Result(**result_of(session.view, session.folder))


def _play(session: Session, on_event: OnEvent | None, moderator: Moderate | None) -> Result:
    callbacks = Callbacks(session, on_event, moderator)
    SessionThread(session, callbacks, callbacks.moderator).play()
    return _result(session, callbacks)


def _release(opening: "asyncio.Future[Session]") -> None:
    if not opening.cancelled() and not opening.exception():
        opening.result().close()


async def _aplay(open_session: Callable[[], Session], on_event: OnEvent | None, moderator: Moderate | None) -> Result:
    opening = asyncio.ensure_future(asyncio.to_thread(open_session))
    try:
        session = await asyncio.shield(opening)
    except asyncio.CancelledError:
        opening.add_done_callback(_release)
        raise
    callbacks = Callbacks(session, on_event, moderator)
    await session.run(callbacks, callbacks.moderator)
    if (task := asyncio.current_task()) and task.cancelling():  # the run took it as an interruption
        raise asyncio.CancelledError
    return _result(session, callbacks)


@overload
def run(method: str, /, *, dry_run: Literal[True], **arguments: Any) -> dict[str, Any]: ...
@overload
def run(
    method: str, /, *, on_event: OnEvent | None = None, moderator: Moderate | None = None, **arguments: Any
) -> Result: ...
def run(
    method: str,
    /,
    *,
    on_event: OnEvent | None = None,
    moderator: Moderate | None = None,
    cwd: Folder | None = None,
    store: Folder | None = None,
    dry_run: bool = False,
    **arguments: Any,
) -> Result | dict[str, Any]:
    """Run a method to its next ending. A run that fails or waits is a result too."""
    order = requests.request_of(method, arguments, _cwd(cwd), store=_store(cwd, store))
    if dry_run:
        return facts_of(prepare(order))
    return _play(begin.start(order), on_event, moderator)


def review(**arguments: Any) -> Result:
    """`run("review", ...)`: review this branch."""
    result: Result = run("review", **arguments)
    return result


async def arun(
    method: str,
    /,
    *,
    on_event: OnEvent | None = None,
    moderator: Moderate | None = None,
    cwd: Folder | None = None,
    store: Folder | None = None,
    **arguments: Any,
) -> Result:
    """`run`, in a running loop. Cancelling it interrupts the run, which can be resumed."""
    order = requests.request_of(method, arguments, _cwd(cwd), store=_store(cwd, store))
    return await _aplay(lambda: begin.start(order), on_event, moderator)


def resume(
    run: "str | Result",
    /,
    *,
    on_event: OnEvent | None = None,
    moderator: Moderate | None = None,
    cwd: Folder | None = None,
    store: Folder | None = None,
    **arguments: Any,
) -> Result:
    """Go on from where a run halted, with an `answer` (and its `note` or `set`), a `reply`, or settings given anew."""
    return _play(requests.resume(_find(run, cwd, store), **arguments), on_event, moderator)


async def aresume(
    run: "str | Result",
    /,
    *,
    on_event: OnEvent | None = None,
    moderator: Moderate | None = None,
    cwd: Folder | None = None,
    store: Folder | None = None,
    **arguments: Any,
) -> Result:
    """`resume`, in a running loop."""
    folder = _find(run, cwd, store)
    return await _aplay(lambda: requests.resume(folder, **arguments), on_event, moderator)


def fork(
    run: "str | Result",
    /,
    *,
    at: str,
    on_event: OnEvent | None = None,
    moderator: Moderate | None = None,
    cwd: Folder | None = None,
    store: Folder | None = None,
    **arguments: Any,
) -> Result:
    """Start a new run that keeps every step before the call of the role `at`."""
    return _play(requests.fork(_find(run, cwd, store), at=at, **arguments), on_event, moderator)


def load(run: "str | Result", /, **where: Unpack[Where]) -> Result:
    """A stored run as it now stands, by its id, either end of that, or "last"."""
    return Result(**history.result(_find(run, **where)))


def runs(*, search: str = "", limit: int | None = history.PAGE, **where: Unpack[Where]) -> list[Result]:
    """Newest first. One that cannot be read is left out."""
    return [Result(**result) for result in history.listing(_store(**where), limit, search).results]


def ask(run: "str | Result", question: str, /, *, seat: str | None = None, **where: Unpack[Where]) -> dict[str, Any]:
    """Put one question to a party of a run. If the call fails, `answer` is None and `error` says why."""
    return in_own_loop(followup.ask(_find(run, **where), question, seat))


def compare(first: "str | Result", second: "str | Result", /, **where: Unpack[Where]) -> dict[str, Any]:
    return comparison.compare(_find(first, **where), _find(second, **where))


def export(run: "str | Result", format: str = "md", /, **where: Unpack[Where]) -> str:
    return exporting.export(_find(run, **where), format)


def verify(
    record: "Folder | Result",
    /,
    *,
    tolerate: str | None = None,
    require_proof: bool = False,
    paths: Sequence[str] = (),
    exclude: Sequence[str] = (),
    base: str | None = None,
    cwd: Folder | None = None,
) -> dict[str, Any]:
    """`record` is a binding run, or the file of its record."""
    from disputatio.core.review.records.verify import verify

    target = _find(record) if isinstance(record, Result) else os.fspath(record)
    return verify(
        target, _cwd(cwd), tolerate=tolerate, require_proof=require_proof, paths=paths, exclude=exclude, base=base
    ).to_json()


def apply(
    run: "str | Result",
    /,
    ids: Sequence[str] = (),
    *,
    check: bool = False,
    with_proofs: bool = False,
    encoding: str | None = None,
    **where: Unpack[Where],
) -> dict[str, Any]:
    from disputatio.core.runs import deciding

    folder, flags = _find(run, **where), {"check": check, "with_proofs": with_proofs, "is_last": run == "last"}
    cwd = _cwd(where.get("cwd"))
    return deciding.apply(folder, cwd, _ids(ids), front="library", encoding=encoding, **flags).to_json()


def _ids(ids: str | Sequence[str]) -> Sequence[str]:
    return [ids] if isinstance(ids, str) else ids


def dismiss(
    run: "str | Result", ids: str | Sequence[str], /, *, why: str, share: bool = False, **where: Unpack[Where]
) -> dict[str, Any]:
    """Close findings. Later reviews remember that, while the quoted lines are unchanged."""
    from disputatio.core.runs import deciding

    return deciding.dismiss(_find(run, **where), _cwd(where.get("cwd")), _ids(ids), why, share=share, front="library")


def reopen(run: "str | Result", ids: str | Sequence[str], /, **where: Unpack[Where]) -> dict[str, Any]:
    from disputatio.core.runs import deciding

    return deciding.reopen(_find(run, **where), _cwd(where.get("cwd")), _ids(ids), front="library")


def object(
    run: "str | Result", text: str, /, *, at: str | None = None, severity: str = "medium", **where: Unpack[Where]
) -> dict[str, Any]:
    """Add a finding of your own. `at` is PATH:LINE."""
    from disputatio.core.runs import deciding

    return deciding.object(_find(run, **where), _cwd(where.get("cwd")), text, at or "", severity, front="library")


def init(*, check: str | Sequence[str] = (), cwd: Folder | None = None) -> dict[str, Any]:
    from disputatio.core.runs.init import init

    return in_own_loop(init(_cwd(cwd), [check] if isinstance(check, str) else check)).to_json()


def post(
    run: "str | Result", /, *, pr: int | str | None = None, dry_run: bool = False, **where: Unpack[Where]
) -> dict[str, Any]:
    """Post a review on its GitHub pull request. Posting again adds no duplicate."""
    from disputatio.core.hosting.posting import post

    return post(
        _find(run, **where), _cwd(where.get("cwd")), None if pr is None else str(pr), dry_run=dry_run
    ).model_dump()


def install(target: str, /, *, user: bool = False, remove: bool = False, cwd: Folder | None = None) -> dict[str, Any]:
    """Write or remove the skill for "claude" or "codex", or the hook "pre-push"."""
    from disputatio.core.runs.install import install

    return install(target, _cwd(cwd), user=user, remove=remove)


def profile(paths: Folder | Sequence[Folder], /, *, cwd: Folder | None = None, **reading: Any) -> dict[str, Any]:
    from disputatio.core.measuring.profile import profile, profile_json

    named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    return profile_json(in_own_loop(profile(named, _cwd(cwd), reading)))


def retest(
    run: "str | Result", /, *, cwd: Folder | None = None, store: Folder | None = None, **options: Any
) -> dict[str, Any]:
    from disputatio.core.measuring.retest import retest

    return in_own_loop(retest(_find(run, cwd, store), requests.plain(options), _cwd(cwd)))
