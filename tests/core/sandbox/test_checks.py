"""Which tests newly fail, and which checks cannot start. The runner here is the real pytest."""

import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.sandbox.checks import cannot_start, compare
from disputatio.core.sandbox.failures import Withheld, first_error
from disputatio.core.sandbox.project import Execution
from disputatio.core.sandbox.reports import Results, results_of
from disputatio.core.sandbox.toolchains import active_environments
from tests.support.sandboxes import commit

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"
BASE = {"test_a.py": "def test_old(): assert False\ndef test_good(): pass\n", "test_b.py": "def test_more(): pass\n"}
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "test_b", "verdict", "said"),
    [
        (PYTEST, "def test_more(): pass\ndef test_new(): pass", "same", "test_a::test_old"),
        (PYTEST, "def test_more(): assert False", "fails", "test_b::test_more"),
        (PYTEST, "import absent", "fails", "test_b"),
        (f"{PYTEST} -x", "def test_more(): assert False", "no_evidence", "stopping after 1"),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                (PYTEST, "def test_more(): pass\ndef test_new(): assert False", "fails", "test_b::test_new"),
                (PYTEST, "import os\ndef test_more(): os._exit(1)", "no_evidence", "did not report"),
                (PYTEST, "import pytest\ndef test_more(): pytest.exit('no', 1)", "no_evidence", "stopped early"),
                (f"{PYTEST} test_a.py && {PYTEST} test_b.py", "assert False", "no_evidence", "`&&`"),
                (f"{PYTEST} test_b.py; {PYTEST} test_a.py", "def test_more(): assert False", "fails", "test_more"),
                (f"{PYTEST} -p no:junitxml", "def test_more(): assert False", "no_evidence", "did not report"),
            ]
        ),
    ],
)
def test_only_a_test_that_newly_fails_counts(ours, command, test_b, verdict, said):
    sides = {"base": commit(ours.root, BASE), "head": commit(ours.root, {"test_b.py": test_b})}
    base, subject = ours.both(command, environments=active_environments(), **sides)
    found = compare(base, subject)
    assert (found.verdict, cannot_start(command, subject, base)) == (verdict, "")
    assert said in " ".join([found.reason, *(found.newly_failing or found.already_failing)])


def test_any_runner_can_write_junit_xml(machine):
    cases = '<testcase name="a"/><testcase name="b"><failure/></testcase><testcase name="c"><skipped/></testcase>'
    ran = machine.run(f"""echo '<testsuite name="s">{cases}</testsuite>' >$JUNIT_REPORT; exit 3""", each_test=True)
    assert (ran.exit_code, ran.tests) == (3, Results(passed=("a",), failed=("b",)))
    assert machine.run("exit 3", each_test=True).tests is None


@pytest.mark.parametrize(
    "report",
    [b"<testsuites><testcase name='a'/>", b"[1]", b'{"testResults": [{}]}', b"\xff", b"<!DOCTYPE a []><testsuite/>"],
)
def test_a_report_that_cannot_be_read_is_a_run_that_broke_off(report):
    assert results_of("test", "", report, Path("/project"), "").broke_off == "its report cannot be read"


def test_the_names_of_tests_are_masked():
    key = f"ghp_{7:036}"
    output = f"--- FAIL: Test/{key} (0s)\nFAIL\tapp/{key}\t0s\n"
    results = results_of("go test", output, b"", Path("/project"), "")
    assert (len(results.failed), bool(results.broke_off), key in results.model_dump_json()) == (1, True, False)


def failing(**tests):
    return Execution(exit_code=1, tests=Results(**tests))


def test_a_test_that_vanishes_with_a_file_that_fails_on_both_sides_is_no_evidence():
    renamed = compare(failing(passed=("a", "g::b"), unloaded=("f",)), failing(passed=("a", "g::c"), unloaded=("f",)))
    assert renamed.verdict == "same"
    found = compare(failing(passed=("a", "f::b"), unloaded=("f",)), failing(passed=("a",), unloaded=("f",)))
    assert (found.verdict, found.gone) == ("no_evidence", ("f::b",))


def test_a_failure_that_may_come_from_a_withheld_file_is_no_evidence():
    lacking = {"withheld": (Withheld(path="ca.key", reason="secret", cure="Let it in."),)}
    subject = failing(passed=("a",), failed=("b", "c")).model_copy(update=lacking)
    assert "ca.key" in compare(Execution(exit_code=0), subject).reason
    base = failing(passed=("a", "c"), failed=("b",))
    assert compare(base, subject).verdict == "no_evidence"
    assert compare(base.model_copy(update=lacking), subject).newly_failing == ("c",)


NAMES = st.lists(st.sampled_from("abcd"), max_size=3).map(tuple)
RESULTS = st.builds(Results, passed=NAMES, failed=NAMES, unloaded=NAMES, broke_off=st.sampled_from(["", "", "cut"]))
RUNS = st.builds(Execution, exit_code=st.sampled_from([0, 1, 1, 1, 2]), tests=st.none() | RESULTS)


@given(RUNS, RUNS)
def test_nothing_newly_fails_only_if_both_runs_were_whole(base, subject):
    found = compare(base, subject)
    assert (found.verdict == "passes") == subject.passed
    assert bool(found.reason) == (found.verdict == "no_evidence")
    if base.passed and not subject.passed:
        assert found.verdict == "fails"
    if found.verdict == "same":
        assert not (base.tests.broke_off or subject.tests.broke_off) and subject.tests.passed
        assert {*subject.tests.failed, *subject.tests.unloaded} <= {*base.tests.failed, *base.tests.unloaded}


@pytest.mark.parametrize(
    ("output", "cure"),
    [
        ("Error: EROFS: read-only file system, open '/p/node_modules/.vite-temp/a.mjs'", "bubblewrap 0.11"),
        ("Error: ENOENT: no such file or directory, mkdir '/p/node_modules/.vite-temp'", "bubblewrap 0.11"),
        ("E   ModuleNotFoundError: No module named 'yaml'", "Install the project's dependencies"),
        ('npm error Missing script: "test"', "Name a command"),
        ("error: rustup could not choose a version of cargo to run", "version of the toolchain"),
        ("error: no matching package named `serde` found", "Install the project's dependencies"),
        ("a.go:3:8: module lookup disabled by GOPROXY=off", "Install the project's dependencies"),
        ("Error: getaddrinfo EAI_AGAIN example.invalid", "no network"),
        ("AssertionError: 1 != 2", None),
        ("3 passing\nError: Cannot find module 'optional'", None),
    ],
)
def test_a_check_that_cannot_start_is_told_from_one_whose_tests_fail(output, cure):
    whole = f"> app test\n✔ on error: nothing\n{output}\n" + "    at run (node:internal/main:1:1)\n" * 500
    ran = Execution(exit_code=1, output=output, error=first_error(whole))
    said = cannot_start("npm test", ran, ran)
    assert ran.error == " ".join(output.splitlines()[-1].split())
    assert (cure in said and ran.error in said) if cure else said == ""
    assert cannot_start("npm test", ran, Execution(exit_code=0)) == ""  # the change did it


def test_the_first_error_is_found_before_the_end_that_is_kept(ours):
    ran = ours.run("echo 'TypeError: the cause'; yes '    at frame (file.js:1:1)' | head -5000; exit 1", each_test=True)
    assert (ran.error, "the cause" in ran.output) == ("TypeError: the cause", False)
    assert "--proof-timeout" in cannot_start("sleep 9", ours.run("sleep 9", seconds=0.1))
