"""An evaluation's JSON result as a report: in Markdown, and as a page with a plot."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine.blocks import Block, Bullets, Chart, Pairs, Paragraph, Section, Table, Tone
from disputatio.core.evaluation.scores import RATES, Json, total_cost
from disputatio.core.evaluation.suite import TWINS
from disputatio.core.report.chart_data import chart_of
from disputatio.core.report.html import pages
from disputatio.core.report.markdown import code_span, inert, sections_markdown

NO_DIFFERENCE = "no difference shown"
_MOST_WARNINGS = 12
_RATE_TITLES = ("Found", "False alarms", "Right")
_MARKS: dict[tuple[bool, bool], tuple[str, Tone]] = {  # by found and false alarm
    (True, False): ("right", "good"),
    (True, True): ("found, false alarm", "warn"),
    (False, False): ("missed", "bad"),
    (False, True): ("missed, false alarm", "bad"),
}


def mark(pair: Json) -> tuple[str, Tone]:
    if pair["status"] != "scored":
        return pair["status"], "muted"
    return _MARKS[pair["found"], pair["false_alarm"]]


def _name(result: Json) -> str:
    """A report is sent to other people, so it does not say where the suite lies."""
    return Path(result["suite"]).name if Path(result["suite"]).is_absolute() else str(result["suite"])


def _dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


def _rate(arm: Json, rate: str) -> str:
    if not arm["scored"]:
        return "–"
    low, high = arm["intervals"][rate]
    return f"{arm[rate]}: {arm[rate] / arm['scored']:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _points(difference: Json, rate: str) -> str:
    if not difference["pairs"]:
        return "–"
    low, high = (100 * end for end in difference["intervals"][rate])
    text = f"{100 * difference[rate]:+.1f} ({low:+.1f} to {high:+.1f})"
    return text if difference["shown"][rate] else f"{text}:\n{NO_DIFFERENCE}"


def headline(result: Json) -> str:
    arms = result["arms"]
    scores = [f"{name} {arm['right']} of {arm['scored']}" for name, arm in arms.items() if arm["scored"]]
    sentences = [f"Pairs right: {', '.join(scores)}." if scores else "No pair has been scored."]
    compared = [difference for difference in result["differences"] if difference["pairs"]]
    for difference in (difference for difference in compared if difference["shown"]["right"]):
        better, worse = difference["arms"][:: 1 if difference["right"] > 0 else -1]
        sentences.append(f"The arm {better} is right more often than {worse}.")
    if compared and len(sentences) == 1:
        sentences.append(f"Between the arms: {NO_DIFFERENCE}.")
    for count, fate in (("errors", "had a failed run"), ("unfinished", "did not finish")):
        if left := [f"{arm[count]} in {name}" for name, arm in arms.items() if arm[count]]:
            sentences.append(f"Pairs that {fate}, and count in no rate: {', '.join(left)}.")
    return " ".join(sentences)


def _plot(result: Json) -> Chart:
    """Against calls, where a price is unknown or there is none."""
    scored = {
        name: pairs
        for name in result["arms"]
        if (pairs := [case["arms"][name] for case in result["cases"] if case["arms"][name]["status"] == "scored"])
    }
    priced = bool(total_cost(pair["cost_usd"] for pairs in scored.values() for pair in pairs))
    key, spent = ("cost_usd", "Cost of a pair, USD") if priced else ("calls", "Calls for a pair")
    rows = [
        (
            sum(pair[key] for pair in pairs) / len(pairs),
            name,
            *(
                round(100 * share, 1)
                for share in (result["arms"][name]["right"] / len(pairs), *result["arms"][name]["intervals"]["right"])
            ),
        )
        for name, pairs in scored.items()
    ]
    chart = chart_of("scatter", (spent, "Arm", "Pairs right, %", "From", "To"), rows, bounds=("From", "To"))
    return chart.model_copy(update={"from_zero": True})


def _section(title: str, *blocks: Block) -> Section:
    return Section(id="warnings" if title == "Warnings" else title, title=title, blocks=blocks)


def _opening(result: Json) -> Iterator[Section]:
    if warnings := result["warnings"]:
        more = [f"... and {len(warnings) - _MOST_WARNINGS} more."] if len(warnings) > _MOST_WARNINGS else []
        yield _section("Warnings", Bullets(items=(*warnings[:_MOST_WARNINGS], *more)))


def _about(result: Json, *more: tuple[str, str]) -> Section:
    seats = [("Lead" if seat == "a" else "Critic", party) for seat, party in result["seats"].items()]
    about = [Paragraph(text=result["about"])] if result["about"] else []
    return _section("What was measured", Pairs(items=(("Suite", _name(result)), *seats, *more)), *about)


def _sections(result: Json, *, plot: bool) -> Iterator[Section]:
    yield from _opening(result)
    if plot and any(arm["scored"] for arm in result["arms"].values()):
        yield _section("What is right, against its cost", _plot(result))
    rows = tuple(
        (name, str(arm["scored"]), *(_rate(arm, rate) for rate in RATES), str(arm["calls"]), _dollars(arm["cost_usd"]))
        for name, arm in result["arms"].items()
    )
    meaning = (
        "A pair is right if its flaw was found and its sound twin drew no finding. In brackets: Wilson's 95% interval."
    )
    yield _section(
        "Scores", Table(columns=("Arm", "Scored", *_RATE_TITLES, "Calls", "Cost"), rows=rows), Paragraph(text=meaning)
    )
    if differences := result["differences"]:
        rows = tuple(
            (" − ".join(one["arms"]), str(one["pairs"]), *(_points(one, rate) for rate in RATES)) for one in differences
        )
        meaning = (
            "In percentage points, over the pairs that both arms completed, with Newcombe's 95% interval for paired "
            "rates. Each interval stands alone, so among many, one may leave out zero by chance."
        )
        yield _section(
            "Differences", Table(columns=("Arms", "Pairs", *_RATE_TITLES), rows=rows), Paragraph(text=meaning)
        )
    pairs = (pair for case in result["cases"] for pair in case["arms"].values())
    if errors := Counter(one_line(pair["error"], 400) for pair in pairs if pair["error"]):
        items = tuple(f"{counted(count, 'pair')}: {error}" for error, count in errors.most_common(_MOST_WARNINGS))
        yield _section("Errors", Bullets(items=items))
    votes = [("Calls in a vote", str(result["votes"]))] if "vote" in result["arms"] else []
    yield _about(result, ("Rounds at most", str(result["max_rounds"])), *votes)


def _links(result: Json, pair: Json) -> list[tuple[str, str]]:
    return [
        (
            f"{twin} {number}" if len(pair[twin]["runs"]) > 1 else twin,
            Path(run["report"]).relative_to(result["dir"]).as_posix(),
        )
        for twin in TWINS
        for number, run in enumerate(pair[twin]["runs"], 1)
        if "report" in run
    ]


def summary_markdown(result: Json) -> str:
    sections = sections_markdown(_sections(result, plot=False))
    return f"# Evaluation: {inert(one_line(_name(result)))}\n\n{headline(result)}\n\n{sections}"


def report_markdown(result: Json) -> str:
    """The cases are no block, since a block's text never becomes a link."""
    lines = [summary_markdown(result), "The plot is in [report.html](report.html).\n", "## Cases\n"]
    for case in result["cases"]:
        lines.append(f"- {code_span(case['id'])}")
        for arm, pair in case["arms"].items():
            links = (f"[{name}]({path})" for name, path in _links(result, pair))
            lines.append(" · ".join([f"  - {arm}: {mark(pair)[0]}", *links]))
    return "\n".join(lines) + "\n"


