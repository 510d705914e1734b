"""The report as sections of blocks, ready for any renderer. Before the run's end it is the interim report."""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass

from disputatio.core.engine.blocks import LEDGER_ORDER, Block, Bullets, Code, Pairs, Paragraph, Section, Table, Tone
from disputatio.core.engine.calls.schema import public_schema
from disputatio.core.engine.halts import Failure
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.report.run_view import ActRecord, Decision, RunView, Thread

DEGRADED = "This run is degraded: its parties were not independent checks of each other."
_STANDING = {
    "running": "This run is still going on. What follows is interim.",
    "waiting": "This run is waiting for the moderator. What follows is interim.",
    "stopped": "The moderator stopped this run, so it has no outcome. What follows is interim.",
    "interrupted": "This run was interrupted, so it has no outcome. What follows is interim.",
    "failed": "This run failed, so it has no outcome. What follows is interim.",
}


@dataclass(frozen=True)
class Report:
    title: str
    standing: str  # the outcome's name, or else the status
    tone: Tone
    headline: str
    before: list[Section]
    ledger_title: str
    threads: list[Thread]  # the ledger, for renderers that draw it their own way
    ledger: list[Section]  # the same as plain sections
    after: list[Section]
    folded: bool = False  # the threads are only for whoever asks

    @property
    def sections(self) -> list[Section]:
        return [*self.before, *self.ledger, *self.after]


def failure_line(error: Failure) -> str:
    return f"{error.party} ({error.role}): {error.message}" if error.party else error.message


def _act_item(view: RunView, record: ActRecord) -> str:
    fate = f" (refused: {record.refused})" if record.refused else "" if record.applied else " (not applied)"
    where = f"{record.phase}: " if record.phase else ""
    return f"{where}{record.act.by} {record.act.told(view.seat_title)}{fate}"


def _decision_item(decision: Decision) -> str:
    answer = decision.answer.answer
    where = f"{decision.phase}: " if decision.phase else ""
    text = f" ({answer.text})" if answer.text else ""
    edits = f" The moderator changed {', '.join(answer.values)}." if answer.values else ""
    return f"{where}moderator answered {answer.key}{text} to: {decision.question.text}{edits}"


def moderation(view: RunView, but: Container[str] = ()) -> list[str]:
    """Every act and answer in order, `but` those of these kinds that took effect."""
    items = {seq: _act_item(view, r) for seq, r in view.acts.items() if r.refused or r.act.kind not in but}
    items |= {one.answer.seq: _decision_item(one) for one in view.decisions if one.answer.answer.key not in but}
    return [items[seq] for seq in sorted(items)]


def entry_name(thread: Thread) -> str:
    return " ".join(filter(None, (thread.within, thread.entry.group, thread.entry.id)))


def entry_status(thread: Thread) -> str:
    return f"{thread.entry.status} ({thread.entry.flag})" if thread.entry.flag else thread.entry.status


def move_line(view: RunView, move: ev.EntryChanged) -> str:
    return f"{view.seat_title(move.by)} {move.move}" + (f": {move.reason}" if move.reason else "")


def _ledger(view: RunView, threads: list[Thread]) -> Iterator[Section]:
    if not threads:
        return
    rows = [(entry_name(t), t.entry.rank, entry_status(t), t.entry.text, t.entry.evidence) for t in threads]
    used = [index for index in range(5) if any(row[index] for row in rows)]
    names = ("Id", "Kind", "Status", "Text", "Evidence")
    table = Table(columns=tuple(names[i] for i in used), rows=tuple(tuple(row[i] for i in used) for row in rows))
    yield Section(id="ledger", title=view.card.ledger, blocks=(table,))
    blocks: list[Block] = []
    for thread in threads:
        blocks.append(Paragraph(text=f"{entry_name(thread)}, {entry_status(thread)}: {thread.entry.text}"))
        lines: list[str] = []
        for move in thread.moves:
            pairs = [
                f"{name}: {text}" for block in move.blocks if isinstance(block, Pairs) for name, text in block.items
            ]
            lines.append(" · ".join([move_line(view, move), *pairs]))
            if others := [block for block in move.blocks if not isinstance(block, Pairs)]:
                blocks.extend([Bullets(items=tuple(lines)), *others])
                lines = []
        blocks.extend([Bullets(items=tuple(lines))] if lines else [])
    yield Section(id="threads", title=f"{view.card.ledger}, one by one", blocks=tuple(blocks))


