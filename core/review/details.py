"""`details` in the result of a method over objections. Each part of a flow publishes the keys that it knows."""

from typing import Any, Literal

from disputatio.core.base.stored import Stored
from disputatio.core.engine.run import Run
from disputatio.core.review.proofs.results import CheckRun


class Covered(Stored):
    path: str
    state: Literal["shown", "read", "excluded", "unseen"]
    reason: str = ""
    run: str | None = None  # the earlier run in which a critic saw it, if it was not shown again


class ChangedFile(Stored):
    path: str
    old_path: str | None = None
    status: str = ""
    hunks: tuple[tuple[int, int, int, int], ...] = ()


class Change(Stored):
    base: str = ""
    head: str
    root: str = "."
    files: tuple[ChangedFile, ...] = ()


class Together(Stored):
    """What came of trying all the fixes at once."""

    ids: tuple[str, ...]
    status: Literal["verified", "breaks", "untested"]
    note: str = ""


class Details(Stored):
    # The subject
    command: str = "debate"  # or `review`
    binding: bool = False
    scope: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    range: str | None = None
    base: str | None = None
    head: str | None = None
    change: Change | None = None
    parts: int = 1
    changed_tests: tuple[str, ...] = ()
    coverage: tuple[Covered, ...] = ()
    coverage_line: str = ""

    # Edits
    diff: str = ""
    private_diff: str | None = None  # the hash of `diff` as the run stores it, if a secret in it was masked
    edits: tuple[dict[str, Any], ...] = ()
    position: str | None = None
    written: tuple[str, ...] = ()
    proposal: str | None = None
    originals: str | None = None  # the folder that keeps the files as they were before `--write`
    fixes_together: Together | None = None
    applied: tuple[str, ...] = ()

    # What passes
    verdict: str = ""
    remarks: str | None = None  # what the headline says beyond the count of findings
    tolerate: str | None = None
    require_proof: bool = False
    tolerated: tuple[str, ...] = ()
    unproved: tuple[str, ...] = ()
    checks: tuple[CheckRun, ...] = ()
    passed_over: int = 0

    # For a later review
    since: str | None = None
    fresh: bool = False
    digests: dict[str, str] | None = None
    versions: dict[str, str] = {}  # of each changed file, on both sides
    critic_key: str | None = None
    review_key: str | None = None

    # A binding debate
    manifest: tuple[dict[str, str], ...] = ()
    requests: tuple[dict[str, str], ...] = ()
    not_covered: dict[str, str] = {}
    record: str | None = None

    # `discuss` and `advocate`
    ended_by: str | None = None
    conclusion: str | None = None
    critic_verdict: str | None = None
    lowered: bool = False
    conditions: list[str] = []
    risks: list[str] = []

    def publish(self, run: Run) -> None:
        whole = self.model_dump(mode="json", include=self.model_fields_set)
        if "coverage" in whole:
            whole["coverage"] = [file.model_dump(exclude_none=True) for file in self.coverage]
        run.detail(**whole)
