"""One seat's pane: all that it has said, and what it is saying now."""

import time
from collections.abc import Collection, Sequence

from textual.content import Content

from disputatio.core.parties.naming import is_person
from disputatio.core.report.transcript import Speech
from disputatio.core.workspace.secrets import masked
from disputatio.tui.keymap import key_for
from disputatio.tui.run.state import RunState
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, paragraphs
from disputatio.tui.text.speeches import speech_passage
from disputatio.tui.widgets.pager import Pager

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_TITLE_MARGIN = 6  # what a frame keeps of its top line
_THOUGHT = 1_500  # the characters that are shown, from its end
_DOING = {
    "critic": "Reading the subject and looking for flaws",
    "lead": "Ruling on each objection",
    "recheck": "Checking its rulings, which were all the same",
    "opening": "Writing its first answer",
    "exploration": "Reading the project",
    "solver": "Solving the problem by itself",
    "arbiter": "Judging between the two sides",
}


class Pane(Pager):
    HELP = "A pane follows its party as it writes. Scroll up to read in peace, and go to the end to follow again."

    def __init__(self, seat: str, run: RunState) -> None:
        super().__init__(follows=True, id=seat, classes="framed")
        self.seat, self._run = seat, run
        self.speeches: Sequence[Speech] = ()
        self._who = self._party = ""
        self._writing: list[Speech] = []
        self._drawn: dict[str, tuple[object, Passage]] = {}
        self._rows: dict[str, int] = {}  # each speech's place among the passages
        self._titled: object = None
        self._withheld: Collection[str] = ()
        self._is_person = False

    @property
    def speech(self) -> Speech | None:
        """The one that the user is looking at."""
        if not self.speeches:
            return None
        return self.speeches[-1 if self.following else self._place(self.scroll_offset.y)[0]]

    def draw(self) -> None:
        view, self._withheld = self._run.view, self._run.withheld()
        self._is_person = is_person(view.settings.seats[self.seat])
        self.speeches = [speech for speech in view.transcript.speeches.values() if speech.seat == self.seat]
        self._writing = [speech for speech in view.transcript.writing.values() if speech.seat == self.seat]
        self._who = view.seat_title(self.seat)
        self._party = self._writing[-1].party if self._writing else view.settings.seats[self.seat].label
        passages = [self._passage(speech) for speech in self.speeches]
        self._rows = {speech.key: row for row, speech in enumerate(self.speeches)}
        if passages != self.passages or not passages:
            self.show(passages or paragraphs("Has not spoken yet.", f"italic {styles.MUTED}"))

    def stream(self) -> None:
        """Between events, only what is being written can change."""
        passages = list(self.passages)
        for speech in self._writing:
            passages[self._rows[speech.key]] = self._passage(speech)
        if passages != self.passages:
            self.show(passages)

    def _wait(self, speech: Speech) -> str:
        """What stands in place of a reply of which no word has come."""
        doing = _DOING.get(speech.role.partition("-")[0], f"Working on its {speech.role}")
        doing = "Writing a test that proves its point" if speech.role.endswith("proof") else doing
        request = self._run.requests.get(speech.key)
        doing = "Correcting its reply" if request and request.purpose == "correction" else doing
        cancel = f" {key_for(self.screen, 'run.cancel')} cancels the call." if request else ""
        thought = masked(self._run.thoughts.get(speech.key, ""))[-_THOUGHT:].strip()
        return f"{doing}…{cancel}" + (f"\nIts reasoning, for your eyes alone:\n{thought}" if thought else "")

    def _passage(self, speech: Speech) -> Passage:
        arriving = self._run.arriving.get(speech.key, "")
        wait = self._wait(speech) if speech.state == "writing" else ""
        instead = "Sealed until you have given your own reply." if speech.key in self._withheld else ""
        if self._is_person and speech.reply is None:
            instead = "waiting for you…"
        state = (speech.state, len(speech.activity), len(speech.folders), instead or len(arriving), wait)
        drawn = self._drawn.get(speech.key)
        if drawn is None or drawn[0] != state:
            passage = speech_passage(speech, arriving, is_first=speech is self.speeches[0], instead=instead, wait=wait)
            drawn = self._drawn[speech.key] = state, passage
        return drawn[1]

    def _state(self) -> Content:
        if self._writing and self._is_person:
            return Content.styled("? your turn", "$warn not bold")
        if self._writing:
            now, request = time.time(), self._run.requests.get(self._writing[0].key)
            spent = styles.duration(now - (request.at if request else self._writing[0].started))
            limit = f" of {styles.duration(request.limit).replace('m00s', 'm')}" if request and request.limit else ""
            doing = "writing" if self._run.arriving.get(self._writing[0].key) else "thinking"
            return Content.styled(f"{_SPINNER[int(now) % len(_SPINNER)]} {doing} {spent}{limit}", "$warn not bold")
        if self.speeches and self.speeches[-1].state == "failed":
            return Content.styled("✗ failed", "$bad not bold")
        return Content.styled("✓ spoke", "$muted not bold") if self.speeches and self.has_class("folded") else Content()

    def _settle(self, index: int, line: int) -> None:
        super()._settle(index, line)
        self.retitle()

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.retitle()

    def retitle(self) -> None:
        """Call it each second while its party writes: the title holds a clock."""
        state, room = self._state(), self.outer_size.width - _TITLE_MARGIN
        titled = (state.plain, room, self._who, self._party, self.has_focus, self.following, self.outer_size.height)
        if titled == self._titled:
            return
        self._titled = titled
        name = untrusted.content(self._who, "bold $lead" if self.seat == "a" else "bold $critic")
        fits = len(f"{self._who} · {self._party} ─ {state.plain}") <= room
        party = self._party if fits else self._party.partition(":")[2].rpartition("/")[2] or self._party
        title = Content.assemble(name, (" · ", "$muted"), untrusted.content(party, "$muted not bold"))
        if state:
            title = title if title.cell_length + state.cell_length + 3 <= room + 4 else name
            title = title.truncate(max(room - state.cell_length - 3, 1), ellipsis=True)
            rule = "─" * (room - title.cell_length - state.cell_length - 2)
            title = Content.assemble(title, (f" {rule} ", "$primary" if self.has_focus else "$frame"), state)
        folded = self.has_class("folded")
        self.border_title = Content.assemble(("▸ ", "$muted"), title, " ") if folded else title
        follow = f"↓ {key_for(self, 'text.end')} to follow"
        self.border_subtitle = Content() if self.following else untrusted.content(follow, "$warn")

    def copied(self) -> tuple[str, str]:
        speech = self.speech
        return (self._drawn[speech.key][1].plain, speech.role) if speech else super().copied()
