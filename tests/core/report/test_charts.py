from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.blocks import CHART_ROWS, Chart, Gauge, Mark, Section
from disputatio.core.report.chart_data import chart_of, plot_of
from disputatio.core.report.chart_scales import gauge_layout, number_scale
from disputatio.core.report.html_pictures import figure_of

MARKS = (Mark(op="<", value=0, label="refuted", tone="bad"), Mark(op=">", value=1, label="supported", tone="good"))
SHAPES = st.sampled_from(["bars", "line", "scatter"])


def labels(scale):
    return [tick.label for tick in scale.ticks]


def plot(shape, *rows, columns=("x", "y"), bounds=None):
    return plot_of(chart_of(shape, columns, rows, bounds=bounds))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 2000], ["0", "500", "1,000", "1,500", "2,000"]),
        ([-0.31, 0.52], ["-0.4", "-0.2", "0", "0.2", "0.4", "0.6"]),
        ([1e6, 1e6 + 0.2], ["1,000,000", "1,000,000.05", "1,000,000.1", "1,000,000.15", "1,000,000.2"]),
        ([1, 3, 1e5], ["1", "10", "100", "1,000", "10,000", "100,000"]),
        ([0, 4e12], ["0", "1e12", "2e12", "3e12", "4e12"]),
    ],
)
def test_ticks_are_round_numbers(values, expected):
    assert labels(number_scale(values)) == expected


@given(st.lists(st.floats(), max_size=4), st.booleans())
def test_a_scale_has_ticks_that_differ_and_lie_in_order(values, zero):
    scale = number_scale(values, zero=zero)
    places = [scale.place(tick.value) for tick in scale.ticks]
    assert 2 <= len(places) == len(set(labels(scale))) <= 9
    assert places == sorted(set(places))


@given(st.lists(st.floats(-1e12, 1e12).map(lambda x: round(x, 6)), min_size=1, max_size=4))
def test_a_scale_holds_its_values(values):
    scale = number_scale(values)
    slack = (scale.high - scale.low) * 1e-3
    assert scale.low - slack <= min(values) and max(values) <= scale.high + slack


def test_bars_start_at_zero_and_are_never_logarithmic():
    drawn = plot("bars", ["a", 5], ["b", 7], ["c", 1e9])
    assert (drawn.y.low, drawn.y.log) == (0, False)


@pytest.mark.parametrize(
    ("xs", "expected"),
    [
        ([date(1973, 5, 1), date(1973, 9, 30)], ["1973-05", "1973-06", "1973-07", "1973-08", "1973-09"]),
        (["2000-03", "2004-02"], ["2001", "2002", "2003", "2004"]),
        (["2024-01-01 03:00", "2024-01-01 06:30"], ["03:00", "04:00", "05:00", "06:00"]),
        ([date(2024, 2, 29)], ["2024-02-29"]),
        ([2020, 2022], ["2020", "2021", "2022"]),
        (["May", "June"], ["May", "June"]),
    ],
)
def test_dates_years_and_names_run_along_the_axis(xs, expected):
    assert labels(plot("line", *([x, 1] for x in xs)).x) == expected


def test_a_column_of_words_splits_the_rows_and_error_bars_are_no_series():
    rows = [[2, 5, "b", 4, 9], [1, 3, "a", 2, 4], [1, 4, "b", None, None]]
    drawn = plot("line", *rows, columns=("x", "y", "kind", "low", "high"), bounds=("low", "high"))
    found = {series.name: [(p.x, p.y, p.bounds) for p in series.points] for series in drawn.series}
    assert found == {"b": [(1, 4, None), (2, 5, (4, 9))], "a": [(1, 3, (2, 4))]}
    assert drawn.y.high >= 9


def test_a_chart_may_ask_for_both_scales_from_zero():
    drawn = plot_of(Chart(shape="scatter", columns=("x", "y"), rows=(("8", "90"), ("9", "95")), from_zero=True))
    assert (drawn.x.low, drawn.y.low) == (0, 0)


