"""Intervals, the order of conditions and numbers, what the theorist may read, and commands as measures."""

import pytest

from tests.support import loops
from tests.support.inferences import experiment, hypotheses, review
from tests.support.loops import difference, sql
from tests.support.sandboxes import need_sandbox
from tests.support.server import UseTools

NOISE, CLEAR = difference("trt1", "ctrl"), difference("trt2", "trt1")


@pytest.fixture
def infer(server, project, cli):
    loops.plants(project / "plants.csv")

    def run(*arguments, **script):
        replies = {"hypotheses": hypotheses("The first.", "The second."), "review": review()}
        server.script({f"infer/{role.replace('_', '-')}*": reply for role, reply in (replies | script).items()})
        return cli("infer", "The plants are light", *(arguments or ("--corpus", "plants.csv")), "--json")

    return run


def texts(server, role):
    return [request.text for request in server.requests if request.role == f"infer/{role}"]


def test_an_uncertain_number_eliminates_nothing(infer):
    done = infer("--corpus", "plants.csv", "--max-rounds=1", experiment=experiment(NOISE, H1="< 0", H2=">= 0"))
    [found] = done.json["details"]["experiments"]
    assert (done.code, [entry["status"] for entry in done.json["ledger"]]) == (1, ["open", "open"])
    assert [one["result"] for one in found["expectations"]] == ["uncertain", "uncertain"]
    assert found["interval"][0] < 0 < found["interval"][1]
    assert f"Roughly {found['rows_needed']} rows would decide one; there are 30." in done.json["headline"]


def test_new_conditions_for_a_known_number_are_exploratory(infer, server):
    designs = {
        "experiment_r1": experiment(CLEAR, H1="> 0.8", H2="< 0.8"),
        "experiment_r2": experiment(CLEAR, H1="> 0", H2="< 0"),
    }
    result = infer(**designs).json
    assert [one["exploratory"] for one in result["details"]["experiments"]] == [False, True]
    assert (result["outcome"], "exploratory result" in result["headline"]) == ("cause_found", True)
    assert "H1 uncertain, H2 uncertain" in texts(server, "experiment-r2")[0]
    assert "known from round 1" in texts(server, "review-r2")[0]


def test_an_exact_experiment_decides_and_says_of_which_rows(infer):
    result = infer(experiment=experiment("SELECT max(weight) FROM records", H1="> 6", H2="< 6") | {"exact": True}).json
    assert (result["outcome"], result["details"]["experiments"][0]["interval"]) == ("cause_found", None)
    assert "describe only these rows" in result["headline"]


def test_the_experimenter_sees_rows_and_no_aggregate(infer, server):
    total = "sum(row['weight'] for row in sql('FROM records'))"
    tries = [
        sql("SELECT weight * 1001 FROM records WHERE arm = 'trt2'"),
        sql("SELECT sum(weight) FROM records"),
        sql("SELECT (SELECT sum(weight) FROM records) FROM records"),
        sql("SELECT sum(weight) OVER () FROM records"),
        sql("SUMMARIZE records"),
        sql("SELECT error(sum(weight)::VARCHAR) FROM records"),
        sql("SELECT sum(height) FROM records"),
        {"language": "python", "code": f"print({total})"},
        {"language": "python", "code": f"raise ValueError({total})"},
    ]
    uses = UseTools(*(("measure", one) for one in tries))
    result = infer(experiment=[uses, experiment(CLEAR, H1="> 0", H2="< 0")]).json
    seen = texts(server, "experiment-r1")[1]
    assert [part in seen for part in ("6316.3", "152.1", "5.07", '"height" not found')] == [True, False, False, True]
    assert seen.count("withheld until") == 6
    assert (result["outcome"], result["details"]["experiments"][0]["exploratory"]) == ("cause_found", False)


def test_the_theorist_and_the_reviewer_read_and_search_the_log(infer, server, project):
    (project / "app.log").write_text("ok\n" * 50 + "ERROR @deep\n" + "ok\n" * 50 + "@last\n" * 2)
    search = UseTools(("search", {"pattern": "error", "path": "."}))
    read = UseTools(("read_file", {"path": "app.log", "start_line": 103}))
    design = experiment("SELECT count(*) FROM lines WHERE text LIKE 'ERROR%'", H1="> 0", H2="<= 0")
    done = infer(
        "--corpus", "app.log", hypotheses=[search, hypotheses("A.", "B.")], experiment=design, review=[read, review()]
    )
    assert (done.code, done.json["details"]["experiments"][0]["sampling"]) == (0, "rows")
    assert "app.log:51: ERROR @deep" in texts(server, "hypotheses-r1")[1]
    assert "103: @last" in texts(server, "review-r1")[1]


def test_twelve_failures_against_five_in_a_log_eliminate_nothing(infer, project):
    lines = [
        f"web-{n % 2} status={500 if (n % 2 and n % 84 == 1 and n < 1_000) or n % 400 == 0 else 200}\n"
        for n in range(2_000)
    ]
    (project / "app.log").write_text("".join(lines))
    failures = "count(*) FILTER (text LIKE 'web-{} status=500')"
    design = experiment(f"SELECT {failures.format(1)} - {failures.format(0)} FROM lines", H1="<= 0", H2="> 0")
    result = infer("--corpus", "app.log", "--max-rounds=1", experiment=design).json
    [found] = result["details"]["experiments"]
    assert (found["value"], found["sampling"]) == (12 - 5, "rows")
    assert [entry["status"] for entry in result["ledger"]] == ["open", "open"]


def test_equality_is_sent_back_unless_the_number_is_exact(infer, server):
    designs = [experiment(CLEAR, H1="> 0", H2="== 0"), experiment(CLEAR, H1="> 0", H2="<= 0")]
    assert infer(experiment=designs).code == 0
    assert "only an exact number may use == or !=" in texts(server, "experiment-r1")[1]


def shell(command):
    return experiment(None, H1="> 0", H2="== 0") | {"measure": {"language": "shell", "code": command}}


def test_a_command_reproduces_a_fault_on_a_copy(infer, server, project):
    need_sandbox()
    (project / "save.sh").write_text("touch saved; echo @trace; exit 3\n")
    done = infer("--prove", "--file", "save.sh", experiment=[shell("echo @words"), shell("sh save.sh; echo $?")])
    assert (done.code, done.json["details"]["experiments"][0]["value"]) == (0, 3)
    assert "is not a number" in texts(server, "experiment-r1")[1]
    assert "It printed:\n@trace" in texts(server, "review-r1")[0]
    assert not (project / "saved").exists()


def test_without_prove_no_command_is_offered_or_run(infer, server, project):
    result = infer("--corpus", "plants.csv", "--max-rounds=1", experiment=shell(f"touch {project}/ran; echo 1")).json
    assert "without --prove" in result["details"]["experiments"][0]["error"]
    assert "shell" not in str(server.requests[1].body)
    assert not (project / "ran").exists()
