"""The JSON result. Scripts rely on these keys: add to them, and never rename one."""

from datetime import UTC, datetime
from typing import Any

from disputatio.core.engine.calls.schema import public_schema
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderator import Question
from disputatio.core.report.contents import standing
from disputatio.core.report.run_view import RunView
from disputatio.core.report.transcript import Tally

RESULT_FORMAT = 1


def _usage(tally: Tally) -> dict[str, Any]:
    return {
        "calls": tally.calls,
        "input_tokens": tally.input_tokens,
        "output_tokens": tally.output_tokens,
        "cost_usd": None if tally.cost is None else round(tally.cost, 6),
    }


def question_json(question: Question) -> dict[str, Any]:
    asked = {
        "text": question.text,
        "options": [option.model_dump(exclude_defaults=True) for option in question.options],
        "form": [field.model_dump(mode="json") for field in question.form],
    }
    if not question.role:
        return asked
    turn = {"role": question.role, "prompt": question.prompt, "schema": public_schema(question.reply_schema)}
    return asked | turn | {"problem": question.problem or None}


def result_of(view: RunView, folder: RunFolder) -> dict[str, Any]:
    entries = [thread.entry for thread in view.ledger]
    badge, tone = standing(view)
    return {
        "format": RESULT_FORMAT,
        "run": view.id,
        "method": view.card.name,
        "title": view.title,
        "started_at": datetime.fromtimestamp(view.started.at, UTC).isoformat(timespec="seconds"),
        "status": view.status,
        "outcome": view.outcome.name if view.outcome else None,
        "headline": view.outcome.headline if view.outcome else None,
        "badge": {"text": badge, "tone": tone},
        "exit_code": view.exit_code,
        "rounds": view.rounds,
        "degraded": view.degraded,
        "warnings": list(view.warnings),
        "seats": {seat: party.label for seat, party in view.settings.seats.items()},
        "ledger": [{"id": entry.id, "text": entry.text, "status": entry.status, **entry.data} for entry in entries],
        "usage": _usage(view.transcript.own),
        "inherited_usage": _usage(view.transcript.inherited) if view.started.forked_from else None,
        "forked_from": view.started.forked_from,
        "question": question_json(view.question) if view.question else None,
        "error": view.error.model_dump() if view.error else None,
        "details": view.details,
        "dir": str(folder.path),
        "report": str(folder.report),
    }
