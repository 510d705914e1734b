import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from disputatio.core.engine.blocks import Bullets, Chart, Code, Gauge, Mark, Pairs, Paragraph, Quote, Section, Table
from disputatio.core.report.markdown import block_markdown, code_span, gauge_line, inert, sections_markdown

OUTSIDE = st.text("a|\\`\n\r#> \x1b\x85", max_size=20)
PIECES = ["<img src=x>", "<!--", "![a](b)", "[a](b)", "[a]: b", "![a]", "@octocat", "&#64;octocat", "<1`@a.b>", "<a:b>"]
PIECES += ["`", "`", "``", "```", "~~~", "\\", "\n", "\n", " ", " ", "\t", "- ", "> ", "|", "-|-", "(", "a", "*", "_"]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
PARSER = MarkdownIt().enable("table")


def kinds(block):
    return [token.type for token in PARSER.parse(block_markdown(block)) if token.level == 0]


def alive(markdown):
    tokens = [each for token in PARSER.parse(markdown) for each in (token, *(token.children or ()))]
    mentions = [t for t in tokens if t.type == "text" and re.search(r"(?<![A-Za-z0-9])@octocat", t.content)]
    return mentions + [token for token in tokens if token.type.startswith(("html", "image", "link"))]


@given(OUTSIDE, OUTSIDE)
def test_no_text_breaks_a_table(one, other):
    text = block_markdown(Table(columns=("A", "B", "C"), rows=((one, other, "last"),)))
    cells = [token.content for token in PARSER.parse(text) if token.type == "inline"]
    assert (len(cells), cells[-1]) == (6, "last")


@given(OUTSIDE)
def test_no_text_leaves_its_fence_or_quote(text):
    assert kinds(Code(text=text)) == ["fence"]
    assert kinds(Quote(text=text)) == ["blockquote_open", "blockquote_close"]


@settings(max_examples=200)
@given(HOSTILE, HOSTILE)
@example("```", "<img src=x>")
@example("a|b\n-|-\n`a|<img src=x>`", "`\n`<img src=x>`")
def test_no_text_comes_alive(one, other):
    blocks = (Paragraph(text=one), Code(text=other), Quote(text=one), Quote(text=other), Bullets(items=(one, other)))
    blocks += (Pairs(items=((one, other),)), Table(columns=(one, "B"), rows=((other, one),)))
    assert alive(sections_markdown([Section(id="a", title=other, blocks=blocks)])) == []
    assert alive(f"**O1** at {code_span(one)}: {inert(' '.join(other.split()))}") == []


@pytest.mark.parametrize("text", ["a < b and c <= 3, x[0] & y_z", "`List<int>` and (`@property`)", "me@example.org"])
def test_harmless_text_stays_as_typed(text):
    assert block_markdown(Paragraph(text=text)) == text


def test_escaped_text_reads_as_it_was_typed():
    text = r"<b>x</b> \<i> ![a](b) &amp; `tick"
    assert "".join(part.content for part in PARSER.parseInline(inert(text))[0].children) == text
    assert block_markdown(Quote(text="<b>\n```html\n<b>\n```")) == "> &lt;b>\n> ```html\n> <b>\n> ```"


def test_a_chart_is_its_table_and_a_gauge_has_its_interval():
    chart = Chart(shape="bars", title="Sales", columns=("day", "n"), rows=(("Mon", "3"),))
    assert block_markdown(chart) == "Sales\n\n| day | n |\n|---|---|\n| Mon | 3 |"
    mark = Mark(op=">", value=0.2, label="supported", tone="good")
    gauge = Gauge(value=0.31, marks=(mark,), interval=(0.1, 0.52), verdict="uncertain")
    assert gauge_line(gauge) == "0.31, interval 0.1 to 0.52: uncertain (supported if > 0.2)"
    assert gauge_line(Gauge(label="n", value=None, marks=())) == "n: no number"
