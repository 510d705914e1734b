"""`doctor`."""

import asyncio
from dataclasses import asdict
from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.config import load_config
from disputatio.core.errors import Exit, InputError
from disputatio.core.launch.doctor import Finding, check_parties, locations
from disputatio.core.parties.naming import CHOICES
from disputatio.core.plain import one_line


@click.command()
@click.argument("names", metavar="[PARTY]...", nargs=-1)
@click.option("--offline", is_flag=True, help="Call no party; only look for keys, programs and models.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=30, metavar="SECONDS", help="For each party's reply."
)
@JSON
def doctor(names: tuple[str, ...], offline: bool, timeout: float, as_json: bool) -> int:
    """Check which parties answer, and show where things live.

    Each party that is set up, or each PARTY named, gets one tiny call. No model is downloaded.
    Exits 4 if a PARTY that was named is unavailable or fails.
    """
    places, findings, problem = locations(), [], None
    try:
        findings = asyncio.run(check_parties(names, load_config(), timeout=timeout, call=not offline))
    except InputError as error:  # whoever has a broken config needs most to see where it is
        problem = error
    if as_json:
        paths = {name: str(path) for name, path in places.items()}
        error_text = str(problem) if problem else None
        output.result_json({"format": 1, "parties": list(map(asdict, findings)), "places": paths, "error": error_text})
    else:
        output.result("\n\n".join(filter(None, [_parties(findings), _places(places)])))
    if problem:
        raise problem
    if not names and not any(finding.seats for finding in findings):
        ways = output.table([(f"  {how}", needs) for how, needs in CHOICES])
        output.tell(f"\nNo party is seated unless a flag names one. The choices:\n{ways}")
    troubled = any(finding.status in ("unavailable", "failed") for finding in findings)
    return Exit.CALL_FAILED if names and troubled else Exit.SETTLED


def _parties(findings: list[Finding]) -> str:
    rows = [
        (" ".join(finding.seats).upper(), one_line(_title(finding)), finding.status, one_line(finding.detail))
        for finding in findings
    ]
    return output.table([("SEAT", "PARTY", "STATUS", ""), *rows]) if rows else ""


def _title(finding: Finding) -> str:
    party = finding.party or finding.name
    return party if party.startswith(finding.name) or finding.name.startswith(party) else f"{finding.name} ({party})"


def _places(places: dict[str, Path]) -> str:
    return output.table([(name, f"{path}{'' if path.exists() else '  (none yet)'}") for name, path in places.items()])
