"""What could be read in two ways is settled by the table, by the user, or with a note that says how."""

import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from disputatio.core.corpus.worker import staging
from disputatio.core.corpus.worker.totals import drop_totals
from disputatio.core.errors import InputError

TOTALLED = "id,item,n\n1,a,10\n2,b,20\n3,c,30\n,Total,60"
REGIONS = "region,sales\nNA,10\nEU,20\nAPAC,30\nNA,40"


def column(cells, name="v"):
    return {"t.csv": f"k,{name}\n" + "".join(f'k{row},"{cell}"\n' for row, cell in enumerate(cells))}


def find_totals(connection, rows):
    """The positions of the rows that went, and the notes."""
    connection.execute(f"CREATE OR REPLACE TABLE t ({', '.join(f'c{at} VARCHAR' for at in range(len(rows[0])))})")
    connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
    notes = drop_totals(connection, "t")
    return [at for at in range(len(rows)) if (at,) not in connection.sql("SELECT rowid FROM t").fetchall()], notes


def told(account):
    return "\n".join(account.warnings())


@pytest.mark.parametrize(
    ("text", "dropped", "note"),
    [
        ("a,10|b,20|Total,30", [2], "taken for a total"),
        ("1,a,10|2,b,20|,Grand total:,30", [2], "taken for a total"),
        ("1,a,10|2,b,20|3,TOTAL,30", [2], "taken for a total"),
        ("Total,30|a,10|b,20", [0], "taken for a total"),
        ("a,10|b,20|Subtotal,30|c,5|Subtotal,5|Total,35", [2, 4, 5], "3 rows ('Subtotal', 'Total')"),
        ("E,a,1|E,b,2|E Total,,3|W,a,4|W,b,5|W Total,,9", [2, 5], "taken for totals"),
        ("20,m,1|21,m,2|20,f,3|21,f,4|20,Total,4|21,Total,6", [4, 5], "taken for totals"),
        ("a,10|b,20|All regions,30", [2], "'All regions'"),
        ("a,10|b,20|Average,15", [2], "'Average'"),
        ("a,1.000;5|b,2.000;5|Summe,3.001;0", [2], "'Summe'"),
        ("a,$10|b,$20|Total,$30|Source: the ledger,", [2, 3], "1 row of notes below"),
        ("a,10|b,20|Total,", [2], "taken for a total"),
        ("a,10|b,20|Total,500", [2], "taken for a total"),
        ("a,10|b,20|c,30|,60", [3], "the last row holds the total"),
        ("Shell,100|BP,80|Total,60", [], "stayed in"),
        ("Shell,100|Total,60|BP,80", [], "stayed in"),
        ("m,1|f,2|Total,3|m,5|f,5|Total,99", [], "stayed in"),
        ("a,10|All Saints,25|b,20", [], None),
        ("a,1|b,2|c,3", [], None),
        ("a,1,fine|b,2,slow|c,3,all good", [], None),
        ("All Saints,1|a,1|b,0", [], None),
        ("a,1|b,2|,3", [], None),
        ("low,10|high,30|average,12", [], None),
    ],
)
def test_totals(reader, text, dropped, note):
    rows = [[cell.replace(";", ",") or None for cell in row.split(",")] for row in text.split("|")]
    gone, notes = find_totals(reader, rows)
    assert gone == dropped
    assert note in notes[0] if note else not notes


@settings(max_examples=15, deadline=None)
@given(st.lists(st.lists(st.integers(1, 10**6), min_size=1, max_size=5), min_size=1, max_size=5), st.booleans())
def test_subtotals_and_a_total_leave_just_the_rows(reader, groups, with_subtotals):
    rows = []
    for group in groups:
        rows += [["item", str(value)] for value in group]
        if with_subtotals:
            rows.append(["Subtotal", str(sum(group))])
    rows.append(["Total", str(sum(map(sum, groups)))])
    assert find_totals(reader, rows)[0] == [position for position, row in enumerate(rows) if row[0] != "item"]


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": TOTALLED},
        {"t.csv": TOTALLED.replace("id,", "rowid,").replace(",Total", "Total,")},
        {"t.json": '[{"item": "a", "n": 25}, {"item": "b", "n": 35}, {"item": "Total", "n": 60}]'},
    ],
    ids=["csv", "rowid", "json"],
)
def test_a_total_is_not_summed(loaded, files):
    rows, account = loaded(files, "SELECT sum(n) FROM records")
    assert rows == [(60,)]
    assert "'Total' was taken for a total" in told(account)
    assert not any(name.startswith(" ") for name in account.tables[0].columns)


def test_the_user_has_the_last_word_on_totals(loaded):
    assert loaded({"t.csv": TOTALLED}, "SELECT sum(n) FROM records", totals="keep")[0] == [(120,)]
    assert loaded({"t.csv": "k,n\na,9\nTotal,1\nb,9"}, "SELECT sum(n) FROM records", totals="drop")[0] == [(18,)]


