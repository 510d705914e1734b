"""A suite's `cases.jsonl`: reading it, and writing a new one."""

import json
import posixpath
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError, model_validator

from disputatio.core.base.plain import one_line
from disputatio.core.base.text import lines_of, read_text
from disputatio.core.errors import InputError

CASES, ABOUT = "cases.jsonl", "about.txt"
BUNDLED = "plans"
Twin = Literal["flawed", "sound"]
TWINS: tuple[Twin, Twin] = ("flawed", "sound")
_MOST_PROBLEMS = 10

Name = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Place(_Part):
    path: Name | None = None  # a lone file needs none
    lines: tuple[StrictInt, StrictInt]
    side: Literal["head", "base"] = "head"  # in a diff, the lines that it removes are on the base's side

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not 1 <= self.lines[0] <= self.lines[1]:
            raise ValueError("lines must be [first, last], counted from 1")
        return self


class Flaw(Place):
    text: str = ""
    also: tuple[Place, ...] = ()  # other places where the same flaw shows

    @property
    def places(self) -> tuple[Place, ...]:
        return (self, *self.also)


class Commits(_Part):
    repository: Name
    range: Name


class Case(_Part):
    id: Name
    flawed: Name | Commits
    sound: Name | Commits
    flaw: Flaw
    kind: str = ""  # of flaw
    source: str = ""  # where the pair came from

    def subject(self, twin: Twin) -> str | Commits:
        return self.flawed if twin == "flawed" else self.sound


@dataclass(frozen=True)
class Suite:
    name: str
    folder: Path
    cases: dict[int, Case]  # by line
    about: str  # what a reader of the scores should know


def refusal(folder: Path, problems: dict[int, str]) -> InputError:
    lines = [f"{folder / CASES}, line {line}: {one_line(problem)}" for line, problem in sorted(problems.items())]
    more = [f"... and {len(lines) - _MOST_PROBLEMS} more."] if len(lines) > _MOST_PROBLEMS else []
    return InputError("\n".join([*lines[:_MOST_PROBLEMS], *more]))


def read_suite(name: str, cwd: Path) -> Suite:
    """`name` is a folder, its `cases.jsonl`, or the bundled suite where no suite here has that name."""
    folder = (cwd / name).parent if Path(name).name == CASES else cwd / name
    if name == BUNDLED and not (folder / CASES).exists():
        folder = Path(__file__).with_name(BUNDLED)
    if not (folder / CASES).is_file():
        raise InputError(
            f"{name} is not a suite: it has no {CASES}. Make one with `disputatio eval make`, or name `{BUNDLED}`."
        )
    folder = folder.resolve()
    cases: dict[int, Case] = {}
    problems: dict[int, str] = {}
    first_lines: dict[str, int] = {}
    for line, text in enumerate(lines_of(read_text(folder / CASES).text), 1):
        try:
            if text.strip():
                case = cases[line] = _checked(_parsed(text), folder)
                if (first := first_lines.setdefault(case.id, line)) != line:
                    raise InputError(f"the id {case.id!r} is taken by line {first}.")
        except (InputError, OSError) as error:
            problems[line] = str(error)
    if problems:
        raise refusal(folder, problems)
    about = read_text(folder / ABOUT, allow_empty=True).text if (folder / ABOUT).is_file() else ""
    return Suite(name, folder, cases, " ".join(about.split()))


def _parsed(text: str) -> Case:
    try:
        return Case.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "json_invalid":
            raise InputError(f"this is not JSON ({first['ctx']['error'].replace('line 1 ', '')}).") from None
        if first["type"] != "missing" and where.startswith(TWINS):
            raise InputError(f'{first["loc"][0]} must be a path, or {{"repository": ..., "range": ...}}.') from None
        raise InputError(f"{where or 'a case'}: {first['msg'].removeprefix('Value error, ')}.") from None


def _form(subject: str | Commits, folder: Path) -> str:
    if isinstance(subject, Commits):
        if not (folder / subject.repository).is_dir():
            raise InputError(f"the repository {subject.repository} does not exist.")
        return "range"
    path = folder / subject
    if not path.exists():
        raise InputError(f"{subject} does not exist. Paths are relative to the suite.")
    # A suite may be a stranger's, and what it names is sent to the parties.
    if folder not in path.resolve().parents:
        raise InputError(f"{subject} is not inside the suite's folder.")
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{subject} is neither a file nor a folder.")
    return "folder" if path.is_dir() else f"{path.suffix} file".strip()


def _checked(case: Case, folder: Path) -> Case:
    """With each place's path as the parties will know it."""
    flawed, sound = (_form(case.subject(twin), folder) for twin in TWINS)
    if flawed != sound:
        raise InputError(f"the twins must look alike, but one is a {flawed} and the other a {sound}.")

    def path_of(place: Place) -> str | None:
        if place.side == "base" and flawed != "range":
            raise InputError('"side": "base" is for a range of commits.')
        if flawed not in ("folder", "range"):
            return None
        if (path := place.path or case.flaw.path) is None:
            raise InputError(f"flaw.path is missing. For a {flawed}, it names the file that has the flaw.")
        path = posixpath.normpath(path)
        if isinstance(case.flawed, str) and not (folder / case.flawed / path).exists():
            return path.removeprefix(f"{posixpath.normpath(case.flawed)}/")
        return path

    also = tuple(place.model_copy(update={"path": path_of(place)}) for place in case.flaw.also)
    return case.model_copy(update={"flaw": case.flaw.model_copy(update={"path": path_of(case.flaw), "also": also})})


@contextmanager
def new_suite(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` whole or not at all."""
    try:
        out = out.resolve()
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not empty. Name a new folder with --out.")
        out.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=f".{out.name[:40]}.", dir=out.parent))
        try:
            yield draft
            draft.replace(out)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from None


def write_cases(folder: Path, cases: Sequence[Case], about: str) -> None:
    lines = (json.dumps(case.model_dump(mode="json", exclude_defaults=True)) + "\n" for case in cases)
    (folder / CASES).write_text("".join(lines), "utf-8")
    (folder / ABOUT).write_text(about + "\n", "utf-8")


@dataclass(frozen=True)
class Made:
    folder: Path
    pairs: int
    about: str
    passed_over: dict[str, int]  # why, and how many
