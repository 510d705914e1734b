import json
import re
import shutil
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest

from disputatio.core.evaluation.runner import evaluate
from tests.support.debates import agrees, critic, edit, lead, point
from tests.support.evaluations import BROKEN, CURE, FLAW, MENDED, always, commit, parties, perfect, suite, write_suite
from tests.support.product import fork
from tests.support.sandboxes import need_sandbox
from tests.support.server import Held, Status, UseTools

COUNTS = ("pairs", "errors", "found", "false_alarms", "right")


@pytest.fixture
def run(server, cli):
    def run(*more, arms="single", out="out"):
        seats = ("--a", server.party("chat", "lead"), "--b", server.party("chat", "critic"))
        return cli(
            "eval",
            "run",
            "suite",
            "--arms",
            arms,
            "--out",
            out,
            "--json",
            *(more if "--a" in more else (*seats, *more)),
        )

    return run


def counts(result):
    return {name: tuple(arm[count] for count in COUNTS) for name, arm in result["arms"].items()}


@pytest.mark.parametrize(
    ("party", "code", "expected"),
    [
        (perfect, 0, (1, 0, 1, 0, 1)),
        (always, 0, (1, 0, 1, 1, 0)),
        (agrees(), 0, (1, 0, 0, 0, 0)),
        (Status(400), 4, (1, 1, 0, 0, 0)),
    ],
    ids=["perfect", "always objects", "never objects", "fails"],
)
def test_parties_whose_scores_are_known(server, run, party, code, expected):
    suite(names=["orders"])
    server.script(parties(party))
    done = run(arms="single,vote,debate")
    assert (done.code, counts(done.json)) == (code, dict.fromkeys(("single", "vote", "debate"), expected))
    arms = done.json["arms"]
    assert (arms["single"]["calls"], arms["vote"]["calls"]) == (2, 6)
    assert sum(arm["calls"] for arm in arms.values()) == len(server.requests)
    assert (arms["single"]["intervals"]["right"] is None) == bool(code)
    first_calls = {json.dumps(request.body) for request in server.requests if request.role == "debate/critic-r1"}
    assert len(first_calls) == 2, "every arm asks the critic the very same thing"


def test_a_debate_that_weeds_out_false_alarms_is_shown_to_differ(server, run, cli, home):
    suite(names=[f"table{number}" for number in range(5)])
    server.script(parties(always))
    server.script({"debate/lead-*": lambda r: parties(None, "concede" if FLAW in r.text else "rebut")["debate/lead-*"]})
    done = run(arms="single,debate")
    assert counts(done.json) == {"single": (5, 0, 5, 5, 0), "debate": (5, 0, 5, 0, 5)}
    [difference] = done.json["differences"]
    assert (difference["arms"], difference["pairs"], difference["right"]) == (["debate", "single"], 5, 1)
    assert difference["shown"] == {"found": False, "false_alarms": True, "right": True}
    assert "20/20" in done.err

    text, page = Path("out/report.md").read_text(), Path("out/report.html").read_text()
    assert "debate is right more often than single" in text and "no difference shown" in text
    assert "<svg" in page and "Calls for a pair" in page
    for links in (re.findall(r"\]\((runs/.*?)\)", text), re.findall(r'href="(runs/.*?)"', page)):
        assert len(set(links)) == 20 and all(Path("out", link).is_file() for link in links)
    assert json.loads(Path("out/result.json").read_text()) == done.json
    assert not list(home.rglob("events.jsonl")), "the runs are in no project's list"


@pytest.mark.parametrize(("quote", "found"), [(FLAW, 1), ("Take step 1.", 0)])
def test_a_later_objection_is_placed_in_the_twin_and_not_in_the_revision(server, run, quote, found):
    suite(names=["orders"])
    longer = edit("1. Take", "New.\n" * 8 + "1. Take", path="subject.md")  # step 1 moves to the flaw's line
    server.script(
        {
            "debate/critic-r1": critic(point(severity="low")),
            "debate/lead-r1": lead(longer, O1="concede"),
            "debate/critic-r2": critic(point("Also.", quote=quote), O1="satisfied"),
            "debate/lead-r2": lead(O2="rebut"),
        }
    )
    assert counts(run("--max-rounds", 2, arms="debate").json) == {"debate": (1, 0, found, 1, 0)}


def test_a_pair_with_one_failed_run_counts_in_no_rate_and_is_taken_up_again(server, run):
    suite()
    server.script(parties(perfect))
    server.script({"debate/lead-*": lambda r: Status(400) if "of users" in r.text else parties(None)["debate/lead-*"]})
    done = run(arms="single,debate")
    assert (done.code, counts(done.json)) == (4, {"single": (2, 0, 2, 0, 2), "debate": (2, 1, 1, 0, 1)})
    assert done.json["differences"][0]["pairs"] == 1
    assert done.json["arms"]["debate"]["intervals"]["right"] == pytest.approx([0.2065, 1], abs=1e-4)

    server.script(parties(perfect))
    before = len(server.requests)
    done = run(arms="single,debate")
    assert (done.code, counts(done.json)["debate"]) == (0, (2, 0, 2, 0, 2))
    assert server.roles()[before:] == ["debate/lead-r1", "debate/critic-r2"]


