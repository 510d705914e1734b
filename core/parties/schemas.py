"""A reply's schema in the dialect of each kind of server. The hints that are read here are listed on `Request`."""

from enum import IntEnum
from typing import Any

Schema = dict[str, Any]

_SHAPE = ("type", "enum", "const", "description")
_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum")
_MOST_REPEATS = 1_000  # llama.cpp refuses a grammar that repeats a rule about 2,000 times
_TINY_TEXT = 120
_TINY_ITEMS = 2
_TINY_SPAN = 10


class Dialect(IntEnum):
    """Each says all that the one before it does."""

    STRICT = 0  # the shape alone: the same from call to call, so that a vendor's caches hit
    BOUNDED = 1  # for a grammar of unknown make: bounds, and the ids as an enum
    PINNED = 2  # for llama.cpp: each id in its place
    TINY = 3  # for the trial model, which ends a string or a list only when it must


def in_dialect(schema: Schema, dialect: Dialect) -> Schema:
    if dialect >= Dialect.BOUNDED:
        schema = schema | schema.get("x-grammar", {})
    if dialect is Dialect.TINY:
        schema = _tightened(schema) | schema.get("x-tiny", {})
    node = {key: schema[key] for key in _SHAPE if key in schema}
    if dialect >= Dialect.BOUNDED:
        node |= _bounds(schema)
    # A list of values says it all, and llama.cpp would ignore it beside an anyOf.
    if "enum" not in schema and (choices := schema.get("anyOf") or schema.get("oneOf")):
        node["anyOf"] = [in_dialect(choice, dialect) for choice in choices]
    if schema.get("type") == "object":
        fields = {name: in_dialect(field, dialect) for name, field in schema.get("properties", {}).items()}
        node |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    if "items" in schema:
        node["items"] = in_dialect(schema["items"], dialect)
        if dialect >= Dialect.BOUNDED and "x-ids" in schema:
            node = _with_ids(node, list(schema["x-ids"]), dialect)
    return node


def _bounds(schema: Schema) -> Schema:
    if "enum" in schema or "const" in schema:
        return {}
    bounds = {key: schema[key] for key in (*_BOUNDS, "pattern") if key in schema}
    return {
        key: value for key, value in bounds.items() if key not in ("maxLength", "maxItems") or value <= _MOST_REPEATS
    }


def _with_ids(array: Schema, ids: list[str], dialect: Dialect) -> Schema:
    item = array["items"]

    def item_for(allowed: list[str]) -> Schema:
        return {**item, "properties": item["properties"] | {"id": {"type": "string", "enum": allowed}}}

    array = array | {"minItems": len(ids), "maxItems": len(ids)}
    if not ids:
        return array
    if dialect is Dialect.BOUNDED:
        return array | {"items": item_for(ids)}
    del array["items"]  # llama.cpp reads prefixItems only where there is no items
    return array | {"prefixItems": [item_for([one]) for one in ids]}


def _tightened(schema: Schema) -> Schema:
    if "enum" in schema or "const" in schema:
        return schema
    match schema.get("type"):
        case "string":
            return schema | _at_most(schema, "Length", _TINY_TEXT)
        case "array":
            return schema | _at_most(schema, "Items", _TINY_ITEMS)
        case "integer":
            low, high = _span(schema, step=1)
            return schema | {"minimum": int(low), "maximum": int(high)}
        case "number":  # a grammar cannot bound a fraction, but it can list some
            low, high = _span(schema, step=0.001)
            return schema | {"enum": sorted({low, high, *(low + (high - low) * part / 4 for part in (1, 2, 3))})}
    return schema


def _at_most(schema: Schema, what: str, most: int) -> Schema:
    return {f"max{what}": max(schema.get(f"min{what}", 0), min(schema.get(f"max{what}", most), most))}


def _span(schema: Schema, step: float) -> tuple[float, float]:
    low = schema["exclusiveMinimum"] + step if "exclusiveMinimum" in schema else schema.get("minimum")
    high = schema["exclusiveMaximum"] - step if "exclusiveMaximum" in schema else schema.get("maximum")
    if low is None:
        low = 0 if high is None else min(0, high)
    return low, low + _TINY_SPAN if high is None else high
