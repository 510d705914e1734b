"""Mapping the divergences, and settling those that a definition, the contract or a number can settle."""

from collections.abc import Callable, Mapping
from functools import partial

from disputatio.core.engine.blocks import Pairs, Quote
from disputatio.core.engine.calls.schema import Hints
from disputatio.core.measuring.blocks import measure_blocks
from disputatio.core.measuring.by_hand import by_hand
from disputatio.core.measuring.hand_back import HandBack, measure_one
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.measuring.replies import Taken
from disputatio.core.methods.lift.divergences import Divergence, Ledger, adjudications
from disputatio.core.methods.lift.dossier import Dossier, pairs
from disputatio.core.methods.lift.replies import Ruling, check_comparison, check_experiment, check_finding
from disputatio.core.methods.lift.roles import ARBITER, MAPPER

_CORE_ORDER = 40
# A grammar cannot tie one field to another, so the trial model is left no choice where a rule does.
_TRIAL: Hints = {
    "finding": {"x-tiny": {"pattern": "^[A-Za-z][A-Za-z0-9 ,.]{11,119}$"}},
    "x_wins_if": {"x-tiny": {"anyOf": [{"const": {"op": ">", "value": 1}}]}},
    "y_wins_if": {"x-tiny": {"anyOf": [{"const": {"op": "<", "value": 1}}]}},
}


def _premises(one: Divergence) -> Pairs:
    return pairs({"X holds": one.point.x_premise, "Y holds": one.point.y_premise})


async def map_divergences(dossier: Dossier) -> Ledger:
    run = dossier.run
    ledger = Ledger(await dossier.ask(MAPPER, check=check_comparison))
    dossier.sections["ledger"] = ledger.section
    for one in ledger.all:
        run.enter(one.entry, MAPPER.seat, "mapped", blocks=[_premises(one)])
    if ledger.shared_core:
        run.publish("shared-core", "Shared core", Quote(text=ledger.shared_core), order=_CORE_ORDER)
    run.detail(shared_core=ledger.shared_core, opposed=ledger.opposed)
    return ledger


async def route(dossier: Dossier, measurer: Measurer, ledger: Ledger) -> None:
    """Terms and constraints first, since experiments are framed in them. No experiment sees another's number."""
    dossier.sections["corpus"] = _outline(measurer, dossier.problem.material.files)
    for settle, divergences in ((_read, ledger.on("term", "contract")), (_test, ledger.on("experiment"))):
        await dossier.run.together(*(settle(dossier, measurer, one) for one in divergences))
        dossier.sections["adjudications"] = adjudications(ledger.all)


def _outline(measurer: Measurer, named_files: Mapping[str, str]) -> str:
    """The arbiter may see the named files through its tools alone, so their tables come without a sample."""
    tables = [
        table.model_copy(update={"sample": []}) if named_files.keys() & table.paths else table
        for table in measurer.account.tables
    ]
    outline = measurer.account.model_copy(update={"tables": tables}).outline()
    return f"{outline}\n\n{measurer.sampling_words}".strip()


async def _ask(
    dossier: Dossier, measurer: Measurer, one: Divergence, check: Callable[[Ruling], None] | None, back: HandBack
) -> Ruling:
    own = {name: f"{one.id}: {one.account}\n\n{text}" for name, text in back.sections.items()}
    return await dossier.ask(
        ARBITER,
        one.id.lower(),
        own,
        facts={"id": one.id, "type": one.point.type},
        hints=_TRIAL,
        check=check,
        tools=measurer.row_tools,
    )


async def _read(dossier: Dossier, measurer: Measurer, one: Divergence) -> None:
    one.rule(await _ask(dossier, measurer, one, check_finding, HandBack()))
    dossier.run.enter(one.entry, ARBITER.seat, "ruled", one.account)


async def _test(dossier: Dossier, measurer: Measurer, one: Divergence) -> None:
    run, census = dossier.run, measurer.may_be_a_census or not measurer.sources

    async def ask(back: HandBack) -> Ruling:
        if back.ids:  # the conditions stand as they were first registered
            return await _ask(dossier, measurer, one, None, back)
        ruling = await _ask(dossier, measurer, one, partial(check_experiment, census=census), back)
        one.register(ruling)
        run.enter(one.entry, ARBITER.seat, "passed on" if one.status == "open" else one.status, one.account)
        return ruling

    _, taken = await measure_one(
        measurer,
        one.id,
        ask,
        lambda ruling: ruling.measure if measurer.sources else None,
        exact_in=lambda ruling: ruling.exact,
    )
    if not one.wins:
        return
    taken = taken or await _by_hand(dossier, one)
    one.observe(taken)
    move = one.status if taken.value is None else "measured" if taken.by == "code" else "entered a result"
    run.enter(one.entry, taken.by, move, one.result, measure_blocks(taken) if taken.measure else ())


async def _by_hand(dossier: Dossier, one: Divergence) -> Taken:
    blocks = _premises(one), pairs({"Experiment": one.finding, "Registered": one.conditions})
    text = f"{one.id} needs an experiment that only a person can run: {one.point.text}"
    return await by_hand(dossier.run, one.id, text, blocks, entry=one.id)
