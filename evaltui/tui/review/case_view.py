"""One case in its panes, side by side or, in a narrow window, with the question on top."""

import re
from collections.abc import Callable, Mapping, Sequence

from textual import events
from textual.geometry import Region

from evaltui.model import Case, Finding, Score, Span
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.text import shown
from evaltui.tui.review import blocks
from evaltui.tui.widgets.canvas import Canvas
from evaltui.tui.widgets.pane import Mark, Pane

WIDE = 100
_WHEEL = 3  # rows
_LONG_MARK = 60  # characters; a longer one in reverse video would shout


class CaseView(Canvas):
    """All panes are one widget, so that showing another case needs no layout."""

    def __init__(self, footnotes: Callable[[int], list[Line]]) -> None:
        super().__init__()
        self.case: Case | None = None
        self.panes: list[Pane] = []
        self.findings: list[Finding] = []
        self.scores: Mapping[str, Score] = {}
        self.agreed: Sequence[Span] = ()  # where the answer gives the reference's fact
        self.finding = 0  # which of them is explained under the panes
        self.empty: list[Line] = []  # shown in place of a case
        self.active = "output"
        self.zoomed = self.diffing = self.unfolded = False
        self._search: re.Pattern[str] | None = None
        # What each pane holds in view, through any change of size, until it is scrolled by hand.
        self._goals: dict[str, Span] = {}
        self._footnotes = footnotes
        self._places: list[tuple[Pane, Region]] = []
        self._drawn: tuple[tuple[int, int], list[Line]] | None = None

    def show(self, case: Case | None, findings: Sequence[Finding] = (), same: bool = False) -> None:
        """`same` keeps the scrolling, for a case that is only being brought up to date."""
        tops = {pane.name: pane.top for pane in self.panes} if same else {}
        self.unfolded = self.unfolded and same
        self.case = case
        live = (finding for finding in findings if not finding.dismissed)
        self.findings = sorted(live, key=lambda f: (f.quiet, _span(f) is None))
        self.finding = min(self.finding, max(0, len(self.findings) - 1)) if same else 0
        self.panes = blocks.panes(case, self.findings, self.unfolded, self.scores) if case else []
        self.mark()
        for pane in self.panes:
            pane.top = tops.get(pane.name, 0)
        if not same:
            self._goals = {}
            self._scroll_to_question()
            self.scroll_to_finding()

    def search_for(self, words: Sequence[str]) -> None:
        self._search = re.compile("|".join(map(re.escape, words)), re.I) if words else None
        self.mark()

    @property
    def pane(self) -> Pane | None:
        named = {pane.name: pane for pane in self.panes}
        return named.get(self.active) or named.get("output")

    @property
    def current(self) -> Finding | None:
        return self.findings[self.finding] if self.findings else None

    def mark(self) -> None:
        marks = self._differences() if self.diffing else self._highlights()
        for pane in self.panes:
            pane.marks, pane.search = marks, self._search
        self.redraw()

    def scroll_to_finding(self) -> None:
        """Scroll to the current finding, and its evidence into view beside it."""
        finding = self.current
        for span in (finding.evidence, _span(finding)) if finding else ():
            for pane in self.panes:
                if span and pane.holds(span):
                    self._keep_in_view(pane, span)

    def _keep_in_view(self, pane: Pane, span: Span) -> None:
        pane.goal = self._goals[pane.name] = span

    def unfold(self) -> None:
        self.unfolded, self._goals = not self.unfolded, {}
        self.show(self.case, self.findings, same=True)

    def toggle_diff(self) -> None:
        self.diffing = not self.diffing
        self.mark()

    def next_pane(self, by: int) -> None:
        if self.pane:
            self.active = self.panes[(self.panes.index(self.pane) + by) % len(self.panes)].name
            self.redraw()

    def scroll_pane(self, pane: Pane, by: int) -> None:
        self._goals.pop(pane.name, None)
        pane.scroll(by)
        self.redraw()

    def redraw(self) -> None:
        self._drawn = None
        self.refresh()

    def _scroll_to_question(self) -> None:
        turns = shown.input_turns(self.case) if self.case else []
        asked = [Span("input", start, end) for turn, start, end in turns if turn.role == "user"]
        for pane in self.panes:
            if pane.name == "input" and asked:
                self._keep_in_view(pane, asked[-1])
            elif self._search:
                found = ((b, self._search.search(b.text)) for b in pane.blocks if b.field)
                block, match = next(((b, m) for b, m in found if m), (None, None))
                if block and block.field and match:
                    at = block.offset + match.start()
                    self._keep_in_view(pane, Span(block.field, at, at + 1, block.index))

    def _highlights(self) -> list[Mark]:
        marks = [Mark(span, "evidence") for span in self.agreed]
        # Later marks are drawn over earlier ones, so hints go first.
        for finding in reversed(self.findings):
            if span := _span(finding):
                long = finding.times or span.end - span.start > _LONG_MARK
                style = "hint" if finding.quiet else "loop" if long else "fault"
                if finding is self.current and len(self.findings) > 1:
                    style += " bold underline"
                marks += [Mark(part, style) for part in finding.drawn]
        if self.current and self.current.evidence:
            marks.insert(0, Mark(self.current.evidence, "evidence"))
        return marks

    def closest_reference(self) -> Span | None:
        """The accepted answer to diff against. None if all are too unlike the output for that."""
        from evaltui.text.diff import closest

        if not self.case:
            return None
        references = self.case.reference
        at = closest(shown.output_text(self.case), references)
        if at is None:
            return None
        start = sum(len(reference) + 1 for reference in references[:at])
        return Span("reference", start, start + len(references[at]))

    def _differences(self) -> list[Mark]:
        from evaltui.text.diff import word_diff

        closest = self.closest_reference()
        if not self.case or not closest:
            return self._highlights()
        reference = shown.reference_text(self.case)[closest.start : closest.end]
        missing, added = word_diff(reference, shown.output_text(self.case))
        return [Mark(Span("output", *span), "added") for span in added] + [
            Mark(Span("reference", closest.start + a, closest.start + b), "missing")
            for a, b in missing
        ]

    def lines(self, width: int, height: int) -> Sequence[Line]:
        if not self._drawn or self._drawn[0] != (width, height):
            self._drawn = (width, height), self._compose_lines(width, height)
        return self._drawn[1]

    def _compose_lines(self, width: int, height: int) -> list[Line]:
        if not self.panes or width < 24 or height < 5:
            said = self.empty if not self.panes else [[("The window is too small.", "warn")]]
            rows = [row for line in said for row in layout.flow(line, width - 4) or [[]]]
            centred = [[(" " * ((width - layout.width_of(row)) // 2), ""), *row] for row in rows]
            return [[]] * (height // 3) + centred
        notes = self._footnotes(width)[: max(0, height - 8)]
        before = [place for _, place in self._places]
        self._places = self._arrange(Region(0, 0, width, height - len(notes)))
        lines: list[Line] = [[] for _ in range(height - len(notes))]
        for pane, place in self._places:
            if place not in before:
                pane.goal = self._goals.get(pane.name)
            drawn = pane.draw(place.width, place.height, pane is self.pane)
            for line, part in zip(lines[place.y :], drawn, strict=False):
                line += part
        return lines + notes

    def _arrange(self, room: Region) -> list[tuple[Pane, Region]]:
        if self.pane and (self.zoomed or room.height < 9):
            return [(self.pane, room)]
        named = {pane.name: pane for pane in self.panes}
        places = []
        if room.width >= WIDE:
            names = [["input", "context"], ["output"], ["reference"]]
        else:
            names = [["output"], ["reference", "context"]]
            if asked := named.get("input"):
                height = min(len(asked.rows(room.width)) + 2, max(3, room.height // 3))
                above, room = room.split_horizontal(height)
                places.append((asked, above))
        columns = [found for column in names if (found := [named[n] for n in column if n in named])]
        for left, column in zip(range(len(columns), 0, -1), columns, strict=True):
            place, room = room.split_vertical(room.width // left)
            if len(column) == 2:
                first, second = (len(pane.rows(place.width)) + 2 for pane in column)
                height = min(first, max(3, place.height * 2 // 5, place.height - second))
                above, place = place.split_horizontal(height)
                places.append((column[0], above))
            places.append((column[-1], place))
        return places

    def _pane_at(self, event: events.MouseEvent) -> Pane | None:
        return next((pane for pane, at in self._places if at.contains(event.x, event.y)), None)

    def on_click(self, event: events.Click) -> None:
        if pane := self._pane_at(event):
            self.active = pane.name
            self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        if pane := self._pane_at(event):
            self.scroll_pane(pane, _WHEEL)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        if pane := self._pane_at(event):
            self.scroll_pane(pane, -_WHEEL)


def _span(finding: Finding) -> Span | None:
    if finding.field is None or finding.end <= finding.start:
        return None
    return Span(finding.field, finding.start, finding.end, finding.index)
