"""The smallest method that measures, to test the shared parts through the engine and apart from any real one."""

import sys
from types import SimpleNamespace

import pytest

from disputatio.core.base.options import Option
from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Flow, Plan
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.roles import MEASURING, Role
from disputatio.core.measuring.blocks import measure_blocks, result_words
from disputatio.core.measuring.by_hand import by_hand
from disputatio.core.measuring.hand_back import FAILED, measure_each
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.measuring.options import CORPUS
from disputatio.core.measuring.replies import Measure
from disputatio.core.measuring.sources import DataOptions, Sources
from disputatio.core.methods.table import METHODS
from tests.support.workers import work_in_process


class Findings(Reply):
    measures: dict[str, Measure | None]
    examples: list[str] = []
    by_hand: str = ""


SURVEYOR = Role("surveyor", "a", Findings, ("corpus", FAILED), tools=MEASURING, template="measuring/measures")


def plan(order):
    options = order.options(DataOptions)
    sources = options.sources(options.corpus, order.cwd, with_files=True)
    return Plan("survey", sources, {SURVEYOR: 3}, {}, sources.patterns)


async def survey_round(run, measurer, number):
    async def ask(back):
        return await run.ask(
            SURVEYOR, {"corpus": measurer.outline} | back.sections, suffix=f"r{number}", tools=measurer.tools
        )

    await measurer.refresh()
    replies, results = await measure_each(measurer, "survey", ask, lambda reply: reply.measures)
    if replies[0].by_hand:
        results["hand"] = await by_hand(run, "hand", replies[0].by_hand)
    found = {id: result_words(taken) for id, taken in results.items()}
    if examples := await measurer.found("survey", replies[0].examples):
        found["examples"] = examples
    run.detail(**{f"r{number}": found})
    run.publish("measures", "Measures", *(block for id in results for block in measure_blocks(results[id], id)))


async def survey(run, sources):
    measurer = Measurer(run, sources)
    for number in range(1, run.max_rounds + 1):
        async with run.round(number, pause=False):
            await survey_round(run, measurer, number)
    return Outcome(name="surveyed", settled=True, headline="Surveyed.")


@pytest.fixture(autouse=True)
def survey_method(monkeypatch, project):
    work_in_process(monkeypatch)
    (project / "birds.csv").write_text("kind,mass\nwren,10\nwren,12\ncrow,500\n")
    monkeypatch.setitem(sys.modules, "survey.flow", SimpleNamespace(FLOW=Flow(Sources, plan, survey, (SURVEYOR,))))
    spec = MethodSpec("survey", "", "", "survey", Option("topic", ""), 1, ("A", "B"), "Measures", CORPUS)
    monkeypatch.setitem(METHODS, "survey", spec)
