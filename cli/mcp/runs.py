"""The MCP tools that start runs, follow them and take them further."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from disputatio.cli.mcp.jobs import Jobs
from disputatio.cli.mcp.tool import WRITE_FLAG, Result, Tell, Tool
from disputatio.core.errors import InputError
from disputatio.core.launch import begin, history
from disputatio.core.launch.dry_run import dry_run
from disputatio.core.launch.prepare import prepare
from disputatio.core.launch.session import Session
from disputatio.core.method_spec import MethodSpec
from disputatio.core.methods.table import METHODS
from disputatio.core.options import SETTINGS, Option
from disputatio.core.run.flow import Order
from disputatio.core.run.journal.store import RunFolder, Store
from disputatio.core.views.markdown import report_markdown
from disputatio.core.views.report import report_of
from disputatio.core.views.result import result_of

LONGEST_REPORT = 30_000  # characters; clients refuse or cut a long result
_WAIT = Option(
    "wait",
    "Seconds to wait for the run to halt. After that it goes on, and the result has the status `running`.",
    "number",
    default=45,  # below the 60 s after which many clients give up
    minimum=0,
)
_RUN = Option("run", "A run's id, a unique prefix of one, or `last`.")
_TEXT = Option("text", "The subject itself, where it is in no file.")
_DRY_RUN = Option(
    "dry_run", "Call nothing; give the seats, and the most calls and cost that the run could take.", "flag"
)
_NOTE = Option("note", "A note for all parties; or the text of an answer that needs one.")
_ANSWER = Option("answer", "The key of one of the question's options.")
_SET = Option("set", "Change a field of the question's form.", metavar="FIELD=VALUE", repeat=True)
_LIMIT = Option("limit", "How many of the newest.", "int", default=20, minimum=1)
_LISTED = ("run", "method", "title", "started_at", "status", "outcome", "headline")

_AFTER_A_HALT = "It has no outcome. `resume` takes it further, and repeats no finished call."
_NEXT = {
    "running": "It is still going on. Call `status` with this run to wait for it.",
    "waiting": "It waits for the moderator. Put `question` to the user if it is theirs to decide, then call `answer`.",
    "failed": _AFTER_A_HALT,
    "stopped": _AFTER_A_HALT,
    "interrupted": _AFTER_A_HALT,
}


def _standing(folder: RunFolder, latest: str | None) -> Result:
    view = history.load(folder)[1]
    result = result_of(view, folder) | {"next": _NEXT.get(view.status)}
    if view.status == "running":
        return result | {"phase": view.phase, "progress": latest}
    text = report_markdown(report_of(view, folder))
    if len(text) > LONGEST_REPORT:
        text = f"{text[:LONGEST_REPORT]}\n\n[Cut here. The whole report is at {folder.report}]"
    return result | {"report_text": text}


class RunTools:
    def __init__(self, jobs: Jobs, *, allow_write: bool) -> None:
        self._jobs = jobs
        self._allow_write = allow_write

    def all(self) -> list[Tool]:
        return [
            *map(self._method, METHODS.values()),
            Tool(
                "status",
                "Wait for a run, and give its result so far: status, outcome, ledger, question and report.",
                (_RUN, _WAIT),
                self._status,
                required=("run",),
                only_reads=True,
            ),
            Tool(
                "answer",
                "Answer, as the moderator, the question that a run waits on. The run then goes on.",
                (_RUN, _ANSWER, _NOTE, _SET, _WAIT),
                self._resume,
                required=("run", "answer"),
                calls_models=True,
            ),
            Tool(
                "resume",
                "Go on with a run that failed, was stopped or was interrupted. Seats and limits may be given anew.",
                (_RUN, _NOTE, *SETTINGS, _WAIT),
                self._resume,
                required=("run",),
                calls_models=True,
            ),
            Tool("stop", "Interrupt a run of this server's. It can be resumed.", (_RUN,), self._stop, ("run",)),
            Tool("runs", "List this project's runs, newest first.", (_LIMIT,), _runs, only_reads=True),
        ]

    def _method(self, spec: MethodSpec) -> Tool:
        takes_files = spec.argument.kind == "path"
        files = replace(spec.argument, help="The subject's files, relative to the project's folder.")
        subject = (files, _TEXT) if takes_files else (spec.argument,)
        return Tool(
            spec.name,
            f"{spec.summary} {spec.fits} It calls the user's language models, which can take minutes and cost money.",
            (*subject, *spec.options[1:], _DRY_RUN, _WAIT),
            partial(self._start, spec),
            calls_models=True,
        )

    async def _start(self, spec: MethodSpec, values: dict[str, Any], tell: Tell) -> Result:
        wait, is_dry, text = values.pop("wait"), values.pop("dry_run"), values.pop("text", None)
        if text is not None and not text.strip():
            raise InputError("`text` is empty.")
        if text and "-" not in values[spec.argument.name]:
            values[spec.argument.name].append("-")
        order = Order(spec.name, values, texts={"-": text} if text else {}, read_only=not self._allow_write)
        if is_dry:
            facts = await asyncio.to_thread(lambda: dry_run(prepare(order)))
            return facts | {"sections": list(facts["sections"])}  # by name: their text is the caller's own files
        return await self._play(lambda: begin.start(order), wait, tell)

    async def _resume(self, values: dict[str, Any], tell: Tell) -> Result:
        name, wait, note = values.pop("run"), values.pop("wait"), values.pop("note") or ""
        answer, pairs = values.pop("answer", None), values.pop("set", [])
        if bare := [pair for pair in pairs if "=" not in pair]:
            raise InputError(f"`set` takes FIELD=VALUE, not {bare[0]!r}.")

        def resume() -> Session:
            folder = Store.of().find(name)
            view = history.load(folder)[1]
            if view.started.writes and not view.outcome and not self._allow_write:
                raise InputError(f"{WRITE_FLAG} Run {view.id} would. The user can run `disputatio resume {view.id}`.")
            return begin.resume(folder, values, answer=answer, fields=dict(p.split("=", 1) for p in pairs), note=note)

        return await self._play(resume, wait, tell)

    async def _play(self, session: Callable[[], Session], wait: float, tell: Tell) -> Result:
        folder = await asyncio.to_thread(self._jobs.launch, session)
        return await self._follow(folder, wait, tell, from_start=True)

    async def _follow(self, folder: RunFolder, wait: float, tell: Tell, *, from_start: bool = False) -> Result:
        latest = await self._jobs.follow(folder, wait, tell, from_start=from_start)
        return await asyncio.to_thread(_standing, folder, latest)

    async def _status(self, values: dict[str, Any], tell: Tell) -> Result:
        return await self._follow(Store.of().find(values["run"]), values["wait"], tell)

    async def _stop(self, values: dict[str, Any], tell: Tell) -> Result:
        folder = Store.of().find(values["run"])
        self._jobs.interrupt(folder)
        return await self._follow(folder, _WAIT.default, tell)


async def _runs(values: dict[str, Any], tell: Tell) -> Result:
    found = await asyncio.to_thread(history.listing, Store.of(), values["limit"])
    rows = [{key: result[key] for key in _LISTED} for result in found.results]
    return {"runs": rows, "older": found.more, "warnings": found.problems}
