"""No call is made that can change nothing."""

import pytest

from tests.support.debates import agrees, critic, entries, lead, point, rule_all

POINT = point("It gives the smallest value.", quote="sorted(values)[0]", citation="app.py")


def test_a_stuck_point_ends_after_four_calls_and_keeps_its_first_reason(review, cli):
    again = lead(O1="rebut", moved=False)
    again["rulings"][0]["reason"] = "Same."
    replies = {"critic-r1": critic(POINT), "critic-*": critic(O1="maintain", moved=False)}
    result = review(replies | {"lead-r1": lead(O1="rebut"), "lead-*": again})
    assert (len(result["calls"]), result["headline"].split(".")[0]) == (4, "1 for you to decide")
    assert "Why I rebut O1." in cli("export", "last", "--format", "comment").out


@pytest.mark.parametrize(("stance", "calls"), [("refer", 3), ("maintain", 4)])
def test_a_deferred_point_is_left_to_the_author(review, stance, calls):
    result = review({"critic-r1": critic(POINT), "critic-*": critic(O1=stance), "lead-*": lead(O1="defer")})
    assert (len(result["calls"]), entries(result, "for_author", "settled")) == (calls, {"O1": (True, False)})


@pytest.mark.parametrize(("view", "calls"), [("medium", 2), ("critical", 2), ("low", 3)])
def test_a_disputed_severity_is_asked_about_only_if_it_could_change_the_exit(review, cli, view, calls):
    disputing = lead(O1="concede")
    disputing["rulings"][0]["severity"] = view
    result = review({"critic-r1": critic(POINT), "lead-r1": disputing, "critic-r2": critic(O1="maintain")})
    assert len(result["calls"]) == calls
    assert (f"high for the critic, {view} for the lead" in cli("show", "last").out) == (calls == 2)


def test_like_rulings_are_rechecked_only_when_they_are_first_given(review):
    three = critic(*(POINT | {"text": f"Point {n}."} for n in range(3)))
    stay = dict.fromkeys(("O1", "O2", "O3"), "maintain")
    rebut = lead(moved=False, **dict.fromkeys(stay, "rebut"))
    result = review({"critic-r1": three, "critic-*": critic(moved=False, **stay), "lead-*": rebut, "recheck-*": rebut})
    assert result["calls"] == ["critic-r1", "lead-r1", "recheck-r1", "critic-r2", "lead-r2"]


def test_a_concession_that_a_later_critic_has_seen_is_reviewed(review, write):
    first = review({"critic-r1": critic(POINT), "lead-r1": rule_all("concede")})
    write({"util.py": "LIMIT = 3\n"})
    second = review({"critic-r1": critic(O1="maintain")})
    assert [entries(result, "unreviewed")["O1"] for result in (first, second)] == [True, False]


def test_an_unchanged_document_costs_no_call_unless_the_last_run_left_a_revision(server, cli, write):
    write({"plan.md": "Drop the table.\n"})
    server.script({"debate/critic-r1": agrees()})
    calls = [cli("debate", "plan.md", "--since", "last", "--json").json["usage"]["calls"] for _ in range(2)]
    write({"plan.md": "Keep the table.\n"})
    assert [*calls, cli("debate", "plan.md", "--since", "last", "--json").json["usage"]["calls"]] == [1, 0, 1]


def test_a_promise_and_the_quote_of_a_ruling_are_checked(review):
    promises = ["Lists may be empty", {"quote": "Sort the values", "citation": None}, {"quote": "Nobody said this"}]
    rulings = lead(O1="rebut", O2="concede", O3="concede")
    rulings["rulings"][0] |= {"quote": "LIMIT = 2", "citation": "util.py"}
    points = (POINT | {"text": f"Point {n}.", "promise": promise} for n, promise in enumerate(promises))
    ledger = review({"critic-r1": critic(*points), "lead-r1": rulings}, "--max-rounds", 1)["ledger"]
    found = [(entry["promise"]["verified"], entry["promise"]["path"]) for entry in ledger]
    assert found == [(True, "notes.md"), (True, None), (False, None)]
    assert [ledger[0]["ruling_quote"][key] for key in ("verified", "line")] == [True, 1]


def test_the_moderator_keeps_drops_or_rewords_each_edit(server, cli, write):
    write({"plan.md": "One. Two. Three. Four.\n"})
    words = {"One": "O1", "Two": "O1", "Three": "O2", "Four": "O3"}
    edits = [{"objection": id, "old": word, "new": word.upper()} for word, id in words.items()]
    server.script(
        {
            "debate/critic-r1": critic(*(point(f"Point {n}.") for n in range(3))),
            "debate/*-r1": lead(*edits, O1="concede", O2="concede", O3="concede"),
            "debate/critic-r2": agrees(O1="satisfied", O2="withdraw", O3="withdraw"),
        }
    )
    cli("debate", "plan.md", "--mode", "interactive", "--write")
    changes = ("O1.edit1=drop", "O1.edit2.new=2", "O2.edits=drop", "O3=rebut")
    result = cli("resume", "last", "--answer", "accept", *(f"--set={change}" for change in changes), "--json").json
    assert "+One. 2. Three. Four." in result["details"]["diff"]
    assert entries(result, "ruling", "reason")["O3"] == ("rebutted", "")
    assert server.requests[-1].text.count("dropped 1 of the lead's edits") == 3
