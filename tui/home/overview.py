"""What home says of the likely jobs, the parties and the register. It needs the engine, and so a thread."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rich.text import Text

from disputatio.core.base.plain import counted
from disputatio.core.claims.location import register_path
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError
from disputatio.tui.text import styles, untrusted

_FIRST_STEPS = """

Two models argue here, and you chair. They can be Claude and GPT on your API keys, models in Ollama or on any Chat \
Completions server, or your Codex login.

With no key at all, a preset downloads models and runs them on this machine: local for real work, or trial to see the \
mechanics."""


_DOCUMENTS = (".md", ".rst", ".docx", ".pdf", ".tex")
_NOT_ARGUED = ("readme", "change", "licen", "contributing", "code_of", "security", "agents", "claude")


class Job(NamedTuple):
    """Something to start, or with `run` a run to open."""

    method: str
    words: str
    about: str
    paths: tuple[str, ...] = ()
    run: str = ""  # its folder
    number: int = 0  # the key of a method's own row


@dataclass
class Overview:
    jobs: list[Job] = field(default_factory=list)
    seats: list[str] = field(default_factory=list)  # the models of A, then B
    no_parties: bool = False
    problems: list[str] = field(default_factory=list)  # with the config or the parties
    register_problem: str = ""
    moved: str = ""  # how to get back the runs of a project whose folder is gone
    active: int = 0
    escalated: int = 0
    critical: int = 0

    def seated(self) -> Text:
        return Text("  ").join(
            Text.assemble(
                (f"{seat.upper()} ", f"bold {styles.seat_style(seat)}"), untrusted.line(label, styles.MUTED, 60)
            )
            for seat, label in zip("ab", self.seats, strict=False)
        )

    def welcome(self) -> Text:
        none = untrusted.text(f"No runs yet in this project. {self.moved}".strip(), styles.MUTED)
        return Text.assemble(none, _FIRST_STEPS if self.no_parties else "")

    def notices(self, parties_key: Text, register_key: Text) -> Iterator[Text]:
        for problem in ["No party is set up yet."] if self.no_parties else self.problems:
            yield Text.assemble(styles.status(problem, "warn"), "  ", parties_key, (" choose", styles.MUTED))
        register = Text.assemble("  ", register_key, (" register", styles.MUTED))
        if self.register_problem:
            yield styles.status(self.register_problem, "bad")
        elif self.critical:
            stop = f"No run starts until you resolve {counted(self.critical, 'critical contradiction')}."
            yield styles.status(stop, "bad") + register
        elif self.active:
            waiting = f", {self.escalated:,} waiting for you" if self.escalated else ""
            words = f"{counted(self.active, 'open contradiction')}{waiting}."
            yield styles.status(words, "warn" if self.escalated else "muted") + register


def overview() -> Overview:
    from disputatio.core.base.config import load_config
    from disputatio.core.parties import naming
    from disputatio.core.parties.default_seats import default_seats

    found = Overview([*_review(), *_document()])
    try:
        found.moved = "" if Store.of().ids() else Store.of().elsewhere()
        config = load_config()
        a, b = default_seats(config)
        parties = [naming.parse_party(name, config) for name in (a, *b) if name] if a else []
    except InputError as error:
        return Overview(found.jobs, problems=[str(error)])
    found.seats = [party.model.rpartition("/")[2] or party.label for party in parties]
    found.no_parties = not parties
    causes = {party.label: naming.missing(party) for party in parties}
    found.problems = [f"{label}: {cause}." for label, cause in causes.items() if cause]
    if register_path().exists():
        _count_contradictions(found)
    return found


def _review() -> Iterator[Job]:
    from disputatio.core.workspace.branches import default_subject
    from disputatio.core.workspace.git import Repository

    with suppress(InputError):
        span, repository = default_subject(Path.cwd()), Repository(Path.cwd())
        if span.base != repository.commit("HEAD") or repository.dirty():
            branch = repository.branch() or "this commit"
            words = "the uncommitted work" if branch == span.against else f"{branch} against {span.against}"
            yield Job("review", words, span.sentence)


def _document() -> Iterator[Job]:
    from disputatio.tui.form.picker import below

    names = [one.name for one in below(Path.cwd())[0] if one.name.lower().endswith(_DOCUMENTS)]
    with suppress(OSError):
        paths = [path for path in map(Path, names) if not path.name.lower().startswith((".", *_NOT_ARGUED))]
        if newest := max(paths, key=lambda path: path.stat().st_mtime, default=None):
            yield Job("debate", str(newest), "It is the document that was changed last.", (str(newest),))


def _count_contradictions(found: Overview) -> None:
    from disputatio.core.claims import Register

    try:
        active = [record for record in Register().contradictions() if record.status == "active"]
    except InputError as error:
        found.register_problem = str(error)
        return
    found.active = len(active)
    found.escalated = sum(record.escalated for record in active)
    found.critical = sum(record.level == "critical" for record in active)
