"""The unsettled findings as SARIF 2.1.0, for code scanning and editors."""

import re
import struct
from functools import reduce
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line
from disputatio.core.report.contents import standing
from disputatio.core.report.markdown import code_span, inert
from disputatio.core.review.exports import wording
from disputatio.core.review.exports.patch import line_edits
from disputatio.core.review.ledger import fingerprint
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import Review
from disputatio.core.workspace.documents import place_in_file
from disputatio.core.workspace.names import unescaped
from disputatio.core.workspace.secrets import holds_mask

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


def _message(text: str) -> dict[str, str]:
    """In SARIF, single braces mark placeholders."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _artifact(review: Review, path: str) -> dict[str, str]:
    return {"uri": quote(unescaped(review.from_root(path)), errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}


def _location(review: Review, path: str, first: int, last: int) -> dict[str, Any]:
    region = {"startLine": first, "endLine": last}
    return {"physicalLocation": {"artifactLocation": _artifact(review, path), "region": region}}


def _place(review: Review, finding: Objection) -> tuple[str, int, int] | None:
    """GitHub refuses a result that has none, so a finding with no place goes to the top of the first changed file."""
    if finding.path is None:
        return (review.change.files[0].path, 1, 1) if review.change and review.change.files else None
    line = finding.line or 1
    if finding.side == "base":
        line = review.line_at_head(finding.path, line)
        return finding.path, line, line
    data = review.original(finding.path)
    first, last = (place_in_file(data, finding.path, one)[0] for one in (line, finding.end_line or line))
    return finding.path, first, max(first, last)


def line_hash(data: bytes, line: int) -> str:
    """The fingerprint by which GitHub's code scanning knows a line again, as its own uploader works it out.

    It is a hash of the 100 UTF-16 units from the line's start, without blanks, and a count of equal ones so far."""
    text = re.sub("[ \t]", "", re.sub("\r\n?", "\n", data.decode(errors="replace")))
    units = [unit for (unit,) in struct.iter_unpack("<H", f"{text}\uffff".encode("utf-16-le"))]
    starts = [0, *(at + 1 for at, unit in enumerate(units) if unit == ord("\n"))][:line]
    units += [0] * 100
    own = units[starts[-1] : starts[-1] + 100]
    equal = sum(units[start : start + 100] == own for start in starts)
    return f"{reduce(lambda total, unit: (total * 37 + unit) % 2**64, own, 0):x}:{equal}"


def _fixes(review: Review, finding: Objection) -> list[dict[str, Any]]:
    replacements: dict[str, list[dict[str, Any]]] = {}
    edits = line_edits(review, finding)
    for path, edit in [] if any(holds_mask(edit.old + edit.new) for _, edit in edits) else edits:
        region = {"startLine": edit.line, "startColumn": 1, "endLine": edit.end_line + 1, "endColumn": 1}
        replacements.setdefault(path, []).append({"deletedRegion": region, "insertedContent": {"text": edit.new}})
    changes = [{"artifactLocation": _artifact(review, p), "replacements": parts} for p, parts in replacements.items()]
    return [{"description": _message(f"The fix for {finding.id}"), "artifactChanges": changes}] if changes else []


def _result(review: Review, finding: Objection) -> dict[str, Any]:
    severity = finding.severity
    marks = [severity, wording.standing(review, finding), *(["on a removed line"] if finding.side == "base" else [])]
    marks += [] if finding.path else ["no place was found for it"]
    text = inert(f"{one_line(finding.text)} ({finding.id}: {', '.join(marks)})")
    command = finding.proof.command if finding.proof and finding.proved else None
    place, prints = _place(review, finding), {"disputatio/v1": finding.fingerprint or fingerprint(finding)}
    if place:
        prints["primaryLocationLineHash"] = line_hash(review.original(place[0]) or b"", place[1])
    return {
        "ruleId": f"objection/{severity}",
        "ruleIndex": SEVERITIES.index(severity),
        "level": _LEVELS[severity],
        "message": _message(f"{text} This command shows it: {code_span(one_line(command))}" if command else text),
        "locations": [_location(review, *place)] if place else [],
        "partialFingerprints": prints,
        **({"fixes": fixes} if (fixes := _fixes(review, finding)) else {}),
        "properties": {
            **finding.model_dump(
                include={"id", "title", "status", "severity", "side", "confirmed", "tolerated", "carried"}
            ),
            "proved": finding.proved,
        },
    }


def sarif(review: Review) -> dict[str, Any]:
    view = review.view
    rules = [
        {
            "id": f"objection/{severity}",
            "name": f"{severity.capitalize()}Objection",
            "shortDescription": {"text": f"An unsettled objection of {severity} severity"},
            "defaultConfiguration": {"level": _LEVELS[severity]},
        }
        for severity in SEVERITIES
    ]
    notes = [{"level": "note", "message": _message(inert(one_line(wording.headline(review))))}]
    notes += [{"level": "warning", "message": _message(inert(one_line(warning)))} for warning in view.warnings]
    # An empty list of results must not read as a clean review when part of the change was never seen.
    complete = view.outcome is not None and view.outcome.name != "incomplete"
    run = {
        "tool": {"driver": {"name": "Disputatio", "version": version("disputatio"), "rules": rules}},
        "invocations": [{"executionSuccessful": complete, "toolExecutionNotifications": notes}],
        "results": [_result(review, finding) for finding in review.unsettled],
        "properties": {"run": view.id, "outcome": standing(view)[0]},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
