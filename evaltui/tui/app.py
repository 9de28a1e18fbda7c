"""The app: its first screen, its theme, and the order of keys."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

from textual import events
from textual.app import SystemCommand
from textual.screen import Screen

from evaltui.ingest.jobs import Runner
from evaltui.review import position
from evaltui.stored import View
from evaltui.tui.base import BaseApp, BaseScreen
from evaltui.tui.keys import ACTIONS, Action
from evaltui.tui.review.loading import Loading
from evaltui.tui.review.queue import Queue
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.theme import DARK, LIGHT
from evaltui.workspace import Workspace

_START_BY = 0.5  # seconds


class ReviewApp(BaseApp):
    TITLE = "evaltui"
    CSS_PATH = "app.tcss"
    COMMAND_PALETTE_BINDING = "ctrl+p"

    def __init__(
        self,
        ws: Workspace,
        view: View | None = None,
        home: ReviewScreen | None = None,
        runner: Runner | None = None,
    ) -> None:
        """With no view, it waits for `loading.expect_files` to bring one."""
        super().__init__(ws, runner or Runner(ws, own_process=False))
        ws.keep_responsive()
        self.home = home or ReviewScreen(Queue(ws, view or View()))
        self.home.is_home = True
        self.loading = Loading(self, self.home)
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
        self.jobs.stop()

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

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, ReviewScreen):
            for action in filter(screen.allows, ACTIONS.values()):
                keys = self.keymap.label(action.id, every=True)
                yield SystemCommand(action.does, keys, partial(_perform, screen, action))
        yield SystemCommand("Choose a theme", "", self.action_change_theme)


def _perform(screen: ReviewScreen, action: Action) -> None:
    with screen.explaining():
        screen.perform(action)
    screen.update_bars()


def _terminal_theme() -> str:
    """Many terminals tell their background in COLORFGBG, where 7 and 15 are light."""
    light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return (LIGHT if light else DARK).name
