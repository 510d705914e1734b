"""Why a command failed, where the cause may be the sandbox and not the code."""

# ruff: noqa: PTH112, PTH207 - Path raises where we may not enter, and its globs take no `..`
import glob
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.sandbox.copies import DEPENDENCY_FOLDERS, Reason
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.workspace.names import relative
from disputatio.core.workspace.withholding import holds_secrets

_INSTALL = "Install the project's dependencies as its README says, since the sandbox has no network."
_LET_IN = "--sandbox-read, or `read` under [sandbox] in your config"

# What tools print when they lack something, and the cure. The first that fits is taken.
_CAUSES = (
    (
        r"(EROFS|Read-only file system|ENOENT.*mkdir).*(node_modules|venv)|(node_modules|venv).*Read-only file system",
        "Dependency folders take writes with bubblewrap 0.11 or later, which conda-forge has.",
    ),
    (r"EROFS|Read-only file system", "Have it write inside the project, or to /tmp."),
    (r"[Mm]issing script|ERR_PNPM_NO_SCRIPT|No rule to make target", "Name a command that the project has."),
    (
        r"could not choose a version|toolchain '.*' is not installed|toolchain not available|No interpreter found",
        "Install the version of the toolchain that the project asks for.",
    ),
    (
        r"Failed to spawn|[Cc]ommand not found|^\S*sh: .*: not found|env: .*No such file",
        f"Install it, or the project's dependencies. If your shell finds it, let its folder in with {_LET_IN}.",
    ),
    (
        r"No module named|Cannot find (module|package) ['\"][^./]|no matching package named|--offline was specified"
        r"|you're using offline mode|disabled by GOPROXY=off|ENOTCACHED|Network access disabled|NO_OFFLINE",
        _INSTALL,
    ),
    (
        r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|failure in name resolution|Could not resolve host|Network is unreachable",
        "The sandbox has no network. Name a command that runs the tests offline.",
    ),
    (r"not a git repository", "The sandbox's copy has no `.git`. Name a command that does not need git."),
    (
        r"unrecognized arguments|ERROR: file or directory not found|^no tests ran|No test( file)?s found",
        "Mend the command.",
    ),
)
_BOUNDS = {
    "timed out": "Name a quicker command, or raise --proof-timeout or `timeout` under [sandbox] in your config.",
    "of memory": "Raise `memory_mb` under [sandbox] in your config.",
    "of files": "Raise `disk_mb` under [sandbox] in your config.",
    "processes and threads": "Raise `processes` under [sandbox] in your config.",
    "printed more": "Name a command that prints less.",
    "(exit 126)": "Make that file executable, or name its interpreter in the command.",
}
_ERROR = re.compile(  # and no frame of a stack, line of source, or name of a test that passed
    r"(?!\s*(at |File |throw |raise |except |ok |\d+ *\||[>✔✓▶]))"
    r"(.*?\b(\w*Error|\w*Exception|error|ERROR|fatal|panic|FAIL)( ?\[\w+\]| TS\d+)?:|\s*FAIL(ED)? )"
)
_MISSING = re.compile(
    r"No module named|cannot import name|No such file|ENOENT|not found|not exist|missing"
    r"|(cannot|can't|could ?n[o']t|failed to|unable to) (find|open|read|load|resolve|stat|access)",
    re.IGNORECASE,
)
_CACHES = {*DEPENDENCY_FOLDERS, "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", "target"}
_MODULES = (".py", ".js", ".ts", ".so")
_WHY: dict[Reason, str] = {
    "secret": "it may hold secrets",
    "ignored": "git ignores it",
    "submodule": "it is a submodule that is not checked out at that commit",
}


class Withheld(Stored):
    """A file or folder that the copy lacks, and that a failed command seems to have missed."""

    path: str  # from the folder in which commands start
    reason: Reason
    cure: str

    @property
    def text(self) -> str:
        return f"The sandbox's copy lacks {one_line(self.path)}, since {_WHY[self.reason]}. {self.cure}"


def first_error(output: str) -> str:
    """The line that best says what went wrong: a known cause, else the first error, else the last line."""
    lines = [line[:1000] for line in output.splitlines() if line.strip()]
    known = (line for pattern, _ in _CAUSES for line in filter(re.compile(pattern).search, lines))
    return one_line(next(known, "") or next(filter(_ERROR.match, lines), "") or "".join(lines[-1:]), 300)


def cure_for(error: str, problem: str) -> str:
    """What to do about an execution that did not get as far as the tests. Empty if the cause may be in the code."""
    cures = [cure for words, cure in _BOUNDS.items() if words in problem]
    cures += [cure for pattern, cure in _CAUSES if re.search(pattern, error)]
    return next(iter(cures), f"Mend the command, or give it what it needs with {_LET_IN}." if problem else "")


def withheld(output: str, uses: str, absent: Mapping[str, Reason], settings: SandboxSettings) -> Iterator[Withheld]:
    """Those of the `absent` paths that the output misses. `uses` is other text that shows what the command reads."""
    complaints = "\n".join(line[:1000] for line in output.splitlines() if _MISSING.search(line))
    words = {word.rstrip(".") for word in re.findall(r"[\w@./-]+", complaints)}
    names = {posixpath.basename(word) for word in words}
    quoted = re.findall(r"""["'`]([\w@./-]+)["'`]""", complaints)
    modules = {posixpath.basename(word).rpartition(".")[2] for word in quoted if not word.endswith(_MODULES)}
    paths = {f"/{word}/" for word in words if "/" in word}
    reads = [read for read in settings.reads if read.is_relative_to(settings.root)]

    def is_missed(file: Path, reason: Reason) -> bool:
        name = file.name
        if reason == "secret" and "." in name:  # a library that cannot open a key seldom says which
            return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", f"{output} {uses}"))
        inside = [path.partition(f"/{name}/")[2].rstrip("/") for path in paths if f"/{name}/" in path]
        if reason == "submodule":
            return name in modules or bool(inside)
        if os.path.isdir(file):
            return name in modules or any(glob.glob(f"{glob.escape(f'{file}/{part}')}*") for part in inside)
        return name in names or (name.partition(".")[0] in modules and name.endswith(_MODULES))

    for path, reason in absent.items():
        file = settings.root / path
        is_there = any(file.is_relative_to(read) or read.is_relative_to(file) for read in reads)
        if not is_there and _CACHES.isdisjoint(path.split("/")) and is_missed(file, reason):
            shown, why = relative(file, settings.cwd), "secret" if holds_secrets(path) else reason
            let_in = f"--sandbox-read {shlex.quote(shown)}, or its full path in `read` under [sandbox] in your config"
            cure = {
                "secret": f"If the models may see it, let it in with {let_in}.",
                "ignored": f"Have the command build it first, or let it in with {let_in}.",
                "submodule": "Run `git submodule update --init --recursive`.",
            }[why]
            yield Withheld(path=shown, reason=why, cure=cure)
