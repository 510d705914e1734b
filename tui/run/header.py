"""The lines above the panes: what this run is and costs, its timeline, and its warnings."""

import time

from rich.style import Style
from rich.text import Text
from textual.reactive import reactive
from textual.widget import Widget

from disputatio.core.base.plain import counted
from disputatio.core.engine.method_spec import ROUNDS
from disputatio.core.report.contents import standing
from disputatio.core.report.run_view import Phase, RunView
from disputatio.core.review.exports import wording
from disputatio.tui.keymap import key_for
from disputatio.tui.live import Progress
from disputatio.tui.run.state import RunState
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import wrapped

_DOT = Text(" · ", styles.MUTED)
_TITLE_WIDTH = 20  # the least that the subject's title is cut to
_REACH = 24  # more stops than a line can show
_MEGABYTE = 1_000_000
_MOST_TASKS = 4  # lines of progress


def run_status(view: RunView) -> Text:
    if view.status != "running":
        word, tone = standing(view)
        return styles.status(word.replace("_", " "), tone)
    if view.question:
        return styles.status("your turn", "warn")
    if view.paused:
        return Text("‖ pausing" if view.transcript.writing else "‖ paused", styles.WARN)
    return Text("● running", styles.GOOD)


def result_line(run: RunState) -> str:
    """With the decisions that were made since it ended."""
    view = run.now
    return (
        wording.headline(run.dispute.review)
        if view.card.name == "debate"
        else view.outcome.headline
        if view.outcome
        else ""
    )


def phase_cost(phase: Phase, view: RunView) -> str:
    end = phase.ended or (time.time() if view.status == "running" else view.updated)
    spent = styles.duration(end - phase.started)
    return f"{spent} {phase.tally.price}" if phase.tally.cost else spent


class _Line(Widget):
    ALLOW_SELECT = False
    auto_links = reactive(False)  # or what can be clicked would lose its colours

    def __init__(self, run: RunState) -> None:
        super().__init__()
        self._run = run


