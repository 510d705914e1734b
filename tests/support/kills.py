"""Kill the real process at a seeded random moment, resume it, and hold the result against an undisturbed run's."""

import json
import random
import time
from collections import Counter
from subprocess import DEVNULL

from disputatio.core.engine.journal.file import read_journal
from disputatio.core.engine.journal.store import Store
from tests.support import debates, inferences, lifts, loops, proofs, repositories
from tests.support.product import cli, essence, fork


def arrange_parts(server, folder):
    if not (folder / ".git").exists():
        repositories.start()
        repositories.commit()
        for name in "abc":
            (folder / f"{name}.py").write_text("".join(f"{name}_{number} = {number}\n" for number in range(300)))
        repositories.commit()
    first = debates.critic(debates.point())
    replies = {
        "critic-r1*": first,
        "lead-*": debates.rule_all("rebut"),
        "critic-r2*": debates.answer_all("withdraw", verdict="AGREEMENT"),
    }
    server.script({f"debate/{role}": reply for role, reply in replies.items()})
    return ["debate", "--diff", "HEAD~1..HEAD", "--part-size", 2000]


def arrange_your_seat(server, folder):
    """What is killed is the resume that brings your reply."""
    cli(*debates.arrange(server, folder), "--a", "you")
    (folder / "reply.json").write_text(json.dumps(debates.AGREEMENT["debate/lead-r1"]))
    return _REPLY


_REPLY = ["resume", "last", "--reply", "reply.json"]

SCENARIOS = {
    "debate": debates.arrange,
    "panel": debates.arrange_panel,
    "binding": debates.arrange_binding,
    "parts": arrange_parts,
    "proofs": proofs.arrange,
    "you": arrange_your_seat,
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


def _resumed():
    result = cli("resume", "last", "--json").json
    return cli(*_REPLY, "--json").json if result["status"] == "waiting" else result


def kill_and_resume(server, project, scenario, seed):
    """In an empty project, which is the current folder. Gives the status in which the kill left the run."""
    chance, store = random.Random(f"{scenario}/{seed}"), Store.of(project)
    undisturbed = cli(*SCENARIOS[scenario](server, project), "--json").json
    due, length = _finished_calls(store.find("last")), _lines(store)
    cli("rm", "last")
    for path in () if (project / ".git").exists() else project.iterdir():
        path.unlink()

    arguments = SCENARIOS[scenario](server, project)
    line = chance.randint(_lines(store) + 1, length - 1)
    with fork(*arguments, stdout=DEVNULL, stderr=DEVNULL) as process:
        while _lines(store) < line and process.poll() is None:
            time.sleep(0.001)
        time.sleep(chance.choice([0, chance.uniform(0, 0.02)]))
        process.kill()
    killed_at, folder = time.monotonic(), store.find("last")
    status, kept = cli("show", "last", "--json").json["status"], _finished_calls(folder)
    assert status in ("interrupted", "finished")

    resumed = _resumed()
    asked = Counter(request.role.partition("/")[2] for request in server.requests if request.started > killed_at)
    assert _finished_calls(folder) == due
    assert not asked.keys() - (due - kept).keys(), "a finished call was made again"
    assert (resumed["outcome"], resumed["usage"]) == (undisturbed["outcome"], undisturbed["usage"])

    # Paths and a lift's draw go by the run's id, so the rest is held against this same run made again from its start.
    folder.journal.write_bytes(folder.journal.read_bytes().splitlines(keepends=True)[0])
    assert essence(resumed) == essence(_resumed())
    return status
