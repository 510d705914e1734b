"""The commands of docs/walkthroughs.md, as they stand there, with scripted replies."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from tests.support import debates, loops
from tests.support.proofs import ruled
from tests.support.sandboxes import commit, git, need_sandbox

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/walkthroughs.md").read_text()


def walk(cli, title):
    section = PAGE.partition(f"## {title}\n")[2].partition("\n## ")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines()
    return [cli(*shlex.split(line)[1:]) for line in lines]


def test_review_a_branch(server, cli, project, monkeypatch):
    need_sandbox()
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    total = "def total(numbers):\n    return sum(numbers)\n"
    tests = "from stats import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    commit(project, {"stats.py": total, "test_stats.py": tests, "pytest.ini": "[pytest]\n"})
    git(project, "branch", "-M", "main")
    git(project, "checkout", "-b", "topic")
    commit(project, {"stats.py": f"{total}\n\ndef mean(numbers):\n    return total(numbers) // len(numbers)\n"})
    test = {
        "path": "test_mean.py",
        "content": "from stats import mean\n\n\ndef test_it():\n    assert mean([1, 2]) == 1.5\n",
    }
    rounded = debates.point(
        "The mean is rounded down.",
        quote="total(numbers) // len",
        citation="stats.py:6",
        proof={"files": [test], "command": "python -m pytest -q test_mean.py"},
    )
    empty = debates.point("An empty list has no mean.", "medium", "def mean(numbers):", citation="stats.py:5")
    first = iter([debates.critic(rounded, empty)])
    server.script(
        {
            "debate/critic-r1": lambda request: next(first, debates.agrees(O1="satisfied")),
            "debate/lead-r1": ruled(("O1", debates.edit("//", "/", "stats.py")), O1="concede", O2="defer"),
            "debate/critic-r2": debates.critic(O1="maintain", O2="refer"),
        }
    )
    init, review, dismiss, apply, again = walk(cli, "Review a branch")
    assert [done.code for done in (init, review, dismiss, apply, again)] == [0, 1, 0, 0, 0]
    assert all(line.split("  ")[-1] in review.out for line in re.findall(r"^O\d .*", PAGE, re.M)[:2])
    assert "/ len" in (project / "stats.py").read_text() and (project / "test_mean.py").exists()


def test_attack_a_plan(server, cli, project):
    shutil.copytree(ROOT / "examples", project / "examples")
    edit = debates.edit("We restore last night's backup.", "We switch back to `total`.", "examples/plan.md")
    server.script(
        {
            "debate/critic-r1": debates.critic(debates.point("A backup loses a day of orders.")),
            "debate/lead-r1": debates.lead(edit, O1="concede"),
            "debate/critic-r2": debates.agrees(O1="satisfied"),
        }
    )
    assert [done.code for done in walk(cli, "Attack a plan")] == [0, 0, 0]
    assert edit["new"] in (project / "examples/plan.md").read_text()


def test_test_a_claim(server, cli, project):
    shutil.copytree(ROOT / "examples", project / "examples")
    loops.arrange(server, project)
    assert [done.code for done in walk(cli, "Test a claim")] == [0, 1, 0]
    assert "refuted" in (project / "report.html").read_text()
