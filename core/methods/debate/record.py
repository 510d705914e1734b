"""Writes the record of a binding debate."""

import json

from disputatio.core.evidence.git import Repository
from disputatio.core.evidence.record import Commits, JournalHash, ManifestEntry, Record
from disputatio.core.methods.debate.docket import Docket
from disputatio.core.methods.objections.briefs import entry_of
from disputatio.core.methods.objections.case import sha256
from disputatio.core.methods.objections.floor import Floor


def _scope_hashes(floor: Floor, docket: Docket) -> dict[str, str]:
    if floor.case.commit is None:
        return {}
    repository = Repository(floor.run.cwd)
    inside = repository.within(docket.pins.scope)
    paths = [path for path in repository.tree(floor.case.commit) if inside(repository.from_root(path))]
    return repository.hashes(floor.case.commit, paths)


def write_record(floor: Floor, docket: Docket, outcome: str) -> str:
    run, pins = floor.run, docket.pins
    journal = run.folder.journal.read_bytes()
    entries = map(entry_of, floor.ledger.all)
    record = Record(
        run=run.folder.id,
        outcome=outcome,
        manifest=[ManifestEntry(**entry) for entry in docket.manifest()],
        not_covered=pins.not_covered,
        commits=Commits(range=pins.range, base=pins.base, head=floor.case.commit),
        scope=list(pins.scope),
        tree=_scope_hashes(floor, docket),
        parties={name: party.label for name, party in (run.settings.seats | run.settings.roles).items()},
        ledger=[{"id": entry.id, "text": entry.text, "status": entry.status, **entry.data} for entry in entries],
        journal=JournalHash(sha256=sha256(journal), bytes=len(journal)),
    )
    return str(run.folder.write("record.json", json.dumps(record.model_dump(), indent=2) + "\n", durable=True))
