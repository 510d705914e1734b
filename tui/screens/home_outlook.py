"""What home says of the parties and the register. Finding it out imports the engine, so it is done in a thread."""

from dataclasses import dataclass, field

from disputatio.core.claims.location import register_path
from disputatio.core.errors import InputError


@dataclass
class Outlook:
    seats: list[str] = field(default_factory=list)  # A, then B
    no_parties: bool = False
    problems: list[str] = field(default_factory=list)  # with the config or the parties
    register_problem: str = ""
    active: int = 0
    escalated: int = 0
    critical: int = 0


def outlook() -> Outlook:
    from disputatio.core.config import load_config
    from disputatio.core.launch.seats import default_seats
    from disputatio.core.parties import naming

    found = Outlook()
    try:
        config = load_config()
        a, b = default_seats(config)
        parties = [naming.parse_party(name, config) for name in (a, *b) if name] if a else []
    except InputError as error:
        return Outlook(problems=[str(error)])
    found.seats = [party.label for party in parties]
    found.no_parties = not parties
    causes = {party.label: naming.missing(party) for party in parties}
    found.problems = [f"{label}: {cause}." for label, cause in causes.items() if cause]
    if register_path().exists():
        _count_contradictions(found)
    return found


def _count_contradictions(found: Outlook) -> None:
    from disputatio.core.claims import Register

    try:
        active = [record for record in Register().contradictions() if record.status == "active"]
    except InputError as error:
        found.register_problem = str(error)
        return
    found.active = len(active)
    found.escalated = sum(record.escalated for record in active)
    found.critical = sum(record.level == "critical" for record in active)
