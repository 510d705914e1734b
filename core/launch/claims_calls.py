"""The model calls that the register can use. Each blocks, so call it from a thread where an event loop runs."""

import asyncio
from collections.abc import Sequence

from disputatio.core.claims import judging
from disputatio.core.claims.model import Claim, Draft, Judgement, Record
from disputatio.core.config import load_config
from disputatio.core.launch.seats import default_seats
from disputatio.core.launch.single_call import ask_once
from disputatio.core.parties import naming
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.run.calls.schema import each_of
from disputatio.core.run.journal.recorder import Watcher


def party_at_hand(name: str | None = None, preset: str | None = None) -> PartySpec | None:
    """The one named, else the config's judge, else the usual seat A if it can be called."""
    config = load_config()
    if chosen := name or (naming.PRESETS[preset].a if preset else None) or config.claims.judge:
        return naming.parse_party(chosen, config)
    usual = naming.parse_party(seated, config) if (seated := default_seats(config)[0]) else None
    return None if usual is None or naming.missing(usual) else usual


def judge(party: PartySpec, claim: Claim, candidates: Sequence[Claim], *, watcher: Watcher | None = None) -> Judgement:
    """Raises CallFailure."""
    call = ask_once(
        judging.METHOD,
        judging.JUDGE,
        judging.judge_sections(claim, candidates),
        party,
        lambda reply: reply.check(candidates),
        hints={"findings": each_of(candidate.id for candidate in candidates)},
        watcher=watcher,
    )
    return asyncio.run(call).judgement()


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
