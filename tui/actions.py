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
    nodes = list(dict.fromkeys(action.node for action in found.values()))
    declared = {node: _declared(node) for node in nodes}
    return sorted(found.values(), key=lambda a: (nodes.index(a.node), declared[a.node].get(a.binding.action, 0)))


def _declared(node: DOMNode) -> dict[str, int]:
    """The place of each action among its class's bindings, a subclass's own coming first."""
    bindings = (binding for kind in type(node).__mro__ for binding in vars(kind).get("BINDINGS", ()))
    names = dict.fromkeys(binding.action for binding in bindings if isinstance(binding, Binding))
    return {name: place for place, name in enumerate(names)}
