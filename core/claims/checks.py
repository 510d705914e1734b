"""Values from outside, checked and tidied before anything is stored."""

import math
import re
from collections.abc import Mapping
from typing import Any

from disputatio.core.base.plain import one_line
from disputatio.core.claims.model import FACTORS, UNSTATED, Claim, Draft, Ground, Record, Revision
from disputatio.core.claims.words import key
from disputatio.core.errors import InputError

LONGEST_TEXT = 100_000
HEAVIEST = 1_000_000
TEXTS = ("statement", "source", "context", "domain", "topic", "value")
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_MISSING = ("", "na", "n/a", "#n/a", "null")


def text(name: str, value: object, *, required: bool = False) -> str:
    if isinstance(value, bool | int | float):
        value = str(value).lower()
    if not isinstance(value, str | None):
        raise InputError(f"`{name}` must be text.")
    tidy = (value or "").replace("\r\n", "\n").replace("\r", "\n").strip()
    if required and not tidy:
        raise InputError(f"`{name}` is empty.")
    if len(tidy) > LONGEST_TEXT:
        raise InputError(f"`{name}` is longer than {LONGEST_TEXT:,} characters. Shorten it.")
    if _NOT_TEXT.search(tidy):
        raise InputError(f"`{name}` holds bytes that are not text. Give it as UTF-8.")
    return tidy


def number(name: str, value: object, most: float = 1) -> float | None:
    """From 0 to `most`, or None if left out. `0,8` and `80%` are 0.8."""
    if value is None or (spelled := str(value).strip().lower()) in _MISSING:
        return None
    try:
        amount = float(spelled.removesuffix("%").replace(",", "."))
    except ValueError:
        amount = math.nan
    if spelled.endswith("%"):
        amount = round(amount / 100, 12)
    if not 0 <= amount <= most:
        raise InputError(f"`{name}` must be a number from 0 to {most:,}, not '{one_line(str(value), 40)}'.")
    return amount


def weight(value: object, *, signed: bool = False) -> float:
    if signed and str(value).strip().startswith("-"):
        return -weight(str(value).strip()[1:])
    return number("weight", value, HEAVIEST) or 0.0


def claim(fields: Mapping[str, Any], **more: Any) -> Claim:
    values: dict[str, Any] = {name: text(name, fields.get(name), required=name == "statement") for name in TEXTS}
    if values["value"] and not values["topic"]:
        raise InputError("A `value` needs a `topic`: say what it is the value of.")
    values |= {name: number(name, fields.get(name)) for name in FACTORS}
    confidence = number("confidence", fields.get("confidence"))
    values["confidence"] = UNSTATED if confidence is None else confidence
    values["grounds"] = tuple(Ground(text("note", g.note), weight(g.weight)) for g in fields.get("grounds") or ())
    return Claim(**values, **more)


def member(record: Record, claim_id: str) -> Claim:
    for found in record.claims:
        if found.id == claim_id.strip().upper():
            return found
    raise InputError(f"{one_line(claim_id, 40)} is no claim of {record.id}. Its sides are {', '.join(record.sides)}.")


def draft(record: Record, proposed: Draft) -> Draft:
    revisions, sides_by_topic = [], dict[str, str]()
    for revision in proposed.revisions:
        side = member(record, revision.claim).side
        topic = text("topic", revision.topic)
        if key(topic) == key(record.topic):
            topic = ""
        if topic and sides_by_topic.setdefault(key(topic), side) != side:
            raise InputError(f"Two sides would clash again under '{one_line(topic, 60)}'. Give each its own topic.")
        revisions.append(Revision(side, topic, text("condition", revision.condition)))
    return Draft(text("text", proposed.text, required=True), tuple(revisions))
