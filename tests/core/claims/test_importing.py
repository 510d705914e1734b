import json
from pathlib import Path

import openpyxl
import pytest

from disputatio.core.claims import Register
from disputatio.core.errors import InputError

ROWS = [["Café opens at 8", "hours", "8", 0.8], ["Café opens at 9", "hours", "9", None]]
COLUMNS = ["statement", "topic", "value", "confidence"]
OBJECTS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
FILES = {
    "plain.csv": "statement,topic,value,confidence\nCafé opens at 8,hours,8,0.8\nCafé opens at 9,hours,9,\n".encode(),
    "saved.csv": (
        "Our claims;;;\r\n\r\n Statement ;TOPIC;Value;Confidence\r\n"
        "Café opens at 8;hours;8;0,8\r\n;;;\r\nCafé opens at 9;hours;9;NA\r\n"
    ).encode("cp1252"),
    "tabs.txt": (
        "statement\ttopic\tvalue\tconfidence\nCafé opens at 8\thours\t8\t80%\nCafé opens at 9\thours\t9\t\n"
    ).encode("utf-16"),
    "list.json": json.dumps(OBJECTS, indent=1).encode("utf-8-sig"),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)).encode(),
}


def load(register, name, value):
    Path(name).write_text(value if isinstance(value, str) else json.dumps(value))
    return register.import_file(name)


@pytest.mark.parametrize("name", [*FILES, "book.xlsx"])
def test_files_as_people_save_them_import_alike_and_once(register, name):
    if name in FILES:
        Path(name).write_bytes(FILES[name])
    else:
        book = openpyxl.Workbook()
        for row in (COLUMNS, *ROWS):
            book.active.append(row)
        book.save(name)
    assert register.import_file(name).contradictions == ("X1",)
    assert [(c.statement, c.confidence) for c in register.claims()] == [(ROWS[0][0], 0.8), (ROWS[1][0], 0.5)]
    before = register.export()
    assert (register.import_file(name).added, register.export()) == (0, before)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "statement,stakes\nfine,0.1\nbad,7\n", "row 3: `stakes`"),
        ("a.csv", "claim,topic\nfine,t\n", "no `statement`, only: claim, topic"),
        ("a.jsonl", '{"statement": "fine"}\n{"statement": \n', "line 2"),
        ("a.json", '[{"statement": "fine"}, 3]', "item 2"),
        ("a.json", '[{"statement": ["a"]}]', "must be text"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '{"claims": ["a", "A"]}', "two claims that differ"),
        ("a.json", '{"claims": ["a", "b"], "evidence_log": [{"claim": "C7"}]}', "names C7"),
        ("a.json", '{"claims": ["a", "b"], "status": "done"}', "active or resolved"),
    ],
    ids=range(9),
)
def test_a_bad_row_is_named_and_nothing_is_imported(register, name, text, cause):
    with pytest.raises(InputError, match=cause):
        load(register, name, text)
    assert not register.path.exists()


def test_na_is_missing_only_in_a_table_that_uses_it_so(register):
    load(register, "a.csv", "statement,topic,value,context\nWe ship there first,region,NA,NA\n")
    load(register, "b.csv", "statement,topic,value,context\nLunch is at noon,NA,NA,NA\nIt is unknown,region,NA,NA\n")
    found = [(claim.topic, claim.value, claim.context) for claim in register.claims()]
    assert found == [("region", "NA", "NA"), ("", "", ""), ("region", "", "")]


def test_a_column_that_is_not_read_is_reported(register):
    assert load(register, "a.csv", "statement,owner\nfine,ops\n").ignored_columns == ("owner",)


def test_a_record_without_ids_and_with_sentences_for_rules(register):
    record = {
        "detected_at": "2026-01-05T10:00:00Z",
        "claims": [{"statement": "Retry", "context": "reads"}, {"statement": "Never retry", "context": "writes"}],
        "strategy": "mirror-pair",
        "status": "active",
        "impact": {"scope": 0.4, "reversibility": 0.6, "stakes": 0.4, "composite": 0.4},
        "bridge_rules": ["Retry only what is idempotent"],
        "resolution": None,
        "evidence_log": ["An outage in May"],
        "recurrence_count": 2,
    }
    load(register, "a.json", record)
    before = register.export()
    (found,) = register.contradictions()
    assert (found.strategy, found.impact.composite, found.recurrence_count) == ("mirror-pair", 0.4, 2)
    assert (register.ask("X1", "writes").value, register.ask("X1").truth) == ("Never retry", 0)
    assert (load(register, "a.json", record).contradictions, register.export()) == ((), before)


def test_taken_ids_are_replaced_everywhere(register, clash, tmp_path):
    clash()
    register.add_evidence("X1", "C2", 0.5)
    register.resolve("X1", keep="C2")
    other = Register(tmp_path)
    for value in "ab":
        other.add(value, topic="other", value=value)
    load(other, "a.json", register.export())
    record = other.contradiction("X2")
    assert (record.resolution.keep, record.evidence_log[0].claim, other.ask("port").value) == ("C4", "C4", "8080")


def test_an_old_export_does_not_undo_a_reopening(register, clash):
    clash()
    register.resolve("X1", keep="C1")
    exported = register.export()
    register.reopen("X1")
    load(register, "a.json", exported)
    assert register.contradiction("X1").status == "active"
