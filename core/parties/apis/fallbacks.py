"""What a server may refuse, by the words in which it does, and the limits that it names when it does.

A refusal becomes a quirk: a word that the journal keeps for the party, and that each later request carries.
"""

import re
from collections.abc import Iterator
from typing import Any

NO_STREAM = "no_stream"
SCHEMA_IN_PROMPT = "schema_in_prompt"
NO_SYSTEM = "no_system"
NO_TOOLS = "no_tools"
NO_SUMMARY = "no_summary"

EFFORT_REFUSED = r"effort|not support thinking|thinking is not supported|think value|thinking.level"
STREAM_REFUSED = r"\bstream(ing|ed)?\b"
SYSTEM_REFUSED = (
    r"roles? (must|should) alternate|developer instruction is not enabled|only user and assistant roles"
    r"|\bsystem\W+(role|messages?|prompts?|instructions?)\b.{0,40}\b(not|unsupported)|\bsystem\W+is not"
    r"|(not support|not allow|unsupported|invalid|unknown|unexpected|\bno\b)\b.{0,30}\bsystem\b"
)
TOOLS_REFUSED = r"support (for )?(tool|function)|(tools?|tool use|calling) (is |are )?not |tool.choice|--jinja"

_CAP = r"max_\w*tokens"
# Each names the `window`, and the tokens of the `prompt` or the `total` with the cap, where it knows them.
_WINDOWS = (
    r"context length (is|of) (only )?(?P<window>\d+)\b"
    r".*?(?P<prompt>\d+) (tokens )?(in (the|your)|from the|of text|input)",
    r"passed (?P<prompt>\d+) input tokens.*?context length is only (?P<window>\d+)",
    r"exceed context limit: (?P<prompt>\d+) \+ \d+ > (?P<window>\d+)",  # Anthropic
    r"must be <= (?P<window>\d+)\. Given: (?P<prompt>\d+)",  # TGI, Together
    r"request too large.*?limit (?P<window>\d+), requested (?P<total>\d+)",  # Groq: a minute's quota counts the cap
    r"greater than max_model_len\D*(?P<window>\d+)",
    r"context (length|window|size) (is|of) (only )?(?P<window>\d+)",
)
_CAPS = (
    rf"{_CAP}\W* must be less than or equal to \W?(\d+)",  # Groq
    rf"{_CAP}.*supports at most (\d+)",  # OpenAI
    rf"{_CAP}: \d+ > (\d+)",  # Anthropic
    rf"range of {_CAP} (?:is|should be) \[1, (\d+)\]",  # DeepSeek
)
_LEAST_REPLY = 256
_ESTIMATE_ERROR = 0.3


def named_limit(said: str, quirks: frozenset[str], estimate: int, cap: int) -> str | None:
    """A quirk for the limit that an error names, if a smaller cap would meet it and that has not been tried."""
    said = re.sub(r"(?<=\d),(?=\d{3})", "", said)
    for pattern in _CAPS:
        if (found := re.search(pattern, said, re.IGNORECASE)) and 0 < int(found[1]) < cap:
            return f"cap={found[1]}"
    for pattern in _WINDOWS:
        if found := re.search(pattern, said, re.IGNORECASE):
            numbers = {name: int(digits) for name, digits in found.groupdict().items()}
            window = numbers["window"]
            prompt = numbers["total"] - cap if "total" in numbers else numbers.get("prompt", estimate)
            if "at least" in said:  # vLLM stops counting as soon as the sum is over
                prompt = max(prompt, estimate)
            quirk = f"window={window},{prompt - estimate}"
            is_new = window not in (known for known, _ in _windows(quirks))
            helps = prompt + _LEAST_REPLY <= window and fitting_cap(frozenset({quirk}), estimate, cap) < cap
            return quirk if is_new and helps else None
    return None


def fitting_cap(quirks: frozenset[str], estimate: int, cap: int) -> int:
    """`cap`, or less where the server has named a limit. `estimate` is our count of the prompt."""
    caps = [cap, *(int(quirk.removeprefix("cap=")) for quirk in quirks if quirk.startswith("cap="))]
    for window, undercount in _windows(quirks):
        prompt = max(estimate + undercount, estimate // 2)
        room = window - prompt
        caps.append(max(_LEAST_REPLY, room - min(room // 2, int(prompt * _ESTIMATE_ERROR))))
    return min(caps)


def _windows(quirks: frozenset[str]) -> Iterator[tuple[int, int]]:
    for quirk in quirks:
        if found := re.fullmatch(r"window=(\d+),(-?\d+)", quirk):
            yield int(found[1]), int(found[2])


def with_system(system: str, turns: list[dict[str, Any]], quirks: frozenset[str]) -> list[dict[str, Any]]:
    """The messages of a chat, with the rules in the first user turn for a model that has no system role."""
    if not system:
        return turns
    if NO_SYSTEM not in quirks:
        return [{"role": "system", "content": system}, *turns]
    first, *rest = turns
    said = first["content"]
    folded = f"{system}\n\n{said}" if isinstance(said, str) else [{"type": "text", "text": f"{system}\n\n"}, *said]
    return [first | {"content": folded}, *rest]
