"""Kill the real process at a seeded random moment, resume it, and hold the result against an undisturbed run's."""

import multiprocessing
import random
import shutil
import time
from collections import Counter
from contextlib import contextmanager

from disputatio.core.run.journal.file import read_journal
from disputatio.core.run.journal.store import Store
from tests.support import debates, inferences, lifts, loops
from tests.support.product import cli, essence

SCENARIOS = {
    "debate": debates.arrange,
    "panel": debates.arrange_panel,
    "binding": debates.arrange_binding,
    "discuss": debates.arrange_discussion,
    "advocate": debates.arrange_advocate,
    "lift": lifts.arrange,
    "loop": loops.arrange,
    "infer": inferences.arrange,
}


def _finished_calls(folder):
    events = read_journal(folder.journal).events
    return Counter(event.role for event in events if event.type == "turn_finished")


def _lines(store):
    folder = next(store.folders(store.ids()), None)
    return folder.journal.read_bytes().count(b"\n") if folder else 0


@contextmanager
def forked(arguments):
    """The command in a process of its own, which need not import the SDKs again."""
    process = multiprocessing.get_context("fork").Process(target=cli, args=arguments)
    process.start()
    try:
        yield process.is_alive
    finally:
        process.kill()
        process.join()


def kill_and_resume(server, project, scenario, seed):
    """In an empty project, which is the current folder. Gives the status in which the kill left the run."""
    chance, store = random.Random(f"{scenario}/{seed}"), Store.of(project)
    undisturbed = cli(*SCENARIOS[scenario](server, project), "--json").json
    due, length = _finished_calls(store.find("last")), _lines(store)
    cli("rm", "last")
    for path in project.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    line = chance.randint(1, length - 1)
    with forked(SCENARIOS[scenario](server, project)) as is_alive:
        while _lines(store) < line and is_alive():
            time.sleep(0.001)
        time.sleep(chance.choice([0, chance.uniform(0, 0.02)]))
    killed_at, folder = time.monotonic(), store.find("last")
    status, kept = cli("show", "last", "--json").json["status"], _finished_calls(folder)
    assert status in ("interrupted", "finished")

    resumed = cli("resume", "last", "--json").json
    asked = Counter(request.role.partition("/")[2] for request in server.requests if request.started > killed_at)
    assert _finished_calls(folder) == due
    assert not asked.keys() - (due - kept).keys(), "a finished call was made again"
    assert (resumed["outcome"], resumed["usage"]) == (undisturbed["outcome"], undisturbed["usage"])

    # Paths and a lift's draw go by the run's id, so the rest is held against this same run made again from its start.
    folder.journal.write_bytes(folder.journal.read_bytes().splitlines(keepends=True)[0])
    assert essence(resumed) == essence(cli("resume", "last", "--json").json)
    return status
