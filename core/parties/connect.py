"""The adapter for each kind of party."""

from disputatio.core.parties.chat import ChatParty
from disputatio.core.parties.codex.party import CodexParty
from disputatio.core.parties.local.party import LocalParty
from disputatio.core.parties.messages import MessagesParty
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.responses import ResponsesParty


def connect(spec: PartySpec) -> Party:
    """Does no I/O and imports no SDK: that is left to `prepare`."""
    match spec.kind:
        case "anthropic":
            return MessagesParty(spec)
        case "openai":
            return ResponsesParty(spec)
        case "local":
            return LocalParty(spec)
        case "codex":
            return CodexParty(spec)
        case "chat" | "ollama":
            return ChatParty(spec)
