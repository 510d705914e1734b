import csv
import io
import json
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from disputatio.core.claims import Draft, Impact, Judgement, Register, Revision
from disputatio.core.claims.model import to_json
from disputatio.core.errors import InputError

shares = st.sampled_from([0, 0.1, 0.5, 0.8, 1])
contexts = st.sampled_from(["", "prod", "dev"])
kinds = st.sampled_from(["add"] * 5 + ["free", "evidence", "bridge", "keep", "synthesis", "reopen", "draft"])
acts = st.lists(st.tuples(kinds, st.sampled_from("ab"), st.integers(0, 2), shares, contexts), min_size=5, max_size=16)


def fresh():
    return Register(tempfile.mkdtemp(dir="."))


def play(register, script):
    """Gives the statements that were added."""
    said = []
    for kind, topic, side, share, context in script:
        if kind == "add":
            said.append(f"{topic}topic is {side}")
            impact = {"scope": share, "reversibility": 1 - share, "stakes": share}
            register.add(said[-1], topic=topic, value=str(side), context=context, confidence=side / 2, **impact)
        elif kind == "free":
            said.append(f"{topic}topic isnot{side}")
            register.check(
                register.add(said[-1]).claim,
                lambda claim, others: Judgement(tuple(c.id for c in others if c.value), impact=Impact(0.1, 0.9, 0.1)),
            )
        elif name := register.ask(topic).contradiction:
            change(register, name, kind, side, share, context)
    return said


def change(register, name, kind, side, share, context):
    sides = list(register.contradiction(name).sides)
    claim = sides[side % len(sides)]
    with suppress(InputError):
        match kind:
            case "evidence":
                register.add_evidence(name, claim, share, "seen")
            case "bridge":
                register.bridge(name, context, claim)
            case "keep":
                register.resolve(name, keep=claim)
            case "synthesis":
                register.resolve(name, synthesis="both")
            case "reopen":
                register.reopen(name)
            case "draft":
                register.propose_rewrite(name, Draft("split", (Revision(claim, condition=context),)))


@settings(max_examples=25)
@given(acts)
def test_one_topic_never_changes_the_answer_on_another(script):
    together, alone = fresh(), fresh()
    play(together, script)
    play(alone, [act for act in script if act[1] == "a"])
    for context in ("", "prod", "dev"):
        one, other = together.ask("a", context), alone.ask("a", context)
        assert (one.truth, one.value) == (other.truth, other.value)
        assert (one.value is not None) == (one.truth == 1)


@settings(max_examples=25)
@given(acts, st.sampled_from(["json", "jsonl"]))
def test_no_claim_is_lost_and_an_export_holds_everything(script, form):
    first, second = fresh(), fresh()
    said = play(first, script)
    assert [claim.statement for claim in first.claims()] == said
    exported = first.export(form)
    Path(f"all.{form}").write_text(exported)
    for register, added in ((second, len(said)), (second, 0), (first, 0)):
        assert register.import_file(f"all.{form}").added == added
        assert register.export(form) == exported
        assert json.loads(to_json(register.claims())) == json.loads(to_json(first.claims()))


cells = st.text("=+-@'\" ,;\t\n|aé1＝", min_size=1, max_size=6).filter(str.strip)


@settings(max_examples=30)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=3))
def test_csv_holds_no_formula_and_comes_back_as_it_was(rows):
    first, second = fresh(), fresh()
    for statement, other in rows:
        first.add(statement, source=other, topic=other, value=statement)
    exported = first.export("csv")
    assert not any(
        cell.lstrip().startswith(tuple("=+-@＝")) for row in csv.reader(io.StringIO(exported)) for cell in row
    )
    Path("all.csv").write_text(exported, encoding="utf-8")
    second.import_file("all.csv")
    assert second.claims() == first.claims()
    assert first.import_file("all.csv").added == 0
