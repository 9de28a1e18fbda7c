"""Two answers to one question, side by side, with the words that differ marked."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace
from textual.geometry import Region

from evaltui.model import Case, Finding, Passage, Span
from evaltui.render.layout import Line
from evaltui.text import shown
from evaltui.text.diff import word_diff
from evaltui.tui.review import blocks
from evaltui.tui.review.case_view import CaseView
from evaltui.tui.widgets.pane import Block, Mark, Pane

_DIFFED = 30_000  # characters
_LOST_TEXT = 2000
_BASE = -1000  # the other answer's index, which keeps this one's marks off it
_ROOMY = 26  # rows, from which the sources have a row of their own


class Beside(NamedTuple):
    """What stands to the left of the case, and how the two sides are named and marked."""

    case: Case
    titles: tuple[str, str]
    looks: tuple[str, str] = ("second underline", "second underline")
    lost: Sequence[Passage] = ()


class PairView(CaseView):
    def __init__(
        self, footnotes: Callable[[int], list[Line]], beside: Callable[[], Beside | None]
    ) -> None:
        super().__init__(footnotes)
        self.diffing = True
        self._find_beside = beside
        self._beside: Beside | None = None

    def show(self, case: Case | None, findings: Sequence[Finding] = (), same: bool = False) -> None:
        tops = {pane.name: pane.top for pane in self.panes} if same else {}
        self._beside = None
        super().show(case, findings, same)
        self._beside = beside = self._find_beside() if case else None
        if beside is None:
            return
        named = {pane.name: pane for pane in self.panes}
        named["base"] = next(
            pane
            for pane in blocks.panes(beside.case, [], self.unfolded, raw=self.raw)
            if pane.name == "output"
        )
        named["base"].name = "base"
        named["base"].blocks = [replace(b, index=b.index + _BASE) for b in named["base"].blocks]
        named["base"].title, named["output"].title = beside.titles
        if beside.lost:
            named["lost"] = Pane("lost", "Passages lost", list(_passages(beside.lost)))
        order = ("input", "reference", "base", "output", "lost", "context")
        self.panes = [named[name] for name in order if name in named]
        named["base"].top = tops.get("base", 0)
        self.mark()

    def searched(self) -> Iterable[tuple[Span, str]]:
        yield from super().searched()
        for block in (b for pane in self.panes if pane.name == "base" for b in pane.blocks):
            if block.field:
                yield Span(block.field, block.offset, block.offset, block.index), block.text

    def _differences(self) -> list[Mark]:
        return self._highlights()  # the diff is against the other answer, and not the reference

    def mark(self) -> None:
        super().mark()
        if not (self._beside and self.case):
            return
        named = {pane.name: pane for pane in self.panes}
        if self.diffing:
            texts = (shown.output_text(case)[:_DIFFED] for case in (self._beside.case, self.case))
            sides = zip(("base", "output"), word_diff(*texts), self._beside.looks, strict=True)
            for name, spans, look in sides:
                changed = [
                    Mark(Span("output", *span, _BASE if name == "base" else 0), look)
                    for span in spans
                ]
                # Faults are drawn over the diff, and hints under it.
                marks = [*changed, *named[name].marks]
                named[name].marks = sorted(marks, key=lambda m: not m.style.startswith("hint"))

    def _arrange(self, room: Region) -> list[tuple[Pane, Region]]:
        if self._beside is None:
            return super()._arrange(room)
        if self.pane and (self.zoomed or room.height < 8):
            return [(self.pane, room)]
        named = {pane.name: pane for pane in self.panes}
        asked, answers, sources = (
            [named[name] for name in row if name in named]
            for row in (("input", "reference"), ("base", "output"), ("lost", "context"))
        )

        def needs(row: list[Pane]) -> int:
            return max((len(pane.rows(room.width // len(row))) + 2 for pane in row), default=0)

        top = min(needs(asked), max(3, room.height // 3))
        spare = room.height - top - needs(answers)
        bottom = self._height_of_sources(sources, needs(sources), room.height, top, spare)
        places = []
        for row, height in (asked, top), (answers, room.height - top - bottom), (sources, bottom):
            if height:
                band, room = room.split_horizontal(height)
                for left, pane in zip(range(len(row), 0, -1), row, strict=True):
                    place, band = band.split_vertical(band.width // left)
                    places.append((pane, place))
        return places

    def _height_of_sources(
        self, sources: list[Pane], need: int, height: int, top: int, spare: int
    ) -> int:
        """With little room, they show where the answers leave some, or once Tab reaches them."""
        if not sources:
            return 0
        rows = spare
        if height >= _ROOMY or self.pane in sources:
            rows = max(spare, height // 4, 4)
        rows = max(min(rows, need), min(spare, (height - top) // 2))  # short answers need only half
        return rows if rows >= 3 else 0


def _passages(passages: Sequence[Passage]) -> list[Block]:
    found = []
    for passage in passages[:50]:
        cut = "…" * (len(passage.text) > _LOST_TEXT)
        found += [Block(passage.id, "dim")] if passage.id else []
        found += [Block(passage.text[:_LOST_TEXT] + cut), blocks.GAP]
    return found[:-1]
