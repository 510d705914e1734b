import json
import os
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from disputatio.core.engine.journal.store import Store
from disputatio.core.report import loading
from disputatio.core.review import stored_review
from disputatio.core.review.apply import apply
from disputatio.core.review.exports.comment import MAX_CHARS, comment
from disputatio.core.review.exports.github import github
from disputatio.core.review.exports.sarif import sarif
from disputatio.core.review.stored_review import Review
from disputatio.core.runs.export import FORMATS, export, export_bytes, format_of, formats_for
from tests.support import debates
from tests.support.debates import agrees, critic, lead, point
from tests.support.repositories import commit, git, start

FILLER = "".join(f"# note {number}\n" for number in range(10))
BASE = f"def pay(total):\n    check(total)\n    return total\n{FILLER}LIMIT = 5\n"
PAY = f"def pay(total):\n    return total * 2\n{FILLER}LIMIT = 5\n"
NOTES = "a\r\ncafé\r\nb".encode("cp1252")
HOSTILE = "<img src=x> ![a](b) @octocat {0}"


def edit(objection, old, new, path="pay.py"):
    return {"objection": objection, "path": path, "old": old, "new": new}


@pytest.fixture
def run(server, cli, project, write, monkeypatch):
    """A review, made in src/, with findings on an added line, a removed line, an unchanged line and nowhere."""
    start()
    write({"src/pay.py": BASE, "src/the café.txt": b"a\r\n"})
    commit()
    git("switch", "-c", "topic")
    write({"src/pay.py": PAY, "src/the café.txt": NOTES})
    commit()
    points = [
        point(f"It pays twice. {HOSTILE}", "medium", "total * 2", citation="pay.py:2"),
        point("The check is gone.", "critical", "check(total)", citation="pay.py:2"),
        point("The limit is too low.", "low", "LIMIT = 5", citation="pay.py:13"),
        point("A wrong word.", "low", "café", citation="the café.txt:2"),
        point("Nothing is logged.", "high", "log(total)", citation="pay.py:1"),
    ]
    edits = [edit("O1", " * 2", ""), edit("O2", "def pay(total):\n", "def pay(total):\n    check(total)\n")]
    edits += [edit("O3", "LIMIT = 5", "LIMIT = 50"), edit("O4", "café", "thé", "the café.txt")]
    rulings = dict.fromkeys(["O1", "O2", "O3", "O4"], "concede")
    server.script({"debate/critic-r1": critic(*points), "debate/lead-r1": lead(*edits, **rulings, O5="rebut")})
    monkeypatch.chdir("src")
    assert cli("debate", "--diff", "main...HEAD", "--max-rounds", 1, "--encoding", "cp1252").code == 1
    monkeypatch.chdir(project)
    return Store.of().find("last")


def with_data(run, **changes):
    """The review, with more keys in some of its entries."""
    view = loading.load(run)[1]
    for thread in view.ledger:
        data = {key: value for key, value in thread.entry.data.items() if key != "fix"}  # as format 2 has it
        thread.entry = thread.entry.model_copy(update={"data": data | changes.get(thread.entry.id, {})})
    return view


PROOF = {
    "status": "proved",
    "control": "fix",
    "command": "pytest tests/test_log.py",
    "files": [{"path": "tests/test_log.py", "content": "import pay\n"}],
    "fix": [{"path": "pay.py", "old": "def pay", "new": "@logged\ndef pay"}],
}


