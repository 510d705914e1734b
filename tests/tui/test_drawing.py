"""What needs no screen: where parts go, which keys answers get, and how text is cut."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console
from textual.geometry import Region

from disputatio.core.engine.blocks import Chart, Gauge, Mark
from disputatio.core.engine.moderator import STOP, Choice
from disputatio.core.report.transcript import Speech
from disputatio.tui.run.layout import AGAINST, ANSWER, BOARDS, FILES, LEDGER, QUESTION, SUBJECT, Needs, arrange
from disputatio.tui.run.question import answer_keys
from disputatio.tui.text.blocks import block_passages
from disputatio.tui.text.gauges import gauge_bar
from disputatio.tui.text.speeches import speech_passage


@settings(max_examples=600)
@given(st.integers(1, 250), st.integers(1, 80), st.integers(2, 7), st.integers(0, 60), st.booleans(), st.data())
def test_the_parts_fill_the_screen_without_overlap_and_the_focused_one_has_room(
    width, height, count, asks, zoomed, data
):
    seats = [f"s{n}" for n in range(count)]
    subject, has_entry, is_ruling, critic_first = (data.draw(st.booleans()) for _ in range(4))
    own = [SUBJECT, FILES, *[AGAINST, ANSWER] * has_entry] * subject
    focused = data.draw(st.sampled_from([*seats, LEDGER, BOARDS, *own, *[QUESTION] * bool(asks)]))
    speaking = data.draw(st.sets(st.sampled_from(seats)))
    more = (subject, critic_first, 6, has_entry, speaking, is_ruling and bool(asks))
    open_seat = focused if focused in seats else seats[1]
    lower = BOARDS if focused == BOARDS else LEDGER
    places = arrange(width, height, Needs(seats, open_seat, lower, True, 7, asks, focused, zoomed, *more))
    assert places[focused].area
    assert all(Region(0, 0, width, height).contains_region(region) for region in places.values())
    assert not any(one.intersection(other).area for one, other in combinations(places.values(), 2))
    assert sum(region.area for region in places.values()) == width * height


@given(st.lists(st.text(min_size=1).filter(lambda name: name != "stop"), max_size=12, unique=True))
def test_every_answer_gets_a_key_of_its_own_and_stop_keeps_s(names):
    options = [*(Choice(key=name, label=name) for name in names), STOP]
    keys = answer_keys(options, "jk")
    assert list(keys.values()) == options
    assert keys["s"] == STOP
    assert not keys.keys() & set("jk")


@given(st.text(), st.sampled_from(["", '{"objections": [{"text": "', '{"a": {"b": ["']), st.integers(12, 90))
def test_any_arriving_text_fits_its_pane_and_holds_no_control_character(text, opening, width):
    speech = Speech("k", "critic-r1", "b", "party", "Round 1", 1, 0.0, sealed=False, inherited=False)
    for strip in speech_passage(speech, opening + text, is_first=True).strips(Console(), width):
        assert strip.cell_length <= width
        assert not any(ord(letter) < 0x20 or 0x7F <= ord(letter) < 0xA0 for letter in strip.text)


def lines_of(block, width):
    return [strip for passage in block_passages(block) for strip in passage.strips(Console(), width)]


@given(
    st.none() | st.floats(),
    st.none() | st.tuples(st.floats(), st.floats()),
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=3),
    st.integers(20, 160),
)
def test_a_gauge_draws_any_number(value, interval, thresholds, width):
    marks = tuple(Mark(op="<", value=threshold, label="", tone="good") for threshold in thresholds)
    gauge = Gauge(value=value, marks=marks, interval=interval)
    assert gauge_bar(gauge, 15).cell_len == 15
    assert all(line.cell_length <= width for line in lines_of(gauge, width))


@pytest.mark.parametrize(
    ("interval", "bar"), [(None, "──┼───────●──"), ((4, 10), "──┼──━━━━━●──"), ((-2, 10), "──━┿━━━━━━●──")]
)
def test_an_interval_shows_whether_it_crosses_a_threshold(interval, bar):
    marks = (Mark(op=">", value=0, label="supported", tone="good"),)
    assert gauge_bar(Gauge(value=10, marks=marks, interval=interval), 13).plain == bar


CELLS = st.sampled_from(["", "x", "表\x1b[31m", "2024-01-05", "nan", "1e308"]) | st.integers(-9, 10**6).map(str)


@given(st.sampled_from(["bars", "line", "scatter"]), st.lists(st.tuples(CELLS, CELLS, CELLS)), st.integers(30, 160))
def test_any_chart_fits_its_width_and_holds_no_control_character(shape, rows, width):
    for line in lines_of(Chart(shape=shape, title="t\x07", columns=("a", "b", "c"), rows=rows), width):
        assert line.cell_length <= width and line.text.isprintable()


def test_bars_are_in_proportion_and_start_at_zero():
    chart = Chart(shape="bars", columns=("dept", "gap"), rows=(("A", "-20"), ("B", "40"), ("C", "0"), ("D", "")))
    a, b, c, d = (line.text for line in lines_of(chart, 40)[1:5])
    assert (a.count("▇"), b.count("▇"), c.count("▇")) == (10, 20, 0) and "missing" in d
    assert a.rindex("▇") + 1 == b.index("▇")


def test_points_lie_beside_their_ticks():
    chart = Chart(shape="scatter", columns=("x", "y"), rows=(("0", "0"), ("10", "50")))
    _, top, *_, bottom, axis, _ = (line.text for line in lines_of(chart, 60))
    assert top.startswith("50 ┤") and top.index("●") == axis.rindex("┬")
    assert bottom.startswith(" 0 ┤") and bottom.index("●") == axis.index("┬")
