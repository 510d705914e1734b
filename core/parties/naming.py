"""From the name that a user gives a party to all that is needed to reach it. Nothing here touches the network."""

import ipaddress
import os
import re
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from disputatio.core.config import Config, PartyConfig
from disputatio.core.errors import InputError
from disputatio.core.parties.protocol import PartySpec

DEFAULT_MODELS = {"anthropic": "claude-opus-5-5", "openai": "gpt-6.2-sol", "codex": ""}
KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "chat": "DISPUTATIO_CHAT_KEY"}
VENDORS = ("anthropic", "openai")
TRIAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
FORMS = "anthropic[:MODEL], openai[:MODEL], chat:MODEL@URL, ollama:MODEL, local:REPO_OR_FILE, codex[:MODEL]"

_KINDS = ("anthropic", "openai", "chat", "ollama", "local", "codex")
_LOCAL_EXTRA = ("xllamacpp", "gguf", "huggingface_hub")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w./-]+)?")
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Preset:
    a: str
    b: str
    note: str


PRESETS = {
    "local": Preset(
        "local:unsloth/Qwen3.5-4B-GGUF:Q4_K_M",
        "local:unsloth/gemma-4-E4B-it-GGUF:Q4_K_M",
        "Qwen3.5 4B and Gemma 4 E4B run on this machine. They are downloaded once (about 8 GB).",
    ),
    "trial": Preset(
        f"local:{TRIAL_MODEL}",
        f"local:{TRIAL_MODEL}",
        "The trial model (270 MB, downloaded once) shows the mechanics and nothing more: "
        "it approved a flawed plan and a sound one 5 times in 10 each.",
    ),
}

CHOICES = (
    ("set ANTHROPIC_API_KEY and OPENAI_API_KEY", "a key from each vendor; with one key, add --single-model"),
    ("--preset local", "no key: a download of about 8 GB, and 16 GB of memory"),
    ("--preset trial", "no key: a download of 270 MB; shows the mechanics and nothing more"),
    ("--a ollama:MODEL --b ollama:MODEL", "Ollama, running, with those models pulled"),
    ("--a chat:MODEL@URL --b chat:MODEL@URL", "any Chat Completions server; its key, if any, in DISPUTATIO_CHAT_KEY"),
    ("--a PARTY --b codex", "the Codex CLI, installed and logged in"),
)


def parse_party(name: str, config: Config) -> PartySpec:
    name = name.strip()
    party = config.parties.get(name) or _written_out(name, config)
    model = party.model or DEFAULT_MODELS.get(party.kind)
    if model is None:
        raise InputError(f"The party {name!r} names no model. The forms are {FORMS}.")
    if party.effort is not None and party.effort not in EFFORTS:
        raise InputError(f"The party {name!r} has the effort {party.effort!r}. Use one of {', '.join(EFFORTS)}.")
    if (party.input_price is None) != (party.output_price is None):
        raise InputError(f"The party {name!r} needs both input_price and output_price, or neither.")
    if party.key_variable is not None and not re.fullmatch(r"[A-Za-z_]\w*", party.key_variable):
        raise InputError(f"The key_variable of {name!r} must be the name of an environment variable, never a key.")
    if party.kind in ("chat", "ollama") and party.key_variable in [KEY_VARIABLES[vendor] for vendor in VENDORS]:
        raise InputError(f"The party {name!r} would send a vendor's key to another server. Name another key_variable.")
    return PartySpec(
        name=name,
        **party.model_dump(exclude={"model", "url", "key_variable"}),
        model=_local_model(model) if party.kind == "local" else model,
        url=_url(party),
        key_variable=party.key_variable or KEY_VARIABLES.get(party.kind),
    )


def _written_out(name: str, config: Config) -> PartyConfig:
    kind, _, model = name.partition(":")
    if kind not in _KINDS:
        named = ", ".join(config.parties) or "none is defined"
        raise InputError(f"Unknown party {name!r}. The forms are {FORMS}, or a name from config.toml ({named}).")
    url = None
    # A model's name may hold an @ too, so the address starts where a scheme does.
    if kind == "chat" and (parts := re.fullmatch(r"(.*?)@(\w+://.*)", model)):
        model, url = parts.groups()
    return PartyConfig.model_validate({"kind": kind, "model": model.strip() or None, "url": url})


