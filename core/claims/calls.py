"""The model calls that the register can use. Call those that block from a thread, where an event loop runs."""

import asyncio
from collections.abc import Sequence

from disputatio.core.base.config import load_config
from disputatio.core.claims import Register, judging
from disputatio.core.claims.model import Claim, Draft, Judgement, Record
from disputatio.core.engine.calls.alone import ask_once, call_alone
from disputatio.core.engine.calls.call import Call
from disputatio.core.engine.calls.schema import each_of
from disputatio.core.engine.journal.drift import ASIDE
from disputatio.core.engine.journal.recorder import Recorder, Watcher
from disputatio.core.engine.settings import Settings
from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.parties.default_seats import default_seats
from disputatio.core.parties.protocol import PartySpec


def party_at_hand(name: str | None = None, preset: str | None = None) -> PartySpec | None:
    """The one named, else the config's judge, else the usual seat A if it can be called."""
    config = load_config()
    if chosen := name or (naming.PRESETS[preset].a if preset else None) or config.claims.judge:
        return naming.parse_party(chosen, config)
    usual = naming.parse_party(seated, config) if (seated := default_seats(config)[0]) else None
    return None if usual is None or naming.missing(usual) else usual


def judge_of_run(settings: Settings) -> PartySpec:
    """The config's judge, else the first model that sat in the run."""
    config = load_config()
    if config.claims.judge:
        return naming.parse_party(config.claims.judge, config)
    if party := next((party for party in settings.seats.values() if not naming.is_person(party)), None):
        return party
    raise InputError("No model sat in this run.")


def _judging(key: str, claim: Claim, candidates: Sequence[Claim]) -> Call[judging.Judged]:
    return Call(
        key,
        judging.METHOD,
        judging.JUDGE,
        judging.JUDGE.name,
        judging.JUDGE.seat,
        judging.judge_sections(claim, candidates),
        hints={"findings": each_of(candidate.id for candidate in candidates)},
        check=lambda reply: reply.check(candidates),
    )


def judge(party: PartySpec, claim: Claim, candidates: Sequence[Claim], *, watcher: Watcher | None = None) -> Judgement:
    """Raises CallFailure."""
    call = _judging("", claim, candidates)
    asked = ask_once(call.method, call.role, call.sections, party, call.check, hints=call.hints, watcher=watcher)
    return asyncio.run(asked).judgement()


async def check_in_run(recorder: Recorder, register: Register, claim_id: str) -> None:
    """The call is journalled beside the run's flow, and counts in its cost. Raises CallFailure or InputError."""
    state, settings = recorder.state, recorder.state.settings
    # The run has ended, so there is nobody to ask about a limit that the call or its correction could pass.
    if settings.budget is not None or (settings.max_calls is not None and state.calls + 2 > settings.max_calls):
        raise InputError("The call could pass the run's limit.")
    candidates = register.candidates(claim_id)
    call = _judging(f"{ASIDE}/judge-{state.length}", register.claim(claim_id), candidates)
    try:
        reply = await call_alone(recorder, call, judge_of_run(settings))
    finally:
        state.settings = settings
    register.apply_judgement(claim_id, candidates, reply.judgement())


def draft_rewrite(party: PartySpec, record: Record, *, watcher: Watcher | None = None) -> Draft:
    """Raises CallFailure."""
    call = ask_once(
        judging.METHOD,
        judging.REWRITE,
        judging.rewrite_sections(record),
        party,
        lambda reply: reply.check(record),
        hints={"sides": each_of(record.sides)},
        watcher=watcher,
    )
    return asyncio.run(call).draft()
