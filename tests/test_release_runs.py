"""Runs that a release stored must open, export, fork and resume in every later one. The samples are never remade."""

import json
import shlex

import pytest

from tests.support.product import cli
from tests.support.stored_runs import STORED, StoredRun, read_files, undated
from tests.support.workers import work_in_process

pytestmark = pytest.mark.parametrize("run", STORED, ids=lambda path: f"{path.parent.name}/{path.name}", indirect=True)

FACTS = ("entry_changed", "published", "details_set", "said", "phase_started", "phase_ended", "recorded")
REPRODUCED = ("method", "status", "outcome", "exit_code", "degraded", "seats")


@pytest.fixture
def run(request, project, home, server, monkeypatch):
    work_in_process(monkeypatch)
    return StoredRun(request.param, project, home, server)


def narrowed(now, then):
    """`now` without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: narrowed(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


def unworded(result):
    """Without what a later release may reword."""
    question, error = result["question"], result["error"]
    return result | {
        "headline": bool(result["headline"]),
        "warnings": len(result["warnings"]),
        "error": error and error | {"message": ""},
        "question": question
        and {
            "options": {option["key"]: option.get("needs") for option in question["options"]},
            "form": {field["name"]: field["value"] for field in question["form"]},
        },
    }


def assert_opens_as(result, stored):
    assert narrowed(unworded(result), unworded(stored)) == unworded(stored)


# Under today's rules these end otherwise, and need replies that the samples do not have.
OTHERWISE = {
    "release-1/debate-acts": "a critic can no longer withdraw the moderator's own objection",
    **{
        f"release-{name}": "its few rows now give no sound interval, so nothing is decided"
        for name in (
            "1/infer",
            "1/lift-corpus",
            "1/loop-abduced",
            "1/loop-refuted",
            "2/infer",
            "2/loop-abduced",
            "2/loop-refuted",
        )
    },
}


def assert_ends_as(done, stored, where):
    """Today's rules may take fewer rounds, and say more of each entry."""

    def ending(result):
        ledger = [(entry["id"], entry["text"], entry["status"]) for entry in result["ledger"]]
        return {key: result[key] for key in REPRODUCED} | {"ledger": ledger}

    assert ending(done.json) == ending(stored), f"{where}: {done.err}"


def is_refused_as_binding(done, run):
    """With the command that starts it anew, which must then be understood."""
    if done.code != 2:
        return False
    assert run.events[0]["settings"]["independence"] == "pinned", done.err
    words = shlex.split(done.err.partition("with: disputatio ")[2])
    assert "--binding" in words and cli(*words, "--dry-run").code == 0, done.err
    return True


def goes_on_otherwise(done, run):
    if run.name in OTHERWISE:
        assert done.code != 2 and done.json["status"] in ("finished", "failed", "waiting"), done.err
    return run.name in OTHERWISE


def assert_repeats_no_finished_call(calls, run, cut, where):
    finished = {event["key"] for event in run.events[:cut] if event["type"] == "replied"}
    left = {event["role"] for event in run.events if event["type"] == "call_started" and event["key"] not in finished}
    assert calls.keys() <= left, where


def acts_on_ids_to_come(events):
    """The samples' scripts sent some acts before their objections were raised. A carry-over rightly drops those."""
    has_ledger = any(event["type"] == "entry_changed" for event in events)
    return not has_ledger and any(event["type"] == "act_received" and event["act"]["ids"] for event in events)


def test_it_opens_and_exports_at_each_ending(run):
    for stretch in run.stretches:
        run.restore(stretch["end"])
        assert_opens_as(cli("show", run.id, "--json").json, stretch["result"])

    run.restore_whole()
    stored = run.stretches[-1]["result"]
    assert_opens_as(cli("show", run.id, "--json").json, stored)
    assert [(listed["run"], listed["outcome"]) for listed in cli("runs", "--json").json] == [
        (run.id, stored["outcome"])
    ]
    exports = {form: cli("export", run.id, "--format", form) for form in ("md", "json", "html")}
    for exported in (*exports.values(), cli("show", run.id)):
        assert exported.code == 0 and all(entry["id"] in exported.out for entry in stored["ledger"])
    assert_opens_as(exports["json"].json, stored)
    assert len(exports["json"].json["events"]) == len(run.events)


def test_it_resumes_from_each_halt_to_its_end(run, project):
    """What the release began is carried on by this code, over as many halts as were left."""
    for number, halted in enumerate(run.stretches[:-1], 1):
        run.restore(halted["end"])
        cut = halted["end"]
        for stretch in run.stretches[number:]:
            if stretch["live"]:
                break
            where = f"halted at line {halted['end']}, {stretch['command']}"
            done, calls = run.play(stretch, *stretch["command"])
            if is_refused_as_binding(done, run):
                break
            if goes_on_otherwise(done, run):
                break
            assert_ends_as(done, stretch["result"], where)
            assert_repeats_no_finished_call(calls, run, cut, where)
            cut = stretch["end"]
            assert undated(read_files(project)) == undated(run.files_at(cut)), where


@pytest.mark.slow
def test_it_resumes_from_each_cut(run, project):
    """As a kill leaves it. It must come to the ending that the release came to next."""
    for stretch in run.stretches:
        for cut in range(stretch["first"], stretch["end"]):
            last = run.events[cut - 1]
            if (last["type"] in FACTS and cut % 5) or acts_on_ids_to_come(run.events[:cut]):
                continue
            where = f"cut after line {cut}, {last['type']} {last.get('key', '')}"
            run.restore(cut)
            done, calls = run.play(stretch, "resume", run.id)
            if is_refused_as_binding(done, run):
                break
            if goes_on_otherwise(done, run):
                break
            assert_ends_as(done, stretch["result"], where)
            assert_repeats_no_finished_call(calls, run, cut, where)
            now, then = undated(read_files(project)), undated(run.files_at(stretch["end"]))
            is_laid_out_anew = run.name == "release-1/discuss"  # a conclusion had other headings then
            assert now.keys() == then.keys() and (now == then or is_laid_out_anew), where


def test_it_forks_at_its_last_call(run, project):
    firsts = {}
    for line, event in enumerate(run.events):
        if event["type"] == "call_started":
            firsts.setdefault(event["role"], line)
    role, line = firsts.popitem()
    stretch = next(stretch for stretch in run.stretches if line < stretch["end"])
    run.restore(len(run.events))
    for name in read_files(project).keys() - run.files_at(0).keys():
        (project / name).unlink()
    journal = (run.folder / "events.jsonl").read_bytes()

    done, calls = run.play(stretch, "fork", run.id, "--at", role)
    if is_refused_as_binding(done, run) or goes_on_otherwise(done, run):
        return
    assert done.json["forked_from"] == run.id
    moved = json.loads(json.dumps(stretch["result"]).replace(run.id, done.json["run"]))
    assert_ends_as(done, moved, f"forked at {role}")
    assert calls.keys() <= {role}
    assert (run.folder / "events.jsonl").read_bytes() == journal
