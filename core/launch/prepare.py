"""Checking an order before anything is stored or paid for, and saying what it would take."""

from dataclasses import dataclass, replace
from typing import Any

from disputatio.core.config import load_config
from disputatio.core.errors import InputError
from disputatio.core.launch import ties
from disputatio.core.launch.seats import first_settings, role_warnings
from disputatio.core.method_spec import MethodSpec
from disputatio.core.methods.table import METHODS
from disputatio.core.options import checked_values
from disputatio.core.parties import naming, prices
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.run.facts import Bullets, Code, Pairs, Paragraph, Section, Table
from disputatio.core.run.flow import Order, Plan
from disputatio.core.run.prompts import too_large
from disputatio.core.run.replies import Reply
from disputatio.core.run.roles import RECALLED, Role
from disputatio.core.run.seating import check_settings, shared_models
from disputatio.core.run.settings import Settings
from disputatio.core.run.turns import most_cost

_RULES_TOKENS = 1_000  # room for a role's own instructions
_LEDGER_TOKENS = 8_000  # what the ledger and earlier replies are assumed to add to a prompt at most


@dataclass(frozen=True)
class Prepared:
    spec: MethodSpec
    order: Order
    plan: Plan[Any]
    settings: Settings

    def parties(self, role: Role[Reply]) -> list[PartySpec]:
        """All who may play a role."""
        seats = [seat for seat in self.settings.seats if seat[0] in role.seat]
        return [self.settings.party(f"{role.name}-{seat[0]}", seat) for seat in seats]

    def material(self, role: Role[Reply]) -> dict[str, int]:
        seen = {name: prices.estimate_tokens(text) for name, text in self.plan.material.items() if name in role.sees}
        return seen | {"rules": _RULES_TOKENS}


def independence_warnings(spec: MethodSpec, settings: Settings) -> list[str]:
    warnings = role_warnings(spec, settings)
    if warnings and settings.independence in ("distinct", "pinned"):
        raise InputError(f"This run cannot be degraded. {warnings[0]}")
    return [*shared_models(settings), *warnings]


def caveats(settings: Settings) -> list[str]:
    parties = (*settings.seats.values(), *settings.roles.values())
    return [naming.PRESETS["trial"].note] if any(map(naming.is_trial, parties)) else []


def prepare(order: Order) -> Prepared:
    spec = METHODS[order.method]
    values = checked_values(spec.options, order.values)
    config = load_config()
    values["max_rounds"] = values["max_rounds"] or config.max_rounds or spec.rounds
    order = replace(order, values=values)
    plan = spec.flow().plan(order)
    settings = first_settings(spec, values | {"max_rounds": plan.rounds or values["max_rounds"]}, config)
    if plan.independence != "optional":
        settings = settings.model_copy(update={"independence": plan.independence})
    check_settings(settings)
    independence_warnings(spec, settings)
    prepared = Prepared(spec, order, plan, settings)
    for role in filter(plan.calls.get, plan.calls):
        for party in prepared.parties(role):
            if problem := too_large(prepared.material(role), role.input_limit, party):
                raise InputError(f"For the role {role.name} on {party.label}, {problem}")
    return prepared


def dry_run(prepared: Prepared) -> dict[str, Any]:
    """The most counts every tool turn and a correction for each call, and no retry."""
    settings, plan = prepared.settings, prepared.plan
    roles = []
    for role, times in ((role, times) for role, times in plan.calls.items() if times):
        uses_tools = bool(role.tools and plan.reads)
        requests = times * (1 + role.corrects + (role.tool_calls + 1 if uses_tools else 0))
        tokens = sum(prepared.material(role).values()) + _LEDGER_TOKENS
        costs = [
            most_cost(party, role.input_limit if uses_tools else tokens, settings.max_output_tokens)
            for party in prepared.parties(role)
        ]
        cost = None if None in costs else round(requests * max(filter(None, costs), default=0.0), 2)
        parties = list(dict.fromkeys(party.label for party in prepared.parties(role)))
        sees = {"sees": list(role.sees), "tools": list(role.tools) if uses_tools else []}
        most = {"replies": times, "max_calls": requests, "max_cost_usd": cost}
        roles.append({"role": role.name, "parties": parties, **sees, **most})
    totals: list[Any] = [role["max_cost_usd"] for role in roles]
    absent = [f"{p.label} is unavailable: {cause}" for p in settings.seats.values() if (cause := naming.missing(p))]
    local = naming.PRESETS["local"]
    download = [local.note] if any(party.name in (local.a, local.b) for party in settings.seats.values()) else []
    recalled = ""
    if prepared.order["recall"]:
        recalled = ties.related_to(plan.title, plan.inputs.model_dump_json(), prepared.order.cwd).text
    return {
        "format": 1,
        "dry_run": True,
        "method": prepared.spec.name,
        "title": plan.title,
        "seats": {seat: party.label for seat, party in settings.seats.items()},
        "roles": roles,
        "sections": {name: text for name, text in {**plan.material, RECALLED: recalled}.items() if text},
        "reads": list(plan.reads),
        "max_replies": sum(plan.calls.values()),
        "max_calls": sum(role["max_calls"] for role in roles),
        "max_cost_usd": None if None in totals else round(sum(totals), 2),
        "warnings": [
            *absent,
            *download,
            *independence_warnings(prepared.spec, settings),
            *caveats(settings),
            *plan.warnings,
        ],
    }


def _dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.2f}"


def dry_run_sections(facts: dict[str, Any]) -> list[Section]:
    rows = tuple(
        (
            role["role"],
            ", ".join(role["parties"]),
            ", ".join([*role["sees"], *role["tools"]]),
            str(role["max_calls"]),
            _dollars(role["max_cost_usd"]),
        )
        for role in facts["roles"]
    )
    most = (
        f"At most {facts['max_replies']} replies. With every tool turn and correction, and no retry, that is at most "
        f"{facts['max_calls']} calls; with every reply at the output cap, the cost would be "
        f"{_dollars(facts['max_cost_usd'])}. Nothing was called."
    )
    parts = {
        "Seats": (Pairs(items=tuple((seat.upper(), party) for seat, party in facts["seats"].items())),),
        "Warnings": (Bullets(items=tuple(facts["warnings"])),) * bool(facts["warnings"]),
        **{
            f"Sent as `{name}` (about {prices.estimate_tokens(text):,} tokens)": (Code(text=text),)
            for name, text in facts["sections"].items()
        },
        "Sent when a model reads it": (Bullets(items=tuple(facts["reads"])),) * bool(facts["reads"]),
        "The most that the run could take": (
            Table(columns=("Role", "Party", "Sees and uses", "Calls", "Cost"), rows=rows),
            Paragraph(text=most),
        ),
    }
    return [Section(id=title, title=title, blocks=blocks) for title, blocks in parts.items() if blocks]
