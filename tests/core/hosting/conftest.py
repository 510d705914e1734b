import os
import shutil

import pytest

from tests.support.github import pull_request


@pytest.fixture
def github(project, monkeypatch, tmp_path):
    """With a stand-in for `gh`, which knows a login only while the file `login` is beside it."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "gh").write_text(f'#!/bin/sh\necho "$@" > {programs}/asked\ncat {programs}/login\n')
    (programs / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    with pull_request(project, monkeypatch) as running:
        yield running


@pytest.fixture
def review(server, cli, github, home):
    """Reviews with these replies by role. `as_in_ci` first forgets every stored run."""

    def run(replies, *flags, subject=("--pr", "7"), as_in_ci=False):
        if as_in_ci:
            shutil.rmtree(home, ignore_errors=True)
        server.requests.clear()
        server.script({f"debate/{role}": reply for role, reply in ({"exploration*": {"notes": ""}} | replies).items()})
        result = cli("review", *subject, *flags, "--json").json
        assert result["exit_code"] != 5, result["error"]
        return result

    return run
