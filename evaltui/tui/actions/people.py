"""The blind audit, agreement between reviewers, and calibration."""

from collections.abc import Callable, Sequence
from typing import Any

from evaltui.errors import EvaltuiError
from evaltui.ingest import checking, loader
from evaltui.judge.calibration import calibrate, document, threshold
from evaltui.judge.calibration.calibrate import Options
from evaltui.judge.calibration.confusion import FIRST_AUDIT
from evaltui.render.document import Document
from evaltui.review import agreement, agreement_document, audit
from evaltui.stored import Run, View
from evaltui.tui.base import BaseScreen
from evaltui.tui.figures import FiguresScreen
from evaltui.tui.review.audit import AuditScreen
from evaltui.tui.review.queue import AT_ONCE, Queue
from evaltui.tui.review.screen import ReviewScreen, open_cases
from evaltui.tui.widgets.picker import Choice, pick
from evaltui.tui.widgets.prompt import Prompt
from evaltui.workspace import Workspace

_ABOUT = {"auto": "the automatic verdict", "severity": "how the checks rank it"}


def start_audit(screen: ReviewScreen) -> None:
    _when_checked(screen, screen.view.runs, lambda found: _audit(screen, found))


def open_agreement(screen: ReviewScreen) -> None:
    ids = screen.view.runs
    _when_checked(screen, ids, lambda _: screen.app.push_screen(AgreementScreen(screen.ws, ids)))


def open_calibration(screen: ReviewScreen) -> None:
    def show(found: Sequence[Run]) -> None:
        def chosen(name: str) -> None:
            screen.app.push_screen(CalibrationScreen(screen.ws, screen.view.runs, name))

        if name := threshold.obvious(found):
            chosen(name)
        else:
            _pick_score(screen, found, chosen)

    _when_checked(screen, screen.view.runs, show)


def _when_checked(
    screen: BaseScreen, ids: Sequence[int], then: Callable[[list[Run]], object]
) -> None:
    """A sample or a figure from a part of a run would pass for the whole's."""
    if checking.are_ready(screen.ws, ids):
        then([screen.ws.run(run_id) for run_id in ids])
        return

    def checked(_: object) -> None:
        screen.say("The checks are done. Press the key again.", "accent")

    screen.say("This needs the whole run, which is still being checked.", "warn")
    screen.app.jobs.submit(loader.refresh, tuple(ids), then=checked)


def _audit(screen: BaseScreen, found: Sequence[Run]) -> None:
    ws, label = screen.ws, screen.app.keymap.label

    def show(view: View) -> None:
        finished = (
            f"The audit is done. Leave it, then {label('calibrate')} shows the true pass rate, "
            f"{label('agreement')} how far reviewers agree, and {label('audit')} draws more."
        )
        screen.app.push_screen(AuditScreen(Queue(ws, view), finished))

    if begun := audit.resume(ws, found):
        show(begun)
        return
    done, total = audit.size_chosen(ws, found), sum(run.cases for run in found)
    most = min(total, AT_ONCE)
    usual = min(done + FIRST_AUDIT, most)

    def accept(text: str) -> None:
        typed = text.strip().replace(",", "") or str(usual)
        if not (typed.isascii() and typed.isdigit() and len(typed) < 10 and int(typed)):
            raise EvaltuiError(f"Type a number of cases, from 1 to {most:,}.")
        if int(typed) > most < total:
            raise EvaltuiError(f"An audit takes up to {most:,} cases.")
        show(audit.start(ws, found, min(int(typed), total)))

    so_far = f"You have done {done:,}. " if done else ""
    hint = f"{so_far}Enter takes {usual:,}. Every reviewer gets the same cases, in the same order."
    screen.ask(Prompt("Cases to audit blind" + " in all" * bool(done), accept, hint=hint))


def _pick_score(screen: BaseScreen, found: Sequence[Run], then: Callable[[str], object]) -> None:
    choices = [
        Choice(name, _ABOUT.get(name, ""), name) for name in threshold.names(screen.ws, found)
    ]
    pick(screen, "Which score should be compared with people's?", choices, then)


