"""From a request to what a debate judges: documents, a folder or a diff, pinned if the debate is binding."""

import base64
from collections.abc import Callable, Collection, Sequence

from disputatio.core.base.stored import Stored
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.material import Material, named_files, read_within
from disputatio.core.engine.roles import INPUT_LIMIT
from disputatio.core.errors import InputError
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.review import JOBS, PART_TOKENS
from disputatio.core.review.follow_up.carrying import Earlier
from disputatio.core.review.objection import Objection
from disputatio.core.review.proofs.settings import Proving
from disputatio.core.review.subject.case import Case, CaseOptions, case_of, sha256
from disputatio.core.review.subject.parts import Part, cut
from disputatio.core.workspace.branches import Range
from disputatio.core.workspace.change_set import ChangeSet, FileChange
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.content import masked_code, may_be_code
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.pinned import PinnedWorkspace

_NOT_TEXT = "not readable text"


class Options(CaseOptions):
    diff: str | None = None
    staged: bool = False
    since: str | None = None
    fresh: bool = False
    tolerate: str | None = None
    fail_on: str | None = None
    binding: bool = False
    allow_empty: bool = False
    critic_only: bool = False
    jobs: int | None = None
    part_size: int | None = None
    prove: bool = False
    check: tuple[str, ...] = ()
    send_secrets: bool = False
    b: tuple[str, ...] = ()
    max_rounds: int = 1

    @property
    def is_diff(self) -> bool:
        return self.diff is not None or self.staged


class Pins(Stored):
    """What a binding debate covers."""

    subject: dict[str, str]  # path -> SHA-256
    material: dict[str, str] = {}
    originals: dict[str, str] = {}  # documents' bytes in base64, from which a revision's hash is worked out
    declared: tuple[str, ...] = ()  # added, removed and renamed files
    not_covered: dict[str, str] = {}  # path -> reason
    scope: tuple[str, ...] = ()  # for a folder or a diff
    range: str | None = None
    base: str | None = None


class Inputs(Stored):
    case: Case
    title: str
    command: str = "debate"  # or `review`
    notes: tuple[str, ...] = ()  # what `review` chose unasked
    fail_on: str | None = None
    tolerate: str | None = None
    head: str | None = None  # the commit that is judged; for files on disk, context and no more
    listed_only: dict[str, str] = {}  # of a folder: path -> why it is not shown
    unseen: tuple[str, ...] = ()  # of a folder: what may be code, and cannot be shown
    pins: Pins | None = None
    change: ChangeSet | None = None
    parts: tuple[Part, ...] = ()  # of the change
    jobs: int = JOBS
    critic_only: bool = False
    proving: Proving | None = None
    earlier: Earlier | None = None
    fresh: bool = False  # the user asked to leave the earlier reviews behind
    dismissed: tuple[Objection, ...] = ()  # in other runs
    seen_earlier: dict[str, str] = {}  # each file that is not shown again, and the run that showed it
    is_current: bool = False  # the earlier review holds for just this subject, so no party is called
    agreed_earlier: bool = False

    @property
    def scope(self) -> tuple[str, ...]:
        return self.change.scope if self.change else self.case.subject.named


def of_documents(request: RunRequest, given: Options) -> Inputs:
    case = case_of(request)
    if not given.binding:
        unread = [path for path, reason in case.subject.skipped.items() if reason == _NOT_TEXT]
        unseen = _may_be_code(unread, lambda path: read_bytes(request.cwd / path))
        unseen += _behind_masks(case.subject.files if case.is_project else {}, given)
        return Inputs(case=case, title=case.title, head=_head(request) if case.is_project else None, unseen=unseen)
    originals = {path: base64.b64encode(read_bytes(request.cwd / path)).decode() for path in case.subject.files}
    pins = Pins(subject=case.hashes, material=_hashes(request, case.material), originals=originals)
    return Inputs(case=case.model_copy(update={"reads": ()}), title=case.title, pins=pins)


def _may_be_code(paths: Sequence[str], data_of: Callable[[str], bytes]) -> tuple[str, ...]:
    def may_be(path: str) -> bool:
        try:
            return may_be_code(path, data_of(path))
        except InputError:  # too large, or not to be opened: only its name is known
            return may_be_code(path, b"\0")

    return tuple(filter(may_be, paths))


