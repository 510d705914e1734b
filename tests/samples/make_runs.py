"""Store runs of the installed Disputatio as samples, which `tests/test_release_runs.py` holds later code to.

    python -m tests.samples.make_runs tests/samples/release-2 [SCENARIO]...

Run it with the release itself installed. It never replaces a sample. `tests/support/stored_runs.py` has the format.
"""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

from disputatio.core.engine.acts import act_of
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.journal.store import Store
from disputatio.core.runs import begin
from tests.support import debates, inferences, lifts, loops, proofs
from tests.support.debates import agrees, critic, edit, lead, point
from tests.support.product import cli, events_of, play
from tests.support.server import ModelServer, Status, UseTools
from tests.support.stored_runs import build_repository, read_files, turn_of, write_files

SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__.replace("_", "-")] = function
    return function


@dataclass
class Maker:
    server: ModelServer
    project: Path
    commits: list = field(default_factory=list)
    setup: list = field(default_factory=list)
    stretches: list = field(default_factory=list)
    files: dict | None = None
    written_at: int = 0
    replies: dict = field(default_factory=dict)

    def repository(self, *commits):
        self.commits = list(commits)
        build_repository(self.project, commits)

    def before(self, *command):
        self.setup.append(command)
        assert cli(*command).code == 0

    def run(self, *command, ends="finished"):
        command = [str(word).removeprefix(f"{self.project}/") for word in command]
        self.files = read_files(self.project) if self.files is None else self.files
        self._note(command, None, cli(*command, "--json").json, ends)

    def resume(self, *flags, ends="finished"):
        self.run("resume", "last", *flags, ends=ends)

    def attend(self, acts=(), answers=(), *, during="", ends="finished"):
        """Resume with a moderator, who makes the acts while the role `during` is called."""
        session, due = begin.resume(Store.of(self.project).find("last")), list(acts)

        def on_event(event):
            while due and event.type == "call_started" and event.role == during:
                session.act(act_of(due.pop(0)))

        asyncio.run(play(session, answers, on_event))
        live = {"acts": acts, "during": during, "answers": answers}
        self._note(["resume", "last"], live, cli("show", "last", "--json").json, ends)

    def _note(self, command, live, result, ends):
        assert result["status"] == ends, (command, result["status"], result["error"], result["question"])
        events = events_of(result)
        lines = {"first": _first_cut(events), "end": len(events)}
        self.stretches.append({"command": command, "live": live, **lines, "replies": self.replies, "result": result})
        self.replies = {}

    def heard(self, request, reply):
        if isinstance(reply, Status):
            stored = {"status": reply.code}
        else:
            stored = {"tools": reply.calls} if isinstance(reply, UseTools) else {"content": reply}
        turns = self.replies.setdefault(request.role, {}).setdefault(request.model, {})
        earlier = turns.get(turn_of(request), stored)
        assert earlier == stored or "status" in earlier, f"{request.role} has two replies for one turn"
        turns[turn_of(request)] = stored

    def store(self, target):
        folder = Path(self.stretches[-1]["result"]["dir"])
        written = {name: text for name, text in read_files(self.project).items() if self.files.get(name) != text}
        facts = {"commits": self.commits, "files": self.files, "written": written, "written_at": self.written_at}
        facts |= {"setup": self.setup, "stretches": self.stretches}
        (folder / "scenario.json").write_text(json.dumps(facts, indent=1) + "\n")
        for path in filter(Path.is_file, folder.rglob("*")):
            data = path.read_bytes()
            for mark, value in {"{run}": folder, "{project}": self.project, "{server}": self.server.url}.items():
                data = data.replace(str(value).encode(), mark.encode())
            assert bytes(self.project.parent) not in data, f"{path.name} holds a path of this machine"
            path.write_bytes(data)
        shutil.copytree(folder, target, ignore=shutil.ignore_patterns("calls", "lock", "pid", "report.md", "state.md"))


def _first_cut(events):
    """Before this line, a resume would lack something that the last command or the moderator gave."""
    if events[-1].get("status") == "stopped":  # a stop is for the moment: a resume asks again, or stops sooner
        return len(events)
    given = max(
        line
        for line, event in enumerate(events, 1)
        if event["type"] in ("run_started", "run_resumed")
        or (event.get("act") or event.get("answer") or {}).get("by") == "moderator"
    )
    # Release 1 journals the lifting of a limit after the answer, and asks again if it is killed between the two.
    return given + len(list(takewhile(lambda event: event["type"] in ("settings_changed", "warned"), events[given:])))


def read(path):
    return "read_file", {"path": path}


