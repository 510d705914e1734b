"""Tables with no header, with prose around them, with markers for missing values, and in less usual files."""

import io
import json
import random
import zipfile
from pathlib import Path

import duckdb
import openpyxl
import pytest

from disputatio.core.corpus import workbooks
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.worker import sources, staging
from disputatio.core.errors import InputError

SAVED_BY_LIBREOFFICE = Path(__file__).with_name("files")
TABLE, ROWS = "name,age,city\nAl,30,Oslo\nBo,40,Rome\n", [("Al", 30, "Oslo"), ("Bo", 40, "Rome")]
READINGS = [round(random.Random(at).uniform(315, 325), 2) for at in range(12)]
sizes = pytest.mark.parametrize("large_from", [staging.LARGE_BYTES, 0], ids=["small", "large"])


def told(account):
    return "\n".join(account.warnings())


def column(values):
    return {"t.csv": "k,v\n" + "".join(f"k{row},{value}\n" for row, value in enumerate(values))}


def zipped(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return output.getvalue()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("5.1,3.5,oak\n4.9,3.0,oak\n6.2,2.9,elm\n5.9,3.1,elm", 4),
        ("Al,30\nBo,40", 2),
        ("2024-01-15,up\n2024-01-16,down", 2),
        ("oak,2019\nelm,2020", 2),
        ("1,NA,a\n2,5,b", 2),
        ("oak,red\nelm,red\noak,blue", 3),
        ("country,2019,2020\nChad,5,6", 1),
        ("dose,10,20,30\na,1.5,2,4", 1),
        ("0,1\n0.5,0.25", 1),
        ("place,1/22/20\nChad,5", 1),
        ("type,name\ntype,x", 1),
    ],
)
def test_a_first_row_of_data_is_kept(loaded, text, rows):
    found, account = loaded({"t.csv": text})
    assert len(found) == rows
    assert ("no header" in told(account)) == (rows == len(text.split("\n")))


@sizes
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Lots of people,,\nat,,top\n,or,\n", "Some,,\n,also write,\n,,here\n"),
        ("# a comment, with, commas\n" * 45, "# the end\n"),
        ("These are the people whom we asked, in May, by post.\n", "\nExported today,,\n"),
        ("", "Source: the census,,\n"),
        ("", "Ages were given by the people themselves.,,\n"),
    ],
    ids=["scattered", "comments", "sentence", "source", "remark"],
)
def test_prose_around_a_table_is_no_part_of_it(loaded, monkeypatch, large_from, above, below):
    monkeypatch.setattr(staging, "LARGE_BYTES", large_from)
    rows, account = loaded({"t.csv": above + TABLE + below})
    assert (list(account.tables[0].columns), rows) == (["name", "age", "city"], ROWS)
    assert "taken for notes" in told(account)


def test_a_last_row_with_missing_values_is_no_note(loaded):
    assert loaded({"t.csv": f"{TABLE}Cy,,\n"})[0] == [*ROWS, ("Cy", None, None)]
    assert len(loaded({"t.csv": f"{TABLE}Source: us,,\n"}, totals="keep")[0]) == 3


def test_the_user_has_the_last_word_on_the_header(loaded):
    assert loaded({"t.csv": f"a;b\nc;d\n{TABLE}"}, header_row=3)[0] == ROWS
    assert loaded({"t.csv": "a,b\nc,d\n"}, header_row=0)[0] == [("a", "b"), ("c", "d")]
    assert loaded({"t.csv": "1,2\n3,4\n"}, header_row=1)[0] == [(3, 4)]
    assert "blank row" in loaded({"t.csv": f"\n{TABLE}"}, "SELECT 1", header_row=1)[1].skipped["t.csv"]


@pytest.mark.parametrize("marker", ["-99.99", "-999", "-9999.0", "***", ":", "#VALUE!"])
def test_a_marker_among_numbers_is_missing_and_is_named(loaded, marker):
    files, query = column([marker] * 7 + READINGS), "SELECT count(v), avg(v) FROM records"
    expected = [(12, pytest.approx(sum(READINGS) / 12))]
    rows, account = loaded(files, query)
    assert rows == expected
    assert marker.removesuffix(".0") in told(account)
    rows, account = loaded(files, query, missing=[marker])
    assert (rows, told(account)) == (expected, "")
    assert loaded(files, "SELECT count(v) FROM records", missing=["none"])[0] == [(19,)]


def test_markers_are_found_in_typed_files_and_may_be_any_word(loaded):
    duckdb.execute("COPY (SELECT unnest([-99.9, -999, 320, 321, 322])::FLOAT AS v) TO 't.parquet'")
    assert loaded({"t.parquet": None}, "SELECT avg(v) FROM records")[0] == [(321,)]
    assert loaded(column([1, "unknown", 3, 0]), "SELECT avg(v) FROM records", missing=["unknown", "0"])[0] == [(2,)]


def test_nines_that_may_be_a_value_are_not_guessed(loaded):
    with pytest.raises(InputError, match="--missing 999 if it does, or --missing none"):
        loaded(column([*range(20, 60), 999]))


