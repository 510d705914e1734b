"""Secrets, documents and odd names, through the command."""

import os
from pathlib import Path

import pytest

from tests.core.workspace.test_documents import PAGE, pdf
from tests.support.debates import agrees, critic, edit, lead, point
from tests.support.repositories import KEY, KEY_LINES, TOKEN, commit, git, start
from tests.support.server import UseTools


@pytest.mark.parametrize("flags", [(), ("--send-secrets",)])
def test_no_secret_of_a_review_is_sent_unless_asked(server, cli, write, flags):
    start()
    write({"old.py": KEY, "REVIEW.md": TOKEN})
    commit()
    write({"deploy.py": f'KEY = """{KEY}"""\nrun()\n', "conf/.env": "A=hunter2\n"})
    commit(f"Use {TOKEN}")
    reading = UseTools(("read_file", {"path": "old.py", "start_line": 3, "end_line": 4}))
    server.script({"debate/critic-r1": [reading, agrees()]})
    result = cli("debate", "--diff", "HEAD~..HEAD", "--json", *flags).json
    sent, warnings = server.requests[-1].text, " ".join(result["warnings"])
    assert (result["outcome"], "run()" in sent, "hunter2" in sent) == ("agreement", True, False)
    assert [sent.count(TOKEN), sent.count(KEY_LINES[1])] == ([2, 2] if flags else [0, 0])
    assert [name in warnings for name in ("deploy.py", "old.py", "conf/.env")] == [not flags, not flags, True]


def test_an_edit_beside_a_secret_leaks_none_of_it_and_keeps_it(server, cli, write):
    write({"plan.md": f"{KEY}Ship “now”.\n", "other.md": f"{TOKEN}\n"})
    edits = edit('Ship "now"', 'Ship "later"'), edit("[masked: GitHub token]", "gone", "other.md")
    replies = {
        "debate/critic-r1": critic(point(quote="[masked: private key]")),
        "debate/critic-r2": agrees(O1="satisfied"),
    }
    server.script(replies | {"debate/lead-r1": lead(*edits, O1="concede")})
    result = cli("debate", "plan.md", "other.md", "--write", "--json").json
    assert result["ledger"][0]["quote_verified"]
    assert (Path("plan.md").read_text(), Path("other.md").read_text()) == (f"{KEY}Ship “later”.\n", f"{TOKEN}\n")
    assert [line for line in (TOKEN, *KEY_LINES) for request in server.requests if line in request.text] == []


def test_a_pdf_is_debated_and_its_revision_is_a_proposal(server, cli, write):
    write({"plan.pdf": (data := pdf(PAGE))})
    replies = {"debate/critic-r1": critic(point(quote="every six months")), "debate/critic-r2": agrees(O1="satisfied")}
    server.script(replies | {"debate/lead-r1": lead(edit("six", "three", "plan.pdf"), O1="concede")})
    assert (cli("debate", "plan.pdf", "--write").code, server.requests) == (2, [])
    result = cli("debate", "plan.pdf", "--json").json
    assert result["ledger"][0]["quote_verified"]
    assert "every three months" in Path(result["details"]["proposal"]).read_text()
    assert (cli("apply", "last").code, Path("plan.pdf").read_bytes()) == (1, data)


def test_a_name_that_is_not_text_can_be_reviewed_and_fixed(server, cli, write):
    name = os.fsdecode(b"src/caf\xe9.py")
    start()
    commit()
    write({name: "x = 1\n", "src/a.py": "a\n"})
    commit()
    server.script({"debate/critic-r1": agrees()})
    assert "caf\\xe9.py" in cli("debate", "src", "--json").json["warnings"][0]
    fix = edit("1", "2", "src/caf\\xe9.py") | {"objection": "O1"}
    found = critic(point(quote="x = 1", citation="src/caf\\xe9.py:1"))
    server.script({"debate/critic-r1": found, "debate/lead-r1": lead(fix, O1="concede")})
    assert cli("debate", "--diff", "HEAD~..HEAD", "--json").json["ledger"][0]["confirmed"]
    git("apply", "--check", input=cli("export", "last", "--format", "patch").out.encode())
    assert (cli("apply", "last").code, Path(name).read_text()) == (0, "x = 2\n")
