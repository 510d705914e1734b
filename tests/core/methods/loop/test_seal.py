"""A hypothesis is explored on one part of the rows, and tested once on another."""

import random
import re
from pathlib import Path

import duckdb
import pytest

from disputatio.core.corpus.snapshot import load_corpus
from tests.support import loops
from tests.support.loops import one_round, write_table
from tests.support.product import assert_resumes_at_every_cut
from tests.support.server import UseTools

MEAN = ("SELECT avg(y) FROM records", "> 0", "<= 0")
CANDIDATES = {"candidates": [{"hypothesis": "It is so."}, {"hypothesis": "It is not."}]}


def sample(rows=80, mean=1, seed=0, **more):
    chance = random.Random(seed)
    columns = {"tag": [f"tag{seed}x{n}x" for n in range(rows)], "y": [chance.gauss(mean) for _ in range(rows)]}
    return columns | {name: list(map(cell, range(rows))) for name, cell in more.items()}


@pytest.fixture
def loop(server, project, cli):
    write_table(project / "t.csv", sample())

    def run(*arguments, tests=(MEAN,) * 3, **script):
        script = {f"loop/{role.replace('_', '-')}": reply for role, reply in script.items()}
        server.script(one_round(*tests) | {"loop/abduction": CANDIDATES, "loop/selection": {"choice": 1}} | script)
        return cli("loop", "It is so", "--corpus", "t.csv", *arguments, "--json")

    return run


def test_abduction_sees_half_the_other_half_decides_and_then_the_seal_is_spent(loop, server, cli, project):
    everything = loops.sql("SELECT string_agg(tag) FILTER (rowid // 20 = n) FROM records, range(5) t(n) GROUP BY n")
    look = UseTools(
        ("measure", everything), ("read_file", {"path": "t.csv"}), ("search", {"pattern": "tag", "path": "."})
    )
    done = loop("--abduce", abduction=[look, CANDIDATES])
    details = done.json["details"]
    assert (done.code, details["claim_fate"], details["evidence_scope"]) == (0, "held", "confirmatory")
    assert details["holdout"] == {"sealed": "half of records, cut by row", "opened": True, "flaw": None}
    seen = {int(n) for request in server.requests for n in re.findall(r"tag0x(\d+)x", str(request.body))}
    ys, row = sample()["y"], details["scorecard"][0]
    assert (len(seen), row["open"]["value"]) == (40, pytest.approx(sum(ys[n] for n in seen) / 40))
    assert row["value"] == pytest.approx(sum(y for n, y in enumerate(ys) if n not in seen) / 40)
    assert "On the sealed rows, which decide" in Path(done.json["report"]).read_text()
    script = cli("export", "last", "--format", "sql").out
    assert duckdb.connect().execute(script).fetchall() == [(pytest.approx(row["value"]),)]

    (project / "notes.md").write_text("Another file does not mend it.")
    again = loop("--holdout", "auto", "--corpus", "notes.md")
    assert (again.code, again.json["outcome"], again.json["details"]["claim_fate"]) == (1, *["unconfirmed"] * 2)
    assert (
        f"needs new rows before it can hold: the seal on t.csv is spent, since run {done.json['run']}"
        in again.json["headline"]
    )


@pytest.mark.parametrize(
    ("arguments", "code", "outcome"), [([], 1, "unconfirmed"), (["--holdout=auto"], 0, "converged")]
)
def test_a_reshaped_claim_holds_only_on_sealed_rows(loop, arguments, code, outcome):
    done = loop(*arguments, arbitration_r1=loops.arbitration("It is partly so.", changed=True))
    assert (done.code, done.json["outcome"], done.json["details"]["claim_fate"]) == (code, outcome, "refined")


def test_the_seal_stays_whole_while_the_wording_is_not_final(loop):
    moving = loop("--holdout=auto", "--max-rounds=1", **{"arbitration_*": loops.arbitration("Else.", changed=True)})
    assert (moving.json["outcome"], moving.json["details"]["holdout"]["opened"]) == ("round_cap", False)
    assert loop("--holdout=auto").code == 0


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (("SELECT sum(y) FROM records", "> 60", "<= 60"), "a count or a total"),
        (("SELECT count(DISTINCT tag) FROM records", "> 60", "<= 60"), "a count or a total"),
        (("SELECT max(y) FROM records", "> 9", "<= 9", {"exact": True}), "about these very rows"),
        (("SELECT avg(y) FROM records WHERE day < 30", "> 0", "<= 0"), "no number there"),
    ],
)
def test_what_half_cannot_show_is_unconfirmed_and_refutes_nothing(loop, project, test, cause):
    write_table(project / "t.csv", sample(day=lambda n: n))
    result = loop("--holdout=auto", tests=(MEAN, MEAN, test)).json
    assert (result["outcome"], result["details"]["claim_fate"], cause in result["headline"]) == (
        *["unconfirmed"] * 2,
        True,
    )