@cache
def _page() -> Template:
    return pages().from_string(files(__package__).joinpath("report.html").read_text("utf-8"))


def load_templates() -> None:
    """Compile them ahead of their use."""
    _page()
    for name in ("html_page.html", "html_blocks.html", "html_pictures.html"):
        pages().get_template(name)


def report_html(result: Json) -> str:
    parts = list(_sections(result, plot=True))
    return (
        _page().render(
            name=_name(result), result=result, headline=headline(result), parts=parts, mark=mark, runs=_links
        )
        + "\n"
    )


def dry_run_markdown(result: Json) -> str:
    rows = tuple(
        (
            name,
            str(arm["runs"]),
            _dollars(arm["likely_cost_usd"]),
            f"{arm['max_calls']:,}",
            _dollars(arm["max_cost_usd"]),
        )
        for name, arm in (*result["arms"].items(), ("all", result))
    )
    meaning = (
        "The likely cost is a rough guess. The most counts every round, tool turn and correction, with each reply at "
        "the output cap; --budget and --max-calls can hold it to less. Nothing was called."
    )
    table = Table(columns=("Arm", "Runs", "Likely cost", "Calls at most", "Cost at most"), rows=rows)
    most = _section("What it would take", table, Paragraph(text=meaning))
    pairs = next(iter(result["arms"].values()))["pairs"]
    return sections_markdown([*_opening(result), _about(result, ("Pairs", str(pairs))), most])
