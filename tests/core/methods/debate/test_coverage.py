"""Every changed line reaches a critic, or its file is not reported as seen."""

import os
import random
import re
import threading
from pathlib import Path

import pytest

from tests.support.debates import after_reading, agrees, answer_all, critic, edit, entries, lead, point, rule_all
from tests.support.product import assert_resumes_at_every_cut
from tests.support.server import Held, Status

AGREES = {"critic-*": agrees()}
SMALL_PARTS = ("--part-size", 300)


def states(result):
    return {file["path"]: file["state"] for file in result["details"]["coverage"]}


def numbered(name, lines):
    return "".join(f"{name}_{number} = 'a value of some length'\n" for number in range(lines))


@pytest.fixture
def wide(repo):
    """Beside src/pay.py, three files that take a small part each."""
    repo.commit({f"lib/{name}.py": numbered(name, 30) for name in ("one", "two", "six")})
    return repo


def test_every_changed_file_is_accounted_for_in_the_result_and_the_report(review, repo):
    repo.commit({"docs/notes.md": "Other.\n", "app.js.map": "var a=1;" * 100_000})
    done = review(AGREES, "--exclude", "docs/*")
    assert (done.code, done.json["outcome"]) == (0, "agreement")
    left_out = dict.fromkeys(("app.js.map", "docs/notes.md", "logo.png", "uv.lock"), "excluded")
    assert states(done.json) == left_out | {"src/pay.py": "shown"}
    assert all(file["reason"] for file in done.json["details"]["coverage"] if file["state"] != "shown")
    assert done.json["headline"].endswith("Coverage: 1 of 5 changed files seen; 4 excluded.")
    assert "uv.lock (lock file)" in Path(done.json["report"]).read_text()


@pytest.mark.parametrize(
    ("replies", "flags"),
    [
        (AGREES, ()),
        (AGREES, ("--binding",)),
        ({"critic-*": critic(point(severity="low")), "lead-*": rule_all("rebut")}, ("--tolerate", "low")),
        ({"critic-*": critic(point(severity="low")), "lead-*": rule_all("rebut")}, ("--fail-on", "high")),
    ],
)
def test_whatever_would_pass_with_a_file_unseen_is_incomplete(review, cli, repo, replies, flags):
    repo.commit({"src/tax.py": b"\0\1\2\3" * 50})
    done = review(replies, *flags, "--max-rounds", 1)
    assert (done.code, done.json["outcome"], states(done.json)["src/tax.py"]) == (1, "incomplete", "unseen")
    assert "src/tax.py" in done.json["headline"]
    if "--binding" in flags:
        assert cli("verify", done.json["details"]["record"]).code == 1


def test_a_change_of_which_nothing_can_be_shown_is_incomplete_without_a_call(review, server, repo):
    repo.commit({"src/tax.py": b"\0\1\2\3" * 50})
    done = review({}, "src/tax.py", "--allow-empty")
    assert (done.code, done.json["outcome"], server.requests) == (1, "incomplete", [])


def test_a_change_of_excluded_files_passes_only_if_allowed_and_with_a_record(review, server, cli):
    assert review({}, "uv.lock").code == 2
    done = review({}, "uv.lock", "--allow-empty", "--binding")
    assert (done.code, done.json["outcome"], server.requests) == (0, "nothing_to_review", [])
    assert [cli("verify", done.json["details"]["record"], *paths).code for paths in ((), ["uv.lock"])] == [1, 0]


def test_a_part_that_failed_is_not_reported_as_seen(review, wide):
    done = review(AGREES | {"critic-r1-p2": Status(400)}, *SMALL_PARTS)
    assert (done.code, states(done.json)["lib/six.py"]) == (4, "unseen")


