"""`post`: one summary that is kept up to date, and one comment for each finding that lies on the diff."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from disputatio.core.base.plain import counted, one_line
from disputatio.core.base.stored import Stored
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.hosting.client import LOGIN_VARIABLE, GitHub, GitHubError
from disputatio.core.hosting.comments import (
    MOST_MARKER_CHARS,
    Comment,
    Marker,
    Ours,
    Posted,
    body_of,
    for_marker,
    without_marker,
)
from disputatio.core.hosting.pulls import Address, Pull, address_in, address_of
from disputatio.core.report.loading import load
from disputatio.core.report.markdown import inert
from disputatio.core.review.exports import wording
from disputatio.core.review.exports.comment import MAX_CHARS
from disputatio.core.review.exports.github import line_comments, review_body
from disputatio.core.review.objection import Objection, ids
from disputatio.core.review.stored_review import Review
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.snapshots import Snapshot

_ROOM = MAX_CHARS - MOST_MARKER_CHARS  # for the words of the summary


class Report(Stored):
    """What was posted, or in a dry run would be. It is the JSON result."""

    format: int = 1
    run: str | None = None
    pull_request: str
    dry_run: bool
    url: str = ""  # of the summary
    summary: str = ""
    comments: list[dict[str, Any]] = []  # the new ones, as GitHub takes them
    new: list[str] = []  # the findings that got a comment
    updated: list[str] = []  # those whose comment now says how they stand
    warnings: list[str] = []


def post(folder: RunFolder, cwd: Path, pr: str | None = None, *, dry_run: bool = False) -> Report:
    review = Review(load(folder)[1], folder)
    head = _pinned(review, cwd)
    with GitHub() as github:
        address = address_in(review.view.started.branch)
        if pr and not (address and pr.removeprefix("#") == str(address.number)):
            address = address_of(pr, github, Repository(cwd))
        if address is None:
            raise InputError(f"Run {folder.id} is not a review of a pull request. Name one with --pr NUMBER.")
        if (theirs := _pull(github, address, dry_run=dry_run).head.sha) != head:
            raise InputError(
                f"Run {folder.id} reviewed {head[:12]}, and {address} is at {theirs[:12]}. Push what was reviewed, "
                f"or review what is there: disputatio review --pr {address.number}"
            )
        return _Posting(review, head, github, address, dry_run).run()


def post_failure(cwd: Path, pr: str, cause: str, *, dry_run: bool = False) -> Report:
    """Say that a review could not start, so that the summary of an earlier commit is not taken for this one's."""
    with GitHub() as github:
        address = address_of(pr, github, Repository(cwd))
        head = _pull(github, address, dry_run=dry_run).head.sha
        old = Posted.on(address, github).summary
        news = f"**Disputatio could not review {head[:12]}.** {inert(one_line(masked(cause), 1_000))}"
        news += " What follows is an earlier review." if old and old.text else ""
        body = body_of(old.marker if old else Marker(kind="summary"), old.text if old else "", news)
        return _with_summary(Report(pull_request=str(address), dry_run=dry_run, summary=body), github, address, old)


def _pull(github: GitHub, address: Address, *, dry_run: bool) -> Pull:
    if not (github.token or dry_run):
        raise InputError("To post, set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`.")
    return github.call(Pull, "GET", address.path("pulls"))


def _pinned(review: Review, cwd: Path) -> str:
    """The commit that was reviewed. From here on the review's files are read there, whatever was edited since."""
    if not (review.change and (change := review.change_set)):
        raise InputError(f"Run {review.view.id} is not the review of a change. Post one that `disputatio review` made.")
    head = change.commit or change.tip
    if not head or not (change.commit or Snapshot(cwd, head).digest == change.head_tree):
        raise InputError(
            f"Run {review.view.id} reviewed uncommitted work, which no pull request has. "
            "Commit and push it, and review again."
        )
    review.change = review.change.model_copy(update={"head": head})
    return head


def _with_summary(report: Report, github: GitHub, address: Address, old: Ours | None) -> Report:
    if report.dry_run or (old and old.comment.body.rstrip() == report.summary.rstrip()):
        return report.model_copy(update={"url": old.comment.html_url if old else ""})
    path = (
        f"repos/{address.repository}/issues/comments/{old.comment.id}" if old else f"{address.path('issues')}/comments"
    )
    made = github.call(Comment, "PATCH" if old else "POST", path, {"body": report.summary})
    warnings = list(report.warnings)
    if made.user and made.user.login.lower() != github.login.lower():
        warnings.append(f"Set {LOGIN_VARIABLE} to {made.user.login}, or the next post will not know these comments.")
    return report.model_copy(update={"url": made.html_url, "warnings": warnings})


