import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest
import yaml

import disputatio
from disputatio.cli.main import disputatio as root_command
from tests.support import debates
from tests.support.debates import agrees, critic, lead, point
from tests.support.github import APP, BROKEN
from tests.support.repositories import commit, git, start
from tests.support.sandboxes import need_sandbox
from tests.support.server import Status

SKILL = "skills/disputatio/SKILL.md"
SMALLEST = point("top gives the smallest value.", quote="sorted(values)[0]", citation="app.py:6")
CONCEDED = {"critic-r1": critic(SMALLEST), "lead-r1": lead(O1="concede")}
NOTHING = "0" * 40


@pytest.mark.parametrize(
    ("words", "place"),
    [
        (["claude"], f".claude/{SKILL}"),
        (["codex"], f".agents/{SKILL}"),
        (["claude", "--user"], f"~/.claude/{SKILL}"),
        (["codex", "--user"], f"~/.agents/{SKILL}"),
        (["pre-push"], ".git/hooks/pre-push"),
    ],
)
def test_it_can_run_twice_and_be_removed_and_never_touches_a_file_of_the_users(cli, words, place):
    start()
    path = Path(place).expanduser().absolute()

    def action(*more):
        return cli("install", *words, *more, "--json").json["action"]

    assert f"Wrote {path}." in cli("install", *words).out
    ours = path.read_bytes()
    assert (action(), action("--remove"), path.exists(), action("--remove")) == (
        "unchanged",
        "removed",
        False,
        "absent",
    )
    assert action() == "written"
    path.write_bytes(ours.replace(b"\n", b"\r\n"))
    assert (action(), path.read_bytes()) == ("updated", ours)
    for theirs in (b"", b"#!/bin/sh\nmake test\n", ours + b"My own line.\n", ours.replace(b"review", b"look")):
        path.write_bytes(theirs)
        assert (cli("install", *words).code, cli("install", *words, "--remove").code) == (2, 2)
        assert path.read_bytes() == theirs


def test_a_link_leads_no_skill_out_of_the_project(cli, project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project / ".claude").symlink_to(tmp_path / "outside")
    assert (cli("install", "claude").code, list((tmp_path / "outside").iterdir())) == (2, [])


def test_the_hook_goes_where_git_looks_and_serves_every_project_only_if_asked(cli, project, monkeypatch):
    start()
    assert "core.hooksPath" in cli("install", "pre-push", "--user").err
    git("config", "--global", "core.hooksPath", "~/hooks")
    assert "add --user" in cli("install", "pre-push").err
    assert disputatio.install("pre-push", user=True)["path"] == str(Path.home() / "hooks/pre-push")
    git("config", "core.hooksPath", ".githooks")
    (project / "sub").mkdir()
    monkeypatch.chdir("sub")
    assert (cli("install", "pre-push").code, os.access(project / ".githooks/pre-push", os.X_OK)) == (0, True)


def test_the_skill_has_the_agents_format_and_its_commands_work(cli, server, project):
    _, front, text = Path(disputatio.install("claude")["path"]).read_text().split("---\n", 2)
    front = yaml.safe_load(front)
    assert (front.keys(), front["name"], len(front["description"]) < 1024) == (
        {"name", "description"},
        "disputatio",
        True,
    )
    shown = [shlex.split(line, comments=True) for line in re.findall(r"(?m)(?:^|`)disputatio ([^`\n]* [^`\n]*)", text)]
    for name, *words in shown:
        root_command.get_command(click.Context(root_command), name).make_context(name, words)
    assert {"review", "debate", "loop", "resume", "apply"} <= {words[0] for words in shown}
    assert cli(*debates.arrange(server, project), "--a", "you").code == 3
    turn = cli("show", "last").out
    assert ("There is no way back" in turn, '"rulings"' in turn) == (True, True)


@pytest.fixture
def remote(project, write):
    """`main` is pushed. The branch `topic` has one commit that is pushed, and one that breaks `top`."""
    start()
    write({"app.py": APP})
    commit("Start")
    git("init", "--bare", "--template=", "-b", "main", project.parent / "remote.git")
    git("remote", "add", "origin", project.parent / "remote.git")
    git("switch", "-c", "topic")
    write({"old.py": "PUSHED_LONG_AGO = 1\n"})
    commit()
    git("push", "origin", "main", "topic")
    write({"app.py": BROKEN})
    commit()


