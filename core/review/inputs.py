"""From an order to what a debate judges: documents, a folder or a diff, pinned if the debate is binding."""

import base64
import re
from collections.abc import Callable, Sequence

from disputatio.core.base.stored import Stored
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.material import Material, is_folder, named_files, read_within
from disputatio.core.engine.roles import INPUT_LIMIT
from disputatio.core.errors import InputError
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.review import JOBS, PART_TOKENS
from disputatio.core.review.case import Case, case_of, sha256
from disputatio.core.review.parts import Part, cut
from disputatio.core.review.previous_review import Earlier, Now, earlier_of
from disputatio.core.review.proofs.settings import Proving, proving_of
from disputatio.core.workspace.change_set import INDEX, ChangeSet, FileChange
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.content import may_be_code
from disputatio.core.workspace.files import Workspace
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.pinned import PinnedWorkspace
from disputatio.core.workspace.quotes import find_evidence, find_in_change
from disputatio.core.workspace.snapshots import Sides

_NOT_TEXT = "not readable text"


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
    earlier: Earlier | None = None
    proving: Proving | None = None

    @property
    def scope(self) -> tuple[str, ...]:
        return self.change.scope if self.change else self.case.subject.named

    @property
    def digests(self) -> dict[str, str] | None:
        """Of what each file puts before the critics, by which a later run tells what has changed."""
        if self.change:
            texts = {file.path: re.sub(r"(?m)^@@.*", "", file.text()) for file in self.change.files}
        elif self.case.subject.files:
            texts = self.case.subject.files
        else:
            return None
        return {path: sha256(text.encode("utf-8", "replace"))[:16] for path, text in texts.items()}


def inputs_of(order: RunRequest) -> Inputs:
    is_diff = order["diff"] is not None or order["staged"]
    has_folder = any(is_folder(path, order.cwd) for path in order["paths"])
    _check_options(order, is_diff=is_diff, has_folder=has_folder)
    if is_diff:
        inputs = _diff(order)
    else:
        inputs = _pinned_folder(order) if order["binding"] and has_folder else _documents(order)
    change = inputs.change
    proving = proving_of(
        order,
        head=change.commit if change else inputs.case.commit,
        staged=change is not None and change.head == INDEX,
        base=change.base if change else None,
    )
    earlier = None if order["since"] is None else earlier_of(order["since"], _now(order, inputs))
    given = {name: order[name] for name in ("fail_on", "tolerate", "critic_only")}
    return inputs.model_copy(update=given | {"jobs": order["jobs"] or JOBS, "proving": proving, "earlier": earlier})


def _check_options(order: RunRequest, *, is_diff: bool, has_folder: bool) -> None:
    unfiled = order["topic"] or "-" in order["paths"]
    refusals = {
        "--binding needs files or --diff: a topic or piped text cannot be verified later.": order["binding"]
        and unfiled,
        "--diff and --staged cannot go with --topic or standard input.": is_diff and unfiled,
        "--binding needs committed work, so it cannot go with --staged.": order["binding"] and order["staged"],
        "--write cannot go with a diff or a binding folder: that work is judged as submitted.": order["write"]
        and (is_diff or (order["binding"] and has_folder)),
        "--write needs a lead, so it cannot go with --critic-only.": order["write"] and order["critic_only"],
        "--since needs a subject that was there before, so it cannot go with --topic.": order["topic"]
        and order["since"] is not None,
        "--allow-empty needs --diff or --staged.": order["allow_empty"] and not is_diff,
    }
    for message, applies in refusals.items():
        if applies:
            raise InputError(message)


def _now(order: RunRequest, inputs: Inputs) -> Now:
    case, files = inputs.case, inputs.case.subject.files
    sides = Sides(inputs.change, order.cwd) if inputs.change else None
    read = sides.head.read if sides else files.get if files else Workspace(inputs.scope, order.cwd, case.exclude).read
    return Now(
        cwd=order.cwd,
        binding=inputs.pins is not None,
        as_submitted=case.as_submitted,
        scope=inputs.scope,
        exclude=case.exclude,
        digests=inputs.digests,
        files=files,
        change=inputs.change,
        read=read,
        find=lambda quote, path: (
            find_in_change(quote, path, sides) if sides else find_evidence(quote, path, files, read)
        ),
        send_secrets=bool(order.values.get("send_secrets")),
    )


