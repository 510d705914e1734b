from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import StoreError
from disputatio.core.runs.export import export
from tests.support import debates
from tests.support.product import assert_resumes_at_every_cut, essence


@pytest.fixture
def result(server, cli, project):
    return cli(*debates.arrange(server, project), "--json").json


@pytest.fixture
def journal(result):
    return Path(result["dir"], "events.jsonl")


def test_a_run_resumes_from_every_cut_without_its_original_file(server, project, result):
    (project / "plan.md").unlink()
    assert_resumes_at_every_cut(server, result)


def test_a_half_written_last_line_is_ignored_with_a_note(cli, result, journal):
    whole = journal.read_bytes()

    @settings(max_examples=15)
    @given(st.integers(whole.index(b"\n"), len(whole) - 2))
    def cut_at(size):
        journal.write_bytes(whole[:size])
        shown = cli("show", "last", "--json").json
        assert shown["status"] == "interrupted"
        assert bool(shown["warnings"]) == (b"\n" not in whole[size - 1 : size + 1])
        assert essence(cli("resume", "last", "--json").json) == essence(result)

    cut_at()


@pytest.mark.parametrize("command", ["show", "resume", "export"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: [*lines[:3], b"{oops\n", *lines[4:]], "damaged at line 4"),
        (lambda lines: [*lines[:3], *lines[4:]], "damaged at line 4"),
        (lambda lines: [line.replace(b'"r1/lead', b'"r1/x', b"call_started" in line) for line in lines], "damaged"),
        (lambda lines: [], "damaged at line 1"),
        (lambda lines: [lines[0].replace(b'"format": ', b'"format": 9'), *lines[1:]], "Upgrade"),
    ],
)
def test_a_journal_that_cannot_be_trusted_is_refused_and_left_alone(cli, journal, command, spoil, cause):
    spoiled = b"".join(spoil(journal.read_bytes().splitlines(keepends=True)))
    journal.write_bytes(spoiled)
    done = cli(command, "last")
    assert (done.code, journal.read_bytes()) == (2, spoiled)
    assert cause in done.err
    assert cause in cli("runs").err
    assert cli("rm", "last").code == 0


def test_any_damage_gives_a_report_or_a_clear_error(journal):
    whole = journal.read_bytes()
    keys = [index + 8 for index in range(len(whole)) if whole.startswith(b'"key": "', index)]

    @given(st.integers(0, len(whole)) | st.sampled_from(keys), st.binary(max_size=2) | st.just(b"x"), st.integers(0, 2))
    def spoil(at, noise, width):
        journal.write_bytes(whole[:at] + noise + whole[at + width :])
        with suppress(StoreError):
            assert export(RunFolder(journal.parent), "md").startswith("# ")

    spoil()