def test_what_is_left_out_is_said():
    rows = [[1, None, "g0"], [None, 2, "g0"], [2, float("inf"), "g0"], *([1, 1, f"g{n}"] for n in range(10))]
    notes = plot("scatter", *rows, columns=("x", "y", "group")).notes
    assert notes == ("Not drawn: 3 missing values.", "Only the first 8 of 10 series are drawn.")
    assert (
        chart_of("line", ("x", "y"), [[n, n] for n in range(CHART_ROWS + 1)], "Rise").title == "Rise (first 200 rows)"
    )
    assert plot("bars", ["a", "words"]) is plot("line") is None


def test_a_line_breaks_at_a_missing_value():
    [layer] = figure_of(chart_of("line", "xy", [[0, 0], [1, 4], [2, None], [3, 4], [4, 0]])).layers
    assert layer.lines == ["0.00,100.00 25.00,0.00", "75.00,0.00 100.00,100.00"]


def test_no_bar_hides_another_and_a_negative_one_hangs_from_zero():
    [layer] = figure_of(chart_of("bars", "xy", [["a", 3], ["a", -1]])).layers
    (up, _), (down, _) = layer.bars
    assert up.right < down.left and (up.top, up.bottom, down.top, down.bottom) == (0, 0.75, 0.75, 1)


def test_cells_keep_the_digits_in_which_they_differ():
    rows = [[1e6 + 0.1, 1 / 3, Decimal("2.50")], [1e6 + 0.2, 43.921929, None]]
    assert chart_of("line", "xyz", rows).rows == (("1000000.1", "0.33333", "2.5"), ("1000000.2", "43.922", ""))


CELLS = [st.floats(), st.integers(), st.text(max_size=40), st.dates(), st.datetimes()]
COLUMNS = st.sampled_from(CELLS).flatmap(lambda cells: st.lists(st.none() | cells, min_size=4, max_size=4))


@given(SHAPES, COLUMNS, st.lists(st.none() | st.floats(), min_size=1, max_size=4), COLUMNS)
def test_whatever_the_data_all_is_drawn_inside_the_plot(shape, xs, ys, more):
    figure = figure_of(chart_of(shape, "xyz", list(zip(xs, ys, more, strict=False))))
    for layer in figure.layers if figure else ():
        for box, _ in (*layer.bars, *layer.dots):
            assert 0 <= box.left <= box.right <= 1 and 0 <= box.top <= box.bottom <= 1


@pytest.mark.parametrize(
    ("value", "interval", "tone"),
    [(2, None, "good"), (2, (1.5, 3), "good"), (2, (0.5, 3), "muted"), (-2, (-3, -1), "bad"), (None, None, "muted")],
)
def test_a_number_takes_a_thresholds_tone_only_if_its_whole_interval_meets_it(value, interval, tone):
    layout = gauge_layout(Gauge(value=value, interval=interval, marks=MARKS))
    assert ([span.tone for span in layout.ranges], layout.tone) == (["bad", "muted", "good"], tone)


@given(st.none() | st.floats(), st.none() | st.tuples(st.floats(), st.floats()), st.lists(st.floats(), max_size=3))
def test_a_gauge_stays_on_its_bar(value, interval, limits):
    marks = tuple(Mark(op=">", value=limit, label="over", tone="good") for limit in limits)
    layout = gauge_layout(Gauge(value=value, interval=interval, marks=marks))
    assert all(0 <= span.start <= span.end <= 1 for span in layout.ranges)
    assert all(0 <= place <= 1 for place in (*(layout.interval or ()), layout.value or 0))


def test_stored_gauges_and_charts_open():
    stored = """{"id": "s", "title": "S", "blocks": [
        {"kind": "gauge", "label": "", "value": 1.5, "marks": []},
        {"kind": "chart", "columns": ["x", "y"], "rows": [["a", "1"]], "shape": "bars", "bounds": null}]}"""
    section = Section.model_validate_json(stored)
    assert section.blocks == (Gauge(value=1.5, marks=()), Chart(shape="bars", columns=("x", "y"), rows=(("a", "1"),)))
    assert Section.model_validate_json(section.model_dump_json()) == section
