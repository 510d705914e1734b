from disputatio.core.review.exports.sarif import line_hash
from tests.support.debates import critic, lead, point
from tests.support.github import BROKEN


def test_a_lines_hash_ignores_blanks_and_line_ends_and_counts_equal_lines():
    assert line_hash(b"", 1) == f"{65535 * 37**99 % 2**64:x}:1"
    assert line_hash(b"new\n  a = 1\r\n\tb\r", 2) == line_hash(b"a=1\nb\n", 1) != line_hash(b"a=1\nc\n", 1)
    first, third = (line_hash(b"total += price\n" * 30, line) for line in (1, 3))
    assert third == first.replace(":1", ":3")


def test_sarif_has_the_hash_of_the_line_that_was_reviewed(review, cli):
    found = point("top gives the smallest value.", quote="sorted(values)[0]", citation="app.py:6")
    review({"critic-r1": critic(found), "lead-r1": lead(O1="concede")}, "--max-rounds", 1)
    (result,) = cli("export", "last", "--format", "sarif").json["runs"][0]["results"]
    assert result["partialFingerprints"]["primaryLocationLineHash"] == line_hash(BROKEN.encode(), 6)
