import json
import shutil
from pathlib import Path

import pytest

from disputatio.core.evaluation.git_objects import git
from disputatio.core.evaluation.humanevalpack import changed_lines
from disputatio.core.evaluation.staging import subject_of
from disputatio.core.evaluation.suite import TWINS, read_suite
from tests.support.evaluations import BROKEN, MENDED, commit, pair, write_suite

RANGE = {"repository": ".", "range": "a..b"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("{not json", "not JSON"),
        ("[1]", "a case: Input should be an object"),
        ({"id": "case-orders"}, "is taken by line 1"),
        ({"flawed": "gone.md"}, "gone.md does not exist"),
        ({"flawed": 3}, "flawed must be a path"),
        ({"flawed": "../outside.md"}, "not inside the suite"),
        ({"flawed": "link.md"}, "not inside the suite"),
        ({"sound": "a"}, "one is a .md file and the other a folder"),
        ({"sound": "users-flawed.md"}, "the two twins are the same"),
        ({"sound": "empty.md"}, "cannot take the sound twin"),
        ({"flaw": {}}, "flaw.lines: Field required"),
        ({"flaw": {"lines": [3, 2]}}, "[first, last]"),
        ({"flaw": {"lines": [0, 2]}}, "[first, last]"),
        ({"flaw": {"lines": [11, 12]}}, "has 11 lines"),
        ({"flawed": "a", "sound": "b"}, "flaw.path is missing"),
        ({"flawed": "a", "sound": "b", "flaw": {"path": "y.py", "lines": [1, 1]}}, "y.py is not among the files"),
        ({"flawed": RANGE, "sound": RANGE, "flaw": {"path": "x.py", "lines": [1, 1]}}, "not a git repository"),
    ],
)
def test_a_bad_suite_names_its_line_and_calls_nothing(server, cli, write, change, words):
    write({"outside.md": "Private.", "suite/empty.md": "", "suite/a/x.py": BROKEN, "suite/b/x.py": MENDED})
    Path("suite/link.md").symlink_to("../outside.md")
    write_suite("suite", pair("suite"), "", change if isinstance(change, str) else pair("suite", "users") | change)
    done = cli("eval", "run", "suite", "--arms", "single", "--out", "out")
    assert (done.code, server.requests) == (2, [])
    assert "cases.jsonl, line 3: " in done.err and words in done.err
    assert not Path("out").exists()


def test_the_bundled_plans_differ_only_at_their_flaws(project):
    suite = read_suite("plans", project)
    assert len(suite.cases) >= 20 and len({case.kind for case in suite.cases.values()}) >= 8
    assert "model-labelled" in suite.about
    longer = 0
    for case in suite.cases.values():
        flawed, sound = ((suite.folder / case.subject(twin)).read_text() for twin in TWINS)
        assert changed_lines(flawed, sound) == [case.flaw.lines]
        longer += len(sound) > len(flawed)
    assert 0.25 < longer / len(suite.cases) < 0.75, "length would give the twin away"


def task(number=0, **more):
    prompt = 'def join(parts):\n    """With nothing between."""\n'
    bodies = {"buggy_solution": "\n    return ' '.join(parts)\n", "canonical_solution": "\n    return ''.join(parts)\n"}
    return {"task_id": f"Python/{number}", "prompt": prompt, "test": "assert hidden", **bodies, **more}


def test_humanevalpack_gives_each_function_with_its_statement_and_no_test(cli, write, project):
    tasks = [task(bug_type="value misuse"), task(1, buggy_solution=task()["canonical_solution"])]
    write({"pack.jsonl": "\n".join(map(json.dumps, tasks))})
    made = cli("eval", "make", "--from-humanevalpack", "pack.jsonl", "--out", "suite", "--json").json
    assert (made["pairs"], made["passed_over"]) == (1, {"the two bodies are the same": 1})
    [case] = read_suite("suite", project).cases.values()
    assert (case.flaw.lines, case.kind) == ((4, 4), "value misuse")
    assert Path("suite", case.flawed).read_text() == task()["prompt"] + task()["buggy_solution"]
    assert Path("suite", case.sound).read_text() == task()["prompt"] + task()["canonical_solution"]
    again = cli("eval", "make", "--from-humanevalpack", "pack.jsonl", "--out", "suite")
    assert again.code == 2 and "is not empty" in again.err


