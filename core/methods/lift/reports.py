"""The three endings of a lift, and its attempts as they come. A headline stands alone: a debate gets it as a note."""

import re
from collections.abc import Sequence

from disputatio.core.base.plain import counted
from disputatio.core.engine.blocks import (
    Block,
    Bullets,
    Check,
    Checklist,
    Memory,
    Outcome,
    Paragraph,
    Quote,
    Side,
    Table,
)
from disputatio.core.engine.run import Run
from disputatio.core.methods.lift.attempts import Audited
from disputatio.core.methods.lift.divergences import Divergence, Ledger, Status
from disputatio.core.methods.lift.dossier import pairs
from disputatio.core.methods.lift.replies import Attempt
from disputatio.core.methods.lift.sealing import Rivals

_READING = "In this case, by the auditor's reading"
_RESULT, _AWAITED, _AUDIT, _FAILED_ATTEMPTS = 1, 2, 3, 65  # places in the report


def _sentence(text: str) -> str:
    text = text.strip()
    return text if re.search(r"[.!?…。！？][\"'”’)]?$", text) else f"{text}."


def _headline(rivals: Rivals, *parts: str) -> str:
    """A solution that the text only names is spelt out after it."""
    text = " ".join(_sentence(part) for part in parts if part)
    named = [
        _sentence(str(rival)) for rival in rivals if re.search(rf"\b{rival.label}\b", text) and str(rival) not in text
    ]
    return f"{text} ({' '.join(named)})" if named else text


def _rule_blocks(attempt: Attempt, rivals: Rivals) -> list[Block]:
    examples = [
        (attempt.selects_x_when, str(rivals.x)),
        (attempt.selects_y_when, str(rivals.y)),
        (attempt.differs_from_average_when, "Not what a compromise would"),
    ]
    return [
        Quote(text=attempt.mechanism),
        pairs({"In this case": attempt.for_this_case}),
        Table(columns=("When", "It chooses"), rows=tuple(row for row in examples if row[0])),
        pairs(
            {
                "Why": attempt.cause,
                "Keeps of X": attempt.conserves_x,
                "Keeps of Y": attempt.conserves_y,
                "New": attempt.new_element,
                "Fails if": attempt.fails_if,
            }
        ),
    ]


def _checklist(audited: Audited) -> Checklist:
    checks = (
        Check(label=name.replace("_", "-").capitalize(), passed=test.passed, note=test.evidence)
        for name, test in audited.tests.items()
    )
    return Checklist(items=tuple(checks))


def show_attempt(run: Run, rivals: Rivals, number: int, attempt: Attempt) -> None:
    run.publish(f"attempt-{number}", f"Attempt {number}, not yet audited", *_rule_blocks(attempt, rivals))


def show_audit(run: Run, rivals: Rivals, audited: Audited) -> None:
    number, failed = audited.number, audited.failed
    if failed:
        title, audit_title = f"Attempt {number}, which failed its audit", f"The audit of attempt {number}"
    else:
        title, audit_title = "The lift", "The audit"
    blocks = _rule_blocks(audited.attempt, rivals)
    run.publish(f"attempt-{number}", title, *blocks, order=_FAILED_ATTEMPTS if failed else _RESULT)
    run.publish(f"audit-{number}", audit_title, _checklist(audited), order=_FAILED_ATTEMPTS if failed else _AUDIT)
    run.say(f"Attempt {number}/{run.max_rounds}: " + (f"failed {', '.join(failed)}" if failed else "passed every test"))
    audit = {name: test.model_dump() for name, test in audited.tests.items()}
    run.detail(attempts=number, audit=audit, failed_tests=failed)


def show_experiments(run: Run, ledger: Ledger) -> None:
    run.detail(empirical=ledger.empirical, conditional_on=ledger.awaited, chosen=ledger.chosen)
    if awaited := [one for one in ledger.all if one.awaited]:
        title = "What these data cannot tell" if ledger.empirical == "uncertain" else "Experiments still to run"
        items = Bullets(items=tuple(f"{one.id}: {_sentence(one.point.text)} {one.account}" for one in awaited))
        run.publish("awaited", title, *_gauges(awaited), items, order=_AWAITED)


def _gauges(points: Sequence[Divergence]) -> list[Block]:
    return [
        one.gauge.model_copy(update={"label": one.id, "verdict": f"for {one.winner}" if one.winner else one.status})
        for one in points
        if one.gauge and one.value is not None
    ]


def _settled_blocks(ledger: Ledger) -> list[Block]:
    rows = tuple((f"{one.id}: {one.point.text}", one.account, one.winner or "neither") for one in ledger.settled)
    return [*_gauges(ledger.settled), Table(columns=("Point", "What settled it", "For"), rows=rows)] if rows else []


def _settled_parts(ledger: Ledger) -> list[str]:
    return [
        part
        for one in ledger.settled
        for part in (f"{one.id}: {one.point.text}", one.result if one.taken else one.account)
    ]


def _close(run: Run, ledger: Ledger, status: Status) -> None:
    for one in ledger.on("lift"):
        one.status = status
        run.enter(one.entry, "code", "closed", f"{status}, by the outcome of the audit.")


