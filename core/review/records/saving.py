"""Writes the record of a binding debate."""

import json
from collections.abc import Iterable, Mapping, Sequence

from disputatio.core.engine.blocks import Entry
from disputatio.core.engine.run import Run
from disputatio.core.review.records.record import Commits, JournalHash, ManifestEntry, Policy, Record, state_of_files
from disputatio.core.workspace.git import sha256_of


def save_record(
    run: Run,
    *,
    outcome: str,
    manifest: Iterable[Mapping[str, str]],
    not_covered: Mapping[str, str],
    scope: Sequence[str],
    exclude: Sequence[str] = (),
    range: str | None,
    base: str | None,
    head: str | None,
    ledger: Iterable[Entry],
    tolerate: str | None = None,
    require_proof: bool = False,
) -> str:
    """Returns its path. With a `head` and no `scope`, it covers the whole repository."""
    journal = run.folder.journal.read_bytes()
    entries = [ManifestEntry(**entry) for entry in manifest]
    record = Record(
        run=run.folder.id,
        outcome=outcome,
        manifest=entries,
        not_covered=dict(not_covered),
        commits=Commits(range=range, base=base, head=head),
        scope=list(scope),
        exclude=list(exclude),
        policy=Policy.model_validate({"tolerate": tolerate, "require_proof": require_proof}),
        parties={name: party.label for name, party in (run.settings.seats | run.settings.roles).items()},
        ledger=[{"id": entry.id, "text": entry.text, "status": entry.status, **entry.data} for entry in ledger],
        journal=JournalHash(sha256=sha256_of([journal]), bytes=len(journal)),
        **state_of_files(run.cwd, head, scope, entries),
    )
    return str(run.folder.write("record.json", json.dumps(record.model_dump(), indent=2) + "\n", durable=True))
