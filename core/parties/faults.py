"""What a provider's error means for a run. The same rules serve every API, before a stream and in it."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from disputatio.core.parties.protocol import Fault, FaultCause, FaultKind

_LONGEST = 400
_OTHER_MODEL = "Resume with another model in this seat (--a or --b)"
_NO_ROOM = "the prompt does not fit the model's window"
SPENT = re.compile(
    r"insufficient_quota|billing_(error|hard_limit|not_active)|credit balance|usage.limit|spend.limit"
    r"|insufficient.(credits|balance|funds)|exceeded your current quota|^\s*quota exceeded\. ",
    re.IGNORECASE,
)
_PER_MINUTE = re.compile(r"per.?min|RetryInfo|retryDelay", re.IGNORECASE)
_PER_DAY = re.compile(r"per.?day|daily|\blimit: 0\b", re.IGNORECASE)
_TOLD_WAIT = re.compile(
    r"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )(?:(\d+)h)?(?:(\d+)m(?!s))?(\d+(?:\.\d+)?) ?(ms|s)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API.key.(not valid|invalid|expired)|pass a valid API key", re.IGNORECASE)  # Gemini's is a 400
_FILTERED = re.compile(r"content_filter|content_policy|policy_violation|bio_policy|cyber_policy|invalid_prompt")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|prompt is too long|request_too_large|input is too long", re.IGNORECASE
)
# An error inside a stream has no status of its own, only a name.
_STATUS_BY_NAME = (
    (r"authentication|invalid_api_key", 401),
    (r"permission", 403),
    (r"not_found", 404),
    (r"timeout", 408),
    (r"conflict", 409),
    (r"rate_limit|too_many_requests|slow_down|throttl|resource_exhausted", 429),
    (r"overloaded|unavailable", 503),
    (r"api_error|server_error|internal", 500),
    (r"invalid|bad_?request|mismatch|validation", 400),
)
_CAUSES = {
    401: "the key was refused",
    403: "access was refused",
    404: "the model or address was not found",
    408: "the server timed out",
    429: "rate limited",
    503: "the server is overloaded",
    529: "the server is overloaded",
}
_STOPS = (
    (r"max_tokens|max_output_tokens|length", "the reply reached the output cap: raise --max-output-tokens"),
    (r"model_context_window_exceeded", "the reply was cut off at the end of the model's window"),
    (r"refusal", "the model refused to answer"),
    (r"content_filter.*", "the provider's content filter stopped the reply"),
    (r"schema_enforcement_failed", "the provider could not hold the reply to its schema"),
    (r".*MALFORMED_FUNCTION_CALL", "the model wrote a tool call that its provider could not read"),
)


def from_error(body: object, status: int | None = None, headers: Mapping[str, str] | None = None) -> Fault:
    """`body` is an error as any of the APIs writes it. `status` is None or 200 when it came inside a reply."""
    error = _unwrapped(body)
    metadata = error.get("metadata")
    # OpenRouter says only "Provider returned error", and keeps the provider's own error as text.
    inner = _unwrapped(parsed(metadata.get("raw"))) if isinstance(metadata, Mapping) else {}
    names = " ".join(str(one.get(key) or "") for one in (error, inner) for key in ("code", "type", "status")).lower()
    said = ": ".join(filter(None, map(_said, (error, inner)))) or names.strip()
    if status is None or status == 200:
        status, shown = _implied_status(error, names), ""
    else:
        shown = f" (HTTP {status})"
    if _said(inner) and _implied_status(inner, names) == 429:
        status = 429
    whole = f"{error} {inner}"
    kind, meaning = _meaning(status, names, said, whole)
    wait = _retry_after(headers or {})
    causes: dict[str, FaultCause] = {_CAUSES[429]: "load", _CAUSES[503]: "load", _NO_ROOM: "size"}
    return Fault(
        kind,
        f"{meaning}{shown}: {said}" if said else meaning + shown,
        retry_after=_told_wait(whole) if wait is None else wait,
        cause=causes.get(meaning),
    )


def parsed(text: object) -> object:
    """The JSON in a text, or else the text."""
    try:
        return json.loads(text) if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return text


def _said(error: Mapping[str, Any]) -> str:
    return str(error.get("message") or error.get("detail") or error.get("Message") or "")


def _meaning(status: int, names: str, said: str, whole: str) -> tuple[FaultKind, str]:
    # Gemini has the same words, and a short delay, for a minute's quota and for a day's. Only the quota's id differs.
    if status == 429 and _PER_DAY.search(whole):
        return "failed", "the daily quota is used up"
    if status == 429 and _PER_MINUTE.search(whole) and "insufficient_quota" not in names:
        return "passing", _CAUSES[429]
    if status == 402 or SPENT.search(f"{names} {said}"):
        return "failed", "the quota or credit is used up"
    if status == 400 and _BAD_KEY.search(said):
        return "unavailable", _CAUSES[401]
    if _FILTERED.search(names):
        return "unusable", "the provider's content filter stopped the call"
    if status in (401, 403, 404):
        return "unavailable", _CAUSES[status]
    if status == 413 or (status != 429 and _TOO_LONG.search(f"{names} {said}")):
        return "failed", _NO_ROOM
    if status in (408, 409, 429) or status >= 500:
        return "passing", _CAUSES.get(status, "the server failed")
    return "failed", "the request was rejected"


def _unwrapped(body: object) -> Mapping[str, Any]:
    if isinstance(body, list) and body:  # Gemini's way
        return _unwrapped(body[0])
    if isinstance(body, Mapping):
        return _unwrapped(body["error"]) if body.get("error") else body
    text = str(body or "")
    return {"message": "a web page came in place of a reply" if text.lstrip().startswith("<") else text}


def _implied_status(error: Mapping[str, Any], names: str) -> int:
    for key in ("code", "status"):
        if re.fullmatch(r"[45]\d\d", str(error.get(key))):
            return int(error[key])
    return next((status for pattern, status in _STATUS_BY_NAME if re.search(pattern, names)), 500)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(value).timestamp() - time.time()
            except ValueError:
                continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None


def _told_wait(text: str) -> float | None:
    waits = [
        int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(rest) / (1000 if unit.lower() == "ms" else 1)
        for hours, minutes, rest, unit in _TOLD_WAIT.findall(text)
    ]
    return max(waits, default=None)


def stopped(reason: str, explanation: str = "") -> Fault:
    """The fault of a reply that ended for any reason but being complete. `explanation` is the provider's."""
    cause = next((cause for pattern, cause in _STOPS if re.fullmatch(pattern, reason)), "the reply is incomplete")
    cure = f". {_OTHER_MODEL}" if reason.startswith(("refusal", "content_filter")) else ""
    return Fault("unusable", f"{cause} ({reason}){cure}" + (f". Its reason: {explanation}" if explanation else ""))


def endless(cap: int) -> Fault:
    return Fault("unusable", f"the reply ran far past the output cap of {cap:,} tokens, and was cut off")


def ended_early() -> Fault:
    return Fault("passing", "the stream ended early, before the reply was complete")


def empty() -> Fault:
    return Fault("unusable", "the reply was empty")


def scrubbed(message: str, *keys: str) -> str:
    """One short line without the keys, or anything that looks like one: servers quote what they refuse."""
    for key in sorted((one.removeprefix("Bearer ") for one in keys), key=len, reverse=True):
        if len(key) > 3:  # a placeholder such as "x" is no secret, and is part of many words
            message = message.replace(key, "[key]")
    message = " ".join(re.sub(r"\bsk-[\w*.-]{6,}|(?<=://)[^/\s@]+(?=@)", "[key]", message).split())
    return message if len(message) <= _LONGEST else message[: _LONGEST - 1] + "…"
