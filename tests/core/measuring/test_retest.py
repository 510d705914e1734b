"""`retest` and the SQL script, which both keep a finding as a check."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from tests.support import inferences, lifts, loops
from tests.support.loops import TRT1_LOWERS, one_round
from tests.support.stored_runs import STORED, StoredRun
from tests.support.workers import work_in_process


@pytest.fixture(autouse=True)
def quick_workers(monkeypatch):
    work_in_process(monkeypatch)


@pytest.fixture
def loop(server, cli):
    def run(tests, corpus, *arguments, **script):
        server.script(one_round(*tests) | script)
        return cli("loop", "It is so", "--corpus", corpus, *arguments, "--json").json

    return run


def numbers_of(script):
    with duckdb.connect() as connection:
        results = [(connection.execute(one).fetchall(), one.type.name) for one in duckdb.extract_statements(script)]
    return [rows[0][0] for rows, kind in results if kind == "SELECT"]


def test_retest_exits_0_only_if_every_verdict_is_the_same(loop, cli, server, project, monkeypatch):
    old = loop(TRT1_LOWERS, loops.plants(project / "plants.csv"))["details"]["scorecard"]
    calls = len(server.requests)
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    (project / "plants.csv").rename("moved.csv")
    same = cli("retest", "last", "--corpus", "moved.csv", "--json")
    assert (same.code, same.json["same"]) == (0, True)
    for key in ("id", "value", "recomputed", "interval", "verdict"):
        assert [row[key] for row in same.json["scorecard"]] == [row[key] for row in old]

    more = cli("retest", "last", "--corpus", loops.plants(project / "more.csv", 10))
    assert (more.code, more.out.splitlines()[0]) == (1, "2 of 3 verdicts changed on more.csv.")
    assert more.out.splitlines()[3].split()[4::5] == ["-0.371", "-0.371"]
    assert cli("retest", "last", "--corpus", "moved.csv", "--sampling", "census").code == 1

    (project / "other.csv").write_text("mass,arm\n1,ctrl\n")
    other = cli("retest", "last", "--corpus", "other.csv", "--json")
    assert (other.code, {row["verdict"] for row in other.json["scorecard"]}) == (1, {"unverified"})
    assert '"weight" not found' in other.json["scorecard"][0]["error"]
    for arguments in ([], ["--corpus", "absent.csv"], ["--corpus", "moved.csv", "--sampling", "cluster:plot"]):
        assert cli("retest", "last", *arguments).code == 2
    assert len(server.requests) == calls


def test_a_run_without_measures_has_nothing_to_retest_or_export(server, cli, project):
    server.script({"infer/hypotheses-*": inferences.hypotheses("A.", "B."), "*": inferences.experiment(None, H1="> 0")})
    cli("infer", "It fails")
    for command in (
        ["retest", "last", "--corpus", loops.plants(project / "a.csv")],
        ["export", "last", "--format", "sql"],
    ):
        done = cli(*command)
        assert (done.code, "no measure" in done.err) == (2, True)


@pytest.mark.parametrize("arrange", [inferences.arrange, lifts.arrange])
def test_experiments_are_kept_too(server, cli, project, arrange):
    arguments = arrange(server, project)
    cli(*arguments)
    done = cli("retest", "last", "--corpus", arguments[arguments.index("--corpus") + 1], "--json")
    values = [row["old"]["value"] for row in done.json["scorecard"]]
    assert (done.code, bool(values)) == (0, True)
    script = cli("export", "last", "--format", "sql").out
    assert (numbers_of(script), "INSERT" in script) == (pytest.approx(values), False)


@pytest.mark.parametrize(
    "source", [path for path in STORED if path.match("release-1/loop*")], ids=lambda path: path.name
)
def test_a_run_of_the_first_release_keeps_its_verdicts_and_is_retested_by_todays_rules(
    source, project, home, server, cli
):
    run = StoredRun(source, project, home, server)
    run.restore_whole()
    stored = run.stretches[-1]["result"]
    command = run.stretches[0]["command"]
    corpus = command[command.index("--holdout" if "--holdout" in command else "--corpus") + 1]
    done = cli("retest", run.id, "--corpus", corpus, "--json")
    last = [row for row in stored["details"]["scorecard"] if row["round"] == stored["rounds"]]
    rows = done.json["scorecard"]
    assert [(row["old"]["verdict"], row["value"]) for row in rows] == [(row["verdict"], row["value"]) for row in last]
    assert all(row["sampling"] == "rows" and (row["interval"] or row["no_interval"]) for row in rows)
    assert cli("retest", run.id, "--corpus", corpus, "--sampling", "census").code == 0
    assert last[0]["value"] in [
        pytest.approx(number) for number in numbers_of(cli("export", run.id, "--format=sql").out)
    ]


@pytest.mark.parametrize(
    ("name", "content", "embedded"),
    [
        ("it's [1].csv", "x,the kind\n1.5,a\nNA,b\n4,it's\n", False),
        ("a.jsonl", '{"x": 1.5, "the kind": "a"}\n{"the kind": "b"}\n{"x": 4, "the kind": "it\'s"}\n', False),
        ("a.csv", 'x;the kind\n1,5;a\n;"b\n\x1b"\n4,0;it\'s\n', True),
    ],
)
def test_plain_duckdb_runs_the_script_to_the_same_numbers(loop, cli, project, monkeypatch, name, content, embedded):
    (project / "data").mkdir()
    (project / "data" / name).write_text(content)
    queries = (
        "SELECT avg(x) FROM records; -- done",
        'SELECT sum(length("the kind")) FROM records',
        "SELECT max(x) FROM records",
    )
    tests = [(query, "> 0", "< 0") for query in queries]
    recompute = loops.findings(*queries)
    recompute["findings"][2]["measure"] = {"language": "python", "code": "rows = sql('FROM records')\nrows[2]['x']"}
    result = loop(tests, "data", "--sampling=census", **{"loop/recompute-*": recompute})
    first, second, third = (row["value"] for row in result["details"]["scorecard"])
    script = cli("export", "last", "--format", "sql").out
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(project.parent)
        assert numbers_of(script) == [2.75, first, second, second, third]
    assert ("INSERT" in script, "-- rows[2]['x']" in script, "\x1b" in script) == (embedded, True, False)

    (project / "data" / name).write_text(content.replace("4", "5"))
    assert "WARNING: changed since the run" in cli("export", "last", "--format", "sql").out
    (project / "data" / name).unlink()
    assert "WARNING: the data cannot be read" in cli("export", "last", "--format", "sql").out


def test_nothing_in_a_script_is_a_command_to_duckdbs_shell(server, cli, project):
    def command(name):
        return f"\n.shell touch {name}\n"

    (project / "t.csv").write_text(f'v,"w;{command("column")}"\n1,"a;{command("cell")}"\n3,b\n')
    [table] = cli("profile", "t.csv", "--json").json["tables"]
    queries = [
        f"select avg(v) from records /* /* */ ;{command('comment')}*/",
        f'SELECT sum(v + length($${command("text")};$$)) AS "x;{command("alias")}" FROM records -- it\'s',
        f'SELECT max(length("{table["columns"][1]["name"]}")) FROM records',
        f"SELECT nothing;{command('failed')}",
    ]
    script = one_round(*((query, "> 0", "< 0", {"quantity": f"q;{command('quantity')}"}) for query in queries))
    script["loop/recompute-*"] = loops.findings(*queries)
    script["loop/recompute-*"]["findings"][3]["measure"] = {"language": "python", "code": f"1{command('python')}"}
    server.script(script)
    arguments = ["--corpus", "t.csv", "--sampling=census", "--max-rounds=1", "--json"]
    values = [row["value"] for row in cli("loop", f"c;{command('title')}", *arguments).json["details"]["scorecard"]]
    exported = cli("export", "last", "--format", "sql").out
    shell = [Path(sys.executable).with_name("duckdb"), "-jsonlines"]
    ran = subprocess.run(shell, input=exported, capture_output=True, text=True, check=True)
    numbers = [float(number) for line in ran.stdout.splitlines() for number in json.loads(line).values()]
    assert numbers == [value for value in values[:3] for _ in ("measure", "recompute")]
    assert {path.suffix for path in project.iterdir()} == {".csv"}
    assert "touch comment" not in exported
