"""Our comments on a pull request. Each begins with a hidden marker that holds its findings, for the next review."""

import base64
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from disputatio.core.base.stored import Stored
from disputatio.core.hosting.client import GitHub, User
from disputatio.core.hosting.pulls import Address
from disputatio.core.review.details import Details
from disputatio.core.review.follow_up.previous import Previous, moved, with_findings
from disputatio.core.review.objection import Objection

MOST_MARKER_CHARS = 20_000
# Only at the very start. Further down a comment quotes code and models, and either can spell a marker.
_MARKER = re.compile(r"<!-- disputatio:1 ([A-Za-z0-9+/=]+) -->")
_MOST_UNPACKED = 2_000_000


class Marker(Stored):
    kind: Literal["summary", "finding"]
    run: str = ""
    head: str | None = None  # of the last review that finished
    findings: tuple[Objection, ...] = ()  # with their paths from the top of the repository

    def __str__(self) -> str:
        """Of findings that are too many, the last go. One that is too large alone keeps only its words and place."""
        data = base64.b64encode(zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 9)).decode()
        if len(data) <= MOST_MARKER_CHARS:
            return f"<!-- disputatio:1 {data} -->"
        kept, first = self.findings[: len(self.findings) * 9 // 10], self.findings[0]
        facts = first.model_dump(include={"id", "title", "status", "severity", "path", "line", "side", "fingerprint"})
        bare = Objection(text=first.text[:2_000], **facts)
        return str(self.model_copy(update={"findings": kept or ((bare,) if bare != first else ())}))


def for_marker(finding: Objection, folder: str) -> Objection:
    """`folder` is the one that its paths start from. Of what its proof printed, only the end is kept."""
    if proof := finding.proof:
        runs = tuple(run.model_copy(update={"output": run.output[-300:]}) for run in proof.runs)
        proof = proof.model_copy(update={"runs": runs})
    light = finding.changed(proof=proof, excerpt=None)
    return light if folder == "." else moved(light, folder)


class Comment(Stored):
    id: int
    body: str = ""
    user: User | None = None
    html_url: str = ""


@dataclass(frozen=True)
class Ours:
    comment: Comment
    marker: Marker

    @property
    def text(self) -> str:
        """As it was posted. The first paragraph is the marker, with any later news."""
        return self.comment.body.replace("\r\n", "\n").partition("\n\n")[2]


def body_of(marker: Marker, text: str, news: str = "") -> str:
    return "\n".join([str(marker), *filter(None, [news]), "", text])


def without_marker(body: str) -> str:
    return (body.partition("\n")[2] if _MARKER.match(body) else body).strip()


def _ours(github: GitHub, path: str, kind: str) -> Iterator[Ours]:
    for comment in github.listed(Comment, f"{path}/comments") if github.token else ():
        found = _MARKER.match(comment.body)
        if found and comment.user and comment.user.login.lower() == github.login.lower():
            with suppress(ValueError, zlib.error):  # it was edited by hand
                data = zlib.decompressobj().decompress(base64.b64decode(found[1]), _MOST_UNPACKED)
                if (marker := Marker.model_validate_json(data)).kind == kind and (marker.findings or kind == "summary"):
                    yield Ours(comment, marker)


@dataclass(frozen=True)
class Posted:
    summary: Ours | None
    on_lines: Sequence[Ours]

    @classmethod
    def on(cls, address: Address, github: GitHub) -> "Posted":
        summary = next(_ours(github, address.path("issues"), "summary"), None)
        return cls(summary, list(_ours(github, address.path("pulls"), "finding")))

    def as_previous(self, top: str) -> Previous | None:
        """The unsettled findings, with their paths from the folder in which `top` is the top of the repository."""
        markers = [ours.marker for ours in (self.summary, *self.on_lines) if ours]
        findings = [f if top == "." else moved(f, top) for marker in markers for f in marker.findings if f.unsettled]
        if not findings:
            return None
        findings.sort(key=lambda finding: (len(finding.id), finding.id))
        return with_findings(Previous(markers[0].run, (), Details(head=markers[0].head)), findings)
