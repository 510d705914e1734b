"""The rules of a debate."""

from collections.abc import Callable
from functools import partial
from itertools import count

from disputatio.core.engine.blocks import Outcome, Paragraph
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.review import summary
from disputatio.core.review.coverage import Coverage
from disputatio.core.review.details import Change, Details
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.follow_up import keys
from disputatio.core.review.follow_up.differences import Now
from disputatio.core.review.follow_up.previous import Previous
from disputatio.core.review.follow_up.stage import FollowUp, changed_since, is_new
from disputatio.core.review.inputs import Inputs, Options
from disputatio.core.review.ledger_text import open_contradictions
from disputatio.core.review.objection import ids
from disputatio.core.review.opening import OPENING, known_sections, lay_out
from disputatio.core.review.planning import completed, subject_of
from disputatio.core.review.policy import Ending, Policy, Standing
from disputatio.core.review.proofs.prover import REPAIR, Prover
from disputatio.core.review.records.manifest import Manifest
from disputatio.core.review.roles import AGREEMENT, DISPUTE, Cast, cast_of
from disputatio.core.review.rules import Rules
from disputatio.core.review.stage import Stage
from disputatio.core.review.subject.change import ChangeUnderReview
from disputatio.core.review.subject.parts import patch_of, shared_sections
from disputatio.core.review.subject.revised import Subject
from disputatio.core.review.subject.submitted import Submitted
from disputatio.core.review.subject.write_back import hand_over
from disputatio.core.review.upgrade_inputs import upgraded


async def debate(run: Run, inputs: Inputs) -> Outcome:
    _details(run, inputs).publish(run)
    for note in inputs.notes:
        run.say(note)
    if change := inputs.change:
        subject: Subject = ChangeUnderReview(run, inputs.case, change, inputs.parts, inputs.jobs, inputs.seen_earlier)
        subject.publish()
    else:
        subject = await lay_out(run, inputs.case)
    debate = Debate(run, inputs, subject)
    for stage in debate.exchange.stages:
        await stage.start()
    return await debate.conclude(agreed=await debate.rounds())


