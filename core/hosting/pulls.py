"""Which pull request is meant, and its commits."""

import os
import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import Field

from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.errors import InputError
from disputatio.core.hosting.client import GitHub
from disputatio.core.workspace.branches import Range, resolve_range
from disputatio.core.workspace.git import GitError, Repository
from disputatio.core.workspace.secrets import masked

_NAME = r"(?P<name>[A-Za-z0-9][\w-]*/(?!\.\.?(?:/|$))[\w.-]+?)"
_NUMBER = r"(?P<number>[1-9][0-9]{0,9})"
_KEY = re.compile(rf"pull request {_NAME}#{_NUMBER}", re.ASCII)
_URL = re.compile(rf"https?://(?:www\.)?(?P<site>[^/]+)/{_NAME}/pull/{_NUMBER}(?:[/?#].*)?", re.ASCII)
_REMOTE = re.compile(
    rf"(?:\w+://)?(?:[^/]*@)?(?:ssh\.|www\.)?(?P<host>[^/:]+)(?::\d+)?[:/]{_NAME}(?:\.git)?/?", re.ASCII
)
_MOST_DESCRIPTION = 8_000


class Address(NamedTuple):
    repository: str  # as owner/name
    number: int

    def __str__(self) -> str:
        """It stands for the branch in the runs of this pull request. No branch has a space in its name."""
        return f"pull request {self.repository}#{self.number}"

    def path(self, kind: str) -> str:
        return f"repos/{self.repository}/{kind}/{self.number}"


class _End(Stored):
    sha: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
    ref: str = ""


class Pull(Stored):
    title: str
    body: str | None = None
    head: _End
    base: _End

    def claims(self, *, mask: bool) -> str:
        text = f"The pull request's title and description:\n{self.title}\n\n{self.body or ''}".replace("\r\n", "\n")
        text = masked(text.strip()) if mask else text.strip()
        return text if len(text) <= _MOST_DESCRIPTION else f"{text[:_MOST_DESCRIPTION]} [cut]"


def address_in(branch: str) -> Address | None:
    """The pull request that a run belongs to."""
    found = _KEY.fullmatch(branch)
    return Address(found["name"], int(found["number"])) if found else None


def address_of(given: str, github: GitHub, repository: Repository) -> Address:
    if found := _URL.fullmatch(given.strip()):
        if found["site"].lower() not in github.sites:
            raise InputError(
                f"That pull request is on {found['site']}, and GITHUB_API_URL is for {github.site}. "
                "For GitHub Enterprise, set it to that server's API."
            )
        return Address(found["name"].lower(), int(found["number"]))
    if not (found := re.fullmatch(f"#?{_NUMBER}", given.strip())):
        raise InputError(f"--pr takes a pull request's number or its URL, not {one_line(given, 100)!r}.")
    name = os.environ.get("GITHUB_REPOSITORY") or next((name for _, name in _remotes(github, repository)), "")
    if not re.fullmatch(_NAME, name, re.ASCII):
        raise InputError(
            f"No repository on {github.site} is known here. Give the URL, or set GITHUB_REPOSITORY to OWNER/NAME."
        )
    return Address(name.lower(), int(found["number"]))


def _remotes(github: GitHub, repository: Repository) -> Iterator[tuple[str, str]]:
    """Those on GitHub, each with its repository. In a fork's clone the pull requests are upstream's."""
    hosts = {site.partition(":")[0] for site in github.sites}
    for remote in sorted(repository.lines("remote"), key=lambda name: (name != "upstream", name != "origin")):
        as_typed = repository.lines("config", "--default=", "--get", f"remote.{remote}.url")
        for url in (*as_typed, *repository.lines("remote", "get-url", "--", remote)):
            if (found := _REMOTE.fullmatch(url)) and found["host"].lower() in hosts:
                yield remote, found["name"].lower()


def fetched(address: Address, pull: Pull, github: GitHub, repository: Repository) -> Range:
    """The pull request's range. Git fetches what the clone lacks, with its own login, and moves no ref."""
    if lacking := [end.sha for end in (pull.base, pull.head) if not repository.commit(end.sha)]:
        remote = next((remote for remote, name in _remotes(github, repository) if name == address.repository), "origin")
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        try:
            repository.git("fetch", *quietly, "--", remote, *lacking)
        except GitError as error:
            raise InputError(
                f"The commits of {address} could not be fetched from {remote}. Run this in a clone of "
                f"{address.repository} in which `git fetch` needs no password. {one_line(masked(str(error)), 300)}"
            ) from None
    span = resolve_range(repository, f"{pull.base.sha}...{pull.head.sha}")
    sentence = f"Reviewing {address} at {pull.head.sha[:12]}: {one_line(masked(pull.title), 200)}"
    return Range(span.text, span.base, span.head, one_line(pull.base.ref) or "its base", sentence, str(address))
