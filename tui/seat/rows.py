"""A reply that is being written, as the rows of a form."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from disputatio.tui.seat.shape import Shape, fitted, is_blank

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Row:
    """A `title` or an `item` heads the rows under it. `more` stands for fields that are seldom needed."""

    kind: Literal["field", "title", "item", "add", "more"]
    path: Path
    label: str
    shape: Shape
    value: Any = None
    depth: int = 0
    part: Path | None = None  # the item, or the optional part, that it belongs to
    id: str = ""  # what that item answers, where one is due for each id
    started: bool = True  # false in an item that is still blank

    @property
    def is_missing(self) -> bool:
        empty = self.value is None or (isinstance(self.value, str) and not self.value.strip())
        return self.kind == "field" and self.shape.required and empty


def label_of(name: str) -> str:
    return name.replace("_", " ").capitalize()


def value_at(reply: Any, path: Path) -> Any:
    for step in path:
        reply = reply[step]
    return reply


def rows_of(shape: Shape, reply: dict[str, Any], unfolded: Collection[Path] = ()) -> list[Row]:
    return list(_fields(Row("title", (), "", shape, reply), unfolded))


def _seldom_needed(parent: Row) -> list[str]:
    """In an item, the optional fields, but for plain texts such as a reason."""
    return [
        name
        for name, shape in parent.shape.fields.items()
        if not shape.required
        and (shape.kind != "text" or shape.nullable)
        and (not shape.nullable or shape.kind != "object" or len(parent.shape.fields) > 2)
    ]


def _fields(parent: Row, unfolded: Collection[Path]) -> Iterator[Row]:
    fields = parent.shape.fields
    seldom = _seldom_needed(parent) if parent.kind == "item" else []
    untouched = [name for name in seldom if parent.value[name] == fitted(fields[name])]
    folded = untouched if len(seldom) > 1 and parent.path not in unfolded else []
    depth = parent.depth + 1 if parent.path else 0

    def order(field: tuple[str, Shape]) -> tuple[bool, bool]:
        return field[0] in seldom, parent.kind == "item" and not field[1].required

    for name, shape in sorted(fields.items(), key=order):
        if name not in folded and not (name == "id" and parent.id and parent.kind == "item"):
            place = replace(parent, path=(*parent.path, name), label=label_of(name), depth=depth)
            yield from _rows(replace(place, shape=shape, value=parent.value[name]), unfolded)
    if folded:
        yield replace(parent, kind="more", label=", ".join(label_of(name).lower() for name in folded), depth=depth)


def _rows(row: Row, unfolded: Collection[Path]) -> Iterator[Row]:
    if row.shape.kind == "object" and row.value is None:
        yield replace(row, kind="add")
    elif row.shape.kind == "object":
        row = replace(row, kind="title", part=row.path if row.shape.nullable else row.part)
        yield from (row, *_fields(row, unfolded))
    elif row.shape.item:
        yield from _items(row, row.shape.item, unfolded)
    else:
        yield replace(row, kind="field")


def _items(row: Row, shape: Shape, unfolded: Collection[Path]) -> Iterator[Row]:
    items, due = row.value or [], row.shape.due
    if items:
        yield replace(row, kind="title")
    for number, value in enumerate(items):
        path = (*row.path, number)
        item = replace(row, path=path, label=f"{number + 1}.", shape=shape, value=value, part=path)
        item = replace(item, id=value["id"] if due else row.id, started=not is_blank(shape, value))
        if shape.kind == "object":
            item = replace(item, kind="item")
            yield from (item, *_fields(item, unfolded))
        else:
            yield from _rows(replace(item, depth=row.depth + 1), unfolded)
    if row.shape.most is None or len(items) < row.shape.most:
        yield replace(row, kind="add", depth=row.depth + 1 if items else row.depth)
