"""The part of the run screen that takes the moderator's decisions, during a run or after it, and takes them back."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from textual import work
from textual.screen import Screen

from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine import acts
from disputatio.core.engine.blocks import Code, Entry
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderator import Answer, Question
from disputatio.core.errors import InputError
from disputatio.core.report import loading
from disputatio.core.review import decisions
from disputatio.core.review.apply import Applied, apply
from disputatio.core.review.exports import wording
from disputatio.core.review.exports.patch import REVISION, all_edits
from disputatio.core.review.objection import MODERATOR, Objection
from disputatio.core.runs import deciding, history
from disputatio.core.workspace.secrets import masked
from disputatio.tui.live import LiveRun
from disputatio.tui.run.acts import ActDialogs
from disputatio.tui.run.body import Body
from disputatio.tui.run.question import Form
from disputatio.tui.run.state import RunState
from disputatio.tui.shell import Shell, Undo
from disputatio.tui.subject.arguments import edit_passages
from disputatio.tui.subject.dispute import PENDING
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.blocks import block_passages
from disputatio.tui.text.passages import Passage, heading
from disputatio.tui.threads import holding_keys, in_thread
from disputatio.tui.widgets.dialogs import MenuItem, Preview

_TAKES_EFFECT = {"note": "It goes out with the next call.", "stop": "It ends once the running call is in."}
_WITH_PROOFS = "+proofs"


class Deciding(Screen[None]):
    app: Shell

    def __init__(self, folder: RunFolder, run: RunState, live: LiveRun | None) -> None:
        super().__init__()
        self.folder, self.run, self.live = folder, run, live
        self.playing = live is not None  # this process is playing the run
        self.body = Body(run)
        self.undos = self.app.undos[folder.id]
        self._sent: list[acts.Act | None] = [None] * self._received

    def draw(self) -> None:
        self.body.draw()

    @property
    def _received(self) -> int:
        return sum(record.act.front == "console" for record in self.run.now.acts.values())

    async def reload(self) -> None:
        self.run.replace(*await in_thread(lambda: loading.load(self.folder)))
        if self.body.is_whole:
            self.draw()

    async def _send(self, act: acts.Act) -> None:
        """Raises InputError if a run that is not going on refuses it."""
        act = act.model_copy(update={"front": "console"})
        if self.live and self.playing:
            self._sent.append(act)
            self.live.session.act(act)
            return
        with holding_keys():
            await in_thread(partial(self._record, act))
            await self.reload()

    def _record(self, act: acts.Act) -> None:
        if isinstance(act, acts.Applied):
            deciding.note_applied(self.folder, act)
        elif isinstance(act, acts.Reopen):
            deciding.reopen(self.folder, Path.cwd(), act.ids, front="console")
        elif isinstance(act, acts.LedgerAct):
            decisions.decide(self.folder, [act])
            history.save(self.folder, loading.load(self.folder)[1])
        else:
            raise InputError("The run ended before this reached it. A resume or a fork can go on.")

    @work
    async def send_again(self) -> None:
        """What was sent just as the run ended."""
        for act in filter(None, self._sent[self._received :]):
            await self._or_complain(self._send(act))

    async def _or_complain(self, work: Awaitable[None]) -> bool:
        try:
            await work
        except InputError as error:
            self.app.complain(error)
            return False
        return True

    @work
    async def action_act(self, kind: str) -> None:
        finding, subject = self.body.finding, self.body.subject if self.body.shows_subject else None
        act = await ActDialogs(self.app, self.run.now, finding, subject).ask(kind)
        if act is None:
            return
        if isinstance(act, acts.Dismiss):
            self.body.move_on()
        if not await self._or_complain(self._send(act)):
            return
        told = f"You {act.told(self.run.now.seat_title)}"
        if isinstance(act, acts.LedgerAct):
            told = told.partition(": ")[0]
            self.undos.append(Undo(told, "".join(act.ids[:1]), _opposite(act, finding)))
        if isinstance(act, acts.LedgerAct) or kind in _TAKES_EFFECT:
            self.notify(f"{one_line(told, 100)}. {_TAKES_EFFECT.get(kind, '')}".strip(), timeout=3)
        self.refresh_bindings()

    def on_form_changed(self, event: Form.Changed) -> None:
        self.undos.append(Undo(f"You changed {event.name}", event.entry, event.undo))
        self.refresh_bindings()

    def close_turn(self, question: Question, answer: Answer) -> None:
        """An answer goes out, and with it the changes to its form."""
        self.undos[:] = [undo for undo in self.undos if not callable(undo.by)]
        opposite = acts.Reopen(ids=(question.entry,)) if answer.key == "dismiss" else None
        self.undos.append(Undo(f"You answered: {question.option(answer.key).label}", question.entry, opposite))

    @work
    async def action_undo(self) -> None:
        if not self.undos:
            return
        last = self.undos.pop()
        self.app.clear_notifications()
        if last.by is None:
            self.notify(f"{last.what}. That cannot be undone. A fork can go back to before it.", severity="warning")
        elif await self._or_complain(self._undo(last)):
            self.body.select(last.entry)
            self.notify(f"Undone: {last.what}.", timeout=3)
        self.refresh_bindings()

    async def _undo(self, last: Undo) -> None:
        if callable(last.by):
            last.by()
            self.body.draw_subject()
        elif isinstance(last.by, Applied) and last.by.writes:
            await in_thread(last.by.writes.undo)
            await self._send(last.by.act.model_copy(update={"undone": True}))
        elif isinstance(last.by, acts.Retract):
            own = (f for f in reversed(self.run.dispute.findings.values()) if f.origin == MODERATOR)
            id = next((finding.id for finding in own if finding.text == masked(last.by.text)), PENDING)
            if id.startswith(PENDING) and not self.playing:
                raise InputError("The ledger has not taken in that objection yet. Resume the run, and dismiss it.")
            await self._send(acts.Retract(ids=() if id.startswith(PENDING) else (id,)))
        elif isinstance(last.by, acts.LedgerAct):
            await self._send(last.by)

    # Fixes

    @property
    def can_apply(self) -> bool:
        review = self.run.dispute.review
        has_edits = review.details.diff or any(finding.usable_fix or finding.proved for finding in review.findings)
        is_ours = self.playing or self.run.now.status != "running"
        return bool(has_edits and is_ours and not (review.details.position or self.run.past))

    @work
    async def action_apply(self, entry: Entry | None = None) -> None:
        dispute = self.run.dispute
        finding = dispute.findings.get(entry.id) if entry else self.body.finding if self.is_active else None
        offers = await in_thread(lambda: self._offers(finding))
        if not offers:
            self.notify("No fix is left to apply.")
        elif chosen := await self.app.push_screen_wait(Preview("Write into your files", offers)):
            await self._or_complain(self._apply(chosen.removesuffix(_WITH_PROOFS), _WITH_PROOFS in chosen))

    def _offers(self, finding: Objection | None) -> dict[MenuItem, Callable[[], list[Passage]]]:
        """The selected objection's fix comes first. If it has none, Enter alone must not write the others."""
        dispute, review = self.run.dispute, self.run.dispute.review
        offers: dict[MenuItem, Callable[[], list[Passage]]] = {}

        def offer(
            name: str, label: str, keys: str, about: Sequence[Objection], diff: Callable[[], list[Passage]]
        ) -> None:
            offers[MenuItem(name, label, keys[0])] = diff
            if files := [file for f in about if f.proof and f.proved for file in f.proof.files]:
                new = "\n".join(
                    f"@@ {file.path} (new)\n+" + file.content.strip().replace("\n", "\n+") for file in files
                )
                item = MenuItem(name + _WITH_PROOFS, f"{label}, and {counted(len(files), 'test')} from proofs", keys[1])
                offers[item] = lambda: [*diff(), *_diff(new)]

        is_due = finding and finding.usable_fix and not dispute.is_applied(finding)
        if finding and is_due:
            lines = "\n".join(wording.fix_lines(review, finding))
            offer(finding.id, f"The fix for {finding.id}", "yp", [finding], partial(_diff, lines))
        left = [dispute.findings[id] for id in all_edits(review) if id != REVISION and id not in review.details.applied]
        if review.is_revision and REVISION not in review.details.applied and not review.details.written:
            offer(REVISION, "The whole revision", "aP", review.findings, partial(_diff, review.details.diff))
        elif any(not finding or other.usable_fix != finding.usable_fix for other in left):
            offer(
                " ".join(f.id for f in left),
                f"All {counted(len(left), 'fix', 'fixes')}",
                "aP",
                left,
                lambda: _fixes(left),
            )
        if offers and finding and not is_due:
            why = "is applied already" if dispute.is_applied(finding) else "has no fix that is fit to apply"
            return {MenuItem("", f"Nothing, since {finding.id} {why}"): list} | offers
        return offers

    async def _apply(self, names: str, with_proofs: bool) -> None:
        ids = () if names == REVISION else names.split()
        applied = await in_thread(lambda: apply(self.folder, Path.cwd(), ids, with_proofs=with_proofs))
        if not applied.ok:
            raise InputError(applied.text)
        self.undos.append(Undo(f"You {applied.act.told(str)}", "".join(ids[:1]), applied))
        self.notify(applied.text, timeout=4 + 4 * len(applied.notes))
        await self._send(applied.act)


def _opposite(act: acts.LedgerAct, finding: Objection | None) -> acts.LedgerAct | None:
    match act:
        case acts.Dismiss():
            return acts.Reopen(ids=act.ids)
        case acts.Reopen():
            return acts.Dismiss(ids=act.ids, text=finding.dismissal.reason if finding and finding.dismissal else "")
        case acts.Object():
            return acts.Retract(text=act.text)  # its id is not known yet
        case acts.Grade() if finding:
            return acts.Grade(ids=act.ids, severity=finding.severity)
    return None


def _diff(text: str) -> list[Passage]:
    return block_passages(Code(text=text, language="diff"))


def _fixes(findings: Sequence[Objection]) -> list[Passage]:
    edits = ((finding, edit) for finding in findings for edit in finding.usable_fix)
    titled = (
        (heading(f"{f.id} {f.title}", untrusted.line(e.path, styles.MUTED, 30)), *edit_passages(e)) for f, e in edits
    )
    return [passage for part in titled for passage in part]
