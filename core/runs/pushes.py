"""What the pre-push hook reviews, and what stops a push."""

from collections.abc import Iterator
from pathlib import Path

from disputatio.core.base.plain import one_line
from disputatio.core.review.inputs import Inputs
from disputatio.core.review.objection import CODE
from disputatio.core.review.policy import Policy
from disputatio.core.review.stored_review import Review
from disputatio.core.workspace.branches import mainline
from disputatio.core.workspace.git import Repository


def ranges_of(updates: str, cwd: Path) -> Iterator[str]:
    """For each line that git gives the hook, the range of the commits that no remote has yet."""
    repository, seen = Repository(cwd), set()
    for line in updates.splitlines():
        ref, pushed, target, theirs = line.rsplit(" ", 3)
        tip = repository.commit(pushed)  # None for a deletion
        if tip is None or tip in seen or target.startswith("refs/notes/"):
            continue
        seen.add(tip)
        known = ["--remotes", *filter(None, [repository.commit(theirs)])]
        if not (commits := repository.lines("rev-list", "--boundary", tip, "--not", *known, "--")):
            continue
        base = _base(repository, tip, [commit[1:] for commit in commits if commit.startswith("-")])
        yield f"{base}..{ref if ref.startswith('refs/heads/') else tip}"


def _base(repository: Repository, tip: str, parents: list[str]) -> str:
    """`parents` are the pushed commits that the new ones lie on."""
    if not parents:
        return repository.empty_tree
    newest, default = repository.lines("merge-base", "--independent", *parents), [*mainline(repository).values()]
    # After a merge of the default branch, only its side leaves other people's work out.
    merged = repository.merge_base(default[0], tip) if len(newest) > 1 and default else None
    return (merged if merged and merged in newest else newest[0])[:12]


def obstacles(review: Review) -> list[str]:
    """Each reason to stop the push. A run that failed has those that it had found by then."""
    inputs, policy = Inputs.model_validate(review.inputs), Policy(tolerate=review.details.tolerate)
    carried = inputs.earlier.entries if inputs.earlier and not review.view.outcome else ()
    perhaps_mended = {entry.id for entry in carried if entry.place_changed}  # and no critic could be asked
    reasons = []
    for finding in review.unsettled:
        is_conceded = finding.status == "conceded" and finding.id not in perhaps_mended
        if (finding.proved or is_conceded) and not (policy.tolerates(finding) or finding.is_old):
            how = "a failing check" if finding.origin == CODE else "proved" if finding.proved else "conceded"
            reasons.append(f"{finding.id} ({finding.severity}, {how}): {one_line(finding.title)}")
    files = inputs.change.files if inputs.change else ()
    return reasons + [
        f"No critic could be shown {one_line(file.path)}: {file.unseen}." for file in files if file.unseen
    ]
