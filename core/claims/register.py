"""The public face of the register."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from disputatio.core.claims import checks, detection, rules
from disputatio.core.claims.database import Access
from disputatio.core.claims.location import register_path
from disputatio.core.claims.model import (
    Added,
    Answer,
    Bridge,
    Claim,
    Domain,
    Draft,
    Evidence,
    Imported,
    Judgement,
    Record,
    Resolution,
)
from disputatio.core.claims.tables import Tables, load_policy, now, opened
from disputatio.core.claims.words import key
from disputatio.core.errors import InputError

Judge = Callable[[Claim, Sequence[Claim]], Judgement]


class Register:
    """The register of the project that holds a folder, by default the current one.

    Each call is one transaction on a connection of its own: there is nothing to close, and threads and processes
    may share a register. Bad input raises `InputError` and changes nothing. What an `agent` adds is marked as such,
    and leaves a person's decision standing.
    """

    def __init__(self, project: str | PathLike[str] | None = None, *, agent: bool = False) -> None:
        self._agent = agent
        self.path = register_path(None if project is None else Path(project))
        self._policy = load_policy()

    def _open(self, access: Access = "read") -> AbstractContextManager[Tables]:
        return opened(self.path, access, self._policy, defers=self._agent)

    def add(
        self,
        statement: str,
        *,
        source: str = "",
        confidence: float | None = None,
        context: str = "",
        domain: str = "",
        topic: str = "",
        value: str = "",
        scope: float | None = None,
        reversibility: float | None = None,
        stakes: float | None = None,
    ) -> Added:
        """Store a claim. One with a topic and a value is checked at once; any other waits for `check`."""
        claim = checks.claim(
            vars(Claim(statement, source, 0, context, domain, topic, value, scope, reversibility, stakes))
            | {"confidence": confidence}
        )
        with self._open("create") as tables:
            return _added(tables, detection.store(tables, claim).id)

    def needs_judge(self, claim_id: str) -> bool:
        """Whether it is unchecked, or has a value on a topic where claims without one stand, as runs file them."""
        with self._open() as tables:
            claim = tables.claim(claim_id)
            return not claim.checked or bool(claim.value and tables.free_text_on(claim.topic, 1))

    def candidates(self, claim_id: str) -> list[Claim]:
        """The few claims that a judge would compare it with."""
        with self._open() as tables:
            return detection.candidates(tables, tables.claim(claim_id))

    def check(self, claim_id: str, judge: Judge) -> Added:
        """Have `judge` compare a claim with the few most like it. If it raises, the claim stays unchecked."""
        claim, candidates = self.claim(claim_id), self.candidates(claim_id)
        judgement = judge(claim, candidates) if candidates else Judgement()  # no lock is held meanwhile
        return self.apply_judgement(claim.id, candidates, judgement)

    def apply_judgement(self, claim_id: str, candidates: Sequence[Claim], judgement: Judgement) -> Added:
        """The second half of `check`, for a judge that cannot be called from it."""
        for name, share in vars(judgement.impact).items():
            checks.number(name, share)
        with self._open("change") as tables:
            claim = tables.claim(claim_id)
            detection.apply_judgement(tables, claim, candidates, judgement)
            return _added(tables, claim.id)

    def ask(self, topic: str, context: str = "") -> Answer:
        """What stands on a topic. A contradiction's id may stand in for the topic."""
        topic, context = checks.text("topic", topic, required=True), checks.text("context", context)
        with self._open() as tables:
            if record_id := tables.record_on(topic):
                return rules.answer(tables.record(record_id), context)
            claims = tables.on_topic(topic)
            record = None if claims else tables.find_record(topic)
            return rules.answer(record, context) if record else rules.uncontested(claims)

    def claim(self, claim_id: str) -> Claim:
        with self._open() as tables:
            return tables.claim(claim_id)

    def claims(self, *, unchecked: bool = False) -> list[Claim]:
        """Every claim, or only the unchecked ones, in order of id."""
        with self._open() as tables:
            return tables.unchecked() if unchecked else tables.claims()

    def search(self, text: str, limit: int = 20) -> list[Claim]:
        with self._open() as tables:
            return tables.search(text, limit)

    def contradiction(self, record_id: str) -> Record:
        with self._open() as tables:
            return tables.record(record_id)

    def holding(self, claim_id: str) -> list[Record]:
        """The contradictions that a claim is in."""
        with self._open() as tables:
            return [tables.record(record_id) for record_id in tables.holding(claim_id)]

    def contradictions(self) -> list[Record]:
        """Active ones first, each group by falling impact."""
        with self._open() as tables:
            return rules.most_pressing_first(tables.records())

    def domains(self) -> list[Domain]:
        """By falling energy, which hints at where a lift may pay."""
        with self._open() as tables:
            counts, records = tables.claims_by_domain(), tables.records()
        names, totals = dict[str, str](), Counter[str]()
        for name, count in counts:
            totals[names.setdefault(key(name), name)] += count
        contested: dict[str, dict[str, float]] = defaultdict(dict)
        for record in reversed(rules.most_pressing_first(records)):  # so that a claim keeps its largest δ
            for claim in record.claims if record.status == "active" else ():
                contested[names[key(claim.domain)]][claim.id] = record.impact.composite
        domains = []
        for name, total in totals.items():
            coherence, delta = 1 - len(contested[name]) / total, max(contested[name].values(), default=0.0)
            domains.append(Domain(name, total, coherence, delta, rules.energy(coherence, delta, self._policy)))
        return sorted(domains, key=lambda domain: -domain.energy)

    def add_evidence(self, record_id: str, claim_id: str, weight: float, note: str = "") -> Record:
        with self._open("change") as tables:
            record = tables.record(record_id)
            claim = checks.member(record, claim_id)
            evidence = Evidence(claim.id, checks.weight(weight), checks.text("note", note), now(), by_agent=self._agent)
            tables.append(record.id, "evidence", evidence)
            return tables.updated(record.id)

    def bridge(self, record_id: str, when: str, prefer: str) -> Record:
        """Say that the claim `prefer` holds in the context `when`."""
        with self._open("change") as tables:
            record = tables.record(record_id)
            rule = Bridge(
                checks.text("when", when, required=True), checks.member(record, prefer).id, by_agent=self._agent
            )
            if rule not in record.bridge_rules[-1:]:
                tables.append(record.id, "bridge", rule)
            return tables.updated(record.id)

    def resolve(
        self, record_id: str, *, keep: str | None = None, synthesis: str | None = None, note: str = ""
    ) -> Record:
        """A person's decision: keep one claim, or put a synthesis in the place of all. `note` says why."""
        if (keep is None) == (synthesis is None):
            raise InputError("Give either a claim to keep (--keep) or a synthesis (--synthesis).")
        with self._open("change") as tables:
            record = tables.record(record_id)
            if keep is None:
                decision = Resolution("synthesis", None, checks.text("synthesis", synthesis, required=True), now())
            else:
                kept = checks.member(record, keep)
                decision = Resolution("keep", kept.id, kept.statement, now())
            return _decide(tables, record.id, replace(decision, note=checks.text("note", note)))

    def reopen(self, record_id: str) -> Record:
        with self._open("change") as tables:
            record = tables.record(record_id)
            if not record.resolution:
                raise InputError(f"{record.id} is not resolved, so there is nothing to reopen.")
            tables.append(record.id, "hold")
            tables.note(record.id, "reopened", record.resolution.text)
            return tables.updated(record.id)

    def propose_rewrite(self, record_id: str, draft: Draft) -> Record:
        """Keep a draft with the record. It has no effect until `accept_rewrite`."""
        with self._open("change") as tables:
            record = tables.record(record_id)
            draft = checks.draft(record, draft)
            tables.append(record.id, "draft", draft)
            tables.note(record.id, "drafted", draft.text)
            return tables.updated(record.id)

    def accept_rewrite(self, record_id: str) -> Record:
        """New topics get a copy of their side's claim, conditions become bridge rules, and the record is resolved."""
        with self._open("change") as tables:
            record = tables.record(record_id)
            if not record.draft:
                raise InputError(f"{record.id} has no draft. `disputatio claims rewrite {record.id}` asks for one.")
            for revision in record.draft.revisions:
                if revision.condition:
                    tables.append(record.id, "bridge", Bridge(revision.condition, revision.claim, sentence=True))
                if revision.topic:
                    old = checks.member(record, revision.claim)
                    moved = replace(old, id="", added_at="", topic=revision.topic, source=f"rewrite of {record.id}")
                    detection.store(tables, replace(moved, value=old.value or old.statement))
            return _decide(tables, record.id, Resolution("rewrite", None, record.draft.text, now()))

    def import_file(self, path: str | PathLike[str]) -> Imported:
        """All of a CSV, spreadsheet, JSON or JSON Lines file, or none of it. What is already here is skipped."""
        from disputatio.core.claims.importing import import_items
        from disputatio.core.claims.parsing import read_items

        items, ignored = read_items(Path(path))
        with self._open("create" if items else "read") as tables:
            return replace(import_items(tables, items), ignored_columns=ignored)

    def export(self, format: str = "json") -> str:
        """`json` and `jsonl` hold everything; `csv` holds the claims alone."""
        from disputatio.core.claims.exporting import export

        with self._open() as tables:
            return export(tables, format)


def _added(tables: Tables, claim_id: str) -> Added:
    records = tuple(tables.updated(record_id) for record_id in tables.holding(claim_id))
    return Added(claim_id, records, tables.claim(claim_id).checked)


def _decide(tables: Tables, record_id: str, decision: Resolution) -> Record:
    tables.append(record_id, "decide", decision)
    tables.note(record_id, "resolved", f"{decision.text} ({decision.note})" if decision.note else decision.text)
    return tables.updated(record_id)
