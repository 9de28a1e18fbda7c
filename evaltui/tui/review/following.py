"""A log that is followed while the reviewer works."""

from functools import partial
from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.ingest import following
from evaltui.ingest.following import Arrived
from evaltui.ingest.jobs import WorkerDied
from evaltui.ingest.request import ImportOptions
from evaltui.review import position
from evaltui.stored import View
from evaltui.tui.app import ReviewApp
from evaltui.tui.trend.alarms import AlarmWatch


def start_following(app: ReviewApp, path: Path, options: ImportOptions, query: str = "") -> None:
    """Each block of the log is a job, so that other jobs get in between."""
    home = app.home
    followed: tuple[int, ...] = ()
    alarms = AlarmWatch(app)

    def ask(retry: bool = True) -> None:
        app.jobs.submit(
            following.next_block, path, options, then=arrived, failed=partial(failed, retry)
        )

    def failed(retry: bool, error: EvaltuiError) -> None:
        if retry and isinstance(error, WorkerDied):  # a new worker goes on from the saved place
            ask(retry=False)
            return
        home.header.status = [("following stopped", "bad")]
        if home.runs:
            app.say(str(error), "bad")
        else:
            app.fail(error)

    def arrived(block: Arrived) -> None:
        nonlocal followed
        app.set_timer(0.01 if block.behind else following.POLL_SECONDS, ask)
        home.header.status = [("catching up", "warn") if block.behind else ("● following", "good")]
        if block.run_ids and not home.runs:
            home.open(*position.for_runs(app.ws, block.run_ids), resume=True)
            if query:
                home.open(View(block.run_ids, query))
        elif block.run_ids != followed and home.view == View(followed):
            home.queue.view = View(block.run_ids)
        followed = block.run_ids
        alarms.look(followed, grew=bool(block.added), behind=block.behind)
        if block.added:
            app.loading.reload_soon()
        if block.problems:
            app.say(f"Skipped {block.problems[-1].where}: {block.problems[-1].cause}.", "warn")

    home.header.status = [("● following", "good")]
    ask()
