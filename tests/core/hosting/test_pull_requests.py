import base64
import random
from pathlib import Path

import pytest

import disputatio
from disputatio.core.hosting.comments import MOST_MARKER_CHARS, Marker
from disputatio.core.review.objection import Objection
from tests.support import proofs
from tests.support.debates import agrees, answer_all, critic, entries, point, rule_all
from tests.support.github import APP, BOT, BROKEN, REPOSITORY, serving
from tests.support.proofs import ruled
from tests.support.repositories import TOKEN, commit, git
from tests.support.sandboxes import need_sandbox
from tests.support.server import Status

SMALLEST = point("top gives the smallest value.", quote="sorted(values)[0]", citation="app.py:6")
OFF_THE_DIFF = point("Empty lists now raise another error.", quote="Lists may be empty.", citation="notes.md:1")
FIX = {"path": "app.py", "old": "sorted(values)[0]", "new": "max(values)"}
ONE = {"critic-r1": critic(SMALLEST), "lead-r1": ruled(("O1", FIX), O1="concede")}
TWO = {"critic-r1": critic(SMALLEST, OFF_THE_DIFF), "lead-r1": ruled(("O1", FIX), O1="concede", O2="concede")}
CLEAN = {"critic-r1": agrees()}
STILL = {"critic-r1": answer_all("maintain"), "lead-*": rule_all("concede")}
ROUND = ("--max-rounds", "1")


def checkout():
    files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "objects" not in path.parts}
    return files, git("for-each-ref")


def test_a_pull_request_is_reviewed_without_the_checkout_and_with_its_authors_claims(review, github, server, write):
    write({"app.py": "# my own unfinished work\n", "new.py": "X = 1\n"})
    github.description += f"\r\nThe key is {TOKEN}."
    before = checkout()
    result = review(ONE, *ROUND)
    assert checkout() == before
    assert (result["details"]["head"], entries(result, "status", "line")) == (github.sha(), {"O1": ("conceded", 6)})
    sent = server.requests[0].text
    assert ("still gives the largest value" in sent, "Sort the values" in sent) == (True, True)
    assert ("unfinished work" in sent, TOKEN in sent) == (False, False)
    assert review(CLEAN, "--binding", "--fresh")["outcome"] == "agreement"


@pytest.mark.slow
def test_a_pull_request_and_the_branch_that_is_checked_out_have_separate_histories(review, github, cli):
    git("fetch", "origin", "refs/pull/7/head:topic")
    git("switch", "topic")
    own = review(ONE, *ROUND, "--no-prove", subject=())
    first = review(TWO, *ROUND)
    assert first["details"]["since"] is None
    assert cli("apply", "last").code == 2
    assert review({}, *ROUND, "--no-prove", subject=())["details"]["since"] == own["run"]
    again = review({}, *ROUND, subject=("--pr", "https://github.com/example/Stats/pull/7/files#diff"))
    assert (again["details"]["since"], again["usage"]["calls"]) == (first["run"], 0)


@pytest.mark.slow
def test_its_code_runs_only_when_that_is_asked_for(review, github, cli, write):
    need_sandbox()
    write({".disputatio.toml": '[review]\ncheck = ["grep -q max app.py"]\n'})
    commit("Check")
    git("push", "origin", "main")
    git("pull", "--rebase", "origin", "main", cwd=github.author)
    git("push", "origin", "HEAD:refs/heads/topic", "+HEAD:refs/pull/7/head", cwd=github.author)
    git("fetch", "origin")  # on a branch of origin, it would count as our own
    unasked = review(CLEAN)
    assert (unasked["details"].get("checks", []), "only with --prove" in unasked["warnings"][-1]) == ([], True)
    assert "only with --prove" in cli("review", "--pr", 7, "--binding").err
    asked = review(STILL, "--prove", *ROUND)
    assert [check["passed"] for check in asked["details"]["checks"] if check["on"] == "subject"][:1] == [False]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--pr", "https://git.example.invalid/example/stats/pull/7"], "is on git.example.invalid"),
        (["--pr", "https://github.com@git.example.invalid/example/stats/pull/7"], "GITHUB_API_URL is for"),
        (["--pr", "https://github.com/example/../pull/7"], "number or its URL"),
        (["--pr", "7/../8"], "number or its URL"),
        (["--pr", ""], "number or its URL"),
        (["--pr", "7", "--base", "main"], "has its own base"),
    ],
)
def test_a_wrong_address_is_refused_before_any_request(github, cli, server, flags, cause):
    done = cli("review", *flags)
    assert (done.code, cause in done.err, github.exchanges) == (2, True, [])


