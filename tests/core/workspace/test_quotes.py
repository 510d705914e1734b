import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.workspace.quotes import find_evidence, quote_occurs

PLAN = "We ship “every six\nmonths”.\n" + "filler\n" * 10 + "It's the last line.\n"


@pytest.mark.parametrize(
    ("quote", "citation", "mark"),
    [
        (None, None, None),
        (" ", "", None),
        ('SHIP "every  six months"', None, True),
        ("“It’s the last line.”", None, True),
        ("every seven months", None, False),
        ('""', None, False),
        (None, "docs/plan.md:13", True),
        (None, "docs/plan.md:14", False),
        (None, "docs/plan.md:0", False),
        (None, "./docs/plan.md:12-13", True),
        (None, "docs/plan.md:12-99", False),
        ("the last line", "docs/plan.md:12", True),
        ("the last line", "docs/plan.md:2", False),
        ("We ship 'every six months'", "plan.md:4", True),
        ("the last line", "subject:13", True),
        ("the last line", "line 13", True),
        ("the last line", "other.md:13", False),
        ("the last line", "docs/plan.md", True),
        (None, "docs/plan.md", None),
        ("import os", "src/app.py:1", True),
        (None, "src/app.py:2", False),
    ],
)
def test_marks(quote, citation, mark):
    assert find_evidence(quote, citation, {"docs/plan.md": PLAN}, {"src/app.py": "import os\n"}.get).verified is mark


def test_among_several_subjects_a_citation_must_name_one():
    subjects = {"a.md": "one", "b.md": "two"}
    assert [find_evidence("two", path, subjects).verified for path in ("b.md:1", "a.md:1", "subject:1")] == [
        True,
        False,
        False,
    ]


@given(st.lists(st.text("abcß", min_size=1), min_size=1), st.data())
def test_any_run_of_words_occurs_whatever_its_case_and_spacing(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    assert quote_occurs("  ".join(words[start:]).upper(), "\n".join(words))
    assert not quote_occurs(" ".join([*words, "z"]), "\n".join(words))


def test_a_quote_is_placed_on_its_own_lines_nearest_to_those_cited():
    found = find_evidence("every six months", "plan.md:3", {"docs/plan.md": PLAN})
    assert (found.path, found.line, found.end_line) == ("docs/plan.md", 1, 2)
    assert find_evidence("filler", "plan.md:7", {"plan.md": PLAN}).line == 7
