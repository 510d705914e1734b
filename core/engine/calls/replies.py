"""From a model's text to a validated reply. Form is forgiven; a missing or wrong answer is not."""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

_MOST_CANDIDATES = 200
_LANDMARK = re.compile(r'</?think>|\{\s*["}]')
_FIRST_KEY = re.compile(r'\{\s*"(\w+)"')
_SURROGATE = re.compile("[\ud800-\udfff]")


class BadReply(Exception):
    """The message tells the model what to correct."""


def _loose(word: str) -> str:
    return re.sub(r"[\s_-]+", " ", word).strip().casefold()


def _literals(annotation: Any) -> Iterator[str]:
    for part in get_args(annotation):
        if get_origin(annotation) is not Literal:
            yield from _literals(part)
        elif isinstance(part, str):
            yield part


class Reply(BaseModel):
    """The base of replies and of their parts. A field with a default may be left out or null."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _forgive_form(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        tidy = dict(data)
        for name, field in cls.model_fields.items():
            value = tidy.get(name)
            if value is None and not field.is_required():
                tidy.pop(name, None)
            elif isinstance(value, str):
                words = {_loose(word): word for word in _literals(field.annotation)}
                blank = field.default is None and _loose(value) in ("", "null")
                tidy[name] = None if blank else words.get(_loose(value), value)
        return tidy


def _as_id(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text.strip()


def steer(description: str | None = None, **hints: Any) -> Any:
    """Describe a field, and add schema keywords that steer a small model but never reject a reply.

    `tiny` holds keywords for the trial model alone, and `grammar` for any server that enforces a grammar.
    """
    extra = {{"tiny": "x-tiny", "grammar": "x-grammar"}.get(name, name): value for name, value in hints.items()}
    return Field(description=description, json_schema_extra=extra)


Id = Annotated[str, BeforeValidator(_as_id)]
# A grammar cannot say "not blank" other than by a pattern, which the smallest model needs.
Words = Annotated[
    str,
    AfterValidator(_not_blank),
    Field(json_schema_extra={"x-grammar": {"minLength": 1}, "x-tiny": {"pattern": "^[A-Za-z][ !#-Z^-~]{39,119}$"}}),
]

R = TypeVar("R", bound=Reply)


def require_each(what: str, given: Iterable[str], wanted: Iterable[str]) -> None:
    """Exactly one answer for each wanted id, and no other."""
    answered, expected = list(given), list(wanted)
    problems = {
        "leaves out": [name for name in expected if name not in answered],
        "has ids that are not asked for:": sorted(set(answered) - set(expected)),
        "answers more than once:": [name for name in expected if answered.count(name) > 1],
    }
    if found := [f"{fault} {', '.join(names)}" for fault, names in problems.items() if names]:
        need = f"one item for each of {', '.join(expected)}" if expected else "to be empty"
        raise BadReply(f"`{what}` {'; '.join(found)}. It needs {need}.")


def _objects(text: str, fields: Container[str]) -> list[dict[str, Any]]:
    """The JSON objects that stand outside any reasoning. A tag inside an object's strings is not a tag."""
    decoder = json.JSONDecoder(strict=False)
    found: list[dict[str, Any]] = []
    position, failures, broken = 0, 0, False
    while failures < _MOST_CANDIDATES and (mark := _LANDMARK.search(text, position)):
        position = mark.end()
        if mark.group() == "<think>":
            end = text.find("</think>", position)
            position = len(text) if end < 0 else end + len("</think>")
        elif mark.group() == "</think>":
            found, broken = [], False
        else:
            try:
                value, position = decoder.raw_decode(text, mark.start())
                found.append(json.loads(well_formed(json.dumps(value, ensure_ascii=False))))
            except (ValueError, RecursionError):
                failures += 1
                key = _FIRST_KEY.match(text, mark.start())
                broken |= key is not None and key[1] in fields
    if broken:  # an object that it quotes, such as a verdict planted in the subject, must not pass for the reply
        raise BadReply("Its JSON is malformed or incomplete. Check the quotation marks, commas and brackets.")
    return found


def well_formed(text: str) -> str:
    """Without halves of surrogate pairs, which JSON can spell but no file or request can hold."""
    return _SURROGATE.sub("\ufffd", text)


def read_reply(text: str, model: type[R], check: Callable[[R], None] | None = None) -> R:
    replies: list[R] = []
    problem = "It holds no JSON object with the fields that were asked for."
    for candidate in _objects(text, model.model_fields):
        if not candidate.keys() & model.model_fields.keys():
            continue
        try:
            reply = model.model_validate(candidate)
        except ValidationError as error:
            faults = [f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}" for fault in error.errors()[:8]]
            problem = "; ".join(faults) + "."
        else:
            if reply not in replies:
                replies.append(reply)
    if len(replies) > 1:
        raise BadReply("It holds several JSON objects that differ. Give exactly one.")
    if not replies:
        raise BadReply(problem)
    if check:
        check(replies[0])
    return replies[0]
