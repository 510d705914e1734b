"""What one side has said of the objection under the cursor: the critic with its proof, the lead with its fix."""

from collections.abc import Iterator, Sequence
from textwrap import dedent

from rich.text import Text
from textual.content import Content

from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Code
from disputatio.core.engine.journal.events import EntryChanged
from disputatio.core.report.run_view import Thread
from disputatio.core.review.browsing import compared
from disputatio.core.review.exports.wording import ruler
from disputatio.core.review.objection import CODE, LEAD, MODERATOR, RULED, Objection
from disputatio.core.review.proofs.results import Result
from disputatio.core.workspace.edits import Edit
from disputatio.tui.subject.dispute import Dispute
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.blocks import block_passages
from disputatio.tui.text.code import Painter
from disputatio.tui.text.passages import Passage, gap, hanging, heading, paragraphs
from disputatio.tui.widgets.pager import Pager, set_title

_FIXES = {"verified": ("verified", "good"), "breaks": ("fails its test", "bad"), "untested": ("untested", "muted")}


def edit_passages(edit: Edit) -> list[Passage]:
    """Without the indentation that all its lines share, since a pane is narrow."""
    lines = compared(edit.old, edit.new)
    texts = dedent("\n".join(line.text for line in lines)).split("\n")[: len(lines)]
    return [*Painter([line.mark for line in lines], texts, edit.path).passages()]


def _said(label: str, words: object, style: str = styles.MUTED) -> Passage:
    return hanging(Text(), Text.assemble(untrusted.line(label, style), " ", untrusted.text(str(words))))


def _moves(dispute: Dispute, moves: Sequence[EntryChanged]) -> Iterator[Passage]:
    for move in moves:
        who = "You" if move.by == MODERATOR else dispute.view.seat_title(move.by)
        yield gap()
        yield _said(f"{who} {move.move}{':' if move.reason else '.'}", move.reason, styles.seat_style(move.by))


def _proof(proof: Result) -> Iterator[Passage]:
    label = ", ".join(filter(None, (proof.history, proof.label)))
    yield heading("Proof", styles.status(label, "bad" if proof.holds_open else "muted"))
    yield from (*paragraphs(proof.summary), _said("$", proof.command))
    output = next((run.output for run in proof.runs if run.on == "subject"), "")
    yield from (
        paragraphs("\n".join(output.strip().split("\n")[-8 if proof.check else -2 :]), styles.MUTED)
        if output.strip()
        else ()
    )
    for file in proof.files:
        yield from (gap(), _said(file.path, ""), *block_passages(Code(text=file.content, language=file.path)))


def _against(dispute: Dispute, thread: Thread, finding: Objection | None) -> Iterator[Passage]:
    yield from paragraphs(thread.entry.text)
    if finding and finding.quote_verified is False:
        yield _said("✗ Its quote was not found:", finding.quote or finding.citation, styles.BAD)
    if finding and finding.promise:
        yield _said("Promised in", finding.promise)
    answers = [move for move in thread.moves[1:] if move.by.startswith("b") and move.reason]
    yield from _moves(dispute, answers)
    if finding and finding.proof:
        yield from (gap(), *_proof(finding.proof))


def _answer(dispute: Dispute, thread: Thread, finding: Objection | None) -> Iterator[Passage]:
    moves = [move for move in thread.moves[1:] if move.by == MODERATOR or (move.by == LEAD and move.reason)]
    if moves and moves[0].by == LEAD and finding and moves[0].move == finding.ruling:  # as the title says
        yield from paragraphs(moves.pop(0).reason)
        yield from _moves(dispute, moves)
    else:
        yield from [*_moves(dispute, moves)][1:] or paragraphs("No ruling yet.", f"italic {styles.MUTED}")
    if finding and finding.ruling_quote:
        yield _said("It cites", finding.ruling_quote)
    if finding and finding.disputed_severity:
        yield _said("It holds the severity to be", finding.disputed_severity)
    if finding and (fix := finding.fix):
        word, tone = ("applied", "good") if dispute.is_applied(finding) else _FIXES[fix.status]
        word = "in the revision" if word == "untested" and dispute.review.is_revision else word
        yield gap()
        yield heading("Fix" if fix.by == "lead" else "The critic's fix", styles.status(word, tone))
        yield from paragraphs(fix.note, styles.MUTED) if fix.note else ()
        for before, edit in zip((None, *fix.edits), fix.edits, strict=False):
            yield from [_said(edit.path, "")] if edit.path != finding.path else [_said("⋯", "")] if before else []
            yield from edit_passages(edit)


class Argument(Pager):
    HELP = "This is what one side has said of the objection under the cursor. The transcript has all that it wrote."

    def __init__(self, *, id: str, is_lead: bool) -> None:
        super().__init__(id=id, classes="framed")
        self._is_lead = is_lead
        self._shown: tuple[object, ...] = (None,)

    def draw(self, dispute: Dispute, thread: Thread | None) -> None:
        finding = dispute.finding(thread)
        shown = (thread and thread.entry.id, thread and len(thread.moves), finding, dispute.review.details.applied)
        if thread is None or shown == self._shown:
            return
        passages = (_answer if self._is_lead else _against)(dispute, thread, finding)
        self.show([*passages], from_top=shown[0] != self._shown[0])
        self._shown = shown
        raiser = thread.moves[0].by if thread.moves else MODERATOR
        seat = LEAD if self._is_lead else raiser if raiser == MODERATOR or raiser.startswith("b") else "b"
        seat = ruler(dispute.review, finding) if self._is_lead and finding else seat
        who = "You" if seat == MODERATOR else dispute.view.seat_title(seat)
        who = "A check" if finding and finding.origin == CODE and not self._is_lead else who
        ruling = f": {finding.ruling}" if self._is_lead and finding and finding.ruling in RULED else ""
        name = untrusted.content(who, "bold $lead" if self._is_lead else "bold $critic")
        set_title(self, Content.assemble(name, f" on {one_line(thread.entry.id)}{ruling}"))
