"""The HTTP client under every adapter: its certificates, its proxy, and which headers may leave."""

import os
import ssl
from collections.abc import Mapping
from functools import cache
from typing import Any

from disputatio.core.parties.protocol import ROLE_HEADER
from disputatio.core.parties.provider import is_loopback

_CONNECT_SECONDS = 20
_PLAIN = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent", ROLE_HEADER.lower()}
_MADE_BY_AN_SDK = ("authorization", "x-api-key", "x-amz-security-token")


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
            "event_hooks": {"request": [self._set_headers]},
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


@cache
def _certificates(_: tuple[str | None, str | None]) -> ssl.SSLContext:
    """Reading them takes longer than all the rest of a client's set-up, so it is done once for each setting."""
    import httpx2

    return httpx2.create_ssl_context()
