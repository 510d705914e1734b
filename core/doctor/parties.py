"""Which parties answer, and where things live. It downloads nothing and leaves no run."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from disputatio.core.base import places
from disputatio.core.base.config import Config, config_path
from disputatio.core.claims.location import register_path
from disputatio.core.doctor.abilities import Check, Examiner
from disputatio.core.engine.calls.prompts import prompts_dir
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.parties.default_seats import default_seats
from disputatio.core.parties.protocol import Fault, PartySpec
from disputatio.core.parties.provider import variable
from disputatio.core.parties.table import PROVIDERS, provider_of

Status = Literal["answers", "unavailable", "failed", "unchecked"]

# Listed on every machine, but started only for a user who chose them.
_OFFERED = ("codex", *dict.fromkeys(name for preset in naming.PRESETS.values() for name in (preset.a, preset.b)))


@dataclass(frozen=True)
class PartyStatus:
    name: str
    party: str | None  # None when the name does not parse
    seats: tuple[str, ...]  # where it sits when no flag says otherwise
    status: Status
    detail: str
    checks: tuple[Check, ...] = ()


def locations() -> dict[str, Path]:
    found = {
        "config": config_path(),
        "prompts": prompts_dir(),
        "themes": places.config_dir() / "themes",
        "keymap": places.config_dir() / "keymap.toml",
        "runs": Store.of().path,
        "register": register_path(),
        "logs": places.state_dir() / "logs",
    }
    if find_spec("huggingface_hub"):
        from disputatio.core.parties.local.files import hub_cache

        found["models"] = hub_cache()
    return found


async def check_parties(
    names: Sequence[str], config: Config, *, timeout: float, call: bool, full: bool = False
) -> list[PartyStatus]:
    """The named parties, or with no name all that are set up or on offer."""
    for name in names:
        naming.parse_party(name, config)
    a, b = default_seats(config)
    seated = {"a": a, "b": b[0] if b else None}
    chosen = names or [*filter(None, seated.values()), *naming.VENDORS, *config.parties]
    in_memory = asyncio.Lock()  # embedded models take turns: together they might not fit

    async def check(name: str) -> PartyStatus:
        seats = tuple(seat for seat, sitter in seated.items() if sitter == name)
        try:
            spec = naming.parse_party(name, config)
        except InputError as error:
            return PartyStatus(name, None, seats, "unavailable", str(error))
        if cause := naming.missing(spec):
            return PartyStatus(name, spec.label, seats, "unavailable", cause)
        provider = provider_of(spec)
        if provider.is_person:
            return PartyStatus(name, spec.label, seats, "unchecked", "you write its replies")
        if not provider.is_at_hand(spec):
            return PartyStatus(name, spec.label, seats, "unchecked", "not downloaded yet; its first run does that")
        if not (call and name in chosen):
            return PartyStatus(name, spec.label, seats, "unchecked", "not called; name it to call it" if call else "")
        async with in_memory if provider.is_embedded else asyncio.Lock():
            return PartyStatus(name, spec.label, seats, *await _try(spec, timeout, full=full))

    findings = await asyncio.gather(*map(check, dict.fromkeys(names or [*chosen, *_OFFERED])))
    return findings if names else findings + _unnamed(findings)


def _unnamed(findings: list[PartyStatus]) -> list[PartyStatus]:
    """Providers that are set up, but cannot be called until a model is named."""
    named = {finding.party.partition(":")[0] for finding in findings if finding.party}
    return [
        PartyStatus(provider.form or f"{kind}:MODEL", None, (), "unchecked", f"{found} is set; name a model to call it")
        for kind, provider in PROVIDERS.items()
        if kind not in named and (found := next(filter(variable, (*provider.key_variables, *provider.settings)), None))
    ]


async def _try(spec: PartySpec, timeout: float, *, full: bool) -> tuple[Status, str, tuple[Check, ...]]:
    examiner = Examiner(spec, timeout)
    try:
        await examiner.party.prepare(lambda *_: None)
        began = time.monotonic()
        await examiner.ping()
        took = f"in {time.monotonic() - began:.1f} s"
        checks = await examiner.checks() if full else ()
    except Fault as fault:
        return "unavailable" if fault.kind == "unavailable" else "failed", fault.message, ()
    finally:
        await examiner.party.aclose()
    if failed := [check.name for check in checks if not check.passed]:
        return "failed", f"answers {took}, but fails at: {', '.join(failed)}", checks
    return "answers", took, checks
