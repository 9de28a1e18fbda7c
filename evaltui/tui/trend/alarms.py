"""Keeps the header's alarms up to date while a log is followed."""

import time
from typing import TYPE_CHECKING

from evaltui.progress import OnProgress
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from evaltui.tui.app import ReviewApp

_REST = 9  # times as long as the last look took, so that taking in the log comes first


class AlarmWatch:
    def __init__(self, app: "ReviewApp") -> None:
        self._app = app
        self._stale = True
        self._not_before = 0.0

    def look(self, run_ids: tuple[int, ...], grew: bool, behind: bool) -> None:
        self._stale |= grew
        began = time.monotonic()
        if behind or not (run_ids and self._stale) or began < self._not_before:
            return
        self._stale, self._not_before = False, float("inf")

        def show(alarms: list[str]) -> None:
            self._not_before = time.monotonic() + _REST * (time.monotonic() - began)
            self._app.home.header.alarms = alarms
            self._app.home.update_bars()

        self._app.jobs.submit(
            _holding_alarms,
            run_ids,
            then=show,
            failed=lambda error: show([f"Drift is not being watched: {error}"]),
        )


def _holding_alarms(ws: Workspace, run_ids: tuple[int, ...], _: OnProgress) -> list[str]:
    """A job, so that neither numpy nor the counting holds up a key."""
    from evaltui.measure.table import load_runs
    from evaltui.measure.trend import loading, text
    from evaltui.measure.trend.timeline import Timeline

    runs = [run for run in ws.runs() if run.id in run_ids]
    timeline = Timeline(ws, load_runs(ws, runs).all())
    return text.holding(loading.along(ws, runs, timeline)) if timeline.dated else []
