"""A price list of the tests' own, since the one in genai-prices changes with each release, and with the date."""

from decimal import Decimal

from genai_prices.data_snapshot import DataSnapshot, set_custom_snapshot
from genai_prices.types import ClauseContains, ModelInfo, ModelPrice, Provider

WINDOW = 1_000_000
# By a part of a model's name: USD for a million tokens of input, output, cache reads, writes, and writes for an hour.
_PRICES = {"claude-": "4 20 0.2 5 8", "gpt-": "2 10 0.1 2.5 2.5", "gemini-": "1 5 0.1 1 1"}
_KINDS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
_SELLERS = ("anthropic", "openai", "google", "openrouter", "azure", "aws")


def install():
    models = [
        ModelInfo(
            id=part,
            match=ClauseContains(contains=part),
            context_window=WINDOW,
            prices=ModelPrice(**dict(zip(_KINDS, map(Decimal, prices.split()), strict=True))),
        )
        for part, prices in _PRICES.items()
    ]
    sellers = [Provider(id=id, name=id, api_pattern=rf"https://{id}\.example", models=models) for id in _SELLERS]
    set_custom_snapshot(DataSnapshot(sellers, from_auto_update=False))
