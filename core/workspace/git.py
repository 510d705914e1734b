"""What a review needs from git. Paths are relative to the current folder, and no user setting changes a result."""

import hashlib
import os
import posixpath
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from disputatio.core.errors import InputError
from disputatio.core.workspace.names import escaped, git_quoted, in_scope, relative, unescaped

FILE_MODE, EXECUTABLE_MODE, LINK_MODE, SUBMODULE_MODE = "100644", "100755", "120000", "160000"

_SETTINGS = (
    *("core.quotePath=false", "core.fsmonitor=false", "core.untrackedCache=false"),
    *("core.trustctime=true", "core.checkStat=default", "core.safecrlf=false", "core.splitIndex=false"),
    f"core.hooksPath={os.devnull}",  # writing even a scratch index would start a hook
)
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",  # a commit's name must stand for its own content
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_DIFF_OPTS": "",
}
_OUTER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitError(InputError):
    """A git command failed."""


class Entry(NamedTuple):
    mode: str
    id: str  # of its object; for a submodule, of its commit


class Repository:
    """The repository that holds `cwd`; an InputError when there is none.

    In a hook, git's variables name the repository and its index. `alone` drops them, for one nested in that."""

    def __init__(self, cwd: Path, *, alone: bool = False) -> None:
        self.cwd = self.root = cwd.resolve()
        self._environment = {name: value for name, value in os.environ.items() if not (alone and name in _OUTER)}
        try:
            self.root = Path(os.fsdecode(self.git("rev-parse", "--show-toplevel").removesuffix(b"\n"))).resolve()
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise InputError(f"{cwd} is not in a git repository. Run the command inside one.") from error
        self._here = escaped(relative(self.cwd, self.root))
        self._trees: dict[str, dict[str, Entry]] = {}

    def commit(self, revision: str) -> str | None:
        """The full name of a commit, or None when this clone does not have it."""
        try:
            found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None
        return found.decode().strip() if found.strip().isalnum() else None

    def head(self) -> str:
        if commit := self.commit("HEAD"):
            return commit
        raise InputError("This repository has no commit yet. Commit the files first.")

    def branch(self) -> str:
        """The one that is checked out, if any."""
        return self.git("branch", "--show-current").decode(errors="replace").strip()

    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def is_set(self, setting: str, *, default: bool) -> bool:
        return self.git("config", "--type=bool", f"--default={default}", "--get", setting).strip() == b"true"

    @cached_property
    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin").decode().strip()

    def dirty(self, scope: Sequence[str] = ()) -> list[str]:
        """Files in or under `scope` (by default, anywhere) that are changed, staged, or new and not ignored."""
        status = self.git("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=none")
        inside = self.within(scope)
        return sorted({self.shown(path) for entry in fields(status) if inside(path := entry[3:])})

    def tree(self, commit: str) -> dict[str, Entry]:
        """Every file of a commit, by its path from the root."""
        if commit not in self._trees or commit == "HEAD":
            entries = {}
            for entry in self.git("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
                facts, path = entry.split(b"\t", 1)
                mode, _, name = facts.decode().split()
                entries[name_of(path)] = Entry(mode, name)
            self._trees[commit] = entries
        return self._trees[commit]

    def differing(self, tree: Mapping[str, Entry]) -> set[str]:
        """The files of a stored version whose working file may be another."""
        staged = set(fields(self.git("ls-files", "-z", "-v", "--stage").replace(b" 0\t", b" 0 ")))
        touched = set(fields(self.git("diff-files", "-z", "--name-only", "--ignore-submodules=all")))
        return touched | {path for path, (mode, id) in tree.items() if f"H {mode} {id} 0 {path}" not in staged}

    def merge_base(self, first: str, second: str) -> str | None:
        """The commit at which the two parted, if this clone has one."""
        try:
            return self.git("merge-base", "--end-of-options", first, second).decode().strip()
        except GitError:
            return None

    def lines(self, *arguments: str) -> list[str]:
        return self.git(*arguments).decode(errors="replace").split("\n")[:-1]

    def blobs(self, names: Sequence[str]) -> Iterator[Iterator[bytes]]:
        """The content of each object in turn, in chunks, from one process. What is not taken is passed over."""
        if not names:
            return
        with self.stream("cat-file", "--batch", given="".join(f"{name}\n" for name in names).encode()) as output:
            for name in names:
                size = output.readline().split()[-1:]
                if not size or not size[0].isdigit():
                    raise GitError(f"This clone lacks the object {name}. Fetch the repository in full.")
                chunks = _chunks(output, int(size[0]))
                yield chunks
                for _ in chunks:
                    pass
                output.read(1)

    def digests(self, entries: Mapping[str, Entry]) -> dict[str, str]:
        """SHA-256 of each. A link counts as the path that it holds, and a submodule as the name of its commit."""
        names = list(dict.fromkeys(entry.id for entry in entries.values() if entry.mode != SUBMODULE_MODE))
        digests = dict(zip(names, map(sha256_of, self.blobs(names)), strict=True))
        return {path: digests.get(entry.id) or sha256_of([entry.id.encode()]) for path, entry in entries.items()}

    def hashes(self, commit: str, paths: Sequence[str] | None = None) -> dict[str, str]:
        """SHA-256 of each file as committed (by default, all), leaving out paths that the commit lacks."""
        tree = {self.shown(path): entry for path, entry in self.tree(commit).items()}
        return self.digests({path: tree[path] for path in (tree if paths is None else paths) if path in tree})

    def as_stored(self, paths_from_root: Sequence[str]) -> dict[str, str]:
        """The objects that `git add` would make of these files, after line ends and filters. None is written."""
        if not paths_from_root:
            return {}
        given = "".join(f"{git_quoted(path)}\n" for path in paths_from_root).encode()
        with self.stream("hash-object", "--stdin-paths", given=given) as output:
            names = output.read().decode().split()
        return dict(zip(paths_from_root, names, strict=True))

    def with_conversions(self, paths_from_root: Sequence[str]) -> list[str]:
        """Those that git checks out through a filter or in another encoding."""
        said = self.attributes(paths_from_root, ("filter", "working-tree-encoding", "ident"))
        return list(dict.fromkeys(path for path, _ in said))

    def attributes(
        self, paths_from_root: Sequence[str], names: Sequence[str], stored: Mapping[str, Entry] | None = None
    ) -> list[tuple[str, str]]:
        """Each path with each value that it has. `stored` gives `.gitattributes` files in place of the working ones."""
        if not paths_from_root:
            return []
        with tempfile.TemporaryDirectory(prefix="disputatio-") as folder:
            environment = self._environment | ({} if stored is None else {"GIT_INDEX_FILE": f"{folder}/index"})

            def git(*arguments: str, lines: Iterable[str]) -> list[str]:
                given = b"".join(unescaped(line).encode(errors="surrogateescape") + b"\0" for line in lines)
                with git_output(arguments, self.root, environment, given=given) as output:
                    return fields(output.read())

            if stored:
                git("update-index", "-z", "--index-info", lines=(f"{e.mode} {e.id}\t{p}" for p, e in stored.items()))
            source = () if stored is None else ("--cached",)
            said = git("check-attr", *source, "-z", "--stdin", *names, lines=paths_from_root)
        pairs = zip(said[::3], said[2::3], strict=True)
        return [(path, value) for path, value in pairs if value not in ("unspecified", "unset")]

    def shown(self, path_from_root: str) -> str:
        if self._here == ".":
            return path_from_root
        if path_from_root.startswith(f"{self._here}/"):
            return path_from_root[len(self._here) + 1 :]
        return posixpath.relpath(f"/{path_from_root}", f"/{self._here}")

    def from_root(self, path: str) -> str:
        """The way that git names a path. The last part is not resolved, as a link is a file of its own."""
        full = Path(os.path.normpath(self.cwd / unescaped(path)))
        inside = relative(full if full.is_relative_to(self.root) else full.resolve(), self.root)
        if inside.split("/")[0] == "..":
            raise InputError(f"{path} is outside the repository {self.root}.")
        return escaped(inside)

    def on_disk(self, path_from_root: str) -> Path:
        return self.root / unescaped(path_from_root)

    def has(self, path_from_root: str) -> bool:
        return os.path.lexists(self.on_disk(path_from_root))

    def within(self, scope: Sequence[str]) -> Callable[[str], bool]:
        """A test of whether a path from the root is in `scope`: files, folders and globs."""
        return in_scope([self.from_root(path) for path in scope], self.has)

    def git(self, *arguments: str) -> bytes:
        with self.stream(*arguments) as output:
            return output.read()

    def stream(self, *arguments: str, given: bytes = b"") -> AbstractContextManager[IO[bytes]]:
        return git_output(arguments, self.root, self._environment, given=given)


@contextmanager
def git_output(
    arguments: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    *,
    given: bytes = b"",
    passes: Sequence[int] = (0,),
) -> Iterator[IO[bytes]]:
    """A command's output. If the reader stops before the end, so does the command."""
    command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments]
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.write(given)
        source.seek(0)
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**environment, **_ENVIRONMENT},
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot run git ({error}). Check that it is installed and on the PATH.") from error
        with process:
            assert process.stdout is not None
            yield process.stdout
            if process.stdout.read(1):
                process.kill()
            elif process.wait() not in passes:
                errors.seek(0)
                raise GitError(f"git {arguments[0]} failed: {errors.read(2000).decode(errors='replace').strip()}")


def _chunks(source: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := source.read(min(size, 2**20))):
            raise GitError("git stopped in the middle of an object. Check the repository with `git fsck`.")
        size -= len(chunk)
        yield chunk


def sha256_of(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def name_of(path: bytes) -> str:
    return escaped(path.decode(errors="surrogateescape"))


def fields(output: bytes) -> list[str]:
    """The names in NUL-separated output."""
    if not re.search(rb"[^\0 -\[\]-~]", output):  # nothing to escape, as in nearly every long list
        return output.decode().split("\0")[:-1]
    return [name_of(part) for part in output.split(b"\0")[:-1]]
