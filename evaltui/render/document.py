"""A page of figures, described once and drawn in the app, a terminal, Markdown and HTML.

All text in it is plain and untrusted: each renderer makes it harmless in its own way.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from evaltui.model import Verdict
from evaltui.render.chart import Chart
from evaltui.text.safe import visible

Tone = Literal["", "good", "bad", "warn", "dim"]


class Cell(Struct):
    text: str
    tone: Tone = ""
    bar: float | None = None  # a share from 0 to 1, drawn beside the text
    cases: Callable[[], Sequence[int]] | None = None  # keys of the cases behind it
    pairs: Callable[[], Any] | None = None  # or the pairs, shown side by side
    about: str = ""  # names those cases, where its row and column do not

    def aside(self, text: str) -> "Cell":
        """A lesser figure on the same cases, such as this one's interval."""
        return Cell(text, "dim", None, self.cases, self.pairs) if text else Cell("")


class Tile(Struct):
    """A headline figure."""

    title: str
    cell: Cell
    note: str = ""
    behind_note: Cell | None = None  # where the note's cases are not the figure's


class Section(Struct):
    """A table, whose first column names its rows."""

    title: str
    heading: list[str] = []
    rows: list[list[Cell]] = []
    notes: list[str] = []
    chart: bool = False  # each row is a label and one cell with a bar, drawn upright
    prose: bool = False  # the columns hold sentences, not numbers
    plot: Chart | None = None  # a line chart, in place of rows


class Excerpt(Struct):
    title: str
    text: str
    marks: list[tuple[int, int]] = []
    suspect: bool = False  # its marks are what may be wrong, and not what to hold that against

    def runs(self) -> Iterator[tuple[str, bool]]:
        """The text in order, each part with whether it is marked. Marks may overlap."""
        position = 0
        for start, end in sorted(self.marks):
            if end > position:
                start = max(start, position)
                yield self.text[position:start], False
                yield self.text[start:end], True
                position = end
        yield self.text[position:], False

    def bracketed(self) -> str:
        """For plain text, which has no other way to mark."""
        return visible("".join(f"⟦{text}⟧" if marked else text for text, marked in self.runs()))


class Example(Struct):
    """One case, shown in full."""

    id: str
    verdict: Verdict
    severity: float
    findings: list[str]
    excerpts: list[Excerpt]


class Document(Struct):
    title: str
    subtitle: str = ""
    verdict: Cell | None = None  # the answer in a word or two
    lead: str = ""  # and in a sentence
    split: list[Cell] = []  # parts of a whole, drawn as one bar
    tiles: list[Tile] = []
    warnings: list[str] = []
    sections: list[Section] = []
    examples: list[Example] = []
    examples_title: str = ""
    examples_note: str = ""
    footer: str = ""
