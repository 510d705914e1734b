import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.review.proofs.results import TIMES, Ran, Result, judge

CODES = {"s": "subject", "f": "fix", "e": "edits", "b": "base", "r": "revision"}
ENDINGS = {"+": {"exit_code": 0}, "-": {"exit_code": 1}, "2": {"exit_code": 2}, "!": {"problem": "it timed out"}}


def runs_of(text):
    """`s- f+ | s- b-`: the code, then how it ended. A bar begins another trial."""
    trials = enumerate(text.split("|"))
    return [Ran(on=CODES[code], trial=n, **ENDINGS[ending]) for n, trial in trials for code, ending in trial.split()]


@pytest.mark.parametrize(
    ("runs", "status", "control"),
    [
        ("s- f+ s- f+ s- f+", "proved", "fix"),
        ("s- f- | s- b+ s2 b+ s- b+", "proved", "base"),
        ("s- s- s- | s- e- | s- e+ s- e+ s- e+", "proved", "edits"),
        ("s- f+ s- f+ s- f+ | e- | r-", "proved", "fix"),
        ("s- f+ s- f+", "failing", None),
        ("s- f+ f+ f+", "failing", None),
        ("s- e+ | s- e+ | s- e+", "failing", None),
        ("s- r+ s- r+ s- r+", "failing", None),
        ("s- f! s- s-", "failing", None),
        ("s+ s+ s+", "passing", None),
        ("s+ s-", "flaky", None),
        ("s- f+ s- f+ s+", "flaky", None),
        ("s- f+ s- f+ s- f-", "flaky", None),
        ("s- f+ s- f!", "flaky", None),
        ("s- f+ s!", "error", None),
        ("", "error", None),
    ],
)
def test_the_table(runs, status, control):
    assert judge(runs_of(runs)) == (status, control)


# Mostly what a proof should do, or `proved` would never come up.
steps = st.sampled_from(["s- f+"] * 6 + ["s- b+ s- b+ s- b+", "|", "s- e+", "s+", "s!", "f-", "b!", "r+", "s2"])
histories = st.lists(steps, max_size=7).map(lambda parts: runs_of(" ".join(parts)))


@given(histories)
def test_proved_needs_the_subject_always_to_fail_and_one_control_always_to_pass(runs):
    status, control = judge(runs)
    on_subject = [run for run in runs if run.on == "subject"]
    assert (status == "proved") == (control is not None)
    assert (status == "passing") == (bool(on_subject) and all(run.passed for run in on_subject))
    assert (status == "error") == (not on_subject or any(run.problem for run in on_subject))
    if status == "proved":
        assert len(on_subject) >= TIMES
        assert not any(run.passed for run in on_subject)
        trials = [[r.passed for r in runs if (r.on, r.trial) == (control, n)] for n in {run.trial for run in runs}]
        assert any(len(passes) >= TIMES and all(passes) for passes in trials)


@given(histories)
def test_a_command_that_fails_everywhere_is_never_proved(runs):
    assert judge([run.model_copy(update={"exit_code": 1}) for run in runs])[0] in ("failing", "error")


@given(histories, st.booleans(), st.booleans())
def test_a_result_reads_back_from_its_json_and_never_both_blocks_and_is_unsupported(runs, check, fixed):
    result = Result(command="make test", check=check, fixed=fixed)
    for run in runs:
        result = result.with_run(run)
    assert Result.model_validate(result.model_dump(mode="json")) == result
    assert (result.status, result.control) == judge(runs)
    assert not (result.blocks and result.unsupported)
    assert result.holds_open == (result.blocks and not fixed)
