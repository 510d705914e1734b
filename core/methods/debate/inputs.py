"""From an order to what a debate judges: documents, a folder or a diff, pinned if the debate is binding."""

import base64
from collections.abc import Sequence

from disputatio.core.errors import InputError
from disputatio.core.methods.material import Material, is_folder, listing, named_files, read_within
from disputatio.core.methods.objections.case import Case, case_of, sha256
from disputatio.core.plain import counted
from disputatio.core.run.flow import Order
from disputatio.core.run.roles import INPUT_LIMIT
from disputatio.core.run.stored import Stored
from disputatio.core.text import read_bytes
from disputatio.core.workspace.changes import Change, changed_files, patch, resolve_range
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.pinned import PinnedWorkspace

_PATCH_BYTES = 200_000  # an advisory diff larger than this becomes an outline, leaving room to read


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
    head: str | None = None  # for an advisory review: context, and no more
    listed_only: dict[str, str] = {}  # path -> why it is not shown
    pins: Pins | None = None


def inputs_of(order: Order) -> Inputs:
    paths = order["paths"]
    if order["binding"] and (order["topic"] or "-" in paths):
        raise InputError("--binding needs files or --diff: a topic or piped text cannot be verified later.")
    if order["diff"] is not None:
        inputs = _diff(order)
    elif order["binding"] and any(is_folder(path, order.cwd) for path in paths):
        inputs = _pinned_folder(order)
    else:
        inputs = _documents(order)
    if order["write"] and inputs.case.as_submitted:
        raise InputError("--write cannot go with --diff or a binding folder: that work is judged as submitted.")
    return inputs.model_copy(update={"fail_on": order["fail_on"]})


def _documents(order: Order) -> Inputs:
    case = case_of(order)
    if not order["binding"]:
        return Inputs(case=case, title=case.title, head=_head(order) if case.is_project else None)
    originals = {path: base64.b64encode(read_bytes(order.cwd / path)).decode() for path in case.subject.files}
    pins = Pins(subject=case.hashes, material=_hashes(order, case.material), originals=originals)
    return Inputs(case=case.model_copy(update={"reads": ()}), title=case.title, pins=pins)


def _head(order: Order) -> str | None:
    try:
        return Repository(order.cwd).commit("HEAD")
    except InputError:
        return None


def _hashes(order: Order, material: Material) -> dict[str, str]:
    return {path: sha256(read_bytes(order.cwd / path)) for path in material.files if path not in order.texts}


def _require_clean(repository: Repository, scope: Sequence[str]) -> None:
    if dirty := repository.dirty(scope):
        more = f" and {len(dirty) - 5:,} more" if len(dirty) > 5 else ""
        raise InputError(
            f"A binding debate needs a clean tree, and these are not committed: {', '.join(dirty[:5])}{more}. "
            "Commit them, stash them (git stash -u) or ignore them."
        )


def _too_large(what: str) -> InputError:
    return InputError(
        f"{what} is too large to show whole (the limit is {INPUT_LIMIT:,} tokens), and a binding debate shows nothing "
        "less. Name the paths of one part at a time, or leave out --binding."
    )


def _as_submitted(order: Order, subject: Material, reads: Sequence[str], commit: str | None, text: str = "") -> Case:
    material = named_files(order)
    return Case(
        subject=subject,
        patch=text,
        material=material,
        charge=(order["charge"] or "").strip(),
        reads=(*reads, *(() if commit else material.named)),
        commit=commit,
        is_project=True,
        as_submitted=True,
    )


def _pinned_folder(order: Order) -> Inputs:
    scope = order["paths"]
    repository = Repository(order.cwd)
    commit = repository.head()
    _require_clean(repository, scope)
    workspace = PinnedWorkspace(scope, order.cwd, commit)
    if (read := read_within(workspace, workspace.files(), INPUT_LIMIT)) is None:
        raise _too_large(", ".join(scope))
    if not any(text.strip() for text in read[0].values()):
        raise InputError(f"There is no text to read in {', '.join(scope)}.")
    case = _as_submitted(order, Material(files=read[0], named=tuple(scope)), scope, commit)
    left_out = workspace.skipped | dict.fromkeys(read[1], "not readable text")
    subject = repository.hashes(commit, list(read[0]))
    pins = Pins(subject=subject, material=_hashes(order, case.material), not_covered=left_out, scope=tuple(scope))
    return Inputs(case=case, title=case.title, listed_only=left_out, pins=pins)


def _declared(change: Change) -> str:
    return f"{change.status}: {change.old_path + ' -> ' if change.old_path else ''}{change.path}"


def _diff(order: Order) -> Inputs:
    scope, binding = order["paths"], order["binding"]
    if order["topic"] or "-" in scope:
        raise InputError("--diff cannot go with --topic or standard input.")
    repository = Repository(order.cwd)
    span = resolve_range(repository, order["diff"])
    if binding:
        _require_clean(repository, scope)
        span = span.model_copy(update={"head": span.head or repository.head()})
    changes = changed_files(repository, span, scope)
    withheld = {change.path: reason for change in changes if (reason := change.withheld)}
    shown = [change for change in changes if not change.withheld]
    text = patch(repository, span, shown, INPUT_LIMIT * 4 if binding else _PATCH_BYTES)
    if binding and (text is None or not shown):
        nothing = InputError("This range changes only files that are not shown, so agreement would cover nothing.")
        raise _too_large(f"The change to {counted(len(changes), 'file')}") if shown else nothing
    parts = [listing([f"{p} ({why})" for p, why in withheld.items()], "Changed, and not shown:")] if withheld else []
    if text is None:
        by_size = sorted(shown, key=lambda change: -change.added - change.removed)
        heading = (
            f"The diff is too large to show. This is an outline of its {counted(len(shown), 'file')}, largest first."
        )
        lines = [f"{_declared(change)} (+{change.added} -{change.removed})" for change in by_size]
        parts.insert(0, listing(lines, f"{heading} Read them with the tools:"))
    root = repository.shown(".")
    subject = Material(outline="\n\n".join(parts))
    case = _as_submitted(order, subject, [root], span.head if binding else None, text or "")
    pins = None
    if span.head and binding:
        pins = Pins(
            subject=repository.hashes(span.head, [change.path for change in shown]),
            material=_hashes(order, case.material),
            declared=tuple(_declared(change) for change in changes if change.status != "modified"),
            not_covered=withheld,
            scope=tuple(scope or [root]),
            range=span.text,
            base=span.base,
        )
    title = " ".join([span.text, *scope])
    return Inputs(case=case, title=title, head=repository.commit("HEAD"), listed_only=withheld, pins=pins)
