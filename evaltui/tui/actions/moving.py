"""Moving in the list, and selecting from it."""

from evaltui.errors import EvaltuiError
from evaltui.stored import View
from evaltui.tui.review.screen import ReviewScreen, open_view


def move(screen: ReviewScreen, by: int) -> None:
    screen.move_to(screen.queue.cursor + by)


def page(screen: ReviewScreen, by: int) -> None:
    move(screen, by * max(1, screen.case_list.size.height))


def first(screen: ReviewScreen) -> None:
    screen.move_to(0)


def last(screen: ReviewScreen) -> None:
    _need_whole_list(screen)
    screen.move_to(len(screen.queue))


def open_fold(screen: ReviewScreen) -> None:
    if members := screen.queue.listing.folds.get(screen.case.row):
        view = View(screen.view.runs, rows=tuple(members), title="The same error", fold=False)
        open_view(screen.app, view)


def select(screen: ReviewScreen) -> None:
    selected, members = screen.app.selected, screen.queue.members(screen.case.row)
    if screen.case.row in selected:
        selected.difference_update(members)
    else:
        selected.update(members)
    screen.queue.cursor = min(screen.queue.cursor + 1, len(screen.queue) - 1)
    screen.selection_changed()


def select_all(screen: ReviewScreen) -> None:
    _need_whole_list(screen)
    listing = screen.queue.listing
    screen.app.selected.update(listing.rows, *listing.folds.values())
    screen.selection_changed()


def _need_whole_list(screen: ReviewScreen) -> None:
    if not screen.queue.listing.whole:
        raise EvaltuiError("The list is still being put in order. Try again in a moment.")
