import json

from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.corpus.worker.records import document_records, documents, line_records

awkward = st.text('a"\\/*#,]}`\n ', max_size=6)
records = st.lists(st.dictionaries(awkward, awkward | st.integers() | st.none(), min_size=1), min_size=1, max_size=4)


@given(records, st.sampled_from(["// a note\n", "/* a, ] */", "```json\n", "# it's \"odd\n"]))
def test_comments_and_trailing_commas_change_no_value(rows, comment):
    text = comment + "[" + "".join(f"{json.dumps(row)},\n" for row in rows) + "]"
    assert document_records(documents(text)) == (rows, "")


@given(st.lists(st.text('{}[]":,a1 /*', max_size=12)))
def test_every_line_is_read_or_counted(lines):
    for line in lines:
        unreadable = []
        read = list(line_records([line], unreadable))
        assert bool(read) + bool(unreadable) == (bool(line.strip()) and not line.strip().startswith("//"))
