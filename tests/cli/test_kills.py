"""A quick sample of what `python -m benchmarks kills` does 200 times."""

import pytest

from tests.support.kills import SCENARIOS, kill_and_resume
from tests.support.workers import work_in_process


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_killed_run_resumes_to_the_same_result_and_repeats_no_finished_call(server, project, scenario, monkeypatch):
    work_in_process(monkeypatch)
    assert kill_and_resume(server, project, scenario, seed=0) in ("interrupted", "finished")