def test_a_holdout_of_ones_own_decides_without_abduce_and_once(loop, project):
    write_table(project / "new.csv", sample(mean=-1, seed=1))
    result = loop("--holdout", "new.csv").json
    assert (result["exit_code"], result["outcome"], result["details"]["claim_fate"]) == (1, "refuted", "refuted")
    assert "spent" in loop("--holdout", "new.csv").json["warnings"][0]


def test_halves_that_disagree_do_not_hold(loop, project):
    write_table(project / "t.csv", sample(day=lambda n: n, y=lambda n: (2 if n >= 40 else -2) + n * 7 % 5 / 5))
    result = loop("--holdout=auto").json
    assert (result["outcome"], "open half of the rows speaks against it" in result["headline"]) == (
        "inconclusive",
        True,
    )


@pytest.mark.slow
def test_it_resumes_at_every_cut(loop, server):
    result = loop("--holdout=auto", "--sampling=census").json
    assert (result["outcome"], result["details"]["scorecard"][0]["sampling"]) == ("converged", "rows")
    assert_resumes_at_every_cut(server, result, every=4)


def rows_of(part, query):
    with duckdb.connect(part.database, read_only=True) as connection:
        return [row[0] for row in connection.execute(query).fetchall()]


@pytest.mark.parametrize(
    ("more", "by", "apart"),
    [
        ({"q": lambda n: f"u{n % 40}"}, "q", ["q"]),
        ({"q": lambda n: f"u{n % 20}", "a": lambda n: n % 2, "b": lambda n: n % 20 // 10}, "q", ["q"]),
        ({"segment": lambda n: f"s{n % 20}"}, "row", ["tag"]),
        ({"day": lambda n: n // 4}, "time (day)", ["day"]),
        ({"day": lambda n: n // 20, "user": lambda n: n % 20}, "user and by time (day)", ["day", "user"]),
    ],
)
async def test_the_cut_keeps_units_and_times_apart(project, more, by, apart):
    with await load_corpus([write_table(project / "t.csv", sample(240, **more))], project) as corpus:
        halves = await corpus.halves("auto")
        assert halves.by == {"records": by}
        for column in apart:
            first, second = (
                set(rows_of(part, f"SELECT {column} FROM records")) for part in (halves.open, halves.sealed)
            )
            assert (len(first) == len(second), first & second) == (True, set())


async def test_counts_logs_and_joined_tables_are_cut_too(project, write):
    write_table(project / "counts.csv", {"kind": "ab", "Freq": [1_000, 7]})
    write_table(project / "visits.csv", sample(200, user_id=lambda n: n % 40, plan=lambda n: n % 2))
    write_table(project / "users.csv", {"id": range(40)})
    write_table(project / "plans.csv", {"plan": range(40), "fee": range(40)})
    write({"app.log": "".join(f"line {n}\n" for n in range(100))})
    with await load_corpus(["."], project) as corpus:
        halves = await corpus.halves("auto")
        assert halves.by == {"visits": "user_id", "lines": "time", "users": "id", "counts": "counted case"}
        shares = [rows_of(part, "SELECT Freq FROM counts") for part in (halves.open, halves.sealed)]
        assert (list(map(sum, zip(*shares, strict=True))), 440 < shares[0][0] < 560) == ([1_000, 7], True)
        assert rows_of(
            halves.open, "SELECT count(*) FROM visits JOIN users ON id = user_id JOIN plans USING (plan)"
        ) == [100]
        assert rows_of(halves.open, "SELECT text FROM files") == ["".join(f"line {n}\n" for n in range(50))]


def categories(seed, rows=300):
    chance = random.Random(seed)
    return {"id": range(rows), "arm": [n % 2 for n in range(rows)], "won": [chance.random() < 0.3 for _ in range(rows)]}


def joined(first, second, rows):
    return {name: [*first[name][:rows], *second[name]] for name in first}


@pytest.mark.parametrize(
    ("old", "new", "shared"),
    [
        (sample(), sample(seed=1), False),
        (sample(), joined(sample(), sample(seed=1), 20), True),
        (sample(), sample() | {"tag": range(80)}, True),
        (categories(0), categories(1), False),
        (categories(0), categories(0, rows=150), True),
    ],
)
async def test_rows_that_are_alike_by_chance_are_not_shared(project, old, new, shared):
    with (
        await load_corpus([write_table(project / "old.csv", old)], project) as corpus,
        await load_corpus([write_table(project / "new.csv", new)], project) as holdout,
    ):
        assert bool(await corpus.repeated_in(holdout)) == shared
