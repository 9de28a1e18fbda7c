"""Colours, and the named styles that everything is drawn in."""

from typing import Any

from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.theme import Theme

DARK = Theme(
    "evaltui-dark",
    primary="#82aaff",
    secondary="#c3a6ff",
    accent="#ffcc66",
    success="#8bd5a0",
    warning="#f5b870",
    error="#ff7b86",
    foreground="#d8dce6",
    background="#16181d",
    surface="#1d2027",
    panel="#262a33",
)
LIGHT = Theme(
    "evaltui-light",
    primary="#2457c5",
    secondary="#7442c8",
    accent="#946200",
    success="#17753a",
    warning="#9a5700",
    error="#c4232f",
    foreground="#22262e",
    background="#fdfdfb",
    surface="#f3f3f0",
    panel="#e9eaec",
    dark=False,
)


class Palette(dict[str, Style]):
    """Styles by name. Several names, separated by spaces, combine from left to right.

    Each kind of mark has an attribute of its own, so that it can be told without colour.
    """

    def __init__(self, theme: Theme) -> None:
        fallback = DARK if theme.dark else LIGHT

        def colour(name: str) -> Color:
            found = Color.parse(getattr(theme, name) or getattr(fallback, name))
            return found if found.ansi is None else Color.parse(getattr(fallback, name))

        back, text, primary = colour("background"), colour("foreground"), colour("primary")
        bad, good, warn = colour("error"), colour("success"), colour("warning")

        def style(ink: Color | None = None, paper: Color | None = None, words: str = "") -> Style:
            colours = Style.from_color(ink and ink.rich_color, paper and paper.rich_color)
            return colours + Style.parse(words) if words else colours

        self._base = style(text, back)
        self._named = {
            "text": style(text),
            "bold": style(words="bold"),
            "italic": style(words="italic"),
            "underline": style(words="underline"),
            "reverse": style(words="reverse"),
            "dim": style(back.blend(text, 0.62)),
            "faint": style(back.blend(text, 0.28)),
            "accent": style(primary),
            "second": style(colour("secondary")),
            "gold": style(colour("accent")),
            "good": style(good),
            "bad": style(bad),
            "warn": style(warn),
            "heading": style(primary, words="bold"),
            "key": style(primary, words="bold"),
            "bar": style(paper=back.blend(text, 0.08)),
            "cursor": style(paper=back.blend(primary, 0.2)),
            "code": style(paper=back.blend(text, 0.06)),
            "fault": style(bad, back, "bold reverse"),
            "loop": style(bad, back.blend(bad, 0.14), "underline"),
            "hint": style(warn, words="italic"),
            "evidence": style(good, back.blend(good, 0.16), "bold underline"),
            "match": style(colour("accent"), back, "reverse"),
            "found": style(primary, back, "bold reverse"),
            "shared": style(primary, words="bold"),
            "own": style(colour("accent"), words="bold italic"),
            "marked": style(paper=back.blend(bad, 0.26), words="underline"),
            "added": style(bad, back.blend(bad, 0.14), "bold underline"),
            "missing": style(good, back.blend(good, 0.14), "bold underline"),
        }

    def ink(self, names: str) -> Style:
        """Without the screen's own colours, for a widget that paints those itself."""
        return sum((self._named[name] for name in names.split()), Style())

    def __missing__(self, names: str) -> Style:
        style = self[names] = self._base + self.ink(names)
        return style


_palettes: dict[str, Palette] = {}


def palette_of(app: App[Any]) -> Palette:
    if app.theme not in _palettes:
        _palettes[app.theme] = Palette(app.current_theme)
    return _palettes[app.theme]
