"""Ollama."""

import re

from disputatio.core.parties.apis.fallbacks import NO_SYSTEM, NO_TOOLS, SCHEMA_IN_PROMPT, SYSTEM_REFUSED, TOOLS_REFUSED
from disputatio.core.parties.apis.ollama import DENSE_TEXT, OllamaParty
from disputatio.core.parties.apis.server import HttpProvider
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import checked_url, variable
from disputatio.core.parties.schemas import Dialect

_PORT = 11434


class Ollama(HttpProvider):
    kind = "ollama"
    title = "Ollama"
    about = "Models that you have pulled; `ollama list` names them. OLLAMA_HOST gives an unusual address."
    example = "qwen3"
    efforts = {"minimal": "low", "xhigh": "high", "max": "high"}
    is_free = True
    grammar = Dialect.PINNED
    separates_tools = hides_schema = True
    fallbacks = {
        DENSE_TEXT: r"exceeds the (available )?context",
        NO_TOOLS: TOOLS_REFUSED,
        NO_SYSTEM: SYSTEM_REFUSED,
        SCHEMA_IN_PROMPT: r"invalid (format|JSON schema)|grammar|required for format",
    }
    cures = {
        r"model .* not found": "Run: ollama pull {model}",
        r"does not fit": "Choose a model with a longer context length (see ollama show), or give it less.",
    }
    cure_for_a_cut = (
        "Update Ollama, and choose a model whose context length (see ollama show) holds the prompt; "
        "or raise the party's window in config.toml, which is sent as num_ctx."
    )

    def connect(self, spec: PartySpec) -> Party:
        return OllamaParty(spec, self)

    def address(self, written: str | None) -> str:
        return checked_url(written or _usual_address()).removesuffix("/v1")

    def endpoint(self, spec: PartySpec) -> str:
        return self.address(spec.url)  # the first release stored the Chat Completions address


def _usual_address() -> str:
    host = variable("OLLAMA_HOST").rstrip("/") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:{_PORT}"
    return host.replace("//0.0.0.0", "//127.0.0.1")
