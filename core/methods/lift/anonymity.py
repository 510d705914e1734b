"""Removes what would tell a later role which model wrote a text. It works on words, and cannot hide a style."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from disputatio.core.engine.calls.replies import Reply
from disputatio.core.parties.protocol import PartySpec

R = TypeVar("R", bound=Reply)

REMOVED = "[name removed]"

# A maker with its models. A question about any one of the names is about them all.
_FAMILIES = (
    "anthropic|claude",
    "openai|chatgpt|gpt|codex",
    "deepmind|gemini|gemma",
    "meta ai|llama",
    "qwen|tongyi",
    "mistral(?: ai)?|mixtral",
    "deepseek",
    "xai|grok",
    "smollm",
)
# These are known for much else, so they go only where a model calls them its maker.
_BROAD_MAKERS = "google|meta|microsoft|alibaba(?: cloud)?|hugging ?face|amazon|nvidia|ibm"
_VERSION = r"(?:[- ]?\d+(?:\.\d+)*[a-z]?|[- ](?:opus|sonnet|haiku|turbo|mini|pro|flash|instruct|oss)){0,4}"
_ABOUT_MODELS = re.compile(
    r"\b(LLMs?|language models?|chatbots?|(AI|coding) (models?|vendors?|providers?|assistants?|agents?))\b", re.I
)
_GENERIC = r"an? (?:AI(?: assistant| model| language model)?|(?:large )?language model|LLM)"
_MADE = "(?:made|built|created|developed|trained|designed)"
_MAKER = "(?:makers?|creators?|developers?)"
_SHORT_WORD = 5
_START = r"(?:^|(?<=[.!?:;] )|(?<=\())"


def names_of(party: PartySpec) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (party.label, party.name, party.model, party.model.rpartition("/")[2]))))


def _is_telling(name: str) -> bool:
    """A party called "fast" must not take that word out of every sentence, and a maker goes with its family."""
    return not name.isalpha() or (len(name) > _SHORT_WORD and not _families_in(name))


def _any_of(patterns: Iterable[str]) -> str:
    return rf"(?<![^\W_])(?:{'|'.join(patterns) or '(?!)'}){_VERSION}(?![^\W_])"


def _families_in(text: str) -> set[str]:
    return {family for family in _FAMILIES if re.search(rf"(?<![a-z])(?:{family})(?![a-z])", text, re.I)}


def _literally(names: Iterable[str]) -> list[str]:
    return [re.escape(name) for name in sorted(set(names), key=lambda name: (-len(name), name))]


def _self_references(names: Iterable[str]) -> list[tuple[str, str]]:
    name = _any_of([*_literally(names), *_FAMILIES, _BROAD_MAKERS])
    one = rf"(?:(?:an? |the )?{name}(?:['’]s)?(?: (?:AI |language )?(?:model|assistant))?|{_GENERIC})"
    who = rf"{one}(?:,? \(?(?:(?:an? (?:model|assistant) )?(?:{_MADE} by|from|by) )?{one}\)?){{0,3}}"
    return [
        (rf"{_START}(?:speaking )?as {who}(?:, ?| (?=I\b))", ""),
        (rf"(?:,? speaking as|(?<=\bI),? as|(?<=\bI),|(?<=\bme),) {who},?", ""),
        (rf"\bas {who},? (?=I\b)", ""),
        (rf"\b(?:I(?: am|['’]m| was)(?: {_MADE} by)?|my name is) {who}(?:,? (?:and|so)\b|[.,;:!]|$) ?", ""),
        (rf"(?:^|(?<=[.!?] ))(?:[—–]|--) ?{who}\.?$", ""),
        (rf"\b(?:my (?:own )?{_MAKER},?(?: at)?|we at|us at) (?:\({name}\)|{name})", REMOVED),
        (rf"{name}(?=,? \(?(?:my (?:own )?{_MAKER}|(?:(?:who|which) )?(?:has )?{_MADE} me)\b)", REMOVED),
    ]


class Veil:
    """`parties` holds the names of each seated party. A name in the `question` or `files` is no sign of an author."""

    def __init__(self, parties: Sequence[Sequence[str]], question: str, files: str = "") -> None:
        names = [name for party in parties for name in party]
        subject = f"{question}\n{files}".casefold()
        # A party of unknown make may be any model behind a gateway.
        seated = {family for party in parties for family in _families_in(" ".join(party)) or _FAMILIES}
        choosing_a_model = _ABOUT_MODELS.search(question) and not _families_in(question)
        discussed = seated if choosing_a_model else _families_in(subject)
        telling = [name for name in names if _is_telling(name) and name.casefold() not in subject]
        bare = _any_of([*_literally(telling), *sorted(seated - discussed)])
        rules = [*_self_references(names), (bare, REMOVED)]
        self._rules = [(re.compile(pattern, re.I | re.M), substitute) for pattern, substitute in rules]

    def text(self, text: str) -> str:
        left = text
        for pattern, substitute in self._rules:
            left = pattern.sub(substitute, left)
        return text if left == text else left.strip() or REMOVED

    def reply(self, reply: R) -> R:
        return reply.model_copy(update={name: self._value(value) for name, value in reply if name != "measure"})

    def _value(self, value: object) -> object:
        if isinstance(value, Reply):
            return self.reply(value)
        if isinstance(value, list):
            return [self._value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value