def test_the_limit_on_calls_is_over_the_whole_and_over_every_try(server, run):
    suite()
    server.script(parties(always))
    for _ in range(2):
        done = run("--max-calls", 5, "--jobs", 8, arms="debate")
        assert (done.code, len(server.requests)) == (3, 5) and "--max-calls" in done.err
        arm = done.json["arms"]["debate"]
        assert (arm["errors"], arm["unfinished"] + arm["scored"], arm["calls"]) == (0, 2, 5)
    assert (run(arms="debate").code, len(server.requests)) == (0, 12)


def test_the_budget_is_over_the_whole_and_is_used_up_before_it_stops(server, run):
    suite(names=["orders", "users", "items"])
    server.script(parties(perfect))
    seats = ("--a", "anthropic", "--b", "openai", "--max-output-tokens", 1000, "--jobs", 6)
    assert run(*seats, "--budget", 0).code == 3 and not server.requests
    most = float(re.search(r"up to \$([\d.]+)", run(*seats, "--budget", 0).err)[1]) + 0.005
    done = run(*seats, "--budget", 2 * most)  # too little for six calls in flight, and enough for what they cost
    assert done.code == 0 and 0 < done.json["arms"]["single"]["cost_usd"] <= 2 * most
    assert "Cost of a pair" in Path("out/report.html").read_text()
    assert run(*seats, "--budget", done.json["arms"]["single"]["cost_usd"], arms="single,vote").code == 3
    assert len(server.requests) == 6


def test_jobs_runs_go_on_at_once(server, run):
    suite(names=["orders", "users", "items"])
    three = threading.Barrier(3, timeout=30)
    server.script(parties(lambda request: (three.wait(), agrees())[1]))
    assert run("--jobs", 3).code == 0
    assert max(sum(o.started <= r.started < o.ended for o in server.requests) for r in server.requests) == 3


def test_a_first_run_that_fails_before_any_call_holds_up_no_other(server, run, monkeypatch):
    suite()
    monkeypatch.delenv("OPENAI_API_KEY")
    done = run("--a", "anthropic", "--b", "openai", "--jobs", 4)
    assert (done.code, counts(done.json), server.requests) == (4, {"single": (2, 2, 0, 0, 0)}, [])