@pytest.mark.parametrize("flags", [(), ("--binding",)])
def test_parts_share_a_ledger_and_an_objection_goes_back_with_its_own(review, server, wide, flags):
    def first(request):
        return critic(point("Wrong.", quote="two_7 =")) if "+two_7" in request.text else agrees()

    replies = {
        "critic-r1-*": first,
        "lead-*": lead(O1="rebut"),
        "critic-r2-*": answer_all("withdraw", verdict="AGREEMENT"),
    }
    done = review(replies, *SMALL_PARTS, *flags)
    assert (done.code, entries(done.json, "path", "line", "status")) == (0, {"O1": ("lib/two.py", 8, "withdrawn")})
    firsts = [request for request in server.requests if "critic-r1" in request.role]
    assert len(firsts) == done.json["details"]["parts"] == 4
    assert all(path in request.text for request in firsts for path in states(done.json))
    later = server.requests[-2:]
    assert [request.role for request in later] == ["debate/lead-r1-p3", "debate/critic-r2-p3"]
    assert all("+two_7" in request.text and "+one_7" not in request.text for request in later)


@pytest.mark.slow
def test_parts_of_a_panel_resume_from_any_cut(review, server, wide):
    replies = {
        "critic-r1-*": lambda request: critic(point(f"{request.role} of {request.model}.")),
        "lead-*": rule_all("concede"),
    }
    panel = ("--b", server.party("chat", "one"), "--b", server.party("chat", "two"))
    result = review(replies, "lib/one.py", "lib/two.py", *SMALL_PARTS, *panel).json
    assert list(entries(result, "text").values()) == [
        f"debate/critic-r1-p{part} of {model}." for part in (1, 2) for model in ("one", "two")
    ]
    assert_resumes_at_every_cut(server, result, every=7)


def test_as_many_parts_as_jobs_overlap_and_no_more(review, server, wide):
    both_asked = threading.Event()

    def held(request):
        if len(server.requests) == 2:
            both_asked.set()
        return Held(agrees(), both_asked)

    assert review({"critic-*": held}, *SMALL_PARTS, "--jobs", 2, "--timeout", 30).code == 0
    at_once = [sum(o.started <= one.started < o.ended for o in server.requests) for one in server.requests]
    assert max(at_once) == 2


def test_a_reply_on_another_parts_objection_is_passed_over(review, wide):
    ruling = lead(edit("one_1 ", "uno ", "lib/one.py") | {"objection": "O1"}, O1="concede", O2="concede")
    done = review({"critic-*": critic(point()), "lead-*": ruling}, "lib/one.py", "lib/two.py", *SMALL_PARTS)
    assert {id: len(edits) for id, edits in entries(done.json, "edits").items()} == {"O1": 1, "O2": 0}


def test_a_file_larger_than_a_prompt_is_cut_by_hunk_and_pushes_nothing_out(review, server, repo):
    repo.commit({"big.py": numbered("big", 15_000)})
    done = review(AGREES)
    sent = "".join(request.text for request in server.requests)
    assert len(set(re.findall(r"(?m)^\+big_\d+ ", sent))) == 15_000 and "+    return total * 2" in sent
    assert (done.code, states(done.json)["big.py"]) == (0, "shown")


def test_agreement_on_an_outline_needs_the_critic_to_have_read_something(server, cli, repo):
    repo.commit({f"src/{number}.py": numbered("n", 300) for number in range(10)})
    server.script({"debate/critic-r1": agrees()})
    blind = cli("debate", "src", "--json")
    assert (blind.code, blind.json["outcome"], "0 of 12 files" in blind.json["headline"]) == (1, "incomplete", True)
    server.script({"debate/critic-r1": after_reading(["src/pay.py"], agrees())})
    done = cli("debate", "src", "--json")
    assert (done.code, states(done.json), "1 of 12 files" in done.json["headline"]) == (0, {"src/pay.py": "read"}, True)


def test_what_only_the_lead_read_was_not_seen(server, cli, repo):
    repo.commit({f"src/{number}.py": numbered("n", 300) for number in range(10)})
    server.script(
        {
            "debate/critic-r1": critic(point()),
            "debate/lead-r1": after_reading(["src/pay.py"], lead(O1="rebut")),
            "debate/critic-r2": agrees(O1="withdraw"),
        }
    )
    assert cli("debate", "src", "--json").json["outcome"] == "incomplete"


