"""Where a proved defect came from, and which fix is known to work."""

import shutil
from pathlib import Path

import pytest

from tests.support.debates import agrees, critic, entries
from tests.support.proofs import (
    AFTER,
    BEFORE,
    BREAK_ADD,
    CHECK,
    MEND_DOUBLE,
    MEND_NEGATE,
    expects,
    finding,
    proof,
    ruled,
)
from tests.support.repositories import commit, git, start
from tests.support.sandboxes import need_sandbox

HALF = "half() { echo $(($1 / 3)); }\n"
MEND_HALF = {"path": "lib.sh", "old": "$1 / 3", "new": "$1 / 2"}
DOUBLE = finding(proof(fix=[MEND_DOUBLE]))
NEGATE = finding(proof("negate 2", -2, [MEND_NEGATE]), "negate is off by one.", quote="1 - $1", citation="lib.sh")
OLD = finding(proof("half 6", 3, [MEND_HALF]), "half is a third.", quote="$1 / 3", citation="lib.sh")


@pytest.fixture
def review(server, cli, write):
    need_sandbox()
    start()
    write(
        {
            "lib.sh": BEFORE + HALF,
            "check.sh": expects("add 2 1", 3),
            ".disputatio.toml": f'[review]\ncheck = ["{CHECK}"]\n',
        }
    )
    commit()
    git("switch", "-c", "topic")
    write({"lib.sh": AFTER + HALF})
    commit("Mend half, and add double")

    def run(first, rulings=None, *flags, **more):
        server.requests.clear()
        roles = {"critic-r1": first, "lead-r1": rulings, "exploration": {"notes": ""}, "lead-fix": {"edits": []}}
        server.script({f"debate/{role}": reply for role, reply in roles.items()} | more.get("more", {}))
        return cli("review", *flags, "--json").json | {"calls": [role.partition("/")[2] for role in server.roles()]}

    return run


def test_three_proved_concessions_take_two_calls_and_each_has_its_history(review, cli):
    result = review(critic(DOUBLE, NEGATE, OLD), ruled(O1="concede", O2="concede", O3="concede"))
    assert result["calls"] == ["critic-r1", "lead-r1"]
    assert [(e["proof"]["history"], e["fix"]["status"]) for e in result["ledger"]] == [
        ("new", "verified"),
        ("regression", "verified"),
        ("existing", "verified"),
    ]
    assert (result["headline"].split(".")[0], result["details"]["fixes_together"]["status"]) == (
        "2 to fix, 1 already on the base",
        "verified",
    )
    assert cli("apply", "last", "--with-proofs").code == 0
    second = review(agrees(O1="satisfied", O2="satisfied", O3="satisfied"))
    assert (second["outcome"], set(entries(second, "status").values())) == ("agreement", {"resolved"})


@pytest.mark.parametrize(
    ("blame", "code"),
    [
        (None, 0),
        ({"how": "reaches", "quote": "$1 + $2"}, 0),
        ({"how": "reaches", "quote": "double() {"}, 1),
        ({"how": "claims", "quote": "Mend half"}, 1),
    ],
)
def test_an_old_defect_blocks_only_if_the_change_answers_for_it(review, cli, blame, code):
    result = review(critic(OLD | {"blame": blame}), ruled(O1="concede"), "--binding", "--tolerate", "none")
    assert (result["exit_code"], cli("verify", "last").code) == (code, code)


def test_an_edit_that_breaks_a_check_gets_one_more_try_and_is_never_offered(review, cli, server):
    result = review(critic(DOUBLE), ruled(("O1", MEND_DOUBLE), ("O1", BREAK_ADD), O1="concede"))
    assert (result["calls"][2:], "add 2 1 gave 1" in server.requests[2].text) == (["lead-fix"], True)
    assert [result["ledger"][0]["fix"][key] for key in ("by", "status")] == ["critic", "verified"]
    for form in ("patch", "github", "sarif", "comment", "md"):
        assert "$1 - $2" not in cli("export", "last", "--format", form).out
    assert "$1 - $2" not in result["details"]["diff"]
    assert cli("apply", "last").code == 0 and "$1 + $2" in Path("lib.sh").read_text()


