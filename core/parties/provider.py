"""All that is known about one kind of party. A provider overrides what differs from these defaults.

Another package adds one by naming its subclass in the entry point group `disputatio.parties`. That interface is
provisional.
"""

import ipaddress
import os
import re
from collections.abc import Mapping
from typing import ClassVar
from urllib.parse import urlsplit

from disputatio.core.errors import InputError
from disputatio.core.parties.price_list import Listing, listing
from disputatio.core.parties.protocol import Party, PartySpec, Usage

_MILLION = 1_000_000
_DEEP_EFFORTS = ("xhigh", "max")
_DEEP_OUTPUT = 64_000
_SMALLER_OUTPUT = (
    (r"claude-3-5", 8_192),
    (r"claude-3-(haiku|sonnet|opus)|gpt-3|gpt-4(-|$)", 4_096),
    (r"gpt-4o|gpt-.*-chat", 16_384),
    (r"claude-opus-4(-[01])?([-@]\d{8}|$)", 32_000),
    (r"gpt-4\.1", 32_768),
)
_ROUTE = r"^(\w+\.)?anthropic\."  # Bedrock: a region, and the maker
_EDITION = (
    r"([-@]\d{8}|-\d{4}-\d\d-\d\d|[-:@]latest|@default|-v\d:\d"  # a snapshot
    r"|[-.]gguf|[-:.]i?q\d_\w+|[-:.]b?fp?16"  # a quantisation
    r"|:(free|nitro|floor|online|exacto|thinking|extended))$"  # one of OpenRouter's variants
)


class Provider:
    every_key_variable: ClassVar[set[str]] = set()  # of all providers, so that a child process can be denied them

    # Naming
    kind: ClassVar[str]  # a party's name up to its first colon
    form: ClassVar[str] = ""  # how the name is written, if not KIND:MODEL
    title: ClassVar[str] = ""  # for set-up
    about: ClassVar[str] = ""
    example: ClassVar[str] = "MODEL"
    default_model: ClassVar[str | None] = None
    default_url: ClassVar[str | None] = None
    takes_url: ClassVar[bool] = True  # and `headers`, `header_variables` and `body`

    # The environment
    key_variables: ClassVar[tuple[str, ...]] = ()  # the first that is set holds the key
    key_is_optional: ClassVar[bool] = False
    settings: ClassVar[Mapping[str, str]] = {}  # other variables that set-up asks for, each with a hint

    # Limits, effort and price
    output_cap: ClassVar[int] = 16_000
    smallest_window: ClassVar[int] = 0  # a prompt below this needs no look at the price list
    efforts: ClassVar[Mapping[str, str]] = {}  # our levels that it knows by another name
    listed_as: ClassVar[str | None] = None  # its id in genai-prices
    is_free: ClassVar[bool] = False
    cache_seconds: ClassVar[tuple[float, float]] = (0, 0)  # the usual lifetime and the longer one, where it offers two

    # Traits
    is_vendor: ClassVar[bool] = False  # sits by default, and its key may go to no other kind of party
    is_person: ClassVar[bool] = False  # the engine asks the moderator, and `connect` is never called
    is_embedded: ClassVar[bool] = False  # its model is a file on this machine, and is held in our memory

    def __init_subclass__(cls) -> None:
        Provider.every_key_variable.update(cls.key_variables)

    def connect(self, spec: PartySpec) -> Party:
        """The adapter. Does no I/O and imports no SDK: that is left to its `prepare`."""
        raise NotImplementedError

    def split(self, written: str) -> tuple[str, str | None]:
        """The model and the address in what follows `KIND:`."""
        return written, None

    def model(self, written: str) -> str:
        """The model as it is stored. Raises InputError."""
        return written

    def address(self, written: str | None) -> str | None:
        """The address as it is stored. Raises InputError."""
        url = written or self.default_url
        return None if url is None else checked_url(url)

    def identity(self, spec: PartySpec) -> str | None:
        """The model's name without route, snapshot date or quantisation. None is the same as no other."""
        return bare_name(spec.model) or self.kind

    def key_variable(self, spec: PartySpec) -> str | None:
        """The variable that holds the key now."""
        if spec.key_variable not in self.key_variables[:1]:
            return spec.key_variable
        return next((name for name in self.key_variables if variable(name)), spec.key_variable)

    def key(self, spec: PartySpec) -> str:
        return variable(self.key_variable(spec))

    def missing(self, spec: PartySpec) -> str | None:
        """Why the party cannot be called at all, with the cure; None when it is worth trying."""
        name = self.key_variable(spec)
        if name and not variable(name) and not (self.key_is_optional and name in self.key_variables):
            return f"no key: set {name}"
        for header, holder in spec.header_variables.items():
            if not variable(holder):
                return f"no value for the header {header}: set {holder}"
        for holder in (name or "", *spec.header_variables.values()):
            if not fits_a_header(variable(holder)):
                return f"{holder} holds characters that no key has: set it again"
        return None

    def is_at_hand(self, spec: PartySpec) -> bool:
        """Whether it can be called without a download."""
        return True

    def listing(self, spec: PartySpec) -> Listing | None:
        return listing(spec.model, seller=self.listed_as) if self.listed_as else None

    def cost(self, spec: PartySpec, usage: Usage) -> float | None:
        """In USD. None when the price is not known, which is not the same as free."""
        if spec.input_price is not None and spec.output_price is not None:
            return (usage.input_tokens * spec.input_price + usage.output_tokens * spec.output_price) / _MILLION
        if self.is_free:
            return 0.0
        listed = self.listing(spec)
        return listed.cost(usage) if listed else None

    def window(self, spec: PartySpec) -> int | None:
        """The most tokens that prompt and reply may have together."""
        listed = self.listing(spec) if spec.window is None else None
        return listed.window if listed else spec.window

    def output_tokens(self, spec: PartySpec, effort: str | None = None) -> int:
        """The output cap when the user gives none."""
        ample = _DEEP_OUTPUT if self.efforts.get(effort or "", effort) in _DEEP_EFFORTS else self.output_cap
        limit = next((limit for pattern, limit in _SMALLER_OUTPUT if re.search(pattern, spec.model)), ample)
        return max(1, min(ample, limit, spec.window // 4 if spec.window else ample))

    def long_cache_pays(self, seconds_between_calls: float) -> bool:
        """Whether a prompt that will be sent again after this time should be cached for the longer lifetime."""
        usual, longer = self.cache_seconds
        return usual < seconds_between_calls < longer

    def requests_per_turn(self, with_tools: bool) -> int:
        """The most requests in which it gets one turn's answer."""
        return 1


def variable(name: str | None) -> str:
    return os.environ.get(name or "", "").strip()


def fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


def bare_name(model: str) -> str:
    name = re.sub(_ROUTE, "", model.lower().rpartition("/")[2])
    if name.startswith("claude"):
        name = re.sub(r"-v\d(?=@|$)", "", name)
    while (shorter := re.sub(_EDITION, "", name)) != name:
        name = shorter
    return re.sub(r"[.:]", "-", name)


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if usable and (parts.username or parts.password or parts.query):
        raise InputError("A party's address is stored, so it may hold no login or query. Put the key in a variable.")
    if not usable or re.search(r"\s", url):
        raise InputError(f"{url!r} is not an address. Write it like http://localhost:8000/v1.")
    return url.rstrip("/").removesuffix("/chat/completions")


def is_loopback(url: str | None) -> bool:
    host = urlsplit(url or "").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
