"""The keys for trends and A/B tests, and a log that is followed while the reviewer works."""

from pathlib import Path
from typing import TYPE_CHECKING

from evaltui.errors import EvaltuiError
from evaltui.ingest import following
from evaltui.ingest.following import Arrived
from evaltui.ingest.request import ImportOptions
from evaltui.review import position
from evaltui.stored import View

if TYPE_CHECKING:
    from evaltui.tui.app import ReviewApp
    from evaltui.tui.review.screen import ReviewScreen


def open_trend(screen: "ReviewScreen") -> None:
    from evaltui.tui.trend.screen import TrendScreen

    screen.app.push_screen(TrendScreen(screen.runs))


def open_ab(screen: "ReviewScreen") -> None:
    from evaltui.tui.ab import choose_split

    choose_split(screen, screen.runs)


def start_following(app: "ReviewApp", path: Path, options: ImportOptions, query: str = "") -> None:
    """The loader takes the log in short turns, so that its other jobs get theirs."""
    home = app.home

    def ask() -> None:
        with home.explaining():
            app.loading.submit(following.take_turn, path, options, then=arrived)

    def arrived(news: Arrived | EvaltuiError) -> None:
        if isinstance(news, EvaltuiError):
            home.header.status = [("following stopped", "bad")]
            app.say(str(news), "bad") if home.runs else app.fail(news)
            return
        app.set_timer(0.01 if news.behind else following.POLL_SECONDS, ask)
        home.header.status = [("catching up", "warn") if news.behind else ("● following", "good")]
        if news.run_ids and not home.runs:
            home.open(*position.for_runs(app.ws, news.run_ids), resume=True)
            if query:
                home.open(View(news.run_ids, query))
        elif news.run_ids != followed[0] and home.view == View(followed[0]):
            home.queue.view = View(news.run_ids)
        followed[0] = news.run_ids
        if news.added:
            app.loading.reload_soon()
        if news.problems:
            app.say(f"Skipped {news.problems[-1].where}: {news.problems[-1].cause}.", "warn")

    followed: list[tuple[int, ...]] = [()]
    home.header.status = [("● following", "good")]
    ask()
