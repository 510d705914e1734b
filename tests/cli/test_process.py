"""The real process, and what can happen to it."""

import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from tests.support import debates
from tests.support.product import spawn
from tests.support.server import Held


@pytest.fixture
def debate(server, project):
    """A debate that hangs on the lead's call until its gate is set."""
    held = Held(debates.AGREEMENT["debate/lead-r1"])
    arguments = debates.arrange(server, project, debates.AGREEMENT | {"debate/lead-r1": held})
    return [*arguments, "--a", server.party("chat", "one"), "--b", server.party("chat", "two")], held.gate


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=lambda n: n.name)
def test_after_a_signal_resume_repeats_only_the_call_in_flight(server, cli, debate, number):
    arguments, gate = debate
    with spawn(*arguments, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as process:
        server.wait_for("debate/lead-r1")
        assert cli("runs", "--json").json[0]["status"] == "running"
        for command in ("resume", "rm"):
            refused = cli(command, "last")
            assert (refused.code, str(process.pid) in refused.err) == (2, True)
        process.send_signal(number)
        _, error = process.communicate(timeout=30)
    assert number == signal.SIGKILL or (process.returncode, "disputatio resume" in error) == (130, True)
    assert cli("runs", "--json").json[0]["status"] == "interrupted"
    gate.set()
    assert cli("resume", "last", "--json").json["outcome"] == "agreement"
    assert server.roles() == [f"debate/{role}" for role in ("critic-r1", "lead-r1", "lead-r1", "critic-r2")]


def test_a_closed_pipe_interrupts_the_run_and_loses_no_reply(server, cli, debate):
    arguments, gate = debate
    with spawn(*arguments, "--events") as process:
        server.wait_for("debate/lead-r1")
        process.stdout.close()
        gate.set()
        assert (process.wait(30), "Traceback" in process.stderr.read()) == (130, False)
    assert cli("resume", "last").code == 0
    assert server.roles().count("debate/lead-r1") == 1


def test_twenty_runs_at_once_do_not_clash(cli, debate):
    arguments, gate = debate
    gate.set()
    cli(*arguments)  # so that the forks have everything imported
    processes = [multiprocessing.get_context("fork").Process(target=cli, args=arguments) for _ in range(20)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
    assert [(run["outcome"], run["usage"]["calls"]) for run in cli("runs", "--json").json] == [("agreement", 3)] * 21


def test_piped_text_and_odd_paths_work_under_any_locale(server, project):
    (project / "mon plan é.md").write_text("Déjà vu.")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ("debate", "-", "mon plan é.md", "--charge", "Coût", "--dry-run")
    out, error = spawn(*arguments, stdin=subprocess.PIPE, env=plain).communicate("計画です。", timeout=60)
    assert all(words in out for words in ("計画です。", "Déjà vu.", "mon plan é.md", "Coût")), error


HEAVY = {"anthropic", "openai", "textual", "duckdb", "mcp", "sqlite3"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], HEAVY | {"pydantic", "asyncio"}),
        (["debate", "--help"], HEAVY | {"pydantic", "asyncio"}),
        (["runs"], HEAVY | {"pydantic"}),
        (["debate", "--topic", "x", "--max-calls", "0", "--a", "anthropic", "--single-model"], HEAVY - {"anthropic"}),
    ],
)
def test_a_command_imports_only_what_it_needs(server, arguments, unwanted):
    script = f"import sys; from disputatio.cli.main import run; run({arguments}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.splitlines()[-1].split())
