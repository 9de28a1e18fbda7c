"""The review screen for a blind sample: an audit, or an assignment."""

from typing import TYPE_CHECKING

from evaltui.errors import EvaltuiError
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.review import reviewing
from evaltui.review.events import ReviewMode
from evaltui.tui.app import ReviewApp
from evaltui.tui.keys import Action
from evaltui.tui.review.queue import Queue
from evaltui.tui.review.screen import ReviewScreen

if TYPE_CHECKING:
    from evaltui.review.open_assignment import OpenAssignment

_BAR = 20
_LIST_ROWS = 5  # a random order has little to say, so the panes get the room


class AuditScreen(ReviewScreen):
    """`finished` says what comes next once every case is reviewed."""

    def __init__(self, queue: Queue, finished: str, note: str = "") -> None:
        super().__init__(queue)
        self._finished, self._note = finished, note
        self._drawn_from = self._sizes()
        self.case_list.styles.max_height = _LIST_ROWS

    @property
    def mode(self) -> ReviewMode:
        """Once a followed log has grown, a sample of its start is no longer a sample of it."""
        return super().mode if self._sizes() == self._drawn_from else ReviewMode("filter", True)

    def _sizes(self) -> list[int]:
        return [run.cases for run in self.queue.cases.runs()]

    def perform(self, action: Action) -> None:
        # Undo returns to its case, which would then be reviewed as if it had been drawn.
        if action.id == "undo" and not reviewing.rows_to_undo(self.ws) <= set(self.view.rows or ()):
            raise EvaltuiError("There is nothing to undo in this sample.")
        super().perform(action)

    def top_lines(self, width: int) -> list[Line]:
        done = self.header.totals.counts.reviewed if self.header.totals else 0
        first, *rest = super().top_lines(width - _BAR - 1)
        filled = done * _BAR // self.queue.total
        bar = [("━" * filled, "good"), ("─" * (_BAR - filled) + " ", "faint")]
        said = (self._finished, "good bold") if done == self.queue.total else (self._note, "accent")
        notes = layout.flow([said], width - 2)[:3] if said[0] else []
        return [[*first, *bar], *rest, *([(" ", ""), *row] for row in notes)]

    def hints(self) -> list[tuple[str, str]]:
        label, criterion = self.app.keymap.label, self.criterion
        low, high = criterion.levels[0].score, criterion.levels[-1].score
        passing = "" if criterion.name else f" ({criterion.passing} and up pass)"
        leave = ("quit", "save and quit") if self.is_home else ("back", "leave")
        names = [leave, ("undo", "undo"), ("note", "note"), ("next_pane", "pane")]
        names += [("pane_down", "page"), ("help", "help")]
        keys = [(label(name), does) for name, does in names if label(name)]
        verdict = f"{label('pass_case')}/{label('fail_case')}", "pass/fail"
        return [(f"{low}-{high}", f"score{passing}"), *keys[:3], verdict, *keys[3:]]


def assignment_app(opened: "OpenAssignment") -> ReviewApp:
    given = opened.assignment
    finished = f"All done, thank you. Press q, and send back {opened.returned.name}"
    home = AuditScreen(Queue(opened.ws, opened.view), finished, given.note)
    app = ReviewApp(opened.ws, home=home)
    app.rubric = given.rubric
    app.after_saving = opened.save
    return app
