"""The real Codex CLI from its makers' wheel, cut off from the network; and a script in its place, for its failings."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server_calls import ask, fault_of


@pytest.mark.parametrize("which", ["not slow", pytest.param("slow", marks=pytest.mark.slow)])
def test_the_real_cli(which, tmp_path):
    """Runs the tests of `real_codex.py` in a network namespace that has only loopback."""
    pytest.importorskip("codex_cli_bin")
    unshare = shutil.which("unshare")
    if not unshare or subprocess.run([unshare, "-rn", "true"], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    tests = Path(__file__).with_name("real_codex.py")
    flags = ("-q", "-m", which, "-p", "no:cacheprovider", "--basetemp", tmp_path / "inner")
    done = subprocess.run(
        [unshare, "-rn", sys.executable, "-m", "pytest", tests, *flags], capture_output=True, text=True
    )
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr


def answering(*results):
    """A script that gives these results to the first requests."""
    return "; ".join(f"echo '{json.dumps({'id': method, 'result': result})}'" for method, result in results)


STARTS = answering(("initialize", {"userAgent": "disputatio/0.173.0"}), ("account/read", {}))
KEEPS_ITS_SHELL = answering(("config/read", {"config": {}}), ("thread/start", {"thread": {"environments": [1]}}))


@pytest.fixture
def codex(tmp_path, monkeypatch):
    """Puts a shell script on PATH as `codex`, and gives the folder for its notes."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "sleep").symlink_to(shutil.which("sleep"))
    monkeypatch.setenv("PATH", str(folder))

    def install(script):
        (folder / "codex").write_text(f"""#!/bin/sh
            [ "$1" = debug ] && echo '{{"models": []}}' && exit
            notes={folder}
            {script}
        """)
        (folder / "codex").chmod(0o755)
        return folder

    return install


async def test_a_missing_program_is_unavailable_with_the_cure(codex, seat):
    fault = await fault_of(seat("codex"))
    assert fault.kind == "unavailable" and "npm install -g @openai/codex" in fault.message


@pytest.mark.parametrize(
    ("script", "kind", "cause"),
    [
        ("echo chatter", "failed", "without a reply"),
        (f"{STARTS}; echo 'Error: out of luck' >&2; exit 3", "failed", "(exit 3): Error: out of luck"),
        ("echo \"error: unrecognized subcommand 'app-server'\" >&2; exit 2", "unavailable", "update it"),
        (answering(("initialize", {"userAgent": "disputatio/0.120.0"})), "unavailable", "0.120 is too old"),
        (f"{STARTS}; {answering(('config/read', {}))}", "failed", "a protocol that Disputatio does not know"),
        (
            f"{STARTS}; {KEEPS_ITS_SHELL}",
            "unavailable",
            "cannot be kept from your files",
        ),
    ],
    ids=range(6),
)
async def test_a_codex_that_cannot_do_its_part_is_a_fault(codex, seat, script, kind, cause):
    codex(script)
    fault = await fault_of(seat("codex"))
    assert fault.kind == kind and cause in fault.message


async def test_ending_a_call_ends_all_that_codex_started(codex, seat):
    pipe = codex("trap '' TERM; (echo up; sleep 600) > $notes/pipe & wait") / "pipe"
    os.mkfifo(pipe)
    call = asyncio.create_task(ask(seat("codex")))
    with await asyncio.to_thread(pipe.open) as held_by_a_grandchild:
        assert await asyncio.to_thread(held_by_a_grandchild.readline) == "up\n"
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        assert await asyncio.wait_for(asyncio.to_thread(held_by_a_grandchild.read), 20) == ""
