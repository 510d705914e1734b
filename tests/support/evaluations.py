"""Suites, and critics whose scores on them are known."""

import json
import random
import subprocess
import time
from pathlib import Path

from tests.support.debates import agrees, critic, point, rule_all
from tests.support.product import cli, fork
from tests.support.sandboxes import git, put

FLAW, CURE, HEADING = "Drop the old table at once.", "Keep the old table for a week.", "Move the data"
BROKEN = "def mean(values):\n    total = sum(values)\n    return total / (len(values) - 1)\n"
MENDED = BROKEN.replace("(len(values) - 1)", "len(values)")
_STEPS = "".join(f"{number}. Take step {number}.\n" for number in range(1, 9))


def plan(name, last):
    """Its last step is on line 11."""
    return f"# {HEADING} of {name}\n\n{_STEPS}9. {last}\n"


def write_suite(folder, *cases):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    lines = (case if isinstance(case, str) else json.dumps(case) for case in cases)
    (folder / "cases.jsonl").write_text("".join(f"{line}\n" for line in lines))
    return folder


def pair(folder, name="orders"):
    Path(folder).mkdir(exist_ok=True)
    for twin, last in (("flawed", FLAW), ("sound", CURE)):
        Path(folder, f"{name}-{twin}.md").write_text(plan(name, last))
    flaw = {"lines": [11, 11], "text": "No way back"}
    return {"id": f"case-{name}", "flawed": f"{name}-flawed.md", "sound": f"{name}-sound.md", "flaw": flaw}


def suite(folder="suite", names=("orders", "users")):
    return write_suite(folder, *(pair(folder, name) for name in names))


def perfect(request):
    return critic(point(quote=FLAW)) if FLAW in request.text else agrees()


def always(request):
    return critic(point(quote=FLAW if FLAW in request.text else CURE))


def parties(first, ruling="concede"):
    """A critic who makes these points and is satisfied with any ruling."""
    return {"debate/critic-r1": first, "debate/lead-*": rule_all(ruling), "debate/critic-*": agrees(O1="satisfied")}


def commit(folder, message, files):
    put(folder := Path(folder), files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return git(folder, "rev-parse", "HEAD")


def _journals(out):
    return b"".join(journal.read_bytes() for journal in Path(out).glob("runs/*/*/events.jsonl"))


def kill_and_resume(server, project, seed):
    """Kill an evaluation at a seeded random moment. Gives the status in which the kill left it."""
    chance = random.Random(f"eval/{seed}")
    server.script(parties(always))
    seats = ("--a", server.party("chat", "lead"), "--b", server.party("chat", "critic"))
    command = ("eval", "run", suite(project / "suite"), *seats, "--json", "--out")
    undisturbed = cli(*command, project / "whole").json
    due, line = len(server.requests), chance.randint(1, _journals(project / "whole").count(b"\n") - 1)

    out = project / "killed"
    with fork(*command, out, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while _journals(out).count(b"\n") < line and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    killed_at, finished = time.monotonic(), (out / "result.json").exists()
    kept = sum(b'"turn_finished"' in line and line.endswith(b"\n") for line in _journals(out).splitlines(keepends=True))

    resumed = cli(*command, out).json
    assert sum(request.started > killed_at + 0.05 for request in server.requests) <= due - kept, "a call was repeated"
    assert _journals(out).count(b'"turn_finished"') == due
    assert (resumed["arms"], resumed["differences"]) == (undisturbed["arms"], undisturbed["differences"])
    return "finished" if finished else "interrupted"