TAX = {
    "src/tax.py": "RATE = 0.2\n\n\ndef tax(net):\n    return net * RATE\n",
    "src/cart.py": "from tax import tax\n\n\ndef total(net):\n    return net + tax(net)\n",
    "README.md": "# Shop\n\nAmounts are whole cents.\n",
}
ROUNDED = {"src/tax.py": TAX["src/tax.py"].replace("net * RATE", "int(net * RATE)")}
CUTS_OFF = point("It cuts off, and does not round.", quote="int(net * RATE)", citation="src/tax.py:5")
ROUND_IT = edit("int(net", "round(net", "src/tax.py")
SIZES = {"sizes.csv": "name,size\na,1\nb,2\nc,3\nd,6\n"}


def debate(maker, replies=debates.AGREEMENT):
    return debates.arrange(maker.server, maker.project, replies)


@scenario
def debate_write(maker):
    maker.run(*debate(maker), "--write")


@scenario
def debate_folder(maker):
    write_files(maker.project, TAX | ROUNDED)
    maker.server.script(
        {
            "debate/critic-r1": [
                UseTools(read("src/tax.py"), read("gone.py")),
                UseTools(read("src/cart.py")),
                critic(CUTS_OFF),
            ],
            "debate/lead-r1": [UseTools(read("src/tax.py")), lead(ROUND_IT, O1="concede")],
            "debate/critic-r2": agrees(O1="satisfied"),
        }
    )
    maker.run("debate", "src", "--max-calls", 2, ends="waiting")  # in the middle of a tool loop
    maker.resume("--answer", "continue")


@scenario
def debate_diff(maker):
    maker.repository(TAX, ROUNDED)
    first = critic(CUTS_OFF | {"severity": "low"})
    maker.server.script(
        {"debate/critic-r1": [UseTools(read("src/cart.py")), first], "debate/lead-r1": lead(O1="defer")}
    )
    maker.run("debate", "--diff", "HEAD~1..HEAD", "--max-rounds", 1, "--fail-on", "high", "--charge", "Money only.")


@scenario
def binding_diff(maker):
    maker.repository(TAX, ROUNDED)
    wants = {"requests": [{"text": "The unit.", "path": "README.md"}, {"text": "The tests.", "path": "gone.py"}]}
    maker.server.script(
        {
            "debate/exploration": [UseTools(read("src/cart.py")), {"notes": "One caller.", "paths": ["src/cart.py"]}],
            "debate/critic-r1": critic(CUTS_OFF) | wants,
            "debate/lead-r1": lead(ROUND_IT, O1="concede"),
            "debate/critic-r2": critic(),
        }
    )
    maker.run("debate", "--diff", "HEAD~1..HEAD", "--binding")


@scenario
def binding_file(maker):
    maker.run(*debates.arrange_binding(maker.server, maker.project))


@scenario
def panel_one_fails(maker):
    command = debates.arrange_panel(maker.server, maker.project)
    points = {model: critic(point(f"From {model}.")) for model in ("one", "two")}
    maker.server.script({"debate/critic-r1": lambda request: Status(400) if request.model == "two" else points["one"]})
    maker.run(*command, ends="failed")
    maker.server.script({"debate/critic-r1": points["two"]})
    maker.resume()


@scenario
def debate_failures(maker):
    usual = debates.AGREEMENT
    command = debate(maker, usual | {"debate/critic-r1": [Status(429, retry_after=0), usual["debate/critic-r1"]]})
    maker.server.script({"debate/lead-r1": "Not JSON."})
    maker.run(*command, ends="failed")
    maker.server.script(
        {"debate/lead-r1": [lead(O1="rebut"), usual["debate/lead-r1"]], "debate/critic-r2": Status(400)}
    )
    maker.resume("--note", "Rule on both.", "--effort", "high", ends="failed")
    maker.server.script({"debate/critic-r2": [Status(400), usual["debate/critic-r2"]]})
    maker.attend(answers=["retry"])


@scenario
def debate_acts(maker):
    three = critic(*(point(f"Point {number}.") for number in (1, 2, 3)))
    maker.run(*debate(maker, {"debate/critic-r1": Status(400)}), "--max-rounds", 1, ends="failed")
    maker.server.script(
        {
            "debate/critic-r1": three,
            "debate/lead-r1": lead(O2="concede", O3="rebut", O4="rebut"),
            "debate/critic-r2": agrees(O2="satisfied", O3="withdraw", O4="withdraw"),
        }
    )
    acts = [
        {"kind": "note", "text": "Downtime is fine.", "seat": "a"},
        {"kind": "object", "text": "Nobody is on call.", "severity": "low"},
        {"kind": "dismiss", "ids": ["O1"], "text": "Out of scope."},
        {"kind": "uphold", "ids": ["O2"]},
        {"kind": "dismiss", "ids": ["O9"]},
        {"kind": "extend", "rounds": 1},
        {"kind": "mode", "text": "deadlock"},
        {"kind": "seat", "seat": "a", "text": "anthropic:another"},
    ]
    maker.attend(acts, during="critic-r1")


