import zipfile

import openpyxl
import pytest

BOOK = {"t.xlsx": None}


def book(rows, *merges, change=lambda book: None):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    for merge in merges:
        made.active.merge_cells(merge)
    change(made)
    made.save("t.xlsx")


def replace_in_sheet(old, new):
    with zipfile.ZipFile("t.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
    assert old in members[sheet]
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data.replace(old, new) if name == sheet else data)


def test_a_label_merged_down_is_in_each_row_and_an_amount_in_one(loaded):
    rows = [["team", "year", "n", "cost"], ["red", 2024, 1, 90], [None, None, 2], [None, None, 3], [None, 2025, 4, 5]]
    book(rows, "A2:A4", "B2:B4", "D2:D4")
    rows, account = loaded(BOOK)
    assert rows == [("red", 2024, 1, 90), ("red", 2024, 2, None), ("red", 2024, 3, None), (None, 2025, 4, 5)]
    assert "a number merged down" in account.notes[0]


def test_a_merged_title_is_no_header_and_two_rows_of_names_are_one(loaded):
    rows = [["Prices"], [], ["item", "price"], [None, "low", "high"], ["a", 1, 2], ["b", 3, 4]]
    book(rows, "A1:C2", "A3:A4", "B3:C3")
    rows, account = loaded(BOOK)
    assert (list(account.tables[0].columns), rows) == (["item", "price low", "price high"], [("a", 1, 2), ("b", 3, 4)])
    book([["who", None, "2024", None], ["id", "name", "low", "high"], [1, "a", 1, 2], [2, "b", 3, 4]], "A1:B1", "C1:D1")
    assert list(loaded(BOOK)[1].tables[0].columns) == ["id", "name", "low", "high"]


@pytest.mark.parametrize(
    ("stored", "value", "note"),
    [(b"", None, "1 formula was never calculated (first in B2)"), (b"0", 0, "every formula gives 0"), (b"4", 4, None)],
)
def test_formulas(loaded, stored, value, note):
    book([["n", "twice"], [2, "=A2*2"]])
    replace_in_sheet(b"<v></v>", b"<v>%s</v>" % stored)
    rows, account = loaded(BOOK)
    assert rows == [(2, value)]
    assert note in account.notes[0] if note else not account.notes


def test_what_is_hidden_and_what_is_only_in_a_format(loaded):
    def change(made):
        made.active["B2"].number_format, made.active["B3"].number_format = '"$"#,##0', "#,##0 [$€-407]"
        made.active["B4"].number_format = "[$-409]0"
        made.active.row_dimensions[3].hidden = True
        made.create_sheet("Old").sheet_state = "hidden"

    book([["item", "price"], ["a", 10], ["b", -1.234], ["c", 5]], change=change)
    rows, account = loaded(BOOK)
    assert rows == [("a", 10, "$"), ("b", -1.234, "€"), ("c", 5, None)]
    assert all(words in account.outline() for words in ("1 hidden row", "'Old', nothing was read", "currencies $, €"))


def test_sheets_that_are_joined_can_be_told_apart(loaded):
    def change(made):
        made.copy_worksheet(made.active).title = "Treated"

    book([["id", "n"], [1, 2]], change=change)
    assert loaded(BOOK, "SELECT source_file FROM records")[0] == [("t.xlsx:Sheet",), ("t.xlsx:Treated",)]
