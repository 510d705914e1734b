"""The offline list of prices and windows in `genai-prices`. It is slow to load, so adapters warm it in a thread."""

from functools import cache
from typing import TYPE_CHECKING

from disputatio.core.parties.protocol import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


class Listing:
    def __init__(self, seller: "Provider", model: "ModelInfo") -> None:
        self._seller = seller
        self._model = model
        self.window = model.context_window

    def cost(self, usage: Usage) -> float:
        import genai_prices

        read = min(usage.cache_read_tokens, usage.input_tokens)  # a server's counts need not add up
        written = min(usage.cache_write_tokens, usage.input_tokens - read)
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=min(usage.long_cache_write_tokens, written),
        )
        return float(self._model.calc_price(counts, self._seller).total_price)


@cache
def listing(model: str, *, seller: str | None = None, url: str | None = None) -> Listing | None:
    """`seller` is a provider's id in the list."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return Listing(*get_snapshot().find_provider_model(model, None, seller, url))
    except LookupError:
        return None
