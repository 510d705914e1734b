"""`init`: find the project's test command, try it in the sandbox, and write `.disputatio.toml`. No model is called."""

import asyncio
import posixpath
import re
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from disputatio.core.base.config import load_config
from disputatio.core.base.plain import counted, one_line
from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.parties.default_seats import default_seats
from disputatio.core.review import project_file
from disputatio.core.review.proofs.settings import settings_for
from disputatio.core.sandbox.backends import NoSandbox
from disputatio.core.sandbox.checks import cannot_start, compare
from disputatio.core.sandbox.installed import json_of
from disputatio.core.sandbox.project import Execution, Sandbox
from disputatio.core.sandbox.toolchains import dig, text_in
from disputatio.core.workspace.change_set import WORKING
from disputatio.core.workspace.snapshots import Snapshot

_PYTHON_TEST = re.compile(r"(^|/)(test[^/]*|[^/]*_test)\.py$")
_NOT_PROJECTS = re.compile(r"^(\.|docs?$|examples?$|tests?$|vendor$|third_party$)")


@dataclass(frozen=True)
class Tried:
    command: str
    passed: bool
    useful: bool  # a review can tell from it whether a change breaks a test
    seconds: float
    said: str


@dataclass(frozen=True)
class Seat:
    seat: str
    party: str
    lacks: str | None  # why it cannot be called


@dataclass(frozen=True)
class Initialised:
    path: str
    review: dict[str, Any]  # what the file now holds under `[review]`
    checks: list[Tried]
    warnings: list[str]
    parties: list[Seat]

    @property
    def is_ready(self) -> bool:
        return len(self.parties) == 2 and not any(seat.lacks for seat in self.parties)

    def to_json(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self), "ready": self.is_ready, "next": "disputatio review"}


async def init(cwd: Path, checks: Sequence[str] = (), tell: Callable[[str], None] = lambda _: None) -> Initialised:
    """An InputError, with nothing written, if the tests cannot run. `tell` is told of each command as it starts."""
    if not all(command.strip() for command in checks):
        raise InputError('--check needs a command, as in --check "pytest -q".')
    files = Snapshot(cwd, WORKING)
    root = files.repository.root
    kept, parties = project_file.working_review_keys(root).get("check"), _seats()
    named = list(dict.fromkeys(checks or kept or ()))
    suites = [[command] for command in named] or _suites(root, list(files.entries))
    if not suites:
        raise InputError('No test command was found. Name it, as in `disputatio init --check "make test"`.')
    try:
        settings = settings_for(root)
    except NoSandbox as error:
        raise InputError(f"The tests are only ever run in a sandbox, and there is none. {error.cause}") from None
    found: list[Tried] = []
    obstacles: list[str] = []
    with Sandbox(settings) as sandbox:
        for commands in suites:
            try:
                found.append(await _best(sandbox, commands, tell))
            except InputError as error:
                obstacles.append(str(error))
        notes = [*await sandbox.doubts(), *filter(None, [await sandbox.lack()])]
    if obstacles and (named or not found):
        again = "Nothing was written. Then run `disputatio init` again, or name another command with --check."
        raise InputError("\n".join([*obstacles, *notes, again]))
    chosen = [tried.command for tried in found]
    review = await asyncio.to_thread(project_file.write_review_keys, root, {"check": chosen, "tolerate": "low"})
    if list(dict.fromkeys(review["check"])) != chosen:
        notes.append(f"{project_file.NAME} has a `check` already, and it was kept. Edit the file to change it.")
    return Initialised(str(root / project_file.NAME), review, found, [*obstacles, *notes], parties)


async def _best(sandbox: Sandbox, commands: Sequence[str], tell: Callable[[str], None]) -> Tried:
    """The first command that is useful, or else the first that starts. If none does, the first one's error."""
    started, obstacles = [], []
    for command in commands:
        tell(f"Running in the sandbox: {one_line(command, 200)}")
        began = time.monotonic()
        ran = await sandbox.run(command, each_test=True)
        if obstacle := cannot_start(command, ran):
            obstacles.append(obstacle)
            if ran.exit_code is None or ran.withheld:  # another command would meet the same
                break
            continue
        useful = compare(ran, ran).verdict != "no_evidence"
        started.append(Tried(command, ran.passed, useful, round(time.monotonic() - began, 1), _said(ran, useful)))
        if useful:
            return started[-1]
    if not started:
        raise InputError(obstacles[0])
    return started[0]


