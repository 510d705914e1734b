"""The rules of a debate."""

from itertools import count

from disputatio.core.engine.blocks import Outcome, Paragraph
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.review import headline
from disputatio.core.review.change import ChangeUnderReview
from disputatio.core.review.coverage import Coverage
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.inputs import Inputs, inputs_of
from disputatio.core.review.ledger_text import entry_of, open_contradictions
from disputatio.core.review.objection import CODE, Objection, ids
from disputatio.core.review.opening import OPENING, known_sections, lay_out
from disputatio.core.review.parts import patch_of, shared_sections
from disputatio.core.review.policy import Ending, Policy, Standing
from disputatio.core.review.previous_review import Earlier
from disputatio.core.review.proofs.prover import REPAIR, Prover
from disputatio.core.review.proofs.settings import Proving
from disputatio.core.review.records.manifest import Manifest
from disputatio.core.review.records.saving import save_record
from disputatio.core.review.roles import AGREEMENT, DISPUTE, Cast, cast_of
from disputatio.core.review.rules import Rules
from disputatio.core.review.subject import Subject
from disputatio.core.review.write_back import hand_over


async def debate(run: Run, inputs: Inputs) -> Outcome:
    headline.publish_standing(run, inputs)
    if inputs.change:
        subject: Subject = ChangeUnderReview(run, inputs.case, inputs.change, inputs.parts)
        subject.publish()
    else:
        subject = await lay_out(run, inputs.case)
    debate = Debate(run, inputs, subject)
    if inputs.earlier:
        debate.carry_over(inputs.earlier)
    if inputs.change and not inputs.parts:
        return await debate.conclude(agreed=False, reviewed=False)
    if inputs.proving:
        await debate.start_proving(inputs.proving)
    if debate.manifest and inputs.case.commit:
        await debate.manifest.explore(debate.cast.exploration)
    return await debate.conclude(agreed=await debate.rounds())


