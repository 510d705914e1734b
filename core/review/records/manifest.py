"""The stage of a binding debate: its manifest, and the evidence that the critics ask to have added to it."""

import base64
import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from disputatio.core.base.stored import Stored
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.blocks import Block, Bullets, Pairs, Paragraph, Table
from disputatio.core.engine.material import files_section
from disputatio.core.engine.roles import INPUT_LIMIT, Role
from disputatio.core.errors import InputError
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.report.masks import without_secrets
from disputatio.core.review.critiques import Heard
from disputatio.core.review.details import Details
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.inputs import Pins
from disputatio.core.review.objection import Objection
from disputatio.core.review.policy import Ending, Policy
from disputatio.core.review.records.record import Commits, JournalHash, ManifestEntry, Record, state_of_files
from disputatio.core.review.records.record import Policy as RecordedPolicy
from disputatio.core.review.records.verify import verify_command
from disputatio.core.review.roles import BindingJudgement, Survey
from disputatio.core.review.stage import Stage
from disputatio.core.review.subject.case import sha256
from disputatio.core.workspace.documents import bytes_of
from disputatio.core.workspace.files import Workspace
from disputatio.core.workspace.git import Repository

_ROOM_FOR_THE_REST = 15_000  # tokens kept free for rules and the ledger


class Fetched(Stored):
    path: str
    text: str = ""
    sha256: str = ""
    declined: str = ""


@dataclass
class Request:
    id: str
    by: str
    text: str
    path: str
    declined: str
    part: int
    answered: bool = False  # its author has since had a prompt with the file, or with the reason

    @property
    def status(self) -> str:
        return "open" if not self.answered else "declined" if self.declined else "supplied"

    def is_for_the_same_as(self, other: "Request") -> bool:
        return (self.by, self.part, self.path or self.text) == (other.by, other.part, other.path or other.text)


