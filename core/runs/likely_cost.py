"""What a run is likely to cost: its real prompts, under a few round assumptions that are shown with the figure."""

import math
from statistics import fmean

from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.roles import Role
from disputatio.core.parties import prices
from disputatio.core.parties.protocol import PartySpec, Usage
from disputatio.core.runs.prepare import Prepared

_ROUNDS = 2
_EARLIER_TOKENS = 1_500  # the ledger and earlier replies
_REPLY_TOKENS = 3_000
_TOOL_TURNS = 3
_TOOL_TURN_TOKENS = 300
_READ_TOKENS = 2_000


def likely_replies(prepared: Prepared, role: Role[Reply]) -> int:
    return 0 if role.rare else math.ceil(prepared.plan.calls[role] * min(1, _ROUNDS / prepared.settings.max_rounds))


def likely_cost(prepared: Prepared, role: Role[Reply]) -> float | None:
    """None if a party's price is not known."""
    costs = [_of_replies(prepared, role, party) for party in prepared.parties(role)]
    return None if None in costs else fmean(cost or 0.0 for cost in costs)


def _of_replies(prepared: Prepared, role: Role[Reply], party: PartySpec) -> float | None:
    """Request by request, since a price can depend on the length of one prompt."""
    prompt = sum(prepared.material(role).values()) + _EARLIER_TOKENS
    turns = min(_TOOL_TURNS, role.tool_calls) if role.tools and prepared.plan.reads else 0
    cap = prepared.settings.max_output_tokens or prices.default_output_tokens(party)
    total = 0.0
    for turn in range(turns + 1):
        sent = prompt + turn * _READ_TOKENS
        usage = Usage(
            input_tokens=sent,
            cache_read_tokens=sent - _READ_TOKENS if turn else 0,
            output_tokens=min(cap, _TOOL_TURN_TOKENS if turn < turns else _REPLY_TOKENS),
        )
        if (cost := prices.cost(party, usage)) is None:
            return None
        total += cost
    return total * likely_replies(prepared, role)


def basis(prepared: Prepared) -> str:
    roles = [role for role, times in prepared.plan.calls.items() if times]
    replies = sum(likely_replies(prepared, role) for role in roles)
    rounds = f" in {_ROUNDS} rounds" if prepared.settings.max_rounds > _ROUNDS else ""
    output = min(prepared.settings.max_output_tokens or _REPLY_TOKENS, _REPLY_TOKENS)
    assumed = [
        f"{replies} replies{rounds}, each of {output:,} tokens with its reasoning",
        f"each prompt as it is now, with {_EARLIER_TOKENS:,} tokens of earlier replies",
    ]
    if prepared.plan.reads and any(role.tools for role in roles):
        assumed.append(f"{_TOOL_TURNS} reads of {_READ_TOKENS:,} tokens before a reply, with the rest cached")
    return (
        f"No model was called. This figure assumes {'; '.join(assumed)}; no correction; and no cache between replies."
    )
