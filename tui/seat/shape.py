"""What a reply's JSON Schema asks for, as much of it as a form needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Shape:
    kind: Literal["text", "number", "choice", "list", "object"]
    about: str = ""
    required: bool = False  # the reply cannot go without a value for it
    nullable: bool = False
    default: Any = None
    choices: tuple[Any, ...] = ()
    whole: bool = False  # of a number
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    item: "Shape | None" = None
    due: tuple[str, ...] = ()  # the ids that each need an item
    least: int = 0
    most: int | None = None


def shape_of(schema: Mapping[str, Any], *, required: bool = True) -> Shape:
    kinds = schema.get("anyOf", [{}])
    node = {**next((kind for kind in kinds if kind.get("type") != "null"), {}), **schema}
    node |= node.get("x-grammar", {})  # the values that this call allows
    nullable = any(kind.get("type") == "null" for kind in kinds)
    required = required and not nullable
    common = {"about": node.get("description", ""), "nullable": nullable, "default": node.get("default")}
    listed = [node["const"]] if "const" in node else node.get("enum", ())
    choices = (True, False) if node.get("type") == "boolean" and not listed else listed
    if choices:
        return Shape("choice", required=required, choices=tuple(one for one in choices if one is not None), **common)
    match node.get("type"):
        case "object":
            fields = {
                name: shape_of(inner, required=name in node.get("required", ()))
                for name, inner in node.get("properties", {}).items()
            }
            return Shape("object", required=required, fields=fields, **common)
        case "array":
            item, due = shape_of(node.get("items", {})), tuple(node.get("x-ids", ()))
            least, most = node.get("minItems", 0), len(due) if "x-ids" in node else node.get("maxItems")
            return Shape("list", required=bool(least or due), item=item, due=due, least=least, most=most, **common)
        case "integer" | "number":
            return Shape("number", required=required, whole=node["type"] == "integer", **common)
    return Shape("text", required=required and bool(node.get("minLength")), **common)


def fitted(shape: Shape, value: Any = None) -> Any:
    """What can be kept of `value`, with the rest blank. Nothing is chosen for the person."""
    if value is None and shape.nullable:
        return None
    match shape.kind:
        case "object":
            given = value if isinstance(value, dict) else {}
            return {name: fitted(inner, given.get(name)) for name, inner in shape.fields.items()}
        case "list" if shape.item:
            items = [fitted(shape.item, item) for item in (value if isinstance(value, list) else ())]
            if shape.due:
                by_id = {item["id"]: item for item in items}
                return [by_id.get(id) or fitted(shape.item, {"id": id}) for id in shape.due]
            return items + [fitted(shape.item) for _ in range(shape.least - len(items))]
        case "choice":
            only = shape.choices[0] if shape.required and len(shape.choices) == 1 else None
            return next((one for one in (value, shape.default) if one in shape.choices), only)
        case "number":
            return value if isinstance(value, int | float) else shape.default
    return value if isinstance(value, str) else shape.default or ""


def is_blank(shape: Shape, value: Any) -> bool:
    """Whether it is as the form first had it."""
    first = fitted(shape, {"id": value["id"]} if isinstance(value, dict) and "id" in value else None)
    return bool(value == first)


def reply_of(shape: Shape, value: Any) -> Any:
    """Without the items that were left blank: whether one of those is owed is for the method's rules to say."""
    if value is None:
        return None
    if shape.kind == "object":
        return {name: reply_of(inner, value[name]) for name, inner in shape.fields.items()}
    if shape.item:
        return [reply_of(shape.item, item) for item in value if not is_blank(shape.item, item)]
    return value
