"""Say what became of promoted cases."""

from evaltui.golden import promote
from evaltui.golden.promote import Promoted
from evaltui.tui.base import BaseScreen


def acknowledge(screen: BaseScreen, done: list[Promoted], remedy: str = "") -> None:
    said, notes = promote.acknowledgement(done)
    screen.message = [(f"Last: {said}", "text")]
    if notes:
        advice = [*notes, remedy] if remedy and len(done) == 1 else notes
        screen.message += [(". ", "text"), (". ".join(advice) + ".", "warn")]
    screen.update_bars()
