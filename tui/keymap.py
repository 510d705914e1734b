"""Bindings have ids, and `keymap.toml` gives an id other keys. Help, the palette and the key bar all read bindings."""

import pkgutil
import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys, format_key, key_to_character

from disputatio import tui
from disputatio.core.base import places
from disputatio.core.base.config_file import read_toml
from disputatio.core.errors import InputError
from disputatio.tui.keyboard import KeyboardApp

_NAMED_KEYS = {key.value for key in Keys}
_KEY_NAMES = {"escape": "esc", "enter": "enter", "pageup": "pgup", "pagedown": "pgdn", "shift+tab": "shift+tab"}


def bind(keys: str, action: str, label: str, id: str, about: str = "", *, show: bool = False) -> Binding:
    """`label` is a word for the key bar, if `show`; `about` is the line for help and the palette."""
    return Binding(keys, action, label, show=show, id=id, tooltip=about)


def keymap_path() -> Path:
    return places.config_dir() / "keymap.toml"


def all_bindings() -> dict[str, Binding]:
    """By id. This imports every screen."""
    found: dict[str, Binding] = {}
    for module in pkgutil.walk_packages(tui.__path__, f"{tui.__name__}."):
        for kind in vars(import_module(module.name)).values():
            if isinstance(kind, type):
                declared = vars(kind).get("BINDINGS", ())
                found |= {binding.id: binding for binding in declared if isinstance(binding, Binding) and binding.id}
    return found


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _is_key(key: str) -> bool:
    name = re.sub(r"^((ctrl|shift|alt|super|meta)\+)+", "", key)
    return len(name) == 1 or name in _NAMED_KEYS or key_to_character(name) is not None


def load_keymap() -> dict[str, str]:
    path = keymap_path()
    known, keymap = all_bindings(), {}
    for name, value in _flat(read_toml(path)):
        if name not in known:
            raise InputError(f"{path}: no action is called {name!r}. The help screen gives each action's id.")
        keys = [key.strip() for key in value.split(",")] if isinstance(value, str) else [""]
        if not all(map(_is_key, keys)):
            raise InputError(f'{path}: {name} must be keys such as "p" or "ctrl+b,f5", not {value!r}.')
        keymap[name] = ",".join(keys)
    return keymap


def declared_bindings(node: DOMNode) -> list[Binding]:
    """In the order in which they were written, a subclass's own first. Textual keeps them by key."""
    declared = (binding for kind in type(node).__mro__ for binding in vars(kind).get("BINDINGS", ()))
    return [binding for binding in declared if isinstance(binding, Binding)]


def _remapped(node: DOMNode) -> Mapping[str, str]:
    return node.app.keymap if isinstance(node.app, KeyboardApp) else {}


def key_for(node: DOMNode, id: str) -> str:
    """The first key of one of this node's bindings, as the user has mapped it and as it is shown."""
    binding = next(binding for binding in declared_bindings(node) if binding.id == id)
    return key_name(_remapped(node).get(id, binding.key).split(",")[0])


def remapped_keys(node: DOMNode) -> list[str]:
    return [key for keys in _remapped(node).values() for key in keys.split(",")]


def key_name(key: str) -> str:
    if key in _KEY_NAMES:
        return _KEY_NAMES[key]
    return "^" + format_key(key[5:]) if key.startswith("ctrl+") else format_key(key)
