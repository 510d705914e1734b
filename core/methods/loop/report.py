"""The loop's account of itself. It is published after every step, so that a run cut short reports what it has."""

from collections import defaultdict
from collections.abc import Iterator

from disputatio.core.base.plain import counted
from disputatio.core.engine.blocks import Block, Bullets, Pairs, Paragraph, Table
from disputatio.core.engine.run import Run
from disputatio.core.measuring.blocks import interval_text, missing_words, sampling_words
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.results import HoldoutRow, LoopResult
from disputatio.core.methods.loop import answer, ledger, rules
from disputatio.core.methods.loop.inputs import Inputs
from disputatio.core.methods.loop.inquiry import Inquiry, Round, Score

_CONFIRMATORY = "Confirmatory: the hypothesis was not shaped on the data that tests it."


def announce(run: Run, claim: str) -> None:
    """Every key of `details` is there from the start."""
    run.detail(**LoopResult(claim=claim).model_dump(mode="json"))


def _result(inquiry: Inquiry) -> LoopResult:
    last, seal = inquiry.rounds[-1] if inquiry.rounds else None, inquiry.seal
    return LoopResult(
        claim=inquiry.claim,
        claim_fate=inquiry.fate,
        hypothesis=inquiry.definition.hypothesis,
        extraction_rule=inquiry.definition.extraction_rule,
        converged=inquiry.ending == "converged",
        confidence=inquiry.confidence[0],
        evidence_scope=answer.scope(inquiry),
        missed=tuple(inquiry.missed),
        scorecard=tuple(ledger.row_of(round.number, score) for round in inquiry.rounds for score in round.scores),
        subgroups_supported=last.subgroups_supported if last else None,
        holdout=seal and HoldoutRow(sealed=seal.sealed, opened=bool(last and last.is_sealed), flaw=seal.flaw or None),
        first_hypothesis=inquiry.first_hypothesis,
        changes=inquiry.changes,
        corpus_id=inquiry.corpus_id,
        rows_needed=last.rows_to_tell if last and inquiry.ending == "inconclusive" else None,
    )


def publish(run: Run, inquiry: Inquiry, inputs: Inputs) -> None:
    run.detail(**_result(inquiry).model_dump(mode="json"))
    if inquiry.rounds:
        run.publish("picture", "The numbers", *_picture(inquiry.rounds), order=0)
    if charts := list(_charts(inquiry.rounds)):
        run.publish(
            "charts",
            "The data, in the open rows" if inquiry.seal and inquiry.seal.sealed else "The data",
            *charts,
            order=4,
        )
    run.publish("claim", "The claim", _pairs(("Claim", inquiry.claim), ("Fate", answer.fate(inquiry))), order=1)
    title = "The hypothesis" if inquiry.ending else "The hypothesis so far (not converged)"
    run.publish("hypothesis", title, _hypothesis(inquiry), order=2)
    if inquiry.rounds:
        run.publish("scorecard", "Scorecard", *_scorecards(inquiry.rounds, inputs), order=3)
        run.publish("history", "Round by round", *map(_history, inquiry.rounds), order=4)
    if inquiry.missed:
        said = Paragraph(text="These are the parties' own remarks. Code has not checked them.")
        run.publish("missed", "What the hypothesis missed", said, Bullets(items=tuple(inquiry.missed)), order=5)


def _picture(rounds: list[Round]) -> Iterator[Block]:
    for round in rounds:
        for score in round.scores:
            name = f"R{round.number} {score.id}" if len(rounds) > 1 else score.id
            yield ledger.gauge_of(score, f"{name}{', sealed rows' if score.open else ''}: {score.prediction.quantity}")
    if rounds[-1].subgroup_words:
        yield Paragraph(text=rounds[-1].subgroup_words)
    first = next((round for round in rounds if round.hypothesis != rounds[0].hypothesis), None)
    if first:
        yield Paragraph(text=f"From round {first.number} on, the numbers test a refined hypothesis, not the claim.")


def _charts(rounds: list[Round]) -> Iterator[Block]:
    for round in rounds:
        for score in round.scores:
            name = f"R{round.number} {score.id}"
            if score.drawn and (chart := score.drawn.chart):
                yield chart.model_copy(update={"title": f"{name}: {chart.title or score.prediction.text}"})
            elif score.drawn:
                yield Paragraph(text=f"The table for {name} could not be made: {score.drawn.error}")


