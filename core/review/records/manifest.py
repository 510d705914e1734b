"""A binding debate's manifest, and the evidence that the critics ask to have added to it."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from disputatio.core.base.stored import Stored
from disputatio.core.base.text import encode_like, read_bytes
from disputatio.core.engine.blocks import Block, Bullets, Pairs, Table
from disputatio.core.engine.material import files_section
from disputatio.core.engine.roles import INPUT_LIMIT, Role
from disputatio.core.errors import InputError
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.review.case import sha256
from disputatio.core.review.critiques import Turn
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.inputs import Pins
from disputatio.core.review.objection import Objection
from disputatio.core.review.roles import BindingJudgement, Judgement, Survey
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


class Manifest:
    def __init__(self, exchange: Exchange, pins: Pins) -> None:
        self._exchange = exchange
        self._run = exchange.run
        self.pins = pins
        self.requests: list[Request] = []
        self._supplied: defaultdict[int, dict[str, Fetched]] = defaultdict(dict)  # by part
        self._exploration: dict[int, str] = {}

    @property
    def has_open(self) -> bool:
        return any(not request.answered for request in self.requests)

    def awaits(self, part: int) -> bool:
        return any(not request.answered for request in self.requests if request.part == part)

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
            return sha256(encode_like(text, base64.b64decode(self.pins.originals[path])))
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
        self._run.detail(manifest=self.entries(), requests=requests, not_covered=self.pins.not_covered)
        if requests:
            columns = ("Id", "Path", "Request", "Status", "Why declined")
            table = Table(columns=columns, rows=tuple(tuple(request.values()) for request in requests))
            self._run.publish("requests", "Requests for evidence", table, order=55)

    async def explore(self, role: Role[Survey]) -> None:
        """The one time that the critic may read. What it wants to keep in view is supplied like any request."""

        async def explore(part: int) -> None:
            survey = await self._exchange.ask(role, part)
            fetched = [await self._supply(path, part) for path in survey.paths]
            refusals = [f"{file.path} is not shown: {file.declined}" for file in fetched if file.declined]
            self._exploration[part] = "\n".join([survey.notes, *refusals]).strip()

        async with self._run.phase("exploration", "Exploration", pause=False):
            await self._exchange.in_each(range(self._exchange.subject.parts), explore)
            self.publish()

    async def take(self, turns: Sequence[Turn[Judgement]]) -> int:
        """Call it with the critics' turns of each round. Returns how many requests are new."""
        for request in self.requests:
            request.answered = True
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
        return len(self.requests) - len(earlier)

    def _still_needed(self, request: Request) -> None:
        ledger = self._exchange.ledger
        text = f"Evidence that the critic still needs was declined ({request.id}, {request.path}): {request.text}"
        if not any(objection.text == text for objection in ledger.unsettled):
            ledger.add(Objection(text, "high", (request.by,), about_evidence=True, part=request.part), request.by)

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
