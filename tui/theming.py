"""Themes are files: those that ship, and the user's own in the `themes` folder beside `config.toml`."""

from dataclasses import dataclass
from pathlib import Path

from rich.terminal_theme import TerminalTheme
from textual.color import Color, ColorParseError
from textual.theme import Theme

from disputatio import themes
from disputatio.core.base import places
from disputatio.core.base.config_file import read_toml
from disputatio.core.errors import InputError

DEFAULT = "dark"
_SHIPPED = Path(themes.__file__).parent
_ANSI_ORDER = ("background", "bad", "good", "warn", "accent", "critic", "lead", "text")


@dataclass(frozen=True)
class Palette:
    name: str
    dark: bool
    colours: dict[str, str]

    def theme(self, *, colourless: bool = False) -> Theme:
        """Stylesheets may use `$muted`, `$good`, `$warn`, `$bad`, `$lead`, `$critic`, `$selection` and `$frame`."""
        c = self.colours
        own = {name: c[name] for name in ("muted", "good", "warn", "bad", "lead", "critic", "selection")}
        marked = "reverse" if colourless else "none"
        cursor = {"background": c["selection"], "foreground": c["text"], "text-style": marked}
        return Theme(
            name=self.name,
            dark=self.dark,
            primary=c["accent"],
            secondary=c["lead"],
            accent=c["accent"],
            success=c["good"],
            warning=c["warn"],
            error=c["bad"],
            foreground=c["text"],
            background=c["background"],
            surface=c["surface"],
            panel=c["selection"],
            variables={
                **own,
                **{f"block-cursor-{part}": value for part, value in cursor.items()},
                **{f"scrollbar-background{state}": c["background"] for state in ("", "-hover", "-active")},
                "block-cursor-blurred-text-style": marked,
                "input-cursor-text-style": marked,
                "frame": c["border"],
                "border": c["accent"],
                "border-blurred": c["border"],
                "scrollbar": c["border"],
                "text-muted": c["muted"],
            },
        )

    def terminal(self) -> TerminalTheme:
        """What the ANSI names in `styles` come to."""
        rgb = {name: Color.parse(value).rgb for name, value in self.colours.items()}
        normal = [rgb[name] for name in _ANSI_ORDER]
        paper = Color(*rgb["background"])
        tints = [paper.blend(Color(*rgb[name]), share).rgb for share in (0.11, 0.27) for name in ("bad", "good")]
        bright = [rgb["muted"], *tints, *normal[5:7], rgb["border"]]
        return TerminalTheme(rgb["background"], rgb["text"], [*normal], bright)


def _palette(path: Path) -> Palette:
    """Colours that the file leaves out come from the dark or the light theme."""
    values = read_toml(path)
    dark = values.pop("dark", True)
    if not isinstance(dark, bool):
        raise InputError(f"{path}: dark must be true or false.")
    colours = read_toml(_SHIPPED / ("dark.toml" if dark else "light.toml"))
    del colours["dark"]
    for name, value in values.items():
        if name not in colours:
            raise InputError(f"{path}: unknown key {name!r}. A theme has: dark, {', '.join(colours)}.")
        try:
            colours[name] = "#{:02x}{:02x}{:02x}".format(*Color.parse(str(value)).rgb)
        except (ColorParseError, ValueError):
            raise InputError(f'{path}: {name} must be a colour such as "#7aa7f7", not {value!r}.') from None
    return Palette(path.stem, dark, colours)


def load_palettes() -> tuple[dict[str, Palette], list[str]]:
    """Every theme that can be read, and what is wrong with the others."""
    palettes, problems = {}, []
    for folder in (_SHIPPED, places.config_dir() / "themes"):
        for path in sorted(folder.glob("*.toml")):
            try:
                palettes[path.stem] = _palette(path)
            except InputError as error:
                problems.append(f"{error} That theme is left out.")
    return palettes, problems