@pytest.mark.parametrize("line", ["PAR1", json.dumps({"task_id": "Python/1"}), json.dumps(task(task_id="../1"))])
def test_a_bad_pack_names_its_line_and_leaves_nothing(cli, write, project, line):
    write({"pack.jsonl": f"{json.dumps(task())}\n{line}\n"})
    done = cli("eval", "make", "--from-humanevalpack", "pack.jsonl", "--out", "suite")
    assert done.code == 2 and "pack.jsonl, line 2" in done.err
    assert [path.name for path in project.iterdir()] == ["pack.jsonl"]


@pytest.mark.parametrize(
    ("flawed", "spans"),
    [("a\nc\n", [(1, 2)]), ("b\nc\n", [(1, 1)]), ("a\nb\n", [(2, 2)]), ("x\n\nb\n c\n", [(1, 1), (4, 4)])],
)
def test_a_flaw_that_is_a_gap_lies_at_the_lines_around_it(flawed, spans):
    assert changed_lines(flawed, "a\nb\nc\n") == spans


def test_history_gives_small_fixes_of_code_without_their_tests_or_words(cli, project, tmp_path):
    commit(project, "Begin", {"stats.py": BROKEN, "other.py": "def f(x):\n    return x\n"})
    fix = commit(project, "Fix the mean", {"stats.py": MENDED, "tests/test_stats.py": "1\n", "CHANGES.md": "Fixed.\n"})
    commit(project, "Fix f", {"other.py": 'def f(x: int) -> int:\n    """Itself."""\n    return x\n'})
    commit(project, "Fix f again", {"other.py": "def f(x):\n    return -x  # see #12\n"})
    commit(project, "Fix everything", {"other.py": "x = 1\n" * 30})
    commit(project, "Fix a typo", {"stats.py": MENDED.replace("total", "whole")})
    done = cli("eval", "make", "--from-history", 5, "--out", tmp_path / "suite", "--json")
    assert done.json["pairs"] == 1 and len(done.json["passed_over"]) == 3 and "only 1 fix" in done.err
    assert git(project, "status", "--porcelain") == ""
    shutil.rmtree(project / ".git")

    suite = read_suite("suite", tmp_path)
    [case] = suite.cases.values()
    assert (case.source, case.flaw.path, case.flaw.lines) == (fix, "stats.py", (3, 3))
    logs = set()
    for twin, text in zip(TWINS, (BROKEN, MENDED), strict=True):
        subject_of(case, twin, suite.folder).copy_to(copy := tmp_path / twin)
        assert (copy / "stats.py").read_text() == text
        assert git(copy, "diff", "--name-only", "HEAD~1..HEAD") == "stats.py"
        assert git(copy, "ls-files").split() == ["other.py", "stats.py"]
        assert git(copy, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").count("commit") == 2
        logs.add(git(copy, "log", "--format=%an %ae %ad %cd %B %D"))
    assert len(logs) == 1 and "mean" not in logs.pop()


def test_a_history_without_a_fix_makes_no_suite(cli, project):
    commit(project, "Begin", {"stats.py": BROKEN})
    done = cli("eval", "make", "--from-history", 5, "--out", "suite")
    assert done.code == 2 and "No commit here gives a pair" in done.err and not Path("suite").exists()


def test_grep_finds_the_fixes_of_a_history_with_other_habits(cli, project):
    commit(project, "Begin", {"join.js": "parts.join(' ');\n"})
    commit(project, "Join with nothing\n\nDefect 7", {"join.js": "parts.join('');\n"})
    commit(project, "Space it out\n\nDefect 8", {"join.js": "parts\n  .join( '' );\n"})
    made = cli("eval", "make", "--from-history", 5, "--grep", "^defect", "--out", "suite", "--json").json
    assert (made["pairs"], made["passed_over"]) == (1, {"changes only tests, comments or other text": 1})
    assert "not a regular expression" in cli("eval", "make", "--from-history", 5, "--grep", "(", "--out", "s").err
