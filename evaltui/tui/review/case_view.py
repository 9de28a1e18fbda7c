"""One case in its panes, side by side or, in a narrow window, with the question on top."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from textual import events
from textual.geometry import Region

from evaltui.checks.registry import REVIEWER_MARK
from evaltui.errors import EvaltuiError
from evaltui.model import Case, Finding, Score, Span
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.text import shown
from evaltui.text.transcript import Step
from evaltui.tui.review import arrangement, blocks, highlights
from evaltui.tui.review.finder import Finder
from evaltui.tui.widgets.canvas import Canvas
from evaltui.tui.widgets.pane import Mark, Pane

if TYPE_CHECKING:
    from evaltui.tui.review.walk import Walk  # not loaded before the first case

_WHEEL = 3  # rows
_PAGED_FIRST = ("output", "context", "reference")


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
        self.zoomed = self.diffing = self.unfolded = self.raw = False
        self.blind = False
        self.chosen: Span | None = None  # what `m` marks: a sentence, a match or what was dragged
        self.finder: Finder | None = None
        self.walked: Walk | None = None
        self.key_for: Callable[[str], str] = lambda _: ""  # an action's key, for hints
        self.dragged: Callable[[], object] | None = None  # called once a drag has set `chosen`
        self._drag_from: tuple[Pane, Span] | None = None
        self._dragging: Span | None = None
        self._paged: list[str] = []  # the panes that Space has moved, for `b` to go back through
        self._search: re.Pattern[str] | None = None
        # What each pane holds in view, through any change of size, until it is scrolled by hand.
        self._goals: dict[str, list[Span]] = {}
        self._footnotes = footnotes
        self._places: list[tuple[Pane, Region]] = []
        self._drawn: tuple[tuple[int, int], list[Line]] | None = None

    def show(self, case: Case | None, findings: Sequence[Finding] = (), same: bool = False) -> None:
        """`same` keeps the scrolling, for a case that is only being brought up to date."""
        tops = {pane.name: pane.top for pane in self.panes} if same else {}
        self.unfolded = self.unfolded and same
        self.case = case
        self.findings = self._in_order(finding for finding in findings if not finding.dismissed)
        self.finding = min(self.finding, max(0, len(self.findings) - 1)) if same else 0
        if not same:
            self._goals, self._paged = {}, []
            self.chosen = self.finder = self.walked = self._drag_from = self._dragging = None
        self.panes = self._build_panes()
        self.mark()
        for pane in self.panes:
            pane.top, pane.goals = tops.get(pane.name, 0), self._goals.get(pane.name, ())
        if not same:
            self._scroll_to_question()
            self.scroll_to_finding()

    def _in_order(self, findings: Iterable[Finding]) -> list[Finding]:
        return sorted(findings, key=lambda f: (f.quiet, highlights.span_of(f) is None))

    def _build_panes(self) -> list[Pane]:
        if not self.case:
            return []
        # The question is a goal too, but is no reason to unfold anything.
        opened = self.walked.passages if self.walked else []
        opened += [self.chosen] if self.chosen else []
        return blocks.panes(self.case, self.findings, self.unfolded, self.scores, opened, self.raw)

    @property
    def step(self) -> Step | None:
        """The chosen step, in a view that shows an agent's run."""
        return None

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

    def next_finding(self, by: int) -> int:
        return (self.finding + by) % len(self.findings)

    def mark(self) -> None:
        marks = self.walked.marks() if self.walked else []
        marks += self._differences() if self.diffing else self._highlights()
        if self.finder and (found := self.finder.current):
            marks.append(Mark(found, "found"))
        if self._dragging:
            marks.append(Mark(self._dragging, "found"))
        search = self.finder.pattern if self.finder else self._search
        for pane in self.panes:
            pane.marks, pane.search = marks, search
        self.redraw()

    def walk(self, by: int) -> None:
        """Go to the next or previous sentence, and bring what is closest to it into view."""
        from evaltui.tui.review.walk import Walk

        if not self.case:
            return
        walked = self.walked or Walk(self.case)
        count = len(walked.sentences)
        at = walked.at + by if self.walked else 0 if by > 0 else count - 1
        if not count:
            raise EvaltuiError("This answer has no sentence.")
        if not 0 <= at < count:
            raise EvaltuiError(f"That was the {'last' if by > 0 else 'first'} sentence.")
        walked.go_to(at)
        self.walked, self.chosen, self.finder = walked, walked.sentence, None
        if inside := self.findings_in(walked.sentence):
            self.finding = self.findings.index(inside[0])
        self._bring_into_view([walked.sentence, *walked.passages])

    def findings_in(self, span: Span) -> list[Finding]:
        """The faults that start there, people's marks first."""
        same = (f for f in self.findings if (f.field, f.index) == (span.field, span.index))
        inside = [f for f in same if f.start < span.end and span.start < f.end and not f.quiet]
        return sorted(inside, key=lambda finding: finding.check != REVIEWER_MARK.name)

    def to_mark(self) -> Span | None:
        """What is chosen. An answer of one sentence needs no choosing."""
        from evaltui.tui.review.walk import Walk

        if self.chosen is None and self.case and len(Walk(self.case).sentences) == 1:
            self.walk(1)
        if self.chosen and self.chosen.index < 0:
            raise EvaltuiError("Only the answer and what it was given can be marked.")
        return self.chosen

    def stop_reading(self) -> bool:
        """End a search, or else a walk. False if there is neither."""
        if self.finder:
            self.finder, self.chosen = None, self.walked.sentence if self.walked else None
        elif self.walked or self.chosen:
            self.walked = self.chosen = None
        else:
            return False
        self.mark()
        return True

    def searched(self) -> Iterable[tuple[Span, str]]:
        return blocks.texts(self.case, self.scores) if self.case else ()

    def go_to(self, span: Span) -> None:
        """Show a match, even one that is folded away or in a pane that is out of view."""
        self.chosen = span
        self._bring_into_view([span])
        holder = next((pane for pane in self.panes if pane.holds(span)), None)
        if holder and not any(pane.name == holder.name for pane, _ in self._places):
            self.active = holder.name

    def _bring_into_view(self, spans: Sequence[Span]) -> None:
        if folded := [span for span in spans if not any(p.has_unfolded(span) for p in self.panes)]:
            for fresh in self._build_panes():
                old = next((pane for pane in self.panes if pane.name == fresh.name), None)
                if old and any(map(fresh.holds, folded)):
                    fresh.title, fresh.top = old.title, old.top
                    self.panes[self.panes.index(old)] = fresh
        for pane in self.panes:
            if held := [span for span in spans if pane.holds(span)]:
                self._keep_in_view(pane, *held)
        self.mark()

    def scroll_to_finding(self) -> None:
        """Scroll to the current finding, and its evidence into view beside it."""
        finding = self.current
        for span in (finding.evidence, highlights.span_of(finding)) if finding else ():
            for pane in self.panes:
                if span and pane.holds(span):
                    self._keep_in_view(pane, span)

    def _keep_in_view(self, pane: Pane, *spans: Span) -> None:
        pane.goals = self._goals[pane.name] = list(spans)

    def unfold(self) -> None:
        self.unfolded, self._goals = not self.unfolded, {}
        self.show(self.case, self.findings, same=True)

    def toggle_raw(self) -> None:
        self.raw = not self.raw
        self.show(self.case, self.findings, same=True)

    def toggle_diff(self) -> None:
        self.diffing = not self.diffing
        self.mark()

    def next_pane(self, by: int) -> None:
        if self.pane:
            self._paged = []
            self.active = self.panes[(self.panes.index(self.pane) + by) % len(self.panes)].name
            self.redraw()

    def scroll_pane(self, pane: Pane, by: int) -> None:
        self._goals.pop(pane.name, None)
        pane.scroll(by)
        self.redraw()

    def page(self, by: int) -> None:
        """Page the chosen pane or, once that is at its end, another that has more."""
        if self.size.area:
            self.lines(*self.size)  # a key may come before the paint
        if pane := self._next_paged() if by > 0 else self._last_paged():
            self._paged += [pane.name] * (by > 0)
            self.scroll_pane(pane, by * pane.page)

    def _next_paged(self) -> Pane | None:
        more = [pane for pane, _ in self._places if not pane.at_end]
        first = [self.active, *_PAGED_FIRST, *(pane.name for pane in more)]
        return min(more, key=lambda pane: first.index(pane.name), default=None)

    def _last_paged(self) -> Pane | None:
        more = [pane for pane, _ in self._places if pane.top]
        last = [self._paged.pop()] if self._paged else []
        first = [*last, self.active, *(pane.name for pane in more)]
        return min(more, key=lambda pane: first.index(pane.name), default=None)

    def overflows(self, width: int, height: int) -> bool:
        """Whether a pane would have to scroll, given this much room."""
        if not self.panes or width < 24 or height < 5:
            return False
        places = self._arrange(Region(0, 0, width, height))
        return any(len(pane.rows(at.width)) + 2 > at.height for pane, at in places)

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
        return highlights.of_findings(self.findings, self.current, self.agreed, bool(self.walked))

    def _differences(self) -> list[Mark]:
        marks = highlights.differences(self.case) if self.case else None
        return self._highlights() if marks is None else marks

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
                pane.goals = self._goals.get(pane.name, ())
            pane.fit(place.width, place.height)
        paged = self._next_paged()
        for pane, place in self._places:
            pages = self.key_for("pane_down") if pane is paged else ""
            drawn = pane.draw(place.width, place.height, pane is self.pane, self._keys(pane), pages)
            for line, part in zip(lines[place.y :], drawn, strict=False):
                line += part
        return lines + notes

    def _arrange(self, room: Region) -> list[tuple[Pane, Region]]:
        if self.pane and (self.zoomed or room.height < 9):
            return [(self.pane, room)]
        named = {pane.name: pane for pane in self.panes}
        if room.width >= arrangement.WIDE:
            return arrangement.wide(named, room)
        walked = self.walked
        needs_input = self.active == "input" or bool(walked and "input" in walked.fields)
        return arrangement.narrow(named, room, walked.sentence if walked else None, needs_input)

    def _keys(self, pane: Pane) -> Line:
        """The keys that would show more of this pane."""
        useful = [("unfold", "unfolds")] * pane.is_folded
        useful += [("raw", "formatted" if self.raw else "raw")] * (self.raw or pane.hides_syntax)
        named = [(key, does) for name, does in useful if (key := self.key_for(name))]
        return [
            piece for key, does in named for piece in ((f" {key}", "key"), (f" {does} ", "dim"))
        ]

    def _pane_at(self, event: events.MouseEvent) -> Pane | None:
        return next((pane for pane, at in self._places if at.contains(event.x, event.y)), None)

    def on_click(self, event: events.Click) -> None:
        if pane := self._pane_at(event):
            self.active, self._paged = pane.name, []
            self.redraw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        pane = self._pane_at(event)
        if self.dragged and event.button == 1 and pane:
            start = self._character_at(pane, event)
            self._drag_from = (pane, start) if start and start.index >= 0 else None
            self.capture_mouse(self._drag_from is not None)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag_from:
            self._drag_to(event)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        if self._drag_from:
            self._drag_to(event)
        span, self._drag_from, self._dragging = self._dragging, None, None
        if span and self.dragged:
            self.chosen = span
            self.mark()
            self.dragged()

    def _drag_to(self, event: events.MouseEvent) -> None:
        if not (self._drag_from and self.case):
            return
        pane, start = self._drag_from
        end = self._character_at(pane, event)
        if end and (end.field, end.index) == (start.field, start.index):
            text = shown.field_text(self.case, start.field, start.index)
            # A click that slips by one cell is still a click.
            is_drag = abs(end.start - start.start) > 1 or (self._dragging and end != start)
            self._dragging = highlights.whole_words(text, start, end) if is_drag else None
            self.mark()

    def _character_at(self, pane: Pane, event: events.MouseEvent) -> Span | None:
        place = next((at for each, at in self._places if each is pane), None)
        return pane.character_at(event.x - place.x, event.y - place.y) if place else None

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        if pane := self._pane_at(event):
            self.scroll_pane(pane, _WHEEL)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        if pane := self._pane_at(event):
            self.scroll_pane(pane, -_WHEEL)
