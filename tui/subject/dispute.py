"""The ledger as the screen shows it: sorted by what needs attention, and with the decisions that are still pending."""

import re

from rich.text import Text

from disputatio.core.engine import acts
from disputatio.core.report.run_view import Thread
from disputatio.core.review.exports import wording
from disputatio.core.review.exports.patch import REVISION
from disputatio.core.review.ledger_text import entry_of
from disputatio.core.review.objection import MODERATOR, Objection
from disputatio.core.review.stored_review import Review, by_attention
from disputatio.core.review.summary import need_of
from disputatio.tui.text import styles

PENDING = "+"  # begins the id of an objection of the moderator's that the ledger has yet to take in
_DOING = {"dismiss": "dismissing", "reopen": "reopening", "uphold": "upholding", "retract": "taking back"}
_NEEDS = {
    "fix": ("to fix", "bad"),
    "decide": ("for you", "warn"),
    "revise": ("to apply", "pending"),
    "unproved": ("unproved", "muted"),
    "tolerated": ("tolerated", "muted"),
    "old": ("on the base", "muted"),
}


class Dispute:
    """Of a method that has no objections, it is just the ledger."""

    def __init__(self, review: Review) -> None:
        self.review, self.view = review, review.view
        self.findings = {finding.id: finding for finding in review.findings}
        self._doing: dict[str, str] = {}
        self._unentered: list[Objection] = []
        for record in self.view.acts.values():
            if not (record.applied or record.refused):
                self._expect(record.act)
        self.findings |= {finding.id: finding for finding in self._unentered}
        own = {thread.entry.id: thread for thread in self.view.ledger if thread.entry.id in self.findings}
        own |= {finding.id: Thread(entry_of(finding), "") for finding in self._unentered}
        order = sorted(self.findings.values(), key=lambda f: (not need_of(f, review.details), by_attention(f)))
        others = [thread for thread in self.view.threads.values() if thread.within or thread.entry.id not in own]
        self.threads = [*(own[finding.id] for finding in order), *others]

    def _expect(self, act: acts.Act) -> None:
        if isinstance(act, acts.Object) and not self.findings.keys() & act.ids:
            new = Objection.model_validate(
                act.place | {"text": act.text, "severity": act.severity, "origin": MODERATOR}
            )
            self._unentered.append(new.changed(id=f"{PENDING}{len(self._unentered) + 1}"))
            self._doing[self._unentered[-1].id] = "raising"
        elif isinstance(act, acts.Retract) and not act.ids:
            del self._unentered[-1:]
        elif isinstance(act, acts.LedgerAct) and not isinstance(act, acts.Object):
            for id in self.findings.keys() & act.ids:
                is_undone = isinstance(act, acts.Reopen) and self.findings[id].unsettled
                is_entered = isinstance(act, acts.Dismiss) and self.findings[id].settled  # as on a halted run
                self._doing[id] = "" if is_undone or is_entered else _DOING.get(act.kind, "changing")

    def finding(self, thread: Thread | None) -> Objection | None:
        return self.findings.get(thread.entry.id) if thread and not thread.within else None

    def is_dismissed(self, id: str) -> bool:
        """Or about to be."""
        doing = self._doing.get(id)
        return doing == _DOING["dismiss"] or (not doing and self.findings[id].status == "dismissed")

    def is_applied(self, finding: Objection) -> bool:
        applied = self.review.details.applied
        return finding.id in applied or bool(finding.edits and REVISION in applied)

    def state(self, finding: Objection) -> Text | None:
        """A word or two in place of its status: what is being done with it, or once the run is over, what it needs."""
        if doing := self._doing.get(finding.id):
            return styles.status(doing, "pending")
        if self.is_applied(finding):
            return styles.status("applied", "good")
        need = need_of(finding, self.review.details)
        return styles.status(*_NEEDS[need]) if need and self.view.outcome else None

    def standing(self, finding: Objection) -> str:
        if doing := self._doing.get(finding.id):
            return f"{doing}, as soon as the run goes on to its next step"
        if finding.dismissal or not (finding.edits or finding.unsettled):
            return re.split(r"\. The (?:lead|moderator) ", wording.closing(self.review, finding))[0].rstrip(".")
        said = wording.standing(self.review, finding)
        return said if self.view.outcome or finding.for_author else said.replace(", for you to decide", "")
