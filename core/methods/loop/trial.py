"""The measuring of one round: induction and the blind recompute side by side, then code's verdicts."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from disputatio.core.engine.blocks import Pairs
from disputatio.core.engine.calls.schema import each_of
from disputatio.core.engine.moderator import STOP, Choice, Question
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.measuring.hand_back import HandBack, measure_each
from disputatio.core.measuring.measurer import Drawn, Measurer, Terms
from disputatio.core.measuring.replies import Measure, Taken
from disputatio.core.measuring.seal import SealedMeasurer
from disputatio.core.measuring.verdicts import verdict_of
from disputatio.core.methods.loop import edits, ledger, prompt_sections, roles, rules
from disputatio.core.methods.loop.inputs import Inputs
from disputatio.core.methods.loop.inquiry import Example, Inquiry, Round, Score
from disputatio.core.methods.loop.replies import Induction, Prediction, Recompute, check_findings

R = TypeVar("R", Induction, Recompute)

_NO_MEASURE = Taken(error="No measure was given.")


class Trial:
    def __init__(
        self,
        run: Run,
        measurer: Measurer,
        inputs: Inputs,
        inquiry: Inquiry,
        predictions: Mapping[str, Prediction],
        edited: Collection[str],
    ) -> None:
        """`edited` names the predictions whose thresholds are the moderator's."""
        self._run = run
        self._measurer = measurer
        self._tolerance = inputs.tolerance
        self._definition = inquiry.definition
        self._predictions = predictions
        self._number = len(inquiry.rounds) + 1
        self._holder, self._tester = rules.seats_of(self._number, rotate=inputs.rotate)
        earlier = inquiry.rounds
        self._background = prompt_sections.standing(inquiry, earlier) | {
            "earlier_evidence": prompt_sections.earlier_evidence(earlier)
        }
        self._measured: dict[str, Taken] = {}
        self._recomputed: dict[str, Taken] = {}
        self._examples: dict[str, list[Example]] = {id: [] for id in predictions}
        self._missed: list[str] = []
        self._drawn: dict[str, Drawn] = {}
        self._edited = {id: ["thresholds"] if id in edited else [] for id in predictions}

    async def attempt(self, ids: Sequence[str]) -> Round:
        """The round as it stands after measuring these. A number that exists is never taken again."""
        await self._run.together(self._induce(ids), self._recompute(ids))
        return self._scored(ids)

    async def edit(self, round: Round) -> Round | None:
        """The round with the moderator's own queries in it, if they give any."""
        queries = await edits.queries(self._run, round)
        for (id, which), measure in queries.items():
            await self._take_anew(id, which, measure)
        return self._scored({id for id, _ in queries}) if queries else None

    async def confirm(self, measurer: SealedMeasurer, round: Round, *, halved: bool) -> Round:
        """The round with the same queries run on the sealed rows, whose numbers now decide."""
        sides = {"measure": self._measured, "recompute": self._recomputed}
        due = {
            f"{id}-{which}": (taken.measure, self._terms(id, bare=which != "measure"))
            for which, results in sides.items()
            for id, taken in results.items()
            if taken.measure
        }
        sealed = await measurer.confirm(due)
        for which, results in sides.items():
            results.update({id: sealed.get(f"{id}-{which}", _NO_MEASURE) for id in results})
        scores = [replace(self._score(score.id), open=score) for score in round.scores]
        for score in scores:
            ledger.enter_score(self._run, self._number, score)
        return round.with_sealed(scores, halved=halved)

    async def _take_anew(self, id: str, which: str, measure: Measure) -> None:
        results = self._measured if which == "measure" else self._recomputed
        results[id] = await self._measurer.take(f"edited-{id}", measure, self._terms(id, bare=which != "measure"))
        self._edited[id].append(which)
        ledger.enter_edit(self._run, self._number, self._score(id), which)

    def _terms(self, id: str, *, bare: bool) -> Terms:
        return Terms(exact=self._predictions[id].exact, bare=bare, tests=len(self._predictions))

    def _scored(self, ids: Collection[str]) -> Round:
        scores = [self._score(id) for id in self._predictions]
        for score in scores:
            if score.id in ids:
                ledger.enter_score(self._run, self._number, score)
        return Round(self._number, self._definition.hypothesis, scores, list(self._missed))

    async def to_retry(self, round: Round) -> list[str]:
        """The unverified predictions, if the moderator wants another attempt at them."""
        failed = {score.id: score.measured.error for score in round.scores if score.verdict == "unverified"}
        if not failed:
            return []
        question = Question(
            text=f"No number could be had for {', '.join(failed)}. Unverified is never support.",
            blocks=(Pairs(items=tuple(failed.items())),),
            entry=next(iter(failed)),
            options=(
                Choice(key="retry", label="Make another attempt"),
                Choice(key="continue", label="Go on without"),
                STOP,
            ),
        )
        answer = await self._run.consult(
            "unverified", question, default="continue", modes=("interactive",), if_present=True
        )
        return list(failed) if answer.key == "retry" else []

    def _score(self, id: str) -> Score:
        prediction, measured, recomputed = self._predictions[id], self._measured[id], self._recomputed[id]
        verdict = verdict_of(*prediction.conditions, measured, recomputed.value, self._tolerance)
        examples, edited = tuple(self._examples[id]), tuple(dict.fromkeys(self._edited[id]))
        return Score(id, prediction, measured, recomputed, examples, verdict, edited, self._drawn.get(id))

    async def _induce(self, ids: Sequence[str]) -> None:
        def sections(wanted: Mapping[str, Prediction]) -> dict[str, str]:
            return self._background | {"predictions": prompt_sections.predictions(wanted)}

        replies = await self._measure(roles.INDUCTION, self._tester, sections, ids, self._measured)
        self._missed = list(dict.fromkeys([*self._missed, *(text for reply in replies for text in reply.missed)]))
        offered = dict.fromkeys(
            (finding.id, text, counter)
            for reply in replies
            for finding in reply.findings
            for counter, texts in ((False, finding.examples), (True, finding.counterexamples))
            for text in texts
            if finding.id in ids and all(text != known.text for known in self._examples[finding.id])
        )
        marks = await self._measurer.found("induction", [text for _, text, _ in offered])
        for (id, text, counter), found in zip(offered, marks, strict=True):
            self._examples[id].append(Example(text, counter, found))
        tables = {one.id: one.table for reply in replies for one in reply.findings if one.table and one.id in ids}
        for id, table in tables.items():
            self._drawn[id] = await self._measurer.draw(id, table)

    async def _recompute(self, ids: Sequence[str]) -> None:
        def sections(wanted: Mapping[str, Prediction]) -> dict[str, str]:
            return {
                "extraction_rule": self._definition.extraction_rule,
                "quantities": prompt_sections.quantities(wanted),
            }

        if lacking := [id for id in ids if self._recomputed.get(id, _NO_MEASURE).value is None]:
            await self._measure(roles.RECOMPUTE, self._holder, sections, lacking, self._recomputed)

    async def _measure(
        self,
        role: Role[R],
        seat: str,
        sections: Callable[[Mapping[str, Prediction]], dict[str, str]],
        ids: Sequence[str],
        results: dict[str, Taken],
    ) -> Sequence[R]:
        """Put a result for each id into `results`, which holds this role's own earlier failures and nobody else's."""
        own = {
            "corpus": self._measurer.outline,
            **HandBack({id: [results[id]] for id in ids if id in results}).sections,
        }

        async def ask(back: HandBack) -> R:
            wanted = back.ids or ids
            return await self._run.ask(
                role,
                {**own, **sections({id: self._predictions[id] for id in wanted}), **back.sections},
                suffix=f"r{self._number}",
                seat=seat,
                facts={"ids": list(wanted)},
                hints={"findings": each_of(wanted)},
                check=lambda reply: check_findings(reply, wanted, list(self._predictions)),
                tools=self._measurer.tools,
            )

        replies, taken = await measure_each(
            self._measurer,
            role.name,
            ask,
            lambda reply: {one.id: one.measure for one in reply.findings if one.id in ids},
            lambda id, _: self._terms(id, bare=role.name == roles.RECOMPUTE.name),
        )
        results.update({id: taken.get(id, _NO_MEASURE) for id in ids})
        return replies
