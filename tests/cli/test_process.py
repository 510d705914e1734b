"""The real process, and what can happen to it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from disputatio.cli.main import run
from tests.support import debates
from tests.support.product import fork, spawn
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
    with fork(*arguments) as process:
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
    with fork(*arguments, "--events") as process:
        server.wait_for("debate/lead-r1")
        process.stdout.close()
        gate.set()
        assert (process.wait(30), "Traceback" in process.stderr.read()) == (130, False)
    assert cli("resume", "last").code == 0
    assert server.roles().count("debate/lead-r1") == 1


@pytest.mark.parametrize("flags", [("--json",), ("--events",), ()])
def test_output_into_a_full_disk_is_one_line_and_the_run_is_kept(server, cli, project, flags, capsys):
    with Path("/dev/full").open("w") as full, redirect_stdout(full):
        code = run([*debates.arrange(server, project), *flags])
        shown = run(["show", "last"])
        full.buffer.raw.close()  # else its last flush fails too
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("error")]
    assert (code, shown, ["No space left" in line for line in errors]) == (4, 2, [True, True])
    assert cli("resume", "last").code == 0


def test_with_stderr_closed_stdout_is_the_same_json(cli, debate):
    arguments, gate = debate
    gate.set()
    out, _ = spawn(
        *arguments[:-4], "--a", "ollama:one", "--b", "ollama:two", "--json", preexec_fn=lambda: os.close(2)
    ).communicate(timeout=60)
    assert json.loads(out) == cli("show", "last", "--json").json


def test_twenty_runs_at_once_do_not_clash(cli, debate):
    arguments, gate = debate
    gate.set()
    cli(*arguments)  # so that the forks have everything imported
    for process in [fork(*arguments) for _ in range(20)]:
        process.communicate(timeout=120)
    assert [(run["outcome"], run["usage"]["calls"]) for run in cli("runs", "--json").json] == [("agreement", 3)] * 21


def test_piped_text_and_odd_paths_work_under_any_locale(server, project):
    (project / "mon plan é.md").write_text("Déjà vu.")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    arguments = ("debate", "-", "mon plan é.md", "--charge", "Coût", "--dry-run")
    out, error = spawn(*arguments, stdin=subprocess.PIPE, env=plain).communicate("計画です。", timeout=60)
    assert all(words in out for words in ("計画です。", "Déjà vu.", "mon plan é.md", "Coût")), error


def test_the_collector_spares_what_was_imported_and_still_frees_later_garbage():
    script = """
import gc, weakref
from disputatio.cli.collector import spare_the_modules
spare_the_modules()
import asyncio
gc.collect()
class Loop: pass
loop = Loop()
loop.itself, left = loop, weakref.ref(loop)
del loop
gc.collect()
print(any(one is vars(asyncio) for one in gc.get_objects()), left())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False None\n"


HEAVY = {"anthropic", "openai", "textual", "duckdb", "mcp", "sqlite3"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], HEAVY | {"pydantic", "asyncio"}),
        (["debate", "--help"], HEAVY | {"pydantic", "asyncio"}),
        (["runs"], HEAVY | {"pydantic"}),
        (["debate", "--topic", "x", "--max-calls", "0", "--a", "openai", "--single-model"], HEAVY - {"openai"}),
    ],
)
def test_a_command_imports_only_what_it_needs(server, arguments, unwanted):
    script = f"import sys; from disputatio.cli.main import run; run({arguments}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.splitlines()[-1].split())
