"""What can be done on a screen just now, read from its bindings."""

from dataclasses import dataclass, field
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from disputatio.tui.keymap import declared_bindings, key_name


@dataclass
class Action:
    node: DOMNode
    binding: Binding
    keys: list[str] = field(default_factory=list)  # as they are shown

    @property
    def about(self) -> str:
        return self.binding.tooltip or self.binding.description


def actions_of(screen: Screen[Any]) -> list[Action]:
    """From the focused widget outwards. Textual's own editing keys, which have no id, are left out."""
    found: dict[tuple[DOMNode, str], Action] = {}
    active = [(key, one.node, one.binding) for key, one in screen.active_bindings.items() if one.enabled]
    for node in dict.fromkeys(node for _, node, _ in active):
        written = [(one.action, key) for one in declared_bindings(node) for key in one.key.split(",")]
        places = {name: place for place, pair in reversed(list(enumerate(written))) for name in (pair, pair[0])}
        own = [(key, binding) for key, owner, binding in active if owner is node]
        own.sort(key=lambda pair: places.get((pair[1].action, pair[0]), places.get(pair[1].action, 0)))
        for key, binding in own:
            if binding.description and (binding.id or binding.show):
                found.setdefault((node, binding.action), Action(node, binding)).keys.append(key_name(key))
    return list(found.values())
