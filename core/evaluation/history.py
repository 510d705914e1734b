"""Pairs from a repository's own bug fixes: the fix reversed is the flawed change, and the fix is the sound one."""

import ast
import os
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.evaluation.git_objects import commit_change, copy_objects, create, git, git_bytes
from disputatio.core.evaluation.suite import Case, Commits, Flaw, Made, Place, new_suite, write_cases
from disputatio.core.workspace.git import Repository

ABOUT = (
    "Made from a repository's bug fixes, chosen by their messages and not checked by anyone. This is easier than a "
    "real review: each change is small, the flaw is all that it does, and the lines that it removes are the right "
    "answer. A fix may have faults of its own, and a model may have learnt a public repository."
)
MOST_FILES, MOST_LINES = 3, 20
_STORE = "history.git"

_A_FIX = re.compile(r"\b(fix(es|ed|ing)?|(bug|hot)fix|bugs?|regression|crash(es)?|mend(s|ed)?|repairs?)\b", re.I)
_NO_BUG = re.compile(
    r"\b(typos?|spelling|grammar|wording|docstrings?|lint(er|ing)?|warnings?|typing|type (hints?|annotations?)"
    r"|mypy|pyright|flake8?|pyflakes|pep ?8|ruff|clippy|eslint|revert)\b",
    re.I,
)
_TELLS = re.compile(r"\b(fix(es|ed)?|bugs?|regression|workaround)\b|(#|\bgh-|\bissues?[ /]#?)\d+\b", re.I)
_CODE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|swift|[ch](c|h|pp|xx)?|mm?|cs|fs|rb|php|pl|pm|lua|r|jl|dart"
    r"|exs?|erl|hs|ml|clj|zig|sh|bash|ps1|sql)$",
    re.I,
)
_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e|docs?|examples?|vendor|node_modules)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$|([._-](tests?|spec|min)|[a-z]Tests?)\.\w+$"
)
_COMMENT = re.compile(r"\s*(#(\s|$)|//|/\*|\*(\s|/|$)|--\s|$)")
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class _Unfit(Exception):
    """Why a commit gives no pair."""


@dataclass
class _Hunk:
    broken: tuple[int, int]  # its first line, and how many
    mended: tuple[int, int]
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    def changes_code(self, path: str) -> bool:
        """More than comments and spacing. In Python, indentation is code."""
        parts = r"""(?m)"[^"\n]*"|'[^'\n]*'|\S""" + (r"|^[ \t]+" if path.endswith(".py") else "")
        old, new = (
            re.findall(parts, "\n".join(line for line in lines if not _COMMENT.match(line)))
            for lines in (self.removed, self.added)
        )
        return old != new


def _hunks(store: Path, old: str, new: str) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    for line in git(store, "diff", "--no-ext-diff", "--no-textconv", "--unified=0", old, new).split("\n"):
        if head := _HUNK.match(line):
            numbers = [int(number or 1) for number in head.groups()]
            hunks.append(_Hunk((numbers[0], numbers[1]), (numbers[2], numbers[3])))
        elif hunks and line.startswith(("-", "+")):
            (hunks[-1].added if line[0] == "+" else hunks[-1].removed).append(line[1:])
    return hunks


def _places(path: str, hunk: _Hunk, length: int) -> Iterator[Place]:
    """In the fix reversed: the lines that come back or the gap that is left, and the lines that go."""
    first, count = hunk.broken
    yield Place(path=path, lines=(max(first, 1), first + count - 1 if count else min(first + 1, length)))
    first, count = hunk.mended
    if count:
        yield Place(path=path, lines=(first, first + count - 1), side="base")


def _behaviour(source: bytes) -> str | bytes:
    """Of Python: the code without its layout, docstrings and annotations."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return source
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
    return ast.dump(tree)


def _changed_code(store: Path, commit: str) -> dict[str, tuple[str, str, str]]:
    """Each changed file of the product's code, with its mode and its content before and after."""
    parts = git(store, "diff-tree", "-r", "-z", "--no-renames", f"{commit}^", commit).split("\0")[:-1]
    files = {}
    for facts, path in zip(parts[::2], parts[1::2], strict=True):
        mode, _, old, new, status = facts[1:].split()
        if _CODE.search(path) and not _NOT_THE_PRODUCT.search(path) and old != new:
            if status != "M" or not mode.startswith("100") or not path.isprintable():
                raise _Unfit("adds, moves or removes a file")
            files[path] = mode, old, new
    if len(files) > MOST_FILES:
        raise _Unfit("too large")
    return files


