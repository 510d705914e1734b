"""The stage that runs a debate's checks, its proofs and its fixes."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, Literal

from disputatio.core.base.tools import Tool
from disputatio.core.engine.roles import READING, Role
from disputatio.core.review.critiques import Heard, Offer
from disputatio.core.review.details import Details, Together
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.objection import CODE, Blame, Fix, Objection
from disputatio.core.review.proofs import RUN_TOOL, SECTION, proof_text
from disputatio.core.review.proofs.checks import Checks, Tried
from disputatio.core.review.proofs.executor import Executor
from disputatio.core.review.proofs.replies import Proof, Repair
from disputatio.core.review.proofs.results import CheckRun, Ran, Result
from disputatio.core.review.proofs.settings import Proving
from disputatio.core.review.proofs.tool import run_tool
from disputatio.core.review.proofs.trials import Trials, triples
from disputatio.core.review.replies import ProposedEdit
from disputatio.core.review.roles import Mending
from disputatio.core.review.stage import Stage
from disputatio.core.review.subject.revised import Made
from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.variants import Variant
from disputatio.core.workspace.edits import Edit

MOST_CHARACTERS = 40_000  # both parties are shown all of a proof
_TOOLS = (*READING, "read_diff", RUN_TOOL)
_BEST_FIRST = ("verified", "untested", "breaks")

REPAIR = Role(
    "critic-proof", "b", Repair, ("objection", "proof"), stable=0, tools=_TOOLS, template="proofs/repair", rare=True
)

By = Literal["lead", "critic"]


class Prover(Stage):
    def __init__(
        self, proving: Proving, mender: Role[Mending], exchange: Exchange, *, is_current: bool = False
    ) -> None:
        """With `is_current`, an earlier run's proofs were run on just this code, and are not run again."""
        self._exchange, self._run, self._ledger = exchange, exchange.run, exchange.ledger
        self._proving, self._mender, self._is_current = proving, mender, is_current
        self._has_base = proving.sandbox.base is not None
        self._executor = Executor(self._run, self._run.cleanup.enter_context(Sandbox(proving.sandbox)))
        self._checks = Checks(self._run, self._executor, proving.checks, self._has_base)
        self._doubts: list[str] = []  # that the code which runs is the code under review
        self._tool = run_tool(self._executor, self._revised, has_base=self._has_base)
        self._trials: dict[str, Trials] = {}
        self._offers: dict[str, Offer] = {}  # of objections that wait for their turn
        self._fixes: dict[tuple[str, By], Fix] = {}
        self._breakage: dict[str, Ran] = {}  # the run that shows how the lead's edits for an objection fail
        self._mended: set[str] = set()  # those whose lead has had its one more try
        self._last_revision: Mapping[str, str] = {}

    @property
    def tools(self) -> tuple[Tool, ...]:
        return (self._tool,)

    def sections(self, part: int) -> dict[str, str]:
        own = {o.id for o in self._ledger.all if o.part == part and not o.out_of_scope}
        results = {id: trials.result for id, trials in self._trials.items() if id in own}
        breaks = {id: (self._fixes[id, "lead"].note, self._breakage[id]) for id in sorted(own & self._breakage.keys())}
        return {SECTION: proof_text.section(results, self._checks.runs, breaks, required=self._proving.require)}

    @property
    def gap(self) -> str:
        is_gate = self._proving.require or self._ledger.rules.binding
        rests_on_runs = self._proving.require or self._proving.checks or self._trials
        return " ".join([*(self._doubts if rests_on_runs else ()), self._checks.gap if is_gate else ""]).strip()

    def _revised(self) -> Mapping[str, str]:
        return {} if self._exchange.case.as_submitted else dict(self._exchange.subject.draft.changed)

    # Before the parties speak

    async def start(self) -> None:
        with self._run.scope("checks"):
            self._doubts = await self._executor.prepare()
            for doubt in self._doubts:
                self._run.warn(doubt)
            failed = await self._checks.start()
        earlier = [o for o in self._ledger.all if o.unsettled or (o.status == "resolved" and o.proved)]
        self._trials = {o.id: self._trials_for(o.id, o.proof, carried=True) for o in earlier if o.proof}
        due = [o.id for o in earlier if (o.proof or o.fix) and (o.origin == CODE or not self._is_current)]
        await self._in_lanes(due, self._again)
        known = {o.proof.command for o in self._ledger.unsettled if o.proof and o.proof.check}
        for result in failed:
            if result.command not in known:
                text, critics = proof_text.failed_check(result), self._exchange.critics
                raised = Objection(text=text, severity="critical", owners=critics, origin="code", proof=result)
                id = self._ledger.add(raised, CODE)
                self._trials[id] = self._trials_for(id, result)
        self._publish()

    def _trials_for(self, id: str, result: Result, *, carried: bool = False) -> Trials:
        before = self._checks.on_base.get(result.command) if result.check else None
        return Trials(self._executor, id, result, self._revised(), carried, before)

    async def _again(self, id: str) -> list[CheckRun]:
        """An earlier run's proof and fix, on today's subject."""
        trials, objection = self._trials.get(id), self._ledger[id]
        if trials and not trials.result.blocks:
            trials.result = Result(command=trials.result.command, files=trials.result.files, fix=trials.result.fix)
            return await self._first(trials)
        if trials and trials.result.check and trials.result.command in self._proving.checks:
            trials.set_fixed(trials.result.command in self._checks.passing)
        elif trials:
            await trials.try_revision({})
        if (
            self._is_current
            or (trials and trials.result.fixed)
            or not (objection.fix and self._exchange.case.as_submitted)
        ):
            return []
        return await self._try_fix([id], objection.fix.by, objection.fix.edits)

    # The critics' proofs

    async def after_critics(self, heard: Heard[Any]) -> None:
        """What is proved stays proved. Of two proofs for one objection, the first is taken."""
        for offer in reversed(heard.offers):
            if not self._ledger[offer.id].proved or self._ledger[offer.id].status == "dismissed":
                self._offers[offer.id] = offer
        due = {o.id: self._offers.pop(o.id) for o in self._ledger.all if o.id in self._offers and not o.waiting}
        self._trials |= {id: self._trials_of(id, offer.proof) for id, offer in due.items()}

        async def prove(id: str) -> list[CheckRun]:
            checks = await self._first(self._trials[id])
            is_worth_a_call = self._trials[id].result.status == "error" and self._ledger[id].unsettled
            if is_worth_a_call and (better := await self._hand_back(due[id])):
                self._trials[id] = self._trials_of(id, better)
                checks += await self._first(self._trials[id])
            return checks

        await self._in_lanes(due, prove)

    def _trials_of(self, id: str, proof: Proof) -> Trials:
        result = Result(command=proof.command, files=tuple(proof.files), fix=tuple(proof.fix))
        return self._trials_for(id, result)

    async def _first(self, trials: Trials) -> list[CheckRun]:
        """The controls in their order: the critic's fix, the lead's edits, the base."""
        id, result = trials.id, trials.result
        self._fixes.pop((id, "critic"), None)
        if len(result.model_dump_json(include={"command", "files", "fix"})) > MOST_CHARACTERS:
            refused = f"it is over {MOST_CHARACTERS:,} characters long"
            trials.result = Result(command=result.command[:200], refused=refused)
            return []
        await trials.begin()
        checks = await self._try_fix([id], "critic", result.fix) if trials.is_open and result.fix else []
        if trials.can_test_a_fix and self._exchange.case.as_submitted and self._ledger[id].edits:
            checks += await self._try_fix([id], "lead", self._ledger[id].edits)
        await trials.end(has_base=self._has_base)
        if self._has_base and not trials.result.history:
            await trials.trace(())
        return checks

    async def _hand_back(self, offer: Offer) -> Proof | None:
        proof = proof_text.in_full(offer.id, self._trials[offer.id].result)
        sections = {"objection": self._ledger[offer.id].text, "proof": proof}
        tools = [*(tool for tool in self._exchange.subject.tools if tool.name in _TOOLS), self._tool]
        facts = {"has_base": self._has_base}
        return (await self._run.ask(REPAIR, sections, seat=offer.seat, facts=facts, tools=tools)).proof

    # Fixes

    async def _try_fix(self, served: Sequence[str], by: By, edits: Sequence[Edit]) -> list[CheckRun]:
        """One fix against the checks, and against the proof of each objection that it serves."""
        on: Literal["fix", "edits"] = "fix" if by == "critic" else "edits"
        variant = Variant(revised=self._revised(), edits=triples(edits))
        refused = await self._executor.fault("true", variant)
        tried = Tried() if refused else await self._checks.on(on, variant, served[0])
        for id in served:
            trials, ran = self._trials.get(id), None
            if trials and trials.can_test_a_fix and not tried.broken:
                with self._run.scope(id):
                    ran = await trials.try_fix(on, edits)
                    if self._has_base and ran and ran.passed:
                        await trials.trace(edits)
            elif trials and tried.broken:
                breaks = {"fix_breaks": tuple(check.command for check in tried.broken)} if by == "critic" else {}
                trials.result = trials.result.with_note(on, tried.breaks).model_copy(update=breaks)
            self._judge(id, Fix(by=by, edits=tuple(edits), note=refused), tried, ran)
        return list(tried.runs)

    def _judge(self, id: str, fix: Fix, tried: Tried, ran: Ran | None) -> None:
        """`ran` is the objection's proof, with the fix."""
        failure = tried.broken[0] if tried.broken else ran if ran and not ran.passed else None
        if failure:
            why = tried.breaks or "its proof still fails"
            fix = fix.model_copy(update={"status": "breaks", "note": f"With it, {why}."})
        elif ran and tried.unsure:
            fix = fix.model_copy(update={"note": "Its proof passes, but a check fails with it as it does without."})
        elif ran:
            fix = fix.model_copy(update={"status": "verified"})
        if fix.by == "lead" or ran or failure:
            self._fixes[id, fix.by] = fix
        if fix.by == "lead":
            self._breakage.pop(id, None)
            self._breakage |= {id: failure} if failure else {}

    async def after_edits(self, made: Made) -> None:
        if not self._exchange.case.as_submitted:
            await self._try_revision(made)
            return
        await self._try_suggestions(made)
        broken = [o for o in self._ledger.in_play if o.id in self._breakage and o.id not in self._mended]
        self._mended |= {objection.id for objection in broken}

        async def mend(part: int) -> list[ProposedEdit]:
            due = [objection.id for objection in broken if objection.part == part]
            reply = await self._exchange.ask(self._mender, part, facts={"due": due})
            standing = [objection.id for objection in self._ledger.in_play if objection.part == part]
            return [
                edit.model_copy(update={"objection": id})
                for edit in reply.edits
                for id in standing
                if id in (edit.objection or due[0], *edit.also)
            ]

        if broken:
            again = await self._exchange.in_each(sorted({objection.part for objection in broken}), mend)
            await self._try_suggestions(await self._exchange.make([edit for edits in again for edit in edits]))

    async def _try_suggestions(self, made: Made) -> None:
        served: dict[tuple[Edit, ...], list[str]] = {}
        for id, edits in made.items():
            if (id, "lead") not in self._fixes or self._fixes[id, "lead"].edits != tuple(edits):
                served.setdefault(tuple(edits), []).append(id)
        lanes = {own[0]: (own, edits) for edits, own in served.items()}
        await self._in_lanes(lanes, lambda id: self._try_fix(lanes[id][0], "lead", lanes[id][1]))

    async def _try_revision(self, made: Made) -> None:
        """Edits build on one another here, so the control is the revision as a whole."""
        if (revised := self._revised()) == self._last_revision:
            return
        self._last_revision = revised
        with self._run.scope("checks"):
            tried = await self._checks.on("revision", Variant(revised=revised))
        self._checks.revised_to(tried)
        self._checks.runs += tried.runs

        async def one(id: str) -> list[CheckRun]:
            trials = self._trials.get(id)
            if trials and not tried.broken:
                await trials.try_revision(revised)
            elif trials and (trials.is_open or trials.result.blocks):
                trials.set_fixed(False)
                trials.result = trials.result.with_note("revision", tried.breaks)
            is_tested = trials and trials.result.blocks and not tried.broken
            if (edits := self._ledger[id].edits) and (id in made or id in self._breakage or not tried.broken):
                self._judge(id, Fix(edits=edits), tried, trials.result.runs[-1] if trials and is_tested else None)
            return []

        # A later edit can undo the fix of one that is resolved.
        standing = [o for o in self._ledger.all if o.unsettled or o.status == "resolved"]
        await self._in_lanes([o.id for o in standing if o.edits or o.id in self._trials], one)

    async def finish(self) -> None:
        """`apply` makes all the fixes at once, so they are tried that way too."""
        fixed = [o for o in self._ledger.unsettled if o.usable_fix]
        if self._is_current or len({o.usable_fix for o in fixed}) < 2 or not self._exchange.case.as_submitted:
            return
        edits = triples(dict.fromkeys(edit for objection in fixed for edit in objection.usable_fix))
        proved = {
            o.id: self._trials[o.id]
            for o in fixed
            if o.id in self._trials and o.proof and o.proof.holds_open and not o.proof.check
        }
        with self._run.scope("together"):
            refused = await self._executor.fault("true", Variant(edits=edits))
            tried = Tried() if refused else await self._checks.on("together", Variant(edits=edits))
            self._checks.runs += tried.runs
            failing = []
            for id, trials in {} if refused else proved.items():
                variant = Variant(edits=edits, added=trials.subject.added, may_replace=trials.carried)
                ran = await self._executor.once(id, trials.result.command, "together", variant)
                failing += [] if ran.passed else [id]
        why = tried.breaks or (f"the proof of {', '.join(failing)} fails" if failing else "")
        is_tested = bool(proved or tried.runs) and not (refused or tried.unsure)
        together = Together(
            ids=tuple(objection.id for objection in fixed),
            status="breaks" if why else "verified" if is_tested else "untested",
            note=f"With all of them at once, {why}." if why else refused,
        )
        Details(fixes_together=together).publish(self._run)
        self._publish()

    # The ledger

    async def _in_lanes(self, ids: Collection[str], work: Callable[[str], Awaitable[list[CheckRun]]]) -> None:
        async def in_own_scope(id: str) -> list[CheckRun]:
            with self._run.scope(f"proof-{id}"):
                return await work(id)

        if ids:
            self._checks.runs += [run for runs in await self._run.together(*map(in_own_scope, ids)) for run in runs]
        for objection in self._ledger.all:
            self._enter(objection)
        if ids:
            self._publish()
        self._exchange.announce()

    def _enter(self, objection: Objection) -> None:
        ledger, id, subject = self._ledger, objection.id, self._exchange.subject
        if (trials := self._trials.get(id)) and (proof := trials.result) != objection.proof:
            ledger.set_proof(id, proof)
            if proof.history == "existing" and subject.is_changed(objection):
                where = {"path": objection.path, "line": objection.line}
                ledger.blame_the_change(id, Blame(how="touches", quote=objection.quote or "", verified=True, **where))
            if proof.history == "regression" and objection.dismissal and objection.dismissal.base != subject.base:
                ledger.reopen(id, CODE, "It is a regression against another base than the one it was dismissed on.")
        may_serve: tuple[By, ...] = ("lead", "critic") if self._exchange.case.as_submitted else ("lead",)
        if fixes := [self._fixes[id, by] for by in may_serve if (id, by) in self._fixes]:
            ledger.set_fix(id, min(fixes, key=lambda fix: _BEST_FIRST.index(fix.status)))

    def _publish(self) -> None:
        results = {id: trials.result for id, trials in self._trials.items()}
        Details(checks=tuple(self._checks.runs)).publish(self._run)
        self._run.publish("proofs", "Proofs", *proof_text.proofs_board(results), order=52)
        self._run.publish("checks", "Checks", *proof_text.checks_board(self._checks.runs), order=53)
        self._exchange.announce()