@scenario
def debate_recheck_stopped(maker):
    three = critic(*(point(f"Point {number}.") for number in (1, 2, 3)))
    maker.run(*debate(maker, {"debate/critic-r1": Status(400)}), "--max-rounds", 1, ends="failed")
    rebut = debates.rule_all("rebut")
    maker.server.script({"debate/critic-r1": three, "debate/lead-r1": rebut, "debate/recheck-r1": rebut})
    maker.attend([{"kind": "stop"}], during="critic-r1", ends="stopped")
    maker.resume()


@scenario
def debate_split_merge(maker):
    three = critic(*(point(f"Point {number}.") for number in (1, 2, 3)))
    maker.run(*debate(maker, {"debate/critic-r1": Status(400)}), "--max-rounds", 1, ends="failed")
    rebut = debates.rule_all("rebut")
    maker.server.script({"debate/critic-r1": three, "debate/lead-r1": rebut, "debate/recheck-r1": rebut})
    acts = [
        {"kind": "merge", "ids": ["O1", "O2"], "text": "Both points."},
        {"kind": "split", "ids": ["O3"], "parts": ["One half.", "The other half."]},
    ]
    maker.attend(acts, during="critic-r1")


@scenario
def debate_interactive(maker):
    maker.run(*debate(maker), "--mode", "interactive", ends="waiting")
    maker.resume("--answer", "stop", ends="stopped")
    maker.resume(ends="waiting")
    maker.resume("--answer", "accept", "--set", "O2=concede", "--set", "O2.reason=It does block.")


@scenario
def debate_deadlock(maker):
    maker.run(*debate(maker, debates.DEADLOCK), "--mode", "deadlock", ends="waiting")
    maker.resume("--answer", "dismiss")


@scenario
def debate_inner_lift(maker):
    lifts.script_lift(maker.server)
    maker.run(*debate(maker, debates.DEADLOCK), "--mode", "deadlock", ends="waiting")
    maker.resume("--answer", "lift", "--mode", "auto")


@scenario
def debate_fork(maker):
    maker.run(*debate(maker))
    maker.stretches.clear()
    maker.server.script({"debate/lead-r1": lead(O1="rebut", O2="concede")})
    maker.run("fork", "last", "--at", "lead-r1", "--note", "Keep step 4.", "--max-rounds", 1)


@scenario
def debate_ollama(maker):
    maker.server.script({"debate/opening": {"position": "Move it overnight."}, "debate/critic-r1": agrees()})
    maker.run("debate", "--topic", "When do we move the table?", "--a", "ollama:qwen3", "--b", "ollama:qwen3")


@scenario
def debate_recall_remember(maker):
    maker.before(
        "claims", "add", "The orders table is copied overnight.", "--topic", "orders table", "--value", "night"
    )
    maker.run(*debate(maker, debates.DEADLOCK), "--recall", "--remember", "--max-rounds", 1)


@scenario
def debate_parts(maker):
    """The critic's first objection is tolerated."""
    maker.repository(TAX, ROUNDED | {f"src/{name}.py": f"{name} = 1\n" * 60 for name in ("one", "two")})

    def first(request):
        return critic(CUTS_OFF | {"severity": "low"}) if "+    return int(" in request.text else agrees()

    fix = lead(ROUND_IT | {"objection": "O1"}, O1="concede")
    maker.server.script({"debate/critic-r1*": first, "debate/lead-r1*": fix})
    maker.run("debate", "--diff", "HEAD~1..HEAD", "--part-size", 200, "--tolerate", "low")


@scenario
def debate_since(maker):
    maker.repository(TAX, ROUNDED, {"src/tax.py": ROUNDED["src/tax.py"].replace("int(", "round(")})
    maker.server.script({"debate/critic-r1": critic(CUTS_OFF), "debate/lead-r1": lead(O1="concede")})
    earlier = cli("debate", "--diff", "HEAD~2..HEAD~1", "--json").json
    write_files(maker.project, {"earlier.json": json.dumps(earlier | {"dir": "", "report": ""})})
    maker.written_at, maker.replies = 0, {}
    maker.server.script({"debate/critic-r1": agrees(O1="satisfied")})
    maker.run("debate", "--diff", "HEAD~2..HEAD", "--since", "earlier.json")