def _pair(store: Path, commit: str, message: str, seen: set[str]) -> Case:
    files = _changed_code(store, commit)
    hunks = [(path, hunk) for path, (_, old, new) in files.items() for hunk in _hunks(store, old, new)]
    lines = [line for _, hunk in hunks for line in (*hunk.removed, *hunk.added)]
    if len(lines) > MOST_LINES:
        raise _Unfit("too large")
    texts = {
        path: [git_bytes(store, "cat-file", "blob", blob) for blob in blobs] for path, (_, *blobs) in files.items()
    }
    inert = [path for path, (old, new) in texts.items() if path.endswith(".py") and _behaviour(old) == _behaviour(new)]
    flawed_hunks = [(path, hunk) for path, hunk in hunks if hunk.changes_code(path) and path not in inert]
    if not flawed_hunks:
        raise _Unfit("changes only tests, comments or other text")
    if any(_TELLS.search(line) for _, hunk in hunks for line in hunk.added):
        raise _Unfit("its own lines say that it is a fix")
    if (change := "\n".join(lines)) in seen:
        raise _Unfit("repeats another")
    seen.add(change)
    lengths = {path: len(old.splitlines()) for path, (old, _) in texts.items()}
    if not all(lengths.values()):
        raise _Unfit("adds, moves or removes a file")
    first, *also = (place for path, hunk in flawed_hunks for place in _places(path, hunk, lengths[path]))

    # Only the code is mended, so that neither twin has the fix's tests or its entry in a changelog.
    index = {"GIT_INDEX_FILE": str(store / "index")}
    git(store, "read-tree", f"{commit}^", env=index)
    entries = "".join(f"{mode} {new}\t{path}\0" for path, (mode, _, new) in files.items())
    git(store, "update-index", "-z", "--index-info", given=os.fsencode(entries), env=index)
    broken, mended = git(store, "rev-parse", f"{commit}^^{{tree}}"), git(store, "write-tree", env=index)

    def kept(name: str, before: str, after: str) -> Commits:
        base, head = commit_change(store, before, after)
        git(store, "update-ref", f"refs/heads/{commit[:12]}-{name}", head)
        return Commits(repository=_STORE, range=f"{base}..{head}")

    flaw = Flaw(path=first.path, lines=first.lines, text=message, also=tuple(also))
    flawed, sound = kept("a", mended, broken), kept("b", broken, mended)
    return Case(id=commit[:12], flawed=flawed, sound=sound, flaw=flaw, source=commit)


def _keep(store: Path, kept: Path) -> None:
    """The branches of `store`, without the rest of the history that it borrows."""
    heads = git(store, "rev-parse", "--branches").split()
    create(kept, like=heads[0], bare=True)
    copy_objects(store, kept, heads)
    branches = git_bytes(store, "for-each-ref", "--format=create %(refname) %(objectname)")
    git(kept, "update-ref", "--stdin", given=branches)


def from_history(cwd: Path, pairs: int, out: Path, grep: str | None = None) -> Made:
    """The newest fixes that fit, up to `pairs`. The repository is only read, and the suite does not depend on it.

    `grep` is a regular expression for the messages of fixes, in place of the usual words.
    """
    try:
        a_fix = _A_FIX if grep is None else re.compile(grep, re.I | re.M)
    except re.error as error:
        raise InputError(f"--grep is not a regular expression: {error}.") from None
    if pairs < 1:
        raise InputError("--from-history must be at least 1.")
    repository = Repository(cwd)
    log = repository.git(
        "log",
        "--no-show-signature",
        "--min-parents=1",
        "--max-parents=1",
        "--format=%H %B",
        "-z",
        repository.head(),
        "--",
    )
    objects = (repository.root / os.fsdecode(repository.git("rev-parse", "--git-path", "objects")).strip()).resolve()
    cases: list[Case] = []
    seen: set[str] = set()
    passed_over: Counter[str] = Counter()
    with new_suite(out) as folder, tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch)
        create(store, like=repository.head(), bare=True)
        (store / "objects/info/alternates").write_bytes(os.fsencode(objects))
        for commit, _, message in (line.partition(" ") for line in log.decode(errors="replace").split("\0")[:-1]):
            subject = message.partition("\n")[0]
            if len(cases) < pairs and a_fix.search(message) and not _NO_BUG.search(subject):
                try:
                    cases.append(_pair(store, commit, subject, seen))
                except _Unfit as why:
                    passed_over[str(why)] += 1
        if not cases:
            reasons = "".join(f" {count}: {why}." for why, count in passed_over.most_common())
            shallow = " This clone is shallow: run `git fetch --unshallow`." if repository.is_shallow() else ""
            raise InputError(
                "No commit here gives a pair. It takes one whose message speaks of a fix or a bug (or fits --grep), "
                f"and which changes at most {MOST_LINES} lines of code in {MOST_FILES} files."
                f"{reasons and ' Passed over:'}{reasons}{shallow}"
            )
        _keep(store, folder / _STORE)
        write_cases(folder, cases, ABOUT)
    return Made(out, len(cases), ABOUT, dict(passed_over))
