"""The HTTP client under every adapter: its certificates and proxy, which headers may leave, and how much may come."""

import os
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from disputatio.core.parties.protocol import ROLE_HEADER
from disputatio.core.parties.provider import is_loopback

_CONNECT_SECONDS = 20
_PLAIN = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent", ROLE_HEADER.lower()}
_MADE_BY_AN_SDK = ("authorization", "x-api-key", "x-amz-security-token")
# A router forgets a connection that is silent for minutes, as it is while a model reasons. macOS has the second name.
_KEEPALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPALIVE": 60, "TCP_KEEPINTVL": 60, "TCP_KEEPCNT": 5}

# Is told the size of each piece of this task's response, and ends the response by raising.
count_bytes: ContextVar[Callable[[int], None]] = ContextVar("count_bytes")


class Transport:
    """`headers` go to `url` alone. With `only_these`, nothing that an SDK adds from its own variables goes there."""

    def __init__(self, url: str, headers: Mapping[str, str], *, only_these: bool, use_proxy: bool) -> None:
        import httpx2

        self._home = httpx2.URL(url)
        self._headers = headers
        self._only_these = only_these
        self.credentials: set[str] = set()  # as they were sent, so that an error which quotes one can be scrubbed
        needs_tls = self._home.scheme == "https" or not is_loopback(url)
        trusted = (os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        self.options: dict[str, Any] = {
            "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            "verify": _certificates(trusted) if needs_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            "trust_env": use_proxy,
            "follow_redirects": True,
            "event_hooks": {"request": [self._set_headers, _keep_alive], "response": [_count]},
        }

    async def _set_headers(self, request: Any) -> None:
        at_home = self._is_home(request.url)
        if self._only_these or not at_home:
            for name in set(request.headers) - _PLAIN:
                del request.headers[name]
        if at_home:
            request.headers.update(self._headers)
        self.credentials.update(request.headers.get(name, "").removeprefix("Bearer ") for name in _MADE_BY_AN_SDK)

    def _is_home(self, url: Any) -> bool:
        """A redirect may lead anywhere. Only the step up to HTTPS stays with the same server."""
        home = self._home
        schemes = (home.scheme, "https") if home.port is None else (home.scheme,)
        return url.host == home.host and url.port == home.port and url.scheme in schemes


async def _keep_alive(request: Any) -> None:
    """As a trace, because a transport with socket options of its own would ignore the proxy variables."""

    async def trace(event: str, info: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            connection = info["return_value"].get_extra_info("socket")
            with suppress(OSError):  # it has closed already, which the request will find
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for name in _KEEPALIVE.keys() & vars(socket).keys():
                    connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEPALIVE[name])

    request.extensions["trace"] = trace


async def _count(response: Any) -> None:
    """The SDKs gather a line or an error's body however long it is. They read it all through this method, unzipped."""
    pieces, count = response.aiter_bytes, count_bytes.get()

    async def counted(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
        async for piece in pieces(*arguments, **options):
            count(len(piece))
            yield piece

    response.aiter_bytes = counted


@cache
def _certificates(_: tuple[str | None, str | None]) -> ssl.SSLContext:
    """Reading them takes longer than all the rest of a client's set-up, so it is done once for each setting."""
    import httpx2

    return httpx2.create_ssl_context()