@pytest.mark.parametrize(
    "values", [[9.99, 19.99, 29.99, 999], [*range(100)], [*range(-99, 50)], [-1, 0, 1, -1], [0, 0, 0, 99.99]], ids=str
)
def test_other_nines_are_values(loaded, values):
    assert loaded(column(values), "SELECT v FROM records")[0] == [(value,) for value in values]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", TABLE.replace(",", "\t").encode("utf-16")),
        ("t.txt", TABLE.replace(",", ";")),
        ("t.xls", TABLE.replace(",", "\t")),
        ("t.csv.zip", zipped({"t.csv": TABLE, "__MACOSX/._t.csv": "x"})),
        *(
            ("t.json", json.dumps(frame))
            for frame in (
                {"name": {"0": "Al", "1": "Bo"}, "age": {"0": 30, "1": 40}, "city": {"0": "Oslo", "1": "Rome"}},
                {"name": ["Al", "Bo"], "age": [30, 40], "city": ["Oslo", "Rome"]},
                {"0": {"name": "Al", "age": 30, "city": "Oslo"}, "1": {"name": "Bo", "age": 40, "city": "Rome"}},
                {"columns": ["name", "age", "city"], "index": [0, 1], "data": ROWS},
            )
        ),
    ],
    ids=["tabs", "semicolons", "text as xls", "zip", "columns", "lists", "index", "split"],
)
def test_other_files_hold_the_same_table(loaded, name, content):
    rows, account = loaded({name: content})
    assert (list(account.tables[0].columns), rows) == (["name", "age", "city"], ROWS)


@pytest.mark.parametrize(
    "text", ["Well, yes.\nNo, never.\nSo, then.\n", "all:\n\tcc a\n\tcc b\n", "10:00:00,123 up\n10:00:01,456 down\n"]
)
def test_other_text_stays_text(loaded, text):
    assert loaded({"t.txt": text}, "SELECT text FROM files")[0] == [(text,)]


def test_an_archive_that_cannot_be_read_names_the_cause(loaded, monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 10)
    files = {"a.csv.zip": "no", "b.csv.zip": zipped({"1.csv": "", "2.csv": ""}), "c.csv.zip": zipped({"c": TABLE})}
    causes = loaded(files, "SELECT 1")[1].skipped.values()
    assert all(words in cause for words, cause in zip(("not a zip", "2 .csv files", "limit"), causes, strict=True))


def test_the_folders_of_a_table_in_parts_are_columns(loaded, project):
    rows = "FROM (VALUES ('a b', 2024, 1), (NULL, 2025, 2)) t(arm, year, n)"
    duckdb.execute(f"COPY ({rows}) TO 'trial' (FORMAT parquet, PARTITION_BY (arm, year))")
    files = {str(path.relative_to(project)): None for path in project.rglob("*.parquet")} | {"t.csv": TABLE}
    assert loaded(files, "SELECT arm, year, n FROM trial ORDER BY n")[0] == [("a b", 2024, 1), (None, 2025, 2)]


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_older_and_open_workbooks(loaded, name):
    files = {name: (SAVED_BY_LIBREOFFICE / name).read_bytes()}
    rows, account = loaded(files, "SELECT team, day::VARCHAR, price, share FROM records")
    assert rows == [("red", "2024-01-15", 10, 0.25), ("red", "2024-02-03", 1.234, None), ("blue", "2024-02-03", 5, 0.5)]
    assert ("mixes the currencies $, €" if name.endswith("ods") else "currency formats are not seen") in told(account)
    assert loaded(files, sheet="old")[0] == [("a", 1)]
    assert "no sheet 'New', but 'Sales', 'Old'" in loaded(files, "SELECT 1", sheet="New")[1].skipped[name]


def test_a_strict_workbook_is_not_taken_for_an_empty_one(loaded):
    openpyxl.Workbook().save(saved := io.BytesIO())
    usual, strict = b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"
    with zipfile.ZipFile(saved) as book:
        parts = {name: book.read(name).replace(usual, strict) for name in book.namelist()}
    (cause,) = loaded({"a.xlsx": zipped(parts), "t.csv": TABLE}, "SELECT 1")[1].skipped.values()
    assert "Strict Open XML" in cause


def test_a_workbook_past_the_limit_is_refused(loaded, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_CELLS", 10)
    files = {"t.ods": (SAVED_BY_LIBREOFFICE / "sales.ods").read_bytes()}
    assert "over the limit of 10 cells" in loaded(files, "SELECT 1")[1].skipped["t.ods"]


def test_an_encoding_is_named_or_chosen(loaded):
    files = {"t.csv": "city,n\nPlzeň,1\n".encode("cp1250")}
    assert "That is a guess" in told(loaded(files)[1])
    rows, account = loaded(files, encoding="cp1250")
    assert (rows, told(account)) == ([("Plzeň", 1)], "")
    assert "not valid utf-8" in told(loaded(files, encoding="utf-8")[1])


def test_a_stored_reading_of_an_earlier_release_loads():
    assert Reading.model_validate({"decimal": "comma", "rules": 2}) == Reading(decimal="comma")