NAMES = ("a.py", "b c.txt", "ü/ß.md", "-x", 'q"uote.sh', "tab\tbed.py", "deep/er/f.js", "[x].cfg", "yarn.lock", "k.pem")
ENCODINGS = ("utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252")


def random_files(chance, marks):
    """Each line holds a word that no other has."""
    return {
        name: [f"é {next(marks)} {'pad ' * chance.choice([0, 3, 40])}" for _ in range(chance.choice([1, 5, 60]))]
        for name in chance.sample(NAMES, 7)
    }


def save(repo, chance, name, lines, stray_nuls=0.1):
    data = chance.choice(["\n", "\r\n"]).join(lines).encode(chance.choice(ENCODINGS))
    repo.write({name: data + (b"\0" * 3 if chance.random() < stray_nuls else b"")})


@pytest.mark.parametrize("seed", range(6 * int(os.environ.get("FUZZ_SEEDS", "1"))))
def test_on_random_changes_a_file_is_seen_only_if_each_changed_line_reached_a_critic(review, server, repo, seed):
    chance, marks = random.Random(seed), (f"w{number}w" for number in range(10**6))
    before, fresh = random_files(chance, marks), random_files(chance, marks)
    for name, lines in before.items():
        save(repo, chance, name, lines, stray_nuls=0)
    repo.commit({})
    repo.git("branch", "-f", "main")

    changed = {name: lines for name, lines in fresh.items() if name not in before}  # what must be sent, by path
    for name, lines in changed.items():
        save(repo, chance, name, lines)
    for name, lines in before.items():
        path, act = repo.path / name, chance.choice(["edit", "edit", "move", "mode", "link", "remove"])
        if act in ("edit", "move"):
            at, new = chance.randrange(len(lines)), f"é {next(marks)}"
            path.unlink()
            moved = f"moved/{name}" if act == "move" else name
            save(repo, chance, moved, [*lines[:at], new, *lines[at + 1 :]])
            changed[moved] = [new] if act == "move" else [new, lines[at]]
        elif act == "mode":
            path.chmod(0o755)
            changed[name] = []
        else:
            path.unlink()
            changed[name] = list(lines)
            if act == "link":
                path.symlink_to(target := next(marks))
                changed[name].append(target)
    repo.commit({".gitattributes": chance.choice(["* -diff\n", "* binary\n", "*.py linguist-generated\n"])})

    done = review(AGREES, "--part-size", chance.choice([100, 1_000, 40_000]))
    sent, found = set(re.findall(r"w\d+w", "".join(request.text for request in server.requests))), states(done.json)
    spelt = {name: name if name in found else name.replace("\t", "\\x09") for name in changed}
    seen = [name for name in changed if found[spelt[name]] in ("shown", "read")]
    assert seen and not [name for name in seen if set(re.findall(r"w\d+w", " ".join(changed[name]))) - sent]
    assert (done.code == 0) == ("unseen" not in found.values())


@pytest.mark.parametrize("flags", [(), ("--binding",)])
def test_a_script_that_cannot_be_shown_leaves_a_folder_incomplete_unless_it_is_excluded(server, cli, repo, flags):
    repo.commit({"src/run.sh": b"rm -r /data\n\0\0\0\x80", "src/icon.png": b"\x89PNG\0\0"})
    server.script({"debate/exploration": {"notes": ""}, "debate/critic-r1": agrees()})
    result = cli("debate", "src", *flags, "--json").json
    assert (result["outcome"], states(result)["src/run.sh"], states(result)["src/icon.png"]) == (
        "incomplete",
        "unseen",
        "excluded",
    )
    assert cli("debate", "src", *flags, "--exclude", "*.sh").code == 0