def _documents(order: RunRequest) -> Inputs:
    case = case_of(order)
    if not order["binding"]:
        unread = [path for path, reason in case.subject.skipped.items() if reason == _NOT_TEXT]
        unseen = _may_be_code(unread, lambda path: read_bytes(order.cwd / path))
        return Inputs(case=case, title=case.title, head=_head(order) if case.is_project else None, unseen=unseen)
    originals = {path: base64.b64encode(read_bytes(order.cwd / path)).decode() for path in case.subject.files}
    pins = Pins(subject=case.hashes, material=_hashes(order, case.material), originals=originals)
    return Inputs(case=case.model_copy(update={"reads": ()}), title=case.title, pins=pins)


def _may_be_code(paths: Sequence[str], data_of: Callable[[str], bytes]) -> tuple[str, ...]:
    def may_be(path: str) -> bool:
        try:
            return may_be_code(path, data_of(path))
        except InputError:  # too large, or not to be opened: only its name is known
            return may_be_code(path, b"\0")

    return tuple(filter(may_be, paths))


def _head(order: RunRequest) -> str | None:
    try:
        return Repository(order.cwd).commit("HEAD")
    except InputError:
        return None


def _hashes(order: RunRequest, material: Material) -> dict[str, str]:
    return {path: sha256(read_bytes(order.cwd / path)) for path in material.files if path not in order.texts}


def _require_clean(repository: Repository, scope: Sequence[str]) -> None:
    if dirty := repository.dirty(scope):
        more = f" and {len(dirty) - 5:,} more" if len(dirty) > 5 else ""
        raise InputError(
            f"A binding debate needs a clean tree, and these are not committed: {', '.join(dirty[:5])}{more}. "
            "Commit them, stash them (git stash -u) or ignore them."
        )


def _as_submitted(order: RunRequest, subject: Material, reads: Sequence[str], commit: str | None) -> Case:
    material = named_files(order)
    return Case(
        subject=subject,
        material=material,
        charge=(order["charge"] or "").strip(),
        reads=(*reads, *(() if commit else material.named)),
        commit=commit,
        is_project=True,
        as_submitted=True,
        exclude=tuple(order["exclude"]),
        first_release=False,
    )


def _pinned_folder(order: RunRequest) -> Inputs:
    scope = order["paths"]
    repository = Repository(order.cwd)
    commit = repository.head()
    _require_clean(repository, scope)
    workspace = PinnedWorkspace(scope, order.cwd, commit, order["exclude"])
    if (read := read_within(workspace, workspace.files(), INPUT_LIMIT)) is None:
        raise InputError(
            f"{', '.join(scope)} is too large to show whole (the limit is {INPUT_LIMIT:,} tokens), and a binding "
            "debate shows nothing less. Name the paths of one part at a time, or leave out --binding."
        )
    if not any(text.strip() for text in read[0].values()):
        raise InputError(f"There is no text to read in {', '.join(scope)}.")
    case = _as_submitted(order, Material(files=read[0], named=tuple(scope)), scope, commit)
    left_out = workspace.skipped | dict.fromkeys(read[1], _NOT_TEXT)
    subject = repository.hashes(commit, list(read[0]))
    pins = Pins(subject=subject, material=_hashes(order, case.material), not_covered=left_out, scope=tuple(scope))
    unseen = _may_be_code(read[1], workspace.data)
    return Inputs(case=case, title=case.title, head=commit, listed_only=left_out, unseen=unseen, pins=pins)


def _declared(file: FileChange) -> str:
    return f"{file.status}: {file.old_path + ' -> ' if file.old_path else ''}{file.path}"


def _diff(order: RunRequest) -> Inputs:
    binding, repository = order["binding"], Repository(order.cwd)
    change = read_change(
        order.cwd,
        order["diff"],
        staged=order["staged"],
        scope=order["paths"],
        exclude=order["exclude"],
        committed=binding,
        send_secrets=bool(order.values.get("send_secrets")),
    )
    if binding:
        _require_clean(repository, order["paths"])
    if not order["allow_empty"]:
        change.require_something()
    case = _as_submitted(order, Material(), [change.root], change.commit if binding else None)
    change, parts = cut(change, order["part_size"] or PART_TOKENS, estimate_tokens(case.material.section + case.charge))
    pins = None
    if case.commit:
        pins = Pins(
            subject=repository.hashes(case.commit, [file.path for file in change.to_show]),
            material=_hashes(order, case.material),
            declared=tuple(_declared(file) for file in change.files if file.status != "modified"),
            not_covered={file.path: reason for file in change.files if (reason := file.excluded or file.unseen)},
            scope=change.scope or (change.root,),
            range=change.range,
            base=change.base,
        )
    head = change.commit or repository.commit("HEAD")
    return Inputs(case=case, title=change.title, head=head, pins=pins, change=change, parts=parts)