class Debate:
    def __init__(self, run: Run, inputs: Inputs, subject: Subject) -> None:
        case, binding, earlier = inputs.case, inputs.pins is not None, inputs.earlier
        self.run, self.inputs, self.subject, self.cast = run, inputs, subject, _cast(inputs)
        self.policy = Policy(binding, inputs.tolerate, inputs.fail_on, bool(inputs.proving and inputs.proving.require))
        self.reviewed = inputs.change is None or bool(inputs.change.to_show)
        rules = Rules(
            case.as_submitted,
            gate=binding or inputs.change is not None,
            binding=binding,
            proving=inputs.proving is not None,
            changed=bool(earlier and earlier.changed),
            is_new=lambda quote: earlier is not None and is_new(earlier, quote),
        )
        stages: list[Callable[[Exchange], Stage]] = [partial(FollowUp, earlier, inputs.dismissed)]
        if case.is_project:
            stages.append(partial(Coverage, inputs))
        if inputs.proving and self.reviewed:
            stages.append(partial(Prover, inputs.proving, self.cast.mender, is_current=inputs.is_current))
        if inputs.pins:
            stages.append(partial(Manifest, inputs.pins, self.cast.exploration, self.policy))
        self.exchange = Exchange(run, subject, self.cast.lead, recheck=self.cast.recheck, rules=rules, stages=stages)
        self.ledger = self.exchange.ledger
        self._holding: dict[int, list[str] | None] = {}  # for each part that was heard, why its critics did not agree
        self._judged: dict[str, str] = {}  # the revised files as the critics last had them

    async def rounds(self) -> bool:
        """Returns whether they ended in agreement."""
        has_news = any(objection.origin == "code" and not objection.carried for objection in self.ledger.all)
        if not self.reviewed or (self.inputs.is_current and not has_news):
            return self.reviewed and self.inputs.agreed_earlier and not self.ledger.unsettled
        in_extra_round = False
        for number in count(1):
            async with self.run.round(number, pause=False):
                await self._hear_critics(number)
                if not (self._is_agreed() or self.inputs.critic_only):
                    await self.exchange.hear_lead()
                self.exchange.end_round(AGREEMENT if self._is_agreed() else DISPUTE)
                if self._is_agreed() or self.inputs.critic_only or not self._may_change():
                    break
                if await self.run.at_cap(number):
                    if in_extra_round or not self._is_awaited():  # a request for evidence gets its answer
                        break
                    in_extra_round = True
        return self._is_agreed()

    async def _hear_critics(self, number: int) -> None:
        parts = [part for part in range(self.subject.parts) if self._needs_critics(part)]
        self._judged = dict(self.subject.draft.changed) if parts else self._judged
        heard = await self.exchange.hear_critics(self.cast.critic, number, parts, capped=not self.inputs.critic_only)
        for part in parts:
            said_so = all(turn.reply.verdict == AGREEMENT for turn in heard.turns if turn.part == part)
            own = [o.id for o in self.ledger.all if o.part == part and (o.unsettled or o.id in heard.passed_over)]
            self._holding[part] = None if said_so and not own else own
        await self.exchange.checkpoint()

    def _has_agreed(self, part: int) -> bool:
        """Its critics said so, or the moderator has dismissed all that kept them from it."""
        holding = self._holding.get(part, [])
        return holding is None or (bool(holding) and all(self.ledger[id].settled for id in holding))

    def _is_judged(self) -> bool:
        return self.inputs.case.as_submitted or self.subject.draft.changed == self._judged

    def _is_awaited(self) -> bool:
        return any(stage.awaits(part) for stage in self.exchange.stages for part in range(self.subject.parts))

    def _is_agreed(self) -> bool:
        is_settled = not (self.ledger.unsettled or self._is_awaited()) and self._is_judged()
        return is_settled and all(map(self._has_agreed, range(self.subject.parts)))

    def _needs_critics(self, part: int) -> bool:
        """A part is sent again only while its critics' word could change something."""
        if part not in self._holding or any(stage.awaits(part) for stage in self.exchange.stages):
            return True
        own = [objection for objection in self.ledger.in_play if objection.part == part]
        if any(o.disputed_severity for o in own) and self.policy.turns_on_severity(self.ledger.unsettled):
            return True
        if any(objection.part == part for objection in self.ledger.unsettled):
            return not all(map(self.ledger.is_decided, own))
        return not (self._has_agreed(part) and self._is_judged())

    def _may_change(self) -> bool:
        """Whether another round could change the outcome."""
        if self.policy.ends_early(self.ledger.unsettled) and not self._is_awaited():
            return False
        return bool(self.ledger.waiting) or any(map(self._needs_critics, range(self.subject.parts)))

    async def conclude(self, *, agreed: bool) -> Outcome:
        run, case, stages = self.run, self.inputs.case, self.exchange.stages
        for stage in stages:
            await stage.finish()
        await self.exchange.checkpoint()
        self.exchange.close()
        agreed = agreed and not self.ledger.unsettled
        if isinstance(self.subject, Submitted):
            self.subject.keep_only({o.id: list(o.usable_fix) for o in self.ledger.unsettled if o.usable_fix})
        broken = [] if case.as_submitted else ids(o for o in self.ledger.all if o.fix and o.fix.status == "breaks")
        barred = f"The edits for {', '.join(broken)} make a test fail." if broken else ""
        handed = await hand_over(run, self.subject, write=case.write, barred=barred)
        is_unjudged = self.policy.binding and handed.in_place and not self._is_judged()
        gaps = [*(stage.gap for stage in stages), handed.refused, "No critic saw the lead's last edits." * is_unjudged]
        standing = Standing(
            agreed,
            self.ledger.unsettled,
            requests_open=self._is_awaited(),
            unwritten=not (handed.in_place or case.as_submitted),
            gap=" ".join(filter(None, gaps)),
            reviewed=self.reviewed,
        )
        ending = self.policy.ending(standing)
        for objection in ending.tolerated:
            self.ledger.tolerate(objection.id, f"Its severity, {objection.severity}, is tolerated.")
        self.exchange.announce()
        headline = await self._publish(ending, standing, written=handed.in_place)
        for manifest in (stage for stage in stages if isinstance(stage, Manifest)):
            await manifest.leave_record(ending)
        memories = open_contradictions(self.inputs.title, self.ledger.unsettled)
        return Outcome(name=ending.name, settled=ending.passes, headline=headline, memories=memories)

    async def _publish(self, ending: Ending, standing: Standing, *, written: bool) -> str:
        """Gives the headline."""
        run, inputs = self.run, self.inputs

        def conditions() -> list[str | None]:
            return (
                [keys.critic_key(inputs, run.settings), keys.review_key(inputs, run.settings)]
                if not run.degraded
                else [None, None]
            )

        critic_key, review_key = await run.step("conditions", list[str | None], conditions)
        known = _details(run, inputs)
        remarks = summary.remarks(ending, standing, self.policy, known, self.ledger.round)
        remarks += [stage.line for stage in self.exchange.stages if isinstance(stage, Coverage)]
        verdict = AGREEMENT if standing.agreed else DISPUTE
        ended = Details(
            verdict=verdict,
            remarks=" ".join(remarks),
            tolerated=tuple(ids(ending.tolerated)),
            unproved=tuple(ids(ending.unproved)),
            critic_key=critic_key,
            review_key=review_key,
        )
        ended.publish(run)
        if self.reviewed:
            run.publish("verdict", "The critic's last verdict", Paragraph(text=f"VERDICT: {verdict}"), order=1)
        revision = {"change": known.change, "diff": "" if written or inputs.case.topic else self.subject.draft.diff}
        return f"{summary.tally(self.ledger.all, ended.model_copy(update=revision))} {ended.remarks}".strip()


