"""No view, export or stream shows a secret. A journal may hold one, since a resume needs the files as they are."""

from functools import lru_cache
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from disputatio.core.engine.journal import events as ev
from disputatio.core.workspace.secrets import masked

T = TypeVar("T")

_SHORTEST_SECRET = 10
_masked = lru_cache(maxsize=4096)(masked)  # an entry's texts come again with each of its moves


def without_secrets(value: T) -> T:
    """Of plain values and models, to any depth. What holds no secret is given back as the same object."""
    changed: Any
    if isinstance(value, str):
        changed = value if len(value) < _SHORTEST_SECRET else _masked(value) if len(value) < 8000 else masked(value)
        return value if changed == value else cast(T, changed)
    if isinstance(value, dict | BaseModel):
        fields = value if isinstance(value, dict) else value.__dict__
        changed = {key: safe for key, own in fields.items() if (safe := without_secrets(own)) is not own}
        return cast(
            T,
            value if not changed else fields | changed if isinstance(value, dict) else value.model_copy(update=changed),
        )
    if isinstance(value, list | tuple):
        changed = [without_secrets(item) for item in value]
        return (
            value
            if all(safe is own for safe, own in zip(changed, value, strict=True))
            else cast(T, type(value)(changed))
        )
    return value


def public_event(event: ev.Event) -> dict[str, Any]:
    """For `--events`, `on_event` and the JSON export."""
    return without_secrets(ev.event_json(event))
