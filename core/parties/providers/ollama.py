"""Ollama."""

import re

from disputatio.core.parties.apis.chat import ChatParty
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import Provider, checked_url, variable

_PORT = 11434


class Ollama(Provider):
    kind = "ollama"
    title = "Ollama"
    about = "Models that you have pulled; `ollama list` names them. OLLAMA_HOST gives an unusual address."
    example = "qwen3"
    variables = ("OLLAMA_HOST",)
    efforts = {"minimal": "low", "xhigh": "high", "max": "high"}
    is_free = True

    def connect(self, spec: PartySpec) -> Party:
        return ChatParty(spec, self)

    def address(self, written: str | None) -> str:
        return checked_url(written or _usual_address()).removesuffix("/v1") + "/v1"


def _usual_address() -> str:
    host = variable("OLLAMA_HOST").rstrip("/") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:{_PORT}"
    return host.replace("//0.0.0.0", "//127.0.0.1")
