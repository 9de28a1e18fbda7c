"""The app: its screens, and what lasts across them."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from evaltui.errors import EvaltuiError
from evaltui.ingest.jobs import Runner
from evaltui.project import Project
from evaltui.review import position, reviewing
from evaltui.stored import View, run_of
from evaltui.tui.base import BaseScreen
from evaltui.tui.keys import ACTIONS, Action, Keymap
from evaltui.tui.review.loading import Loading
from evaltui.tui.review.queue import Queue
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.theme import DARK, LIGHT
from evaltui.workspace import Workspace

_SAVE_PLACE_AFTER = 0.4
_START_BY = 0.5


class ReviewApp(App[None]):
    TITLE = "evaltui"
    CSS_PATH = "app.tcss"
    COMMAND_PALETTE_BINDING = "ctrl+p"

    def __init__(
        self,
        ws: Workspace,
        view: View | None = None,
        start_at: int | None = None,
        runner: Runner | None = None,
    ) -> None:
        """With no view, it waits for `loading.expect_files` to bring one."""
        super().__init__()
        self.ws = ws
        self.project = Project.of(ws)
        self.keymap = Keymap(ws.config)
        self.rubric = reviewing.rubric(ws)
        self.selected: set[int] = set()
        self.drafts: dict[str, str] = {}  # half-typed notes, by digest
        self.drafts_warned_of: dict[str, str] = {}
        self.advance = True
        self.last_tags: list[str] = []
        self.key_time = 0.0  # when the key being handled was pressed
        self.failure: BaseException | None = None  # why the app ended, if not by choice
        self.after_saving: Callable[[], object] = lambda: None  # called once a review is saved
        self.home = ReviewScreen(Queue(ws, view or View()), start_at)
        self.loading = Loading(self, runner or Runner(ws, own_process=False))
        self._place_due = False
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        chosen = position.theme(ws)
        self.theme = chosen if chosen in self.available_themes else _terminal_theme()

    def get_default_screen(self) -> Screen[Any]:
        return self.home

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._theme_changed)
        self.call_after_refresh(self.loading.start)
        # An early key may cover the first screen before it is painted, and hold that call back.
        self.set_timer(_START_BY, self.loading.start)

    def on_unmount(self) -> None:
        self.loading.stop()

    def _theme_changed(self, _: object) -> None:
        if self.theme != (position.theme(self.ws) or _terminal_theme()):
            position.save_theme(self.ws, self.theme)
        for screen in self.screen_stack:
            for widget in screen.walk_children():
                widget.refresh()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(screen := self.screen, BaseScreen):
            self.key_time = event.time
            if isinstance(event, events.Key) and event.key == "ctrl+c" and not screen.prompt:
                self.exit()
            else:
                await screen.take(event)
        elif not (isinstance(event, events.Key) and event.key.startswith("page")):
            # The command palette raises KeyError when it is paged with no match in it.
            await super().on_event(event)

    # Textual has no public hook for a crash, and would print every local variable, with case
    # text and keys among them. So these two stay. Whoever ran the app reports `failure`.
    def _handle_exception(self, error: Exception) -> None:
        self.failure = getattr(error, "error", None) or error
        super()._handle_exception(error)

    def _fatal_error(self) -> None:
        self.panic()

    def panic(self, *renderables: object) -> None:
        super().panic()

    def fail(self, error: BaseException) -> None:
        self.failure = error
        self.exit()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, ReviewScreen):
            for action in ACTIONS.values():
                keys = self.keymap.label(action.id, every=True)
                yield SystemCommand(action.does, keys, partial(_perform, screen, action))
        yield SystemCommand("Choose a theme", "", self.action_change_theme)

    def open_view(self, view: View, at: int | None = None) -> ReviewScreen:
        """Review some cases on top of the present screen, to which Esc returns."""
        screen = ReviewScreen(Queue(self.ws, view), at)
        screen.opening_filter = view.filter
        self.push_screen(screen)
        return screen

    def open_cases(self, title: str, rows: Sequence[int], keep_order: bool = False) -> None:
        if not rows:
            raise EvaltuiError("There are no cases behind that.")
        run_ids = tuple(sorted({run_of(row) for row in rows}))
        self.open_view(View(run_ids, rows=tuple(rows), title=title, keep_order=keep_order))

    def reload(self) -> None:
        """Show what was added to the store from elsewhere. The case on screen stays."""
        for screen in self.screen_stack:
            if isinstance(screen, ReviewScreen) and screen.runs:
                with screen.explaining():
                    screen.reload()

    def refresh_case(self) -> None:
        if isinstance(self.screen, ReviewScreen):
            self.screen.changed()

    def say(self, text: str, style: str = "text") -> None:
        """A message on the topmost screen that has room for one."""
        next(s for s in reversed(self.screen_stack) if isinstance(s, BaseScreen)).say(text, style)

    def moved(self, screen: ReviewScreen) -> None:
        if screen is self.home and not self._place_due:
            self._place_due = True
            self.set_timer(_SAVE_PLACE_AFTER, self.save_place)

    def save_place(self) -> None:
        self._place_due = False
        if self.home.runs and not self.home.view.blind:
            # Losing one's place is no reason to stop.
            with suppress(EvaltuiError), self.ws.plain_errors():
                position.save(self.ws, self.home.view, self.home.queue.current)


def _perform(screen: ReviewScreen, action: Action) -> None:
    with screen.explaining():
        screen.perform(action)
    screen.update_bars()


def _terminal_theme() -> str:
    """Many terminals tell their background in COLORFGBG, where 7 and 15 are light."""
    light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return (LIGHT if light else DARK).name
