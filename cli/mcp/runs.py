"""The MCP tools that start runs, follow them and take them further."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from disputatio.cli.mcp.jobs import Jobs
from disputatio.cli.mcp.pages import Pages
from disputatio.cli.mcp.tool import RUN, Granted, Result, Tell, Tool, require
from disputatio.core.base.options import SETTINGS, Option
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.methods.table import METHODS
from disputatio.core.report import loading
from disputatio.core.report.markdown import report_markdown
from disputatio.core.report.result import result_of
from disputatio.core.runs import begin, requests
from disputatio.core.runs.dry_run import dry_run
from disputatio.core.runs.prepare import prepare
from disputatio.core.runs.reports import report_of
from disputatio.core.runs.session import Session

_FIRST_SCREEN = 1_200  # characters
_WAIT = Option(
    "wait",
    "Seconds to wait for the run to halt. After that it goes on, and the result has the status `running`.",
    "number",
    default=45,  # below the 60 s after which many clients give up
    minimum=0,
)
_TEXT = Option("text", "The subject itself, where it is in no file.")
_DRY_RUN = Option("dry_run", "Call nothing; give the likely cost, and the most that the run could take.", "flag")
_NOTE = Option("note", "A note for all parties; or the text of an answer that needs one.")
_ANSWER = Option("answer", "The key of one of the question's options.")
_SET = Option("set", "Change a field of the question's form.", metavar="FIELD=VALUE", repeat=True)
_REPLY = Option("reply", "One object in the question's `schema`.", "object")
_AT = Option("at", "The first call to make anew, such as lead-r2.")

_AFTER_A_HALT = "It has no outcome. `resume` takes it further, and repeats no finished call."
_YOUR_TURN = "It is your turn. Read `question.prompt`, then call `reply` with an object in `question.schema`."
_NEXT = {
    "running": "It is still going on. Call `status` with this run to wait for it.",
    "waiting": "It waits for the moderator. Put `question` to the user if it is theirs to decide, then call `answer`.",
    "failed": _AFTER_A_HALT,
    "stopped": _AFTER_A_HALT,
    "interrupted": _AFTER_A_HALT,
}


def _standing(folder: RunFolder, latest: str | None, pages: Pages) -> Result:
    view = loading.load(folder)[1]
    result = result_of(view, folder) | {"next": _NEXT.get(view.status)}
    if view.question and view.question.role:  # the report would only repeat the prompt
        return result | {"next": _YOUR_TURN}
    if view.status == "running":
        return result | {"phase": view.phase, "progress": latest}
    text = report_markdown(report_of(view, folder))
    if view.card.name == "debate" and len(text) > _FIRST_SCREEN:  # the rest says what the ledger does
        end = text.rfind("\n", 0, _FIRST_SCREEN) + 1
        return result | {"report_text": text[:end], "pages": {"report_text": pages.keep(text[end:])}}
    return result | {"report_text": text}


class RunTools:
    def __init__(self, jobs: Jobs, granted: Granted, pages: Pages) -> None:
        self._pages = pages
        self._jobs = jobs
        self._granted = granted

    def all(self) -> list[Tool]:
        return [
            *map(self._method, METHODS.values()),
            Tool(
                "status",
                "Wait for a run, and give its result so far: status, outcome, ledger, question and report.",
                (RUN, _WAIT),
                self._status,
                required=("run",),
                only_reads=True,
            ),
            Tool(
                "answer",
                "Answer, as the moderator, the question that a run waits on. The run then goes on.",
                (RUN, _ANSWER, _NOTE, _SET, _WAIT),
                self._resume,
                required=("run", "answer"),
                reaches_out=True,
            ),
            Tool(
                "reply",
                "Speak for the seat `you`, in a run whose `question` has a `role`. Follow its `prompt`. A reply that "
                "breaks the rules is refused with the reason, and the run still waits.",
                (RUN, _REPLY, _WAIT),
                self._resume,
                required=("run", "reply"),
                reaches_out=True,
            ),
            Tool(
                "fork",
                "Start a new run that keeps every step before one call. Seats and limits may be given anew.",
                (RUN, _AT, _NOTE, *SETTINGS, _WAIT),
                self._fork,
                required=("run", "at"),
                reaches_out=True,
            ),
            Tool(
                "resume",
                "Go on with a run that failed, was stopped or was interrupted. Seats and limits may be given anew.",
                (RUN, _NOTE, *SETTINGS, _WAIT),
                self._resume,
                required=("run",),
                reaches_out=True,
            ),
            Tool("stop", "Interrupt a run of this server's. It can be resumed.", (RUN,), self._stop, ("run",)),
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
            reaches_out=True,
        )

    async def _start(self, spec: MethodSpec, values: dict[str, Any], tell: Tell) -> Result:
        wait, is_dry = values.pop("wait"), values.pop("dry_run")
        order = requests.request_of(
            spec.name, values, read_only="write" not in self._granted, may_run="run" in self._granted
        )
        if is_dry:
            facts = await asyncio.to_thread(lambda: dry_run(prepare(order)))
            return facts | {"sections": list(facts["sections"])}  # by name: their text is the caller's own files
        return await self._play(lambda: begin.start(order), wait, tell)

    def _allowed(self, name: str, *, anew: bool = False) -> RunFolder:
        """A run that the user began may do more than this server allows."""
        folder = Store.of().find(name)
        view = loading.load(folder)[1]
        if anew or not view.outcome:
            does = {"write": view.started.writes, "secrets": view.settings.send_secrets}
            needs = {*view.started.grants, *filter(does.get, does)} - {"never"}
            require(sorted(needs), self._granted, f"Run {view.id} would. The user can take it further themselves.")
        return folder

    async def _resume(self, values: dict[str, Any], tell: Tell) -> Result:
        name, wait = values.pop("run"), values.pop("wait")
        return await self._play(
            lambda: requests.resume(self._allowed(name), "dismiss" in self._granted, **values), wait, tell
        )

    async def _fork(self, values: dict[str, Any], tell: Tell) -> Result:
        name, wait = values.pop("run"), values.pop("wait")
        return await self._play(lambda: requests.fork(self._allowed(name, anew=True), **values), wait, tell)

    async def _play(self, session: Callable[[], Session], wait: float, tell: Tell) -> Result:
        folder = await asyncio.to_thread(self._jobs.launch, session)
        return await self._follow(folder, wait, tell, from_start=True)

    async def _follow(self, folder: RunFolder, wait: float, tell: Tell, *, from_start: bool = False) -> Result:
        latest = await self._jobs.follow(folder, wait, tell, from_start=from_start)
        return await asyncio.to_thread(_standing, folder, latest, self._pages)

    async def _status(self, values: dict[str, Any], tell: Tell) -> Result:
        return await self._follow(Store.of().find(values["run"]), values["wait"], tell)

    async def _stop(self, values: dict[str, Any], tell: Tell) -> Result:
        folder = Store.of().find(values["run"])
        self._jobs.interrupt(folder)
        return await self._follow(folder, _WAIT.default, tell)
