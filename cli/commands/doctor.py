"""`doctor`."""

import asyncio
from dataclasses import asdict
from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.base.config import load_config
from disputatio.core.base.plain import one_line
from disputatio.core.doctor.parties import PartyStatus, check_parties, locations
from disputatio.core.errors import Exit, InputError
from disputatio.core.parties.naming import CHOICES
from disputatio.core.review.proofs.settings import let_in_here
from disputatio.core.sandbox.backends import diagnose

_TIMEOUT, _FULL_TIMEOUT = 30, 300
_RESULTS = {True: "passed", False: "failed"}


@click.command()
@click.argument("names", metavar="[PARTY]...", nargs=-1)
@click.option("--offline", is_flag=True, help="Call no party; only look for keys, programs and models.")
@click.option("--full", is_flag=True, help="Also check a real reply, a tool call, and recall over a long prompt.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help=f"For each reply. Default: {_TIMEOUT}, or {_FULL_TIMEOUT} with --full.",
)
@JSON
def doctor(names: tuple[str, ...], offline: bool, full: bool, timeout: float | None, as_json: bool) -> int:
    """Check which parties answer, and show where things live.

    Each party that is set up, or each PARTY named, gets one tiny call; with --full, about 10,000 tokens more. No model
    is downloaded. Exits 4 if a PARTY that was named is unavailable or fails, or if any party fails under --full.
    """
    if offline and full:
        raise InputError("--full calls the parties, so it cannot go with --offline.")
    timeout = timeout or (_FULL_TIMEOUT if full else _TIMEOUT)
    places, findings, problem = locations(), [], None
    works, about_sandbox = diagnose()
    let_in = let_in_here(Path.cwd()) if works else []
    try:
        findings = asyncio.run(check_parties(names, load_config(), timeout=timeout, call=not offline, full=full))
    except InputError as error:  # whoever has a broken config needs most to see where it is
        problem = error
    if as_json:
        paths = {name: str(path) for name, path in places.items()}
        error_text = str(problem) if problem else None
        parties, sandbox = list(map(asdict, findings)), {"works": works, "detail": about_sandbox, "let_in": let_in}
        output.result_json({"format": 1, "parties": parties, "sandbox": sandbox, "places": paths, "error": error_text})
    else:
        note = f"The sandbox for --prove {'works' if works else 'does not work'}: {one_line(about_sandbox)}"
        note += "\n  ".join(["\nHere it lets in:", *map(one_line, let_in)]) if let_in else ""
        output.result("\n\n".join(filter(None, [_parties(findings), _places(places), note])))
    if problem:
        raise problem
    if not names and not any(finding.seats for finding in findings):
        ways = output.table([(f"  {how}", needs) for how, needs in CHOICES])
        output.tell(f"\nNo party is seated unless a flag names one. The choices:\n{ways}")
    # Without --full, a look at the whole set-up is no test of it.
    needed = [one for one in findings if names or (full and (one.seats or one.status == "failed"))]
    return Exit.CALL_FAILED if any(one.status in ("unavailable", "failed") for one in needed) else Exit.SETTLED


def _parties(findings: list[PartyStatus]) -> str:
    rows: list[tuple[str, ...]] = []
    for one in findings:
        rows.append((" ".join(one.seats).upper(), one_line(_title(one)), one.status, one_line(one.detail)))
        rows += [("", f"  {check.name}", _RESULTS[check.passed], one_line(check.detail)) for check in one.checks]
    return output.table([("SEAT", "PARTY", "STATUS", ""), *rows]) if rows else ""


def _title(finding: PartyStatus) -> str:
    party = finding.party or finding.name
    return party if party.startswith(finding.name) or finding.name.startswith(party) else f"{finding.name} ({party})"


def _places(places: dict[str, Path]) -> str:
    return output.table([(name, f"{path}{'' if path.exists() else '  (none yet)'}") for name, path in places.items()])
