"""Writes the record of a binding debate."""

import json

from disputatio.core.methods.debate.manifest import Manifest
from disputatio.core.methods.objections.briefs import entry_of
from disputatio.core.methods.objections.case import sha256
from disputatio.core.methods.objections.exchange import Exchange
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.record import Commits, JournalHash, ManifestEntry, Record


def _scope_hashes(exchange: Exchange, manifest: Manifest) -> dict[str, str]:
    if exchange.case.commit is None:
        return {}
    repository = Repository(exchange.run.cwd)
    inside = repository.within(manifest.pins.scope)
    paths = [repository.shown(path) for path in repository.tree(exchange.case.commit) if inside(path)]
    return repository.hashes(exchange.case.commit, paths)


def write_record(exchange: Exchange, manifest: Manifest, outcome: str) -> str:
    run, pins = exchange.run, manifest.pins
    journal = run.folder.journal.read_bytes()
    entries = map(entry_of, exchange.ledger.all)
    record = Record(
        run=run.folder.id,
        outcome=outcome,
        manifest=[ManifestEntry(**entry) for entry in manifest.entries()],
        not_covered=pins.not_covered,
        commits=Commits(range=pins.range, base=pins.base, head=exchange.case.commit),
        scope=list(pins.scope),
        tree=_scope_hashes(exchange, manifest),
        parties={name: party.label for name, party in (run.settings.seats | run.settings.roles).items()},
        ledger=[{"id": entry.id, "text": entry.text, "status": entry.status, **entry.data} for entry in entries],
        journal=JournalHash(sha256=sha256(journal), bytes=len(journal)),
    )
    return str(run.folder.write("record.json", json.dumps(record.model_dump(), indent=2) + "\n", durable=True))
