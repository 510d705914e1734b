"""Any Chat Completions server."""

import re

from disputatio.core.errors import InputError
from disputatio.core.parties.apis.chat import ChatProvider
from disputatio.core.parties.price_list import Listing, listing
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.parties.provider import checked_url, is_loopback
from disputatio.core.parties.schemas import Dialect


class Chat(ChatProvider):
    kind = "chat"
    form = "chat:MODEL@URL"
    title = "Another server"
    about = "vLLM, llama.cpp, LM Studio, or any other that speaks Chat Completions. It never gets a vendor's key."
    key_variables = ("DISPUTATIO_CHAT_KEY",)
    key_is_optional = True
    grammar = Dialect.BOUNDED

    def split(self, written: str) -> tuple[str, str | None]:
        # A model's name may hold an @ too, so the address starts where a scheme does.
        parts = re.fullmatch(r"(.*?)@(\w+://.*)", written)
        return (parts[1], parts[2]) if parts else (written, None)

    def address(self, written: str | None) -> str:
        if written is None:
            raise InputError(
                "A chat party needs an address: chat:MODEL@URL, as in chat:qwen3@http://localhost:8000/v1."
            )
        return checked_url(written)

    def dialect(self, spec: PartySpec) -> Dialect:
        """A hosted service may refuse the bounds that steer the small models of this machine."""
        return super().dialect(spec) if is_loopback(spec.url) else Dialect.STRICT

    def listing(self, spec: PartySpec) -> Listing | None:
        return None if is_loopback(spec.url) else listing(spec.model, url=spec.url)
