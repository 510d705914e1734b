"""A review that goes on from an earlier one."""

import json

import pytest

from tests.support import debates
from tests.support.debates import KEEP_A_WEEK, PLAN, agrees, answer_all, critic, edit, entries, lead, point, rule_all
from tests.support.product import assert_resumes_at_every_cut
from tests.support.repositories import KEY

MENDED = {"src/pay.py": "# Pays once.\ndef pay(total):\n    return total + 0\n"}
FIRST = {
    "critic-r1": critic(point("It doubles.", quote="total * 2"), point("Bad name.", "low", quote="def pay")),
    "lead-r1": lead(edit(" * 2", "", "src/pay.py") | {"objection": "O1"}, O1="concede", O2="rebut"),
    "critic-r2": critic(O2="withdraw"),
}


@pytest.fixture
def first(review):
    """O1 is a confirmed defect, and O2 is withdrawn."""
    return review(FIRST).json


def saved(result, project, **changes):
    """As CI keeps it: in a file, with no stored run behind it."""
    path = project.parent / "result.json"
    path.write_text(json.dumps(result | {"run": "elsewhere"} | changes))
    return path


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.slow
def test_a_defect_is_resolved_after_a_change_and_ids_go_on(review, server, repo, first, from_file):
    repo.commit(MENDED)
    replies = {"critic-r1": critic(point("Adds zero.", quote="+ 0"), O1="satisfied"), "lead-r1": lead(O3="concede")}
    result = review(replies, "--since", saved(first, repo.path) if from_file else first["run"]).json
    assert entries(result, "status", "carried", "confirmed", "line") == {
        "O1": ("resolved", True, False, None),
        "O2": ("withdrawn", True, False, 2),
        "O3": ("conceded", False, True, 3),
    }
    assert entries(first, "fingerprint").items() < entries(result, "fingerprint").items()
    assert all(words in server.requests[0].text for words in ("-    return total * 2", "It doubles.", "each of O1"))
    if not from_file:
        assert_resumes_at_every_cut(server, result, every=5)


@pytest.mark.parametrize("stance", ["satisfied", "withdraw"])
def test_a_defect_stays_with_its_fix_while_the_subject_is_the_same(review, repo, first, stance):
    repo.git("commit", "--allow-empty", "-m", "Nothing")
    done = review({"critic-r1": agrees(O1=stance)}, "--since", "last", "--charge", "Look again.")
    assert (done.code, done.json["rounds"]) == (1, 1)
    assert entries(done.json, "confirmed", "edits")["O1"] == entries(first, "confirmed", "edits")["O1"]


def test_to_narrow_the_scope_changes_nothing(review, repo):
    repo.commit({"src/tax.py": "RATE = 0.3\n"})
    review(FIRST)
    repo.commit({"other.txt": "x\n"})
    assert review({"critic-r1": agrees(O1="satisfied")}, "src/tax.py", "--since", "last").code == 1


def test_the_critic_must_answer_each_unsettled_entry(review, repo, first):
    repo.commit(MENDED)
    assert review({"critic-r1": agrees()}, "--since", "last").code == 5


def test_what_was_dismissed_stays_dismissed(review, repo, first):
    dismissed = [entry | {"status": "dismissed", "confirmed": False} for entry in first["ledger"]]
    again = critic(point("It doubles.", quote="total * 2"), point(repeats="O2"), verdict="AGREEMENT", O1="maintain")
    done = review({"critic-r1": again}, "--since", saved(first, repo.path, ledger=dismissed))
    assert (done.code, entries(done.json, "status")) == (0, {"O1": "dismissed", "O2": "dismissed"})


@pytest.mark.parametrize(
    ("flags", "status"), [((), "open"), (("--binding", "src"), "open"), (("--binding",), "withdrawn")]
)
def test_a_binding_debate_takes_closures_only_from_a_binding_one_of_the_same_scope(review, flags, status):
    review(FIRST, *flags)
    result = review({"critic-r1": answer_all("maintain")}, "--binding", "--critic-only", "--since", "last").json
    assert entries(result, "status")["O2"] == status


