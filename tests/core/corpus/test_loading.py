"""The loader is called in this process, which is quicker than a worker for each case."""

import datetime
import gzip
import json

import duckdb
import openpyxl
import pytest

from disputatio.core.corpus.worker import json_queries, staging
from disputatio.core.errors import InputError

DAY = datetime.date(2024, 1, 15)
CLEAN = [("Zoë", 1234.5, DAY), ("Al", None, datetime.date(2024, 2, 3))]
RECORDS = [{"name": "Zoë", "mass": 1234.5, "day": "2024-01-15"}, {"name": "Al", "mass": None, "day": "2024-02-03"}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAVED = {
    "clean.csv": "name,mass,day\nZoë,1234.5,2024-01-15\nAl,NA,2024-02-03\n",
    "german.CSV": "name;mass;day\r\nZoë;1.234,5;15.01.2024\r\n;;\r\nAl;;03.02.2024\r\n".encode("cp1252"),
    "american.csv": "Report,,\nMade:,today,\n\n name , mass ,day\n"
    'Zoë,"$1,234.50",1/15/24\nAl,-,2/3/24\nTotal,1234.5,\n',
    "french.tsv": "name\tmass\tday\nZoe\u0308 \t1\u202f234,5\t15/01/2024\nAl\tN/A\t3 Feb 2024".encode("utf-16"),
    "gaps.csv": "name,mass,day\nZoë\0,1234.5,2024/1/15\n,,\nname,mass,day\nAl,,2024/2/3\n" + "\n" * 100,
    "a [1].jsonl": LINES,
    "a.jsonl.gz": gzip.compress(LINES.encode()),
    "windows.jsonl": LINES.replace("null", '"NA"').replace('"name"', '" name"').encode("utf-16"),
    "list.json": json.dumps(RECORDS, indent=1).encode("utf-8-sig"),
    "wrapped.json": json.dumps({"count": 2, "data": RECORDS}),
    "lines.json": LINES,
    "margin.csv": ",name,mass,day\n,Zoë,1234.5,2024-01-15\n,Al,NA,2024-02-03\n",
    "list.jsonl": json.dumps(RECORDS, indent=1),
    "pretty.jsonl": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "nan.jsonl": "# made today\n" + LINES.replace("null", "NaN").replace("}", ",}"),
    "nan.ndjson": LINES.replace("null", "NaN"),
    "pasted.json": "```json\n// two rows\n" + json.dumps(RECORDS, indent=1).replace("}\n]", "},\n]") + "\n```\n",
}


@pytest.mark.parametrize("large_from", [staging.LARGE_BYTES, 0], ids=["small", "large"])
@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them(loaded, monkeypatch, name, large_from):
    monkeypatch.setattr(staging, "LARGE_BYTES", large_from)
    rows, account = loaded({name: SAVED[name]})
    assert rows == CLEAN
    assert account.tables[0].columns == {"name": "VARCHAR", "mass": "DOUBLE", "day": "DATE"}


def test_workbooks_and_parquet(loaded):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["name", "mass", "day"], ["Zoë", 1.234, DAY]):
        book.active.append(row)
    book.create_sheet("Read me", 0).append(["Exported today"])
    book["Read me"].append(["By hand"])
    book.save("a.xlsx")
    duckdb.execute("COPY (SELECT 'Al' AS name, 2.5::DOUBLE AS mass, DATE '2024-01-15' AS day) TO 'b.parquet'")
    assert loaded({"a.xlsx": None})[0] == [("Zoë", 1.234, DAY)]
    rows, _ = loaded({"a.xlsx": None, "b.parquet": None})
    assert rows == [("Zoë", 1.234, DAY, "a.xlsx"), ("Al", 2.5, DAY, "b.parquet")]


@pytest.mark.parametrize(
    ("cell", "flag", "options", "value"),
    [
        ("1.234", "--decimal", {"decimal": "point"}, 1.234),
        ("1.234", "--decimal", {"decimal": "comma"}, 1234),
        ("1,234", "--decimal", {"decimal": "comma"}, 1.234),
        ("01/02/2024", "--date-order", {"date_order": "dmy"}, datetime.date(2024, 2, 1)),
        ("01/02/2024", "--date-order", {"date_order": "mdy"}, datetime.date(2024, 1, 2)),
    ],
)
def test_what_is_ambiguous_needs_an_option(loaded, cell, flag, options, value):
    files = {"t.csv": f"name;x\na;{cell}\n"}
    with pytest.raises(InputError, match=f"t.csv: {cell} in column 'x'.*{flag}"):
        loaded(files)
    assert loaded(files, **options)[0] == [("a", value)]


@pytest.mark.parametrize(
    ("second", "first_row", "note"),
    [
        (",[kg],m2", ("a", 1, 2), "row 2 was taken for units"),
        (",NA,-", None, ""),
        ("z,few,none", ("z", "few", None), "stays text because of 'few'"),
    ],
)
def test_a_row_of_units_is_no_data(loaded, second, first_row, note):
    rows, account = loaded({"t.csv": f"k,x,y\n{second}\na,1,2\nb,3,4\n"})
    assert first_row in (None, rows[0])
    assert note in account.outline()
    assert ("units" in account.outline()) == ("units" in note)


def test_day_numbers_are_pointed_out(loaded):
    assert "day numbers" in loaded({"t.csv": "order_date,days\n45306,45000\n"})[1].notes[0]


def test_a_broken_list_is_text_rather_than_some_of_its_rows(loaded):
    assert loaded({"t.json": '[\n{"a": 1},\n{"a": 2},\n{"a"'}, "SELECT count(*) FROM lines")[0] == [(4,)]


