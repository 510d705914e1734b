"""`install`, and the command that its hook runs."""

import os
import sys
from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.errors import Exit, InputError
from disputatio.core.runs import install as installing

_SAID = {
    "written": "Wrote {path}.",
    "updated": "Brought {path} up to date.",
    "unchanged": "{path} is already up to date.",
    "removed": "Removed {path}.",
    "absent": "There is no {path}, so nothing was removed.",
}
_OF_A_HOOK = "Each push now sends its commits to your models for a review. `git push --no-verify` skips that."
_OF_A_SKILL = (
    'It teaches the agent to review code, to debate a plan and to test a claim. Try: "Review this with Disputatio."'
)


@click.command()
@click.argument("target", type=click.Choice(installing.TARGETS))
@click.option("--user", is_flag=True, help="For every project of yours, and not only this one.")
@click.option("--remove", is_flag=True, help="Take it away again.")
@JSON
def install(target: str, user: bool, remove: bool, as_json: bool) -> None:
    """Write a skill for Claude Code or Codex, or a git hook that reviews each push. No file of yours is replaced."""
    result = installing.install(target, Path.cwd(), user=user, remove=remove)
    if as_json:
        output.result_json(result)
    else:
        then = "" if remove else _OF_A_HOOK if target == installing.HOOK else _OF_A_SKILL
        output.result(f"{_SAID[result['action']].format(**result)}\n{then}")


@click.command("pre-push")
@click.argument("remote", nargs=-1)
def pre_push(remote: tuple[str, ...]) -> int:
    """Review the commits that git is about to push. The hook of `install pre-push` runs this.

    It exits 1 for a proved or conceded finding that is not tolerated, a failing check, or a file that no critic
    could be shown. For anything else, an outage too, it warns and exits 0.
    """
    from disputatio.cli.headless import run_headless
    from disputatio.core.review.stored_review import Review
    from disputatio.core.runs import begin, pushes, requests
    from disputatio.core.runs.crash import log_crash

    def warn(error: Exception) -> None:
        output.tell(
            f"warning: These commits were not reviewed. {error if isinstance(error, InputError) else log_crash(error)}"
        )

    if sys.stdin.isatty():
        raise click.UsageError("Git runs this command. To set that up, type: disputatio install pre-push.")
    ranges, reasons = [], []
    try:
        ranges = list(pushes.ranges_of(os.fsdecode(sys.stdin.buffer.read()), Path.cwd()))
    except Exception as error:
        warn(error)
    for span in ranges:
        try:
            session = begin.start(requests.request_of("review", {"diff": span, "mode": "auto"}))
            if (code := run_headless(session, as_json=False, events=False)) == Exit.INTERRUPTED:
                return code
            found = pushes.obstacles(Review(session.view, session.folder))
            reasons += [f"  {reason}" for reason in found]
            if code and not found:
                how = "left findings that are neither proved nor conceded" if session.view.outcome else "did not finish"
                output.tell(f"warning: The review {how}, which does not stop a push.")
        except Exception as error:
            warn(error)
    if reasons:
        cure = "Fix these, or use `disputatio dismiss last ID --why TEXT`. To push anyway: git push --no-verify"
        output.tell("\n".join(["Disputatio stopped this push:", *reasons, cure]))
    return Exit.UNSETTLED if reasons else Exit.SETTLED
