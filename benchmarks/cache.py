"""How much of a debate's input each vendor's cache would serve, by its documented rules over the real requests.

Anthropic: an entry is written for the prefix up to each `cache_control` mark, in the order tools, system, messages, and
a mark reads the longest entry that ends at one of the 20 blocks up to it. The output format is part of the prefix.
OpenAI, from GPT-5.6 on: the same at each explicit breakpoint and at the end of the last message, among requests with
one `prompt_cache_key`. Earlier models: the longest common prefix, in steps of 128 tokens, with no charge for a write.
All: nothing under 1,024 tokens is cached, and a read costs a tenth. Entries expire only in the rows that give the time
of a call: five minutes after their last use, or an hour after it for a write at twice the price of input.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from benchmarks.rows import Row
from benchmarks.scratch import scratch_project
from disputatio.core.parties.providers.anthropic import Anthropic
from disputatio.core.parties.tokens import estimate_tokens
from tests.support.debates import critic, edit, lead, point
from tests.support.product import cli
from tests.support.server import Received

ROUNDS = 5
SUBJECT_BYTES = 40_000
TARGET = 0.7

_SMALLEST = 1_024
_LOOKBACK = 20
_STEP = 128
_READ_PRICE, _WRITE_PRICE, _LONG_WRITE_PRICE = 0.1, 1.25, 2.0
_MARKS = ("cache_control", "prompt_cache_breakpoint")


@dataclass
class Bill:
    sent: int = 0
    read: int = 0
    written: int = 0
    written_long: int = 0

    @property
    def share(self) -> float:
        return self.read / self.sent

    @property
    def ratio(self) -> float:
        """To the cost of the same input with no cache."""
        surcharge = self.written * (_WRITE_PRICE - 1) + self.written_long * (_LONG_WRITE_PRICE - 1)
        return (self.sent - self.read * (1 - _READ_PRICE) + surcharge) / self.sent


def _blocks(request: Received) -> Iterator[tuple[str, bool]]:
    """The prompt in the order in which it is cached, and whether each block has a mark."""
    body = request.body
    yield json.dumps([body.get("tools"), request.schema]) + body.get("instructions", ""), False
    messages = body.get("messages") or body["input"]
    for block in (*body.get("system", ()), *(part for message in messages for part in message["content"])):
        yield block["text"], any(mark in block for mark in _MARKS)


def at_marks(requests: Sequence[Received], gap: float = 0, is_long: Callable[[int], bool] = lambda _: False) -> Bill:
    """`gap` is the seconds between requests, and `is_long` says by its number which asks for the longer lifetime."""
    bill, entries = Bill(), {}  # each entry's lifetime, and when it was last used
    for number, request in enumerate(requests):
        now = number * gap
        entries = {key: (lifetime, used) for key, (lifetime, used) in entries.items() if now - used <= lifetime}
        texts, marked = zip(*_blocks(request), strict=True)
        scope = (request.model, request.body.get("prompt_cache_key"))
        prefixes = ["".join(texts[: end + 1]) for end in range(len(texts))]
        sizes = list(map(estimate_tokens, prefixes))
        implicit = len(texts) - 1 if request.api == "openai" else None
        marks = [end for end, has in enumerate(marked) if (has or end == implicit) and sizes[end] >= _SMALLEST]
        near = (end for mark in marks for end in range(max(0, mark + 1 - _LOOKBACK), mark + 1))
        read = max((sizes[end] for end in near if (scope, prefixes[end]) in entries), default=0)
        new = Anthropic.cache_seconds[is_long(number)], now
        entries |= {(key := (scope, prefixes[mark])): (entries.get(key, new)[0], now) for mark in marks}
        bill.sent += sizes[-1]
        bill.read += read
        written = sizes[marks[-1]] - read if marks else 0
        bill.written += 0 if is_long(number) else written
        bill.written_long += written if is_long(number) else 0
    return bill


def by_prefix(requests: Sequence[Received]) -> Bill:
    bill, entries = Bill(), set()
    for request in requests:
        text = "".join(text for text, _ in _blocks(request))
        scope = (request.model, request.body.get("prompt_cache_key"))
        prefixes = [text[:end] for end in range(4 * _SMALLEST, len(text) + 1, 4 * _STEP)]
        bill.sent += estimate_tokens(text)
        bill.read += max((estimate_tokens(prefix) for prefix in prefixes if (scope, prefix) in entries), default=0)
        entries |= {(scope, prefix) for prefix in prefixes}
    return bill


def _step(number: int) -> str:
    return f"Step {number}: move the orders of region {number} to the new database, and compare the totals of each day."


def debate_with_edits(a: str, b: str) -> list[Received]:
    """Each round raises an objection, and the lead concedes it with an edit in another part of the subject."""
    replies = {}
    for number in range(1, ROUNDS + 1):
        step = _step(number * 60)
        objection = point(f"Step {number * 60} has no way back if the totals differ. " * 3, quote=step)
        settled = {f"O{number - 1}": "satisfied"} if number > 1 else {}
        mended = edit(step, f"{step} If they differ, switch back to the old table, which is kept for a week.")
        replies[f"debate/critic-r{number}"] = critic(objection, **settled)
        replies[f"debate/lead-r{number}"] = lead(mended, **{f"O{number}": "concede"})
    with scratch_project() as (server, project):
        (project / "plan.md").write_text("\n".join(map(_step, range(1, 1_000)))[:SUBJECT_BYTES])
        server.script(replies)
        result = cli("debate", "plan.md", "--a", a, "--b", b, "--max-rounds", ROUNDS, "--json").json
        assert len(server.requests) == 2 * ROUNDS and result["details"]["diff"].count("switch back") == ROUNDS
        return server.requests


def lifetimes(leads: Sequence[Received], seconds: float) -> Row:
    """The lead's input under each choice of lifetime. Each round is the last with a chance of a half."""

    def cost(is_long: Callable[[int], bool]) -> float:
        bills = [at_marks(leads[:rounds], 2 * seconds, is_long) for rounds in range(1, ROUNDS + 1)]
        weights = [bill.sent / 2 ** min(rounds, ROUNDS - 1) for rounds, bill in enumerate(bills, 1)]
        return sum(bill.ratio * weight for bill, weight in zip(bills, weights, strict=True)) / sum(weights)

    chosen = cost(lambda number: number + 1 < ROUNDS and Anthropic().long_cache_pays(2 * seconds))
    short, long = cost(lambda _: False), cost(lambda _: True)
    return Row(
        f"The lead's input against no cache, on Anthropic, when a call takes {seconds:g} s (simulated)",
        f"{chosen:.2f}x",
        f"always five minutes: {short:.2f}x; always an hour: {long:.2f}x",
        "no dearer than five minutes",
        chosen <= short,
    )


def measure() -> list[Row]:
    on_anthropic = debate_with_edits("anthropic", "anthropic:claude-sonnet-5")
    bills = {
        "Anthropic": at_marks(on_anthropic),
        "OpenAI": at_marks(debate_with_edits("openai", "openai:gpt-5.6-luna")),
        "OpenAI before GPT-5.6": by_prefix(debate_with_edits("openai:gpt-5.5", "openai:gpt-5.4")),
    }
    return [
        Row(
            f"Input read from the cache, five rounds with edits on 40 KB: {vendor} (simulated)",
            f"{bill.share:.1%}",
            f"input costs {bill.ratio:.2f}x that with no cache",
            f"{TARGET:.0%}",
            bill.share >= TARGET,
        )
        for vendor, bill in bills.items()
    ] + [lifetimes(on_anthropic[1::2], seconds) for seconds in (60, 200, 400)]