def _memory(question: str, rivals: Rivals, when: tuple[str, str], *, mirror: bool) -> tuple[Memory, ...]:
    """Conditions make a mirror pair, so those of an aporia, which passed no audit, are filed as evidence only."""
    statements = [rival.solution.conclusion for rival in rivals]
    if statements[0].casefold() == statements[1].casefold():
        statements = [f"{_sentence(r.solution.conclusion)} {r.solution.decision_rule}".strip() for r in rivals]
    if statements[0].casefold() == statements[1].casefold():
        return ()
    sides = (
        Side(
            statement=statement,
            source=f"solution {rival.label}",
            when=condition if mirror else "",
            evidence=() if mirror else (f"Right when: {condition}",),
        )
        for rival, statement, condition in zip(rivals, statements, when, strict=True)
    )
    return (Memory(topic=question, sides=tuple(sides)),)


def _unknown(ledger: Ledger) -> str:
    why = "which these data cannot tell" if ledger.empirical == "uncertain" else "whose result is not known"
    return f"This is conditional on {', '.join(ledger.awaited)}, {why}" if ledger.awaited else ""


def lifted(run: Run, question: str, rivals: Rivals, ledger: Ledger, audited: Audited) -> Outcome:
    attempt = audited.attempt
    _close(run, ledger, "lifted")
    run.detail(lift=attempt.model_dump())
    headline = _headline(rivals, attempt.mechanism, f"In this case: {attempt.for_this_case}", _unknown(ledger))
    memories = _memory(question, rivals, (attempt.selects_x_when, attempt.selects_y_when), mirror=True)
    return Outcome(name="lifted", settled=True, headline=headline, memories=memories)


def aporia(run: Run, question: str, rivals: Rivals, ledger: Ledger, audited: Audited) -> Outcome:
    audit, attempt = audited.audit, audited.attempt
    axis = audit.irreducible_axis or " ".join(_sentence(one.point.text) for one in ledger.standing)
    when = audit.x_right_when or attempt.selects_x_when, audit.y_right_when or attempt.selects_y_when
    if audited.uncertified:
        cause = f"The steelman of {' and '.join(audited.uncertified)} was never accepted, so no rule could pass"
    else:
        cause = f"No rule passed the audit in {counted(audited.number, 'attempt')}"
    _close(run, ledger, "irreducible")
    # The auditor may say what follows from settled points, but not that there are any.
    answer = (audit.decided_for_this_case or "").strip() if ledger.settled else ""
    run.publish(
        "aporia",
        "What is decided, and the aporia" if ledger.settled else "The aporia",
        *([pairs({_READING: answer})] if answer else []),
        *_settled_blocks(ledger),
        pairs({"The axis": axis, "Cause": f"{cause}.", "Failed": ", ".join(audited.failed)}),
        Table(columns=("Side", "Is right when"), rows=tuple(zip(map(str, rivals), when, strict=True))),
        order=_RESULT,
    )
    run.publish(f"audit-{audited.number}", f"The audit of attempt {audited.number}", _checklist(audited), order=_AUDIT)
    decided = {"settled": [one.id for one in ledger.settled], "for_this_case": answer or None}
    because = "steelman" if audited.uncertified else "audit"
    run.detail(aporia={"axis": axis, "x_right_when": when[0], "y_right_when": when[1], "cause": because} | decided)
    sides = (f"{rival.label} is right when: {text}" for rival, text in zip(rivals, when, strict=True))
    parts = [cause, f"The axis: {axis}", *sides, _unknown(ledger)]
    if ledger.settled:
        first, *rest = _settled_parts(ledger)
        parts = [f"Decided, {first}", *rest, answer and f"{_READING}: {answer}", "The rest stays open", *parts]
    headline = _headline(rivals, *parts)
    return Outcome(
        name="aporia", settled=False, headline=headline, memories=_memory(question, rivals, when, mirror=False)
    )


def no_material_divergence(run: Run, rivals: Rivals, ledger: Ledger) -> Outcome:
    chosen = next((rival for rival in rivals if rival.label == ledger.chosen), None)
    verdict = ""
    if ledger.settled:
        both = Bullets(items=tuple(map(str, rivals)))
        run.publish("settled", "What settled each point", *_settled_blocks(ledger), both, order=_RESULT)
        if chosen and (ledger.opposed or len({rival.solution.conclusion.casefold() for rival in rivals}) > 1):
            measured = any(one.taken and one.winner for one in ledger.settled)
            opening = f"The {'evidence' if measured else 'contract'} chose {chosen}"
            verdict = f"settled for {chosen.label}"
        elif ledger.opposed:
            split = any(one.winner for one in ledger.settled)
            how = "they went to different sides" if split else "none went to either side"
            opening = f"The conclusions are opposed, and neither is chosen: every point was settled, but {how}"
            verdict = "settled for neither"
        else:
            opening = "Every divergence that mattered was settled"
        parts = [opening, *_settled_parts(ledger)]
    else:
        conclusions = Bullets(items=tuple(map(str, rivals)))
        run.publish("conclusions", "The two conclusions", conclusions, order=_RESULT)
        shared = ledger.shared_core or rivals.x.solution.conclusion
        parts = ["The two solutions differ in nothing that would change the decision", f"Both hold: {shared}"]
    small = [f"{one.id}: {one.point.text}" for one in ledger.on("none")]
    blocks = Bullets(items=tuple(small)) if small else Paragraph(text="None was found.")
    run.publish("small", "Small differences", blocks, order=45)
    caveat = "The run is degraded, so this is not independent confirmation" if run.degraded else ""
    headline = _headline(rivals, *parts, caveat)
    return Outcome(name="no_material_divergence", settled=True, headline=headline, verdict=verdict)