class Manifest(Stage):
    def __init__(self, pins: Pins, exploration: Role[Survey], policy: Policy, exchange: Exchange) -> None:
        self._exchange, self._run = exchange, exchange.run
        self._explorer, self._policy = exploration, policy
        self.pins = pins
        self.requests: list[Request] = []
        self._supplied: defaultdict[int, dict[str, Fetched]] = defaultdict(dict)  # by part
        self._exploration: dict[int, str] = {}

    @property
    def has_open(self) -> bool:
        return any(not request.answered for request in self.requests)

    def awaits(self, part: int) -> bool:
        return any(not request.answered for request in self.requests if request.part == part)

    @property
    def bars_edits(self) -> bool:
        """A record must not cover an edit that no critic has seen."""
        ends_here = self._policy.ends_early(self._exchange.ledger.unsettled) and not self.has_open
        return ends_here and not self._exchange.case.as_submitted

    def entries(self) -> list[dict[str, str]]:
        """The subject's hashes are those of the version that is being judged."""
        revised = {} if self._exchange.case.as_submitted else self._exchange.subject.draft.changed
        parts = {
            "subject": self.pins.subject | {path: self._revised_hash(path, text) for path, text in revised.items()},
            "material": self.pins.material,
            "evidence": {path: f.sha256 for _, files in sorted(self._supplied.items()) for path, f in files.items()},
        }
        return [{"path": p, "sha256": h, "part": part} for part, hashes in parts.items() for p, h in hashes.items()]

    def _revised_hash(self, path: str, text: str) -> str:
        try:
            return sha256(bytes_of(text, base64.b64decode(self.pins.originals[path]), path))
        except InputError:  # the file's encoding cannot hold the revision, so it would have to be saved as UTF-8
            return sha256(text.encode())

    def _commits(self) -> list[tuple[str, str]]:
        commits = {"Base commit": self.pins.base, "Commit": self._exchange.case.commit}
        return [(name, commit) for name, commit in commits.items() if commit]

    def _not_covered(self) -> list[str]:
        return [f"not covered: {path} ({reason})" for path, reason in self.pins.not_covered.items()]

    def sections(self, part: int) -> dict[str, str]:
        """A part's prompts list only the files that they show. A diff's list of files has the rest."""
        subject, supplied = self._exchange.subject, self._supplied[part]
        shown = {*subject.files_in(part), *self.pins.material, *supplied}
        entries = [entry for entry in self.entries() if subject.parts == 1 or entry["path"] in shown]
        lines = [f"{name}: {commit}" for name, commit in self._commits()]
        lines += [f"{entry['sha256']}  {entry['path']} ({entry['part']})" for entry in entries]
        if not self.pins.range:
            lines += self._not_covered()
        requests = [request for request in self.requests if request.part == part]
        return {
            "manifest": "\n".join(lines),
            "exploration": self._exploration.get(part, ""),
            "evidence": files_section({path: file.text for path, file in supplied.items()}),
            "requests": "\n".join(
                f"{r.id} ({r.path}): {'declined: ' + r.declined if r.declined else 'supplied'}" for r in requests
            ),
        }

    def publish(self) -> None:
        rows = tuple((entry["path"], entry["part"], entry["sha256"]) for entry in self.entries())
        blocks: list[Block] = [Pairs(items=tuple(self._commits()))] if self._commits() else []
        blocks.append(Table(columns=("Path", "Part", "SHA-256"), rows=rows))
        if notes := (*self.pins.declared, *self._not_covered()):
            blocks.append(Bullets(items=notes))
        self._run.publish("manifest", "Manifest", *blocks, order=70)
        requests = [
            {"id": r.id, "path": r.path, "text": r.text, "status": r.status, "reason": r.declined}
            for r in self.requests
        ]
        not_covered = self.pins.not_covered
        Details(manifest=tuple(self.entries()), requests=tuple(requests), not_covered=not_covered).publish(self._run)
        if requests:
            columns = ("Id", "Path", "Request", "Status", "Why declined")
            table = Table(columns=columns, rows=tuple(tuple(request.values()) for request in requests))
            self._run.publish("requests", "Requests for evidence", table, order=55)

    async def start(self) -> None:
        """The one time that the critic may read. What it wants to keep in view is supplied like any request."""
        self.publish()
        if not (self._exchange.case.commit and self.pins.subject):
            return

        async def explore(part: int) -> None:
            survey = await self._exchange.ask(self._explorer, part)
            fetched = [await self._supply(path, part) for path in survey.paths]
            refusals = [f"{file.path} is not shown: {file.declined}" for file in fetched if file.declined]
            self._exploration[part] = "\n".join([survey.notes, *refusals]).strip()

        async with self._run.phase("exploration", "Exploration", pause=False):
            await self._exchange.in_each(range(self._exchange.subject.parts), explore)
            self.publish()

    async def after_critics(self, heard: Heard[Any]) -> None:
        turns = heard.turns
        for request in self.requests:
            request.answered = request.answered or any(turn.part == request.part for turn in turns)
        earlier = list(self.requests)
        for turn in turns:
            for want in turn.reply.requests if isinstance(turn.reply, BindingJudgement) else ():
                file = await self._supply(want.path, turn.part)
                new = Request(f"E{len(self.requests) + 1}", turn.seat, want.text, file.path, file.declined, turn.part)
                same = next((request for request in earlier if request.is_for_the_same_as(new)), None)
                if same is None:
                    self.requests.append(new)
                    fate = f"declined: {file.declined}" if file.declined else f"supplied: {file.path}"
                    self._run.say(f"{new.id} {fate}")
                elif same.declined:
                    self._still_needed(same)
        self._exchange.announce()
        self.publish()

    async def leave_record(self, ending: Ending) -> None:
        run, case, pins = self._run, self._exchange.case, self.pins
        rests_on_policy = ending.tolerated or ending.unproved or not self._exchange.ledger.unsettled
        policy = self._policy if ending.by_policy and rests_on_policy else Policy()

        def save() -> str:
            journal = run.folder.journal.read_bytes()
            entries = [ManifestEntry(**entry) for entry in self.entries()]
            record = Record(
                run=run.folder.id,
                outcome=ending.name,
                manifest=entries,
                not_covered=pins.not_covered,
                commits=Commits(range=pins.range, base=pins.base, head=case.commit),
                scope=list(pins.scope),
                exclude=list(case.exclude),
                policy=RecordedPolicy.model_validate(
                    {"tolerate": policy.tolerate, "require_proof": policy.require_proof}
                ),
                parties={name: party.label for name, party in (run.settings.seats | run.settings.roles).items()},
                ledger=without_secrets([objection.as_json() for objection in self._exchange.ledger.all]),
                journal=JournalHash(sha256=sha256(journal), bytes=len(journal)),
                **state_of_files(run.cwd, case.commit, pins.scope, entries),
            )
            return str(run.folder.write("record.json", json.dumps(record.model_dump(), indent=2) + "\n", durable=True))

        self.publish()
        path = await run.step("record", str, save)
        Details(record=path).publish(run)
        paths = pins.scope if pins.range and pins.scope != case.reads else ()  # a diff reads from the repository's top
        command = verify_command(path, paths, case.exclude if pins.range else (), policy.tolerate, policy.require_proof)
        run.publish("record", "Record", Paragraph(text=f"Check it with: {command}"), order=71)

    def _still_needed(self, request: Request) -> None:
        ledger = self._exchange.ledger
        text = f"Evidence that the critic still needs was declined ({request.id}, {request.path}): {request.text}"
        if not any(objection.text == text for objection in ledger.unsettled):
            needed = Objection(text=text, severity="high", owners=(request.by,), about_evidence=True, part=request.part)
            ledger.add(needed, request.by)

    async def _supply(self, path: str, part: int) -> Fetched:
        file = await self._run.step("evidence", Fetched, lambda: self._fetch(path.strip(), part))
        if file.sha256:
            self._supplied[part][file.path] = file
        return file

    def _fetch(self, path: str, part: int) -> Fetched:
        if not path:
            return Fetched(path="", declined="it names no file.")
        case, cwd, subject = self._exchange.case, self._run.cwd, self._exchange.subject
        try:
            named = Workspace(case.material.named, cwd)
            place = named.locate(path)
            if place in (*subject.shown, *case.material.files, *self._supplied[part]):
                return Fetched(path=place)
            if case.commit and place not in named.files():
                text, digest = subject.text(path), Repository(cwd).hashes(case.commit, [place]).get(place, "")
            else:
                text, digest = named.text(path), sha256(read_bytes(cwd / place))
        except InputError as error:
            return Fetched(path=path, declined=str(error))
        shown = "".join([*self._exchange.sections(part).values(), text])
        if not digest or estimate_tokens(shown) > INPUT_LIMIT - _ROOM_FOR_THE_REST:
            return Fetched(
                path=place, declined="it does not fit into the prompt." if digest else "it is not committed."
            )
        return Fetched(path=place, text=text, sha256=digest)