def _url(party: PartyConfig) -> str | None:
    if party.url is None and party.kind == "chat":
        raise InputError("A chat party needs an address: chat:MODEL@URL, as in chat:qwen3@http://localhost:8000/v1.")
    if party.url is not None and party.kind in ("local", "codex"):
        raise InputError(f"A {party.kind} party takes no url. For a server of your own, use the kind chat.")
    url = party.url or (_ollama_url() if party.kind == "ollama" else None)
    if url is None:
        return None
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if usable and (parts.username or parts.query):
        raise InputError("A party's address is stored, so it may hold no login or query. Put the key in a variable.")
    if not usable or re.search(r"\s", url):
        raise InputError(f"{url!r} is not an address. Write it like http://localhost:8000/v1.")
    return url.rstrip("/").removesuffix("/chat/completions")


def _ollama_url() -> str:
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:{_OLLAMA_PORT}"
    return host.replace("//0.0.0.0", "//127.0.0.1").removesuffix("/v1") + "/v1"


def _local_model(model: str) -> str:
    """A file as an absolute path, so that a run resumes from any folder; a name on the model hub as it is."""
    path = Path(os.path.expanduser(model))  # noqa: PTH111 - Path.expanduser raises on an unknown ~name
    if path.is_file():
        return str(path.absolute())
    if _HUB_NAME.fullmatch(model) and not model.partition(":")[0].lower().endswith(".gguf"):
        return model
    raise InputError(f"{model!r} is neither a GGUF file nor a model on the hub (OWNER/NAME or OWNER/NAME:QUANT).")


def default_names() -> tuple[str, str] | None:
    """The seats when none is named. A vendor with a key leads."""
    keyed = [vendor for vendor in VENDORS if os.environ.get(KEY_VARIABLES[vendor], "").strip()]
    if not keyed:
        return None
    return keyed[0], next(vendor for vendor in VENDORS if vendor != keyed[0])


def same_model(a: PartySpec, b: PartySpec) -> bool:
    """One model is one model by whichever route, snapshot date or quantisation it is reached."""
    return _bare_model(a) == _bare_model(b)


def _bare_model(spec: PartySpec) -> str:
    model = spec.model.partition(":")[0] if spec.kind == "local" else spec.model
    name = model.lower().rpartition("/")[2].replace(".", "-")
    return re.sub(r"(-\d{8}|-\d{4}-\d\d-\d\d|[-:]latest|-gguf)$", "", name) or spec.kind


def is_trial(spec: PartySpec) -> bool:
    return spec.kind == "local" and spec.model.lower() == TRIAL_MODEL.lower()


def on_this_machine(spec: PartySpec) -> bool:
    """Whether the model is served from here, where grammars enforce schemas and windows are small."""
    if spec.kind != "chat":
        return spec.kind in ("local", "ollama")
    host = urlsplit(spec.url or "").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def key_of(spec: PartySpec) -> str:
    return os.environ.get(spec.key_variable or "", "").strip()


def missing(spec: PartySpec) -> str | None:
    """Why the party cannot be called at all, with the cure; None when it is worth trying."""
    key = key_of(spec)
    if not key and spec.key_variable not in (None, KEY_VARIABLES["chat"]):
        return f"no key: set {spec.key_variable}"
    if not (key.isascii() and key.isprintable()):
        return f"{spec.key_variable} holds characters that no key has: set it again"
    if spec.kind in ("local", "codex") and os.name != "posix":
        return f"a {spec.kind} party needs Linux or macOS: on Windows, use WSL"
    if spec.kind == "codex" and shutil.which("codex") is None:
        return "the codex program is not on PATH: install it (npm install -g @openai/codex), then run codex login"
    if spec.kind == "local" and not all(map(find_spec, _LOCAL_EXTRA)):
        return "the embedded runtime is not installed: install Disputatio with its extra (pip install '.[local]')"
    return None
