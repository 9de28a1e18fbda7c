"""Keep a user's checks running behind the review, the case on screen first."""

import time

from evaltui.ingest import catching_up
from evaltui.ingest.jobs import Finished, Runner
from evaltui.progress import Progress
from evaltui.tui.base import BaseApp
from evaltui.tui.review.screen import ReviewScreen

_NICENESS = 15  # the reviewer's keys and an import come first


class BackgroundChecks:
    def __init__(self, app: BaseApp, home: ReviewScreen) -> None:
        self.app, self.home = app, home
        self._runner: Runner | None = None
        self._running = False
        self._tried: object = None  # the runs as they were when it last started
        self._shown: Progress | None = None
        self._next_reload = 0.0

    def resume(self) -> None:
        """Cases may wait for a check that is not loaded, so each state of a run is tried once."""
        if self._running or self.app.jobs.importing:
            return
        runs = [run for run in self.home.queue.cases.runs() if run.checks]
        if runs != self._tried and catching_up.is_behind(self.app.ws, [run.id for run in runs]):
            self._tried, self._running = runs, True
            self._step()

    def _step(self) -> None:
        self._runner = self._runner or self.app.jobs.new_runner(_NICENESS)
        current = self._current()
        first = [] if current is None else [current]
        job = self._runner.submit(catching_up.next_step, self.home.view.runs, first)
        self.app.jobs.listen(job, self._stepped)

    def _current(self) -> int | None:
        screens = [screen for screen in self.app.screen_stack if isinstance(screen, ReviewScreen)]
        return screens[-1].queue.current if screens else None

    def _stepped(self, finished: Finished) -> None:
        home, progress = self.home, finished.result
        if home.header.progress in (None, self._shown):  # an import or a judge may be using it
            home.header.progress = self._shown = progress
        home.update_bars()
        if not progress or time.monotonic() > self._next_reload:
            # Ordering takes longer as a run grows, and takes that time from the keys.
            self._next_reload = time.monotonic() + 1 + home.queue.total / 20_000
            with home.explaining():
                self.app.reload()
        if progress:
            self._step()
            return
        self._running = False
        if finished.error:
            self.app.say(str(finished.error), "warn")
        else:
            home.bring_up_to_date()  # for its notes, on the cases that a check broke on
