"""Runs that a release stored, put back as they stood after any line of their journals.

A sample is a run's folder and a `scenario.json`, which `tests/samples/make_runs.py` writes:

    commits    the project's git history: for each commit, the files that it changes
    files      the project's files when the run began
    written    the files that the run wrote, which are there from line `written_at` of the journal
    setup      commands that came before the run
    stretches  one for each command that moved the run on, from its start to its ending:
        command    its arguments, with the answer to a question if it gave one
        live       what a moderator did meanwhile, which no command can do again
        first      the first line by which the journal holds all that the command and the moderator gave
        end        the journal's last line when it ended
        replies    what the server said, by role, model and turn
        result     what `--json` printed
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import groupby
from pathlib import Path

from disputatio.core.engine.journal.store import Store
from tests.support.product import cli
from tests.support.server import Reply, Status, UseTools

SAMPLES = Path(__file__).parents[1] / "samples"
STORED = sorted(path.parent for path in SAMPLES.glob("release-*/*/scenario.json"))

_WHO = {"NAME": "Sample", "EMAIL": "sample@example.org", "DATE": "2026-01-01T00:00:00Z"}
_GIT = {f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in _WHO.items()}


def write_files(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text.encode())


def read_files(project):
    paths = (path.relative_to(project) for path in sorted(project.rglob("*")) if path.is_file())
    return {path.as_posix(): (project / path).read_bytes().decode() for path in paths if path.parts[0] != ".git"}


def undated(files):
    """A conclusion ends with the day on which it was written."""
    return {name: re.sub(r"\d{4}-\d\d-\d\d\n$", "", text) for name, text in files.items()}


def build_repository(project, commits):
    """The same commits, to their hashes, on any machine."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **_GIT}

    def git(*arguments):
        subprocess.run(["git", *arguments], cwd=project, env=environment, check=True, capture_output=True)

    for number, files in enumerate(commits, 1):
        if number == 1:
            git("init", "--initial-branch=main", "--object-format=sha1", "--template=")
        write_files(project, files)
        git("add", "--all")
        git("commit", "--message", f"Commit {number}")


def turn_of(request):
    """How many turns the model has already had in this request's conversation."""
    items = request.body.get("messages") or request.body["input"]
    spoken = (item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call") for item in items)
    return sum(by_model for by_model, _ in groupby(spoken))


def _reply(stored):
    if "status" in stored:
        return Status(stored["status"])
    return UseTools(*stored["tools"]) if "tools" in stored else Reply(stored["content"])


class StoredRun:
    def __init__(self, source, project, home, server):
        self._source, self._project, self._home, self._server = source, project, home, server
        self.name = f"{source.parent.name}/{source.name}"
        self._scenario = scenario = json.loads((source / "scenario.json").read_bytes())
        build_repository(project, scenario["commits"])
        self.id = scenario["stretches"][0]["result"]["run"]
        self.folder = Store.of(project).path / self.id
        self.stretches = json.loads(self._read("scenario.json"))["stretches"]
        journal, self._blobs = self._read("events.jsonl"), {}
        for path in (source / "blobs").iterdir():  # one that names the project's folder has another hash here
            data = self._read(f"blobs/{path.name}")
            self._blobs[digest := hashlib.sha256(data).hexdigest()] = data
            journal = journal.replace(path.name.encode(), digest.encode())
        self._lines = journal.splitlines(keepends=True)
        self.events = [json.loads(line) for line in self._lines]

    def _read(self, name):
        data = (self._source / name).read_bytes()
        for mark, value in {"{run}": self.folder, "{project}": self._project, "{server}": self._server.url}.items():
            data = data.replace(mark.encode(), str(value).encode())
        return data

    def files_at(self, cut):
        scenario = self._scenario
        return scenario["files"] | (scenario["written"] if cut >= scenario["written_at"] else {})

    def restore(self, cut):
        """The project and the run as they were when the journal had `cut` lines."""
        shutil.rmtree(self._home, ignore_errors=True)
        for name in read_files(self._project):
            (self._project / name).unlink()
        write_files(self._project, self.files_at(cut))
        for command in self._scenario["setup"]:
            assert cli(*command).code == 0
        (self.folder / "blobs").mkdir(parents=True)
        for digest, data in self._blobs.items():
            (self.folder / "blobs" / digest).write_bytes(data)
        (self.folder / "events.jsonl").write_bytes(b"".join(self._lines[:cut]))

    def restore_whole(self):
        """With the files that its ending left. The summary gets the stamp of this copy of the journal."""
        self.restore(len(self._lines))
        shutil.copytree(self._source, self.folder, dirs_exist_ok=True, ignore=lambda *_: ("blobs", "events.jsonl"))
        (self.folder / "scenario.json").unlink()
        status = (self.folder / "events.jsonl").stat()
        summary = json.loads(self._read("summary.json")) | {"journal": [status.st_size, status.st_mtime_ns]}
        (self.folder / "summary.json").write_text(json.dumps(summary))

    def play(self, stretch, *command):
        """Run a command against the stretch's replies. Gives how it went, and how often each role was called."""

        def reply(request):
            return _reply(stretch["replies"][request.role][request.model][str(turn_of(request))])

        self._server.requests.clear()
        self._server.script({"*": reply})
        done = cli(*command, "--json")
        return done, Counter(role.partition("/")[2] for role in self._server.roles())
