"""What `review` chooses unasked. The rest is a debate."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.base.stored import Stored
from disputatio.core.engine.flow import Plan, RunRequest
from disputatio.core.errors import InputError
from disputatio.core.methods.debate import flow as debate
from disputatio.core.review import project_file, proofs
from disputatio.core.review.follow_up.previous import Previous, in_folder
from disputatio.core.review.inputs import Inputs, Options
from disputatio.core.review.planning import subject_of
from disputatio.core.sandbox.backends import working_backend
from disputatio.core.workspace import branches
from disputatio.core.workspace.change_set import ChangeSet
from disputatio.core.workspace.git import Repository


class Own(Stored):
    base: str | None
    pr: str | None
    no_prove: bool
    require_proof: bool


def plan(request: RunRequest) -> Plan[Inputs]:
    given, own, repository = request.options(Options), request.options(Own), Repository(request.cwd)
    if own.base and given.is_diff:
        raise InputError("--base cannot go with --diff or --staged, which name their own base.")
    if own.pr is not None and (own.base or given.is_diff):
        raise InputError("--pr cannot go with --base, --diff or --staged: a pull request has its own base.")
    if given.fresh and given.since:
        raise InputError("--fresh cannot go with --since.")
    if own.no_prove and (given.prove or given.check or own.require_proof):
        raise InputError("--no-prove cannot go with --prove, --check or --require-proof.")
    span, claims, posted = None, None, None
    if own.pr is not None:
        span, claims, posted = _pull_request(own.pr, given, repository)
    elif not given.is_diff:
        span = branches.default_subject(request.cwd, own.base, committed=given.binding)
    base = (span or branches.resolve_range(repository, given.diff or "HEAD")).base
    file, warnings = project_file.in_force(request.cwd, base, binding=given.binding)
    keys, top = file.review, repository.shown(".")
    values = {
        **request.values,
        "diff": span.text if span else given.diff,
        "allow_empty": True,
        "since": given.since or (None if given.fresh else "last"),
        "tolerate": given.tolerate or keys.tolerate or "low",
        "charge": given.charge or keys.charge,
        "exclude": given.exclude or [_from(top, glob) for glob in keys.exclude],
    }
    subject = subject_of(replace(request, values=values), span)
    assert subject.change
    checks = given.check or [in_folder(command, top) for command in keys.check]
    proving, note = _proving(request, subject.change, checks, required=own.require_proof or keys.require_proof)
    title = (
        " ".join([f"{subject.change.branch or 'HEAD'} against {span.against}", *given.paths]) if span else subject.title
    )
    notes = tuple(filter(None, [span and span.sentence]))
    change = subject.change.model_copy(update={"messages": (*filter(None, [claims]), *subject.change.messages)})
    subject = subject.model_copy(update={"command": "review", "title": title, "notes": notes, "change": change})
    planned = debate.plan(replace(request, values=values | proving), subject, posted)
    return replace(planned, warnings=[*warnings, *filter(None, [note]), *planned.warnings])


def _pull_request(name: str, given: Options, repository: Repository) -> tuple[branches.Range, str, Previous | None]:
    """Its range, what its author says of it, and the findings that were posted on it before."""
    from disputatio.core.hosting import client, comments, pulls  # slow to import

    with client.GitHub() as github:
        address = pulls.address_of(name, github, repository)
        pull = github.call(pulls.Pull, "GET", address.path("pulls"))
        span = pulls.fetched(address, pull, github, repository)
        follows_on = not given.fresh and given.since in (None, "last")
        posted = comments.Posted.on(address, github).as_previous(repository.shown(".")) if follows_on else None
    return span, pull.claims(mask=not given.send_secrets), posted


def _from(top: str, glob: str) -> str:
    """A pattern with no slash matches at any depth, so only the others need the way to the top."""
    return posixpath.join(top, glob.lstrip("/")) if top != "." and "/" in glob.rstrip("/") else glob


def _proving(
    request: RunRequest, change: ChangeSet, checks: Sequence[str], *, required: bool
) -> tuple[dict[str, Any], str]:
    """The options of the sandbox, and a note if it is not used."""
    given, own = request.options(Options), request.options(Own)
    off = {option.name: option.checked(None) for option in proofs.OPTIONS}
    if own.no_prove or not change.to_show:
        return off, ""
    obstacle = "" if given.prove or given.check else _obstacle(request, change)
    if not obstacle:
        return {"prove": True, "check": list(checks), "require_proof": required}, ""
    if required or (given.binding and checks):
        raise InputError(f"This review is a gate that needs its tests, and they cannot be run. {obstacle}")
    return off, f"Nothing is proved{' and the checks are skipped' if checks else ''}. {obstacle}"


def _obstacle(request: RunRequest, change: ChangeSet) -> str:
    """Why no default may run this change's code, or nothing."""
    if not request.may_run:
        return "This server was started without --allow-run."
    if request.options(Own).pr is not None:
        return "A pull request's code runs only with --prove or --check."
    if not branches.is_own_work(request.cwd, change):
        return "The change has commits that were not made here and are on no branch of origin. --prove runs them."
    try:
        in_own_loop(working_backend())
    except InputError as error:
        return str(error)
    return ""


FLOW = replace(debate.FLOW, plan=plan)
