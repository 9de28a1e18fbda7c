"""Lines as lists of (text, style name). No markup is ever parsed, so any text is safe in them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, cast

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from evaltui.text.safe import visible
from evaltui.tui.theme import Palette

if TYPE_CHECKING:
    from evaltui.tui.app import ReviewApp

Piece = tuple[str, str]
Line = list[Piece]
DOT: Piece = (" · ", "faint")


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def width_of(line: Iterable[Piece]) -> int:
    return sum(cells(text) for text, _ in line)


def fit(text: str, width: int) -> str:
    """Exactly `width` cells, with any cut marked."""
    size = cells(text)
    if size <= width:
        return text + " " * (width - size)
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def clip(line: Iterable[Piece], width: int) -> Line:
    """Exactly `width` cells, harmless to a terminal."""
    found = []
    for text, style in line:
        if not text.isprintable():
            text = visible(text).replace("\n", " ")
        size = cells(text)
        if size > width:
            found.append((fit(text, width), style))
            return found
        found.append((text, style))
        width -= size
    return [*found, (" " * width, "")] if width else found


def spread(left: Line, right: Line, width: int) -> Line:
    """`right` at the far end, and as much of `left` as there is room for."""
    return [*clip(left, max(0, width - width_of(right))), *right]


def joined(parts: Iterable[Line], between: Piece = DOT) -> Line:
    line: Line = []
    for part in filter(None, parts):
        line += [between, *part] if line else part
    return line


def key_hints(hints: Iterable[tuple[str, str]], width: int) -> Line:
    """As many as fit. The last, which leads to all the others, always stays."""
    parts = [[(f" {key}", "key"), (f" {does}  ", "dim")] for key, does in hints]
    while len(parts) > 1 and sum(map(width_of, parts)) > width:
        del parts[-2]
    return [piece for part in parts for piece in part]


def strip(line: Iterable[Piece], width: int, palette: Palette, under: str = "") -> Strip:
    prefix = f"{under} " if under else ""
    return Strip([Segment(t, palette[prefix + s]) for t, s in clip(line, width) if t], width)


@lru_cache(32)
def _row_pattern(width: int) -> re.Pattern[str]:
    return re.compile(rf"(.{{0,{width}}})(?:\n|\Z)|(.{{1,{width}}}) +\n?|(.{{1,{width}}})")


def wrap(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Where each row of `text` starts and ends. Rows break at spaces where there are any."""
    width = max(width, 2)
    position, narrow = 0, text.isascii()
    while match := _row_pattern(width).match(text, position):
        end = match.end(match.lastindex or 0)
        if not narrow and (size := cell_len(text[position:end])) > width:
            room = max(1, (end - position) * width // size)
            while room > 1 and cell_len(text[position : position + room]) > width:
                room -= 1
            space = text.rfind(" ", position + room // 2, position + room + 1)
            end = space if space > position else position + room
            yield position, end
            position = end + (end == space)
            continue
        yield position, end
        position = match.end()
        if position >= len(text):
            return


def flow(line: Sequence[Piece], width: int, indent: int = 0) -> list[Line]:
    """One long line as several, those after the first indented."""
    text = visible("".join(piece for piece, _ in line))
    rows: list[Line] = []
    spans = list(islice(wrap(text, width), 2))
    if len(spans) == 2:
        rest = spans.pop()[0]
        spans += [(rest + start, rest + end) for start, end in wrap(text[rest:], width - indent)]
    for start, end in spans:
        row: Line = [(" " * indent, "")] if rows else []
        at = 0
        for piece, style in line:
            if at < end and at + len(piece) > start:
                row.append((text[max(at, start) : min(at + len(piece), end)], style))
            at += len(piece)
        rows.append(row)
    return rows


class Canvas(Widget):
    """A widget that draws all its lines itself, so that a change costs no layout."""

    ALLOW_SELECT = False
    under = ""  # a style beneath every line

    def lines(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual's own version adds borders, padding and a cache, none of which is used here.
        palette = cast("ReviewApp", self.app).palette
        width, height = self.size
        lines = self.lines(width, height)
        strips = []
        for y in crop.line_range:
            drawn = strip(lines[y] if y < len(lines) else [], width, palette, self.under)
            for line_filter in self.get_line_filters():
                drawn = drawn.apply_filter(line_filter, self.background_colors[1])
            strips.append(drawn if crop.width == width else drawn.crop(crop.x, crop.right))
        return strips


class Panel(Canvas):
    """Fills the room that is left with lines built for its width."""

    DEFAULT_CSS = "Panel { height: 1fr; }"

    def __init__(self, build: Callable[[int], list[Line]]) -> None:
        super().__init__()
        self.build = build

    def lines(self, width: int, height: int) -> Sequence[Line]:
        return self.build(width)
