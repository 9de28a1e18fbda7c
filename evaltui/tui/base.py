"""What all of the app's screens share: a bar above and below, typing, messages and slow work."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from evaltui.errors import EvaltuiError
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.text.safe import one_line
from evaltui.tui.widgets.canvas import Canvas
from evaltui.tui.widgets.prompt import Prompt
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from evaltui.tui.app import ReviewApp

T = TypeVar("T")
_MESSAGE_ROWS = 4


class Bar(Canvas):
    under = "bar"

    def __init__(self, source: Callable[[int], list[Line]]) -> None:
        super().__init__()
        self._source = source
        self._drawn: list[Line] = []
        self.styles.height = 1

    def update(self) -> None:
        lines = self._source(self.app.size.width)
        if lines != self._drawn:
            if len(lines) != max(1, len(self._drawn)):
                self.styles.height = len(lines)
            self._drawn = lines
            self.refresh()

    def lines(self, width: int, height: int) -> Sequence[Line]:
        return self._source(width) if width != self.app.size.width else self._drawn


class BaseScreen(Screen[Any]):
    """Give it `body`, `heading`, `hints` and `press`. Esc and q go back."""

    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self.prompt: Prompt | None = None
        self.message: Line = []
        self._top = Bar(self.top_lines)
        self._bottom = Bar(self.bottom_lines)
        self._work: dict[str, threading.Event] = {}

    @property
    def main(self) -> "ReviewApp":
        return cast("ReviewApp", self.app)

    @property
    def ws(self) -> Workspace:
        return self.main.ws

    def body(self) -> ComposeResult:
        yield from ()

    def heading(self) -> Line:
        return []

    def hints(self) -> list[tuple[str, str]]:
        """Keys for the foot of the screen, the most useful first."""
        return [("esc", "back")]

    def press(self, key: str) -> bool:
        """Act on a key: its character if it has one, else Textual's name. False passes it on."""
        if key in ("escape", "q"):
            self.finish_saving_first()
            self.dismiss()
            return True
        return False

    def name_case(self, row: int, case_id: str) -> str:
        return one_line(case_id, 28)

    def compose(self) -> ComposeResult:
        yield self._top
        yield from self.body()
        yield self._bottom

    def on_resize(self) -> None:
        self.update_bars()

    def on_unmount(self) -> None:
        for name, cancelled in self._work.items():
            if name != "saving":  # what the reviewer has asked to keep is never given up
                cancelled.set()

    def top_lines(self, width: int) -> list[Line]:
        return [[(" ", ""), *self.heading()]]

    def bottom_lines(self, width: int) -> list[Line]:
        if self.prompt:
            return self.prompt.lines(width)
        room = width - layout.width_of(self.message) - 1
        if room >= 28 and not any("\n" in text for text, _ in self.message):
            hints = layout.key_hints(self.hints(), room)
            return [layout.spread(hints, [*self.message, (" ", "")], width)]
        rows = layout.flow(self.message, width - 2)[:_MESSAGE_ROWS]
        return [[(" ", ""), *row] for row in rows]

    def update_bars(self) -> None:
        self._top.update()
        self._bottom.update()

    def say(self, text: str, style: str = "text") -> None:
        """A message at the foot of the screen. A warning (`warn`, `bad`) goes with the next key."""
        self.message = [(text, style)] if text else []
        self.update_bars()

    def ask(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.update_bars()

    def take_key(self, event: events.Key) -> bool:
        character = event.character if event.is_printable else None
        if self.message and (self.message[0][1] != "text" or len(self.message[0][0]) > 50):
            self.message = []
        handled = True
        with self.explaining():
            if self.prompt:
                self.type_key(event.key, character)
            else:
                handled = self.press(character if character and character != " " else event.key)
        self.update_bars()
        return handled

    def type_key(self, key: str, character: str | None) -> None:
        if not (prompt := self.prompt):
            return
        before = prompt.text
        try:
            with self.ws.plain_errors():
                if key in ("escape", "ctrl+c"):
                    self.prompt = None
                    if prompt.cancel:
                        prompt.cancel(prompt.text)
                elif key == "enter":
                    self.prompt = None
                    prompt.accept(prompt.text)
                else:
                    prompt.edit(key, character)
                    if prompt.text != before:
                        prompt.problem = ""
                        if prompt.changed:
                            prompt.changed(prompt.text)
        except EvaltuiError as error:
            self.prompt, prompt.problem = prompt, str(error)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure that is meant for users into a message, and carry on."""
        try:
            with self.ws.plain_errors("Not saved. "):
                yield
        except EvaltuiError as error:
            self.say(str(error), "bad")

    def in_background(self, name: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Run `work` in a thread and `then` here. Later work of the same name cancels this."""
        self.cancel(name)
        cancelled = self._work[name] = threading.Event()
        ws = self.ws

        def deliver(outcome: Callable[[], object]) -> None:
            if not cancelled.is_set():
                del self._work[name]
                with self.explaining():
                    outcome()

        def run() -> None:
            def fail(error: Exception) -> None:
                raise error

            try:
                with ws.cancellable(cancelled):
                    self.call_later(deliver, partial(then, work()))
            except Exception as error:
                self.call_later(deliver, partial(fail, error))

        self.run_worker(run, name, thread=True)

    def cancel(self, name: str) -> None:
        if running := self._work.pop(name, None):
            running.set()

    @property
    def is_working(self) -> bool:
        return bool(self._work)

    def busy_with(self, name: str) -> bool:
        return name in self._work

    def finish_saving_first(self) -> None:
        if self.busy_with("saving"):
            raise EvaltuiError("Still saving the last change. Try again in a moment.")
