"""A file of claims or of whole records, read and checked before any of it is stored."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from disputatio.core.base.plain import one_line
from disputatio.core.base.text import read_text
from disputatio.core.claims import checks, rules
from disputatio.core.claims.exporting import COLUMNS, unguard
from disputatio.core.claims.model import (
    FACTORS,
    Bridge,
    Claim,
    Draft,
    Evidence,
    Ground,
    Impact,
    Note,
    Record,
    Resolution,
    Revision,
)
from disputatio.core.claims.words import key
from disputatio.core.corpus.sheets import WORKBOOK_SUFFIXES, read_rows
from disputatio.core.errors import InputError

_CLAIM_KEYS = frozenset(field.name for field in fields(Claim))
_RECORD_KEYS = frozenset(field.name for field in fields(Record)) | {"domain", "energy"}
_NOT_SPACE = re.compile(r"\S")


def _object(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be an object.")
    return {column.strip().lower(): cell for column, cell in value.items()}


def _parts(row: dict[str, Any], name: str, sentence: str = "") -> list[dict[str, Any]]:
    """The objects of a list. A plain sentence among them stands for an object with that one field."""
    parts = row.get(name) or []
    if not isinstance(parts, list):
        raise InputError(f"`{name}` must be a list.")
    return [_object(f"Each of `{name}`", {sentence: p} if sentence and isinstance(p, str) else p) for p in parts]


def _text(row: dict[str, Any], name: str, *, required: bool = False) -> str:
    return checks.text(name, row.get(name), required=required)


def _claim(row: dict[str, Any]) -> Claim:
    if "statement" not in row:
        raise InputError(f"There is no `statement`, only: {one_line(', '.join(row), 200) or 'nothing'}.")
    grounds = [Ground(part.get("note", ""), part.get("weight", 0)) for part in _parts(row, "grounds", "note")]
    stored = {"id": _text(row, "id"), "added_at": _text(row, "added_at"), "checked": row.get("checked") is True}
    return checks.claim(row | {"grounds": grounds}, **stored)


class _Members:
    """The claims of a record in a file, each with an id that the rest of the record can name it by."""

    def __init__(self, row: dict[str, Any]) -> None:
        self.claims: list[Claim] = []
        self._ids: dict[str, str] = {}
        sides: dict[str, str] = {}
        for place, part in enumerate(_parts(row, "claims", "statement"), 1):
            claim = _claim({"domain": row.get("domain"), "checked": True} | part)
            name, side = claim.id or f"#{place}", _text(part, "side")
            if key(self._ids.get(key(name), "")) == key(name):
                raise InputError(f"Two of its claims have the id {one_line(name, 40)}.")
            self._ids[key(name)] = name
            for alias in filter(None, (side, claim.statement)):
                self._ids.setdefault(key(alias), name)
            side = sides.setdefault(rules.side_key(claim), self._ids[key(side or name)])
            self.claims.append(replace(claim, id=name, side=side))
        if sum(claim.id == claim.side for claim in self.claims) < 2:
            raise InputError("A record needs two claims that differ.")

    def named(self, part: dict[str, Any], field: str) -> str | None:
        name = _text(part, field)
        if name and key(name) not in self._ids:
            raise InputError(f"`{field}` names {one_line(name, 40)}, which is none of the record's claims.")
        return self._ids.get(key(name))


def _decision(row: dict[str, Any], members: _Members) -> Resolution | None:
    """A person's decision. What the register settled by itself, it works out again."""
    status, given = key(_text(row, "status")), row.get("resolution")
    if status not in ("", "active", "resolved"):
        raise InputError(f"`status` must be active or resolved, not '{one_line(status, 40)}'.")
    if status == "active" or not (given or status):
        return None
    part = _object("`resolution`", {"text": given} if isinstance(given, str) else given or {})
    if part.get("kind") in ("weight", "merge"):
        return None
    keep, text, at = members.named(part, "keep"), _text(part, "text") or _text(part, "synthesis"), _text(part, "at")
    if keep:
        return Resolution(
            "keep", keep, next(c.statement for c in members.claims if c.id == keep), at, _text(part, "note")
        )
    if not text:
        raise InputError("It is resolved, but its `resolution` has no claim to `keep` and no `text`.")
    return Resolution("rewrite" if part.get("kind") == "rewrite" else "synthesis", None, text, at, _text(part, "note"))


def _draft(row: dict[str, Any], members: _Members) -> Draft | None:
    if not row.get("draft"):
        return None
    draft = _object("`draft`", row["draft"])
    revisions = [
        Revision(members.named(part, "claim") or "", _text(part, "topic"), _text(part, "condition"))
        for part in _parts(draft, "revisions")
    ]
    if not all(revision.claim for revision in revisions):
        raise InputError("Each of `revisions` must name a `claim`.")
    return Draft(_text(draft, "text", required=True), tuple(revisions))


