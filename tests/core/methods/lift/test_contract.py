import pytest

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.moderator import Answer
from disputatio.core.runs import begin
from tests.support import debates, lifts
from tests.support.lifts import QUESTION, contract, report
from tests.support.product import play


def session(**values):
    return begin.start(RunRequest("lift", {"question": QUESTION, **values}))


def test_headless_auto_goes_on_unconfirmed_and_warns_of_a_better_method(lift):
    done = lift({"contract": contract(better_method="infer")})
    assert (done.json["outcome"], done.json["details"]["contract_confirmed"]) == ("lifted", False)
    assert "unconfirmed" in report(done.json)
    assert ["`infer`" in warning for warning in done.json["warnings"]] == [True]
    assert "`infer`" in done.err


async def test_a_moderator_who_is_present_completes_and_edits_it_even_in_auto_mode(server):
    lifts.script_lift(server, {"contract": contract(missing_facts=["How often?", "Which budget?"])})
    edits = {"fact1": "Weekly, says OpenAI.", "constraints": "Four engineers\n\n No contractors ", "question": " "}
    view = await play(session(), [Answer(key="confirm", values=edits)])
    agreed = view.details["contract"]
    assert view.details["contract_confirmed"]
    assert (agreed["question"], agreed["constraints"]) == (contract()["question"], ["Four engineers", "No contractors"])
    assert agreed["missing_facts"] == ["Which budget?"]
    for request in server.requests[1:]:
        assert "How often? Answer: Weekly, says OpenAI." in request.text
        assert "Six engineers" not in request.text


def test_interactive_mode_asks_headless_and_pauses_after_each_phase_that_called(server, cli, lift):
    done = lift(None, "--mode", "interactive")
    assert (done.code, server.roles()) == (3, ["lift/contract"])
    assert [option["key"] for option in done.json["question"]["options"]] == ["confirm", "stop"]
    done = cli("resume", "last", "--answer", "confirm", "--set", "fact1=Twice a year.", "--json")
    assert "Twice a year." in server.requests[-1].text
    pauses = []
    while done.code == 3:
        pauses.append(done.json["question"]["text"].removesuffix(" is done."))
        done = cli("resume", "last", "--answer", "continue", "--json")
    assert (pauses, done.json["outcome"]) == (["Sealed", "Mapped", "Preserved", "Attempt 1"], "lifted")


def test_stopping_early_reports_what_exists(cli, lift):
    lift(None, "--mode", "interactive")
    cli("resume", "last", "--answer", "confirm")
    cli("resume", "last", "--answer", "continue")
    done = cli("resume", "last", "--answer", "stop", "--json")
    assert (done.code, done.json["status"], done.json["outcome"]) == (1, "stopped", None)
    assert all(words in report(done.json) for words in (lifts.BUILD, lifts.BUY, "control matters", "Confirmed"))


def test_the_switch_to_advocate_carries_the_question_the_facts_and_the_files(server, cli, lift, project):
    (project / "notes.md").write_text("We bill monthly.")
    server.script({"advocate/opening": {"position": "Buy."}, "advocate/critic-r1": debates.critic(verdict="APPROVE")})
    lift({"contract": contract(better_method="advocate")}, "--mode", "interactive", "--file", "notes.md")
    flags = "--answer", "switch", "--set", "fact1=Rarely.", "--mode", "auto", "--json"
    result = cli("resume", "last", *flags).json
    assert (result["method"], result["outcome"]) == ("advocate", "approve")
    assert server.roles() == ["lift/contract", "advocate/opening", "advocate/critic-r1"]
    assert all(words in server.requests[1].text for words in (QUESTION, "Rarely.", "We bill monthly."))
    assert "## Contract" not in report(result)


@pytest.mark.parametrize(("method", "first_role"), [("infer", "infer/hypotheses-r1"), ("loop", "loop/definition")])
async def test_the_switch_to_a_method_that_measures_carries_the_corpus(server, project, method, first_role):
    (project / "invoices.csv").write_text(lifts.INVOICES)
    lifts.script_lift(server, {"contract": contract(better_method=method)})
    view = await play(session(corpus=["invoices.csv"]), ["switch", "stop"])  # the next role has no scripted reply
    assert (view.card.name, server.roles()) == (method, ["lift/contract", first_role])
    assert QUESTION in server.requests[1].text
    assert "invoices.csv" in server.requests[1].text


async def test_the_switch_to_loop_asks_for_data_until_it_gets_some(server, project):
    (project / "invoices.csv").write_text(lifts.INVOICES)
    lifts.script_lift(server, {"contract": contract(better_method="loop")})

    def again(question):
        assert "typo.csv" in question.text
        assert question.filled(Answer(key="switch"))["question"] == "Custom terms are rare."
        return Answer(key="switch", text="invoices.csv")

    first = Answer(key="switch", text="typo.csv", values={"question": "Custom terms are rare."})
    await play(session(), [first, again, "stop"])
    assert server.roles()[-1] == "loop/definition"
    assert "Custom terms are rare." in server.requests[-1].text


async def test_a_moderator_who_declines_the_switch_is_not_warned(server):
    lifts.script_lift(server, {"contract": contract(better_method="advocate")})
    view = await play(session(), ["confirm"])
    assert (view.outcome.name, view.warnings) == ("lifted", [])