def _moved(inquiry: Inquiry) -> str:
    if not inquiry.changes:
        return ""
    said = [round.arbitration.moved for round in inquiry.rounds if round.arbitration and round.arbitration.moved]
    kept = f"It has changed {counted(inquiry.changes, 'time')}. The first came to {answer.tally(inquiry.rounds[0])}."
    return f"{kept} By the arbitration's account: {said[-1]}" if said else kept


def _hypothesis(inquiry: Inquiry) -> Pairs:
    last = inquiry.rounds[-1].arbitration if inquiry.rounds else None
    capped, reasons = inquiry.confidence
    confidence: str = capped if last else ""
    if last and reasons:
        confidence += f", lowered by code from {last.confidence}: {'; '.join(reasons)}"
    exploratory = f"Exploratory: {inquiry.flaw}. It needs new rows: test it on fresh data before you rely on it."
    verified = any(verdict in rules.VERIFIED for tested in inquiry.tested for verdict in tested.verdicts)
    return _pairs(
        ("Hypothesis", inquiry.definition.hypothesis),
        ("At first", inquiry.first_hypothesis if inquiry.changes else ""),
        ("How far it moved", _moved(inquiry)),
        ("Extraction rule", inquiry.definition.extraction_rule),
        ("False if", inquiry.definition.false_if),
        ("Confidence", confidence),
        ("Sealed", inquiry.seal.sealed if inquiry.seal else ""),
        ("Evidence", exploratory if inquiry.flaw else _CONFIRMATORY if verified else "None yet."),
    )


def _scorecards(rounds: list[Round], inputs: Inputs) -> list[Block]:
    scores = [(f"R{round.number} {score.id}", score) for round in rounds for score in round.scores]
    blocks: list[Block] = [_table([(name, score.open or score) for name, score in scores])]
    if sealed := [(name, score) for name, score in scores if score.open]:
        blocks = [
            Paragraph(text="On the sealed rows, which decide:"),
            _table(sealed),
            Paragraph(text="On the open rows:"),
            *blocks,
        ]
    how = (
        "The thresholds were registered before measuring, and code computed every number. A number counts only if "
        f"the other seat's blind recompute agrees with it within {inputs.tolerance * 100:g}%."
    )
    remarks = _remarks(scores)
    return [*blocks, Paragraph(text=how), *([Bullets(items=remarks)] if remarks else [])]


def _table(scores: list[tuple[str, Score]]) -> Table:
    columns = {
        "Id": [name for name, _ in scores],
        "Quantity": [score.prediction.quantity for _, score in scores],
        "Value": [ledger.numbers(score)[0] for _, score in scores],
        "Recomputed": [ledger.numbers(score)[1] for _, score in scores],
        "95% interval": [_interval(score.measured) for _, score in scores],
        "Supported if": [str(score.prediction.supports_if) for _, score in scores],
        "Refuted if": [str(score.prediction.refutes_if) for _, score in scores],
        "Verdict": [ledger.verdict_words(score) for _, score in scores],
    }
    used = {heading: cells for heading, cells in columns.items() if any(cells)}
    return Table(columns=tuple(used), rows=tuple(zip(*used.values(), strict=True)))


def _interval(taken: Taken) -> str:
    if taken.interval:
        return interval_text(taken.interval)
    return "none sound" if taken.no_interval else "exact" if taken.exact else ""


def _remarks(scores: list[tuple[str, Score]]) -> tuple[str, ...]:
    """Each once, with the predictions that it is about."""
    about: defaultdict[str, list[str]] = defaultdict(list)
    for name, score in scores:
        taken = score.measured
        remarks = [
            sampling_words(taken),
            taken.no_interval and f"No sound interval can be had: {taken.no_interval}",
            missing_words(taken),
            *(f"The moderator changed the {part}" for part in score.edited),
        ]
        for remark in filter(None, remarks):
            about[remark].append(name)
    return tuple(
        f"{remark}." if len(names) == len(scores) else f"{', '.join(names)}: {remark}."
        for remark, names in about.items()
    )


def _history(round: Round) -> Pairs:
    tested = (f"Round {round.number} tested", round.hypothesis), ("Result", answer.tally(round))
    if not (reply := round.arbitration):
        return _pairs(*tested)
    return _pairs(
        *tested,
        *(("Overreach", text) for text in reply.overreach),
        ("Changed to", reply.hypothesis) if reply.changed else ("Changed", "no"),
        ("Reason", reply.reason),
    )


def _pairs(*items: tuple[str, str]) -> Pairs:
    return Pairs(items=tuple((name, text) for name, text in items if text))