def _said(ran: Execution, useful: bool) -> str:
    if ran.passed:
        return f"It passes, with {counted(len(ran.tests.passed), 'test')}." if ran.tests else "It passes."
    lacking = [file.text for file in ran.withheld]
    if useful and ran.tests:
        failing = [*ran.tests.failed, *ran.tests.unloaded]
        count = f"{len(failing):,} of {counted(len(failing) + len(ran.tests.passed), 'test')}"
        said = f"It fails in {count}, such as {one_line(failing[0], 120)}. A review counts only tests that newly fail."
        return " ".join([said, *lacking])
    said = f"It fails (exit {ran.exit_code}), and is no evidence in a review until it passes. Its first error:"
    return " ".join([said, ran.error or "none was printed.", *lacking])


def _suites(root: Path, paths: Sequence[str]) -> list[list[str]]:
    """For each suite of tests, the commands that may run it, likeliest first. A project may lie one folder down."""
    if found := list(filter(None, _commands(root, paths, nested=False))):
        return found
    for folder in sorted({path.partition("/")[0] for path in paths if "/" in path}):
        inside = [path.removeprefix(f"{folder}/") for path in paths if path.startswith(f"{folder}/")]
        for commands in () if _NOT_PROJECTS.match(folder) else _commands(root / folder, inside, nested=True):
            own = [f". {name}/bin/activate && " for name in (".venv", "venv") if (root / folder / name).is_dir()]
            start = f"cd {shlex.quote(f'./{folder}')} && {''.join(own[:1])}"
            found += [[start + command for command in commands]] if commands else []
    return found


def _commands(folder: Path, paths: Sequence[str], *, nested: bool) -> Iterator[list[str]]:
    def text(name: str) -> str:
        return text_in(folder / name) if name in paths and not (folder / name).is_symlink() else ""

    suites = [_python(paths, text, nested), _node(paths, text)]
    if "Cargo.toml" in paths:
        suites.append(["cargo test --workspace" if "[workspace]" in text("Cargo.toml") else "cargo test"])
    if "go.mod" in paths:
        suites.append(["go test ./..."])
    yield from suites
    if not any(suites):
        yield [f"make {goal}" for goal in ("test", "check") if re.search(rf"^{goal} *:", text("Makefile"), re.M)]


def _python(paths: Sequence[str], text: Callable[[str], str], nested: bool) -> list[str]:
    tests = list(filter(_PYTHON_TEST.search, paths))
    settings = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt", "manage.py")
    elsewhere = any(posixpath.basename(path) in (*settings, "package.json", "Cargo.toml", "go.mod") for path in paths)
    if not tests or (set(settings).isdisjoint(paths) and (elsewhere or nested)):
        return []
    commands = ["pytest -q", "python3 -m pytest -q"]
    if "manage.py" in paths:
        commands.insert(2 if any("pytest" in text(name) for name in settings) else 0, "python3 manage.py test")
    elif all("TestCase" in text(path) for path in tests[:20]):
        start = posixpath.dirname(min(tests, key=len))
        is_found = not start or f"{start}/__init__.py" in paths
        commands.append("python3 -m unittest" + ("" if is_found else f" discover -s {shlex.quote(start)}"))
    return commands


def _node(paths: Sequence[str], text: Callable[[str], str]) -> list[str]:
    manifest = json_of(text("package.json"))
    manager = "pnpm" if "pnpm-lock.yaml" in paths else "yarn" if "yarn.lock" in paths else "npm"
    script = dig(manifest, "scripts", "test")
    commands = [f"{manager} test"] if script and "no test specified" not in str(script) else []
    commands += [f"{manager} run {name}" for name in ("test:unit", "unit") if dig(manifest, "scripts", name)]
    runners = {"vitest": "npx vitest run", "jest": "npx jest"}
    return commands + [command for name, command in runners.items() if dig(manifest, "devDependencies", name)]


def _seats() -> list[Seat]:
    config = load_config()
    a, b = default_seats(config)
    seats = []
    for seat, name in (("a", a), ("b", b[0] if b else None)):
        if name:
            try:
                party = naming.parse_party(name, config)
                seats.append(Seat(seat, party.label, naming.missing(party)))
            except InputError as error:
                seats.append(Seat(seat, name, str(error)))
    return seats
