"""From the name that a user gives a party to all that is needed to reach it. Nothing here touches the network."""

import re

from disputatio.core.base.config import Config, PartyConfig
from disputatio.core.errors import InputError
from disputatio.core.parties.local.presets import PRESETS, TRIAL_MODEL, is_trial
from disputatio.core.parties.protocol import ROLE_HEADER, PartySpec
from disputatio.core.parties.provider import Provider, fits_a_header, variable
from disputatio.core.parties.table import PROVIDERS, added_kinds, find_provider, provider_of

__all__ = [
    "CHOICES",
    "DEFAULT_MODELS",
    "EFFORTS",
    "FORMS",
    "KEY_VARIABLES",
    "PRESETS",
    "TRIAL_MODEL",
    "VENDORS",
    "default_names",
    "has_key",
    "is_person",
    "is_trial",
    "missing",
    "parse_party",
    "same_model",
]

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
VENDORS = tuple(kind for kind, provider in PROVIDERS.items() if provider.is_vendor)
DEFAULT_MODELS = {kind: provider.default_model for kind, provider in PROVIDERS.items() if provider.default_model}
KEY_VARIABLES = {kind: provider.key_variables[0] for kind, provider in PROVIDERS.items() if provider.key_variables}
FORMS = ", ".join(provider.form or f"{kind}:MODEL" for kind, provider in PROVIDERS.items())

CHOICES = (
    ("set ANTHROPIC_API_KEY and OPENAI_API_KEY", "a key from each vendor; with one key, add --single-model"),
    ("--preset local", "no key: a download of about 8 GB, and 16 GB of memory"),
    ("--preset trial", "no key: a download of 270 MB; shows the mechanics and nothing more"),
    ("--a ollama:MODEL --b ollama:MODEL", "Ollama, running, with those models pulled"),
    ("--a chat:MODEL@URL --b chat:MODEL@URL", "any Chat Completions server; its key, if any, in DISPUTATIO_CHAT_KEY"),
    ("--a gemini:MODEL --b openrouter:MODEL", "a key in GEMINI_API_KEY or OPENROUTER_API_KEY"),
    ("--a bedrock:MODEL --b azure:DEPLOYMENT", "your cloud's own credentials; vertex:MODEL too"),
    ("--a PARTY --b codex", "the Codex CLI, installed and logged in"),
)

_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HEADER = re.compile(r"(^|[-_])(authorization|auth|api[-_]?key|subscription-key|token|secret|cookie)$", re.I)
_OWN_HEADERS = ("host", "content-length", "content-type", "transfer-encoding", ROLE_HEADER.lower())
# With these a config could change what a model is shown, which model the report names, or what a call may cost.
_OWN_BODY = re.compile(r"model|messages|input|system|instructions|stream|tools|truncat(e|ion)|max_(\w+_)?tokens")


def parse_party(name: str, config: Config) -> PartySpec:
    name = name.strip()
    party = config.parties.get(name) or _written_out(name, config)
    if (provider := find_provider(party.kind)) is None:
        kinds = ", ".join([*PROVIDERS, *added_kinds()])
        raise InputError(f"The party {name!r} has the unknown kind {party.kind!r}. Use one of {kinds}.")
    model = party.model or provider.default_model
    if model is None:
        raise InputError(f"The party {name!r} names no model. The forms are {FORMS}.")
    if party.effort is not None and party.effort not in EFFORTS:
        raise InputError(f"The party {name!r} has the effort {party.effort!r}. Use one of {', '.join(EFFORTS)}.")
    if (party.input_price is None) != (party.output_price is None):
        raise InputError(f"The party {name!r} needs both input_price and output_price, or neither.")
    for key in ("url", "headers", "header_variables", "body"):
        if getattr(party, key) and not provider.takes_url:
            raise InputError(f"A {party.kind} party takes no {key}. For a server of your own, use the kind chat.")
    _check_variables(name, party, provider)
    _check_additions(name, party)
    return PartySpec(
        name=name,
        **party.model_dump(exclude={"model", "url", "key_variable"}),
        model=provider.model(model),
        url=provider.address(party.url),
        key_variable=party.key_variable or next(iter(provider.key_variables), None),
    )


def _written_out(name: str, config: Config) -> PartyConfig:
    kind, _, rest = name.partition(":")
    if (provider := find_provider(kind)) is None:
        forms = ", ".join([FORMS, *(f"{added}:MODEL" for added in added_kinds())])
        named = ", ".join(config.parties) or "none is defined"
        raise InputError(f"Unknown party {name!r}. The forms are {forms}, or a name from config.toml ({named}).")
    model, url = provider.split(rest)
    return PartyConfig(kind=kind, model=model.strip() or None, url=url)


def _check_variables(name: str, party: PartyConfig, provider: Provider) -> None:
    named = [("header_variables", holder) for holder in party.header_variables.values()]
    if party.key_variable is not None:
        named.append(("key_variable", party.key_variable))
    others = {key for vendor in VENDORS if vendor != party.kind for key in PROVIDERS[vendor].key_variables}
    at_a_gateway = provider.is_vendor and party.url is not None  # one gateway may serve both APIs on one key
    for where, holder in named:
        if not _VARIABLE.fullmatch(holder):
            raise InputError(f"The {where} of {name!r} must be the name of an environment variable, never a key.")
        if holder in others and not at_a_gateway:
            raise InputError(f"The party {name!r} would send a vendor's key to another server. Change its {where}.")


def _check_additions(name: str, party: PartyConfig) -> None:
    for header in (*party.headers, *party.header_variables):
        if not _HEADER.fullmatch(header) or header.lower() in _OWN_HEADERS:
            raise InputError(f"The party {name!r} cannot set a header named {header!r}.")
    for header, value in party.headers.items():
        if _SECRET_HEADER.search(header):
            raise InputError(f"The headers of {name!r} are stored with each run. Move {header} to header_variables.")
        if not fits_a_header(value) or value != value.strip():
            raise InputError(f"The header {header} of {name!r} must be one line of ASCII, with no space around it.")
    if taken := list(filter(_OWN_BODY.fullmatch, party.body)):
        raise InputError(f"The body of {name!r} cannot set {', '.join(taken)}: Disputatio does.")


def has_key(kind: str) -> bool:
    return any(map(variable, PROVIDERS[kind].key_variables))


def default_names() -> tuple[str, str] | None:
    """The seats when none is named. A vendor with a key leads."""
    lead = next(filter(has_key, VENDORS), None)
    return None if lead is None else (lead, next(vendor for vendor in VENDORS if vendor != lead))


def same_model(a: PartySpec, b: PartySpec) -> bool:
    """One model is one model by whichever route, snapshot date or quantisation it is reached."""
    identity = provider_of(a).identity(a)
    return identity is not None and identity == provider_of(b).identity(b)


def is_person(spec: PartySpec) -> bool:
    return provider_of(spec).is_person


def missing(spec: PartySpec) -> str | None:
    """Why the party cannot be called at all, with the cure; None when it is worth trying."""
    return provider_of(spec).missing(spec)
