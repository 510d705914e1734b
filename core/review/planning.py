"""Everything that a debate will work on, from the user's request: its subject, its sandbox, and what came before."""

from dataclasses import replace

from disputatio.core.engine.acts import Object, Reopen
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.material import is_folder
from disputatio.core.errors import InputError
from disputatio.core.review import JOBS, project_file
from disputatio.core.review import inputs as subjects
from disputatio.core.review.follow_up import keys
from disputatio.core.review.follow_up import previous as reviews
from disputatio.core.review.follow_up.carrying import Memory, earlier_of
from disputatio.core.review.follow_up.differences import Now
from disputatio.core.review.follow_up.dismissals import branch_key, decisions
from disputatio.core.review.follow_up.previous import Previous
from disputatio.core.review.inputs import Inputs, Options
from disputatio.core.review.objection import ids
from disputatio.core.review.proofs.settings import proving_of
from disputatio.core.workspace import branches
from disputatio.core.workspace.branches import Range
from disputatio.core.workspace.change_set import INDEX


def subject_of(request: RunRequest, span: Range | None = None) -> Inputs:
    """`span` is the range that `review` chose."""
    given = request.options(Options)
    has_folder = any(is_folder(path, request.cwd) for path in given.paths)
    _check_options(given, has_folder=has_folder)
    if given.is_diff:
        return subjects.of_a_diff(request, given, span)
    return (subjects.of_a_pinned_folder if given.binding and has_folder else subjects.of_documents)(request, given)


def completed(request: RunRequest, inputs: Inputs, posted: Previous | None = None) -> tuple[Inputs, list[str]]:
    """The subject with all the rest, and the warnings to give before any call. `posted` is from a pull request."""
    given, command = request.options(Options), inputs.command
    case, change = inputs.case, inputs.change
    warnings = [*case.subject.warnings, *case.material.warnings, *(change.warnings if change else ())]
    previous = _previous(request, given, inputs, command)
    previous = reviews.with_findings(previous, posted.findings) if previous and posted else previous or posted
    if given.since == "last" and previous is None and command == "debate":
        warnings.append(
            f"There is no earlier debate on {'this branch' if change else 'these files'}, so this one starts afresh."
        )
    if given.prove and not given.check and previous and previous.review and not previous.moved:
        inherited = list(dict.fromkeys(check.command for check in previous.details.checks))
        request = replace(request, values={**request.values, "check": inherited})
    staged, head = change is not None and change.head == INDEX, change.commit if change else case.commit
    inputs = inputs.model_copy(
        update={
            "fail_on": given.fail_on,
            "tolerate": None if given.tolerate == "none" else given.tolerate,
            "critic_only": given.critic_only,
            "fresh": given.fresh and not given.paths,
            "jobs": given.jobs or JOBS,
            "proving": proving_of(request, head=head, staged=staged, base=change.base if change else None),
        }
    )
    inputs = _with_the_past(request, given, inputs, previous)
    if change:
        inputs = subjects.in_parts(inputs, given.part_size, inputs.seen_earlier)
    if given.binding and inputs.change:
        inputs = inputs.model_copy(update={"pins": subjects.pins_of_a_diff(request, case, inputs.change)})
    if earlier := inputs.earlier:
        warnings += earlier.warnings
        if not inputs.proving and (proved := ids(o for o in earlier.entries if o.unsettled and o.proved)):
            warnings.append(f"Without --prove nothing is run, so {', '.join(proved)} cannot be resolved.")
    return inputs, warnings


def _check_options(given: Options, *, has_folder: bool) -> None:
    unfiled, is_diff = given.topic or "-" in given.paths, given.is_diff
    refusals = {
        "--binding needs files or --diff: a topic or piped text cannot be verified later.": given.binding and unfiled,
        "--diff and --staged cannot go with --topic or standard input.": is_diff and unfiled,
        "--binding needs committed work, so it cannot go with --staged.": given.binding and given.staged,
        "--write cannot go with a diff or a binding folder: that work is judged as submitted.": given.write
        and (is_diff or (given.binding and has_folder)),
        "--write needs a lead, so it cannot go with --critic-only.": given.write and given.critic_only,
        "--since needs a subject that was there before, so it cannot go with --topic.": given.topic
        and given.since is not None,
        "--allow-empty needs --diff or --staged.": given.allow_empty and not is_diff,
    }
    for message, applies in refusals.items():
        if applies:
            raise InputError(message)


def _previous(request: RunRequest, given: Options, inputs: Inputs, command: str) -> Previous | None:
    change, cwd = inputs.change, request.cwd
    if given.since != "last":
        return None if given.since is None else reviews.named(given.since, cwd, request.runs)
    if change is None:
        return reviews.last_on_documents(request.runs, cwd, given.paths)

    def is_over(earlier: Previous) -> bool:
        then = earlier.review and earlier.review.change_set
        return command == "review" and not (then and branches.follows_on(cwd, then, change))

    return reviews.last_on_branch(request.runs, cwd, change.branch, is_over)


def _with_the_past(request: RunRequest, given: Options, inputs: Inputs, previous: Previous | None) -> Inputs:
    if inputs.case.topic:
        return inputs
    now, change = Now(request.cwd, inputs.case, inputs.change, given.binding), inputs.change
    shared = project_file.in_force(request.cwd, change.base, binding=given.binding)[0].dismissed if change else []
    memory = Memory(
        decisions(request.cwd), shared, branch_key(change.branch if change else "", () if change else now.scope)
    )
    dismissed = memory.in_force(now)
    inputs = inputs.model_copy(update={"dismissed": tuple(dismissed)})
    if previous is None:
        return inputs
    earlier = earlier_of(previous, now, memory, dismissed, mask=not given.send_secrets)
    inputs = inputs.model_copy(update={"earlier": earlier})
    if given.binding or previous.review is None or previous.moved or request.settings is None:
        return inputs

    before, settings = previous.details, request.settings()
    seen = {}
    if before.critic_key == keys.critic_key(inputs, settings):
        same = {path for path, version in keys.versions(inputs).items() if before.versions.get(path) == version}
        same &= {file.path for file in change.to_show} if change else set()
        seen = {f.path: f.run or previous.run for f in before.coverage if f.state == "shown" and f.path in same}
    view = previous.review.view
    ended = max((seq for seq, record in view.acts.items() if isinstance(record.act, Object | Reopen)), default=0)
    is_settled = not (earlier.why or previous.outcome == "incomplete" or ended > view.ended_at)
    is_written = inputs.case.as_submitted or not before.diff
    is_current = is_settled and is_written and before.review_key == keys.review_key(inputs, settings) is not None
    if not is_current:
        standing = [entry for entry in earlier.entries if entry.unsettled and not entry.out_of_scope]
        seen = {
            path: run
            for path, run in seen.items()
            if inputs.command == "review" and all(e.path != path for e in standing)
        }
        is_all_seen = change and seen.keys() == {file.path for file in change.to_show}
        is_current = bool(is_all_seen and is_settled and not (standing or earlier.changed))
    agreed = before.verdict == "AGREEMENT" or any(
        finding.unsettled or finding.dismissal for finding in previous.findings
    )
    return inputs.model_copy(update={"seen_earlier": seen, "is_current": is_current, "agreed_earlier": agreed})
