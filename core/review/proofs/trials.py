"""Which runs one proof gets, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from disputatio.core.review.proofs.executor import Executor
from disputatio.core.review.proofs.results import TIMES, CheckRun, Code, Control, Ran, Result
from disputatio.core.sandbox.variants import Variant

Edits = tuple[tuple[str, str, str], ...]  # path, old text, new text


@dataclass
class Trials:
    executor: Executor
    id: str
    result: Result
    revised: Mapping[str, str] = field(default_factory=dict)  # the subject as it stood when the proof was brought
    carried: bool = False  # from an earlier run, so its files may have been applied and its fix may be stale

    @property
    def subject(self) -> Variant:
        added = [(file.path, file.content) for file in self.result.files]
        return Variant(revised=self.revised, added=added, may_replace=self.carried)

    @property
    def is_open(self) -> bool:
        return self.result.status == "failing"

    async def first(self, *, sound: Collection[str], edits: Edits, has_base: bool) -> list[CheckRun]:
        """Try the controls that there are. `sound` names the checks that pass without a fix."""
        fix = tuple((edit.path, edit.old, edit.new) for edit in self.result.fix)
        with_fix = replace(self.subject, edits=fix)
        if refused := await self.executor.fault(self.result.command, self.subject if self.carried else with_fix):
            self.result = self.result.model_copy(update={"refused": refused})
            return []
        await self._once("subject", self.subject, self._next_trial)
        checks: list[CheckRun] = []
        if self.is_open and fix and await self._fits("fix", with_fix):
            checks = await self.executor.checks("fix", Variant(revised=self.revised, edits=fix), self.id)
            if breaks := broken(checks, sound):
                self.result = self.result.model_copy(update={"fix_breaks": breaks})
                self.note_breaks("fix", breaks)
            else:
                await self.against("fix", with_fix)
        if self.is_open and edits:
            await self.try_edits(edits)
        if self.is_open and has_base:
            await self.against("base", replace(self.subject, base=True, revised={}))
        while self.result.status in ("failing", "passing") and len(self._on("subject")) < TIMES:
            await self._once("subject", self.subject, self.result.runs[-1].trial)
        return checks

    async def against(self, control: Control, variant: Variant) -> None:
        """The subject and the control in turn, for as long as the one fails and the other passes."""
        runs = self.result.runs
        just_begun = len(runs) == 1  # that first run on the subject is this trial's
        trial = runs[0].trial if just_begun else self._next_trial
        for turn in range(TIMES):
            if turn or not just_begun:
                await self._once("subject", self.subject, trial)
            if not self.is_open or not (await self._once(control, variant, trial)).passed:
                return

    async def try_edits(self, edits: Edits) -> None:
        """As a control; or else, once it is proved, to learn whether the suggestion is a cure."""
        variant = replace(self.subject, edits=edits)
        if not (self.is_open or self.result.holds_open) or not await self._fits("edits", variant):
            return
        if self.is_open:
            await self.against("edits", variant)
        else:
            await self._once("edits", variant, self._next_trial)

    async def try_revision(self, revised: Mapping[str, str]) -> None:
        """Whether the subject as it now stands is rid of the flaw."""
        variant = replace(self.subject, revised=revised)
        self.result = self.result.with_note("revision", "")
        if self.result.blocks:
            trial, passed = self._next_trial, True
            for _ in range(1 if self.result.check else TIMES):
                passed = passed and (await self._once("revision", variant, trial)).passed
            self.set_fixed(passed)
        elif self.is_open:
            await self.against("edits", variant)
            self.set_fixed(self.result.status == "proved")

    def set_fixed(self, fixed: bool) -> None:
        self.result = self.result.model_copy(update={"fixed": fixed})

    def note_breaks(self, on: Code, checks: Sequence[str]) -> None:
        named = ", ".join(f"`{command}`" for command in checks)
        self.result = self.result.with_note(on, f"the check {named} then fails")

    async def _fits(self, on: Control, variant: Variant) -> bool:
        refused = await self.executor.fault(self.result.command, variant)
        self.result = self.result.with_note(on, refused)
        return not refused

    async def _once(self, on: Code, variant: Variant, trial: int) -> Ran:
        ran = await self.executor.once(self.id, self.result.command, on, variant, trial)
        self.result = self.result.with_run(ran)
        return ran

    def _on(self, code: Code) -> list[Ran]:
        return [run for run in self.result.runs if run.on == code]

    @property
    def _next_trial(self) -> int:
        return max((run.trial for run in self.result.runs), default=0) + 1


def broken(checks: Sequence[CheckRun], sound: Collection[str]) -> tuple[str, ...]:
    return tuple(check.command for check in checks if check.command in sound and not check.passed)
