"""Ask a model judge, and follow it while reviewing goes on."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from evaltui.judge.judge_process import Ended, JudgeProcess, News, Order
from evaltui.progress import Progress
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.picker import Choice, pick

if TYPE_CHECKING:
    from evaltui.tui.app import ReviewApp
    from evaltui.tui.judge_form import Plan


class Background:
    """One job, from its estimate to its end."""

    def __init__(self, app: "ReviewApp", order: Order, title: str, told: Callable[[News], None]):
        """`told` hears all news until the job is started."""
        self.app, self.title, self.told = app, title, told
        self.progress: Progress | None = None
        self._shown = 0  # how many were done when the list was last reloaded
        self._next_reload = 0.0
        self._process = JudgeProcess(app.ws, order)
        threading.Thread(target=self._listen, daemon=True).start()

    def start(self) -> None:
        self.told = self._follow
        _running[self.app] = self
        self._process.go()

    def stop(self) -> None:
        self._process.stop()

    def _listen(self) -> None:
        for news in self._process.news():
            if not self.app.call_later(lambda news=news: self.told(news)):
                self.stop()  # The app has closed.

    def _follow(self, news: News) -> None:
        app = self.app
        self.progress = news if isinstance(news, Progress) else None
        screens = [screen for screen in app.screen_stack if isinstance(screen, ReviewScreen)]
        for screen in screens:
            screen.header.progress = self.progress
            screen.update_bars()
        if isinstance(news, Ended):
            del _running[app]
            app.reload()
            blind = any(screen.view.blind for screen in screens)
            message = "The judge has finished." if blind else f"{self.title} · {news.message}"
            app.say(message, "warn" if news.failed else "text")
        elif (
            isinstance(news, Progress)
            and news.done != self._shown
            and time.monotonic() > self._next_reload
        ):
            self._shown = news.done
            # Ordering takes longer as a run grows, and takes that time from the keys.
            self._next_reload = time.monotonic() + 1 + app.home.total / 20_000
            app.reload()


_running: "WeakKeyDictionary[ReviewApp, Background]" = WeakKeyDictionary()
# Kept only while the app runs: a file in the project must not choose a server.
_plans: "WeakKeyDictionary[ReviewApp, Plan]" = WeakKeyDictionary()


def judge(screen: ReviewScreen) -> None:
    from evaltui.tui.judge_form import JudgeForm, Plan

    app = screen.main
    if job := _running.get(app):
        done = f": {job.progress.done:,} of {job.progress.total:,}" if job.progress else ""
        choices = [
            Choice("Let it go on", "", lambda: None),
            Choice("Stop it", "what is judged so far stays", job.stop),
        ]
        pick(screen, f"Judging {job.title}{done}", choices, lambda act: act())
    else:
        app.push_screen(JudgeForm(screen, _plans.setdefault(app, Plan())))
