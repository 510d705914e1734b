"""The search's account of itself. It is published after every step, so that a run cut short reports what it has."""

from collections.abc import Iterator, Sequence

from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine.blocks import (
    Block,
    Bullets,
    Entry,
    Gauge,
    Memory,
    Outcome,
    Pairs,
    Paragraph,
    Quote,
    Side,
    Tone,
)
from disputatio.core.engine.calls.reply_fields import WEIGHTS
from disputatio.core.engine.run import Run
from disputatio.core.measuring.blocks import gauge, measure_blocks, result_words, sampling_sentence
from disputatio.core.measuring.results import ExpectationRow, ExperimentRow, InferResult, number_of
from disputatio.core.measuring.verdicts import rows_to_tell, why_uncertain
from disputatio.core.methods.infer import prompt_sections
from disputatio.core.methods.infer.board import Board, Experiment, Hypothesis, Reviewed

_TONES: dict[str, Tone] = {"open": "open", "supported": "good", "eliminated": "muted", "uncertain": "warn"}


def enter(
    run: Run,
    board: Board,
    hypothesis: Hypothesis,
    by: str,
    move: str,
    reason: str = "",
    blocks: Sequence[Block] = (),
    *,
    flag: str = "",
) -> None:
    last = next((one for one in reversed(board.experiments) if hypothesis.id in (*one.marks, *one.uncertain)), None)
    entry = Entry(
        id=hypothesis.id,
        text=hypothesis.rival.text,
        status=hypothesis.status,
        tone=_TONES[hypothesis.status],
        evidence=_against(last, hypothesis.id) if last else "",
        gauge=_gauge(last, hypothesis.id) if last else None,
        flag=flag,
        settled=hypothesis.status == "eliminated" or flag == "upheld",
        data={"grounds": hypothesis.rival.grounds, "ruled_out_by": hypothesis.rival.ruled_out_by},
    )
    run.enter(entry, by, move, reason, blocks)


def enter_result(run: Run, board: Board, experiment: Experiment) -> None:
    for id in experiment.expectations:
        hypothesis = board.hypotheses[id]
        if id in experiment.marks:
            enter(run, board, hypothesis, "code", f"marked {hypothesis.status}", _against(experiment, id))
        elif id in experiment.uncertain:
            why = why_uncertain(experiment.taken, experiment.expectations[id])
            enter(run, board, hypothesis, "code", "left undecided", why, flag="uncertain")
        else:
            flag = "deferred" if experiment.deferred else "unverified"
            enter(run, board, hypothesis, "code", "left undecided", f"the test is {flag}", flag=flag)
    run.say(f"Round {experiment.round}: {result_words(experiment.taken)}; {prompt_sections.marks(experiment)}.")


def publish(run: Run, problem: str, board: Board) -> None:
    found = board.finding
    cause = board.hypotheses[found.id].rival.text if found else None
    review = found.review.model_dump(include={"confidence", "fix", "prevention"}) if found else {}
    experiments = tuple(map(_row, board.experiments))
    result = InferResult(
        problem=problem, cause=cause, cause_id=found.id if found else None, experiments=experiments, **review
    )
    run.detail(**result.model_dump(mode="json"))
    if gauges := list(_picture(board)):
        run.publish("picture", "The numbers", *gauges, order=0)
    run.publish("problem", "The problem", Quote(text=problem), order=1)
    if found and cause:
        run.publish("cause", "The cause", _cause(found, cause), order=2)
    elif board.hypotheses:
        left = tuple(f"{one.id} ({one.status}): {one.rival.text}" for one in board.standing)
        block = Bullets(items=left) if left else Paragraph(text="Every hypothesis so far has been eliminated.")
        run.publish("cause", "Still standing (no cause is established)", block, order=2)
    if board.log:
        run.publish("chain", "Chain of evidence", *_chain(board), order=3)
    run.publish("deferred", "Tests left for you to run", *_deferred(board), order=4)


def outcome_of(problem: str, board: Board) -> Outcome:
    if found := board.finding:
        return _found(problem, board, found)
    standing = ", ".join(hypothesis.id for hypothesis in board.standing)
    rounds = counted(len(board.experiments), "round")
    why = "Only deferred tests remain" if board.only_deferred_remain else f"The cap was reached after {rounds}"
    left = f"Still standing: {standing}." if standing else "Every hypothesis was eliminated."
    headline = f"No cause was established. {why}. {left}"
    uncertain = [one for one in board.experiments if board.at_stake({id: one.expectations[id] for id in one.uncertain})]
    if uncertain:
        headline += f" The data could not tell in {counted(len(uncertain), 'experiment')}."
    if needed := [(rows, one.taken.rows) for one in uncertain if (rows := _rows_needed(one))]:
        headline += " Roughly {:,} rows would decide one; there are {:,}.".format(*min(needed))
    return Outcome(name="inconclusive", settled=False, headline=_with_the_sampling(headline, board.experiments))


