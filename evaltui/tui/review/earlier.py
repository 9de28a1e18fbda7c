"""A line under the panes for an answer that changed: what the last run said, and how it did."""

from collections.abc import Callable

from evaltui.render.layout import Line
from evaltui.review.earlier import Earlier, earlier_answer, runs_before
from evaltui.stored import Run, StoredCase
from evaltui.text import shown
from evaltui.text.safe import one_line
from evaltui.tui.base import BaseScreen
from evaltui.tui.review.case_rows import VERDICT_SIGNS

_AT_ONCE = 10_000  # earlier cases to look through without a thread
_AFTER = 0.2  # seconds, so that a held arrow key starts no search


class EarlierLine:
    def __init__(self, screen: BaseScreen, redraw: Callable[[], None]) -> None:
        self.screen, self._redraw = screen, redraw
        self._wanted: StoredCase | None = None
        self.lines: list[Line] = []
        self._before: dict[int, list[Run]] = {}

    def look_up(self, stored: StoredCase | None) -> None:
        screen, ws = self.screen, self.screen.ws
        self.lines = [[] for _ in self.lines]  # once needed it stays, so the panes keep still
        screen.cancel("earlier")
        self._wanted = stored
        if not stored:
            return
        if stored.run_id not in self._before:
            self._before[stored.run_id] = runs_before(ws, stored.run_id)
        before = self._before[stored.run_id]

        def search() -> None:
            if self._wanted is stored:
                screen.in_background(
                    "earlier", lambda: earlier_answer(ws, stored, before), self._show
                )

        if sum(run.cases for run in before) > _AT_ONCE:
            screen.set_timer(_AFTER, search)
        elif before:
            self._show(earlier_answer(ws, stored, before))

    def _show(self, earlier: Earlier | None) -> None:
        if not earlier:
            return
        run, stored, said = earlier
        verdict = said.verdict or (stored.assessment.verdict if stored.assessment else "unchecked")
        sign, style = VERDICT_SIGNS[verdict]
        how = verdict if said.score is None else f"scored {round(said.score, 1):g}"
        answer = one_line(shown.output_text(stored.case) or stored.case.error or "(empty)", 300)
        before = (f" Before, in {one_line(run.name, 24)}: ", "dim")
        self.lines = [[before, (f"{sign} {how}", style), (f" “{answer}”", "dim italic")]]
        self._redraw()
