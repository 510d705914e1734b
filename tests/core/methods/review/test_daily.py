"""`review`, `dismiss`, `reopen` and `object`: the daily cycle, with no sandbox."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import disputatio
from disputatio.core.review import project_file
from disputatio.core.review.follow_up.dismissals import decisions, dismissals_path
from tests.support.debates import agrees, answer_all, critic, edit, entries, lead, point, rule_all
from tests.support.product import events_of
from tests.support.repositories import commit, git

SMALLEST = point("It gives the smallest value.", quote="sorted(values)[0]", citation="app.py", title="top is the least")
MEND = edit("[0]", "[-1]", "app.py") | {"objection": "O1"}
FOUND = {"critic-r1": critic(SMALLEST), "lead-r1": lead(MEND, O1="concede")}
CLEAN = {"critic-r1": agrees()}
SAMPLES = Path(__file__).parents[3] / "samples"


def change(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_it_reviews_the_branch_with_its_uncommitted_work_and_says_so_first(review, server, write):
    write({"new.py": "FRESH = 1\n"})
    result = review(CLEAN)
    assert (result["method"], result["title"], result["exit_code"]) == ("debate", "topic against main", 0)
    assert all(words in server.requests[0].text for words in ("+FRESH = 1", "+    return sorted", " def top(values):"))
    assert "Reviewing topic since it left main" in result["err"]


def test_no_change_is_nothing_to_review(review):
    git("switch", "main")
    assert [review({})[key] for key in ("outcome", "exit_code", "calls")] == ["nothing_to_review", 0, []]


def test_a_low_finding_is_tolerated_unless_told_otherwise(review):
    typo = FOUND | {"critic-r1": critic(SMALLEST | {"severity": "low"})}
    assert [review(typo, "--fresh", *flags)["exit_code"] for flags in ((), ("--tolerate", "none"))] == [0, 1]


def test_the_whole_cycle(review, cli):
    first = review(FOUND)
    assert (first["calls"], first["headline"].split(".")[0]) == (["critic-r1", "lead-r1"], "1 to fix")
    assert entries(first, "title")["O1"] == "top is the least"
    assert review({})["calls"] == []
    assert cli("apply", "last").code == 0
    assert "fix applied" in cli("show", "last").out
    second = review({"critic-r1": agrees(O1="satisfied")})
    assert (second["outcome"], entries(second, "status")) == ("agreement", {"O1": "resolved"})


def test_a_file_that_the_critic_has_seen_is_not_shown_again(review, server):
    first = review(CLEAN)
    change("util.py", "2", "3")
    second = review(CLEAN)
    assert ("LIMIT = 3" in server.requests[0].text, "sorted(" in server.requests[0].text) == (True, False)
    assert {file["path"]: file.get("run") for file in second["details"]["coverage"]} == {
        "app.py": first["run"],
        "util.py": None,
    }
    for flags in (("--charge", "Speed."), ("--b", "openai:other"), ("--fresh",)):
        review(CLEAN, *flags)
        assert "sorted(" in server.requests[0].text


def test_a_reverted_file_counts_as_changed(review, server):
    review(CLEAN)
    git("checkout", "main", "util.py")
    assert review(CLEAN)["calls"] == ["critic-r1"]
    assert "-LIMIT = 2\n+LIMIT = 1" in server.requests[0].text


def test_it_follows_an_amend_and_a_rebase_but_not_a_merge_or_another_branch(review, write):
    first = review(FOUND)
    git("commit", "--amend", "-m", "Reworded")
    git("switch", "main")
    write({"other.py": "X = 1\n"})
    commit()
    git("switch", "-c", "other")
    write({"more.py": "Y = 1\n"})
    assert review(CLEAN)["ledger"] == []
    Path("more.py").unlink()
    git("switch", "topic")
    git("rebase", "main")
    again = review({"critic-r1": critic(O1="maintain")})
    assert (again["details"]["since"], again["exit_code"]) == (first["run"], 1)
    git("switch", "main")
    git("merge", "topic")
    git("switch", "topic")
    write({"util.py": "LIMIT = 9\n"})
    assert review(CLEAN)["details"]["since"] is None


@pytest.mark.parametrize("between", [("review", "--no-prove", "util.py"), ("debate", "--diff", "main", "util.py")])
def test_a_finding_survives_a_narrower_run(review, between):
    review(FOUND)
    review({"critic-r1": agrees(O1="withdraw") if between[0] == "review" else agrees()}, command=between)
    result = review({"critic-r1": critic()})
    assert (entries(result, "status"), result["exit_code"]) == ({"O1": "conceded"}, 1)


@pytest.mark.parametrize(
    ("quote", "status"), [(None, "conceded"), ("sorted(values)", "conceded"), ("Never", "resolved")]
)
def test_a_defect_on_unchanged_lines_needs_a_quote_of_what_changed(review, write, quote, status):
    review(FOUND)
    write({"notes.md": "Never pass a list.\n"})
    satisfied = agrees(O1="satisfied")
    satisfied["responses"][0]["quote"] = quote
    assert entries(review({"critic-r1": satisfied}), "status") == {"O1": status}


def test_a_dismissal_is_journalled_and_changes_no_outcome_but_the_next(review, cli):
    first = review(FOUND)
    assert cli("dismiss", "last", "o1", "--why", "It is meant.").code == 0
    shown = cli("show", "last", "--json").json
    assert (shown["outcome"], entries(shown, "status")) == ("dispute_remains", {"O1": "dismissed"})
    assert [e["act"]["front"] for e in events_of(first) if e["type"] == "act_received"] == ["command"]
    assert "1 dismissed (O1)" in cli("export", "last", "--format", "comment").out
    assert [review({})[key] for key in ("exit_code", "calls")] == [0, []]


def test_a_dismissal_holds_on_another_branch_for_its_own_point_alone(review, cli, server):
    review(FOUND)
    cli("dismiss", "last", "O1", "--why", "It is meant.")
    git("switch", "-c", "copy")
    for repeat in (SMALLEST, SMALLEST | {"text": "In other words.", "repeats": "D1"}):
        result = review({"critic-r1": critic(repeat)}, "--fresh")
        assert (result["calls"], result["exit_code"], result["details"]["passed_over"]) == (["critic-r1"], 0, 1)
        assert "It is meant." in server.requests[0].text
    other = review(FOUND | {"critic-r1": critic(SMALLEST | {"text": "It is slow."})}, "--fresh")
    assert other["exit_code"] == 1
    change("app.py", "[0]", "[0]  # least")
    assert review(FOUND, "--fresh")["exit_code"] == 1


def test_a_dismissal_with_no_quote_holds_on_its_branch_only(review, cli):
    vague = {"critic-r1": critic(point("It lacks tests.")), "lead-r1": lead(O1="concede")}
    review(vague)
    cli("dismiss", "last", "O1", "--why", "They come later.")
    assert review(vague, "--fresh")["exit_code"] == 0
    git("switch", "-c", "copy")
    assert review(vague)["exit_code"] == 1


def test_reopen_takes_it_back_everywhere(review, cli):
    first = review(FOUND)
    cli("dismiss", "last", "O1", "--why", "It is meant.", "--share")
    review({"critic-r1": agrees()})
    assert cli("reopen", first["run"], "O1").code == 0
    assert "dismissed" not in Path(".disputatio.toml").read_text()
    result = review({"critic-r1": answer_all("maintain"), "lead-r1": rule_all("concede")})
    assert (entries(result, "status"), result["exit_code"]) == ({"O1": "conceded"}, 1)


def test_only_a_dismissal_that_is_shared_at_the_base_binds(review, cli):
    review(FOUND)
    cli("dismiss", "last", "O1", "--why", 'It is "meant".\n[review]', "--share")
    shared = Path(".disputatio.toml").read_text()
    assert tomllib.loads(shared)["dismissed"][0]["why"] == 'It is "meant".\n[review]'
    commit()
    assert review(FOUND, "--binding", "--fresh")["exit_code"] == 1
    git("switch", "main")
    Path(".disputatio.toml").write_text(shared)
    commit()
    git("switch", "topic")
    git("rebase", "main")
    assert [review(FOUND, "--binding", "--fresh")[key] for key in ("exit_code", "calls")] == [
        0,
        ["exploration", "critic-r1"],
    ]


def test_a_waiting_run_takes_decisions_and_keeps_them_when_it_goes_on(review, cli, server):
    two = critic(SMALLEST, point("The limit doubles.", quote="LIMIT = 2"))
    review({"critic-r1": two, "lead-*": rule_all("concede")}, "--max-calls", 1)
    assert cli("dismiss", "last", "O2", "--why", "Fine.").code == 0
    assert cli("object", "last", "Empty lists fail.", "--at", "app.py:2", "--json").json["ids"] == ["O3"]
    result = cli("resume", "last", "--answer", "continue", "--json").json
    assert entries(result, "status") == {"O1": "conceded", "O2": "dismissed", "O3": "conceded"}


def test_your_own_objection_goes_to_both_parties_in_the_next_review(review, cli, server):
    review(CLEAN)
    raised = disputatio.object("last", "An empty list divides by zero.", at="app.py:2")
    assert raised["ledger"][0]["quote"] == "return sum(values) / len(values)"
    result = review({"critic-r1": critic(), "lead-r1": lead(O1="concede")})
    assert (result["calls"], entries(result, "origin", "line")) == (["critic-r1", "lead-r1"], {"O1": ("moderator", 2)})


def test_a_gate_does_not_reopen_an_objection_of_your_own_that_you_gave_up(review, cli):
    review(CLEAN)
    disputatio.object("last", "An empty list divides by zero.", at="app.py:2")
    disputatio.dismiss("last", ["O1"], why="I was wrong.")
    result = review(CLEAN | {"exploration": {"notes": "None.", "paths": []}}, "--binding")
    assert (entries(result, "status"), result["exit_code"]) == ({"O1": "dismissed"}, 0)


def test_if_both_parties_doubt_your_objection_it_comes_back_to_you_at_once(review, cli):
    review(CLEAN)
    disputatio.object("last", "An empty list divides by zero.", at="app.py:2")
    result = review({"critic-r1": critic(verdict="AGREEMENT", O1="withdraw"), "lead-r1": lead(O1="rebut")})
    assert result["calls"] == ["critic-r1", "lead-r1"] and "1 for you to decide" in result["headline"]
    assert "**The critic doubts it**: Why I withdraw O1." in cli("show", "last").out


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (("dismiss", "last", "O1", "O9", "--why", "No."), "has: O1"),
        (("dismiss", "last", "O1", "--why", " "), "--why"),
        (("reopen", "last", "O1"), "Only a dismissed"),
        (("object", "last", "Bad.", "--at", "app.py:99"), "no line 99"),
        (("object", "last", "Bad.", "--at", "gone.py:1"), "gone.py"),
        (("object", "last", "Bad.", "--at", "app.py"), "PATH:LINE"),
        (("review", "--base", "nowhere"), "nowhere"),
    ],
)
def test_a_bad_id_or_place_changes_nothing(review, cli, home, command, words):
    review(FOUND)
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    done = cli(*command)
    assert (done.code, words in done.err) == (2, True), done.err
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


def at_the_base(text):
    git("switch", "main")
    Path(".disputatio.toml").write_text(text)
    commit()
    git("switch", "topic")
    git("rebase", "main")


def test_the_project_file_is_read_at_the_base_and_flags_beat_it(review, server, cli):
    at_the_base('[review]\ntolerate = "high"\nexclude = ["util.py"]\ncharge = "Mind lost writes."\n')
    assert review(FOUND, "--binding")["outcome"] == "accepted"
    assert "Mind lost writes." in server.requests[0].text and "LIMIT" not in server.requests[0].text
    assert cli("verify", "last").code == 0
    assert review(FOUND, "--fresh", "--tolerate", "low")["exit_code"] == 1
    Path(".disputatio.toml").write_text('[review]\nexclude = ["*"]\n')
    loosened = review(FOUND, "--fresh")
    assert "passed over" in loosened["warnings"][0] and loosened["calls"]


def test_what_init_wrote_counts_in_an_advisory_review_until_it_is_edited(review, project):
    project_file.write_review_keys(project, {"tolerate": "high"})
    assert review(FOUND)["exit_code"] == 0
    change(".disputatio.toml", "high", "critical")
    assert review(FOUND, "--fresh")["exit_code"] == 1


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('[review]\ntolerate = "low"\nb = "openai"\n', 3),
        ('[review]\n\n[sandbox]\nread = ["/"]\n', 3),
        ('[review]\n# check = 1\ncheck = "pytest"\n', 3),
        ('[[dismissed]]\ntext = "A."\n\n[[dismissed]]\ntext = 4\n', 5),
        ("[review]\ntolerate = low\n", 2),
    ],
)
def test_a_bad_project_file_names_its_line_and_calls_nothing(branch, cli, server, text, line):
    at_the_base(text)
    done = cli("review")
    assert (done.code, f"line {line}" in done.err, server.requests) == (2, True, []), done.err


def test_stored_dismissals_and_project_files_of_format_1_are_read(review, project, server):
    at_the_base((SAMPLES / "project-file-1.toml").read_text())
    dismissals_path(project).parent.mkdir(parents=True)
    shutil.copy(SAMPLES / "dismissals-1.json", dismissals_path(project))
    assert [d.model_dump() for d in decisions(project).values()] == json.loads(dismissals_path(project).read_text())[
        "decisions"
    ]
    result = review({"critic-r1": critic(SMALLEST, point("The limit doubles.", quote="LIMIT = 2"))})
    assert (entries(result, "status"), result["details"]["tolerate"]) == (
        {"O1": "dismissed", "O2": "dismissed"},
        "medium",
    )


def test_a_damaged_memory_is_reported_and_left_alone(review, cli, project):
    review(FOUND)
    dismissals_path(project).write_text("{")
    assert [cli(*command).code for command in (("dismiss", "last", "O1", "--why", "No."), ("review",))] == [2, 2]
    assert dismissals_path(project).read_text() == "{"


def test_it_follows_on_from_another_folder(review, monkeypatch, cli):
    review(FOUND)
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert entries(review({"critic-r1": critic()}), "path", "line") == {"O1": ("../app.py", 6)}
    assert cli("apply", "last").code == 0 and "[-1]" in Path("../app.py").read_text()


def test_last_is_of_this_worktree_and_apply_keeps_to_its_branch(review, cli, monkeypatch, tmp_path):
    first = review(FOUND)
    git("worktree", "add", "-b", "beside", tmp_path / "beside")
    with monkeypatch.context() as there:
        there.chdir(tmp_path / "beside")
        assert cli("show", "last").code == 2
        review(CLEAN)
    shown = cli("show", "last", "--json")
    assert (shown.json["run"], "on topic against main" in shown.err) == (first["run"], True)
    git("switch", "-c", "copy")
    assert [cli("apply", run).code for run in ("last", first["run"])] == [2, 0]


def test_an_export_never_replaces_a_file_of_the_run(review, cli):
    review(FOUND)
    before = Path("app.py").read_text()
    Path("link.md").symlink_to("app.py")
    assert [cli("export", "last", "--out", name).code for name in ("app.py", "link.md", "out.md", "out.md")] == [
        2,
        2,
        0,
        0,
    ]
    assert Path("app.py").read_text() == before
