import hashlib
import json
from pathlib import Path

import pytest

from tests.support import debates
from tests.support.debates import agrees, critic, lead, point
from tests.support.product import assert_resumes_at_every_cut

DIFF = ("debate", "--diff", "main...HEAD", "--binding", "--json")
FOLDER = ("debate", "src", "--binding", "--json")


@pytest.fixture(autouse=True)
def agreeable(server):
    server.script({"debate/exploration": {"notes": "pay() has one caller."}, "debate/critic-*": agrees()})


def asking(reply, path):
    return reply | {"requests": [{"text": "I need it.", "path": path}]}


@pytest.mark.parametrize("arguments", [DIFF, FOLDER], ids=["diff", "folder"])
@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda repo: repo.write({"src/pay.py": "def pay(total):\n    return total * 3\n"}), "changed: src/pay.py"),
        (lambda repo: repo.write({"src/new.py": ""}), "added: src/new.py"),
        (lambda repo: repo.commit({"src/new.py": ""}), "added: src/new.py"),
        (lambda repo: (repo.path / "src/tax.py").unlink(), "missing: src/tax.py"),
    ],
)
def test_verify_accepts_a_record_until_the_files_change(server, cli, repo, arguments, change, named):
    done = cli(*arguments)
    record = done.json["details"]["record"]
    assert (done.code, done.json["rounds"], cli("verify", record).code) == (0, 1, 0)
    change(repo)
    refused = cli("verify", record)
    assert refused.code == 1
    assert named in refused.out


def test_the_record_pins_commits_files_and_the_journal_and_the_critic_has_tools_only_to_explore(server, cli, repo):
    result = cli(*DIFF).json
    record = json.loads(Path(result["details"]["record"]).read_text())
    digest = hashlib.sha256((repo.path / "src/pay.py").read_bytes()).hexdigest()
    assert record["manifest"] == [{"path": "src/pay.py", "sha256": digest, "part": "subject"}]
    assert [record["commits"][key] for key in ("base", "head")] == repo.git("rev-parse", "main", "HEAD").split()
    assert record["not_covered"].keys() == {"uv.lock", "logo.png"}
    journal = Path(result["dir"], "events.jsonl").read_bytes()[: record["journal"]["bytes"]]
    assert hashlib.sha256(journal).hexdigest() == record["journal"]["sha256"]
    exploration, first = server.requests
    assert (bool(exploration.tools), first.tools) == (True, [])
    assert all(words in first.text for words in (digest, "one caller", "added: uv.lock"))


def test_verify_names_another_base_commit(cli, repo):
    record = cli(*DIFF).json["details"]["record"]
    repo.git("branch", "-f", "main", "HEAD")
    assert "base commit" in cli("verify", record).out


def test_exploration_reads_the_commit_and_not_the_working_tree(server, cli, repo):
    from tests.support.server import UseTools

    def meddle(request):
        repo.write({"src/tax.py": "RATE = 0.9\n"})
        return UseTools(("read_file", {"path": "src/tax.py"}))

    server.script({"debate/exploration": [meddle, {"notes": ""}]})
    cli(*DIFF)
    assert "RATE = 0.2" in server.requests[1].text


@pytest.mark.parametrize("flags", [(), ("--fail-on", "critical")])
def test_a_confirmed_defect_never_exits_0(server, cli, repo, flags):
    server.script({"debate/critic-r1": critic(point(severity="low")), "debate/lead-r1": lead(O1="concede")})
    done = cli(*DIFF, *flags)
    assert (done.code, done.json["outcome"]) == (1, "dispute_remains")
    assert cli("verify", done.json["details"]["record"]).code == 1


def test_written_edits_that_no_critic_saw_pass_no_gate(server, cli, project):
    replies = {
        "debate/critic-r1": critic(point(severity="low")),
        "debate/lead-r1": lead(debates.KEEP_A_WEEK, O1="concede"),
    }
    flags = ("--binding", "--write", "--fail-on", "high", "--max-rounds", 1, "--json")
    done = cli(*debates.arrange(server, project, replies), *flags)
    assert (done.code, done.json["outcome"], "last edits" in done.json["headline"]) == (1, "incomplete", True)
    assert cli("verify", "last").code == 1


@pytest.mark.slow
def test_a_request_blocks_agreement_is_supplied_and_in_the_last_round_earns_one_more_exchange(server, cli, repo):
    server.script({"debate/critic-r1": asking(agrees(), "docs/notes.md")})
    result = cli(*DIFF, "--max-rounds", 1).json
    assert (result["outcome"], result["rounds"]) == ("agreement", 2)
    assert [(request["id"], request["status"]) for request in result["details"]["requests"]] == [("E1", "supplied")]
    assert ["Refunds" in request.text for request in server.requests] == [False, False, True]
    assert_resumes_at_every_cut(server, result, every=3)
    repo.write({"docs/notes.md": "Other."})
    assert "changed: docs/notes.md" in cli("verify", result["details"]["record"]).out


@pytest.mark.parametrize("path", [".env", "../outside.txt", "gone.py"])
def test_declined_evidence_that_is_still_needed_stays_as_an_objection(server, cli, repo, path):
    (repo.path.parent / "outside.txt").write_text("hunter2")
    server.script({"debate/critic-*": asking(agrees(), path), "debate/lead-*": lead(O1="defer")})
    result = cli(*DIFF, "--max-rounds", 2).json
    assert (result["outcome"], result["details"]["requests"][0]["status"]) == ("dispute_remains", "declined")
    assert "declined" in result["ledger"][0]["text"]
    assert not any("hunter2" in request.text for request in server.requests)


def test_agreement_on_a_revision_does_not_pass_the_original(server, cli, project):
    done = cli(*debates.arrange(server, project), "--binding", "--json")
    record = done.json["details"]["record"]
    assert (done.code, done.json["outcome"], cli("verify", record).code) == (1, "agreement_if_revised", 1)
    (project / "plan.md").write_bytes(Path(done.json["details"]["proposal"]).read_bytes())
    assert cli("verify", record).code == 0


def test_a_revision_that_is_written_back_is_an_agreement(server, cli, project):
    done = cli(*debates.arrange(server, project), "--binding", "--write", "--json")
    assert (done.code, cli("verify", done.json["details"]["record"]).code) == (0, 0)


def test_what_cannot_be_pinned_exits_2_with_the_cure(server, cli, repo, monkeypatch):
    def refusal(*arguments):
        done = cli(*arguments)
        assert (done.code, server.requests) == (2, [])
        return done.err

    assert "different model" in refusal(*DIFF, "--single-model")
    assert "degraded" in refusal(*DIFF, "--role", "critic=anthropic")
    assert "topic" in refusal("debate", "--topic", "x", "--binding")
    repo.write({"src/tax.py": "RATE = 1\n"})
    assert "git stash" in refusal(*DIFF)
    assert "src/tax.py" in refusal(*FOLDER)
    repo.git("clone", "--depth", "1", f"file://{repo.path}", "../shallow")
    monkeypatch.chdir(repo.path.parent / "shallow")
    assert "git fetch" in refusal("debate", "--diff", "HEAD~1..HEAD", "--binding")


def test_a_binding_run_cannot_change_a_seat(cli, repo):
    assert cli(*DIFF, "--max-calls", 1).code == 3
    assert cli("resume", "last", "--answer", "continue", "--b", "openai:other").code == 2


@pytest.mark.parametrize("content", ["", "{}", "[1]", "not json", '{"format": 99}'])
def test_verify_refuses_what_is_no_record(cli, project, content):
    (project / "record.json").write_text(content)
    assert cli("verify", "record.json").code == 2