def _with_the_sampling(headline: str, experiments: Sequence[Experiment]) -> str:
    return f"{headline} {sampling_sentence(experiment.taken for experiment in experiments)}".strip()


def _rows_needed(experiment: Experiment) -> int | None:
    needed = (rows_to_tell(experiment.taken, experiment.expectations[id]) for id in experiment.uncertain)
    return max(filter(None, needed), default=None)


def _found(problem: str, board: Board, found: Reviewed) -> Outcome:
    cause = board.hypotheses[found.id].rival.text
    decisive = [experiment for experiment in board.experiments if experiment.marks]
    headline = (
        f"The cause is {found.id}: {cause.rstrip('.')}. It outlasted {counted(len(board.hypotheses) - 1, 'rival')} in "
        f"{counted(len(decisive), 'experiment')}, and the review upheld it with {found.review.confidence} confidence."
    )
    if any(experiment.taken.by == "moderator" for experiment in decisive):
        headline += " It rests on a result that the moderator entered."
    if any(experiment.taken.exploratory for experiment in decisive):
        headline += " It rests on an exploratory result, whose conditions may have been set with the number in view."
    if all(one.taken.these_rows_only for one in decisive if found.id in one.marks):
        headline += " Its own tests were exact, and describe only these rows."
    evidence = tuple(
        f"{one_line(one.text)} = {result_words(one.taken)} ({prompt_sections.marks(one)})" for one in decisive
    )
    side = Side(statement=cause, source="infer", confidence=WEIGHTS[found.review.confidence], evidence=evidence)
    memory = Memory(topic=problem, sides=(side,))
    return Outcome(
        name="cause_found", settled=True, headline=_with_the_sampling(headline, decisive), memories=(memory,)
    )


def _against(experiment: Experiment, id: str) -> str:
    return f"{result_words(experiment.taken)}, where it needed {experiment.expectations[id]}"


def _result(experiment: Experiment, id: str) -> str | None:
    return "uncertain" if id in experiment.uncertain else experiment.marks.get(id)


def _gauge(experiment: Experiment, id: str) -> Gauge:
    return gauge(experiment.taken, (experiment.expectations[id], "holds", "good"))


def _picture(board: Board) -> Iterator[Gauge]:
    for experiment in board.experiments:
        for id in experiment.expectations:
            if result := _result(experiment, id):
                label = f"R{experiment.round} {id}: {one_line(experiment.text, 100).rstrip('.')}"
                shown = {"label": label, "verdict": result, "tone": _TONES[result]}
                yield _gauge(experiment, id).model_copy(update=shown)


def _cause(found: Reviewed, cause: str) -> Pairs:
    review = found.review
    items = (found.id, cause), ("Confidence", review.confidence), ("Fix", review.fix), ("Prevention", review.prevention)
    return Pairs(items=tuple((name, text) for name, text in items if text))


def _chain(board: Board) -> Iterator[Block]:
    for step in board.log:
        if isinstance(step, Reviewed):
            verdict = "upheld" if step.review.upheld else "not upheld"
            yield Pairs(items=((f"Round {step.round}, review", f"{step.id} was {verdict}. {step.review.reason}"),))
            continue
        yield Pairs(items=((f"Round {step.round}, experiment", step.text),))
        yield from measure_blocks(step.taken, label="Result")
        yield Bullets(
            items=tuple(
                f"{id} holds if {when}: {_result(step, id) or 'undecided'}" for id, when in step.expectations.items()
            )
        )


def _deferred(board: Board) -> Iterator[Block]:
    """Those that could still decide something."""
    for experiment in board.experiments:
        if experiment.deferred and not board.finding and (expected := board.at_stake(experiment.expectations)):
            yield Quote(text=experiment.text)
            yield Bullets(items=prompt_sections.terms(expected))


def _row(experiment: Experiment) -> ExperimentRow:
    taken, expected = experiment.taken, experiment.expectations.items()
    return ExperimentRow(
        **dict(number_of(taken)),
        round=experiment.round,
        text=experiment.text,
        measure=taken.measure,
        status="deferred" if experiment.deferred else "unverified" if taken.value is None else "measured",
        by=None if taken.value is None else taken.by,
        error=taken.error or None,
        rows_needed=_rows_needed(experiment),
        expectations=tuple(
            ExpectationRow(id=id, holds_if=when, result=_result(experiment, id)) for id, when in expected
        ),
    )
