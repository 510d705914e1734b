"""What a run would send, and what it could cost."""

from typing import Any

from disputatio.core.engine.blocks import Bullets, Code, Pairs, Paragraph, Section, Table
from disputatio.core.engine.calls.turns import most_cost
from disputatio.core.engine.roles import RECALLED
from disputatio.core.engine.settings import for_role
from disputatio.core.parties import naming, prices
from disputatio.core.parties.table import provider_of
from disputatio.core.runs import register
from disputatio.core.runs.likely_cost import basis, likely_cost
from disputatio.core.runs.prepare import Prepared, caveats, independence_warnings
from disputatio.core.sandbox.project import let_in

_LEDGER_TOKENS = 8_000  # what the ledger and earlier replies are assumed to add to a prompt at most


def dry_run(prepared: Prepared) -> dict[str, Any]:
    """The most counts every tool turn and a correction for each call, and no retry."""
    settings, plan = prepared.settings, prepared.plan
    roles = []
    for role, times in ((role, times) for role, times in plan.calls.items() if times):
        uses_tools = bool(role.tools and plan.reads)
        requests = times * (1 + role.corrects + (role.tool_calls + 1 if uses_tools else 0))
        tokens = sum(prepared.material(role).values()) + _LEDGER_TOKENS
        effort = for_role(settings.role_efforts, role.name) or role.effort or settings.effort
        costs = [
            most_cost(party, role.input_limit if uses_tools else tokens, settings.max_output_tokens, effort)
            for party in prepared.parties(role)
        ]
        # Where a turn can take two requests, only the turn that ends in a reply does.
        if any(provider_of(party).requests_per_turn(uses_tools) > 1 for party in prepared.parties(role)):
            paid = requests + times * (1 + role.corrects)
        else:
            paid = requests
        cost = None if None in costs else round(paid * max(filter(None, costs), default=0.0), 2)
        parties = list(dict.fromkeys(party.label for party in prepared.parties(role)))
        sees = {"sees": list(role.sees), "tools": list(role.tools) if uses_tools else []}
        most = {"replies": times, "max_calls": requests, "max_cost_usd": cost}
        likely = likely_cost(prepared, role)
        likely = None if likely is None or cost is None else round(min(likely, cost), 4)
        roles.append({"role": role.name, "parties": parties, **sees, **most, "likely_cost_usd": likely})
    absent = [f"{p.label} is unavailable: {cause}" for p in settings.seats.values() if (cause := naming.missing(p))]
    local = naming.PRESETS["local"]
    download = [local.note] if any(party.name in (local.a, local.b) for party in settings.seats.values()) else []
    recalled = ""
    if prepared.request.values["recall"]:
        recalled = register.related_to(plan.title, plan.inputs.model_dump_json(), prepared.request.cwd).text
    return {
        "format": 1,
        "dry_run": True,
        "method": prepared.spec.name,
        "title": plan.title,
        "seats": {seat: party.label for seat, party in settings.seats.items()},
        "roles": roles,
        "sections": {name: text for name, text in {**plan.material, RECALLED: recalled}.items() if text},
        "reads": list(plan.reads),
        "sandbox": let_in(plan.sandbox) if plan.sandbox else [],
        "max_replies": sum(plan.calls.values()),
        "max_calls": sum(role["max_calls"] for role in roles),
        "max_cost_usd": _total(roles, "max_cost_usd", 2),
        "likely_cost_usd": _total(roles, "likely_cost_usd", 4),
        "likely_cost_basis": basis(prepared),
        "warnings": [
            *absent,
            *download,
            *independence_warnings(prepared.spec, settings),
            *caveats(settings),
            *plan.warnings,
        ],
    }


def _total(roles: list[dict[str, Any]], key: str, digits: int) -> float | None:
    costs = [role[key] for role in roles]
    return None if None in costs else round(sum(costs), digits)


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def _bullets(items: list[str]) -> tuple[Bullets, ...]:
    return (Bullets(items=tuple(items)),) if items else ()


def dry_run_sections(facts: dict[str, Any]) -> list[Section]:
    rows = tuple(
        (
            role["role"],
            ", ".join(role["parties"]),
            ", ".join([*role["sees"], *role["tools"]]),
            str(role["max_calls"]),
            _dollars(role["max_cost_usd"]),
            _dollars(role["likely_cost_usd"]),
        )
        for role in facts["roles"]
    )
    most = (
        f"At most {facts['max_replies']} replies. With every tool turn and correction, and no retry, that is at most "
        f"{facts['max_calls']} calls; with every reply at the output cap, the cost would be "
        f"{_dollars(facts['max_cost_usd'])}."
    )
    parts = {
        f"Likely cost: {_dollars(facts['likely_cost_usd'])}": (Paragraph(text=facts["likely_cost_basis"]),),
        "Seats": (Pairs(items=tuple((seat.upper(), party) for seat, party in facts["seats"].items())),),
        "Warnings": _bullets(facts["warnings"]),
        **{
            f"Sent as `{name}` (about {prices.estimate_tokens(text):,} tokens)": (Code(text=text),)
            for name, text in facts["sections"].items()
        },
        "Sent when a model reads it": _bullets(facts["reads"]),
        "Let into the sandbox, where a command can print it": _bullets(facts["sandbox"]),
        "The most that the run could take": (
            Table(columns=("Role", "Party", "Sees and uses", "Most calls", "Most cost", "Likely"), rows=rows),
            Paragraph(text=most),
        ),
    }
    return [Section(id=title, title=title, blocks=blocks) for title, blocks in parts.items() if blocks]
