"""The styles and glyphs of text. The colours are ANSI names, which each theme maps to its own."""

from rich.text import Text

from disputatio.tui import outside

MUTED = "bright_black"
ACCENT = "blue"
GOOD = "green"
WARN = "yellow"
BAD = "red"
LEAD = "cyan"
CRITIC = "magenta"
KEY = f"bold {ACCENT}"

# A status never rests on colour alone.
TONES = {
    "open": ("●", WARN),
    "pending": ("◐", ACCENT),
    "good": ("✓", GOOD),
    "bad": ("✗", BAD),
    "warn": ("!", WARN),
    "muted": ("–", MUTED),
}
_RANKS = {"critical": f"bold {BAD}", "high": BAD, "medium": WARN}


def status(word: str, tone: str) -> Text:
    glyph, colour = TONES[tone]
    return outside.line(f"{glyph} {word}", colour)


def rank(word: str) -> Text:
    return outside.line(word, _RANKS.get(word, MUTED))


def seat_style(seat: str) -> str:
    return LEAD if seat == "a" else CRITIC if seat.startswith("b") else ACCENT


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with `right` at its end. Where they do not both fit, `left` is cut."""
    line = left.copy()
    line.truncate(max(width - right.cell_len - 2, 1) if right else width, overflow="ellipsis")
    return Text.assemble(line, " " * (width - line.cell_len - right.cell_len), right, no_wrap=True, overflow="ellipsis")
