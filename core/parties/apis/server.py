"""What a provider behind an HTTP API says about its servers. The adapters act on this, and never on a kind."""

from collections.abc import Mapping
from typing import Any, ClassVar

from disputatio.core.parties.protocol import Fault, PartySpec
from disputatio.core.parties.provider import Provider, bare_name, is_loopback, variable
from disputatio.core.parties.schemas import Dialect

_TINY_MODEL = "smollm2-135m"


class HttpProvider(Provider):
    url_variable: ClassVar[str | None] = None  # read at each start, like the key, and so never stored
    usual_url: ClassVar[str] = ""
    trusts_its_sdk: ClassVar[bool] = False  # to set the key, and headers from the SDK's own variables
    # For each quirk, the words of the refusal. The first that fits is tried.
    fallbacks: ClassVar[Mapping[str, str]] = {}
    # llama.cpp reports what a chat template refuses as its own failure, and a router what its provider refuses.
    refusal_statuses: ClassVar[tuple[int, ...]] = (500, 501, 502)  # besides those of a rejected request
    chance_stops: ClassVar[tuple[str, ...]] = ()  # the stop reasons after which the same request may succeed
    cures: ClassVar[Mapping[str, str]] = {}  # for the words of a failure, what the user can do
    cure_for_a_cut: ClassVar[str | None] = None  # None: it refuses a long prompt, and never cuts one
    separates_tools: ClassVar[bool] = False  # its grammar may leave no way to call a tool
    hides_schema: ClassVar[bool] = False  # it may enforce a schema that the model never sees
    keeps_all_reasoning: ClassVar[bool] = False  # in a tool loop it wants that of every turn back
    grammar: ClassVar[Dialect] = Dialect.STRICT

    def endpoint(self, spec: PartySpec) -> str:
        return spec.url or variable(self.url_variable) or self.usual_url

    def key_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key and not self.trusts_its_sdk else {}

    def uses_proxy(self, url: str) -> bool:
        return self.trusts_its_sdk or not is_loopback(url)

    def client(self, spec: PartySpec, key: str, sdk: Any, **options: Any) -> Any:
        """The SDK's client, where the adapter uses one."""
        raise NotImplementedError

    def explain(self, error: Exception) -> Fault | None:
        """The fault behind an error that the HTTP client and the SDK let through; None if it is a bug."""
        if type(error).__module__.startswith("socksio"):
            return Fault("passing", f"the SOCKS proxy failed: {error}")
        return None

    def dialect(self, spec: PartySpec) -> Dialect:
        return Dialect.TINY if self.grammar is not Dialect.STRICT and _is_tiny(spec) else self.grammar

    def shows_schema(self, spec: PartySpec) -> bool:
        return self.hides_schema and not _is_tiny(spec)

    def requests_per_turn(self, with_tools: bool) -> int:
        return 2 if with_tools and self.separates_tools else 1


def _is_tiny(spec: PartySpec) -> bool:
    """The trial model, by any route. It would copy a schema that it is shown, and ends a string only when it must."""
    return _TINY_MODEL in bare_name(spec.model)