def test_another_column_can_settle_it(loaded):
    assert loaded({"t.csv": "x;y\n1.234;0,5\n"})[0] == [(1234, 0.5)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "12"], ["007", "12"]),
        (["12345678901234567890123"], ["12345678901234567890123"]),
        (["9007199254740993", "?"], [9007199254740993, None]),
        (["(5.5)", "−2", "1e3", "12%", "3.5-"], [-5.5, -2, 1000, 12, -3.5]),
        (["TRUE", "false"], [True, False]),
        (["two\nlines", "None"], ["two\nlines", "None"]),
        (["2024-01-15T10:00+02:00", "2024-01-15 08:00:00"], [datetime.datetime(2024, 1, 15, 8)] * 2),
        (["2024-02-30"], ["2024-02-30"]),
        (["10.1.20", "1.2.3"], ["10.1.20", "1.2.3"]),
        (["NA"], [None]),
    ],
)
def test_types(loaded, cells, values):
    rows, _ = loaded({"t.csv": "k,v\n" + "".join(f'a,"{cell}"\n' for cell in cells)}, "SELECT v FROM records")
    assert [value for (value,) in rows] == values


@pytest.mark.parametrize("large_from", [staging.LARGE_BYTES, 0], ids=["small", "large"])
def test_the_last_row_counts_towards_the_type(loaded, monkeypatch, large_from):
    monkeypatch.setattr(staging, "LARGE_BYTES", large_from)
    files = {
        "a.jsonl": '{"n": 1, "e": null}\n' * 25_000 + '{"n": 1.5, "late": 2}',
        "b.csv": "m\n" + "1\n" * 25_000 + "x",
    }
    rows, account = loaded(files, "SELECT max(n), max(late), (SELECT max(m) FROM b) FROM a")
    assert rows == [(1.5, 2, "x")]
    assert "stays text because of 'x'" in account.outline()


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ({}, {}),
        ({}, {"n": 1.5}),
        ({}, {"n": "NA"}),
        ({}, {"late": 1}),
        ({}, {"deep": {"counts": [0.5]}}),
        ({}, {"deep": {"late": 1}}),
        ({}, {"day": "2024-01-15 10:00:00"}),
        ({"at": "2024-01-15T10:00:00"}, {"at": "2024-01-15T10:00:00.5Z"}),
        ({"at": "2024-01-15T10:00:00"}, {"at": "2024-01-15T10:00+02"}),
        ({"none": None}, {"late": 1}),
        ({"empty": []}, {"empty": [1]}),
    ],
    ids=str,
)
def test_the_quick_pass_over_json_gives_what_the_whole_scan_does(loaded, monkeypatch, first, last):
    record = {"n": 1, "big": 2**60 + 1, "day": "2024-01-15", "deep": {"counts": [1], "BIGINT": 1, "NULL": 1}} | first
    files = {"a.jsonl": f"{json.dumps(record)}\n" * 5_000 + json.dumps(last)}
    expected = loaded(files, "SELECT DISTINCT * FROM records ORDER BY ALL")
    monkeypatch.setattr(staging, "LARGE_BYTES", 0)
    monkeypatch.setattr(json_queries, "_SAMPLE_ROWS", 10)
    if not last:
        monkeypatch.delattr(staging, "whole_scan")
    assert loaded(files, "SELECT DISTINCT * FROM records ORDER BY ALL") == expected


def test_files_of_one_shape_are_joined(loaded):
    files = {"sales-1.csv": "a,b\n1,2.5\n", "sales-2.csv": "B;A\n3,5;4\n", "order.csv": "z\n1\n"}
    files |= {"log1.jsonl": '{"t": 1, "u": 2}', "log2.jsonl": '{"t": "NA", "u": 2, "error": "x"}'}
    rows, account = loaded(files, "SELECT a, b, (SELECT sum(t) FROM log) FROM sales")
    assert rows == [(1, 2.5, 1), (4, 3.5, 1)]
    assert {table.name: table.rows for table in account.tables} == {"sales": 2, "table_order": 1, "log": 2}


def test_nothing_is_dropped_without_a_word(loaded):
    files = {"a.csv": "x,y,z\nred,2,3\n1,2,3,4\nRed,5\n", "b.jsonl": '{"k": 1}\n{"k": \n[1]\n', "c.png": b"\0\1\2"}
    files |= {"d.parquet": "broken", "e.xlsx": "broken", "f.jsonl.gz": gzip.compress(LINES.encode())[:-12], "g.txt": ""}
    _, account = loaded(files, "SELECT 1")
    assert {rows.path: rows.first for rows in account.unreadable} == {"a.csv": [3], "b.jsonl": [2, 3]}
    assert set(account.skipped) == {"c.png", "d.parquet", "e.xlsx", "f.jsonl.gz", "g.txt"}
    assert set(account.hashes) == {"a.csv", "b.jsonl"}
    told = "\n".join(account.warnings())
    assert all(words in told for words in ("Skipped 5 files", "3 rows could not", "too few cells", "'Red' and 'red'"))


def test_other_text_is_files_and_lines(loaded):
    long = "".join(f"line {number}\n" for number in range(1, 60_001))
    files = {"a.log": "日本語\r\n\r\nです".encode("cp932"), "b.log.gz": gzip.compress(long.encode()), "c.json": "// x"}
    assert loaded(files, "FROM files")[0] == [("a.log", "日本語\n\nです"), ("b.log.gz", long), ("c.json", "// x")]
    rows, _ = loaded(files, "FROM lines WHERE text <> 'line ' || line OR line = 60000")
    assert rows == [
        *(("a.log", 1, "日本語"), ("a.log", 2, ""), ("a.log", 3, "です")),
        *(("b.log.gz", 60_000, "line 60000"), ("c.json", 1, "// x")),
    ]
