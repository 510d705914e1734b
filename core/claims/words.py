"""Comparing what people type: keys, search terms, and a short context against a condition in prose."""

import re
import unicodedata
from collections import Counter

_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")  # Thai, kana and Han
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+|[<>≤≥]")
_FILLER = re.compile(
    "an?|and|are|as|at|be|but|by|can|do|does|for|from|has|have|i|if|in|is|it|its|of|on|or|our|s|should|that|the|there|"
    "this|to|was|we|were|what|when|where|which|while|will|with"
)
_NEGATION = re.compile("not?|non|never|neither|without|unless|except|cannot")
_CLAUSE_END = re.compile(r"[,;] |\b(?:and|but|or)\b|\b(?=without|unless|except)", re.IGNORECASE)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|e[sd]?|s)$")
_MOST_TERMS = 400


def key(text: str) -> str:
    """The same for texts that differ only in case or padding."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def searchable(text: str) -> str:
    """Scripts that put no spaces between words are cut into overlapping pairs of characters."""

    def pairs(match: re.Match[str]) -> str:
        run = match.group()
        return f" {' '.join(run[start : start + 2] for start in range(max(len(run) - 1, 1)))} "

    return text if text.isascii() else _UNSPACED.sub(pairs, text)


def _words(text: str) -> list[str]:
    """The most frequent first."""
    spelled_out = re.sub("n['’]t\\b", " not", searchable(text).lower())
    counts = Counter(_WORD.findall(unicodedata.normalize("NFC", spelled_out)))
    return [word for word, _ in counts.most_common() if not _FILLER.fullmatch(word)]


def _content_words(text: str) -> list[str]:
    return [word for word in _words(text) if word[0].isalnum() and not _NEGATION.fullmatch(word)]


def search_terms(text: str) -> list[str]:
    """Quoted, so that no word is read as an operator of the full-text query."""
    return [f'"{word}"' for word in _content_words(text)[:_MOST_TERMS]]


def stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in _content_words(text)}


def _gist(text: str) -> set[tuple[str, bool]]:
    """Each word, and whether its clause is negated."""
    gist = set()
    for words in map(_words, _CLAUSE_END.split(text)):
        plain = [word for word in words if not _NEGATION.fullmatch(word)]
        gist |= {(word.removesuffix("s"), len(plain) < len(words)) for word in plain}
    return gist


def same_words(one: str, other: str) -> bool:
    """Apart from case, padding and a full stop."""
    return key(one).rstrip(".") == key(other).rstrip(".")


def names_condition(context: str, condition: str) -> bool:
    """Whether one has all the words of the other, negated alike."""
    asked, stated = _gist(context), _gist(condition)
    return bool(asked and stated) and (asked <= stated or stated <= asked)
