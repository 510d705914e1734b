"""The dialogs through which the moderator acts. Each gives an Act, or None if the user backs out."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from textual.app import App

from disputatio.core.base.config import load_config
from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line
from disputatio.core.engine import acts
from disputatio.core.engine.acts import Act, act_of
from disputatio.core.engine.blocks import Entry
from disputatio.core.errors import InputError
from disputatio.core.parties.naming import parse_party
from disputatio.core.report.run_view import RunView
from disputatio.core.review import ACTS
from disputatio.core.review.objection import CODE, Objection
from disputatio.tui.subject.dispute import PENDING, Dispute
from disputatio.tui.subject.view import SubjectView
from disputatio.tui.widgets.dialogs import Confirm, Field, Menu, MenuItem, Prompt

_EVERYONE = "Everyone"
_AFTERWARDS = ("dismiss", "reopen", "object")
_NOWHERE = "no line"
_MODES = (
    MenuItem("auto", "auto", "a", "the parties go on by themselves"),
    MenuItem("deadlock", "deadlock", "d", "you are asked when a point stops moving"),
    MenuItem("interactive", "interactive", "i", "you review each step before it goes on"),
)


def unsettled(view: RunView) -> list[Entry]:
    return [thread.entry for thread in view.ledger if not thread.entry.settled]


def is_possible(kind: str, view: RunView, dispute: Dispute, finding: Objection | None, *, is_playing: bool) -> bool:
    """An act on one entry is for the one that looks selected, and never for another."""
    if not (is_playing or (kind in _AFTERWARDS and view.status != "running")):
        return False
    if kind in ("object", "merge"):
        return kind in view.card.acts and (kind == "object" or len(unsettled(view)) > 1)
    if kind in ACTS:
        if finding is None or finding.id.startswith(PENDING) or not view.card.acts:
            return False
        if dispute.is_dismissed(finding.id):
            return kind == "reopen"
        return kind != "reopen" and finding.unsettled and (kind, finding.origin) != ("dismiss", CODE)
    needs = {"cancel": bool(view.transcript.writing), "pause": not view.paused, "proceed": view.paused}
    return needs.get(kind, True)


@dataclass(frozen=True)
class ActDialogs:
    """Call `ask` in a worker."""

    app: App[Any]
    view: RunView
    finding: Objection | None  # the one under the cursor
    subject: SubjectView | None  # if it is in view

    async def ask(self, kind: str) -> Act | None:
        dialogs: dict[str, Callable[[], Awaitable[Act | None]]] = {
            "stop": self._stop,
            "mode": self._mode,
            "extend": self._extend,
            "seat": self._seat,
            "note": self._note,
            "object": self._object,
            "uphold": lambda: self._rule("uphold", "The lead must then concede it."),
            "dismiss": lambda: self._rule("dismiss", "It is then closed. Later reviews remember that, and why."),
            "grade": self._grade,
            "split": self._split,
            "merge": self._merge,
        }
        if kind == "reopen":
            return acts.Reopen(ids=(self._entry.id,))
        return await dialogs[kind]() if kind in dialogs else act_of({"kind": kind})

    async def _prompt(self, title: str, fields: Sequence[Field], about: str, make: Callable[..., Act]) -> Act | None:
        """`make` takes the fields by name. If it raises InputError, the dialog stays open and says why."""
        values = await self.app.push_screen_wait(Prompt(title, fields, about=about, check=lambda v: make(**v)))
        return None if values is None else make(**values)

    @property
    def _entry(self) -> Objection:
        assert self.finding
        return self.finding

    @property
    def _seats(self) -> dict[str, str]:
        return {self.view.seat_title(seat): seat for seat in self.view.settings.seats}

    async def _stop(self) -> Act | None:
        question = "Stop once the running call is in, with an interim report? The run can be resumed."
        return acts.Stop() if await self.app.push_screen_wait(Confirm(question, "Stop")) else None

    async def _mode(self) -> Act | None:
        mode = await self.app.push_screen_wait(Menu("Mode", _MODES, self.view.settings.mode))
        return acts.SetMode(text=mode) if mode and mode != self.view.settings.mode else None

    async def _extend(self) -> Act | None:
        def make(rounds: str) -> Act:
            if not (rounds.strip().isdecimal() and len(rounds) < 6 and int(rounds)):
                raise InputError("Give a whole number of rounds, such as 2.")
            return acts.Extend(rounds=int(rounds))

        about = f"The cap is now {self.view.settings.max_rounds}."
        return await self._prompt("Extend the cap", [Field("rounds", "More rounds", "1")], about, make)

    async def _seat(self) -> Act | None:
        def make(party: str, seat: str) -> Act:
            parse_party(party.strip(), load_config())
            return acts.Reseat(seat=self._seats[seat], text=party.strip())

        fields = [
            Field("party", "Party", hint="anthropic:MODEL, openai:MODEL, ollama:MODEL, you, a name…", required=True),
            Field("seat", "Seat", list(self._seats)[1], "choice", list(self._seats)),
        ]
        about = "It takes the seat from the next call on. The result then says that a party was changed (degraded)."
        return await self._prompt("Change a seat", fields, about, make)

    async def _note(self) -> Act | None:
        def make(text: str, to: str) -> Act:
            return acts.Note(text=text.strip(), seat=self._seats.get(to, ""))

        fields = [
            Field("text", "Note", kind="text", required=True),
            Field("to", "To", _EVERYONE, "choice", [_EVERYONE, *self._seats]),
        ]
        return await self._prompt("Send a note", fields, "It goes into every later prompt of those it is for.", make)

    async def _object(self) -> Act | None:
        fields = [
            Field("text", "Objection", kind="text", required=True),
            Field("severity", "Severity", "medium", "choice", SEVERITIES),
        ]
        subject, about = (
            self.subject,
            "In the next round or review, the parties test it.",
        )
        path, lines = (subject.path, subject.chosen) if subject else ("", [])
        if subject and lines:
            at = one_line(subject.browser.objection(path, lines, "", "").at, 50)
            fields.append(
                Field("at", "About", "", "choice", (at + f" ({len(lines)} lines)" * (len(lines) > 1), _NOWHERE))
            )
            about = f"▎{one_line(' '.join(line.text for line in lines), 70)}\n{about}"

        def make(text: str, severity: str, at: str = _NOWHERE) -> Act:
            if subject and at != _NOWHERE:
                return subject.browser.objection(path, lines, text, severity)
            return acts.Object(text=text.strip(), severity=severity)

        return await self._prompt("Raise an objection", fields, about, make)

    async def _rule(self, kind: Literal["uphold", "dismiss"], effect: str) -> Act | None:
        entry = self._entry
        return await self._prompt(
            f"{kind.capitalize()} {entry.id}",
            [Field("text", "Reason", kind="text", hint="optional")],
            f"{entry.title}\n{effect}",
            lambda text: act_of({"kind": kind, "ids": (entry.id,), "text": text.strip()}),
        )

    async def _grade(self) -> Act | None:
        entry = self._entry
        items = [MenuItem(severity, severity, severity[0]) for severity in SEVERITIES]
        severity = await self.app.push_screen_wait(Menu(f"The severity of {entry.id}", items, entry.severity))
        return acts.Grade(ids=(entry.id,), severity=severity) if severity and severity != entry.severity else None

    async def _split(self) -> Act | None:
        entry = self._entry

        def make(parts: str) -> Act:
            lines = tuple(filter(None, map(str.strip, parts.splitlines())))
            if len(lines) < 2:
                raise InputError("Write two parts or more, one to a line.")
            return acts.Split(ids=(entry.id,), parts=lines)

        field = Field("parts", "Parts, one to a line", one_line(entry.text), "lines")
        return await self._prompt(f"Split {entry.id}", [field], "Each part gets an id, and is settled alone.", make)

    async def _merge(self) -> Act | None:
        entries = {entry.id.upper(): entry for entry in unsettled(self.view)}

        def make(ids: str, text: str) -> Act:
            named = tuple(dict.fromkeys(ids.upper().replace(",", " ").split()))
            if len(named) < 2 or not entries.keys() >= set(named):
                raise InputError(f"Name two or more of: {', '.join(entries)}.")
            return acts.Merge(ids=named, text=text.strip() or " ".join(entries[id].text for id in named))

        fields = [
            Field("ids", "Ids", hint=" ".join(list(entries)[:2])),
            Field("text", "As one point", kind="text", hint="leave it empty to keep their own words"),
        ]
        about = "\n".join(f"{id}  {one_line(entry.text, 68)}" for id, entry in entries.items())
        return await self._prompt("Merge", fields, about, make)