def _details(run: Run, inputs: Inputs) -> Details:
    """What is known of a debate before it starts."""
    case, change = inputs.case, inputs.change
    details = Details(
        command=inputs.command,
        binding=inputs.pins is not None,
        scope=inputs.scope,
        exclude=case.exclude,
        digests=Now(run.cwd, case, change, False).digests,
        tolerate=inputs.tolerate,
        require_proof=bool(inputs.proving and inputs.proving.require),
        since=inputs.earlier and inputs.earlier.run,
        fresh=inputs.fresh,
        passed_over=0,
    )
    more: dict[str, object] = {"head": inputs.head} if case.is_project else {}
    if change:
        more |= {"range": change.range, "base": change.base, "change": Change.model_validate(change.outline())}
        more |= {"parts": len(inputs.parts), "versions": keys.versions(inputs), "changed_tests": change.changed_tests}
    return details.model_copy(update=more)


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
        sections = sections | shared_sections(change, inputs.seen_earlier) | {"subject": largest} | patches
    if earlier := inputs.earlier:
        sections["changed_since"] = changed_since(earlier, list(earlier.changes))
    return sections


def plan(request: RunRequest, subject: Inputs | None = None, posted: Previous | None = None) -> Plan[Inputs]:
    inputs, warnings = completed(request, subject or subject_of(request), posted)
    given, case, cast, change = request.options(Options), inputs.case, _cast(inputs), inputs.change
    parts = max(len(inputs.parts), 1) if change is None or change.to_show else 0
    turns = parts * (1 if inputs.critic_only else given.max_rounds + (inputs.pins is not None))
    critics, leads = turns * max(len(given.b), 1), 0 if inputs.critic_only else turns
    calls: dict[Role[Reply], int] = {
        OPENING: int(bool(case.topic)),
        cast.exploration: parts if case.commit else 0,
        cast.critic: critics,
        cast.lead: leads,
        cast.recheck: leads,
        REPAIR: critics if inputs.proving else 0,
        cast.mender: leads if inputs.proving and case.as_submitted else 0,
    }
    return Plan(
        inputs.title,
        inputs,
        calls,
        _known_sections(inputs),
        reads=case.reads,
        independence="pinned" if inputs.pins else "both",
        warnings=warnings,
        writes=case.write,
        grants=("run",) if inputs.proving else (),
        branch=change.branch if change else "",
        sandbox=inputs.proving.sandbox if inputs.proving else None,
    )


_CAST = cast_of()
FLOW = Flow(
    Inputs,
    plan,
    debate,
    roles=(OPENING, _CAST.critic, _CAST.lead, _CAST.recheck, _CAST.exploration, REPAIR, _CAST.mender),
    opposed=(("lead", "critic"), ("recheck", "critic")),
    upgrade=upgraded,
)
