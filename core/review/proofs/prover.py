"""Runs the proofs and checks of one debate, and keeps what came of them. The ledger is the debate's."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError

from disputatio.core.base.tools import Tool
from disputatio.core.engine.roles import READING, Role
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.review.proofs import RUN_TOOL, proof_text
from disputatio.core.review.proofs.executor import Executor
from disputatio.core.review.proofs.replies import Proof, Repair
from disputatio.core.review.proofs.results import CheckRun, Ran, Result
from disputatio.core.review.proofs.settings import Proving
from disputatio.core.review.proofs.tool import run_tool
from disputatio.core.review.proofs.trials import Edits, Trials, broken
from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.variants import Variant

T = TypeVar("T")

MOST_CHARACTERS = 40_000  # both parties are shown all of a proof

_TOOLS = (*READING, "read_diff", RUN_TOOL)
REPAIR = Role("critic-proof", "b", Repair, ("objection", "proof"), stable=0, tools=_TOOLS, template="proofs/repair")


class Edit(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def old(self) -> str: ...
    @property
    def new(self) -> str: ...


@dataclass(frozen=True)
class Offer:
    id: str
    proof: Proof
    seat: str  # the critic who brought it
    text: str  # the objection


@dataclass(frozen=True)
class FailedCheck:
    text: str
    result: Result


class Prover:
    """`revision` gives the text of each file that the lead has changed; None where work is judged as submitted.

    `again`, `prove` and `after_edits` return the results that changed.
    """

    def __init__(
        self,
        run: Run,
        proving: Proving,
        *,
        tools: Sequence[Tool] = (),
        revision: Callable[[], Mapping[str, str]] | None = None,
    ) -> None:
        self._run = run
        self._proving = proving
        self._revision = revision
        self._sandbox = run.cleanup.enter_context(Sandbox(proving.sandbox))
        self._executor = Executor(run, self._sandbox, proving.checks)
        self._has_base = proving.sandbox.base is not None
        self.tool = run_tool(self._executor, self._revised, has_base=self._has_base)
        self._tools = [*(tool for tool in tools if tool.name in _TOOLS and tool.name != RUN_TOOL), self.tool]
        self._trials: dict[str, Trials] = {}
        self._checks: list[CheckRun] = []
        self._sound: set[str] = set()  # the checks that have passed on the subject or a revision of it
        self._failing_now: set[str] = set()
        self._edits: dict[str, Edits] = {}  # the lead's latest suggestion for each objection
        self._last_revision: Mapping[str, str] = {}
        self.broken: dict[str, list[str]] = {}  # objection -> the checks that its edits break

    @property
    def results(self) -> dict[str, Result]:
        return {id: trials.result for id, trials in self._trials.items()}

    def section(self, ids: Collection[str] | None = None) -> str:
        results = {id: result for id, result in self.results.items() if ids is None or id in ids}
        breaks = {id: checks for id, checks in self.broken.items() if ids is None or id in ids}
        return proof_text.section(results, self._checks, breaks, required=self._proving.require)

    async def start(self) -> list[FailedCheck]:
        """Call it before any party is asked. It raises InputError where the set-up could show nothing."""
        with self._run.scope("checks"):
            await self._executor.prepare()
            on_subject = await self._executor.checks("subject", Variant())
            self._keep_checks(on_subject)
            for check in on_subject:
                self._run.say(proof_text.check_line(check))
            failed = {str(number): check for number, check in enumerate(on_subject, 1) if not check.passed}
            results = await self._each(failed, lambda number: self._examine(failed[number]))
        for result in results:
            self._checks += [CheckRun(command=result.command, **run.model_dump()) for run in result.runs[1:]]
        self._publish()
        return [FailedCheck(proof_text.failed_check(result), result) for result in results]

    async def _examine(self, check: CheckRun) -> Result:
        ran = Ran(**check.model_dump(include=set(Ran.model_fields)))
        trials = Trials(self._executor, "the check", Result(command=check.command, check=True).with_run(ran))
        if self._has_base and ran.problem:
            on_base = await self._executor.once(trials.id, check.command, "base", Variant(base=True))
            trials.result = trials.result.with_run(on_base)
        elif self._has_base:
            await trials.against("base", Variant(base=True))
        telling = next((run for run in trials.result.runs if run.on == "base"), ran)
        if not telling.passed and (self._has_base or ran.problem):
            raise InputError(proof_text.useless_check(check.command, telling, self._sandbox.missed_in(telling.output)))
        return trials.result

    def warn_if_nothing_passed(self, unproved: Collection[str]) -> None:
        """Where no test can run, say for want of a dependency, every proof fails and none is proved."""
        failing = [id for id, result in self.results.items() if id in unproved and result.status == "failing"]
        runs = (*self._checks, *(run for result in self.results.values() for run in result.runs))
        if failing and not any(run.passed for run in runs):
            self._run.warn(
                f"The proof of {', '.join(failing)} fails, but no proof or check has passed in the sandbox, so it may "
                "be that no test can run there. Read its output, and give --check to find out before any call."
            )

    def attach(self, id: str, result: Result) -> None:
        """Name the objection that stands for a failed check."""
        self._trials[id] = Trials(self._executor, id, result)
        self._publish()

    async def again(self, earlier: Mapping[str, Any]) -> dict[str, Result]:
        """Run the proofs of an earlier run on this subject. `earlier` holds each one's JSON, or None."""
        try:
            results = {id: Result.model_validate(proof) for id, proof in earlier.items() if proof}
        except ValidationError as error:
            raise InputError(f"A proof of the earlier run cannot be read: {error.errors()[0]['msg']}.") from None

        async def one(id: str) -> list[CheckRun]:
            old = results[id]
            afresh = Result(command=old.command, files=old.files, fix=old.fix)
            trials = self._trials[id]
            if old.blocks:
                await trials.try_revision({})
                return []
            trials.result = afresh
            return await self._first(trials)

        self._trials |= {id: Trials(self._executor, id, result, carried=True) for id, result in results.items()}
        await self._try_each(results, one)
        return {id: self._trials[id].result for id in results}

    async def prove(self, offers: Iterable[Offer]) -> dict[str, Result]:
        """What is proved stays proved. Of two proofs for one objection, the first is taken."""
        known = self.results
        taken: dict[str, Offer] = {}
        for offer in offers:
            if not (offer.id in known and known[offer.id].blocks):
                taken.setdefault(offer.id, offer)
        self._trials |= {id: self._trials_of(offer.id, offer.proof) for id, offer in taken.items()}

        async def one(id: str) -> list[CheckRun]:
            checks = await self._first(self._trials[id])
            if self._trials[id].result.status == "error" and (better := await self._hand_back(taken[id])):
                self._trials[id] = self._trials_of(id, better)
                checks += await self._first(self._trials[id])
            return checks

        await self._try_each(taken, one)
        return {id: self._trials[id].result for id in taken}

    def _trials_of(self, id: str, proof: Proof) -> Trials:
        result = Result(command=proof.command, files=tuple(proof.files), fix=tuple(proof.fix))
        return Trials(self._executor, id, result, self._revised())

    async def _first(self, trials: Trials) -> list[CheckRun]:
        result = trials.result
        if len(result.model_dump_json(include={"command", "files", "fix"})) > MOST_CHARACTERS:
            refused = f"it is over {MOST_CHARACTERS:,} characters long"
            trials.result = Result(command=result.command[:200], refused=refused)
            return []
        edits = () if trials.id in self.broken else self._edits.get(trials.id, ())
        return await trials.first(sound=self._sound - self._failing_now, edits=edits, has_base=self._has_base)

    async def _hand_back(self, offer: Offer) -> Proof | None:
        sections = {"objection": offer.text, "proof": proof_text.in_full(offer.id, self._trials[offer.id].result)}
        facts = {"has_base": self._has_base}
        return (await self._run.ask(REPAIR, sections, seat=offer.seat, facts=facts, tools=self._tools)).proof

    async def after_edits(self, edits: Mapping[str, Sequence[Edit]], unsettled: Collection[str]) -> dict[str, Result]:
        """After the lead's turn. `edits` holds, by objection, those that applied."""
        before = self.results
        if self._revision is None:
            await self._try_suggestions(edits, unsettled)
        elif (revised := self._revised()) != self._last_revision:
            self._last_revision = revised
            await self._try_revision(revised, [id for id, made in edits.items() if made], unsettled)
        return {id: result for id, result in self.results.items() if result != before[id]}

    async def _try_suggestions(self, edits: Mapping[str, Sequence[Edit]], unsettled: Collection[str]) -> None:
        given = {id: tuple((edit.path, edit.old, edit.new) for edit in made) for id, made in edits.items()}
        new = {id: made for id, made in given.items() if made and made != self._edits.get(id)}
        self._edits |= new

        async def one(id: str) -> list[CheckRun]:
            checks = await self._executor.checks("edits", Variant(edits=new[id]), id)
            breaks = broken(checks, self._sound)
            self._mark(id, breaks)
            if id in unsettled and (trials := self._trials.get(id)):
                if breaks:
                    trials.note_breaks("edits", breaks)
                else:
                    await trials.try_edits(new[id])
            return checks

        await self._try_each(new, one)

    async def _try_revision(
        self, revised: Mapping[str, str], edited: Sequence[str], unsettled: Collection[str]
    ) -> None:
        """Edits build on one another here, so the control is the revision as a whole."""
        with self._run.scope("checks"):
            checks = await self._executor.checks("revision", Variant(revised=revised))
        breaks = broken(checks, self._sound)
        self._keep_checks(checks)
        for id in dict.fromkeys([*self.broken, *edited]):
            self._mark(id, breaks)

        async def one(id: str) -> list[CheckRun]:
            trials = self._trials[id]
            if not breaks:
                await trials.try_revision(revised)
            elif trials.is_open or trials.result.blocks:
                trials.set_fixed(False)
                trials.note_breaks("revision", breaks)
            return []

        await self._try_each([id for id, result in self.results.items() if id in unsettled or result.fixed], one)
        self._publish()

    def _mark(self, id: str, breaks: Sequence[str]) -> None:
        if breaks:
            self.broken[id] = list(breaks)
        else:
            self.broken.pop(id, None)

    def _keep_checks(self, checks: Sequence[CheckRun]) -> None:
        self._checks += checks
        self._sound |= {check.command for check in checks if check.passed}
        self._failing_now = {check.command for check in checks if not check.passed}

    def _revised(self) -> Mapping[str, str]:
        return dict(self._revision()) if self._revision else {}

    async def _try_each(self, ids: Collection[str], work: Callable[[str], Awaitable[list[CheckRun]]]) -> None:
        if ids:
            self._checks += [check for checks in await self._each(ids, work) for check in checks]
            self.broken = dict(sorted(self.broken.items()))  # whichever branch came first
            self._publish()

    async def _each(self, ids: Collection[str], work: Callable[[str], Awaitable[T]]) -> list[T]:
        async def in_own_scope(id: str) -> T:
            with self._run.scope(f"proof-{id}"):
                return await work(id)

        return await self._run.together(*map(in_own_scope, ids)) if ids else []

    def _publish(self) -> None:
        self._run.detail(checks=[check.as_json() for check in self._checks])
        self._run.publish("proofs", "Proofs", *proof_text.proofs_board(self.results), order=52)
        self._run.publish("checks", "Checks", *proof_text.checks_board(self._checks, self.broken), order=53)