@pytest.mark.parametrize(("again", "status", "code"), [([], "breaks", 2), ([MEND_DOUBLE], "verified", 0)])
def test_the_second_try_replaces_the_first(review, cli, again, status, code):
    mending = {"debate/lead-fix": {"edits": again}}
    result = review(critic(finding(proof())), ruled(("O1", MEND_NEGATE), O1="concede"), more=mending)
    assert (result["ledger"][0]["fix"]["status"], cli("apply", "last").code) == (status, code)


def test_fixes_that_break_a_check_together_are_not_applied_together(review, cli, write):
    git("switch", "main")
    write({"check.sh": '. ./lib.sh; [ "$(double 1)$(negate 1)" != 2-1 ]\n'})
    commit()
    git("switch", "topic")
    git("rebase", "main")
    result = review(critic(DOUBLE, NEGATE), ruled(O1="concede", O2="concede"))
    assert result["details"]["fixes_together"]["status"] == "breaks"
    assert "# The fix for O2 is left out." in cli("export", "last", "--format", "patch").out
    assert [cli("apply", "last", *ids).code for ids in ((), ("O1",))] == [1, 0]


def test_one_fix_serves_several_findings_and_is_shown_once(review, cli):
    both = critic(
        finding(proof()), finding(proof("double 3", 6, files=[], command=". ./lib.sh; [ $(double 3) = 6 ]"), "Again.")
    )
    result = review(both, ruled(("O1", MEND_DOUBLE | {"also": ["O2"]}), O1="concede", O2="concede"))
    assert [entry["fix"]["status"] for entry in result["ledger"]] == ["verified"] * 2
    assert cli("show", "last").out.count("+double() { echo $(($1 * 2)); }") == 1
    assert cli("apply", "last", "O1", "--json").json["ids"] == ["O1", "O2"]


def test_a_repeat_of_a_dismissed_regression_is_open_again_on_another_base(review, cli, write):
    review(critic(NEGATE), ruled(O1="concede"))
    cli("dismiss", "last", "O1", "--why", "It counts from one.")
    assert [review(critic(NEGATE), None, "--fresh")[key] for key in ("exit_code", "calls")] == [0, ["critic-r1"]]
    git("switch", "main")
    write({"notes.md": "New.\n"})
    commit()
    git("switch", "topic")
    git("rebase", "main")
    assert entries(review(critic(NEGATE), ruled(O1="concede"), "--fresh"), "status") == {"O1": "conceded"}


def test_the_critic_tries_to_prove_your_objection(review, cli, server):
    review(agrees())
    cli("object", "last", "double triples.", "--at", "lib.sh:3")
    trying = critic(O1="maintain")
    trying["responses"][0]["proof"] = proof(fix=[MEND_DOUBLE])
    result = review(trying, ruled(O1="concede"))
    assert "Try to prove each" in server.requests[0].text
    assert (result["calls"], result["ledger"][0]["fix"]["status"]) == (["critic-r1", "lead-r1"], "verified")


def test_a_failing_check_cannot_be_dismissed(review, cli, write):
    write({"lib.sh": AFTER.replace("$1 + $2", "$1 - $2")})
    review(critic(), ruled(O1="concede"))
    assert "cannot be dismissed" in cli("dismiss", "last", "O1", "--why", "No.").err


def test_no_default_runs_a_strangers_code(review, cli, tmp_path, monkeypatch):
    git("clone", "-q", "--single-branch", "-b", "main", ".", tmp_path / "clone")
    source = Path.cwd()
    monkeypatch.chdir(tmp_path / "clone")
    git("fetch", source, "topic:theirs")
    git("switch", "theirs")
    unasked = review(agrees())
    assert "checks" not in unasked["details"] and "--prove runs them" in unasked["warnings"][0]
    assert cli("review", "--binding").code == 2
    assert review(agrees(), None, "--prove")["details"]["checks"][0]["passed"]


def test_without_a_sandbox_only_a_gate_or_a_flag_is_refused(review, cli, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "the checks are skipped" in review(agrees())["warnings"][0]
    assert [cli("review", flag).code for flag in ("--binding", "--require-proof", "--prove")] == [2, 2, 2]
