"""The subject as numbered lines."""

import random
from pathlib import Path

import pytest

from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError
from disputatio.core.report.loading import load
from disputatio.core.review.browsing import Browser
from disputatio.core.review.stored_review import Review
from tests.support import repositories
from tests.support.debates import agrees, arrange, critic, edit, lead, point


def browser():
    folder = Store.of().find("last")
    return Browser.of(Review(load(folder)[1], folder))


def side(lines, name):
    return {getattr(line, name): line.text for line in lines if getattr(line, name)}


def numbered(lines):
    return dict(enumerate(lines, 1))


def test_a_diff_gives_both_sides_by_their_numbers_whatever_has_become_of_the_files(server, cli, write):
    draw, files = random.Random(7), {}
    for number in range(25):
        old = [draw.choice(("", "def f():", f"    x = {n}", "-- a", "++ b")) for n in range(draw.randrange(60))]
        new = [part for line in old for part in draw.choices(([line], [], [line, "added"], ["+"]), (25, 1, 1, 1))[0]]
        files[f"f{number}.py"] = old, [*new, "last"]
    repositories.start()
    for version in (0, 1):
        ends = {name: ("\n", "\r\n")[n % 2] for n, name in enumerate(files)}
        write({name: "".join(line + ends[name] for line in both[version]) for name, both in files.items()})
        repositories.commit() if not version else None
    server.script({"debate/critic-r1": agrees()})
    cli("review", "--no-prove")
    for name in files:
        Path(name).unlink()
    shown = browser()
    for name, (old, new) in files.items():
        assert side(shown.lines(name), "new").items() <= numbered(new).items()
        shown.read_whole(name)
        assert (side(shown.lines(name), "old"), side(shown.lines(name), "new")) == (numbered(old), numbered(new))


def test_findings_lie_on_their_lines_outside_the_hunks_and_in_other_files_too(server, cli, write):
    text = "".join(f"line {n}\n" for n in range(1, 80))
    repositories.start()
    write({"a.txt": text, "caller.txt": "one\ntwo\n", "gone.txt": "was here\n"})
    repositories.commit()
    Path("gone.txt").unlink()
    write({"a.txt": f"top\n{repositories.TOKEN}\n{text}"})
    cited = {"line 60": "a.txt:62", "two": "caller.txt:2", "was here": "gone.txt:1"}
    server.script({"debate/critic-r1": critic(*(point(q, quote=q, citation=at) for q, at in cited.items()))})
    cli("review", "--no-prove", "--critic-only", "--send-secrets")
    shown = browser()
    assert {shown.lines(f.path)[s.first].text for f in shown.files for s in shown.spots(f.path)} == cited.keys()
    assert repositories.TOKEN not in str(shown.lines("a.txt"))
    Path(".git").rename("moved")
    with pytest.raises(InputError, match=r"The rest of a\.txt cannot be shown"):
        browser().read_whole("a.txt")


def test_a_later_finding_is_placed_in_the_revision_that_it_was_made_against(server, cli, project):
    replies = {
        "debate/critic-r1": critic(point(quote="Copy the orders")),
        "debate/lead-r1": lead(edit("1. Copy", "0. Warn all.\n0. Wait.\n1. Copy"), O1="concede"),
        "debate/critic-r2": critic(point("A", quote="Switch the"), point("B", quote="0. Wait."), O1="satisfied"),
        "debate/lead-r2": lead(O2="rebut", O3="rebut"),
    }
    cli(*arrange(server, project, replies), "--max-rounds", "2")
    shown = browser()
    lines = shown.lines("plan.md")
    found = {(spot.id, spot.is_edit): lines[spot.first].text[:9] for spot in shown.spots("plan.md")}
    own = {("O1", False): "1. Copy t", ("O2", False): "3. Switch", ("O3", False): "0. Wait."}
    assert found == own | {("O1", True): "0. Warn a"}
    assert shown.objection("plan.md", lines[-1:], "Why?", "low").at == "plan.md:6"
    assert shown.objection("plan.md", lines[3:5], "Why?", "low").place["quote"].startswith("0. Wait.\n1. Copy")
