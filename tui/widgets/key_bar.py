"""The last line of a screen: the keys that matter now, as many as fit, and always the one for help."""

from collections.abc import Callable, Collection, Mapping

from rich.style import Style
from rich.text import Text
from textual.content import Content
from textual.dom import DOMNode
from textual.reactive import reactive
from textual.widget import Widget

from disputatio.tui.actions import Action, actions_of
from disputatio.tui.keymap import key_for
from disputatio.tui.text import styles


def key_hint(key: str, label: str | Text, click: str = "") -> Text:
    hint = Text.assemble((key, styles.KEY), " ", label, no_wrap=True)
    if click:
        hint.stylize(Style(meta={"@click": click}))
    return hint


def frame_hints(node: DOMNode, labels: Mapping[str, str]) -> Content:
    """For the foot of a frame. `labels` are by the id of a binding of this node's."""
    return Content("  ").join(Content.assemble((key_for(node, id), "$primary"), " ", labels[id]) for id in labels)


class KeyBar(Widget):
    """Shows the bindings that have `show` set."""

    ALLOW_SELECT = False
    auto_links = reactive(False)  # or what can be clicked would lose its colours

    def __init__(self, *, screen_first: bool = False, taken: Callable[[], Collection[str]] = tuple) -> None:
        """The keys of the focused widget come first, unless `screen_first`. `taken` keys are shown elsewhere."""
        super().__init__()
        self.screen_first = screen_first
        self._taken = taken
        self._actions: list[Action] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Text:
        shown = [a for a in actions_of(self.screen) if a.binding.show and a.keys[0] not in self._taken()]
        labels = [action.binding.description for action in shown]
        self._actions = [action for n, action in enumerate(shown) if labels.index(labels[n]) == n]
        if self.screen_first and not (self.screen.focused and self.screen.focused.has_class("leads-keys")):
            self._actions.sort(key=lambda action: action.node is not self.screen)
        self._actions.sort(key=lambda action: action.binding.id == "text.search")  # it is everywhere, so it gives way
        left, right = Text(), Text()
        hints = [
            (action, key_hint(action.keys[0], Text(action.binding.description, styles.MUTED), f"press({number})"))
            for number, action in enumerate(self._actions)
        ]
        for action, hint in hints:
            if action.node is self.app:
                right.append("  ").append(hint)
        for action, hint in hints:
            if action.node is not self.app and left.cell_len + hint.cell_len + right.cell_len <= self.size.width:
                left.append(hint).append("  ")
        left.rstrip()
        return styles.spread(left, right[2:], self.size.width)

    async def action_press(self, number: int) -> None:
        action = self._actions[number]
        await self.app.run_action(action.binding.action, action.node)
