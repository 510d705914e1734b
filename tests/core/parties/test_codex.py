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

ROOT = Path(__file__).parents[3]
COMPLETED = json.dumps({"type": "turn.completed", "usage": {"input_tokens": 9, "cached_input_tokens": 4}})


def test_the_real_cli_only_reads_whatever_its_config_says_and_its_failures_are_understood(project, tmp_path):
    program = pytest.importorskip("codex_cli_bin").bundled_codex_path()
    unshare = shutil.which("unshare")
    if not unshare or subprocess.run([unshare, "-rn", "true"], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    (project / "notes.txt").write_text("the notes")
    (tmp_path / "tmp").mkdir()
    environment = {
        # With its home in the temporary folder, Codex makes no link to its sandbox, which an older bwrap needs.
        "TMPDIR": str(tmp_path / "tmp"),
        "PATH": f"{program.parent}:/usr/bin:/bin",
        "HOME": os.environ["HOME"],
        "CODEX_HOME": str(tmp_path / "codex"),
        "PYTHONPATH": str(ROOT),
    }
    command = [unshare, "-rn", sys.executable, "-m", "tests.support.server_codex"]
    cases = json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, timeout=300).stdout)

    assert cases["reply"]["text"] == '{"summary": "fine"}' and cases["reply"]["usage"]["output_tokens"] == 50
    (sent,) = cases["reply"]["requests"]
    assert (sent["role"], sent["model"], sent["body"]["reasoning"]["effort"]) == ("debate/critic-r1", "m", "high")
    assert sent["schema"]["required"] == ["summary", "rulings"] and "The subject." in sent["text"]
    assert not [tool for tool in sent["tools"] if "search" in tool or "agent" in tool]

    assert [path.name for path in project.iterdir()] == ["notes.txt"]
    for case in ("write", "write under a permission profile"):
        told = cases[case]["requests"][-1]["text"]
        assert "the notes" in told and "touch: cannot touch" in told

    assert "codex login" in cases["logged out"]["message"] and not cases["logged out"]["requests"]
    kinds = {
        "unavailable": ["logged out", "401", "404"],
        "passing": ["429", "500", "cut"],
        "failed": ["quota"],
        "unusable": ["cap", "refusal"],
    }
    for kind, names in kinds.items():
        for name in names:
            assert cases[name]["kind"] == kind and len(cases[name]["requests"]) <= 1, cases[name]["message"]


@pytest.fixture
def codex(tmp_path, monkeypatch):
    """Puts a shell script on PATH as `codex`, with $out as its output file, and gives the folder for its notes."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for tool in ("cat", "env", "ls", "sleep"):
        (folder / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(folder))

    def install(script):
        (folder / "codex").write_text(f"""#!/bin/sh
            [ "$1" = login ] && exit 0
            for word; do [ "$before" = --output-last-message ] && out=$word; before=$word; done
            notes={folder}
            {script}
        """)
        (folder / "codex").chmod(0o755)
        return folder

    return install


async def test_a_missing_program_is_unavailable_with_the_cure(codex, seat):
    fault = await fault_of(seat("codex"))
    assert fault.kind == "unavailable" and "npm install -g @openai/codex" in fault.message


async def test_a_role_without_tools_gets_an_empty_folder_and_none_of_our_keys(codex, seat, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    (project / "notes.txt").touch()
    notes = codex(f"cat > $notes/prompt; env > $notes/seen; echo [$(ls -A)] > $out; echo chatter; echo '{COMPLETED}'")
    completion = await ask(seat("codex"))
    assert (completion.text.strip(), completion.usage.cache_read_tokens) == ("[]", 4)
    assert (notes / "prompt").read_text() == "The rules.\n\nThe subject.\n\nThe task."
    assert "dummy-key" not in (notes / "seen").read_text()
    assert (await ask(seat("codex"), read_root=project)).text.strip() == "[notes.txt]"


@pytest.mark.parametrize(
    ("script", "kind", "cause"),
    [
        ("echo {} > $out", "failed", "without a reply"),
        (f"echo {{}} > $out; echo '{COMPLETED}'; exit 3", "failed", "exit 3"),
        (f"echo '{COMPLETED}'", "unusable", "empty"),
        ("echo \"error: unexpected argument '--ephemeral' found\" >&2; exit 2", "unavailable", "update it"),
    ],
)
async def test_a_reply_counts_only_after_a_clean_end(codex, seat, script, kind, cause):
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
