"""Agreement between reviewers, and what it shares with calibration."""

from collections.abc import Sequence

from evaltui.errors import EvaltuiError
from evaltui.render.document import Document
from evaltui.review import agreement, agreement_document
from evaltui.stored import View
from evaltui.tui.figures import FiguresScreen, push_when_checked
from evaltui.tui.review.audit import open_audit, when_checked
from evaltui.tui.review.screen import ReviewScreen, open_cases
from evaltui.tui.widgets.picker import Choice, pick
from evaltui.workspace import Workspace


class ReviewFiguresScreen(FiguresScreen):
    """Figures on the whole of some runs' reviews, for one criterion or all."""

    BINDINGS = [("A", "audit", "audit"), ("c", "criterion", "criterion")]

    def __init__(self, title: str, ws: Workspace, ids: Sequence[int]) -> None:
        super().__init__(title, lambda: self.page(ws, View(tuple(ids))))
        self.ids = ids
        self.criterion: str | None = None
        self.criteria: list[str] = []
        self.disputed: list[int] = []

    def page(self, ws: Workspace, view: View) -> Document:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "criterion":
            return len(self.criteria) > 1
        return super().check_action(action, parameters)

    def action_audit(self) -> None:
        when_checked(self, self.ids, lambda found: open_audit(self, found))

    def action_criterion(self) -> None:
        choices = [Choice(name or "all criteria", "", name) for name in (None, *self.criteria)]
        pick(self, "Which criterion?", choices, self._narrow)

    def open_disputed(self, title: str) -> None:
        if not self.disputed:
            raise EvaltuiError("There are none.")
        open_cases(self.app, title, self.disputed, keep_order=True)

    def _narrow(self, criterion: str | None) -> None:
        self.criterion = criterion
        self.rebuild()


class AgreementScreen(ReviewFiguresScreen):
    BINDINGS = [("d", "disagreements", "disagreements")]
    STARTS_AT = ("Disagreements",)

    def __init__(self, ws: Workspace, ids: Sequence[int]) -> None:
        super().__init__(agreement_document.TITLE, ws, ids)

    def page(self, ws: Workspace, view: View) -> Document:
        found = agreement.Agreement(ws, view, self.criterion)
        self.criteria, self.disputed = found.criteria, agreement_document.disagreements(found)
        return agreement_document.document(found)

    def action_disagreements(self) -> None:
        self.open_disputed("Disagreements")


def open_agreement(screen: ReviewScreen) -> None:
    ids = screen.view.runs
    push_when_checked(screen.app, ids, AgreementScreen(screen.ws, ids))