def _listed(id: str, title: str, items: list[str]) -> list[Section]:
    return [Section(id=id, title=title, blocks=(Bullets(items=tuple(items)),))] if items else []


def _about(view: RunView, folder: RunFolder | None) -> Section:
    items = [(view.seat_title(seat), party.label) for seat, party in view.settings.seats.items()]
    items += [(f"Role {role}", party.label) for role, party in view.settings.roles.items()]
    if view.rounds:
        items.append(("Rounds", f"{view.rounds} of {view.settings.max_rounds}"))
    items.append(("Usage", str(view.transcript.own)))
    if view.started.forked_from:
        items.append(("Inherited", f"{view.transcript.inherited}, from run {view.started.forked_from}"))
    items.append(("Run", view.id))
    if folder:
        items.append(("Kept in", str(folder.path)))
    return Section(id="about", title="This run", blocks=(Pairs(items=tuple(items)),))


def _waiting_for(view: RunView) -> list[Section]:
    if not (question := view.question):
        return []
    if question.role:
        schema = Code(text=json.dumps(public_schema(question.reply_schema)), language="json")
        turn = (Code(text=question.prompt), Paragraph(text="Your reply is one object in this schema:"), schema)
        return [Section(id="question", title=f"Your turn, as {question.role}", blocks=turn)]
    form = [Pairs(items=tuple((field.name, field.value) for field in question.form))] if question.form else []
    options = Bullets(items=tuple(f"{option.key}: {option.label}" for option in question.options))
    blocks = (Paragraph(text=question.text), *question.blocks, *form, options)
    return [Section(id="question", title="Question for the moderator", blocks=blocks)]


def standing(view: RunView) -> tuple[str, Tone]:
    if outcome := view.outcome:
        return outcome.verdict or outcome.name, outcome.tone or ("good" if outcome.settled else "warn")
    return view.status, "bad" if view.status == "failed" else "pending"


def opening_words(view: RunView) -> str:
    headline = view.outcome.headline if view.outcome else _STANDING[view.status]
    return f"{headline} Cause: {failure_line(view.error)}" if view.error else headline


def whole_report(view: RunView, folder: RunFolder | None = None) -> Report:
    """Every board and thread of any method's run. With `folder`, it says where the run is kept."""
    own = sorted((s for (within, _), s in view.sections.items() if not within), key=lambda section: section.order)
    inner = [s.model_copy(update={"title": f"{w}: {s.title}"}) for (w, _), s in view.sections.items() if w]
    failures = [
        f"{event.party} ({event.role}): {event.message if isinstance(event, ev.CallFailed) else event.problem}"
        for event in view.transcript.failures
    ]
    threads = list(view.threads.values())
    return Report(
        f"{view.card.name.capitalize()}: {view.title}",
        *standing(view),
        headline=opening_words(view),
        before=[
            *(section for section in own if section.order <= 0),
            *_listed("warnings", "Warnings", view.warnings),
            *_waiting_for(view),
            *(section for section in own if 0 < section.order < LEDGER_ORDER),
        ],
        ledger_title=view.card.ledger,
        threads=threads,
        ledger=list(_ledger(view, threads)),
        after=[
            *(section for section in own if section.order >= LEDGER_ORDER),
            *inner,
            *_listed("moderation", "The moderator's acts", moderation(view)),
            *_listed("read", "What was read", list(view.transcript.files_read)),
            *_listed("failures", "Failed calls", failures),
            _about(view, folder),
        ],
    )