class Headline(_Line):
    def render(self) -> Text:
        view, width = self._run.view, self.size.width
        facts = [f"{view.settings.mode} mode"]
        if view.rounds and ROUNDS in view.card.phases:
            facts.insert(0, f"round {view.rounds}/{view.settings.max_rounds}")
        if view.started.forked_from:
            facts.append("fork")
        marks = [Text("◂ earlier", styles.WARN) if self._run.past else run_status(view)]
        if view.degraded:
            marks.append(Text("degraded", styles.WARN))
        if waiting := sum(not (record.applied or record.refused) for record in view.acts.values()):
            marks.append(Text(f"{waiting} pending", styles.ACCENT))
        name = untrusted.line(view.details.get("command", view.card.name), f"bold {styles.ACCENT}")
        tally = view.transcript.own
        for usage in (str(tally), f"{counted(tally.calls, 'call')} · {tally.price}", tally.price, ""):
            right = _DOT.join([*marks, Text(usage, styles.MUTED)] if usage else marks)
            rest = Text("".join(f" · {fact}" for fact in facts), styles.MUTED)
            room = width - name.cell_len - rest.cell_len - right.cell_len - 5
            if room >= min(len(view.title), _TITLE_WIDTH):
                break
        title = untrusted.line(view.title, "bold")
        title.truncate(max(room, _TITLE_WIDTH // 2), overflow="ellipsis")
        return styles.spread(Text.assemble(name, _DOT, title, rest), right, width)


class Timeline(_Line):
    def _stop(self, number: int, *, costs: bool, is_here: bool) -> Text:
        view = self._run.now
        phase = view.phases[number]
        title = phase.title if phase.ended else view.phase or phase.title
        stop = untrusted.line(f"✓ {title}", styles.GOOD) if phase.ended else untrusted.line(f"● {title}", styles.KEY)
        if is_here and self._run.past:
            stop.stylize("reverse bold")
        stop.append(f" {phase_cost(phase, view)}" if costs else "", styles.MUTED)
        stop.stylize(Style(meta={"@click": f"screen.look_at({number})"}))
        return stop

    def _stops(self, *, costs: bool) -> tuple[list[Text], int]:
        """Those near the user, and which of them the user is at."""
        view, past = self._run.now, self._run.past
        begun = [n for n, phase in enumerate(view.phases) if phase.depth == 0]
        passed = [n for n in begun if not past or view.phases[n].first_seq <= past.first_seq]
        near = [*passed[-_REACH:], *begun[len(passed) :][:_REACH]]
        stops = [self._stop(number, costs=costs, is_here=[number] == passed[-1:]) for number in near]
        stops += [untrusted.line(f"○ {title}", styles.MUTED) for title in view.upcoming()[:_REACH]]
        report = untrusted.line(
            *(("● Report", styles.KEY) if view.status == "finished" else ("○ Report", styles.MUTED))
        )
        report.stylize(Style(meta={"@click": "screen.report"}))
        here = len(stops) if view.status == "finished" and not past else len(passed[-_REACH:]) - 1
        return [*stops, report], max(here, 0)

    def render(self) -> Text:
        width = self.size.width
        for costs in (True, False):
            stops, here = self._stops(costs=costs)
            for link in (" ── ", " ─ "):
                if sum(stop.cell_len + len(link) for stop in stops) - len(link) <= width:
                    return _joined(stops, link)
        first, last = here, here + 1
        while True:  # a window around where the user is
            wider = [(a, b) for a, b in ((first - 1, last), (first, last + 1)) if a >= 0 and b <= len(stops)]
            wider.sort(key=lambda span: abs(span[0] + span[1] - 1 - 2 * here))
            fitting = [span for span in wider if _window(stops, *span).cell_len <= width]
            if not fitting:
                return _window(stops, first, last)
            first, last = fitting[0]


def _joined(stops: list[Text], link: str) -> Text:
    line = Text.assemble((link, styles.FAINT)).join(stops)
    line.no_wrap, line.overflow = True, "ellipsis"
    return line


def _window(stops: list[Text], first: int, last: int) -> Text:
    more = [Text("…", styles.MUTED)]
    return _joined([*(more if first else []), *stops[first:last], *(more if last < len(stops) else [])], " ─ ")


def _progress_bar(progress: Progress, width: int) -> Text:
    what = untrusted.line(progress.what)
    if not progress.total:
        return styles.spread(Text.assemble(("◐ ", styles.ACCENT), what), Text(), width)
    share, cells = max(progress.done / progress.total, 0), width // 4
    bar = Text.assemble(("━" * int(share * cells), styles.ACCENT), ("─" * (cells - int(share * cells)), styles.FAINT))
    size = f" of {progress.total / _MEGABYTE:,.0f} MB" if progress.total >= 5 * _MEGABYTE else ""
    return styles.spread(what, Text.assemble(bar, f" {share:4.0%}{size}"), width)


class Notices(_Line):
    """Warnings stay in view for the whole run: they say how far its result can be trusted."""

    has_result = False

    def lines(self) -> list[Text]:
        width, warnings = self.screen.size.width - 2, self._run.view.warnings
        room = 1 if self.screen.size.height < 36 else 3
        lines = [Text.assemble(("! ", styles.WARN), untrusted.line(text, styles.WARN)) for text in warnings[-room:]]
        if lines and (len(warnings) > room or any(line.cell_len > width for line in lines)):
            more = f" +{len(warnings) - room}" if len(warnings) > room else " more"
            hint = Text.assemble((key_for(self.screen, "run.log"), styles.KEY), (more, styles.MUTED))
            lines[-1] = styles.spread(lines[-1], hint, width)
        lines = [wrapped(line, width, 1)[0] for line in lines]
        if self.has_result and self._run.view.outcome:
            said = wrapped(untrusted.line(result_line(self._run)), width, 2 if room > 1 else 1)
            said[0].highlight_regex(r"^[^.]*\.", "bold")
            lines += said
        tasks = [_progress_bar(one, width) for one in self._run.progress.values()]
        tasks += [Text() for _ in range(self._run.progress_lines - len(tasks))]
        return [*lines, *tasks[:_MOST_TASKS]]

    def draw(self) -> None:
        self.styles.height = len(self.lines())
        self.refresh()

    def render(self) -> Text:
        return Text("\n", no_wrap=True).join(self.lines())
