import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.corpus.sheets import delimited_sheet, read_rows
from disputatio.core.errors import InputError

ROWS = [{"statement": "Tea, then café", "topic": "drinks"}, {"statement": "Ship it", "topic": ""}]


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ('statement,topic\n"Tea, then café",drinks\nShip it\n', [2, 3]),
        ("sep=;\r\n statement ;topic;\r\nTea, then café;drinks;\r\n;;\r\nShip it;;\r\n".encode("cp1252"), [2, 4]),
        ("Claims, 2024\n\nstatement\ttopic\nTea, then café\tdrinks\nShip it\t\n".encode("utf-16"), [4, 5]),
        ('```csv\nstatement, topic\n"Tea, then café", drinks\nShip it,\n```\n', [3, 4]),
    ],
    ids=["plain", "excel", "titled", "pasted"],
)
def test_rows_come_with_the_numbers_that_the_user_sees(project, write, content, numbers):
    write({"t.csv": content})
    assert read_rows(project / "t.csv") == list(zip(numbers, ROWS, strict=True))


def test_a_workbook(project):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["name ", "day", "size"], ["a", datetime.datetime(2024, 1, 2), 2.0]):
        book.active.append(row)
    book.save("t.xlsx")
    assert read_rows(project / "t.xlsx") == [(4, {"name": "a", "day": "2024-01-02", "size": "2"})]


@pytest.mark.parametrize("cells", [["1,5", "2,5"], ["One, two", "Three"], ["a", "b; c", "d"]])
def test_separators_in_a_single_column_are_part_of_the_values(project, write, cells):
    write({"t.csv": "\n".join(["value", *cells])})
    assert [row for _, row in read_rows(project / "t.csv")] == [{"value": cell} for cell in cells]


def test_a_stray_quotation_mark_takes_no_other_row_with_it(project, write):
    write({"t.csv": 'a,b\n"open,1\nnext,2\n'})
    assert [row["b"] for _, row in read_rows(project / "t.csv")] == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("t.csv", "a,b\n1,2\n1,2,3\n", "row 3"), ("t.csv", ",,\n", "empty"), ("t.xlsx", "text", "workbook")],
)
def test_a_broken_table_names_the_cause(project, write, name, content, cause):
    write({name: content})
    with pytest.raises(InputError, match=cause):
        read_rows(project / name)


@given(st.integers(2, 5), st.sampled_from(",;\t|"), st.sampled_from(["", "Report\n\n", "Made: 1 May\n"]), st.data())
def test_a_written_table_is_read_back(width, delimiter, title, data):
    header = [f"name{position}" for position in range(width)]
    cell = st.text('ab1,;" \n', min_size=1, max_size=5).map(lambda text: f"x{text}")
    rows = data.draw(st.lists(st.lists(cell, min_size=width, max_size=width), min_size=2, max_size=6))
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    sheet = delimited_sheet(io.StringIO(title + file.getvalue()))
    assert (sheet.header, [cells for _, cells in sheet.rows]) == (header, rows)


TITLES = [[], [["Sales report"]], [["Sales, by region"], ["Exported 2024-01-15"], []], [["Date:", "2024-01-15"], []]]
NAMES = ["id", "mass (g)", "Price, USD", "Q1 2024", "Größe", "% done", "No."]
COLUMNS = [["1,5", "20,25"], ["a, b", "x; y", '5" disk', "two\nlines"], ["2024-01-15 10:00"], ["", "", "NA", "x"]]


@given(st.sampled_from(",;\t"), st.sampled_from(TITLES), st.booleans(), st.data())
def test_an_exported_sheet_is_found_under_its_titles(delimiter, title, padded, data):
    columns = [["7", "1200"], *data.draw(st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=4))]
    header = data.draw(st.permutations(NAMES))[: len(columns)]
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, columns)).map(list), min_size=2, max_size=8))
    title = [row + [""] * (len(header) - len(row)) * padded for row in title]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([*title, header, *rows])
    sheet = delimited_sheet(io.StringIO(file.getvalue()))
    assert (sheet.header, [cells for _, cells in sheet.rows]) == (header, rows)


@given(st.text('a1,;\t"\n \0=sep'))
def test_any_text_gives_distinct_names_and_rising_row_numbers(text):
    if sheet := delimited_sheet(io.StringIO(text)):
        numbers = [sheet.header_row, *(number for number, _ in sheet.rows)]
        assert numbers == sorted(set(numbers))
        assert len(set(sheet.header)) == len(sheet.header) > 0
