"""GitHub's REST API. No request, and so no token, goes anywhere but to GITHUB_API_URL."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import httpx2
from pydantic import ValidationError

from disputatio.core.base.plain import counted, one_line
from disputatio.core.base.stored import Stored
from disputatio.core.errors import InputError
from disputatio.core.parties.provider import is_loopback

Shape = TypeVar("Shape", bound=Stored)

LOGIN_VARIABLE = "DISPUTATIO_GITHUB_LOGIN"
BACKOFF = 1.0  # seconds, after a server's error
_TRIES, _LONGEST_WAIT, _MOST_PAGES = 3, 120, 100
_CURES = {
    401: "Set GH_TOKEN to a valid token, or run `gh auth login`.",
    403: "To post, the token needs `pull-requests: write`, which a job for a fork's pull request does not get.",
    404: "Check the number and the repository. A private one needs GH_TOKEN, or `gh auth login`.",
}


class GitHubError(InputError):
    """A request failed. `status` is 0 where GitHub gave no verdict on it, as at a rate limit."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class User(Stored):
    login: str


class GitHub:
    def __init__(self) -> None:
        address = os.environ.get("GITHUB_API_URL") or "https://api.github.com"
        try:
            self._home = httpx2.URL(address)
            is_local = is_loopback(address)
        except (httpx2.InvalidURL, ValueError):
            raise InputError("GITHUB_API_URL is not an address.") from None
        if self._home.scheme != "https" and not is_local:
            raise InputError("GITHUB_API_URL must begin with https://, since the token goes there.")
        self.site = self._home.netloc.decode().removeprefix("api.")
        # An address on this machine can only stand for a site that is elsewhere.
        server = os.environ.get("GITHUB_SERVER_URL") or ("https://github.com" if is_local else "")
        self.sites = {self.site, urlsplit(server).netloc.lower()} - {""}
        self._http = httpx2.Client(
            base_url=address,
            headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
            timeout=60,
            follow_redirects=True,
            trust_env=not is_local,
            event_hooks={"request": [self._sign]},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @cached_property
    def token(self) -> str:
        token = os.environ.get("GH_TOKEN", "").strip() or os.environ.get("GITHUB_TOKEN", "").strip()
        with suppress(OSError, subprocess.SubprocessError):
            command = ["gh", "auth", "token", "--hostname", self.site]
            token = (
                token or subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout.strip()
            )
        if not (token.isascii() and token.isprintable()):
            raise InputError("The GitHub token has a character that no token has. Set GH_TOKEN again.")
        return token

    @cached_property
    def login(self) -> str:
        """The token's account. GitHub does not tell that to a workflow or an app."""
        try:
            return self.call(User, "GET", "user").login if self.token else ""
        except GitHubError as error:
            if error.status != 403:
                raise
            return os.environ.get(LOGIN_VARIABLE) or "github-actions[bot]"

    def call(self, shape: type[Shape], method: str, path: str, body: dict[str, Any] | None = None) -> Shape:
        return _read(shape, _json(self._send(method, path, body)))

    def listed(self, shape: type[Shape], path: str) -> Iterator[Shape]:
        page = f"{path}?per_page=100"
        for _ in range(_MOST_PAGES):
            response = self._send("GET", page)
            items = _json(response)
            yield from (_read(shape, item) for item in (items if isinstance(items, list) else [None]))
            if not (page := response.links.get("next", {}).get("url", "")):
                return
        raise GitHubError(f"GitHub's list {path} has over {_MOST_PAGES} pages, which is the limit.")

    def _sign(self, request: httpx2.Request) -> None:
        """It sees every request, also one that a redirect or the link to a next page led to."""
        if (request.url.scheme, request.url.netloc) != (self._home.scheme, self._home.netloc):
            raise GitHubError(f"GitHub's answer leads to {request.url.netloc.decode()}, which is not GITHUB_API_URL.")
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"

    def _send(self, method: str, path: str, body: dict[str, Any] | None = None) -> httpx2.Response:
        for tries in count(1):
            try:
                response = self._http.request(method, path, json=body)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                raise GitHubError(f"Cannot reach GitHub at {self._home.host}: {self._safe(str(error))}.") from None
            if response.is_success:
                break
            status, wait = response.status_code, _rate_limit(response)
            if wait is not None and (wait > _LONGEST_WAIT or tries == _TRIES):
                raise GitHubError(f"GitHub's rate limit is reached. Try again in {counted(wait // 60 + 1, 'minute')}.")
            # A POST that ends in a server's error may have been carried out, and a second one would be a duplicate.
            if wait is None and (status < 500 or method == "POST" or tries == _TRIES):
                said = f"GitHub answered {status} to {method} {response.url.path}: {self._safe(_reason(response))}."
                raise GitHubError(f"{said} {_CURES.get(status, '')}".strip(), status)
            time.sleep(BACKOFF * tries if wait is None else wait)
        return response

    def _safe(self, text: str) -> str:
        return one_line(text.replace(self.token, "[token]") if self.token else text, 300).rstrip(".")


def _rate_limit(response: httpx2.Response) -> int | None:
    """The seconds to wait, if this answer is a rate limit."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - int(time.time()), 0)
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None


def _json(response: httpx2.Response) -> object:
    try:
        return response.json()
    except ValueError:
        return None


def _reason(response: httpx2.Response) -> str:
    said = _json(response)
    parts = [str(said[key]) for key in ("message", "errors") if key in said] if isinstance(said, dict) else []
    return " ".join(parts) or response.reason_phrase


def _read(shape: type[Shape], data: object) -> Shape:
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise GitHubError("The answer is not one that GitHub's API gives. Check GITHUB_API_URL.") from None
