from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.base.text import lines_of
from disputatio.core.errors import InputError
from disputatio.core.workspace.edits import Misfit, apply_edits, changed_lines, edits_of_diff, revised, unified_hunks
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.writing import write_files
from tests.support.repositories import TOKEN

TEXT = st.lists(st.sampled_from(["a\n", "b\n", "\n", "++ b/c\n", "@@ -1 +1 @@\n", "d"]), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("Ship “every\u00a0month”.", 'Ship "every month"', 'Ship "every week"', "Ship “every\u00a0week”."),
        ("It’s 3\u00a0km  away.", "It's 3 km away", "It is near", "It is near."),
        ('“a” and "a"', '"a"', "b", "“a” and b"),
        ("one  \ntwo\n", "one\ntwo", "one\n2", "one  \n2\n"),
        ("a\u00a0b c", "a b ", "", "c"),
        ("if a:\n\tb()\n", "if a:\n    b()", "if a:\n    if c:\n        b()", "if a:\n\tif c:\n\t\tb()\n"),
        ("def f():\n    a()\n    b()\n", "a()\n  b()", "a()\n  c()", "def f():\n    a()\n    c()\n"),
    ],
)
def test_old_text_matches_exactly_or_else_once_it_is_normalised(text, old, new, result):
    assert apply_edits(text, [(old, new)]) == result


@pytest.mark.parametrize(
    ("text", "edits", "cause"),
    [
        ("“a” „a“", [('"a"', "b")], "more than once"),
        ("'a'", [('"a"', "b")], "not found"),
        ("a b", [("ab", "c")], "not found"),
        ("a", [("", "b")], "empty"),
        ("one two", [("one two", "1"), ("two", "2")], "overlaps"),
        ("a = 5", [("a = 5", "a = 50"), ("a = 5", "b = 1")], "overlaps"),
        ("a:\n    b\n", [("a:\n  b", "a:\n  b\n   c")], "indented otherwise"),
        (f"key = {TOKEN}", [(f"key = {masked(TOKEN)}", "key = None")], "mask"),
        (f"key = {TOKEN}", [("key", f"{masked(TOKEN)} key")], "mask"),
    ],
)
def test_what_does_not_fit_is_refused(text, edits, cause):
    with pytest.raises(Misfit, match=cause):
        apply_edits(text, edits)


def test_edits_may_share_their_context_or_be_the_same():
    assert apply_edits("a\nb\nc", [("a\nb", "A\nb"), ("b\nc", "b\nC"), ("c", "C")]) == "A\nb\nC"


@given(TEXT, TEXT)
def test_a_diff_and_a_run_of_lines_each_give_the_revision_back(before, after):
    assert revised(before, edits_of_diff(f"--- a/f\n+++ b/f\n{unified_hunks(before, after)}")) == after
    run, lines = changed_lines(before, after), lines_of(before)
    assert 1 <= run.line <= run.end_line
    if before:
        assert lines[: run.line - 1] + lines_of(run.new) + lines[run.end_line :] == lines_of(after)


def test_files_are_written_all_or_none(project, write):
    write({"a.md": "old", "file": "not a folder"})
    with pytest.raises(InputError, match=r"file/b\.md cannot be written"):
        write_files(project, {"a.md": b"new", "made/c.md": b"new", "file/b.md": b"new"})
    assert (Path("a.md").read_text(), sorted(path.name for path in project.iterdir())) == ("old", ["a.md", "file"])