class _ReviewsScreen(FiguresScreen):
    """Figures on the whole of some runs' reviews, for one criterion or all."""

    def __init__(self, title: str, ws: Workspace, ids: Sequence[int]) -> None:
        super().__init__(title, lambda: self.page(ws, View(tuple(ids))))
        self.ids = ids
        self.criterion: str | None = None
        self.criteria: list[str] = []
        self.disputed: list[int] = []

    def page(self, ws: Workspace, view: View) -> Document:
        raise NotImplementedError

    def more_hints(self) -> list[tuple[str, str]]:
        return [("A", "audit"), *[("c", "criterion")] * (len(self.criteria) > 1)]

    def press(self, key: str) -> bool:
        if key == "A":
            _when_checked(self, self.ids, lambda found: _audit(self, found))
        elif key == "c" and self.criteria:
            choices = [Choice(name or "all criteria", "", name) for name in (None, *self.criteria)]
            pick(self, "Which criterion?", choices, self._narrow)
        else:
            return super().press(key)
        return True

    def open_disputed(self, title: str) -> None:
        if not self.disputed:
            raise EvaltuiError("There are none.")
        open_cases(self.app, title, self.disputed, keep_order=True)

    def _narrow(self, criterion: str | None) -> None:
        self.criterion = criterion
        self.rebuild()


class AgreementScreen(_ReviewsScreen):
    STARTS_AT = ("Disagreements",)

    def __init__(self, ws: Workspace, ids: Sequence[int]) -> None:
        super().__init__(agreement_document.TITLE, ws, ids)

    def page(self, ws: Workspace, view: View) -> Document:
        found = agreement.build(ws, view, self.criterion)
        self.criteria, self.disputed = found.criteria, agreement_document.disagreements(found)
        return agreement_document.document(found)

    def more_hints(self) -> list[tuple[str, str]]:
        return [("d", "disagreements"), *super().more_hints()]

    def press(self, key: str) -> bool:
        if key != "d":
            return super().press(key)
        self.open_disputed("Disagreements")
        return True


class CalibrationScreen(_ReviewsScreen):
    STARTS_AT = ("Surprising",)

    def __init__(self, ws: Workspace, ids: Sequence[int], score: str) -> None:
        super().__init__(document.TITLE, ws, ids)
        self.options = Options(score)
        self.found: calibrate.Calibration | None = None

    def page(self, ws: Workspace, view: View) -> Document:
        found = calibrate.build(ws, view, self.options._replace(criterion=self.criterion))
        self.found, self.criteria = found, found.criteria
        return document.document(found)

    def more_hints(self) -> list[tuple[str, str]]:
        hints = [("s", "surprising"), ("m", "score"), ("t", "threshold"), *super().more_hints()]
        if self.options.all_reviews:
            return [*hints, ("e", "audit only")]
        return hints + [("e", "every review")] * bool(self.found and self.found.left_out)

    def press(self, key: str) -> bool:
        if key == "s":
            self._open_surprising()
        elif key == "m":
            found = [self.ws.run(run_id) for run_id in self.ids]
            _pick_score(self, found, lambda name: self._change(score=name, threshold=None))
        elif key == "e":
            self._change(all_reviews=not self.options.all_reviews)
        elif key == "t" and self.found:
            self._ask_threshold(self.found)
        else:
            return super().press(key)
        return True

    def _change(self, **options: Any) -> None:
        self.options = self.options._replace(**options)
        self.rebuild()

    def _open_surprising(self) -> None:
        """This score against people, and then what the filter finds: a judge against the checks."""
        ws, ids, options = self.ws, tuple(self.ids), self.options._replace(criterion=self.criterion)

        def show(rows: list[int]) -> None:
            self.disputed = rows
            self.open_disputed("Surprising")

        self.in_background("surprising", lambda: calibrate.surprising(ws, ids, options), show)

    def _ask_threshold(self, found: calibrate.Calibration) -> None:
        from evaltui.records import to_number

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
