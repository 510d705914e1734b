"""The parts of the `claims` commands that call a party. Claims on a topic never load this."""

from collections.abc import Sequence
from functools import partial

from disputatio.cli import output
from disputatio.cli.commands.claims import printing
from disputatio.core.base.plain import one_line
from disputatio.core.claims import Added, Register, calls
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.errors import Exit, InputError
from disputatio.core.parties import naming
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.report.transcript import activity_line

NO_PARTY = "No party is at hand: name one with --a PARTY or --preset, or set `judge` under [claims] in the config."


class _Teller(Watcher):
    """Retries, corrections, warnings and a model's download, on stderr."""

    def __init__(self) -> None:
        self._told: tuple[str, int] | None = None

    def on_event(self, event: ev.Event) -> None:
        match event:
            case ev.Warned():
                output.tell(f"warning: {one_line(event.text)}")
            case ev.CallFailed(retry_in=float()) | ev.ReplyRefused(final=False):
                output.tell(f"{event.role} · {one_line(activity_line(event) or '')}")

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        tenths = 10 * done // total if total else 0
        if self._told != (what, tenths):
            self._told = (what, tenths)
            output.tell(one_line(what) + (f" {tenths}0%" if tenths else ""))


def chosen_party(name: str | None, preset: str | None) -> PartySpec | None:
    party = calls.party_at_hand(name, preset)
    if party and naming.is_trial(party):
        output.tell("warning: the trial model shows the mechanics and nothing more. Do not rely on what it says.")
    return party


def required_party(name: str | None, preset: str | None) -> PartySpec:
    if party := chosen_party(name, preset):
        return party
    raise InputError(NO_PARTY)


def check(register: Register, claim_ids: Sequence[str], party: PartySpec) -> tuple[list[Added], int]:
    """Those that were checked, and the exit code. A failure that the next claim would meet too ends it."""
    done, code = [], Exit.SETTLED
    for claim_id in claim_ids:
        try:
            done.append(register.check(claim_id, partial(calls.judge, party, watcher=_Teller())))
        except CallFailure as failure:
            again = f"`disputatio claims check {claim_id}` tries again"
            output.tell(f"error: {failure}\n{claim_id} is stored as unchecked. {again}.")
            code = failure.exit_code
            if failure.kind not in ("unusable", "too_large"):
                break
    return done, code


def check_new(register: Register, added: Added, name: str | None, preset: str | None) -> tuple[Added, int]:
    if party := chosen_party(name, preset):
        done, code = check(register, [added.claim], party)
        return done[0] if done else added, code
    if added.checked:
        command = f"disputatio claims check {added.claim}"
        output.tell(f"Claims without a value stand on this topic. `{command}` compares it with them. {NO_PARTY}")
    else:
        output.tell(f"{added.claim} is unchecked until `disputatio claims check`. {NO_PARTY}")
    return added, Exit.SETTLED


def rewrite(register: Register, record_id: str, name: str | None, preset: str | None, as_json: bool) -> int:
    record = register.contradiction(record_id)
    try:
        draft = calls.draft_rewrite(required_party(name, preset), record, watcher=_Teller())
    except CallFailure as failure:
        output.tell(f"error: {failure}\n{record.id} is as it was.")
        return failure.exit_code
    printing.record(register.propose_rewrite(record.id, draft), as_json)
    return Exit.SETTLED
