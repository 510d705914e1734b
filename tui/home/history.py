"""Earlier runs as home shows them, drawn from their JSON results."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from rich.text import Text

from disputatio.core.base.plain import counted
from disputatio.core.engine.journal.store import Store
from disputatio.core.runs.history import PAGE, command_of
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, gap, hanging, heading, paragraphs
from disputatio.tui.widgets.row_list import cell

Result = dict[str, Any]

_STATUS_TONES = {"running": "pending", "waiting": "open", "failed": "bad"}
_STANDING_WIDTH = 17  # the few longer ones reach into the title


def standing(result: Result) -> Text:
    if result["outcome"]:
        return styles.status(result["badge"]["text"].replace("_", " "), result["badge"]["tone"])
    return styles.status(result["status"], _STATUS_TONES.get(result["status"], "muted"))


def can_resume(result: Result) -> bool:
    return result["status"] not in ("finished", "running")


def age(started: datetime, now: datetime) -> str:
    minutes = int((now - started).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 24 * 60 else started.astimezone().strftime("%Y-%m-%d")


def run_row(result: Result, width: int) -> Text:
    when = age(datetime.fromisoformat(result["started_at"]), datetime.now().astimezone())
    left = Text.assemble(cell(untrusted.line(command_of(result), styles.MUTED), 10), untrusted.line(result["title"]))
    state = standing(result)
    right = Text.assemble(cell(state, max(state.cell_len, _STANDING_WIDTH)), (when.rjust(11), styles.MUTED))
    return styles.spread(left, right, width)


def stamps(store: Store, running: Collection[str]) -> list[object]:
    """What differs when the first page of runs has changed. It is much cheaper than reading them."""
    found: list[object] = []
    for folder in store.folders(store.ids()[:PAGE]):
        with suppress(OSError):
            found.append((folder.id, folder.journal.stat().st_mtime_ns, folder.id in running and folder.is_live()))
    return found


def _usage(usage: dict[str, Any]) -> str:
    dollars = usage["cost_usd"]
    cost = "cost unknown" if dollars is None else f"${dollars:.{4 if 0 < dollars < 0.01 else 2}f}"
    tokens = counted(usage["input_tokens"] + usage["output_tokens"], "token")
    return f"{counted(usage['calls'], 'call')} · {tokens} · {cost}"


def run_passages(result: Result) -> Iterator[Passage]:
    yield from paragraphs(result["title"], "bold")
    yield hanging(Text(), Text.assemble(standing(result), ("  degraded" if result["degraded"] else "", styles.WARN)))
    for part, name, style in (
        (result, "headline", ""),
        (result["question"], "text", styles.WARN),
        (result["error"], "message", styles.BAD),
    ):
        if part and part[name]:
            yield from (gap(), *paragraphs(part[name], style))
    yield gap()
    facts = [
        *((f"Seat {seat.upper()}", party) for seat, party in result["seats"].items()),
        ("Rounds", str(result["rounds"] or "")),
        ("Usage", _usage(result["usage"])),
        ("Run", result["run"]),
        ("Fork of", result["forked_from"]),
    ]
    yield from (hanging(Text(name.ljust(9), styles.MUTED), untrusted.text(fact)) for name, fact in facts if fact)
    if result["ledger"]:
        yield from (gap(), heading("Ledger"))
    for entry in result["ledger"]:
        words = Text.assemble(
            untrusted.line(entry["status"], styles.MUTED),
            "  ",
            untrusted.line(entry.get("title") or entry["text"], width=300),
        )
        yield hanging(untrusted.line(entry["id"], "bold") + "  ", words)
    if result["warnings"]:
        yield from (gap(), heading("Warnings"))
    yield from (hanging(Text("! ", styles.WARN), untrusted.text(warning)) for warning in result["warnings"])
