import json

import pytest

from tests.support import debates
from tests.support.product import events_of


@pytest.fixture
def two(server, cli, project):
    arguments = debates.arrange(server, project)
    return [cli(*arguments, "--json").json, cli(*arguments, "--max-calls", 1, "--json").json]


def test_runs_lists_the_newest_first_as_show_gives_them(cli, two):
    assert cli("runs", "--json").json == two[::-1]
    assert [cli("show", name, "--json").json for name in (two[0]["run"], "last")] == two
    assert [line.split()[4] for line in cli("runs").out.splitlines()[1:]] == ["waiting", "agreement"]
    assert "1 older run" in cli("runs", "--limit", 1).err


@pytest.mark.parametrize(
    ("name", "cause"), [("2", "more than one"), ("nope", "no run"), ("", "no run"), ("..", "no run")]
)
def test_a_name_must_fit_one_run(cli, two, name, cause):
    done = cli("rm", name)
    assert (done.code, len(cli("runs", "--json").json)) == (2, 2)
    assert cause in done.err


def test_rm_deletes_one_run(cli, two):
    assert cli("rm", "last").code == 0
    assert cli("runs", "--json").json == two[:1]


def test_runs_belong_to_their_project(cli, two, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("runs", "--json").json == []


@pytest.mark.parametrize("form", ["md", "json", "html"])
def test_export_exits_0_whatever_the_outcome(cli, two, project, form):
    printed = cli("export", "last", "--format", form)
    assert (printed.code, cli("export", "last", "--out", f"run.{form}").code) == (0, 0)
    assert "The index build blocks writes." in printed.out
    assert (project / f"run.{form}").read_text().strip() == printed.out.strip()
    assert cli("export", "last", "--out", "no/such/place.md").code == 2


def test_events_are_the_journal_as_it_happens(server, cli, project):
    lines = cli(*debates.arrange(server, project), "--events").out.splitlines()
    assert list(map(json.loads, lines)) == events_of(cli("show", "last", "--json").json)


def test_resuming_a_finished_run_gives_its_result_and_calls_nobody(server, cli, two):
    calls = len(server.requests)
    assert (cli("resume", two[0]["run"], "--json").json, len(server.requests)) == (two[0], calls)
