"""Going back, quitting, and the look of the app."""

from msgspec.structs import replace

from evaltui.text.safe import one_line
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.theme import DARK, LIGHT


def back(screen: ReviewScreen) -> None:
    """Undoes the innermost thing, one for each press."""
    panes, main = screen.case_view, screen.main
    if panes.zoomed:
        screen.zoom(False)
    elif screen.selecting:
        main.selected.clear()
        screen.selection_changed()
    elif screen.view.filter != screen.opening_filter:
        screen.open(replace(screen.view, filter=screen.opening_filter), keep=screen.queue.current)
    elif screen is not main.home:
        screen.finish_saving_first()
        screen.dismiss()


def leave(screen: ReviewScreen) -> None:
    main = screen.main
    screen.finish_saving_first()
    if screen is not main.home:
        screen.dismiss()
    elif main.drafts and main.drafts != main.drafts_warned_of:
        main.drafts_warned_of = dict(main.drafts)
        draft, again = one_line([*main.drafts.values()][-1], 30), main.keymap.label("quit")
        screen.say(f"The note “{draft}” is not saved. {again} again quits without it.", "warn")
    else:
        main.exit()


def palette(screen: ReviewScreen) -> None:
    screen.app.action_command_palette()


def switch_theme(screen: ReviewScreen) -> None:
    screen.app.theme = (LIGHT if screen.app.current_theme.dark else DARK).name