@pytest.mark.parametrize("large_from", [staging.LARGE_BYTES, 0], ids=["small", "large"])
def test_the_subtotals_of_a_long_table(loaded, monkeypatch, large_from):
    monkeypatch.setattr(staging, "LARGE_BYTES", large_from)
    text = "shop,item,n\n" + "".join(f"s{at},a,2\n" * 10_000 + f"s{at},Subtotal,20000\n" for at in range(11))
    rows, account = loaded({"t.csv": text}, "SELECT count(*), sum(n) FROM records")
    assert rows == [(110_000, 220_000)]
    assert "11 rows ('Subtotal') were taken for totals" in told(account)


def test_only_versions_are_kept_from_being_numbers(loaded):
    names = "conversions,conversion_rate,diversion,version_share,version,appVersion,osversion,Version No."
    rows, _ = loaded({"t.csv": f"{names}\n9,0.1,1.5,0.5,2,1.10,1.10,1.10\n"})
    assert rows == [(9, 0.1, 1.5, 0.5, 2, "1.10", "1.10", "1.10")]


def test_currencies_are_named_and_kept(loaded):
    rows, account = loaded(column(["$10", "20 €", "¥3000", "5"], "price"), "SELECT price, price_currency FROM records")
    assert rows == [(10, "$"), (20, "€"), (3000, "¥"), (5, None)]
    assert "mixes the currencies $, ¥, €" in told(account)


@pytest.mark.parametrize(
    ("files", "note"),
    [
        (column(["$10", "$20"]), None),
        (column(["USD", "EUR"], "currency_code"), "has EUR, USD"),
        (column(["12%", "0.5"]), "and 0.5, which has no such sign"),
    ],
)
def test_other_mixed_units(loaded, files, note):
    words = told(loaded(files)[1])
    assert note in words if note else not words


@pytest.mark.parametrize(
    ("files", "options", "kept", "note"),
    [
        ({"t.csv": REGIONS}, {}, 2, "--na missing"),
        ({"t.csv": REGIONS}, {"na": "missing"}, 0, None),
        ({"t.csv": "iso,n\nNA,NA\nZA,2"}, {}, 1, "--na missing"),
        ({"t.csv": "sex,n\nNA,1\nmale,2"}, {}, 0, "--na text"),
        ({"t.csv": "sex,n\nNA,1\nmale,2"}, {"na": "text"}, 1, None),
        ({"t.csv": "sex,n\nNA,NA\nMALE,2"}, {}, 0, None),
        ({"t.jsonl": '{"who": "NA"}\n{"who": "Al"}'}, {}, 1, "--na missing"),
        ({"t.jsonl": '{"who": "NA"}\n{"who": " EU"}\n{"who": ""}'}, {}, 1, "--na missing"),
    ],
)
def test_na_among_labels(loaded, files, options, kept, note):
    rows, account = loaded(files, **options)
    assert [row[0] for row in rows].count("NA") == kept
    assert note in told(account) if note else not told(account)


@pytest.mark.parametrize(
    ("cells", "options", "first", "note"),
    [
        (["25/12/68", "26/11/55"], {}, (1968, 12, 25), "--century 1900"),
        (["25/12/68"], {"century": 2000}, (2068, 12, 25), None),
        (["12/25/05"], {"century": 1900}, (1905, 12, 25), None),
        (["15 Jan 24", "3-Feb-68", "Jan 5, 24"], {}, (2024, 1, 15), "1950 to 2049"),
        (["15.01.24", "03.02.24"], {}, (2024, 1, 15), "--date-order ymd"),
        (["24/01/15"], {"date_order": "ymd"}, (2024, 1, 15), "century"),
        (["99-01-15"], {}, (1999, 1, 15), "century"),
        (["24-01-15", "24-02-16"], {"date_order": "ymd"}, (2024, 1, 15), "century"),
        (["24-01-15", "24-02-16"], {"date_order": "dmy"}, (2015, 1, 24), "century"),
        (["15/01/2024"], {"date_order": "ymd"}, (2024, 1, 15), None),
    ],
)
def test_years_of_two_digits(loaded, cells, options, first, note):
    rows, account = loaded(column(cells), **options)
    assert rows[0][1] == datetime.date(*first)
    assert note in told(account) if note else not told(account)


def test_dashes_leave_the_order_open(loaded):
    with pytest.raises(InputError, match=r"24-01-15 in column 'day'.*--date-order dmy or --date-order ymd"):
        loaded({"t.csv": "day,n\n24-01-15,1\n24-02-16,2"})
    rows, account = loaded(column(["20-00-47", "40-47-84"]))
    assert (rows[0][1], told(account)) == ("20-00-47", "")