def test_the_exports_of_a_review(run, project):
    git("switch", "main")  # they are made against the head, whatever is checked out
    assert set(FORMATS) - set(formats_for(loading.load(run)[1])) == {"sql"}
    assert [format_of(Path(name)) for name in ("a.SARIF", "a.json", "a.diff", "a")] == ["sarif", "json", "patch", "md"]

    text = export(run, "comment")
    assert sorted(["O1", "O2", "O3", "O4", "O5"], key=lambda id: text.index(f"**{id}**")) == [
        "O2",
        "O5",
        "O1",
        "O3",
        "O4",
    ]
    assert "at `src/pay.py:2 (removed)`: The check is gone." in text
    assert "```diff\n@@ src/pay.py:2\n-    return total * 2\n+    return total\n```" in text

    review = json.loads(export(run, "github"))
    assert (review["commit_id"], review["event"]) == (git("rev-parse", "topic"), "COMMENT")
    assert [
        (c["path"], c["side"], c["line"], c["body"].partition("```suggestion\n")[2]) for c in review["comments"]
    ] == [
        ("src/pay.py", "LEFT", 2, ""),
        ("src/pay.py", "RIGHT", 1, "def pay(total):\n    check(total)\n```"),
        ("src/pay.py", "RIGHT", 2, "    return total\n```"),
        ("src/the café.txt", "RIGHT", 2, "thé\n```"),
    ]
    assert [id for id in ("O1", "O3", "O5") if f"**{id}**" in review["body"]] == ["O3", "O5"]

    results = json.loads(export(run, "sarif"))["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert [result["level"] for result in results] == ["error", "error", "warning", "note", "note"]
    assert [place["region"]["startLine"] for place in places] == [2, 1, 2, 13, 2]
    assert places[-1]["artifactLocation"]["uri"] == "src/the%20caf%C3%A9.txt"
    assert len({result["partialFingerprints"]["disputatio/v1"] for result in results}) == 5

    for shown in (text, export(run, "md"), review["comments"][2]["body"], results[2]["message"]["text"]):
        page = MarkdownIt().enable("table").render(shown)
        assert ("octocat" in page, "<img" in page, "<a " in page, "@octocat" in page) == (True, False, False, False)

    patch = export_bytes(run, "patch")
    git("switch", "topic")
    git("apply", input=patch)
    assert Path("src/pay.py").read_text() == BASE.replace("= 5", "= 50")
    assert Path("src/the café.txt").read_bytes() == "a\r\nthé\r\nb".encode("cp1252")


def test_proved_findings_come_first_and_what_cannot_go_together_is_named(run, project, monkeypatch):
    view = with_data(run, O5={"proof": PROOF}, O4={"edits": [{"path": "pay.py", "old": "LIMIT = 5", "new": "X = 1"}]})
    review = Review(view)
    text = comment(review)
    assert text.index("**O5**") < text.index("```sh\npytest tests/test_log.py\n```") < text.index("**O2**")
    assert "pytest tests/test_log.py" in sarif(review)["runs"][0]["results"][0]["message"]["text"]
    review.findings = [finding.model_copy(update={"text": "long " * 500}) for finding in review.findings] * 30
    assert "more findings did not fit" in github(review)["body"]
    assert MAX_CHARS - 3000 < len(comment(review)) < 65_536

    monkeypatch.setattr(stored_review, "load", lambda folder, masks: ([], view))
    assert export(run, "patch").startswith("# The fix for O4 is left out.")
    assert "overlaps" in apply(run, project, ["O3", "O4"]).text
    assert apply(run, project, ["O5"], with_proofs=True).files == ["pay.py", "tests/test_log.py"]
    assert Path("src/pay.py").read_text() == f"@logged\n{PAY}"
    assert Path("src/tests/test_log.py").read_text() == "import pay\n"
    for path in ("../../outside.py", "../.git/hooks/pre-commit", "pay.py", "out/a.py"):
        Path("src/out").is_symlink() or Path("src/out").symlink_to(project.parent)
        view = with_data(run, O1={"proof": PROOF | {"files": [{"path": path, "content": "x"}]}})
        assert not apply(run, project, ["O1"], with_proofs=True).ok
    assert Path("src/pay.py").read_text() == f"@logged\n{PAY}"


def test_apply_takes_all_of_the_chosen_fixes_or_none(run, cli, write):
    pay, notes = Path("src/pay.py"), Path("src/the café.txt")
    assert [cli("apply", "last", id).code for id in ("O9", "O5")] == [2, 2]
    assert (cli("apply", "last", "--check").code, pay.read_text()) == (0, PAY)
    write({notes: "other"})
    refused = cli("apply", "last")
    assert (refused.code, "the café.txt" in refused.err, pay.read_text()) == (1, True, PAY)
    write({notes: NOTES, pay: f"import os\n{PAY}"})
    pay.chmod(0o755)
    assert cli("apply", "last", "o2", "--json").json["ids"] == ["O2"]
    assert (cli("apply", "last", "O2").code, notes.read_bytes()) == (1, NOTES)
    assert cli("apply", "last", "--json").json["ids"] == ["O1", "O3", "O4"]
    assert (pay.read_text(), os.access(pay, os.X_OK)) == ("import os\n" + BASE.replace("= 5", "= 50"), True)


def test_the_revision_of_a_document_can_be_applied_later(server, cli, project):
    plan = project / "plan.md"
    assert cli(*debates.arrange(server, project)).code == 0
    patch = export_bytes(Store.of().find("last"), "patch")
    assert cli("apply", "last").code == 0
    revised = plan.read_text()
    assert "for a week" in revised
    assert cli("verify", "last").code == 2
    plan.write_text(debates.PLAN)
    git("apply", input=patch)
    assert plan.read_text() == revised
    server.script({"debate/critic-r1": agrees()})
    cli("debate", "plan.md")
    assert (cli("apply", "last").code, export(Store.of().find("last"), "patch")) == (2, "")