def test_a_document_is_compared_with_its_earlier_text(server, cli, project):
    replies = {"debate/critic-r1": critic(point(quote="Drop the old")), "debate/lead-r1": lead(O1="rebut")}
    cli(*debates.arrange(server, project, replies), "--max-rounds", 1)
    (project / "plan.md").write_text(PLAN.replace("Drop", "Archive"))
    server.script({"debate/critic-r1": agrees(O1="satisfied")})
    done = cli("debate", "plan.md", "--since", "last", "--json")
    assert (done.code, entries(done.json, "status", "carried")) == (0, {"O1": ("resolved", True)})
    assert "-4. Drop the old table.\n+4. Archive" in server.requests[-1].text


@pytest.mark.parametrize(("written", "code"), [(False, 1), (True, 0)])
def test_what_an_unwritten_revision_resolved_does_not_pass_a_gate(server, cli, project, written, code):
    cli(*debates.arrange(server, project), "--binding")
    if written:
        (project / "plan.md").write_text(PLAN.replace(KEEP_A_WEEK["old"], KEEP_A_WEEK["new"]))
    server.script(
        {"debate/critic-r1": answer_all("maintain", verdict="AGREEMENT"), "debate/lead-r1": rule_all("rebut")}
    )
    assert cli("debate", "plan.md", "--binding", "--since", "last", "--max-rounds", 1).code == code


def test_a_resolved_objection_that_is_raised_again_is_open(server, cli, project):
    cli(*debates.arrange(server, project))
    server.script({"debate/critic-r1": critic(point(repeats="O1"))})
    result = cli("debate", "plan.md", "--since", "last", "--critic-only", "--json").json
    assert entries(result, "status") == {"O1": "open", "O2": "withdrawn"}
    assert "resolved by an edit that the subject does not hold" in server.requests[-1].text


def test_what_is_no_earlier_debate_exits_2(review, server, repo, first):
    entry = first["ledger"][0]
    faults = [{"method": "lift"}, {"ledger": [entry, entry]}, {"ledger": [entry | {"id": "X"}]}, {"details": None}]
    for fault in faults:
        assert (review({}, "--since", saved(first, repo.path, **fault)).code, server.requests) == (2, [])
    for name in ("nope", "", "gone.json", "src/pay.py"):
        assert (review({}, "--since", name).code, server.requests) == (2, [])


def test_a_ruling_that_the_file_leaves_out_follows_from_the_status(review, repo, first):
    ledger = [first["ledger"][1] | {"status": "rebutted", "ruling": None}]
    done = review({"critic-r1": agrees(O2="withdraw")}, "--since", saved(first, repo.path, ledger=ledger))
    assert (done.code, entries(done.json, "ruling")) == (0, {"O2": "rebutted"})


def test_a_binding_debate_does_not_take_a_severity_that_an_advisory_one_lowered(review, repo, first):
    lowered = saved(first, repo.path, ledger=[first["ledger"][0] | {"severity": "low"}])
    flags = ("--since", lowered, "--tolerate", "low")
    assert [review({"critic-r1": critic()}, *flags, *more).code for more in ((), ("--binding",))] == [0, 1]


def test_what_changed_in_the_middle_of_a_key_is_not_sent(server, cli, project):
    server.script({"debate/critic-r1": agrees()})
    for text, flags in ((KEY, ()), (KEY.replace("MIIEG", "MIIEZ"), ("--since", "last"))):
        (project / "plan.md").write_text(PLAN + text)
        assert cli("debate", "plan.md", *flags).code == 0
    assert "plan.md" in server.requests[1].text.rpartition("<changed_since-")[2]
    assert "vQ+/9z" not in server.requests[1].text


def test_a_carried_objection_goes_to_the_part_that_has_its_file(review, server, repo):
    repo.commit({"a.py": "first = 1\n" * 100})
    review({"critic-*": lambda request: FIRST["critic-r1"] if "* 2" in request.text else agrees()}, "--critic-only")
    review(
        {"critic-*": answer_all("withdraw")},
        "--since",
        "last",
        "--critic-only",
        "--part-size",
        100,
        "--charge",
        "Again.",
    )
    assert {request.role[-2:]: "It doubles." in request.text for request in server.requests} == {
        "p1": False,
        "p2": True,
    }