@pytest.fixture
def hook(server, cli, remote):
    """Gives the hook's command what git would for these branches."""

    def run(replies, *branches):
        server.requests.clear()
        server.script({f"debate/{role}": reply for role, reply in replies.items()})
        lines = [f"refs/heads/{b} {git('rev-parse', b)} refs/heads/{b} {NOTHING}\n" for b in branches or ["topic"]]
        return cli("pre-push", "origin", "url", stdin="".join([f"(delete) {NOTHING} refs/heads/x {NOTHING}\n", *lines]))

    return run


@pytest.mark.slow
def test_a_real_push_is_stopped_until_the_finding_is_dismissed(server, cli, remote, project, write, monkeypatch):
    cli("install", "pre-push")
    git("switch", "main")
    git("worktree", "add", project.parent / "second", "topic")
    monkeypatch.chdir(project.parent / "second")
    write({"app.py": "UNCOMMITTED = 1\n"})
    server.script({f"debate/{role}": reply for role, reply in CONCEDED.items()})
    stopped = subprocess.run(["git", "push", "origin", "topic"], capture_output=True, text=True)
    assert (stopped.returncode, "--no-verify" in stopped.stderr) == (1, True)
    assert not re.search("UNCOMMITTED|PUSHED_LONG_AGO", server.requests[0].text)
    cli("dismiss", "last", "O1", "--why", "It is meant to.")
    git("push", "origin", "topic")
    assert (git("rev-parse", "origin/topic"), len(server.requests)) == (git("rev-parse", "topic"), 2)


@pytest.mark.parametrize(
    ("replies", "code", "said"),
    [
        ({"critic-r1": agrees()}, 0, "agree"),
        (CONCEDED, 1, "O1 (high, conceded)"),
        (CONCEDED | {"critic-r1": critic(SMALLEST | {"severity": "low"})}, 0, "tolerated"),
        ({"critic-r1": Status(401)}, 0, "did not finish"),
        (CONCEDED | {"lead-r1": lead(O1="defer"), "critic-r2": critic(O1="refer")}, 0, "neither proved nor conceded"),
        (
            {
                "critic-r1": critic(SMALLEST, SMALLEST | {"text": "It is slow."}),
                "lead-r1": lead(O1="concede", O2="rebut"),
                "critic-r2": Status(401),
            },
            1,
            "O1 (high, conceded)",
        ),
    ],
)
def test_only_a_sure_finding_stops_a_push(hook, replies, code, said):
    done = hook(replies)
    assert (done.code, said in done.err + done.out) == (code, True), done.err


@pytest.mark.slow
def test_an_outage_lets_a_mended_finding_through_and_no_other(hook, write):
    hook(CONCEDED)
    write({"other.py": "X = 1\n"})
    commit()
    assert hook({"critic-r1": Status(401)}).code == 1
    write({"app.py": APP + "# Mended.\n"})
    commit()
    assert hook({"critic-r1": Status(401)}).code == 0


def test_an_unseen_file_stops_a_push_even_in_an_outage(hook, write, monkeypatch):
    write({"tool.so": b"\x7fELF\0\0\1"})
    commit()
    done = hook({"critic-r1": Status(401)})
    assert (done.code, "No critic could be shown tool.so" in done.err) == (1, True)


@pytest.mark.slow
def test_a_failing_check_stops_a_push_even_in_an_outage(hook, write):
    need_sandbox()
    git("reset", "--hard", "HEAD~")
    write({".disputatio.toml": '[review]\ncheck = ["grep -q max app.py"]\ntolerate = "critical"\n'})
    commit()
    git("push", "origin", "topic")
    write({"app.py": BROKEN})
    commit()
    done = hook({"critic-r1": Status(401)})
    assert (done.code, "a failing check" in done.err) == (1, True)


def test_a_review_that_cannot_start_lets_the_push_through(hook, home):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("not toml")
    done = hook({})
    assert (done.code, "were not reviewed" in done.err) == (0, True)


def test_other_peoples_commits_are_left_out_and_a_first_push_is_reviewed_whole(hook, server, write):
    git("switch", "main")
    write({"theirs.py": "SOMEONE_ELSES = 1\n"})
    commit()
    git("push", "origin", "main")
    git("switch", "topic")
    git("merge", "main")
    assert hook({"critic-r1": agrees()}, "main", "topic").code == 0
    assert [("+    return sorted" in r.text, "SOMEONE_ELSES" in r.text) for r in server.requests] == [(True, False)]
    git("remote", "remove", "origin")
    assert hook({"critic-r1": agrees()}, "main").code == 0
    assert "+def mean" in server.requests[0].text
