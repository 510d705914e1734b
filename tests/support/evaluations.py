"""Suites, and critics whose scores on them are known."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.debates import agrees, critic, point, rule_all

FLAW, CURE, HEADING = "Drop the old table at once.", "Keep the old table for a week.", "Move the data"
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
    def git(*arguments):
        identity = ("-c", "user.name=Someone", "-c", "user.email=someone@example.invalid")
        environment = os.environ | {"GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=folder, env=environment, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    if not Path(folder, ".git").exists():
        git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", message)
    return git("rev-parse", "HEAD")
