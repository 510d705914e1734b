"""From the flags and the user's config to what a run may execute. Nothing here comes from the repository."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from disputatio.core.base import places
from disputatio.core.base.config import config_path, load_config
from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.base.stored import Stored
from disputatio.core.engine.flow import RunRequest
from disputatio.core.errors import InputError
from disputatio.core.review.proofs import OPTIONS, PROVE
from disputatio.core.sandbox.backends import working_backend
from disputatio.core.sandbox.jobs import Limits
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.toolchains import active_environments, user_locations, user_search_path
from disputatio.core.sandbox.view import check_read
from disputatio.core.workspace.git import GitError, Repository

CHECK_SECONDS = 600


class Proving(Stored):
    sandbox: SandboxSettings
    checks: tuple[str, ...] = ()
    require: bool = False


class _Options(Stored):
    prove: bool = False
    check: list[str] = []
    require_proof: bool = False
    proof_timeout: float | None = None
    sandbox_read: list[str] = []
    sandbox_env: list[str] = []
    file: list[str] = []
    paths: list[str] = []
    topic: str | None = None


def proving_of(
    request: RunRequest, *, head: str | None = None, staged: bool = False, base: str | None = None
) -> Proving | None:
    """For a debate. A change has a `base`; with no `head`, and unless `staged`, the subject is on disk."""
    given = request.options(_Options)
    if not _proves(given):
        return None
    if given.topic or "-" in given.paths:
        raise InputError("--prove needs code to run: a diff, a folder or files, not a topic or piped text.")
    if not all(command.strip() for command in given.check):
        raise InputError('--check needs a command, as in --check "pytest -q".')
    sandbox = _settings(given, request.cwd, None if base else given.paths)
    sandbox = sandbox.model_copy(update={"head": head, "staged": staged, "base": base})
    return Proving(sandbox=sandbox, checks=tuple(dict.fromkeys(given.check)), require=given.require_proof)


def sandbox_of(request: RunRequest, *, paths: Sequence[str]) -> SandboxSettings | None:
    """For a method that only runs commands. With no `paths`, the project is the current folder."""
    given = request.options(_Options)
    return _settings(given, request.cwd, paths or ["."]) if _proves(given) else None


def _proves(given: _Options) -> bool:
    if given.prove or given.check:
        return True
    if stray := [option.flag for option in OPTIONS if getattr(given, option.name)]:
        raise InputError(f"{stray[0]} needs {PROVE.flag}.")
    return False


def _settings(given: _Options, cwd: Path, subject: Sequence[str] | None) -> SandboxSettings:
    return settings_for(
        cwd,
        subject,
        files=given.file,
        reads=given.sandbox_read,
        variables=given.sandbox_env,
        seconds=given.proof_timeout,
    )


def settings_for(
    cwd: Path,
    subject: Sequence[str] | None = None,
    *,
    files: Sequence[str] = (),
    reads: Sequence[str] = (),
    variables: Sequence[str] = (),
    seconds: float | None = None,
) -> SandboxSettings:
    """With no `subject`, the project is the repository. It raises NoSandbox where the sandbox does not work."""
    config, cwd = load_config().sandbox, cwd.resolve()
    root, in_git = (Repository(cwd).root, True) if subject is None else _project(cwd, subject)
    paths = [*map(_configured, config.read), *(_absolute(name, cwd) for name in reads)]
    for path in paths:
        check_read(path, root)
    names = [*config.env, *variables]
    for name in names:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name == "HOME":
            shown = name.partition("=")[0] + ("=..." if "=" in name else "")
            raise InputError(f"--sandbox-env takes the name of a variable other than HOME, not {shown!r}.")
    in_own_loop(working_backend())
    search_path = user_search_path(cwd)
    return SandboxSettings(
        root=root,
        cwd=cwd,
        named=None if in_git else (*(subject or ()), *files),
        reads=tuple(dict.fromkeys(paths)),
        environments=active_environments(search_path),
        search_path=search_path,
        locations=user_locations(),
        variables=tuple(dict.fromkeys(names)),
        limits=Limits(
            seconds=seconds or config.timeout or Limits().seconds,
            memory_mb=config.memory_mb,
            disk_mb=config.disk_mb,
            processes=config.processes,
        ),
        check_seconds=seconds or config.timeout or CHECK_SECONDS,
    )


def let_in_here(cwd: Path) -> list[str]:
    """What the sandbox lets in for the repository that holds `cwd`, or outside one for no project; else why not."""
    from disputatio.core.sandbox.project import let_in

    top = places.repository_root(cwd)
    try:
        if top and not Path.home().resolve().is_relative_to(top):
            return let_in(settings_for(cwd))
        with tempfile.TemporaryDirectory() as empty:
            return let_in(settings_for(Path(empty), ["."]))
    except InputError as error:
        return [str(error)]


def _absolute(name: str, cwd: Path) -> Path:
    return Path(os.path.normpath(cwd / os.path.expanduser(name)))  # noqa: PTH111 - Path's raises on "~draft"


def _configured(name: str) -> Path:
    if not name.startswith(("/", "~/")):  # or each repository would decide what it means
        raise InputError(f"{config_path()}: sandbox.read takes absolute paths, not {name!r}.")
    return _absolute(name, Path("/"))


def _project(cwd: Path, subject: Sequence[str]) -> tuple[Path, bool]:
    """Its root, and whether git knows the subject."""
    named = [_absolute(name, cwd) for name in subject] or [cwd]
    starts = [path if path.exists() else Path(re.split(r"[^/]*[*?\[]", str(path))[0]) for path in named]
    folders = [path.resolve() if path.is_dir() else path.parent.resolve() for path in starts]
    common = Path(os.path.commonpath(folders))
    top, home = places.repository_root(common), Path.home().resolve()
    # A repository of settings at the top of the home folder must not bring all of it in.
    if top and not home.is_relative_to(top) and not _any_ignored(top, starts):
        return top, True
    if any(path.is_dir() and home.is_relative_to(path.resolve()) for path in starts):
        raise InputError("--prove would copy your whole home folder. Run it in a project, or name a project's files.")
    root = cwd if common.is_relative_to(cwd) and cwd != cwd.parent else common
    if root == root.parent:
        raise InputError("--prove needs a subject that lies in one project. Name files of one folder or repository.")
    return root, False


def _any_ignored(top: Path, paths: Sequence[Path]) -> bool:
    """What is named is the subject even if git ignores it, and git's list of files would leave it out."""
    repository = Repository(top)
    try:
        inside = [repository.from_root(str(path.resolve())) for path in paths]
        return not all(
            repository.git("ls-files", "-co", "--exclude-standard", "--", path) for path in inside if path != "."
        )
    except GitError:
        return True
