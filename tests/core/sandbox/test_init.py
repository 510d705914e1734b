import json
import os
import shutil
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client

import disputatio
from disputatio.cli.mcp.jobs import Jobs
from disputatio.cli.mcp.server import make_server
from disputatio.core.runs.init import _suites
from tests.support.sandboxes import commit, need_sandbox, put

MAKEFILE = {"Makefile": "test:\n\ttrue\n"}
TEST = "import unittest\nclass T(unittest.TestCase): pass\n"


def written():
    return tomllib.loads(Path(".disputatio.toml").read_text())["review"]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "", "tests/test_a.py": ""}, [["pytest -q", "python3 -m pytest -q"]]),
        ({"tests/test_a.py": TEST}, [["pytest -q", "python3 -m pytest -q", "python3 -m unittest discover -s tests"]]),
        ({"manage.py": "", "a/tests.py": ""}, [["python3 manage.py test", "pytest -q", "python3 -m pytest -q"]]),
        (
            {"package.json": '{"scripts": {"test": "a"}, "devDependencies": {"vitest": "1"}}', "pnpm-lock.yaml": ""},
            [["pnpm test", "npx vitest run"]],
        ),
        (
            {"Cargo.toml": "[workspace]", "go.mod": "", "x/test_a.py": ""},
            [["cargo test --workspace"], ["go test ./..."]],
        ),
        ({"my api/go.mod": "", "examples/go.mod": ""}, [["cd './my api' && go test ./..."]]),
        (MAKEFILE, [["make test"]]),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, []),
        ({"package.json": "[not json"}, []),
    ],
)
def test_the_commands_that_are_tried(project, files, commands):
    put(project, files)
    assert _suites(project, list(files)) == commands


def test_it_runs_the_tests_writes_the_file_and_says_what_comes_next(project, cli, server, monkeypatch):
    need_sandbox()
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    commit(project, {"pyproject.toml": "", "sub/test_a.py": "def test_a(): pass\ndef test_b(): assert False\n"})
    monkeypatch.chdir("sub")
    done = cli("init")
    monkeypatch.chdir(project)
    assert (done.code, server.requests, written()) == (0, [], {"check": ["pytest -q"], "tolerate": "low"})
    assert "fails in 1 of 2 tests" in done.out
    assert (done.out.count(" is ready."), done.out.endswith("Next, type: disputatio review\n")) == (2, True)


def test_it_keeps_what_the_file_holds(project, cli):
    need_sandbox()
    commit(project, {".disputatio.toml": '# ours\n[review]\ntolerate = "none"\n'})
    result = json.loads(cli("init", "--check", "true", "--json").out)
    assert (result["review"], result["ready"]) == ({"check": ["true"], "tolerate": "none"}, False)
    before = Path(".disputatio.toml").read_text()
    assert [tried["command"] for tried in disputatio.init()["checks"]] == ["true"]
    assert "was kept" in disputatio.init(check="echo other")["warnings"][0]
    assert before.startswith("# ours\n") and Path(".disputatio.toml").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "--check"),
        (("--check", " "), "needs a command"),
        (("--check", "true", "--check", "no-such-program"), "no-such-program: not found"),
        (("--check", "cat made.gen"), "--sandbox-read made.gen"),
    ],
)
def test_where_the_tests_cannot_run_it_says_why_and_writes_nothing(project, cli, arguments, said):
    need_sandbox()
    commit(project, {".gitignore": "*.gen\n", "made.gen": ""})
    done = cli("init", *arguments)
    assert (done.code, said in done.err, Path(".disputatio.toml").exists()) == (2, True, False)


def test_without_a_sandbox_nothing_runs(project, cli, tmp_path, monkeypatch):
    commit(project)
    put(tmp_path, {"bin/git": Path(shutil.which("git"))})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    done = cli("init", "--check", "echo >ran")
    assert (done.code, "bwrap" in done.err, Path("ran").exists()) == (2, True, False)


async def test_an_agent_needs_leave_to_run_and_to_write(project):
    async def call(*granted):
        with closing(Jobs()) as jobs:
            async with Client(make_server(jobs, frozenset(granted))) as client:
                return await client.call_tool("init", {"check": ["true"]})

    need_sandbox()
    commit(project)
    assert "--allow-run" in (await call("write")).content[0].text
    assert "--allow-write" in (await call("run")).content[0].text
    assert not Path(".disputatio.toml").exists()
    assert (await call("run", "write")).structured_content["review"] == written()


def test_doctor_and_a_dry_run_list_what_is_let_in(project, cli, server):
    need_sandbox()
    commit(project, {".gitignore": "node_modules\n", "node_modules/a": ""})
    put(project, {"index.js": "new\n"})
    for command in (("doctor", "--offline"), ("debate", "--diff", "HEAD", "--prove", "--dry-run")):
        assert f"{project}/node_modules" in cli(*command).out.replace("\\", "")
