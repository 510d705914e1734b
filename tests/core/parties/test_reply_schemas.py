"""Every role's reply schema, against the vendors' documented limits and against what the trial model can write."""

import re

import jsonschema
import pytest

from disputatio.core.claims.judging import JUDGE, REWRITE
from disputatio.core.engine.calls.schema import reply_schema
from disputatio.core.engine.flow import flow_of
from disputatio.core.methods.table import METHODS
from disputatio.core.parties.schemas import Dialect, in_dialect
from disputatio.core.review.roles import cast_of
from tests.support.server_calls import SCHEMA, TEXT, record

ROLES = [
    *(role for method in METHODS.values() for role in flow_of(method).roles),
    cast_of(binding=True, proving=True).critic,
    JUDGE,
    REWRITE,
]
REPLIES = {f"{role.reply.__module__.split('.')[-2]}.{role.reply.__name__}": role.reply for role in ROLES}
each_reply = pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)

TAKEN_BY_BOTH = {"type", "description", "enum", "const", "anyOf", "items"}
OF_OBJECTS = {"properties", "required", "additionalProperties"}


def nodes(schema, depth=1):
    yield schema, depth
    for choice in schema.get("anyOf", []):
        yield from nodes(choice, depth)
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from nodes(child, depth + 1)


@each_reply
def test_a_schema_is_within_both_vendors_limits(reply):
    schema = in_dialect(reply_schema(reply), Dialect.STRICT)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object"
    every = [node for node, _ in nodes(schema)]
    for node in every:
        assert set(node) <= TAKEN_BY_BOTH | OF_OBJECTS
        assert ("type" in node) != ("anyOf" in node), node
        assert not any(isinstance(value, dict | list) for value in [*node.get("enum", []), node.get("const")])
        if node.get("type") == "array":
            assert "items" in node
        if node.get("type") == "object":  # one without fields, such as a dict, could only ever be empty
            assert node["required"] == list(node["properties"]) != [] and node["additionalProperties"] is False
    assert sum("anyOf" in node for node in every) <= 16  # Anthropic
    assert max(depth for _, depth in nodes(schema)) <= 10  # OpenAI, as are the rest
    assert len(every) <= 5_000
    assert sum(len(node.get("enum", [])) for node in every) <= 1_000


def laziest(node):
    """Every list filled, with the least in each item that the schema allows."""
    if "enum" in node or "const" in node:
        return node["enum"][0] if "enum" in node else node["const"]
    if "anyOf" in node:
        return laziest(node["anyOf"][0])
    match node["type"]:
        case "object":
            return {name: laziest(field) for name, field in node["properties"].items()}
        case "array":
            return [laziest(node["items"])] * max(node.get("minItems", 0), min(node["maxItems"], 1))
        case "string":
            texts = (letter * size for letter in " A" for size in range(node.get("minLength", 0), node["maxLength"]))
            return next(text for text in texts if re.search(node.get("pattern", ""), text))
        case "integer":
            return node["minimum"]
    return {"boolean": False, "null": None}[node["type"]]


@each_reply
def test_the_least_that_the_trial_model_may_write_is_a_valid_reply(reply):
    schema = in_dialect(reply_schema(reply), Dialect.TINY)
    written = laziest(schema)
    jsonschema.validate(written, schema)
    reply.model_validate(written)


@pytest.mark.parametrize(
    ("ids", "accepted_up_to"),
    [
        (["O1", "O2"], Dialect.TINY),
        (["O2", "O1"], Dialect.BOUNDED),
        (["O1", "O9"], Dialect.STRICT),
        (["O1"], Dialect.STRICT),
        (["O1", "O2", "O2"], Dialect.STRICT),
    ],
)
def test_each_dialect_holds_the_ids_tighter(ids, accepted_up_to):
    reply = {"summary": "", "rulings": [{"id": id, "upheld": True} for id in ids]}
    for dialect in Dialect:
        accepted = jsonschema.Draft202012Validator(in_dialect(SCHEMA, dialect)).is_valid(reply)
        assert accepted == (dialect <= accepted_up_to), dialect


def test_a_field_may_have_the_name_of_a_keyword():
    schema = record(type=TEXT, items=TEXT, description=TEXT, enum=TEXT)
    for dialect in Dialect:
        assert in_dialect(schema, dialect)["required"] == ["type", "items", "description", "enum"]


def test_a_bound_too_large_for_a_grammar_is_left_out():
    bounded = in_dialect(record(short=TEXT | {"maxLength": 300}, long=TEXT | {"maxLength": 6_000}), Dialect.PINNED)
    assert [field.get("maxLength") for field in bounded["properties"].values()] == [300, None]
