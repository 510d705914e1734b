import pytest

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.moderator import Answer
from disputatio.core.runs import begin
from tests.support import lifts
from tests.support.lifts import CUSTOM_SHARE, divergence, experiment, finding, mapping, report
from tests.support.product import events_of, play
from tests.support.server import UseTools

BROKEN = "SELECT avg(no_such_column) FROM records"


@pytest.fixture
def routed(lift, project):
    """A lift with one divergence of this type, and these replies from its arbiter."""
    (project / "invoices.csv").write_text(lifts.INVOICES)
    return lambda type, ruling, *flags: lift({"mapper": mapping(divergence(type)), "arbiter-d1": ruling}, *flags).json


def fate(result):
    [entry] = result["ledger"]
    return result["outcome"], result["details"]["empirical"], entry["status"], entry["winner"], entry["value"]


@pytest.mark.parametrize("flag", ["--corpus", "--file"])
def test_code_measures_and_says_who_won(server, routed, flag):
    guess = experiment(CUSTOM_SHARE) | {"favours": "X"}
    result = routed("empirical", [UseTools(("read_file", {"path": "invoices.csv"})), guess], flag, "invoices.csv")
    assert fate(result) == ("no_material_divergence", "done", "settled", "Y", pytest.approx(0.06))
    assert server.roles()[-1] == "lift/arbiter-d1"
    assert "2026-03,600,40" in server.requests[-1].text
    chosen, other = (result["details"]["solutions"][result["details"]["key"][label]]["conclusion"] for label in "YX")
    assert result["headline"].startswith(f"The evidence chose Y: {chosen}") and other not in result["headline"]
    assert "came to 0.06 (95% interval" in result["headline"] and result["details"]["chosen"] == "Y"
    assert report(result).split("\n## ")[1].startswith("What settled each point")
    assert CUSTOM_SHARE in report(result)

    events = events_of(result)
    [registered] = [e for e in events if e["type"] == "entry_changed" and e["entry"]["status"] == "registered"]
    [measured] = [e for e in events if e["type"] == "recorded" and "/measure" in e["key"]]
    assert registered["entry"]["data"]["y_wins_if"] == {"op": "<", "value": 0.1}
    assert registered["seq"] < measured["seq"]


def test_a_number_that_fits_neither_side_settles_nothing(routed):
    result = routed("causal", experiment(CUSTOM_SHARE, y=("<", 0.01)), "--corpus", "invoices.csv")
    assert fate(result) == ("lifted", "done", "inconclusive", None, pytest.approx(0.06))


CLOSE = {"x": (">", 0.0601), "y": ("<", 0.0601)}


def test_a_number_that_may_be_noise_settles_nothing(server, routed):
    result = routed("empirical", experiment(CUSTOM_SHARE, **CLOSE), "--corpus", "invoices.csv")
    assert fate(result) == ("lifted", "uncertain", "uncertain", None, pytest.approx(0.06))
    low, high = result["ledger"][0]["interval"]
    assert low < 0.0601 < high
    assert "conditional on D1, which these data cannot tell" in result["headline"]
    told = server.wait_for("lift/architect-r1").text
    assert "These data cannot tell" in told and "The result of D1 is not known" in told


@pytest.mark.parametrize(("exact", "flags"), [(True, ()), (False, ("--sampling", "census"))])
def test_a_number_that_is_due_no_interval_decides_by_itself(routed, exact, flags):
    ruling = experiment(CUSTOM_SHARE, **CLOSE) | {"exact": exact}
    result = routed("empirical", ruling, "--corpus", "invoices.csv", *flags)
    assert fate(result)[2:4] == ("settled", "Y")
    assert ("of these rows only" in result["headline"]) == exact


@pytest.mark.parametrize("type", ["empirical", "semantic"])
def test_the_arbiter_gets_no_aggregate(server, routed, type):
    look = UseTools(("measure", {"language": "sql", "code": "SELECT sum(invoices) + 123 FROM records"}))
    routed(type, [look, experiment(CUSTOM_SHARE)], "--corpus", "invoices.csv")
    assert "6123" not in server.wait_for("lift/arbiter-d1", 2).text


@pytest.mark.parametrize(
    ("favoured", "opening", "chosen"),
    [("XY", "went to different sides", None), (["neither"] * 2, "none went to", None), (["X", None], "chose X", "X")],
)
def test_opposed_conclusions_are_never_reported_as_agreement(lift, favoured, opening, chosen):
    rulings = {f"arbiter-d{n}": finding("So it reads.", favours=side) for n, side in enumerate(favoured, 1)}
    result = lift({"mapper": mapping(divergence("constraint"), divergence("semantic"), opposed=True)} | rulings).json
    assert (result["outcome"], result["details"]["chosen"]) == ("no_material_divergence", chosen)
    assert opening in result["headline"].partition(". ")[0]


