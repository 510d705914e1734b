"""What the reader can show of a run: its report, its diffs, its threads, its prompts and its log."""

import json
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from disputatio.core.engine.blocks import Block, Bullets, Code, Pairs, Section
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.report.contents import entry_name, entry_status
from disputatio.core.report.markdown import report_markdown, sections_markdown
from disputatio.core.report.progress import progress_line
from disputatio.core.report.run_view import RunView, Thread
from disputatio.core.report.transcript import Speech
from disputatio.core.runs.reports import report_of
from disputatio.tui.run.boards import boards_of
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.blocks import block_passages, blocks_passages, sections_passages
from disputatio.tui.text.passages import Indented, Passage, gap, hanging, heading, paragraphs
from disputatio.tui.widgets.reader import Page, PageText


def _thread(view: RunView, thread: Thread) -> list[Passage]:
    entry = thread.entry
    facts = [untrusted.line(entry_name(thread), "bold"), styles.status(entry_status(thread), entry.tone)]
    facts += [styles.rank(entry.rank), untrusted.line(entry.evidence, styles.MUTED)]
    passages = [hanging(Text(), Text("  ").join(filter(None, facts))), *paragraphs(entry.text)]
    passages += block_passages(entry.gauge) if entry.gauge else []
    if proof := entry.data.get("proof"):
        passages += block_passages(Pairs(items=(("Shown by", proof["command"]),)))
    for move in thread.moves:
        phases = [p.title for p in view.phases if p.first_seq <= move.seq <= (p.last_seq or move.seq)]
        who = untrusted.line(f"{view.seat_title(move.by)} {move.move}", f"bold {styles.seat_style(move.by)}")
        rule = Text("│ ", styles.FAINT)
        when = untrusted.line(" · ".join(phases), styles.MUTED)
        passages.append(hanging(Text("● ", styles.seat_style(move.by)), Text.assemble(who, "  ", when), rule))
        if move.reason:
            passages.append(hanging(rule, untrusted.text(move.reason), rule))
        passages += [Indented(rule, passage) for passage in blocks_passages(move.blocks)]
    return passages


def thread_pages(view: RunView, threads: Sequence[Thread]) -> list[Page]:
    def content(thread: Thread) -> PageText:
        return PageText(_thread(view, thread))

    return [Page(f"{entry_name(t)} {t.entry.status}", partial(content, t), entry=t.entry) for t in threads]


def board_pages(view: RunView) -> list[Page]:
    def content(section: Section) -> PageText:
        return PageText(blocks_passages(section.blocks), sections_markdown([section]))

    return [Page(title, partial(content, section)) for _, title, section in boards_of(view)]


def report_page(view: RunView, folder: RunFolder) -> Page:
    def content() -> PageText:
        report = report_of(view, folder)
        verdict = styles.status(report.standing.replace("_", " "), report.tone)
        verdict.stylize("bold")
        passages = [*paragraphs(report.title, "bold"), hanging(verdict + "  ", untrusted.text(report.headline))]
        passages += [gap(), *sections_passages(report.before)] if report.before else []
        if report.threads and not report.folded:
            passages += [gap(), heading(report.ledger_title)]
            passages += [part for thread in report.threads for part in (gap(), *_thread(view, thread))][1:]
        return PageText([*passages, gap(), *sections_passages(report.after)], report_markdown(report))

    return Page("Report" if view.status == "finished" else "Interim report", content)


def diff_pages(view: RunView) -> list[Page]:
    diffs = [(revision.label, revision.diff) for revision in view.revisions]
    if len(diffs) > 1 and (whole := view.details.get("diff")):
        diffs.append(("All rounds", whole))

    def content(diff: str) -> PageText:
        return PageText(block_passages(Code(text=diff, language="diff")), diff)

    return [Page(label, partial(content, diff)) for label, diff in diffs]


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except (OSError, ValueError):
        return ""


def _inputs(path: Path) -> list[tuple[str, str]]:
    try:
        inputs: dict[str, Any] = json.loads(_read(path))
        sections = ", ".join(f"{part['name']} ({part['tokens']:,} tokens)" for part in inputs["sections"])
        return [("Sections", sections), ("Files", ", ".join(inputs["files"])), ("Tools", ", ".join(inputs["tools"]))]
    except (ValueError, KeyError, TypeError):
        return []


def _request(view: RunView, speech: Speech, folder: Path) -> PageText:
    prompt = _read(folder / "prompt.md")
    facts = [("Party", f"{speech.party}, as {view.seat_title(speech.seat)}"), ("Phase", speech.phase)]
    facts += [*_inputs(folder / "inputs.json"), ("Kept in", str(folder))]
    passages = block_passages(Pairs(items=tuple((name, value) for name, value in facts if value)))
    texts = {
        "Prompt, exactly as sent": prompt or "Its file is gone.",
        "Answer, exactly as received": _read(folder / "answer.md"),
        "Error": _read(folder / "error.log"),
    }
    for title, text in texts.items():
        passages += [gap(), heading(title), *paragraphs(text.rstrip("\n"))] if text else []
    return PageText(passages, prompt)


def prompt_pages(view: RunView, folder: RunFolder, withheld: Collection[str]) -> list[Page]:
    return [
        Page(name, partial(_request, view, speech, folder.call(name)), speech.key)
        for speech in view.transcript.speeches.values()
        if speech.key not in withheld
        for name in speech.folders
    ]


def log_page(events: Sequence[ev.Event]) -> Page:
    def content() -> PageText:
        view, lines = RunView(events[:1]), []
        for event in events[1:]:
            view.apply(event)
            if not isinstance(event, ev.Warned) and (line := progress_line(view, event)):
                spent = styles.duration(event.at - events[0].at)
                lines.append(hanging(Text(f"{spent:>7}  ", styles.MUTED), untrusted.text(line)))
        blocks: tuple[Block, ...] = (Bullets(items=tuple(view.warnings)),)
        warnings = sections_passages([Section(id="warnings", title="Warnings", blocks=blocks)])
        return PageText([*([*warnings, gap()] if view.warnings else []), heading("What happened"), *lines])

    return Page("Log", content)
