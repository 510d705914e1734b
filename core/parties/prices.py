"""What a call costs and how much fits into it. The price list is slow to load, so `prepare` warms it in a thread."""

import re
from functools import cache
from typing import TYPE_CHECKING

from disputatio.core.parties.naming import VENDORS, is_trial, on_this_machine
from disputatio.core.parties.protocol import PartySpec, Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

TRIAL_WINDOW = 8_192  # all that the model was trained for
LOCAL_WINDOW = 32_768  # two models with their caches must fit a 16 GB laptop

_MILLION = 1_000_000
_VENDOR_OUTPUT = 32_000
_SERVER_OUTPUT = 16_000
_SMALLER_OUTPUT = (
    (r"claude-3-5", 8_192),
    (r"claude-3-(haiku|sonnet|opus)|gpt-3|gpt-4(-|$)", 4_096),
    (r"gpt-4o|gpt-.*-chat", 16_384),
)


def cost(spec: PartySpec, usage: Usage) -> float | None:
    """In USD. None when the price is not known, which is not the same as free."""
    if spec.input_price is not None and spec.output_price is not None:
        return (usage.input_tokens * spec.input_price + usage.output_tokens * spec.output_price) / _MILLION
    if spec.kind in ("local", "ollama"):
        return 0.0
    if (listed := _listed(spec)) is None:
        return None
    import genai_prices

    provider, model = listed
    read = min(usage.cache_read_tokens, usage.input_tokens)  # a server's counts need not add up
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=min(usage.cache_write_tokens, usage.input_tokens - read),
    )
    return float(model.calc_price(counts, provider).total_price)


def window(spec: PartySpec) -> int | None:
    """The most tokens that prompt and reply may have together."""
    if spec.window is not None:
        return spec.window
    if spec.kind == "local":
        return TRIAL_WINDOW if is_trial(spec) else LOCAL_WINDOW
    listed = _listed(spec)
    return listed[1].context_window if listed else None


def default_output_tokens(spec: PartySpec) -> int:
    ample = _VENDOR_OUTPUT if spec.kind in (*VENDORS, "codex") else _SERVER_OUTPUT
    limit = next((limit for pattern, limit in _SMALLER_OUTPUT if re.search(pattern, spec.model)), ample)
    whole = window(spec) if spec.kind == "local" else spec.window
    return max(1, min(ample, limit, whole // 4 if whole else ample))


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, two of Greek or Cyrillic, and one of Chinese, Japanese or Korean."""
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return -(-(2 * len(text) + 3 * extra_bytes) // 8)


def warm(spec: PartySpec) -> None:
    cost(spec, Usage(input_tokens=1, output_tokens=1))


@cache
def _listed(spec: PartySpec) -> "tuple[Provider, ModelInfo] | None":
    if spec.kind == "codex" or on_this_machine(spec):
        return None
    from genai_prices.data_snapshot import get_snapshot

    vendor, url = (spec.kind, None) if spec.kind in VENDORS else (None, spec.url)
    try:
        return get_snapshot().find_provider_model(spec.model, None, vendor, url)
    except LookupError:
        return None
