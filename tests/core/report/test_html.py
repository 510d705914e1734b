import re
from html.parser import HTMLParser
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.base.plain import visible
from disputatio.core.engine import blocks
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import Store
from disputatio.core.report import loading
from disputatio.core.report.contents import whole_report
from disputatio.core.report.html import report_html
from disputatio.core.report.html_blocks import diff_lines
from tests.support import debates, lifts
from tests.support.server import Status

HOSTILE = '</pre></title><script>alert(1)</script><img src=x onerror="a"> {{ 7*7 }} Vec<T> &amp; \x1b[31m café'
MARKS = (
    blocks.Mark(op="<", value=0, label="refuted", tone="bad"),
    blocks.Mark(op=">", value=1, label="supported", tone="good"),
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.text, self.tags, self.attributes, self._open = source, "", set(), [], []
        self.feed(source)
        assert not self._open

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self._open += [tag] * (tag != "meta")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data * (self._open[-1:] != ["style"])

    def values(self, name):
        return [value for attribute, value in self.attributes if attribute == name]

    def assert_inert(self):
        assert self.tags.isdisjoint(
            {"script", "img", "link", "iframe", "object", "form", "use", "image", "foreignobject"}
        )
        assert not [name for name, _ in self.attributes if name.startswith("on") or name == "src"]
        assert sorted(self.values("href")) == sorted(f"#{id}" for id in self.values("id"))
        assert not re.search(r"url\(|@import|https?:|\x1b", self.source)


def exported(cli):
    done = cli("export", "last", "--format", "html")
    assert done.code == 0
    return Page(done.out)


@pytest.fixture
def view(server, project, cli):
    cli(*debates.arrange(server, project))
    return loading.load(Store.of().find("last"))[1]


def page_with(view, *shown, title="Extra"):
    view.apply(ev.Published(section=blocks.Section(id="extra", title=title, blocks=shown)))
    return Page(report_html(view, whole_report(view)))


def test_a_debate_has_its_outcome_threads_diff_and_transcript(view):
    page = Page(report_html(view, whole_report(view)))
    page.assert_inert()
    for words in (view.outcome.headline, "There is no way back after step 4.", "Why I concede O1.", "critic-r2"):
        assert words in page.text
    assert '<span class="added">+4. <mark>Keep the old table for a week, then drop it.</mark>' in page.source
    assert "prefers-color-scheme: dark" in page.source and "@media print" in page.source


def test_a_lift_has_its_audit_and_names_no_folder(server, project, cli, tmp_path):
    cli(*lifts.arrange(server, project))
    page = exported(cli)
    page.assert_inert()
    assert page.text.count("passed") >= len(lifts.TESTS)
    assert str(tmp_path) not in page.source


def test_what_a_model_or_a_user_wrote_is_shown_as_typed(server, project, cli):
    server.script(
        {
            "debate/opening": {"position": HOSTILE},
            "debate/critic-*": debates.critic(debates.point(HOSTILE)),
            "debate/lead-*": debates.rule_all("rebut"),
        }
    )
    assert cli("debate", "--topic", "<b>Bold</b> & co", "--max-rounds", 1).code == 1
    page = exported(cli)
    page.assert_inert()
    assert page.text.count(visible(HOSTILE)) >= 4  # the position and the objection, in the report and the transcript
    assert "<b>Bold</b> & co" in page.text


def test_every_kind_of_block_is_drawn_and_escaped(view):
    kinds = [
        (blocks.Paragraph(text=HOSTILE), 1),
        (blocks.Quote(text=HOSTILE), 1),
        (blocks.Bullets(items=(HOSTILE,)), 1),
        (blocks.Pairs(items=((HOSTILE, HOSTILE),)), 2),
        (blocks.Table(columns=(HOSTILE,), rows=((HOSTILE,),)), 2),
        (blocks.Chart(shape="bars", columns=(HOSTILE,), rows=((HOSTILE,),)), 2),
        (blocks.Chart(shape="line", title=HOSTILE, columns=("x", "y"), rows=((HOSTILE, "1"),)), 3),
        (blocks.Code(text=HOSTILE, language='"><script>'), 1),
        (blocks.Code(text=f"-a {HOSTILE}\n+b {HOSTILE}", language="diff"), 2),
        (blocks.Checklist(items=tuple(blocks.Check(label=HOSTILE, passed=p) for p in (True, False, None))), 3),
        (blocks.Gauge(label=HOSTILE, value=0.5, marks=MARKS, verdict=HOSTILE), 2),
    ]
    assert {type(block) for block, _ in kinds} == set(get_args(get_args(blocks.Block)[0]))
    for block, times in kinds:
        page = page_with(view, block)
        page.assert_inert()
        assert page.text.count(visible(HOSTILE)) == times, block.kind


@pytest.mark.parametrize(
    ("replies", "mode", "words"),
    [
        (debates.DEADLOCK, "deadlock", "Question for the moderator"),
        ({"debate/critic-r1": Status(401)}, "auto", "This run failed, so it has no outcome."),
    ],
)
def test_an_unfinished_run_says_so(server, project, cli, replies, mode, words):
    cli(*debates.arrange(server, project, replies), "--mode", mode)
    page = exported(cli)
    assert words in page.text and "interim" in page.text


def test_local_folders_are_left_out_and_other_paths_stay(view, project, home):
    run = Store.of().find("last").path
    said = f"{project}/src/a.py, {run}/record.json, {Path.home()}/notes, {project.parent}/other, /api/v1/users, /tmp/x"
    page = page_with(view, blocks.Paragraph(text=said))
    assert f"./src/a.py, …/runs/{view.id}/record.json, ~/notes, …/other, /api/v1/users, /tmp/x" in page.text


def test_a_subject_named_by_a_long_absolute_path_keeps_only_its_name(server, project, cli, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("private")
    debates.arrange(server, elsewhere)
    cli("debate", elsewhere / "plan.md")
    page = exported(cli)
    assert "…/plan.md" in page.text and str(elsewhere) not in page.source


def test_a_removed_line_of_dashes_is_not_a_header():
    lines = diff_lines("--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old remark\n+++ new remark\n same\n")
    assert [line.kind for line in lines] == ["file", "file", "hunk", "removed", "added", "same"]


@given(st.lists(st.text("+-@ ab\\", max_size=8), min_size=1).map("\n".join))
def test_marking_a_diff_loses_nothing(diff):
    assert "\n".join(line.before + line.changed + line.after for line in diff_lines(diff)) == diff.rstrip("\n")


def test_a_gauge_shows_its_interval_and_its_verdict(view):
    page = page_with(view, blocks.Gauge(label="P1", value=2, interval=(0.5, 3), marks=MARKS, verdict="uncertain"))
    assert "0.5 to 3" in page.text and "uncertain" in page.text and "supported if > 1" in page.text
    assert {"interval muted", "value muted", "range bad", "range good"} <= set(page.values("class"))


def test_a_chart_is_drawn_in_the_page_above_its_numbers(view, project):
    rows = (("1973-05-01", "41", f"{project}/a"), ("1973-05-02", "", f"{project}/a"), ("1973-05-03", "12", "b"))
    page = page_with(view, blocks.Chart(shape="scatter", columns=("day", "ozone", "site"), rows=rows))
    page.assert_inert()
    assert "1973-05-01, ./a: 41" in page.text and "Not drawn: 1 missing value." in page.text
    assert "ozone by day. The numbers follow in a table." in page.values("aria-label")


def test_a_label_that_is_cut_gives_away_no_folder(view, project):
    rows = tuple((f"{project}/{name}", "1") for name in "ab")
    page = page_with(view, blocks.Chart(shape="bars", columns=("file", "lines"), rows=rows))
    assert str(project)[:15] not in page.source