def test_an_aporia_leads_with_what_is_decided(lift, project):
    (project / "invoices.csv").write_text(lifts.INVOICES)
    replies = {
        "mapper": mapping(divergence(), divergence("empirical", "How many invoices carry custom terms.")),
        "arbiter-d2": experiment(CUSTOM_SHARE),
        "audit-*": lifts.audit("dominance", decided_for_this_case="Buy, since few terms are custom."),
    }
    result = lift(replies, "--corpus", "invoices.csv", "--max-rounds", 1).json
    assert (result["outcome"], result["details"]["aporia"]["settled"]) == ("aporia", ["D2"])
    decided = result["headline"].partition("No rule passed")[0]
    assert all(words in decided for words in ("custom terms", "came to 0.06", "for Y", "reading: Buy, since"))
    assert report(result).split("\n## ")[1].startswith("What is decided")
    unfounded = lift(replies | {"mapper": mapping(divergence())}, "--max-rounds", 1).json
    assert "Buy, since" not in unfounded["headline"]


def test_a_mended_measure_cannot_move_the_conditions(server, routed):
    moved = experiment(CUSTOM_SHARE, x=(">", 0.01), y=("<", 0.01))
    result = routed("empirical", [experiment(BROKEN), moved], "--corpus", "invoices.csv")
    assert fate(result)[2:4] == ("settled", "Y")
    assert "no_such_column" in server.requests[-1].text


def test_a_measure_that_never_gives_a_number_supports_nobody(server, routed):
    result = routed("empirical", experiment("SELECT 0.9"), "--corpus", "invoices.csv")
    assert fate(result) == ("lifted", "deferred", "unverified", None, None)
    assert server.roles().count("lift/arbiter-d1") == 3


@pytest.mark.parametrize(
    ("type", "ruling"),
    [("empirical", experiment(CUSTOM_SHARE)), ("causal", experiment()), ("empirical", finding("No way to tell."))],
)
def test_with_no_way_to_run_it_an_experiment_is_deferred_and_the_lift_is_conditional(server, routed, type, ruling):
    result = routed(type, ruling)
    assert fate(result) == ("lifted", "deferred", "deferred", None, None)
    assert result["details"]["conditional_on"] == ["D1"]
    assert "conditional on D1" in result["headline"]
    assert ruling["finding"] in report(result).partition("## Experiments still to run")[2]
    assert server.roles().count("lift/arbiter-d1") == 1
    for role in ("architect-r1", "audit-r1"):
        assert "The result of D1 is not known" in server.wait_for(f"lift/{role}").text


def test_a_causal_point_with_no_observation_goes_on(routed):
    assert fate(routed("causal", finding("Nothing tells them apart."))) == (
        "lifted",
        "not_applicable",
        "lifted",
        None,
        None,
    )


@pytest.mark.parametrize(("type", "status"), [("semantic", "dissolved"), ("constraint", "settled")])
def test_a_finding_settles_a_term_or_a_constraint(routed, type, status):
    result = routed(type, finding("September rules out building.", favours="y"))
    assert fate(result) == ("no_material_divergence", "not_applicable", status, "Y", None)
    assert "for Y. September rules out building." in result["headline"]


def test_a_point_on_which_the_contract_is_silent_goes_on(routed):
    assert fate(routed("constraint", finding("It is silent.", settles=False)))[::2] == ("lifted", "lifted", None)


def test_what_needs_no_arbiter_gets_none(server, lift):
    lift({"mapper": mapping(divergence("uncertainty"), divergence("semantic", load_bearing=False))})
    assert not [role for role in server.roles() if "arbiter" in role]
    assert "<adjudications" not in server.requests[-1].text


@pytest.mark.parametrize(
    ("type", "bad"),
    [
        ("empirical", experiment(y=("<", 0.5))),
        ("empirical", experiment() | {"y_wins_if": None}),
        ("semantic", finding("")),
    ],
)
def test_a_ruling_that_could_decide_nothing_is_corrected(server, routed, type, bad):
    assert routed(type, [bad, experiment()])["status"] == "finished"
    assert "That reply could not be used" in server.wait_for("lift/arbiter-d1", 2).text


async def test_the_moderator_enters_one_result_and_defers_another(server):
    two = mapping(divergence("empirical"), divergence("causal"))
    lifts.script_lift(server, {"mapper": two, "arbiter-*": experiment()})

    def answer(question):
        return Answer(key="result", text="0.3") if question.entry == "D1" else "defer"

    view = await play(begin.start(RunRequest("lift", {"question": lifts.QUESTION})), ["confirm", answer, answer])
    entered, deferred = (thread.entry for thread in view.ledger)
    assert (entered.data["winner"], entered.data["by"], deferred.status) == ("X", "moderator", "deferred")
    assert "0.3 (entered by the moderator)" in server.wait_for("lift/architect-r1").text


def test_headless_a_result_is_entered_on_resume(cli, routed):
    waiting = routed("empirical", experiment(), "--mode", "deadlock")
    assert [option["key"] for option in waiting["question"]["options"]] == ["result", "defer", "stop"]
    assert cli("resume", "last", "--answer", "result", "--note", "a lot").code == 2
    result = cli("resume", "last", "--answer", "result", "--note", "0.05", "--json").json
    assert fate(result) == ("no_material_divergence", "done", "settled", "Y", 0.05)
    assert "entered by the moderator" in result["headline"]
