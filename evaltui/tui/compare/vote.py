"""Choose the better of two answers, without knowing which run gave which."""

from textual.app import ComposeResult

from evaltui.measure.compare import votes
from evaltui.measure.compare.votes import Ballot, Booth, VoteChoice
from evaltui.model import Case, Message
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.stored import Run
from evaltui.text import shown
from evaltui.text.safe import one_line
from evaltui.tui.base import BaseScreen
from evaltui.tui.compare.pair_view import Beside, PairView
from evaltui.workspace import Workspace

_CHOICES: dict[str, VoteChoice] = {
    **dict.fromkeys(("left", "h", "1"), "left"),
    **dict.fromkeys(("right", "l", "2"), "right"),
    **dict.fromkeys(("down", "t", "=", "0"), "tie"),
}


class VoteScreen(BaseScreen):
    """It shows no tally, since knowing who leads would sway the next vote."""

    def __init__(self, base: Run, new: Run, key: str | None = None, alone: bool = False) -> None:
        super().__init__()
        self.booth: Booth | None = None
        self.ballot: Ballot | None = None
        self.view = PairView(lambda _: [], self._beside)
        self._runs, self._key, self._alone = (base, new), key, alone

    def body(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        ws = self.ws

        def opened(booth: Booth) -> None:
            self.booth = booth
            self._next()

        self.in_background("booth", lambda: votes.open_booth(ws, *self._runs, self._key), opened)

    def _next(self) -> None:
        assert self.booth
        self.ballot = self.booth.ballot()
        done = "You have voted on every pair. Esc shows the result."
        self.view.empty = [[(done if self.booth.voted else "No pair's answers differ.", "bold")]]
        self.view.active = "input"  # a frame around one answer would draw votes to it
        self.view.show(self.ballot and _blind(self.ballot, self.ballot.right.case))
        self.update_bars()

    def _beside(self) -> Beside:
        assert self.ballot
        return Beside(_blind(self.ballot, self.ballot.left.case), ("← Left", "Right →"))

    def heading(self) -> Line:
        parts = [[("Which answer is better?", "heading")], [("blind", "dim")]]
        if booth := self.booth:
            parts += [[(f"{booth.voted:,}", "bold"), (" voted", "dim")]]
            parts += [[(f"{booth.left:,}", "bold"), (" to go", "dim")]]
        return layout.joined(parts)

    def hints(self) -> list[tuple[str, str]]:
        voting = [("←", "left"), ("→", "right"), ("↓", "tie"), ("u", "undo"), ("s", "skip")]
        reading = [("tab", "pane"), ("space", "page"), ("d", "diff"), ("z", "zoom")]
        return [*(voting + reading if self.ballot else [("u", "undo")]), ("esc", "done")]

    def press(self, key: str) -> bool:
        if key in ("escape", "q") and self._alone:
            self.app.exit()
        elif key == "u" and self.booth:
            undone = self.booth.undo()
            self._next()
            self.say(*(("Undone",) if undone else ("There is no vote to undo.", "warn")))
        elif key in _CHOICES and self.booth and self.ballot:
            if self.ignores_held(key):
                return True
            self.booth.vote(self.ballot, _CHOICES[key])
            asked = one_line(shown.question(self.ballot.left.case), 20)
            self._next()
            self.say(f"Last: {_CHOICES[key]} on {asked}")
        elif key == "s" and self.booth and self.ballot:
            self.booth.skip()
            self._next()
        else:
            return self._read(key) or super().press(key)
        return True

    def _read(self, key: str) -> bool:
        view, pane = self.view, self.view.pane
        if pane is None:
            return False
        if key in ("tab", "shift+tab"):
            by = 1 if key == "tab" else -1
            view.active = view.panes[(view.panes.index(pane) + by) % len(view.panes)].name
        elif key in ("space", "b"):
            # Both answers page together, so that neither gets read more than the other.
            both = [each for each in view.panes if each.name in ("base", "output")]
            for each in both if pane in both or (pane.name == "input" and pane.at_end) else [pane]:
                each.scroll((1 if key == "space" else -1) * max(1, each.height - 1))
        elif key == "z":
            view.zoomed = not view.zoomed
        elif key == "d":
            view.diffing = not view.diffing
        elif key == "e":
            view.unfolded = not view.unfolded
            view.show(view.case, same=True)
        else:
            return False
        view.mark()
        return True


def _blind(ballot: Ballot, answer: Case) -> Case:
    """One answer with the question and sources of both, and nothing that tells of its run."""
    left, right = ballot.left.case, ballot.right.case
    asked = left.input
    if not isinstance(asked, str):
        asked = [turn for turn in asked if turn.role not in ("system", "developer")]
    return Case(
        input=_neutral(asked, right.input),
        output=shown.output_text(answer),
        error=answer.error and "The call failed.",
        reference=sorted({*left.reference, *right.reference}),
        context=list({p.text: p for p in left.context + right.context}.values()),
    )


def _neutral(asked: str | list[Message], other: str | list[Message]) -> str | list[Message]:
    """Where two templates wrap one question, the choice between them must not follow the side."""
    both_plain = isinstance(asked, str) and isinstance(other, str)
    return min(str(asked), str(other), key=lambda text: (len(text), text)) if both_plain else asked


def vote_alone(ws: Workspace, base: Run, new: Run, key: str | None) -> None:
    """Run the app for voting only."""
    from evaltui.tui import launch
    from evaltui.tui.app import ReviewApp

    app = ReviewApp(ws)
    app.call_later(app.push_screen, VoteScreen(base, new, key, alone=True))
    launch.run(app)
