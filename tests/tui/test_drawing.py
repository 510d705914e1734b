"""What needs no screen: where parts go, which keys answers get, and how text is cut."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from textual.geometry import Region

from disputatio.core.run.blocks import Gauge, Mark
from disputatio.core.run.moderator import STOP, Choice
from disputatio.core.views.transcript import Speech
from disputatio.tui.run.layout import BOARDS, LEDGER, QUESTION, Needs, arrange
from disputatio.tui.run.question import answer_keys
from disputatio.tui.text.blocks import gauge_bar
from disputatio.tui.text.speeches import speech_passage


@given(st.integers(1, 250), st.integers(1, 80), st.integers(2, 7), st.integers(0, 60), st.booleans(), st.data())
def test_the_parts_fill_the_screen_without_overlap_and_the_focused_one_has_room(
    width, height, count, asks, zoomed, data
):
    seats = [f"s{n}" for n in range(count)]
    focused = data.draw(st.sampled_from([*seats, LEDGER, BOARDS, *[QUESTION] * bool(asks)]))
    open_seat = focused if focused in seats else seats[1]
    lower = BOARDS if focused == BOARDS else LEDGER
    places = arrange(width, height, Needs(seats, open_seat, lower, True, 7, asks, focused, zoomed))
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


@given(st.none() | st.floats(), st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=3))
def test_a_gauge_draws_any_number(value, thresholds):
    marks = tuple(Mark(op="<", value=threshold, label="", tone="good") for threshold in thresholds)
    assert gauge_bar(Gauge(value=value, marks=marks), 15).cell_len == 15