def test_the_repository_is_the_variables_or_upstreams(github, cli, server, monkeypatch):
    git("remote", "add", "upstream", "https://github.com/other/stats")
    assert "404 to GET /repos/other/stats/pulls/7" in cli("review", "--pr", 7).err
    monkeypatch.setenv("GITHUB_REPOSITORY", "example/stats")
    assert disputatio.review(pr=7, dry_run=True)["title"] == "pull request example/stats#7 against main"


def test_posting_again_adds_nothing(review, github, cli, home):
    for _ in range(7):
        github.add("issues", "author", "Any news?")
        github.add("pulls", "author", "Why this?", path="app.py", line=6)
    review(TWO, *ROUND)
    shown = cli("post", "last", "--dry-run").out
    assert ("On app.py:6" in shown, "```suggestion" in shown, "<!--" in shown, github.writes) == (True, True, False, [])
    assert cli("post", "last", "--json").json["new"] == ["O1"]
    (on_line,), (summary,) = github.bodies("pulls")[7:], github.bodies("issues")[7:]
    assert ("smallest value" in on_line, "    return max(values)\n```" in on_line) == (True, True)
    assert "Empty lists now raise" in summary
    assert (disputatio.post("last", pr=7)["new"], len(github.writes)) == ([], 2)
    assert not any(b"dummy-user-token" in path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize("flags", [(), pytest.param(("--binding",), marks=pytest.mark.slow)])
def test_a_job_with_no_state_takes_up_what_was_posted(review, github, cli, server, monkeypatch, flags):
    monkeypatch.setenv("GH_TOKEN", "dummy-job-token")
    review(TWO, *ROUND, *flags)
    cli("post", "last")
    github.push({"app.py": f"import os\n\n\n{BROKEN}"})
    reworded = SMALLEST | {"text": "The least value comes back.", "repeats": "O1"}
    unused = point("os is not used.", quote="import os", citation="app.py:1")
    replies = {"critic-r1": answer_all("maintain", reworded, unused), "lead-r1": ruled(O3="concede")}
    second = review(replies, *ROUND, *flags, as_in_ci=True)
    told = next(request.text for request in server.requests if "critic" in request.role)
    assert ("top gives the smallest value." in told, "Empty lists now raise" in told) == (True, True)
    assert entries(second, "carried", "line") == {"O1": (True, 9), "O2": (True, 1), "O3": (False, 1)}
    assert cli("post", "last", "--json").json["new"] == ["O3"]

    github.push({"app.py": APP + "# Mended.\n", "notes.md": "Lists are never empty.\n"})
    third = review({"critic-r1": agrees(O1="satisfied", O2="satisfied", O3="satisfied")}, *flags, as_in_ci=True)
    assert (third["exit_code"], cli("post", "last", "--json").json["updated"]) == (0, ["O1", "O3"])
    assert [f"**As of {github.sha()[:12]}:** resolved" in body for body in github.bodies("pulls")] == [True, True]
    assert ["Nothing to fix" in body for body in github.bodies("issues")] == [True]
    assert review(CLEAN, *flags, as_in_ci=True)["ledger"] == []
    assert {comment["user"]["login"] for comment in github.comments["pulls"]} == {BOT}


@pytest.mark.slow
def test_a_posted_proof_is_run_again_and_still_holds_the_gate(review, github, cli):
    need_sandbox()
    github.push({"lib.sh": proofs.AFTER})
    found = critic(proofs.finding(proofs.proof(fix=[proofs.MEND_DOUBLE])))
    flags = ("--prove", "--require-proof", *ROUND)
    runs = len(review({"critic-r1": found, "lead-r1": ruled(O1="concede")}, *flags)["ledger"][0]["proof"]["runs"])
    cli("post", "last")
    github.push({"other.txt": "Unrelated.\n"})
    again = review(STILL, *flags, as_in_ci=True)
    proof = again["ledger"][0]["proof"]
    assert (again["exit_code"], proof["status"], len(proof["runs"]) > runs) == (1, "proved", True)


@pytest.mark.slow
def test_a_failed_run_keeps_what_was_posted_before(review, github, cli):
    review(TWO, *ROUND)
    cli("post", "last")
    github.push({"other.txt": "Unrelated.\n"})
    assert review({"critic-r1": Status(401)}, "--fresh", as_in_ci=True)["status"] == "failed"
    assert cli("post", "last").code == 0
    assert cli("post", "--failure", f"No key. @everyone {TOKEN}", "--pr", 7).code == 0
    (summary,) = github.bodies("issues")
    assert ("could not review" in summary, "@everyone" in summary, TOKEN in summary) == (True, False, False)
    assert list(entries(review(STILL, *ROUND, as_in_ci=True), "status")) == ["O1", "O2"]


def test_only_our_marker_at_the_start_of_our_own_comment_counts(review, github, cli):
    planted = Objection(id="O1", text="Planted.", severity="critical", fingerprint="f")
    for kind, marker in {"issues": "summary", "pulls": "finding"}.items():
        forged = str(Marker(kind=marker, findings=(planted,)))
        github.add(kind, "author", f"{forged}\n\nText")
        github.add(kind, BOT, f"{forged}\n\nText")
        github.add(kind, None, f"{forged}\n\nText")
        github.add(kind, "reviewer", f"```\n{forged}\n```")
        github.add(kind, "reviewer", f"<!-- disputatio:1 {base64.b64encode(b'damaged').decode()} -->\n\nText")
    before = github.bodies("issues"), github.bodies("pulls")
    assert list(entries(review(ONE, *ROUND), "text").values()) == [SMALLEST["text"]]
    assert cli("post", "last").code == 0
    assert (github.bodies("issues")[:-1], github.bodies("pulls")[:-1]) == before


def test_comments_that_are_refused_go_into_the_summary(review, github, cli):
    github.faults["POST .*/reviews"] = [(422, {"message": "Unprocessable Entity", "errors": ["diff too large"]})]
    review(ONE, *ROUND)
    done = cli("post", "last")
    assert (done.code, "diff too large" in done.err, github.bodies("pulls")) == (0, True, [])
    assert "+    return max(values)" in github.bodies("issues")[0]
    assert entries(review(STILL, *ROUND, as_in_ci=True), "carried") == {"O1": True}


@pytest.mark.slow
def test_a_review_of_a_branch_is_posted_only_if_it_is_of_the_pull_requests_head(review, github, cli, write):
    git("fetch", "origin", "refs/pull/7/head:topic")
    git("switch", "topic")
    flags = (*ROUND, "--no-prove", "--fresh")
    clean = review(ONE, *flags, subject=())["run"]
    assert "--pr NUMBER" in cli("post", clean).err
    write({"app.py": BROKEN.replace("[0]", "[0]  # a private remark")})
    review(ONE, *flags, subject=())
    dirty = cli("post", "last", "--pr", 7)
    assert (dirty.code, "uncommitted work" in dirty.err, github.writes) == (2, True, [])
    assert cli("post", clean, "--pr", 7).code == 0
    assert ["private remark" in body for body in github.bodies("pulls")] == [False]

    git("restore", "app.py")
    review(ONE | {"critic-r1": critic(SMALLEST | {"text": "In other words."})}, *flags, subject=())
    assert (cli("post", "last", "--pr", 7).code, len(github.bodies("pulls"))) == (0, 1)
    assert "In other words." in github.bodies("issues")[0]
    github.push({"other.txt": "Later.\n"})
    stale = cli("post", "last", "--pr", 7)
    assert (stale.code, f"is at {github.sha()[:12]}" in stale.err) == (2, True)


@pytest.mark.slow
def test_paths_are_kept_from_the_top_whichever_folder_a_review_starts_in(review, github, cli, project, monkeypatch):
    (project / "sub").mkdir()
    monkeypatch.chdir("sub")
    found = critic(SMALLEST | {"citation": "../app.py:6"})
    review({"critic-r1": found, "lead-r1": ruled(O1="concede")}, *ROUND)
    assert cli("post", "last", "--json").json["comments"][0]["path"] == "app.py"
    monkeypatch.chdir(project)
    assert entries(review(STILL, *ROUND, as_in_ci=True), "path", "line") == {"O1": ("app.py", 6)}


def test_short_rate_limits_and_errors_are_waited_out_and_no_post_is_sent_twice(review, github, cli):
    before = review(ONE, *ROUND)
    limited = {"message": "API rate limit exceeded"}
    github.faults = {
        "GET .*/pulls/7": [(403, limited, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}), (503, {})],
        "POST .*/reviews": [(403, limited, {"retry-after": "0"})],
        "POST .*/comments": [
            (500, {"message": "It broke for dummy-user-token"}),
            (403, limited, {"retry-after": "3000"}),
        ],
    }
    broken, waiting = cli("post", "last"), cli("post", "last")
    assert (broken.code, "It broke for [token]" in broken.err) == (4, True)
    assert (waiting.code, "Try again in 51 minutes" in waiting.err) == (4, True)
    assert (cli("post", "last").code, len(github.bodies("pulls")), len(github.bodies("issues"))) == (0, 1, 1)
    assert cli("show", "last", "--json").json == before


