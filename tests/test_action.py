"""The shell steps of action.yml, run as a runner would, against servers on loopback."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.debates import agrees, critic, lead, point
from tests.support.github import BOT, pull_request
from tests.support.sandboxes import need
from tests.support.server import Status

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"] if "run" in step}
SMALLEST = point("top gives the smallest value.", quote="sorted(values)[0]", citation="app.py:6")


@pytest.fixture
def runner(tmp_path):
    """Runs steps by name, and gives the last one's exit code. `programs` are shell stand-ins, which log their words."""
    temp = tmp_path / "runner"
    (temp / "bin").mkdir(parents=True)

    def run(names, context, programs=(), **variables):
        for name, body in dict(programs).items():
            (temp / "bin" / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {temp}/log\n{body}\n')
            (temp / "bin" / name).chmod(0o755)
        files = {f"GITHUB_{name}": temp / name for name in ("OUTPUT", "STEP_SUMMARY", "PATH")}
        for file in (*files.values(), temp / "log"):
            file.write_text("")
        path = os.pathsep.join([str(temp / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
        for name in names:
            outputs = re.findall(r"(?m)^(\w+)=(.*)", files["GITHUB_OUTPUT"].read_text())
            known = context | {f"steps.review.outputs.{key}": value for key, value in outputs}
            own = {key: known.get(value.strip("${} "), "") for key, value in STEPS[name]["env"].items()}
            env = os.environ | files | {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": ROOT, "PATH": path} | variables | own
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
            if code := subprocess.run(shell, env=env).returncode:
                return code
        return 0

    run.temp = temp
    return run


@pytest.fixture
def job(runner, server, project, monkeypatch):
    with pull_request(project, monkeypatch) as github:

        def run(replies, sha=None, **inputs):
            server.script({f"debate/{role}": r for role, r in ({"exploration*": {"notes": ""}} | replies).items()})
            inputs = {"post": "true", "pull-request": "7", "github-token": "dummy-job-token", "prove": "false"} | inputs
            context = {f"inputs.{name}": value for name, value in inputs.items()}
            context["github.event.pull_request.head.sha"] = sha or github.sha()
            return runner(["Review", "Post the review", "Pass or fail"], context)

        run.github = github
        yield run


def test_no_expression_is_pasted_into_a_script():
    assert [name for name, step in STEPS.items() if "${{" in step["run"]] == []
    assert set(re.findall(r"inputs\.([\w-]+)", str(STEPS))) == ACTION["inputs"].keys()


def test_actionlint_passes_the_manuals_workflow_and_the_actions_steps(project):
    need(shutil.which("actionlint"), "actionlint is not installed")
    shutil.copy(ROOT / "action.yml", project)
    manual = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
    # It does not read a composite action's steps, so they are given to it as a job's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    (project / ".github/workflows").mkdir(parents=True)
    (project / ".git").mkdir()
    (project / ".github/workflows/manual.yml").write_text(re.sub(r"uses: OWNER/\S+", "uses: ./", manual))
    (project / ".github/workflows/steps.yml").write_text(
        yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"review": job}})
    )
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_it_installs_away_from_the_checkout_and_puts_only_its_command_on_the_path(runner):
    venv = 'mkdir -p "$3/bin" && cp "$(dirname "$0")/pip" "$3/bin/" && touch "$3/bin/disputatio"'
    context = {"steps.python.outputs.python-path": str(runner.temp / "bin/python")}
    assert runner(["Install Disputatio"], context, {"pip": "", "python": venv}) == 0
    assert f"pip install --quiet {ROOT}\n" in (runner.temp / "log").read_text()
    added = Path((runner.temp / "PATH").read_text().strip())
    assert [(file.name, file.is_file()) for file in added.iterdir()] == [("disputatio", True)]


@pytest.mark.parametrize(
    ("where", "bwrap", "changed"),
    [("github-hosted", "exit 0", False), ("github-hosted", "exit 1", True), ("self-hosted", "exit 1", False)],
)
def test_only_a_throwaway_runner_whose_sandbox_fails_is_changed(runner, where, bwrap, changed):
    programs = {"bwrap": bwrap, "sudo": "exit 1"}
    assert runner(["Set up the sandbox"], {"inputs.prove": "true"}, programs, RUNNER_ENVIRONMENT=where) == 0
    assert ("sudo" in (runner.temp / "log").read_text()) == changed


@pytest.mark.slow
def test_a_finding_fails_the_job_and_a_review_that_cannot_start_is_posted_too(job, runner, project):
    assert job({"critic-r1": critic(SMALLEST), "lead-r1": lead(O1="concede")}) == 1
    assert [comment["user"]["login"] for comment in job.github.comments["pulls"]] == [BOT]
    assert "smallest value" in (runner.temp / "STEP_SUMMARY").read_text()
    assert job({}, tolerate='low"; touch made; "$(touch made)') == 2
    (summary,) = job.github.bodies("issues")
    assert ("could not review" in summary, "--tolerate" in summary, (project / "made").exists()) == (True, True, False)
    job.github.push({"other.txt": "More.\n"})
    assert job({"critic-r1": Status(401)}) == 4
    assert ("failed" in job.github.bodies("issues")[0], len(job.github.bodies("pulls"))) == (True, 1)


@pytest.mark.slow
def test_a_failure_to_post_fails_no_job_and_only_the_jobs_own_commit_passes(job):
    job.github.faults["POST .*"] = [(403, {"message": "Resource not accessible by integration"})]
    assert (job({"critic-r1": agrees()}), job.github.bodies("issues")) == (0, [])
    assert job({"critic-r1": agrees()}, sha="1" * 40, post="false") == 2
