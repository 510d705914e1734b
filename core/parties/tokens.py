"""How many tokens a text is, without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, two of Greek or Cyrillic, and one of Chinese, Japanese or Korean."""
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return -(-(2 * len(text) + 3 * extra_bytes) // 8)