def _record(row: dict[str, Any]) -> Record:
    members = _Members(row)
    given = _object("`impact`", row.get("impact") or {})
    factors = {name: share for name in FACTORS if (share := checks.number(name, given.get(name))) is not None}
    recurrences = checks.number("recurrence_count", row.get("recurrence_count"), checks.HEAVIEST) or 0
    if recurrences != int(recurrences):
        raise InputError("`recurrence_count` must be a whole number.")
    stated = rules.worst([rules.impact_of(claim, Impact()) for claim in members.claims])
    return Record(
        _text(row, "id"),
        _text(row, "detected_at"),
        _text(row, "topic") if "topic" in row else next((claim.topic for claim in members.claims if claim.topic), ""),
        tuple(members.claims),
        replace(stated, **factors),
        bridge_rules=tuple(
            Bridge(
                _text(part, "when", required=True),
                members.named(part, "prefer"),
                part.get("sentence") is True,
                part.get("by_agent") is True,
            )
            for part in _parts(row, "bridge_rules", "when")
        ),
        resolution=_decision(row, members),
        evidence_log=tuple(
            Evidence(
                members.named(part, "claim"),
                checks.weight(part.get("weight"), signed=True),
                _text(part, "note"),
                _text(part, "at"),
                _text(part, "corpus"),
                by_agent=part.get("by_agent") is True,
            )
            for part in _parts(row, "evidence_log", "note")
        ),
        recurrence_count=int(recurrences),
        held=row.get("held") is True,
        draft=_draft(row, members),
        history=tuple(Note(_text(p, "at"), _text(p, "event"), _text(p, "text")) for p in _parts(row, "history")),
    )


def _json_rows(path: Path, text: str) -> Iterator[tuple[str, object]]:
    """One value or many, as in JSON Lines. A list stands for its items."""
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = line if path.suffix.lower() in (".jsonl", ".ndjson") else error.lineno
            raise InputError(f"{path}, line {where}: not valid JSON ({error.msg}). Nothing was imported.") from None
        except (RecursionError, ValueError):
            raise InputError(f"{path}, line {line}: nested too deeply, or a number is too long.") from None
        if isinstance(value, list):
            yield from ((f"item {place}", item) for place, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _exported_rows(text: str) -> list[tuple[int, dict[str, str]]] | None:
    """The rows of our own CSV, untouched since. Nothing about it is guessed, so no cell can mislead a guess."""
    if not text.startswith(f'"{COLUMNS[0]}",'):
        return None
    try:
        header, *rows = csv.reader(io.StringIO(text), strict=True)
    except csv.Error:
        return None
    if tuple(header) != COLUMNS or not all(len(row) == len(header) and any(row) for row in rows):
        return None
    return [(number, dict(zip(header, row, strict=True))) for number, row in enumerate(rows, 2)]


def _without_missing(rows: list[tuple[int, dict[str, str]]]) -> list[tuple[int, dict[str, str]]]:
    """`NA` can be a region. It means "missing" in a table that also has it for a topic or a number."""
    telling = ("topic", "confidence", *FACTORS)
    if not any(cell == "NA" and key(name) in telling for _, row in rows for name, cell in row.items()):
        return rows
    return [(number, {name: "" if cell == "NA" else cell for name, cell in row.items()}) for number, row in rows]


def _rows(path: Path) -> Iterator[tuple[str, object]]:
    suffix, rows = path.suffix.lower(), None
    if suffix not in WORKBOOK_SUFFIXES:
        text = read_text(path, allow_empty=suffix == ".jsonl").text
        if suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and text.lstrip().startswith(("[", "{"))):
            return _json_rows(path, text)
        rows = _exported_rows(text)
    rows = _without_missing(read_rows(path)) if rows is None else rows
    return ((f"row {number}", {name: unguard(cell) for name, cell in row.items()}) for number, row in rows)


def read_items(path: Path) -> tuple[list[Claim | Record], tuple[str, ...]]:
    """The claims and records of a file, and the names of the columns that mean nothing here."""
    items: list[Claim | Record] = []
    ignored: set[str] = set()
    for place, value in _rows(path):
        try:
            row = _object("It", value)
            whole = "claims" in row and "statement" not in row
            items.append(_record(row) if whole else _claim(row))
        except InputError as error:
            raise InputError(f"{path}, {place}: {error} Nothing was imported.") from None
        ignored |= row.keys() - (_RECORD_KEYS if whole else _CLAIM_KEYS)
    return items, tuple(sorted(ignored))
