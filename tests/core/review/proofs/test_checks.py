"""What a project's own tests say of a change, and of a fix."""

import shutil

import pytest

from disputatio.core.sandbox.bubblewrap import Bubblewrap
from tests.support.debates import agrees, critic, entries
from tests.support.proofs import AFTER, BEFORE, BREAK_ADD, MEND_DOUBLE, MEND_NEGATE, finding, proof, ruled
from tests.support.repositories import commit, git, start
from tests.support.sandboxes import need_sandbox

RUNNER = """. ./lib.sh
status=0
{
echo '<testsuite>'
for name; do
    case $name in
        add) [ "$(add 2 1)" = 3 ] ;;
        negate) [ "$(negate 2)" = -2 ] ;;
        old) false ;;
        flaky) [ "$TURN" != "$FAILS_IN" ] ;;
    esac && echo "<testcase name='$name'/>" || { status=1; echo "<testcase name='$name'><failure/></testcase>"; }
done
echo '</testsuite>'
} > "${JUNIT_REPORT:-/dev/null}"
exit $status
"""
DOUBLE = critic(finding(proof(fix=[MEND_DOUBLE])))


@pytest.fixture
def review(server, cli, write):
    need_sandbox()
    start()
    write({"lib.sh": BEFORE, "run.sh": RUNNER})
    commit()
    git("switch", "-c", "topic")
    write({"lib.sh": AFTER})
    commit()

    def run(check, *flags, first=None, rulings=None):
        replies = {
            "critic-r1": first or agrees(),
            "lead-r1": rulings,
            "lead-fix": {"edits": []},
            "critic-proof": {"proof": None},
        }
        server.requests.clear()
        server.script({f"debate/{role}": reply for role, reply in replies.items()})
        return cli("review", "--check", check, "--max-rounds", 1, *flags, "--json").json

    return run


@pytest.fixture
def fail_once(monkeypatch):
    """The test `flaky` fails in this run of the check, counted from 0."""
    run, turns = Bubblewrap.run, iter(range(100))

    def arrange(turn):
        def with_a_count(self, job):
            if "run.sh" in job.command:
                job.environment.update(TURN=str(next(turns)), FAILS_IN=str(turn))
            return run(self, job)

        monkeypatch.setattr(Bubblewrap, "run", with_a_count)

    return arrange


def test_a_test_that_fails_on_the_base_too_stands_in_nobodys_way(review, server):
    result = review("sh run.sh add old", "--require-proof", first=DOUBLE, rulings=ruled(O1="concede"))
    assert entries(result, "origin") == {"O1": "critic"} and result["ledger"][0]["fix"]["status"] == "verified"
    assert "fails only in tests that fail on the base too: old" in server.requests[0].text


def test_beside_it_a_test_that_newly_fails_counts_until_it_is_mended(review, cli):
    result = review("sh run.sh add old negate", rulings=ruled(("O1", MEND_NEGATE), O1="concede"))
    [entry] = result["ledger"]
    assert (entry["proof"]["status"], entry["fix"]["status"], result["exit_code"]) == ("proved", "verified", 1)
    assert entry["text"].endswith("Newly failing: negate.")
    assert cli("apply", "last").code == 0
    assert entries(review("sh run.sh add old negate"), "status") == {"O1": "resolved"}


def test_beside_it_a_fix_that_breaks_another_test_is_caught(review):
    broken = critic(finding(proof(fix=[MEND_DOUBLE, BREAK_ADD])))
    assert (
        review("sh run.sh add old", first=broken, rulings=ruled(O1="concede"))["ledger"][0]["fix"]["status"] == "breaks"
    )


def test_a_check_that_fails_on_both_sides_and_names_no_test_is_no_evidence(review):
    results = [review("echo 1 passed, 1 failed; exit 1", "--fresh", *flags) for flags in ((), ("--require-proof",))]
    assert [result["outcome"] for result in results] == ["agreement", "incomplete"]
    assert all("is no evidence" in " ".join(result["warnings"]) for result in results)


@pytest.mark.parametrize(("flags", "outcome"), [((), "agreement"), (("--require-proof",), "incomplete")])
def test_a_failure_that_does_not_come_again_is_named_and_is_no_finding(review, server, fail_once, flags, outcome):
    fail_once(0)
    result = review("sh run.sh add flaky", *flags)
    assert (result["ledger"], result["outcome"]) == ([], outcome)
    assert "These failed at times: flaky." in " ".join(result["warnings"])
    assert "These failed at times: flaky." in server.requests[0].text


def test_nor_does_it_count_against_a_fix(review, fail_once):
    fail_once(1)
    result = review("sh run.sh add flaky", first=DOUBLE, rulings=ruled(O1="concede"))
    assert result["ledger"][0]["fix"]["status"] == "verified"


def test_a_failure_for_want_of_a_withheld_file_is_no_proof(review, server, write):
    write({"tests/server.key": "k\n", "run.sh": "cat tests/server.key\n"})
    commit()
    needs_it = critic(finding(proof(command="sh run.sh", fix=[{"path": "run.sh", "old": "cat", "new": "echo"}])))
    result = review("true", first=needs_it, rulings=ruled(O1="rebut"))
    found = result["ledger"][0]["proof"]
    assert found["status"] == "error" and "--sandbox-read tests/server.key" in found["summary"]


def test_a_review_that_may_have_run_stale_code_does_not_pass(review, write):
    write({".git/info/exclude": "dist\n", "dist/lib.js": "", "src/app.ts": "new\n"})
    result = review("true", "--sandbox-read", "dist")
    assert result["outcome"] == "incomplete" and "dist" in result["headline"]
    shutil.rmtree("dist")
    assert review("true")["outcome"] == "agreement"