def _behind_masks(files: dict[str, str], given: Options) -> tuple[str, ...]:
    return tuple(path for path, text in files.items() if not given.send_secrets and masked_code(path, text)[1])


def _head(request: RunRequest) -> str | None:
    try:
        return Repository(request.cwd).commit("HEAD")
    except InputError:
        return None


def _hashes(request: RunRequest, material: Material) -> dict[str, str]:
    return {path: sha256(read_bytes(request.cwd / path)) for path in material.files if path not in request.texts}


def _require_clean(repository: Repository, scope: Sequence[str]) -> None:
    if dirty := repository.dirty(scope):
        more = f" and {len(dirty) - 5:,} more" if len(dirty) > 5 else ""
        raise InputError(
            f"A binding debate needs a clean tree, and these are not committed: {', '.join(dirty[:5])}{more}. "
            "Commit them, stash them (git stash -u) or ignore them."
        )


def _as_submitted(request: RunRequest, subject: Material, reads: Sequence[str], commit: str | None) -> Case:
    material, given = named_files(request), request.options(CaseOptions)
    return Case(
        subject=subject,
        material=material,
        charge=(given.charge or "").strip(),
        reads=(*reads, *(() if commit else material.named)),
        commit=commit,
        is_project=True,
        as_submitted=True,
        exclude=given.exclude,
    )


def of_a_pinned_folder(request: RunRequest, given: Options) -> Inputs:
    scope, repository = given.paths, Repository(request.cwd)
    commit = repository.head()
    _require_clean(repository, scope)
    workspace = PinnedWorkspace(scope, request.cwd, commit, given.exclude)
    if (read := read_within(workspace, workspace.files(), INPUT_LIMIT)) is None:
        raise InputError(
            f"{', '.join(scope)} is too large to show whole (the limit is {INPUT_LIMIT:,} tokens), and a binding "
            "debate shows nothing less. Name the paths of one part at a time, or leave out --binding."
        )
    if not any(text.strip() for text in read[0].values()):
        raise InputError(f"There is no text to read in {', '.join(scope)}.")
    case = _as_submitted(request, Material(files=read[0], named=scope), scope, commit)
    left_out = workspace.skipped | dict.fromkeys(read[1], _NOT_TEXT)
    subject = repository.hashes(commit, list(read[0]))
    pins = Pins(subject=subject, material=_hashes(request, case.material), not_covered=left_out, scope=scope)
    unseen = (*_may_be_code(read[1], workspace.data), *workspace.withheld_code(), *_behind_masks(read[0], given))
    return Inputs(case=case, title=case.title, head=commit, listed_only=left_out, unseen=unseen, pins=pins)


def of_a_diff(request: RunRequest, given: Options, span: Range | None) -> Inputs:
    """It is not yet cut into parts."""
    repository = Repository(request.cwd)
    change = read_change(
        request.cwd,
        span or given.diff,
        staged=given.staged,
        scope=given.paths,
        exclude=given.exclude,
        committed=given.binding,
        send_secrets=given.send_secrets,
    )
    if given.binding and not (span and span.branch):
        _require_clean(repository, given.paths)
    if not given.allow_empty:
        change.require_something()
    case = _as_submitted(request, Material(), [change.root], change.commit if given.binding else None)
    return Inputs(case=case, title=change.title, head=change.commit or repository.commit("HEAD"), change=change)


def in_parts(inputs: Inputs, part_size: int | None, skipped: Collection[str] = ()) -> Inputs:
    assert inputs.change
    beside = estimate_tokens(inputs.case.material.section + inputs.case.charge)
    change, parts = cut(inputs.change, part_size or PART_TOKENS, beside, skipped)
    return inputs.model_copy(update={"change": change, "parts": parts})


def _declared(file: FileChange) -> str:
    return f"{file.status}: {file.old_path + ' -> ' if file.old_path else ''}{file.path}"


def pins_of_a_diff(request: RunRequest, case: Case, change: ChangeSet) -> Pins:
    assert case.commit
    return Pins(
        subject=Repository(request.cwd).hashes(case.commit, [file.path for file in change.to_show]),
        material=_hashes(request, case.material),
        declared=tuple(_declared(file) for file in change.files if file.status != "modified"),
        not_covered={file.path: reason for file in change.files if (reason := file.excluded or file.unseen)},
        scope=change.scope or (change.root,),
        range=change.range,
        base=change.base,
    )
