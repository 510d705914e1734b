"""Which runs one proof gets, and in what order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from disputatio.core.review.proofs.executor import Executor
from disputatio.core.review.proofs.results import TIMES, Code, Control, History, Ran, Result
from disputatio.core.sandbox.project import Execution
from disputatio.core.sandbox.variants import Variant
from disputatio.core.workspace.edits import Edit


def triples(edits: Iterable[Edit]) -> list[tuple[str, str, str]]:
    return [(edit.path, edit.old, edit.new) for edit in edits]


@dataclass
class Trials:
    executor: Executor
    id: str
    result: Result
    revised: Mapping[str, str] = field(default_factory=dict)  # the subject as it stood when the proof was brought
    carried: bool = False  # from an earlier run, so its files may have been applied and its fix may be stale
    before: Execution | None = None  # of a check: how it did on the base
    _on_base: Ran | None = None

    @property
    def subject(self) -> Variant:
        added = [(file.path, file.content) for file in self.result.files]
        return Variant(revised=self.revised, added=added, may_replace=self.carried)

    @property
    def base(self) -> Variant:
        return replace(self.subject, base=True, revised={}, may_replace=True)

    @property
    def is_open(self) -> bool:
        return self.result.status == "failing"

    @property
    def can_test_a_fix(self) -> bool:
        return self.is_open or self.result.holds_open

    async def begin(self) -> None:
        """Its first run on the subject, unless it breaks a rule."""
        whole = self.subject if self.carried else replace(self.subject, edits=triples(self.result.fix))
        if refused := await self.executor.fault(self.result.command, whole):
            self.result = self.result.model_copy(update={"refused": refused})
        else:
            await self.once("subject", self.subject)

    async def end(self, *, has_base: bool) -> None:
        """The base is the last control to try. What no control has proved is still run three times."""
        if self.is_open and has_base:
            await self.against("base", self.base)
        while self.result.status in ("failing", "passing") and sum(r.on == "subject" for r in self.result.runs) < TIMES:
            await self.once("subject", self.subject, self.result.runs[-1].trial)

    async def against(self, control: Control, variant: Variant) -> None:
        """The subject and the control in turn, for as long as the one fails and the other passes."""
        runs = self.result.runs
        just_begun = len(runs) == 1  # that first run on the subject is this trial's
        trial = runs[0].trial if just_begun else self._next_trial
        for turn in range(TIMES):
            if turn or not just_begun:
                await self.once("subject", self.subject, trial)
            if not self.is_open or not (await self.once(control, variant, trial)).passed:
                return

    async def try_fix(self, on: Literal["fix", "edits"], edits: Iterable[Edit]) -> Ran | None:
        """As a control or, once it is proved, as a cure. Gives its last run with the fix, if it had one."""
        variant, before = replace(self.subject, edits=triples(edits)), len(self.result.runs)
        refused = await self.executor.fault(self.result.command, variant)
        self.result = self.result.with_note(on, refused)
        if not refused:
            await (self.against(on, variant) if self.is_open else self.once(on, variant))
        return next((run for run in reversed(self.result.runs[before:]) if run.on == on), None)

    async def try_revision(self, revised: Mapping[str, str]) -> None:
        """Whether the subject as it now stands is rid of the flaw."""
        variant = replace(self.subject, revised=revised)
        self.result = self.result.with_note("revision", "")
        if self.result.blocks:
            trial, passed = self._next_trial, True
            for _ in range(1 if self.result.check else TIMES):
                passed = passed and (await self.once("revision", variant, trial)).passed
            self.set_fixed(passed)
        elif self.is_open:
            await self.against("edits", variant)
            self.set_fixed(self.result.status == "proved")

    async def trace(self, fix: Iterable[Edit]) -> None:
        """Find out whether the change brought the defect. Call it for a diff, and again for each new fix."""
        result = self.result
        if (
            result.status != "proved"
            or result.fixed
            or (self._on_base and result.history in ("regression", "existing"))
        ):
            return
        on_base = self._on_base or await self.once("base", self.base)
        history: History = "regression" if on_base.passed else "new"
        mended = replace(self.base, edits=triples(fix))
        may_be_old = mended.edits and not (on_base.passed or on_base.problem or result.check)
        if may_be_old and not await self.executor.fault(result.command, mended):
            history = "existing" if (await self.once("fixed_base", mended)).passed else "new"
        self.result = self.result.model_copy(update={"history": history})

    def set_fixed(self, fixed: bool) -> None:
        self.result = self.result.model_copy(update={"fixed": fixed})

    async def once(self, on: Code, variant: Variant, trial: int | None = None) -> Ran:
        trial = self._next_trial if trial is None else trial
        if self.result.check:
            ran = await self.executor.check(self.result.command, on, variant, self.before, trial)
        else:
            ran = await self.executor.once(self.id, self.result.command, on, variant, trial)
        self.result = self.result.with_run(ran)
        self._on_base = ran if on == "base" else self._on_base
        return ran

    @property
    def _next_trial(self) -> int:
        return max((run.trial for run in self.result.runs), default=0) + 1