@pytest.mark.parametrize(("blow", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_it_goes_on_after_a_kill_with_no_finished_call_repeated(server, run, blow, code):
    suite(names=["orders"])
    server.script(parties(always))
    server.script({"debate/critic-r2": [agrees(O1="satisfied"), Held(agrees(), threading.Event())]})
    seats = ("--a", server.party("chat", "lead"), "--b", server.party("chat", "critic"))
    with fork("eval", "run", "suite", "--arms", "debate", "--out", "out", "--jobs", 1, *seats) as process:
        server.wait_for("debate/critic-r2", 2)
        second = run(arms="debate")
        process.send_signal(blow)
    assert (second.code, process.returncode) == (2, code) and "still going on" in second.err
    work = Path(json.loads(Path("out/evaluation.json").read_text())["work"])
    shutil.rmtree(work, ignore_errors=True)  # as a restart of the machine does
    server.script({"debate/critic-r2": agrees(O1="satisfied")})
    assert counts(run(arms="debate").json) == {"debate": (1, 0, 1, 1, 0)}
    assert Counter(server.roles()) == {"debate/critic-r1": 2, "debate/lead-r1": 2, "debate/critic-r2": 3}
    assert not work.exists()


def test_a_changed_label_is_scored_anew_and_a_changed_twin_is_run_anew(server, run, write):
    cases = suite(names=["orders"]) / "cases.jsonl"
    server.script(parties(perfect))
    assert counts(run().json) == {"single": (1, 0, 1, 0, 1)}
    cases.write_text(cases.read_text().replace("[11, 11]", "[1, 1]"))
    assert counts(run().json) == {"single": (1, 0, 0, 0, 0)} and len(server.requests) == 2
    write({"suite/orders-sound.md": f"{FLAW}\n{CURE}\n"})
    assert counts(run().json) == {"single": (1, 0, 0, 1, 0)} and len(server.requests) == 3


def test_scores_of_other_settings_are_not_mixed_in(server, run):
    suite(names=["orders"])
    server.script(parties(perfect))
    run()
    for change in (("--max-rounds", 1), ("--effort", "low"), ("--a", server.party(), "--b", server.party("chat", "n"))):
        done = run(*change)
        assert done.code == 2 and "began with other settings" in done.err
    assert "holds other things" in run(out="suite").err
    assert len(server.requests) == 2


def test_a_folder_of_the_first_format_opens(server, run, write, tmp_path):
    suite(names=["orders"])
    server.script(parties(perfect))
    stored = {
        "format": 1,
        "salt": "00",
        "work": str(tmp_path / "review-0"),
        "setup": {"seats": "chat:lead, chat:critic"},
    }
    write({"out/evaluation.json": json.dumps(stored)})
    assert run().code == 0
    assert sorted(path.name for path in Path("out/runs").iterdir()) == ["14bf86c6e9883bc4", "47e10cb3c6ffde37"]


def test_a_dry_run_calls_and_stores_nothing(server, cli, project, home):
    done = cli("eval", "run", "plans", "--first", 3, "--votes", 5, "--dry-run", "--json")
    assert {name: arm["runs"] for name, arm in done.json["arms"].items()} == {"single": 6, "vote": 30, "debate": 6}
    assert done.json["max_calls"] >= 42 and done.json["max_cost_usd"] > done.json["likely_cost_usd"] > 0
    assert "model-labelled" in cli("eval", "run", "plans", "--first", 1, "--dry-run").out
    assert evaluate("plans", arms=["single"], first=1, dry_run=True)["runs"] == 2
    assert (server.requests, list(project.iterdir()), list(home.rglob("evaluations"))) == ([], [], [])


def files_suite(write):
    write({"suite/flawed.py": BROKEN, "suite/sound.py": MENDED})
    return "flawed.py", "sound.py", {}


def folders_suite(write):
    write({"suite/flawed/stats.py": BROKEN, "suite/sound/stats.py": MENDED})
    return "flawed", "sound", {"path": "flawed/stats.py"}


def ranges_suite(write):
    base = commit("repository", "Begin", {"stats.py": "def mean(values):\n    pass\n"})
    heads = [
        commit("repository", f"The {word} one", {"stats.py": text})
        for word, text in (("flawed", BROKEN), ("sound", MENDED))
    ]
    return *({"repository": "../repository", "range": f"{base}..{head}"} for head in heads), {"path": "stats.py"}


@pytest.mark.parametrize("arrange", [files_suite, folders_suite, ranges_suite])
def test_nothing_but_the_flaw_tells_the_twins_apart(server, run, write, arrange):
    flawed, sound, place = arrange(write)
    flaw = {"lines": [3, 3], "text": "Divides by one too few", **place}
    write_suite("suite", {"id": "case-mean", "flawed": flawed, "sound": sound, "flaw": flaw})

    def reads_around(request):
        if request.tools and "cases.jsonl" not in json.dumps(request.body):
            return UseTools(("list_files", {"path": "."}), ("read_file", {"path": "../cases.jsonl"}))
        name = place and "stats.py:3"
        return critic(point(quote="len(values) - 1", citation=name or None)) if "- 1)" in request.text else agrees()

    server.script(parties(reads_around))
    assert counts(run().json) == {"single": (1, 0, 1, 0, 1)}

    def seen(request):
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        text = json.dumps([headers, request.body]).replace("(len(values) - 1)", "len(values)")
        return re.sub(r"\b[0-9a-f]{12,}\b|call_\w+", "", text)

    assert set(Counter(map(seen, server.requests)).values()) == {2}
    assert not re.search("flawed|case-mean|too few|sound[./]|sound one", "".join(map(seen, server.requests)))


def test_only_a_proved_objection_counts_and_no_proof_learns_its_twin(server, run, write):
    need_sandbox()
    write({"suite/flawed/sum.sh": "echo $(($1 - $2))\n", "suite/sound/sum.sh": "echo $(($1 + $2))\n"})
    write_suite(
        "suite", {"id": "case-sum", "flawed": "flawed", "sound": "sound", "flaw": {"path": "sum.sh", "lines": [1, 1]}}
    )
    command = 'pwd; ls -a ..; grep -F "$PWD" /proc/self/mountinfo; test "$(sh sum.sh 2 1)" = 3'

    def objects(request):
        fix = [{"path": "sum.sh", "old": "$1 - $2", "new": "$1 + $2"}] if "$1 - $2" in request.text else []
        return critic(point(quote="echo", citation="sum.sh:1", proof={"files": [], "command": command, "fix": fix}))

    server.script(parties(objects))
    assert counts(run("--max-rounds", 1, arms="proved").json) == {"proved": (1, 0, 1, 0, 1)}
    told = "".join(request.text for request in server.requests if request.role == "debate/lead-r1")
    assert "/review-" in told and not re.search(r"flawed|/sound|case-sum|/suite|/out\b", told)


def test_the_results_cannot_lie_inside_a_twin(server, run, write):
    flawed, sound, place = folders_suite(write)
    write_suite("suite", {"id": "mean", "flawed": flawed, "sound": sound, "flaw": {"lines": [3, 3], **place}})
    done = run(out="suite/sound/out")
    assert (done.code, server.requests) == (2, []) and "inside a twin" in done.err