class Debate:
    def __init__(self, run: Run, inputs: Inputs, subject: Subject) -> None:
        case, binding, is_diff = inputs.case, inputs.pins is not None, inputs.change is not None
        self.run, self.inputs, self.subject, self.cast = run, inputs, subject, _cast(inputs)
        self.policy = Policy(binding, inputs.tolerate, inputs.fail_on, bool(inputs.proving and inputs.proving.require))
        self.exchange = Exchange(
            run,
            case,
            subject,
            self.cast.lead,
            self.cast.recheck,
            Rules(case.as_submitted, gate=binding or is_diff, changed=bool(inputs.earlier and inputs.earlier.changed)),
            facts={"binding": binding, "review": is_diff, "since": inputs.earlier is not None},
            defects_are_final=binding,
            jobs=inputs.jobs,
            # A record must not cover an edit that no critic has seen.
            takes_edits=lambda: case.as_submitted or not (binding and self._is_tolerable()),
        )
        self.ledger = self.exchange.ledger
        self.manifest = Manifest(self.exchange, inputs.pins) if inputs.pins else None
        self.coverage = Coverage(run, inputs, subject) if case.is_project and not case.first_release else None
        self._agreeing: dict[int, bool] = {}  # for each part, whether its critics said so when last asked
        self._judged: dict[str, str] = {}  # the revised files as the critics last had them
        if self.manifest:
            self.exchange.more_sections.append(self.manifest.sections)
            self.manifest.publish()
        if self.coverage:
            self.coverage.publish()

    def carry_over(self, earlier: Earlier) -> None:
        for entry in earlier.entries:
            part = self.subject.part_of(entry.path, entry.line)
            self.ledger.carry(entry.as_objection(self.exchange.critics, part), entry.why)
        self.exchange.announce()

        def changed_since(part: int) -> dict[str, str]:
            own = set(self.subject.files_in(part))
            paths = [path for path in earlier.changes if path in own or self.subject.part_of(path) == part]
            return {"changed_since": earlier.section(paths)}

        self.exchange.more_sections.append(changed_since)

    async def start_proving(self, proving: Proving) -> None:
        """The project's checks and the earlier run's proofs are run before any party speaks."""
        ledger, exchange = self.ledger, self.exchange
        revision = None if self.inputs.case.as_submitted else lambda: self.subject.draft.changed
        prover = exchange.prover = Prover(self.run, proving, tools=self.subject.tools, revision=revision)
        failed_checks = await prover.start()
        standing = [o for o in ledger.all if o.unsettled or (o.status == "resolved" and o.proved)]
        exchange.enter_proofs(await prover.again({o.id: o.proof.as_json() for o in standing if o.proof}))
        known = {o.proof.command for o in ledger.unsettled if o.proof and o.proof.check}
        for failed in failed_checks:
            if failed.result.command not in known:
                objection = Objection(failed.text, "critical", exchange.critics, origin=CODE, proof=failed.result)
                prover.attach(ledger.add(objection, CODE), failed.result)
        exchange.announce()

    async def rounds(self) -> bool:
        """Returns whether they ended in agreement."""
        in_extra_exchange = False
        for number in count(1):
            async with self.run.round(number, pause=False):
                agreed, requested = await self._hear_critics(number)
                if not (agreed or self.inputs.critic_only):
                    await self.exchange.hear_lead()
                self.exchange.end_round(AGREEMENT if agreed else DISPUTE)
                if agreed or self.inputs.critic_only or self._is_tolerable() or (self._is_decided() and not requested):
                    break
                if await self.run.at_cap(number):
                    if in_extra_exchange or not requested:
                        break
                    in_extra_exchange = True
        return agreed

    async def _hear_critics(self, number: int) -> tuple[bool, int]:
        """Returns whether they agree, and how many files they have newly requested."""
        parts = [part for part in range(self.subject.parts) if self._needs_critics(part)]
        self._judged = dict(self.subject.draft.changed)
        heard = await self.exchange.hear_critics(self.cast.critic, number, parts or [0])
        if self.coverage:
            await self.coverage.take(heard.turns)
        requested = await self.manifest.take(heard.turns) if self.manifest else 0
        for part in {turn.part for turn in heard.turns}:
            self._agreeing[part] = all(turn.reply.verdict == AGREEMENT for turn in heard.turns if turn.part == part)
        said_so = all(self._agreeing.values())
        agreed = said_so and not (heard.objects or requested or self.ledger.unsettled)
        await self.exchange.checkpoint()
        agreed = agreed and not self.ledger.unsettled
        headline.publish_verdict(self.run, agreed=agreed, said_so=said_so)
        return agreed, requested

    def _needs_critics(self, part: int) -> bool:
        """A part is not sent again once it is agreed, or once nothing in it can be changed."""
        if part not in self._agreeing or (self.manifest and self.manifest.awaits(part)):
            return True
        unsettled = [objection for objection in self.ledger.unsettled if objection.part == part]
        return not (all(map(self.ledger.is_decided, unsettled)) if unsettled else self._agreeing[part])

    def _is_decided(self) -> bool:
        return bool(self.ledger.unsettled) and all(map(self.ledger.is_decided, self.ledger.unsettled))

    def _is_tolerable(self) -> bool:
        return self.policy.ends_early(self.ledger.unsettled) and not (self.manifest and self.manifest.has_open)

    def _unjudged_edits(self) -> str:
        """Why a record could not stand for the text that was written, or nothing."""
        case = self.inputs.case
        covers_edits = self.policy.binding and not (case.as_submitted or case.first_release)
        return (
            "No critic saw the lead's last edits."
            if covers_edits and self.subject.draft.changed != self._judged
            else ""
        )

    async def conclude(self, *, agreed: bool, reviewed: bool = True) -> Outcome:
        case, manifest, coverage = self.inputs.case, self.manifest, self.coverage
        self.exchange.close()
        in_place = await hand_over(self.run, self.subject, write=case.write) or case.as_submitted
        standing = Standing(
            agreed,
            self.ledger.unsettled,
            requests_open=manifest is not None and manifest.has_open,
            unwritten=not in_place,
            gap=(coverage.gap if coverage else "") or (self._unjudged_edits() if in_place else ""),
            reviewed=reviewed,
        )
        ending = self.policy.ending(standing)
        if self.policy.tolerate or self.policy.require_proof:
            headline.publish_what_passed(self.exchange, ending)
        if self.exchange.prover:
            self.exchange.prover.warn_if_nothing_passed(ids(ending.unproved))
        if manifest:
            await self._record(manifest, ending)
        said = headline.headline(ending, standing, self.policy, self.exchange)
        return Outcome(
            name=ending.name,
            settled=ending.passes,
            headline=f"{said} {coverage.line}" if coverage else said,
            memories=open_contradictions(self.inputs.title, self.ledger.unsettled),
        )

    async def _record(self, manifest: Manifest, ending: Ending) -> None:
        pins, policy = manifest.pins, self.policy if ending.by_policy else Policy()

        def save() -> str:
            return save_record(
                self.run,
                outcome=ending.name,
                manifest=manifest.entries(),
                not_covered=pins.not_covered,
                scope=pins.scope,
                exclude=self.inputs.case.exclude,
                range=pins.range,
                base=pins.base,
                head=self.inputs.case.commit,
                ledger=map(entry_of, self.ledger.all),
                tolerate=policy.tolerate,
                require_proof=policy.require_proof,
            )

        manifest.publish()
        record = await self.run.step("record", str, save)
        self.run.detail(record=record)
        flags = [
            f"--tolerate {policy.tolerate}" if policy.tolerate else "",
            "--require-proof" if policy.require_proof else "",
        ]
        command = " ".join(filter(None, ["disputatio verify", record, *flags]))
        self.run.publish("record", "Record", Paragraph(text=f"Check it with: {command}"), order=71)


