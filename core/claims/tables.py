"""Reading rows and appending them, within one transaction. All of the register's queries are here."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from disputatio.core.base.plain import one_line
from disputatio.core.claims import rules
from disputatio.core.claims.database import Access, transaction
from disputatio.core.claims.entries import Kind, fold
from disputatio.core.claims.model import Claim, Ground, Impact, Note, Record, to_json
from disputatio.core.claims.words import key, search_terms, searchable
from disputatio.core.errors import InputError

_CLAIM = """c.statement, c.source, c.confidence, c.context, c.domain, c.topic, c.value, c.scope, c.reversibility,
    c.stakes, c.grounds, c.id, c.added_at, c.value != '' OR c.id IN (SELECT claim FROM checks)"""
_ID = re.compile(r"([CX])([1-9][0-9]{0,14})")
_LARGEST_IMPORTED_ID = 10**12


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _number(letter: str, name: str) -> int | None:
    found = _ID.fullmatch(name.strip().upper())
    return int(found[2]) if found and found[1] == letter else None


def _content(claim: Claim) -> tuple[Any, ...]:
    grounds = to_json(claim.grounds) if claim.grounds else ""
    said = (claim.statement, claim.source, claim.confidence, claim.context, claim.domain, claim.topic, claim.value)
    return (*said, claim.scope, claim.reversibility, claim.stakes, grounds)


def _fingerprint(content: tuple[Any, ...]) -> bytes:
    return hashlib.blake2b(ascii(content).encode(), digest_size=12).digest()


def _claim(row: Sequence[Any], side: str = "") -> Claim:
    grounds = tuple(Ground(**ground) for ground in json.loads(row[10])) if row[10] else ()
    fields: tuple[Any, ...] = (*row[:10], grounds, f"C{row[11]}", row[12], bool(row[13]), side)
    return Claim(*fields)


def load_policy() -> rules.Policy:
    from disputatio.core.base.config import Thresholds, load_config

    def over(base: rules.Thresholds, given: Thresholds) -> rules.Thresholds:
        return replace(base, **given.model_dump(include=set(Thresholds.model_fields), exclude_none=True))

    config = load_config().claims
    general = over(rules.Thresholds(), config)
    domains = {key(name): over(general, given) for name, given in config.domains.items()}
    return rules.Policy(general, domains, config.merge_lead, config.energy_lambda)


class Tables:
    def __init__(self, db: sqlite3.Connection, policy: rules.Policy, defers: bool = False) -> None:
        self._db = db
        self.policy = policy
        self.defers = defers  # the writer is an agent or a run, whose new side leaves a person's decision standing
        self.changed: dict[str, None] = {}  # the records written to, in order

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None

    def _claims(self, condition: str, *values: object) -> list[Claim]:
        rows = self._db.execute(f"SELECT {_CLAIM} FROM claims c WHERE {condition} ORDER BY c.id", values)
        return [_claim(row) for row in rows]

    def _free(self, table: str, number: int | None) -> int | None:
        """An imported id is kept where it is not taken, and leaves room for those that follow it."""
        if number is None or number > _LARGEST_IMPORTED_ID:
            return None
        return None if self._one(f"SELECT 1 FROM {table} WHERE id = ?", number) else number

    def add_claim(self, claim: Claim) -> str:
        content = _content(claim)
        number = self._free("claims", _number("C", claim.id))
        row = (number, *content, claim.added_at or now(), key(claim.topic), rules.side_key(claim))
        marks = ", ".join("?" * (len(row) + 1))
        number = self._db.execute(f"INSERT INTO claims VALUES ({marks})", (*row, _fingerprint(content))).lastrowid
        text = searchable(f"{claim.statement}\n{claim.topic}\n{claim.value}")
        self._db.execute("INSERT INTO search (rowid, text) VALUES (?, ?)", (number, text))
        if claim.grounds:  # as a text of their own, so that many grounds do not drown the statement
            notes = searchable("\n".join(ground.note for ground in claim.grounds))
            self._db.execute("INSERT INTO search (rowid, text) VALUES (-?, ?)", (number, notes))
        if claim.checked and not claim.value:
            self.mark_checked(f"C{number}")
        return f"C{number}"

    def mark_checked(self, claim_id: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO checks VALUES (?, ?)", (_number("C", claim_id), now()))

    def stored_as(self, claim: Claim) -> str | None:
        """The id of the same claim, made at the same time if this one says when."""
        query, fingerprint = "SELECT min(id) FROM claims WHERE fingerprint = ?", _fingerprint(_content(claim))
        if claim.added_at:
            number = self._one(f"{query} AND added_at = ?", fingerprint, claim.added_at)
        else:
            number = self._one(query, fingerprint)
        return f"C{number}" if number else None

    def claim(self, claim_id: str) -> Claim:
        if found := self._claims("c.id = ?", _number("C", claim_id)):
            return found[0]
        raise InputError(f"There is no claim {one_line(claim_id, 40)}. `disputatio claims search` finds claims.")

    def claims(self) -> list[Claim]:
        return self._claims("true")

    def unchecked(self) -> list[Claim]:
        return self._claims("c.value = '' AND c.id NOT IN (SELECT claim FROM checks)")

    def on_topic(self, topic: str) -> list[Claim]:
        return self._claims("c.topic_key = ?", key(topic)) if key(topic) else []

    def saying_the_same(self, claim: Claim) -> list[Claim]:
        return self._claims("c.topic_key = ? AND c.side_key = ?", key(claim.topic), rules.side_key(claim))

    def free_text_on(self, topic: str, limit: int) -> list[Claim]:
        """The latest claims on a topic that have no value, and so clash with none by themselves."""
        latest = (
            "SELECT max(id) FROM claims WHERE topic_key = ? AND value = '' GROUP BY side_key ORDER BY 1 DESC LIMIT ?"
        )
        return self._claims(f"c.id IN ({latest})", key(topic), limit) if key(topic) else []

    def has_several_claims(self, topic: str) -> bool:
        return bool(self._one("SELECT 1 FROM claims WHERE topic_key = ? LIMIT 1 OFFSET 1", key(topic)))

    def search(self, text: str, limit: int) -> list[Claim]:
        """The best matches first, and of claims that say the same only one."""
        if not (terms := search_terms(text)):
            return []
        rows = self._db.execute(
            f"""SELECT {_CLAIM}, min(hit.rank) AS best
            FROM (SELECT rowid, rank FROM search WHERE search MATCH ? ORDER BY rank LIMIT ?) hit
            JOIN claims c ON c.id = abs(hit.rowid) GROUP BY c.topic_key, c.side_key ORDER BY best, c.id LIMIT ?""",
            (" OR ".join(terms), limit * 50, limit),
        )
        return [_claim(row) for row in rows]

    def claims_by_domain(self) -> list[tuple[str, int]]:
        return self._db.execute("SELECT domain, count(*) FROM claims GROUP BY domain ORDER BY min(id)").fetchall()

    def open_record(self, topic: str, detected_at: str = "", wanted_id: str = "") -> str:
        row = (self._free("contradictions", _number("X", wanted_id)), detected_at or now(), topic, key(topic) or None)
        return f"X{self._db.execute('INSERT INTO contradictions VALUES (?, ?, ?, ?)', row).lastrowid}"

    def append(self, record_id: str, kind: Kind, data: object = None, claim_id: str = "") -> None:
        delta = data.composite if isinstance(data, Impact) else None
        row = (int(record_id[1:]), kind, to_json(data), _number("C", claim_id), delta)
        self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", row)
        self.changed[record_id] = None

    def note(self, record_id: str, event: str, text: str = "") -> None:
        self.append(record_id, "note", Note(now(), event, text))

    def entries(self, record_id: str) -> list[tuple[Kind, Any]]:
        query = "SELECT kind, data FROM entries WHERE contradiction = ? ORDER BY id"
        return [(kind, json.loads(data)) for kind, data in self._db.execute(query, (_number("X", record_id),))]

    def members(self, record_id: str) -> list[Claim]:
        rows = self._db.execute(
            f"""SELECT {_CLAIM}, json_extract(e.data, '$.side') FROM entries e JOIN claims c ON c.id = e.claim
            WHERE e.contradiction = ? ORDER BY e.id""",
            (_number("X", record_id),),
        )
        return [_claim(row, row[-1]) for row in rows]

    def find_record(self, record_id: str) -> Record | None:
        query = "SELECT id, detected_at, topic FROM contradictions WHERE id = ?"
        if not (row := self._db.execute(query, (_number("X", record_id),)).fetchone()):
            return None
        facts = fold(f"X{row[0]}", row[1], row[2], self.members(record_id), self.entries(record_id))
        return rules.assess(facts, self.policy)

    def record(self, record_id: str) -> Record:
        if record := self.find_record(record_id):
            return record
        raise InputError(f"There is no contradiction {one_line(record_id, 40)}. `disputatio claims list` shows them.")

    def _ids(self, query: str, *values: object) -> list[str]:
        return [f"X{number}" for number in sorted({row[0] for row in self._db.execute(query, values)})]

    def records(self) -> list[Record]:
        return [self.record(name) for name in self._ids("SELECT id FROM contradictions")]

    def reaching(self, delta: float) -> list[str]:
        return self._ids("SELECT contradiction FROM entries WHERE delta >= ?", delta)

    def holding(self, claim_id: str) -> list[str]:
        return self._ids("SELECT contradiction FROM entries WHERE claim = ?", _number("C", claim_id))

    def record_on(self, topic: str) -> str | None:
        """A topic has one contradiction at most."""
        return next(iter(self._ids("SELECT id FROM contradictions WHERE topic_key = ?", key(topic))), None)

    def filing(self, name: str) -> Any:
        return json.loads(self._one("SELECT result FROM filings WHERE key = ?", name) or "null")

    def add_filing(self, name: str, result: object) -> None:
        self._db.execute("INSERT INTO filings VALUES (?, ?, ?)", (name, now(), to_json(result)))

    def note_settlements(self) -> None:
        """Where a changed record has settled or unsettled itself, put that in its history."""
        for record in map(self.record, list(self.changed)):
            turns = [note for note in record.history if note.event in ("settled", "unsettled", "resolved", "reopened")]
            noted = turns[-1].text if turns and turns[-1].event == "settled" else None
            if record.resolution and record.resolution.by_itself and record.resolution.text != noted:
                self.note(record.id, "settled", record.resolution.text)
            elif noted and not record.resolution:
                self.note(record.id, "unsettled", noted)
        self.changed.clear()

    def updated(self, record_id: str) -> Record:
        self.note_settlements()
        return self.record(record_id)


@contextmanager
def opened(path: Path, access: Access, policy: rules.Policy, *, defers: bool = False) -> Iterator[Tables]:
    with transaction(path, access) as db:
        tables = Tables(db, policy, defers)
        yield tables
        tables.note_settlements()
