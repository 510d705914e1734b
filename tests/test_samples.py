"""What the first release stored must open, whole, in every later one. The samples are never remade."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from disputatio.core.base.config import config_path, load_config
from disputatio.core.engine.journal.store import Store
from disputatio.core.methods.table import METHODS
from tests.support import debates, loops

SAMPLES = Path(__file__).parent / "samples"
RUNS = sorted(path.name for path in (SAMPLES / "runs-1").iterdir())


def restore(name, project):
    """Put a sample among the project's runs. Gives the result that it had when it was stored."""
    source = SAMPLES / "runs-1" / name
    folder = Store.of(project).path / json.loads((source / "result.json").read_bytes())["run"]
    shutil.copytree(source, folder)
    for path in (folder / "events.jsonl", folder / "result.json"):
        path.write_bytes(path.read_bytes().replace(b"{run}", bytes(folder)).replace(b"{project}", bytes(project)))
    return json.loads((folder / "result.json").read_bytes())


def narrowed(now, then):
    """`now` without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: narrowed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def test_every_method_has_a_sample():
    assert {spec.stored_as or name for name, spec in METHODS.items()} <= set(RUNS)


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_opens_whole(name, cli, project):
    stored = restore(name, project)
    assert narrowed(cli("show", "last", "--json").json, stored) == stored
    assert [run["run"] for run in cli("runs", "--json").json] == [stored["run"]]
    for form in ("md", "json", "html"):
        exported = cli("export", "last", "--format", form)
        assert exported.code == 0 and all(entry["id"] in exported.out for entry in stored["ledger"])


def without_its_ending(name, project):
    stored = restore(name, project)
    journal = Path(stored["dir"], "events.jsonl")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))
    return stored


def test_a_stored_loop_waits_for_its_data_and_then_reuses_its_replies(cli, project, server):
    without_its_ending("loop", project)
    assert "penguins.csv does not exist" in cli("resume", "last").err and not server.requests
    loops.arrange(server, project)
    assert cli("resume", "last", "--json").json["details"]["claim_fate"] == "refuted"
    assert not {"loop/definition", "loop/deduction-r1", "loop/induction-r1"} & set(server.roles())


@pytest.mark.parametrize("name", [name for name in RUNS if name not in ("waiting", "loop", "infer")])
def test_a_stored_run_replays_with_no_call(name, cli, project, server):
    stored = without_its_ending(name, project)
    resumed = cli("resume", "last", "--json")
    if name == "binding" and resumed.code == 2:
        assert "disputatio debate plan.md --binding" in resumed.err
    else:
        assert (resumed.json["outcome"], resumed.json["usage"]) == (stored["outcome"], stored["usage"])
    assert not server.requests


def test_a_stored_question_can_be_answered(cli, project, server):
    restore("waiting", project)
    server.script(debates.DEADLOCK)
    assert cli("resume", "last", "--answer", "dismiss", "--json").json["outcome"] == "agreement"
    assert "debate/critic-r1" not in server.roles()


def test_a_stored_record_verifies_until_its_file_changes(cli, project):
    record = SAMPLES / "runs-1/binding/record.json"
    plan = Path(shutil.copy(record.with_name("plan.md"), project))
    assert cli("verify", record).code == 0
    plan.write_bytes(plan.read_bytes() + b".")
    assert cli("verify", record).code == 1


def test_a_stored_config_keeps_every_value(home):
    stored = (SAMPLES / "config-1.toml").read_text()
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(stored)
    assert load_config().model_dump(exclude_unset=True) == tomllib.loads(stored)
