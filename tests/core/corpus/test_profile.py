import random

import pytest

from disputatio.core.corpus.account import Account
from disputatio.core.corpus.worker import profile
from disputatio.core.measuring.profile_blocks import profile_blocks
from tests.support.workers import work_in_process

CHANCE = random.Random(1)
VISITS = "user_id,arm,spent,day\n" + "".join(
    f"{row // 2},{'ab'[row % 3 > 0]},{row / 4 if row else ''},2024-01-{row + 1:02}\n" for row in range(12)
)


def test_each_column_by_itself(loaded):
    account = loaded({"visits.csv": VISITS})[1]
    assert account.tables[0].missing() == {"spent": 1}
    assert account.outline(rows=False).splitlines() == [
        "Table records: 12 rows, from visits.csv",
        "Columns:",
        "- user_id BIGINT: 6 distinct; 0 (2), 1 (2), 2 (2), 3 (2), 4 (2), 5 (2)",
        "- arm VARCHAR: 2 distinct; b (8), a (4)",
        "- spent DOUBLE: 1 missing; 11 distinct; 0.25 to 2.75",
        "- day DATE: 12 distinct; 2024-01-01 to 2024-01-12",
    ]


def test_a_long_table_says_which_counts_are_estimates(loaded, monkeypatch):
    monkeypatch.setattr(profile, "EXACT_ROWS", 100)
    account = loaded({"t.csv": "id,arm\n" + "".join(f"{row},{'ab'[row % 2]}\n" for row in range(3000))})[1]
    many, few = account.tables[0].profile
    assert many.approximate and 2000 < many.distinct <= 3000 and (many.low, many.high) == ("0", "2999")
    assert (few.approximate, few.commonest) == (False, (("a", 1500), ("b", 1500)))
    assert "about" in account.outline() and not account.sampling_hints()


def table_of(rows=240, **columns):
    """Each column is a function of the row's number. The rows are shuffled, since their order must not matter."""
    numbers = CHANCE.sample(range(rows), rows)
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [columns, *([f(n) for f in columns.values()] for n in numbers)]
    )


def bell(middle, spread):
    return lambda _: round(CHANCE.gauss(middle, spread))


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        (VISITS, ["series:day"]),
        ("Admit,Dept,Freq\nyes,A,512\nno,A,313\n", ["counts:Freq"]),
        ("spray,count\nA,10\nA,7\nB,2\nB,21\n", []),  # an outcome, since the same row comes again
        ("id,paid,humid,n\n1,0,1,2\n2,0,1,2\n3,1.5,2,3\n", []),
        (table_of(Day=lambda n: n % 30, Month=lambda n: 5 + n // 60), ["series:Month,Day"]),
        (table_of(year=lambda n: 2007 + n % 3, born=lambda n: f"1990-01-{n % 28 + 1:02}"), []),
        (table_of(24, p=lambda n: f"{2020 + n // 12}-{n % 12 + 1:02}", t=lambda n: n * 5), ["series:p", "series:t"]),
        (table_of(a=lambda n: 100 + n // 4, b=lambda n: f"x{n % 9}", c=lambda n: n % 7), ["cluster:a", "cluster:b"]),
        (table_of(flipper=bell(200, 14), time=bell(50, 5), v=lambda _: round(CHANCE.expovariate(1 / 30))), []),
    ],
)
def test_what_could_be_a_time_a_unit_or_a_count(loaded, text, hints):
    assert list(loaded({"t.csv": text})[1].tables[0].structure.hints) == hints


def test_which_text_is_a_log(loaded):
    stamped, prose = "".join(f"12:00:{n:02} up\n" for n in range(20)), "".join(f"{'word ' * n}\n" for n in range(1, 20))
    files = {"app.log.1": "ok\n", "syslog": stamped, "out.txt": stamped, "notes.txt": prose, "data.py": stamped}
    assert loaded(files, "SELECT 1")[1].tables[1].structure.sampled == ("app.log.1", "out.txt", "syslog")


def test_the_commonest_lines_of_a_log_are_not_given_away(loaded):
    account = loaded({"a.log": "ok\n" * 5 + "timeout\n" * 9}, "SELECT 1")[1]
    assert all(table.is_text for table in account.tables) and "timeout" not in account.outline(rows=False)


def test_no_part_of_a_secret_is_in_a_sample(loaded):
    token, body = "ghp_" + "a1B2" * 9, "MIIE" + "owIBAAKC" * 7 + "AQEA"
    key = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{body}\n{body}\n"
    files = {"t.csv": f"n,note\n1,{'x' * 60} {token}\n2,{token}\n{token},y\n", "key.txt": key}
    rows, account = loaded(files, "SELECT text FROM lines WHERE line = 3")
    outline = account.outline()
    assert rows == [("[masked: private key]",)]
    assert "a1B2" not in outline and "owIB" not in outline
    assert f"{'x' * 60} [masked: GitHub token]" in outline and "key.txt | 2 | [masked: private key]" in outline


def test_an_account_of_the_first_release_has_no_profile():
    table = {"name": "records", "rows": 1, "columns": {"n": "BIGINT"}, "sample": [["1"]], "paths": ["t.csv"]}
    account = Account.model_validate({"tables": [table]})
    assert account.outline() == "Table records: 1 row, from t.csv\nColumns: n BIGINT\nFirst rows:\n1"
    assert profile_blocks(account)[2].rows == (("n", "BIGINT"),)


def test_the_command(cli, write, monkeypatch):
    work_in_process(monkeypatch)
    write({"visits.csv": VISITS, "days.csv": "day\n01/02/2024\n"})
    [table] = cli("profile", "visits.csv", "--json").json["tables"]
    assert (table["name"], table["rows"]) == ("records", 12)
    assert {"name": "spent", "type": "DOUBLE", "missing": 1, "distinct": 11}.items() <= table["columns"][2].items()
    shown = cli("profile", "visits.csv", "days.csv", "--date-order", "dmy").out
    assert all(words in shown for words in ("1 (8%)", "2024-02-01", "series:day"))
    missing = cli("profile", "nothing.csv")
    assert missing.code == 2 and "nothing.csv" in missing.err