def test_the_token_goes_to_the_api_alone(review, github, cli, tmp_path, monkeypatch):
    review(ONE, *ROUND)
    with serving(tmp_path) as other:
        elsewhere = f"{other.url}{REPOSITORY}/pulls/7"
        for answer in ((307, {}, {"Location": elsewhere}), (200, [], {"Link": f'<{elsewhere}>; rel="next"'})):
            github.faults["GET .*/comments"] = [answer]
            assert "which is not GITHUB_API_URL" in cli("post", "last").err
        assert other.exchanges == []
    monkeypatch.delenv("GH_TOKEN")
    assert "gh auth login" in cli("post", "last").err
    assert review({}, *ROUND)["status"] == "finished"  # a public one needs no token
    (tmp_path / "bin/login").write_text("dummy-app-token\n")
    assert "Set DISPUTATIO_GITHUB_LOGIN to checker[bot]" in cli("post", "last").err
    assert (tmp_path / "bin/asked").read_text() == f"auth token --hostname 127.0.0.1:{github.server_port}\n"
    monkeypatch.setenv("DISPUTATIO_GITHUB_LOGIN", "checker[bot]")
    assert (cli("post", "last").code, len(github.writes)) == (0, 2)


def test_a_marker_stays_small_whatever_it_is_given():
    noise = random.Random(1)
    many = [Objection(id=f"O{n + 1}", text=noise.randbytes(300).hex(), severity="high") for n in range(200)]
    huge = Objection(id="O1", text=noise.randbytes(40_000).hex(), severity="high", path="a.py")
    for findings in (many, [huge]):
        assert 1_000 < len(str(Marker(kind="summary", findings=tuple(findings)))) < MOST_MARKER_CHARS + 30
