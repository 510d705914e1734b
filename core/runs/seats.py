"""From flags, variables and config to a run's settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from disputatio.core.base.config import Config
from disputatio.core.base.text import encoding_named
from disputatio.core.engine.flow import flow_of
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.settings import Settings, family
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.core.parties import naming
from disputatio.core.parties.default_seats import default_seats, named_seats
from disputatio.core.parties.protocol import PartySpec

_LIMITS = ("mode", "max_rounds", "language", "timeout", "max_output_tokens", "budget", "max_calls")


class NoParties(InputError):
    """Nothing is set up yet."""

    def __init__(self) -> None:
        ways = "".join(f"\n  {how}: {needs}" for how, needs in naming.CHOICES)
        super().__init__(f"No party is set up. Choose who debates:{ways}")


def _seats(values: Mapping[str, Any], config: Config) -> dict[str, PartySpec]:
    a, b = named_seats(values["a"], values["b"], values["preset"])
    usual_a, usual_b = default_seats(config.model_copy(update={"a": a or config.a}))
    if (a := a or usual_a) is None:
        if b:
            raise InputError("Seat A is empty. Name a party for it with --a.")
        raise NoParties
    if values["single_model"]:
        b = [a]
    if not (b := b or usual_b):
        raise InputError("Seat B is empty. Name a party for it with --b, or seat A twice with --single-model.")
    return _parsed(a, b, config)


def _parsed(a: str | None, b: Sequence[str], config: Config) -> dict[str, PartySpec]:
    names = {"a": a} | {f"b{number if number > 1 else ''}": name for number, name in enumerate(b, 1)}
    return {seat: naming.parse_party(name, config) for seat, name in names.items() if name is not None}


def _role(spec: MethodSpec, flag: str, written: str) -> str:
    name = written.strip().rpartition("/")[2]
    own = [role.name for role in flow_of(spec).roles]
    inner = (role.name for method in spec.hands_to for role in flow_of(METHODS[method]).roles)
    if family(name) not in own and family(name) not in inner:
        raise InputError(f"{flag}: {spec.name} has no role {written!r}. Its roles are: {', '.join(own)}.")
    return family(name) if name[-2:] in ("rN", "dK") else name


def _effort(level: str) -> str:
    if level.strip().lower() not in naming.EFFORTS:
        raise InputError(f"The effort must be one of {', '.join(naming.EFFORTS)}, not {level!r}.")
    return level.strip().lower()


def _given(spec: MethodSpec, values: Mapping[str, Any], base: Settings, config: Config) -> Settings:
    if values["single_model"] and values["b"]:
        raise InputError("--single-model seats A twice, so it cannot go with --b.")
    if values["single_model"] and values["require_both"]:
        raise InputError("--single-model and --require-both contradict each other.")
    if len(base.critics) > 1 and not spec.panel:
        raise InputError(f"{spec.name} takes one --b; it has no panel.")
    changes = {name: values[name] for name in _LIMITS if values[name] is not None}
    if values["encoding"]:
        changes["encoding"] = encoding_named(values["encoding"])
    roles, efforts = dict(base.roles), dict(base.role_efforts)
    for pair in values["role"]:
        role, equals, party = pair.partition("=")
        if not equals:
            raise InputError(f"--role takes ROLE=PARTY, not {pair!r}.")
        roles[_role(spec, "--role", role)] = naming.parse_party(party.strip(), config)
    for pair in values["effort"]:
        role, equals, level = pair.rpartition("=")
        if equals:
            efforts[_role(spec, "--effort", role)] = _effort(level)
        else:
            changes["effort"] = _effort(level)
    if values["require_both"] and base.independence == "optional":
        changes["independence"] = "both"
    changes |= {name: True for name in ("remember", "send_secrets") if values[name]}
    if values["max_rounds"]:
        changes["chosen_cap"] = True
    return base.model_copy(update=changes | {"roles": roles, "role_efforts": efforts})


def first_settings(spec: MethodSpec, values: Mapping[str, Any], config: Config) -> Settings:
    limits = {"max_rounds": spec.rounds} | {n: v for n in _LIMITS if (v := getattr(config, n)) is not None}
    effort = _effort(config.effort) if config.effort else None
    return _given(spec, values, Settings(seats=_seats(values, config), effort=effort, **limits), config)


def settings_anew(spec: MethodSpec, values: Mapping[str, Any], before: Settings, config: Config) -> Settings:
    """For a resume or a fork: only flags change anything."""
    a, b = named_seats(values["a"], values["b"], values["preset"])
    seats = before.seats | _parsed(a, b, config)
    if seats.keys() != before.seats.keys():
        raise InputError(f"This run has {len(before.critics)} in seat B, and cannot gain another. Start a new run.")
    if values["single_model"]:
        seats = dict.fromkeys(seats, seats["a"])
    return _given(spec, values, before.model_copy(update={"seats": seats}), config)