def _cast(inputs: Inputs) -> Cast:
    return cast_of(
        binding=inputs.pins is not None,
        diff=inputs.change is not None,
        since=inputs.earlier is not None,
        proving=inputs.proving is not None,
    )


def _known_sections(inputs: Inputs) -> dict[str, str]:
    """The largest part stands as `subject`, which is what must fit a prompt."""
    sections = known_sections(inputs.case)
    if change := inputs.change:
        patches = {f"subject, part {n}": patch_of(change, part) for n, part in enumerate(inputs.parts, 1)}
        largest = patches.pop(max(patches, key=lambda name: len(patches[name]))) if patches else ""
        sections = sections | shared_sections(change) | {"subject": largest} | patches
    if earlier := inputs.earlier:
        sections["changed_since"] = earlier.section(list(earlier.changes))
    return sections


def _warnings(inputs: Inputs) -> list[str]:
    warnings = [*inputs.case.subject.warnings, *inputs.case.material.warnings]
    warnings += inputs.change.warnings if inputs.change else ()
    if earlier := inputs.earlier:
        warnings += earlier.warnings
        carried = (entry.as_objection((), 0) for entry in earlier.entries)
        if not inputs.proving and (proved := ids(o for o in carried if o.unsettled and o.proved)):
            warnings.append(f"Without --prove nothing is run, so {', '.join(proved)} cannot be resolved.")
    return warnings


def plan(order: RunRequest) -> Plan[Inputs]:
    inputs = inputs_of(order)
    case, cast = inputs.case, _cast(inputs)
    parts, critics = len(inputs.parts) if inputs.change else 1, max(len(order["b"]), 1)
    turns = parts * (1 if inputs.critic_only else order["max_rounds"] + (inputs.pins is not None))
    calls: dict[Role[Reply], int] = {
        OPENING: int(bool(case.topic)),
        cast.exploration: parts if case.commit else 0,
        cast.critic: turns * critics,
        cast.lead: 0 if inputs.critic_only else turns,
        cast.recheck: 0 if inputs.critic_only else turns,
        REPAIR: turns * critics if inputs.proving else 0,
    }
    return Plan(
        inputs.title,
        inputs,
        calls,
        _known_sections(inputs),
        reads=case.reads,
        independence="pinned" if inputs.pins else "both",
        warnings=_warnings(inputs),
        writes=case.write,
    )


_CAST = cast_of()
FLOW = Flow(
    Inputs,
    plan,
    debate,
    roles=(OPENING, _CAST.critic, _CAST.lead, _CAST.recheck, _CAST.exploration, REPAIR),
    opposed=(("lead", "critic"), ("recheck", "critic")),
)
