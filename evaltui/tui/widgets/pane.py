"""A box of wrapped text with marks in it, which draws only the rows in view."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from evaltui.model import Field, Span
from evaltui.render import layout, typeset
from evaltui.render.layout import Line
from evaltui.render.typeset import Kind, Row
from evaltui.text.safe import visible

FOLD = "▸"


class Block(Struct, frozen=True):
    """A paragraph. With a `field`, its text is the part of that field from `offset` on."""

    text: str
    style: str = ""
    field: Field | None = None
    index: int = 0
    offset: int = 0
    kind: Kind = "prose"


class Mark(NamedTuple):
    span: Span
    style: str


class Pane:
    def __init__(self, name: str, title: str, blocks: Sequence[Block]) -> None:
        self.name, self.title = name, title
        self.blocks = [replace(block, text=_harmless(block)) for block in blocks]
        self._folded = any(block.text[:1] == FOLD and not block.field for block in blocks)
        self.marks: Sequence[Mark] = ()
        self.search: re.Pattern[str] | None = None
        self.top = 0
        self.height = 1  # of the text, as last drawn
        self.goal: Span | None = None  # what to bring into view at the next drawing
        self._width = 0
        self._rows: list[tuple[Block, Row]] = []

    def rows(self, width: int) -> list[tuple[Block, Row]]:
        """Each row with its block, inside a box of this outer width."""
        if width != self._width:
            self._width = width
            self._rows = [
                (block, row)
                for block in self.blocks
                for row in typeset.rows(block.kind, block.text, width - layout.FRAME)
            ]
        return self._rows

    def holds(self, span: Span) -> bool:
        return any(b.field == span.field and b.index == span.index for b in self.blocks)

    def scroll(self, by: int) -> None:
        self.goal = None
        self.top = max(0, min(self.top + by, len(self._rows) - self.height))

    @property
    def page(self) -> int:
        return max(1, self.height - 1)

    @property
    def at_end(self) -> bool:
        return self.top + self.height >= len(self._rows)

    def draw(self, width: int, height: int, focused: bool) -> list[Line]:
        rows = self.rows(width)
        self.height = max(1, height - 2)
        if self.goal:
            self._reveal(self.goal)
        self.scroll(0)
        shown = rows[self.top : self.top + self.height]
        below = len(rows) - self.top - self.height
        return layout.box(
            (self.title, "heading reverse" if focused else "bold"),
            [self._line(block, row, width - layout.FRAME) for block, row in shown],
            width,
            height,
            "accent" if focused else "faint",
            top_right=[(f" ↑ {self.top:,} ", "dim")] if self.top else [],
            bottom_left=[(" e", "key"), (" unfolds ", "dim")] if self._folded else [],
            bottom_right=[(f" ↓ {below:,} ", "dim")] if below > 0 else [],
        )

    def _reveal(self, span: Span) -> None:
        for number, (block, row) in enumerate(self._rows):
            same = block.field == span.field and block.index == span.index
            if same and block.offset + row.end > span.start:
                if not self.top <= number < self.top + self.height - (self.height > 3):
                    self.top = number - self.height // 3
                return

    def _line(self, block: Block, row: Row, width: int) -> Line:
        line: Line = [(" " * row.indent, "")] if row.indent else []
        for part in row.parts or [(row.start, row.end)]:
            match part:
                case int(start), int(end):
                    line += self._pieces(block, start, end, f"{block.style} {row.style}")
                case str(text), str(style):
                    line.append((text, style))
        if block.kind == "code":
            return [(text, f"code {style}") for text, style in layout.clip(line, width)]
        return line

    def _pieces(self, block: Block, start: int, end: int, base: str) -> Line:
        inside = [
            (max(start, span.start - block.offset), min(end, span.end - block.offset), style)
            for span, style in self.marks
            if span.field == block.field
            and span.index == block.index
            and span.start - block.offset < end
            and span.end - block.offset > start
        ]
        if self.search and block.field:
            near = self.search.finditer(block.text, max(0, start - 200), end + 200)
            found = [m.span() for m in near if m.start() < end and m.end() > start]
            inside += [(max(start, a), min(end, b), "match") for a, b in found]
        syntax = typeset.syntax_styles(block.kind, block.text, start, end) if block.field else []
        if not inside and not syntax:
            return [(block.text[start:end], base)]
        line: Line = []
        cuts = sorted({start, end, *(at for a, b, _ in syntax + inside for at in (a, b))})
        for a, b in pairwise(cuts):
            styles = [style for first, last, style in syntax + inside if first <= a and b <= last]
            line.append((block.text[a:b], f"{base} {styles[-1]}" if styles else base))
        return line


def _harmless(block: Block) -> str:
    """Code keeps its tabs until it is drawn, since they tell its indentation."""
    if block.kind == "code":
        return "\t".join(map(visible, block.text.split("\t")))
    return visible(block.text)
