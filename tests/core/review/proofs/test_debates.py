"""The rules of proofs, through the command."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client

from disputatio.cli.mcp.jobs import Jobs
from disputatio.cli.mcp.server import make_server
from disputatio.core.review.proofs.results import NAMES
from disputatio.core.sandbox.bubblewrap import Bubblewrap
from tests.support.debates import agrees, critic
from tests.support.product import assert_resumes_at_every_cut, events_of
from tests.support.proofs import (
    AFTER,
    BREAK_ADD,
    CHECK,
    MEND_DOUBLE,
    MEND_NEGATE,
    arrange,
    finding,
    make_project,
    proof,
    ruled,
)
from tests.support.sandboxes import commit, git, put
from tests.support.server import UseTools

DIFF = ("--diff", "HEAD~1..HEAD")
PROVED = proof(fix=[MEND_DOUBLE])
PASSING = proof("add 1 1", 2)


@pytest.fixture(autouse=True)
def _project(project):
    make_project(project)


@pytest.fixture
def debate(server, cli):
    """The replies are those of the critic and the lead in turn. There are as many rounds as the critic has replies."""

    def debate(*replies, flags=("--prove",), subject=DIFF, repair=None, more=None):
        roles = [f"debate/{role}-r{number}" for number in (1, 2, 3) for role in ("critic", "lead")]
        script = dict(zip(roles, replies, strict=False))
        server.script(
            {
                **script,
                "debate/recheck-r1": script.get("debate/lead-r1"),
                "debate/critic-proof": {"proof": repair},
                "debate/lead-fix": {"edits": []},
                **(more or {}),
            }
        )
        done = cli("debate", *subject, *flags, "--max-rounds", (len(replies) + 1) // 2, "--json")
        return {**done.json, "code": done.code}

    return debate


@pytest.fixture
def commands(monkeypatch):
    """Every command that reaches the sandbox, but for the test of whether it works."""
    seen, run = [], Bubblewrap.run

    def watched(self, job):
        seen.extend([job.command] if job.size else [])
        return run(self, job)

    monkeypatch.setattr(Bubblewrap, "run", watched)
    return seen


def shown_to(server, role):
    return next(request for request in reversed(server.requests) if request.role == f"debate/{role}").text


def runs_of(entry):
    return [(run["on"], run["exit_code"]) for run in entry["proof"]["runs"]]


def statuses(result):
    return [(entry["status"], entry["proof"] and entry["proof"]["status"]) for entry in result["ledger"]]


def cut_after_the_first_call(result):
    journal = Path(result["dir"], "events.jsonl")
    cut = next(number for number, event in enumerate(events_of(result), 1) if event["type"] == "turn_finished")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:cut]))


def test_each_status_and_each_control(debate, server, project):
    result = debate(
        critic(
            finding(PROVED),
            finding(proof("negate 2", -2), "negate is off by one."),
            finding(proof(), "It is thrice."),
            finding(proof(command="exit 1", fix=[MEND_DOUBLE]), "It just fails."),
            finding(PASSING, "add is wrong."),
            finding(None, "It is ugly."),
        ),
        ruled(("O3", MEND_DOUBLE), **{f"O{number}": "concede" for number in range(1, 7)}),
    )
    by_fix, by_base, by_edits, failing, passing, plain = result["ledger"]
    for entry, control in ((by_fix, "fix"), (by_base, "base"), (by_edits, "edits")):
        assert (entry["proof"]["status"], entry["proof"]["control"]) == ("proved", control)
        assert repr([("subject", 1), (control, 0)] * 3)[1:-1] in repr(runs_of(entry))
    assert by_fix["proof"]["runs"][0]["output"] == "double 2 gave 6\n"
    assert (failing["proof"]["status"], failing["proof"]["control"], failing["confirmed"]) == ("failing", None, True)
    assert (passing["proof"]["status"], passing["confirmed"]) == ("passing", False)
    assert plain["proof"] is None
    assert "double 2 gave 6" in shown_to(server, "lead-r1")
    assert "O5. Passing" in shown_to(server, "lead-r1")
    assert git(project, "status", "--porcelain") == ""


def test_runs_that_differ_are_flaky_and_a_concession_confirms_nothing(debate, monkeypatch):
    run, turns = Bubblewrap.run, iter(range(100))

    def with_a_count(self, job):
        job.environment.update(TURN=str(next(turns) % 2) if job.size else "")
        return run(self, job)

    monkeypatch.setattr(Bubblewrap, "run", with_a_count)
    [entry] = debate(critic(finding(proof(command="exit $TURN"))), ruled(O1="concede"))["ledger"]
    assert (entry["proof"]["status"], entry["confirmed"]) == ("flaky", False)


def test_a_passing_proof_must_be_withdrawn_or_replaced(debate, server):
    later = critic(O1="maintain", O2="withdraw")
    later["responses"][0]["proof"] = PROVED
    result = debate(
        critic(finding(PASSING), finding(PASSING, "add is wrong.")),
        ruled(O1="concede", O2="concede"),
        later,
        ruled(O1="concede"),
    )
    assert statuses(result) == [("conceded", "proved"), ("withdrawn", "passing")]
    assert "add 1 1 gave 2" in shown_to(server, "critic-r2")


def test_satisfied_does_not_resolve_what_is_proved_and_a_withdrawal_keeps_the_proof(debate, cli):
    result = debate(
        critic(finding(PROVED), finding(proof("negate 2", -2), "negate is off by one.")),
        ruled(O1="rebut", O2="rebut"),
        agrees(O1="satisfied", O2="withdraw"),
        ruled(),
    )
    assert statuses(result) == [("rebutted", "proved"), ("withdrawn", "proved")]
    assert (result["outcome"], result["code"]) == ("dispute_remains", 1)
    assert "sh tests/negate.sh" in cli("show", "last").out


def test_on_files_it_is_resolved_once_the_revision_passes(debate):
    result = debate(
        critic(finding(PROVED), finding(proof("negate 2", -2), "negate is off by one.")),
        ruled(("O2", MEND_NEGATE), O1="concede", O2="concede"),
        critic(O1="maintain", O2="satisfied"),
        ruled(("O1", MEND_DOUBLE), O1="concede"),
        agrees(O1="satisfied"),
        subject=["lib.sh"],
    )
    assert statuses(result) == [("resolved", "proved")] * 2
    assert [entry["proof"]["control"] for entry in result["ledger"]] == ["fix", "edits"]
    assert result["outcome"] == "agreement"
    assert Path("lib.sh").read_text() == AFTER


def test_an_edit_that_does_not_cure_it_resolves_nothing_outside_git_either(debate, project):
    shutil.rmtree(project / ".git")
    result = debate(
        critic(finding(PROVED)),
        ruled(("O1", MEND_DOUBLE | {"new": "$1 * 4"}), O1="concede"),
        agrees(O1="satisfied"),
        ruled(O1="concede"),
        subject=["."],
    )
    assert statuses(result)[0][0] != "resolved"
    assert runs_of(result["ledger"][0])[-1] == ("revision", 1)
    assert result["code"] == 1


def test_a_repository_at_the_top_of_home_does_not_bring_home_in(debate, cli, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    result = debate(critic(finding(proof(command="ls"))), ruled(O1="rebut"), subject=["lib.sh"])
    assert result["ledger"][0]["proof"]["runs"][0]["output"].split() == ["lib.sh", "tests"]
    assert "whole home folder" in cli("debate", ".", "--prove").err


def test_a_subject_that_git_ignores_is_copied_since_it_was_named(debate, project):
    put(project, {".git/info/exclude": "draft\n", "draft/lib.sh": "ignored\n"})
    result = debate(critic(finding(proof(command="cat draft/*"))), ruled(O1="rebut"), subject=["draft/lib.sh"])
    assert result["ledger"][0]["proof"]["runs"][0]["output"] == "ignored\n"


def test_a_bad_proof_is_an_error_that_is_handed_back_once_and_harms_nothing(debate, server, project, tmp_path):
    bad = {
        "outside the project": proof(files=[{"path": "../outside", "content": "x"}]),
        "may only add": proof(files=[{"path": "lib.sh", "content": "exit 1"}]),
        "proof's own files": proof(fix=[{"path": "tests/double.sh", "old": "= 4", "new": "= 6"}]),
        "printed more than": proof(command="yes | head -c 6000000"),
        "not found": proof(command="echo $((6 * 7)); no-such-program"),
        "characters long": proof(files=[{"path": "long", "content": "x" * 50_000}]),
    }
    rulings = {f"O{number}": "rebut" for number in range(1, len(bad) + 1)}
    result = debate(critic(*(finding(each, said) for said, each in bad.items())), ruled(**rulings))
    for said, entry in zip(bad, result["ledger"], strict=True):
        assert (entry["proof"]["status"], said in entry["proof"]["summary"]) == ("error", True)
    handed_back = [request.text for request in server.requests if request.role == "debate/critic-proof"]
    assert len(handed_back) == len(bad)
    assert any("| 42" in text for text in handed_back)
    assert not (tmp_path / "outside").exists()
    assert git(project, "status", "--porcelain") == ""


def test_a_hang_is_an_error(debate):
    flags = ("--prove", "--proof-timeout", 0.1)
    [entry] = debate(critic(finding(proof(command="sleep 30"))), ruled(O1="rebut"), flags=flags)["ledger"]
    assert entry["proof"]["summary"] == "Error: it timed out after 0.1 s."


async def test_an_agent_runs_commands_only_where_allowed_and_never_widens_the_sandbox(server):
    async def call(granted, tool, **arguments):
        with closing(Jobs()) as jobs:
            async with Client(make_server(jobs, frozenset(granted))) as client:
                return await client.call_tool(tool, arguments)

    server.script({"debate/critic-r1": critic(finding(PROVED)), "debate/lead-r1": ruled(O1="concede")})
    order = {"diff": DIFF[1], "max_rounds": 1}
    for more in ({"prove": True}, {"check": [CHECK]}):
        assert "--allow-run" in (await call([], "debate", **order, **more)).content[0].text
    for more in ({"sandbox_read": ["."]}, {"sandbox_env": ["X"]}, {"proof_timeout": 1}):
        assert (await call(["run"], "debate", **order, prove=True, **more)).is_error
    assert server.requests == []
    waiting = (await call(["run"], "debate", **order, prove=True, max_calls=1)).structured_content
    assert statuses(waiting) == [("open", "proved")]
    assert "--allow-run" in (await call([], "resume", run=waiting["run"], max_calls=9)).content[0].text


@pytest.mark.parametrize(("second", "status"), [(PROVED, "proved"), (proof(command="still-missing"), "error")])
def test_the_proof_that_comes_back_is_the_last(debate, server, second, status):
    result = debate(critic(finding(proof(command="missing"))), ruled(O1="concede"), repair=second)
    assert statuses(result) == [("conceded", status)]
    assert server.roles().count("debate/critic-proof") == 1


def test_the_leads_edits_are_no_control_if_they_touch_the_proof_and_each_new_one_is_tried(debate):
    cheat = {"path": "tests/double.sh", "old": "= 4", "new": "= 6"}
    result = debate(
        critic(finding(proof()), finding(proof(), "It is thrice.")),
        ruled(("O1", cheat), ("O2", MEND_NEGATE), O1="defer", O2="defer"),
        critic(O1="maintain", O2="maintain"),
        ruled(("O2", MEND_DOUBLE), O1="concede", O2="concede"),
    )
    assert statuses(result) == [("conceded", "failing"), ("conceded", "proved")]


@pytest.mark.parametrize(
    ("offered", "more", "outcome"),
    [
        (None, (), "accepted"),
        (PASSING, (), "accepted"),
        (proof(command="exit 1"), (), "incomplete"),
        (proof(command="exit 1"), ("--check", CHECK), "incomplete"),
        (proof(command="exit 1"), ("--tolerate", "high"), "accepted"),
        (PROVED, (), "dispute_remains"),
        (PROVED, ("--tolerate", "high"), "accepted"),
        (proof(command="missing"), (), "incomplete"),
    ],
)
def test_require_proof(debate, offered, more, outcome):
    result = debate(critic(finding(offered)), ruled(O1="concede"), flags=("--prove", "--require-proof", *more))
    assert (result["outcome"], result["code"]) == (outcome, 0 if outcome == "accepted" else 1)


def test_the_unproved_are_listed_with_the_conceded_first_and_verify_wants_the_same_policy(debate, server, cli):
    server.script({"debate/exploration": {"notes": "", "paths": []}})
    result = debate(
        critic(finding(), finding(None, "It is ugly.")),
        ruled(O1="rebut", O2="concede"),
        flags=("--prove", "--require-proof", "--binding"),
    )
    assert (result["outcome"], result["details"]["unproved"]) == ("accepted", ["O2", "O1"])
    record = result["details"]["record"]
    assert [cli("verify", record, *flags).code for flags in ((), ("--require-proof",))] == [1, 0]


def test_a_failing_check_is_an_objection_that_no_party_can_withdraw(debate, server):
    check = '. ./lib.sh; echo "it gave $(negate 2)"; [ "$(negate 2)" = -2 ]'
    result = debate(
        agrees(),
        ruled(O1="rebut"),
        agrees(O1="withdraw"),
        ruled(O1="rebut"),
        flags=("--check", CHECK, "--check", check, "--require-proof"),
    )
    [entry] = result["ledger"]
    assert (entry["raised_by"], entry["settled"], result["outcome"]) == ("code", False, "dispute_remains")
    checks = [(run["command"], run["on"], run["passed"]) for run in result["details"]["checks"]]
    assert checks[:3] == [(CHECK, "subject", True), (check, "subject", False), (check, "base", True)]
    assert "it gave -1" in shown_to(server, "critic-r1")


@pytest.mark.parametrize(
    ("subject", "check", "said"),
    [(DIFF, "python3 -m no_such_runner", "no_such_runner"), (["lib.sh"], "no-such-program", "not found")],
)
def test_a_check_that_cannot_start_exits_2_before_any_call(server, cli, subject, check, said):
    done = cli("debate", *subject, "--check", check)
    assert (done.code, server.requests) == (2, [])
    assert said in done.err


def test_a_check_that_misses_an_ignored_file_is_told_how_to_get_it(debate, cli, project):
    put(project, {".git/info/exclude": "*.gen\n", "built.gen": "", "other.gen": ""})
    assert "let it in with --sandbox-read built.gen" in cli("debate", *DIFF, "--check", "cat built.gen").err
    assert debate(agrees(), flags=("--check", "cat built.gen", "--sandbox-read", "built.gen"))["code"] == 0


def test_a_fix_that_breaks_a_check_is_marked_and_is_no_control(debate, server):
    result = debate(
        critic(finding(proof(fix=[MEND_DOUBLE, BREAK_ADD]))),
        ruled(("O1", MEND_DOUBLE), ("O1", BREAK_ADD), O1="defer"),
        critic(O1="maintain"),
        ruled(O1="concede"),
        flags=("--check", CHECK),
    )
    found = result["ledger"][0]["proof"]
    assert (found["status"], found["fix_breaks"]) == ("failing", [CHECK])
    checks = [(run["on"], run["objection"], run["passed"]) for run in result["details"]["checks"]]
    assert checks == [("subject", None, True), ("fix", "O1", False), ("edits", "O1", False)]
    assert f"edits for O1 do not work. With it, the check `{CHECK}` then fails" in shown_to(server, "lead-r2")


def test_both_parties_can_try_a_command_first(debate, server):
    debate(
        [UseTools(("run", proof()), ("run", PROVED), ("run", {"command": 7})), critic(finding())],
        [UseTools(("run", {"command": "wc -l <lib.sh", "base": True})), ruled(O1="concede")],
    )
    assert "Exit code 1. The end of its output:\ndouble 2 gave 6" in shown_to(server, "critic-r1")
    assert "Exit code 0. The end of its output:\ndouble 2 gave 4" in shown_to(server, "critic-r1")
    assert "Nothing was run" in shown_to(server, "critic-r1")
    assert "output:\n2\n" in shown_to(server, "lead-r1")


def test_without_prove_nothing_runs(debate, server, commands):
    result = debate([UseTools(("run", proof())), critic(finding(PROVED))], ruled(O1="concede"), flags=())
    assert (commands, statuses(result)) == ([], [("conceded", None)])
    assert "run" not in server.requests[0].tools


def test_output_is_masked_for_the_parties_and_in_the_result(debate, server):
    result = debate(critic(finding(proof(command="printf 'ghp_%036d' 7; exit 1"))), ruled(O1="concede"))
    assert "[masked: GitHub token]" in shown_to(server, "lead-r1")
    assert "ghp_000" not in shown_to(server, "lead-r1") + json.dumps(result)


def test_apply_with_proofs_and_then_since(debate, cli, project):
    def again(*replies):
        commit(project)
        return debate(*replies, flags=("--prove", "--since", first["run"]), subject=since_base)

    since_base = ("--diff", git(project, "rev-parse", "HEAD~1") + "..HEAD")
    first = debate(critic(finding(PROVED)), ruled(("O1", MEND_DOUBLE), O1="concede"))

    put(project, {"tests/double.sh": "true\n"})  # a weakened test, and no cure
    weakened = again(agrees(O1="satisfied"), ruled(O1="concede"))
    assert (statuses(weakened), weakened["code"]) == ([("conceded", "proved")], 1)

    (project / "tests/double.sh").unlink()
    assert cli("apply", first["run"], "--with-proofs").code == 0
    assert (project / "tests/double.sh").read_text() == PROVED["files"][0]["content"]
    commit(project)
    unrun = debate(agrees(O1="satisfied"), ruled(O1="concede"), flags=("--since", first["run"]), subject=since_base)
    assert (statuses(unrun), unrun["code"]) == ([("conceded", "proved")], 1)
    cured = again(agrees(O1="satisfied"))
    assert (statuses(cured), cured["outcome"]) == ([("resolved", "proved")], "agreement")
    assert runs_of(cured["ledger"][0])[-3:] == [("revision", 0)] * 3


def test_exports_put_what_is_proved_first_with_its_command(debate, cli):
    debate(critic(finding(None, "It is ugly.", severity="critical"), finding(PROVED)), ruled(O1="rebut", O2="concede"))
    for form in ("comment", "github", "sarif"):
        text = cli("export", "last", "--format", form).out
        assert text.index("double triples") < text.index("It is ugly"), form
        assert "sh tests/double.sh" in text, form


def test_a_resume_repeats_no_finished_execution(server, cli, project, commands):
    result = cli(*arrange(server, project), "--json").json
    assert statuses(result) == [("conceded", "proved"), ("withdrawn", "passing"), ("conceded", "proved")]
    events, journal = events_of(result), Path(result["dir"], "events.jsonl")
    steps = {n: e["key"].split("/")[-1] for n, e in enumerate(events) if e["type"] == "recorded"}
    executions = [n for n, step in steps.items() if step.startswith(tuple(NAMES))]
    assert len(executions) == len(commands)

    lines = journal.read_bytes().splitlines(keepends=True)
    for done in (1, len(executions) // 2, len(executions)):
        journal.write_bytes(b"".join(lines[: executions[done - 1] + 1]))
        commands.clear()
        assert statuses(cli("resume", "last", "--json").json) == statuses(result)
        assert len(commands) == len(executions) - done


def test_a_resume_warns_if_the_files_on_disk_have_changed(debate, cli, project):
    result = debate(critic(finding(PROVED)), ruled(O1="rebut"), subject=["lib.sh"])
    assert result["warnings"] == []
    cut_after_the_first_call(result)
    put(project, {"check.sh": "true\n"})
    assert "files have changed" in cli("resume", "last", "--json").json["warnings"][0]


@pytest.mark.slow
def test_a_resume_from_any_point_comes_to_the_same(server, cli, project):
    result = cli(*arrange(server, project), "--json").json
    assert_resumes_at_every_cut(server, result)


def test_without_a_sandbox_a_run_and_a_resume_exit_2_before_any_call(debate, server, cli, tmp_path, monkeypatch):
    result = debate(critic(finding(PROVED)), ruled(O1="concede"))
    cut_after_the_first_call(result)
    put(tmp_path, {"bin/git": Path(shutil.which("git"))})
    calls = len(server.requests)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"))
        for done in (cli("debate", *DIFF, "--prove"), cli("resume", result["run"])):
            assert (done.code, "install bubblewrap" in done.err) == (2, True)
    assert len(server.requests) == calls
    assert statuses(cli("resume", result["run"], "--json").json) == statuses(result)


def test_flags_and_the_users_config_widen_the_sandbox(debate, home, tmp_path, monkeypatch):
    put(tmp_path, {"one/file": "a", "two/file": "b"})
    put(home, {"config.toml": f'[sandbox]\nread = ["{tmp_path}/one"]\nenv = ["ONE"]\n'})
    for name in ("ONE", "TWO", "THREE"):
        monkeypatch.setenv(name, f"<{name.lower()}>")
    look = proof(command=f"cat {tmp_path}/*/file; echo $ONE$TWO$THREE")
    flags = ("--prove", "--sandbox-read", "../two", "--sandbox-env", "TWO")
    result = debate(critic(finding(look)), ruled(O1="rebut"), flags=flags)
    assert result["ledger"][0]["proof"]["runs"][0]["output"] == "ab<one><two>\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((*DIFF, "--require-proof"), "--require-proof needs --prove"),
        ((*DIFF, "--sandbox-env", "X"), "--sandbox-env needs --prove"),
        ((*DIFF, "--check", " "), "needs a command"),
        ((*DIFF, "--prove", "--sandbox-env", "X=secret"), "not 'X=...'"),
        ((*DIFF, "--prove", "--sandbox-read", "missing"), "does not exist"),
        (("--topic", "Tabs or spaces?", "--prove"), "needs code to run"),
    ],
)
def test_bad_usage(server, cli, arguments, said):
    done = cli("debate", *arguments)
    assert (done.code, said in done.err, server.requests) == (2, True, [])
