from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from disputatio.core.run.blocks import Code, Quote, Table
from disputatio.core.views.markdown import block_markdown

OUTSIDE = st.text("a|\\`\n\r#> \x1b\x85", max_size=20)


def kinds(block):
    return [token.type for token in MarkdownIt().enable("table").parse(block_markdown(block)) if token.level == 0]


@given(OUTSIDE, OUTSIDE)
def test_no_text_breaks_a_table(one, other):
    text = block_markdown(Table(columns=("A", "B", "C"), rows=((one, other, "last"),)))
    cells = [token.content for token in MarkdownIt().enable("table").parse(text) if token.type == "inline"]
    assert (len(cells), cells[-1]) == (6, "last")


@given(OUTSIDE)
def test_no_text_leaves_its_fence_or_quote(text):
    assert kinds(Code(text=text)) == ["fence"]
    assert kinds(Quote(text=text)) == ["blockquote_open", "blockquote_close"]
