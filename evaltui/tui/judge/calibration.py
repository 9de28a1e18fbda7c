"""Compare a score with people's verdicts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from evaltui.errors import EvaltuiError
from evaltui.judge.calibration import calibrate, document, threshold
from evaltui.judge.calibration.calibrate import Options
from evaltui.records import to_number
from evaltui.render.document import Document
from evaltui.stored import Run
from evaltui.tui.agreement import ReviewFiguresScreen
from evaltui.tui.base import BaseScreen
from evaltui.tui.review.audit import when_checked
from evaltui.tui.review.screen import ReviewScreen, open_cases
from evaltui.tui.widgets.picker import Choice, pick
from evaltui.tui.widgets.prompt import Prompt

_ABOUT = {"auto": "the automatic verdict", "severity": "how the checks rank it"}


def open_calibration(screen: ReviewScreen) -> None:
    def show(found: Sequence[Run]) -> None:
        def chosen(name: str) -> None:
            screen.app.push_screen(CalibrationScreen(screen.view.runs, name))

        if name := threshold.obvious(found):
            chosen(name)
        else:
            _pick_score(screen, found, chosen)

    when_checked(screen, screen.view.runs, show)


def _pick_score(screen: BaseScreen, found: Sequence[Run], then: Callable[[str], object]) -> None:
    choices = [
        Choice(name, _ABOUT.get(name, ""), name) for name in threshold.names(screen.ws, found)
    ]
    pick(screen, "Which score should be compared with people's?", choices, then)


class CalibrationScreen(ReviewFiguresScreen):
    BINDINGS = [
        ("s", "surprising", "surprising"),
        ("m", "score", "score"),
        ("t", "threshold", "threshold"),
        ("e", "all_reviews(True)", "every review"),
        ("e", "all_reviews(False)", "audit only"),
    ]
    STARTS_AT = ("Surprising",)

    def __init__(self, ids: Sequence[int], score: str) -> None:
        super().__init__(document.TITLE, ids)
        self.options = Options(score)
        self.found: calibrate.Calibration | None = None

    def page(self) -> Document:
        options = self.options._replace(criterion=self.criterion)
        found = calibrate.Calibration(self.ws, self.view, options)
        self.found, self.criteria = found, found.criteria
        return document.document(found)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "all_reviews":
            return super().check_action(action, parameters)
        if self.options.all_reviews:
            return parameters == (False,)
        return parameters == (True,) and bool(self.found and self.found.left_out)

    def action_all_reviews(self, every: bool) -> None:
        self._change(all_reviews=every)

    def action_score(self) -> None:
        found = [self.ws.run(run_id) for run_id in self.view.runs]
        _pick_score(self, found, lambda name: self._change(score=name, threshold=None))

    def _change(self, **options: Any) -> None:
        self.options = self.options._replace(**options)
        self.rebuild()

    def action_surprising(self) -> None:
        """This score against people, and then what the filter finds: a judge against the checks."""
        ws, ids, options = self.ws, self.view.runs, self.options._replace(criterion=self.criterion)
        show = partial(open_cases, self.app, "Surprising", keep_order=True)
        self.in_background("surprising", lambda: calibrate.surprising(ws, ids, options), show)

    def action_threshold(self) -> None:
        if not (found := self.found):
            return
        judge = found.judge
        best = found.best and judge.better(found.best.value)

        def accept(text: str) -> None:
            try:
                self._change(threshold=to_number(text) if text.strip() else best)
            except ValueError:
                raise EvaltuiError("Type the worst score that passes.") from None

        hint = "" if best is None else f"Enter tries the best, {best:.10g}. "
        hint += f"Only here: {self.app.keymap.label('bars')} in the list sets a pass bar."
        self.ask(Prompt(f"Passes at {judge.bar_at(0).sign}", accept, hint=hint))
