"""What can be done on a screen just now, read from its bindings."""

from dataclasses import dataclass, field
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from disputatio.tui.keymap import key_name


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
    for key, (node, binding, enabled, _) in screen.active_bindings.items():
        if enabled and binding.description and (binding.id or binding.show):
            action = found.setdefault((node, binding.action), Action(node, binding))
            action.keys.append(key_name(key))
    return list(found.values())