class _Posting:
    def __init__(self, review: Review, head: str, github: GitHub, address: Address, dry_run: bool) -> None:
        self.review, self.head, self.github, self.address, self.dry_run = review, head, github, address, dry_run
        self.posted = Posted.on(address, github)
        self.findings = {finding.fingerprint: finding for finding in review.findings}

    def run(self) -> Report:
        review, warnings = self.review, []
        on_lines = {ours.marker.findings[0].fingerprint for ours in self.posted.on_lines}
        due = [f for f in review.unsettled if f.fingerprint not in on_lines and not self._may_be_reworded(f)]
        new = {finding.fingerprint: comments for finding in due if (comments := self._comments(finding))}
        try:
            self._post_on_lines([comment for comments in new.values() for comment in comments], len(new))
        except GitHubError as error:
            if error.status != 422:
                raise
            new = {}
            warnings.append(f"The comments on the lines were refused, so their findings are in the summary. {error}")
        report = Report(
            run=review.view.id,
            pull_request=str(self.address),
            dry_run=self.dry_run,
            summary=self._summary([f for f in review.unsettled if f.fingerprint in on_lines | new.keys()]),
            comments=[comment for comments in new.values() for comment in comments],
            new=ids(self.findings[mark] for mark in new),
            warnings=warnings,
        )
        report = _with_summary(report, self.github, self.address, self.posted.summary)
        return report.model_copy(update={"updated": list(filter(None, map(self._update, self.posted.on_lines)))})

    def _stored(self, finding: Objection) -> Objection:
        return for_marker(finding, self.review.from_root("."))

    def _marker(self, finding: Objection) -> Marker:
        return Marker(kind="finding", run=self.review.view.id, findings=(self._stored(finding),))

    def _may_be_reworded(self, finding: Objection) -> bool:
        """Whether its lines have a comment that this run did not know of. It then goes into the summary."""
        now, earlier = self._stored(finding), (ours.marker.findings[0] for ours in self.posted.on_lines)
        unknown = (old for old in earlier if old.unsettled and old.fingerprint not in self.findings)
        return any((old.path, old.side, old.quoted_lines) == (now.path, now.side, now.quoted_lines) for old in unknown)

    def _comments(self, finding: Objection) -> list[dict[str, Any]]:
        comments = line_comments(self.review, finding)
        return [own | {"body": body_of(self._marker(finding), own["body"])} for own in comments[:1]] + comments[1:]

    def _post_on_lines(self, comments: list[dict[str, Any]], findings: int) -> None:
        if comments and not self.dry_run:
            body = f"Disputatio has {counted(findings, 'new finding')}. Its summary is a comment on this pull request."
            review = {"commit_id": self.head, "event": "COMMENT", "body": body, "comments": comments}
            self.github.call(Comment, "POST", f"{self.address.path('pulls')}/reviews", review)

    def _summary(self, on_lines: Sequence[Objection]) -> str:
        """Its marker keeps the findings that have no comment of their own, with earlier ones that this run lacks."""
        review, old = self.review, self.posted.summary.marker if self.posted.summary else Marker(kind="summary")
        findings = [self._stored(finding) for finding in review.unsettled if finding not in on_lines]
        findings += [finding for finding in old.findings if finding.fingerprint not in self.findings]
        head = self.head if review.view.outcome else old.head
        marker = Marker(kind="summary", run=review.view.id, head=head, findings=tuple(findings))
        text = review_body(review, on_lines, _ROOM - 1_000)[:_ROOM]
        return body_of(marker, f"{text}\nIt reviewed {self.head[:12]}.")

    def _update(self, ours: Ours) -> str:
        """Put news above a comment whose finding stands otherwise now, and give that finding's id."""
        then = ours.marker.findings[0]
        now = self.findings.get(then.fingerprint)
        if now is None or (now.status, now.severity, now.proved) == (then.status, then.severity, then.proved):
            return ""
        words = (
            wording.closing(self.review, now)
            if now.settled
            else f"{now.severity}; {wording.standing(self.review, now)}."
        )
        body = body_of(self._marker(now), ours.text, f"**As of {self.head[:12]}:** {inert(one_line(words, 1_000))}")
        if not self.dry_run:
            path = f"repos/{self.address.repository}/pulls/comments/{ours.comment.id}"
            self.github.call(Comment, "PATCH", path, {"body": body})
        return now.id


def in_words(report: Report) -> str:
    lines = [
        f"{'Nothing was posted. This would go' if report.dry_run else 'Posted'} on {report.pull_request}. {report.url}"
    ]
    lines += [
        f"New comments: {', '.join(report.new) or 'none'}. Comments updated: {', '.join(report.updated) or 'none'}."
    ]
    if report.dry_run:
        bodies = [
            ("The summary", report.summary),
            *((f"On {c['path']}:{c['line']}", c["body"]) for c in report.comments),
        ]
        lines += [f"\n── {place}\n{without_marker(body)}" for place, body in bodies]
    return "\n".join(line.rstrip() for line in lines)
