"""Advisory debates over several files, a folder or a diff."""

import pytest

from tests.support.debates import after_reading, agrees, critic, edit, lead, point, rule_all
from tests.support.product import assert_resumes_at_every_cut
from tests.support.server import APIS, UseTools


@pytest.mark.parametrize("api", APIS)
def test_a_folder_is_read_only_inside_itself_and_citations_are_checked(server, cli, repo, api):
    points = [
        point(quote="total * 2", citation="src/pay.py:2"),
        point(citation="src/pay.py:99"),
        point(citation="docs/notes.md:1"),
    ]
    paths = ["src/tax.py", "src/../docs/notes.md", ".env"]
    server.script({"debate/critic-r1": after_reading(paths, critic(*points)), "debate/*": rule_all("rebut")})
    result = cli("debate", "src", "--b", server.party(api), "--max-rounds", 1, "--json").json
    assert [entry["quote_verified"] for entry in result["ledger"]] == [True, False, False]
    assert server.requests[0].tools == server.requests[2].tools == ["list_files", "read_file", "search"]
    assert not any(secret in request.text for request in server.requests for secret in ("Refunds", "hunter2"))
    report = cli("show", "last", "--full").out
    assert all(
        words in report for words in ("What was read\n\n- src/tax.py\n", "not pinned", repo.git("rev-parse", "HEAD"))
    )


@pytest.mark.slow
def test_a_tool_loop_resumes_from_every_cut(server, cli, repo):
    server.script(
        {
            "debate/critic-r1": after_reading(["src/tax.py", "src/pay.py"], critic(point())),
            "debate/lead-r1": lead(edit("0.2", "0.25", "src/tax.py"), O1="concede"),
            "debate/critic-r2": after_reading(["src/tax.py"], agrees(O1="satisfied")),
        }
    )
    result = cli("debate", "src", "--json").json
    assert "0.2\n" not in server.requests[-1].text
    assert (repo.path / "src/tax.py").read_text() == "RATE = 0.2\n"
    assert_resumes_at_every_cut(server, result, every=2)


def test_a_model_that_never_stops_reading_is_cut_off(server, cli, repo):
    server.script({"debate/critic-r1": UseTools(*[("list_files", {"path": "src"})] * 10)})
    done = cli("debate", "src", "--json")
    assert (done.code, len(server.requests)) == (5, 5)


@pytest.mark.parametrize("path", ["src/\0.py", "src/" + "long" * 2000, "../../outside.py", "", "src"])
def test_an_edit_to_a_path_that_cannot_be_is_only_reported(server, cli, repo, path):
    lead_r1 = lead(edit("0.2", "0.25", path), O1="concede")
    server.script({"debate/critic-r1": critic(point(citation=f"{path}:1")), "debate/lead-r1": lead_r1})
    done = cli("debate", "src", "--max-rounds", 1, "--json")
    assert (done.json["outcome"], done.json["details"]["diff"]) == ("dispute_remains", "")
    assert "not part of the subject" in done.err


def test_write_changes_each_of_several_files(server, cli, repo):
    edits = edit("0.2", "0.25", "src/tax.py"), edit("rare", "common", "docs/notes.md")
    server.script(
        {"*/critic-r1": critic(point()), "*/lead-r1": lead(*edits, O1="concede"), "*/critic-r2": agrees(O1="satisfied")}
    )
    assert cli("debate", "src/tax.py", "docs/notes.md", "--write").code == 0
    assert repo.git("diff", "--name-only").split() == ["docs/notes.md", "src/tax.py"]


def test_a_diff_is_judged_as_submitted(server, cli, repo):
    server.script(
        {
            "debate/critic-r1": critic(point(quote="total * 2"), point("Style.", "low")),
            "debate/lead-r1": lead(edit(" * 2", "", "src/pay.py"), O1="concede", O2="rebut"),
            "debate/critic-r2": agrees(O1="satisfied", O2="withdraw"),
        }
    )
    done = cli("debate", "--diff", "main...HEAD", "--json")
    assert (done.code, done.json["outcome"], done.json["rounds"]) == (1, "dispute_remains", 2)
    assert [(entry["status"], entry["confirmed"]) for entry in done.json["ledger"]] == [
        ("conceded", True),
        ("withdrawn", False),
    ]
    for request in server.requests:
        assert all(words in request.text for words in ("+    return total * 2", "uv.lock", "logo.png"))
        assert "LOCKED" not in request.text
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "flags",
    [("--diff", "nope...HEAD"), ("--diff", "HEAD..HEAD"), ("--diff=--output=x",), ("--diff", "main", "--write")],
)
def test_a_bad_range_exits_2(server, cli, repo, flags):
    assert (cli("debate", *flags).code, server.requests, repo.git("status", "--porcelain")) == (2, [], "")