@scenario
def debate_proofs(maker):
    """It halts after its proofs have run. The sandbox is given no folder of this machine."""
    maker.repository({"lib.sh": proofs.BEFORE, "check.sh": proofs.expects("add 2 1", 3)}, {"lib.sh": proofs.AFTER})
    command = proofs.arrange(maker.server, maker.project)
    with patch.dict(os.environ, PATH="/usr/bin:/bin"), patch("sys.prefix", "/usr"):
        maker.run(*command, "--max-calls", 2, ends="waiting")
        maker.resume("--answer", "continue")


@scenario
def binding_waits(maker):
    maker.run(*debates.arrange_binding(maker.server, maker.project), "--max-calls", 1, ends="waiting")
    maker.resume("--answer", "continue")


@scenario
def debate_your_seat(maker):
    write_files(maker.project, {"reply.json": json.dumps(debates.AGREEMENT["debate/lead-r1"])})
    maker.run(*debate(maker), "--a", "you", ends="waiting")
    maker.resume("--reply", "reply.json")


@scenario
def discuss(maker):
    maker.run(*debates.arrange_discussion(maker.server, maker.project), "--out", "conclusion.md")


@scenario
def advocate(maker):
    maker.run(*debates.arrange_advocate(maker.server, maker.project))


@scenario
def lift_one_fails(maker):
    lifts.script_lift(maker.server, {"solver-b": Status(400)})
    maker.run("lift", lifts.QUESTION, ends="failed")
    lifts.script_lift(maker.server)
    maker.resume("--remember")


@scenario
def lift_corpus(maker):
    command = lifts.arrange(maker.server, maker.project)
    maker.server.script({"lift/arbiter-d3": [UseTools(read("invoices.csv")), lifts.EVERY_TURN["arbiter-d3"]]})
    maker.run(*command)


@scenario
def lift_by_hand(maker):
    replies = {"mapper": lifts.mapping(lifts.divergence("empirical")), "arbiter-d1": lifts.experiment()}
    lifts.script_lift(maker.server, replies)
    maker.run("lift", lifts.QUESTION, "--mode", "interactive", ends="waiting")
    maker.resume("--answer", "confirm", "--set", "fact1=Weekly.", ends="waiting")
    maker.resume("--answer", "continue", "--mode", "deadlock", ends="waiting")
    maker.resume("--answer", "result", "--note", "0.05")


@scenario
def lift_switch(maker):
    lifts.script_lift(maker.server, {"contract": lifts.contract(better_method="advocate")})
    maker.server.script({"advocate/opening": {"position": "Buy."}, "advocate/critic-r1": critic(verdict="APPROVE")})
    maker.run("lift", lifts.QUESTION, "--mode", "interactive", ends="waiting")
    maker.resume("--answer", "switch", "--set", "fact1=Rarely.", "--mode", "auto")


@scenario
def loop_refuted(maker):
    write_files(maker.project, SIZES)
    usual, refined = loops.small_script(), "Sizes are large on average."
    maker.server.script(usual)
    maker.server.script(
        {
            "loop/deduction-r1": loops.small_deduction(third=("> 2", "<= 1")),
            "loop/induction-r1": [UseTools(("measure", loops.sql(loops.MEAN))), usual["loop/induction-*"]],
            "loop/arbitration-r1": loops.arbitration(refined, changed=True),
            "loop/arbitration-r2": loops.arbitration(refined),
        }
    )
    maker.run("loop", "Sizes are large.", "--corpus", "sizes.csv", "--rotate")


@scenario
def loop_abduced(maker):
    write_files(maker.project, SIZES)
    candidates = [{"hypothesis": "Sizes are large."}, {"hypothesis": "Sizes grow with the name."}]
    maker.server.script(loops.small_script())
    maker.server.script({"loop/abduction": {"candidates": candidates}, "loop/selection": {"choice": 1}})
    maker.run("loop", "--abduce", "--corpus", "sizes.csv", "--max-rounds", 1)


@scenario
def infer(maker):
    maker.run(*inferences.arrange(maker.server, maker.project, lines=240))


def make(name, target):
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        home, project = Path(scratch).resolve() / "home", Path(scratch).resolve() / "project"
        project.mkdir()
        maker, resolve, write = Maker(server, project), server.resolve, Recorder.write

        def resolving(pattern, reply, request):
            maker.heard(request, reply := resolve(pattern, reply, request))
            return reply

        def writing(recorder, event):
            if not maker.written_at and read_files(project) != maker.files:
                maker.written_at = recorder.folder.journal.read_bytes().count(b"\n") + 1
            return write(recorder, event)

        server.resolve = resolving
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "DISPUTATIO_HOME": str(home), **server.env()}
        with patch.dict(os.environ, environment, clear=True), patch.object(Recorder, "write", writing), chdir(project):
            SCENARIOS[name](maker)
        maker.store(target)


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    for name in sys.argv[2:] or SCENARIOS:
        if not (release / name).exists():
            make(name, release / name)
            print(name)
