"""Checking an order before anything is stored or paid for."""

from dataclasses import dataclass, replace
from typing import Any

from disputatio.core.base.config import load_config
from disputatio.core.base.options import checked_values
from disputatio.core.base.text import Notes, reading_as
from disputatio.core.engine.calls.prompts import too_large
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.calls.seating import check_prices
from disputatio.core.engine.flow import Plan, RunRequest, flow_of
from disputatio.core.engine.independence import lapses
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.roles import Role
from disputatio.core.engine.settings import Settings
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.core.parties import naming, prices
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.runs.cures import likely_cure
from disputatio.core.runs.seats import first_settings

_RULES_TOKENS = 1_000  # room for a role's own instructions


@dataclass(frozen=True)
class Prepared:
    spec: MethodSpec
    request: RunRequest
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
    return lapses(settings, flow_of(spec).cast)


def caveats(settings: Settings) -> list[str]:
    parties = (*settings.seats.values(), *settings.roles.values())
    return [naming.PRESETS["trial"].note] if any(map(naming.is_trial, parties)) else []


def prepare(request: RunRequest) -> Prepared:
    spec = METHODS[request.method]
    values = checked_values(spec.options, request.values)
    config = load_config()
    chosen = values["max_rounds"] or config.max_rounds
    values["max_rounds"] = chosen or spec.rounds
    request = replace(request, values=values, settings=lambda: first_settings(spec, values, config))
    with likely_cure(spec, request), reading_as(values["encoding"], (notes := Notes()).add):
        plan = flow_of(spec).plan(request)
    plan = replace(plan, warnings=(*plan.warnings, *notes))
    settings = first_settings(spec, values | {"max_rounds": plan.rounds or values["max_rounds"]}, config)
    settings = settings.model_copy(update={"chosen_cap": chosen is not None})
    if plan.independence != "optional":
        settings = settings.model_copy(update={"independence": plan.independence})
    independence_warnings(spec, settings)
    check_prices(settings)
    prepared = Prepared(spec, request, plan, settings)
    for role in filter(plan.calls.get, plan.calls):
        for party in prepared.parties(role):
            if problem := too_large(prepared.material(role), role.input_limit, party):
                raise InputError(f"For the role {role.name} on {party.label}, {problem}")
    return prepared
