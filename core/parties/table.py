"""The providers by kind: ours, and those of other packages, which are looked for only when a name is not ours."""

from functools import cache

from disputatio.core.errors import InputError
from disputatio.core.parties.protocol import Party, PartySpec
from disputatio.core.parties.provider import Provider
from disputatio.core.parties.providers.anthropic import Anthropic
from disputatio.core.parties.providers.azure import Azure
from disputatio.core.parties.providers.bedrock import Bedrock
from disputatio.core.parties.providers.chat import Chat
from disputatio.core.parties.providers.codex import Codex
from disputatio.core.parties.providers.gemini import Gemini
from disputatio.core.parties.providers.local import Local
from disputatio.core.parties.providers.ollama import Ollama
from disputatio.core.parties.providers.openai import OpenAI
from disputatio.core.parties.providers.openrouter import OpenRouter
from disputatio.core.parties.providers.vertex import Vertex
from disputatio.core.parties.providers.you import You

GROUP = "disputatio.parties"
PROVIDERS: dict[str, Provider] = {
    provider.kind: provider()
    for provider in (
        Anthropic,
        OpenAI,
        Gemini,
        OpenRouter,
        Azure,
        Bedrock,
        Vertex,
        Chat,
        Ollama,
        Local,
        Codex,
        You,
    )
}


class _Uninstalled(Provider):
    """For a stored run whose provider's package is gone or broken. The run still opens, and can be reseated."""

    def __init__(self, cause: str) -> None:
        self._cause = cause

    def identity(self, spec: PartySpec) -> str:
        return spec.label

    def missing(self, spec: PartySpec) -> str:
        return self._cause

    def connect(self, spec: PartySpec) -> Party:
        raise InputError(f"{spec.label} is unavailable: {self._cause}.")


def find_provider(kind: str) -> Provider | None:
    """Raises InputError if the package that offers it is broken."""
    return PROVIDERS.get(kind) or _from_a_package(kind)


def provider_of(spec: PartySpec) -> Provider:
    try:
        return find_provider(spec.kind) or _Uninstalled(f"no installed package provides the kind {spec.kind!r}")
    except InputError as error:
        return _Uninstalled(str(error).rstrip("."))


def added_kinds() -> list[str]:
    from importlib.metadata import entry_points

    return sorted(entry_points(group=GROUP).names - PROVIDERS.keys())


@cache
def _from_a_package(kind: str) -> Provider | None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=GROUP, name=kind):
        try:
            offered = entry.load()
            provider = offered() if isinstance(offered, type) else offered
        except Exception as error:
            raise InputError(f"The provider {kind!r} ({entry.value}) cannot be loaded: {error!r}.") from None
        if not isinstance(provider, Provider) or getattr(provider, "kind", None) != kind:
            raise InputError(f"The entry point {entry.value} must be a Provider whose kind is {kind!r}.")
        return provider
    return None
