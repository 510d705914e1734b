"""What the user decides about a run's findings: each decision is journalled, and a dismissal is remembered."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.text import lines_of
from disputatio.core.engine import acts
from disputatio.core.engine.halts import ActRefused
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE
from disputatio.core.engine.journal.file import Journal, read_journal
from disputatio.core.engine.journal.recorder import Recorder, Watcher
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.report.run_view import RunView
from disputatio.core.review import ledger_text, project_file
from disputatio.core.review.acts import Chair, reserved_ids
from disputatio.core.review.follow_up.dismissals import Decision, branch_key, dismissal_of, remember, top_of
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import MODERATOR
from disputatio.core.review.rules import Rules
from disputatio.core.review.stored_review import METHODS, Review
from disputatio.core.review.subject.places import place_in
from disputatio.core.workspace.files import Workspace
from disputatio.core.workspace.names import relative
from disputatio.core.workspace.quotes import Evidence, cited_lines
from disputatio.core.workspace.snapshots import Sides


@contextmanager
def recording(folder: RunFolder) -> Iterator[tuple[Recorder, Review]]:
    """The journal of a run that is not going on, to add to."""
    with folder.held():
        contents = read_journal(folder.journal)
        review = Review(RunView(contents.events, masks=False), folder)
        with closing(Journal(folder.journal, contents.size)) as journal:
            yield Recorder(folder, journal, contents.events, Watcher()), review


def _chair(review: Review) -> Chair:
    view = review.view
    if view.card.name not in METHODS:
        raise InputError(f"Run {view.id} is of the method {view.card.name}, which has no findings to decide on.")
    # A finished run's record cannot change, so what a binding run forbids its moderator is allowed afterwards.
    rules = Rules(as_submitted=review.is_submitted, binding=review.details.binding and not view.outcome)
    ledger = Ledger(rules, reserved_ids(record.act for record in view.acts.values()))
    ledger.round = view.rounds
    for finding in review.findings:
        ledger.restore(finding)
    return Chair(ledger, view.settings.critics, review.details.base or "")


def decide(folder: RunFolder, made: Sequence[acts.LedgerAct]) -> list[str]:
    """All of these acts, or after an InputError none. Gives the ids that they are about."""
    with recording(folder) as (recorder, review):
        trial, due = _chair(review), []
        for act in made:
            named = (trial.ledger.next_id,) if isinstance(act, acts.Object) else [id.strip().upper() for id in act.ids]
            due.append(act.model_copy(update={"ids": tuple(named)}))
            try:
                trial.apply(due[-1])
            except ActRefused as refusal:
                known = ", ".join(finding.id for finding in review.findings) or "none"
                cure = "" if set(named) <= {f.id for f in trial.ledger.all} else f" Run {folder.id} has: {known}."
                raise InputError(f"{refusal}{cure}") from None
        remember(review.cwd, ())  # a damaged memory is refused before anything is written
        _enter(recorder, review, [recorder.write(ev.ActReceived(act=act)).seq for act in due])
    keep_dismissals(Review.with_secrets(folder))
    return [id for act in due for id in act.ids]


def _enter(recorder: Recorder, review: Review, received: Sequence[int]) -> None:
    """On a halted run the acts stay due, so that its flow applies them too when it goes on."""
    chair = _chair(review)
    for seq in received:
        act, key, refused = recorder.state.pending[seq], f"{ASIDE}/decision-{seq}", ""
        assert isinstance(act, acts.LedgerAct)
        try:
            chair.apply(act)
        except ActRefused as refusal:
            refused = str(refusal)
        for finding, move in chair.ledger.take_news():
            entry, blocks = ledger_text.entry_of(finding), tuple(ledger_text.blocks_of(finding, move))
            recorder.write(
                ev.EntryChanged(key=key, entry=entry, by=move.by, move=move.kind, reason=move.reason, blocks=blocks)
            )
        if review.view.outcome:
            recorder.write(ev.ActApplied(key=key, received=seq, refused=refused))


def after_run(recorder: Recorder, view: RunView) -> None:
    """Apply the acts that came after the run's last checkpoint, and remember what was dismissed."""
    if view.card.name not in METHODS:
        return
    late = [seq for seq, act in recorder.state.pending.items() if isinstance(act, acts.LedgerAct)]
    if late and view.outcome:
        _enter(recorder, Review.with_secrets(recorder.folder), late)
    keep_dismissals(Review(view))


def keep_dismissals(review: Review) -> None:
    made = []
    for finding in review.findings if review.view.card.name == "debate" else ():
        moves = review.view.threads["", "", finding.id].moves
        decided = [m for m in moves if m.by == MODERATOR and m.move in ("dismissed", "reopened") and not m.inherited]
        if decided and (finding.dismissal is None or finding.dismissal.lasting):
            dismissal = dismissal_of(review.placed(finding), review.cwd, _branch(review))
            made.append(Decision(dismissal=dismissal, at=decided[-1].at, reopened=decided[-1].move == "reopened"))
    if made:
        remember(review.cwd, made)


def _branch(review: Review) -> str:
    return branch_key(review.view.started.branch, () if review.change else review.details.scope or ())


def share(folder: RunFolder, cwd: Path, ids: Sequence[str]) -> bool:
    """Bring `.disputatio.toml` into line with these findings: it lists those that are dismissed, and not the others."""
    review = Review(RunView(read_journal(folder.journal).events), folder)
    named = [finding for finding in review.findings if finding.id in ids]
    added = [dismissal_of(review.placed(f), review.cwd, _branch(review)) for f in named if f.status == "dismissed"]
    return project_file.share(top_of(cwd), review.details.base, added, [finding.fingerprint for finding in named])


def objection(review: Review, cwd: Path, text: str, at: str = "", severity: str = "medium") -> acts.Object:
    """The act of raising one's own objection. `at` is PATH:LINE or PATH:FIRST-LAST, from `cwd`."""
    if not text.strip():
        raise InputError("The objection is empty. Say what is wrong.")
    if severity not in SEVERITIES:
        raise InputError(f"--severity takes one of {', '.join(SEVERITIES)}.")
    if not at:
        return acts.Object(text=text.strip(), severity=severity)
    name, lines = cited_lines(at.removeprefix("base:"))
    if not (name and lines):
        raise InputError(f"--at takes PATH:LINE, such as src/app.py:12, not {at!r}.")
    path = relative(cwd.resolve() / name, review.working_folder(cwd).resolve())
    side = "base" if at.startswith("base:") else "head"
    if change := review.change_set:
        whole = Sides(change, review.cwd)["base" if side == "base" else "head"].read(path)
    else:
        stored = review.inputs.get("case", review.inputs)["subject"]
        whole = stored["files"].get(path) or Workspace(
            [n for n in stored["named"] if (review.cwd / n).exists()], review.cwd
        ).read(path)
    if whole is None:
        raise InputError(f"--at: {name} is not among the files that run {review.view.id} reviewed or could read.")
    if not 1 <= lines[0] <= lines[1] <= len(lines_of(whole)):
        raise InputError(f"--at: {name} has {len(lines_of(whole)):,} lines, so there is no line {lines[1]}.")
    found = Evidence.model_validate(
        {"verified": True, "side": side, "path": path, "line": lines[0], "end_line": lines[1]}
    )
    place = place_in(whole, found)
    fields = place.model_dump(mode="json") | {"quote": (place.quoted_lines or "").strip() or None}
    return acts.Object(text=text.strip(), severity=severity, at=f"{path}:{lines[0]}", place=fields)
