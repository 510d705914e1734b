"""The JSON Schema of a reply, with the hints that only one call can know."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import cache
from typing import Any

from disputatio.core.engine.calls.replies import Reply

Hints = Mapping[str, Mapping[str, Any]]  # a field's dotted path, and keywords to merge into its schema


def each_of(ids: Iterable[str]) -> dict[str, Any]:
    """For a list of objects: one for each of these ids."""
    return {"x-ids": list(ids)}


def one_of(values: Iterable[Any]) -> dict[str, Any]:
    """For any field: a grammar admits only these values."""
    return {"x-grammar": {"enum": list(values)}}


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | {key: node[key] for key in node if key != "$ref"}
    return {
        key: {name: _inlined(field, definitions) for name, field in value.items()}
        if key == "properties"
        else _inlined(value, definitions)
        for key, value in node.items()
        if key not in ("title", "$defs")
    }


@cache
def _plain(model: type[Reply]) -> dict[str, Any]:
    schema = model.model_json_schema()
    plain: dict[str, Any] = _inlined(schema, schema.get("$defs", {}))
    return plain


def _fields(node: dict[str, Any]) -> dict[str, Any]:
    while "properties" not in node:
        node = node["items"] if "items" in node else node["anyOf"][0]
    fields: dict[str, Any] = node["properties"]
    return fields


def reply_schema(model: type[Reply], hints: Hints | None = None) -> dict[str, Any]:
    schema = deepcopy(_plain(model))
    for path, keywords in (hints or {}).items():
        node = schema
        for name in path.split("."):
            node = _fields(node)[name]
        node.update(keywords)
    return schema


def public_schema(node: Any) -> Any:
    """Plain JSON Schema: the ids that are due become an enum, and what only steers a small model is left out."""
    if isinstance(node, list):
        return [public_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    plain = {
        key: {name: public_schema(field) for name, field in value.items()}
        if key == "properties"
        else public_schema(value)
        for key, value in node.items()
        if not key.startswith("x-") and key not in ("maxLength", "maxItems")
    }
    if due := node.get("x-ids"):
        plain["items"]["properties"]["id"]["enum"] = due
    return plain
