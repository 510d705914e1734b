"""`post`."""

from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.finding import find_run
from disputatio.cli.parameters import JSON
from disputatio.core.errors import Exit


@click.command()
@click.argument("run", required=False)
@click.option("--pr", metavar="NUMBER|URL", help="The pull request. Default: the one that the run reviewed.")
@click.option("--dry-run", is_flag=True, help="Show what would be posted, and post nothing.")
@click.option("--failure", metavar="TEXT", help="In place of RUN: post that no review could start, for this reason.")
@JSON
def post(run: str | None, pr: str | None, dry_run: bool, failure: str | None, as_json: bool) -> int:
    """Post a review on its GitHub pull request: one summary, and a comment on the lines of each new finding.

    Posting again adds no duplicate. It exits 2 unless the run reviewed the pull request's last commit, and 4 if
    GitHub fails.
    """
    from disputatio.core.hosting import posting
    from disputatio.core.hosting.client import GitHubError

    try:
        if run and failure is None:
            report = posting.post(find_run(run), Path.cwd(), pr, dry_run=dry_run)
        elif pr and failure is not None and not run:
            report = posting.post_failure(Path.cwd(), pr, failure, dry_run=dry_run)
        else:
            raise click.UsageError("Name a run, or else give both --failure and --pr.")
    except GitHubError as error:
        output.tell(f"error: {error} The review is kept, and it is safe to post again.")
        return Exit.USAGE if error.status == 404 else Exit.CALL_FAILED
    for warning in report.warnings:
        output.tell(f"warning: {warning}")
    if as_json:
        output.result_json(report.model_dump())
    else:
        output.result(posting.in_words(report))
    return Exit.SETTLED
