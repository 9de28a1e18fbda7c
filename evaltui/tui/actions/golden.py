"""Promote cases, edit their golden entries, and open the golden set."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from evaltui import records
from evaltui.golden import promote as promoting
from evaltui.golden.promote import Promoted
from evaltui.tui.base import BaseScreen
from evaltui.tui.review.screen import ReviewScreen

T = TypeVar("T")
_AT_ONCE = 20_000  # bytes of a case; redacting more takes longer than a key may


def promote(screen: ReviewScreen) -> None:
    ws, rows, mode = screen.ws, screen.targets(), screen.mode
    _work(screen, rows, lambda: promoting.promote(ws, rows, mode), partial(_promoted, screen))


def _work(
    screen: ReviewScreen, rows: Sequence[int], work: Callable[[], T], then: Callable[[T], object]
) -> None:
    quick = rows == [screen.case.row] and len(records.encode(screen.case.case)) <= _AT_ONCE
    screen.saving(work, then, quick, "Looking for personal details…")


def acknowledge(screen: BaseScreen, done: list[Promoted], remedy: str = "") -> None:
    said, notes = promoting.acknowledgement(done)
    screen.message = [(f"Last: {said}", "text")]
    if notes:
        advice = [*notes, remedy] if remedy and len(done) == 1 else notes
        screen.message += [(". ", "text"), (". ".join(advice) + ".", "warn")]
    screen.update_bars()


def _promoted(screen: ReviewScreen, done: list[Promoted]) -> None:
    screen.app.selected.clear()
    screen.changed()
    acknowledge(screen, done, f"{screen.app.keymap.label('edit_golden')} edits it")
    screen.app.after_saving()


def edit_golden(screen: ReviewScreen) -> None:
    from evaltui.golden import edit_case
    from evaltui.tui.golden.editor import GoldenEditor, Saved

    def closed(saved: Saved | None) -> None:
        if saved:
            screen.changed()
            acknowledge(screen, [saved.promoted])
        else:
            screen.say("The golden set is unchanged.")

    def ready(editable: edit_case.Editable) -> None:
        screen.say("")
        screen.app.push_screen(GoldenEditor(editable, screen.mode), closed)

    ws, row = screen.ws, screen.case.row
    _work(screen, [row], lambda: edit_case.of_case(ws, row), ready)
