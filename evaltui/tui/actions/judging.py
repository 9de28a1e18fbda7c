"""Ask a model judge, and follow it while reviewing goes on."""

from weakref import WeakKeyDictionary

from evaltui.tui import judge_job
from evaltui.tui.base import BaseApp
from evaltui.tui.judge_form import JudgeForm, Plan
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.picker import Choice, pick

# Kept only while the app runs: a file in the project must not choose a server.
_plans: "WeakKeyDictionary[BaseApp, Plan]" = WeakKeyDictionary()


def judge(screen: ReviewScreen) -> None:
    app = screen.app
    if job := judge_job.running.get(app):
        done = f": {job.progress.done:,} of {job.progress.total:,}" if job.progress else ""
        choices = [
            Choice("Let it go on", "", lambda: None),
            Choice("Stop it", "what is judged so far stays", job.stop),
        ]
        pick(screen, f"Judging {job.title}{done}", choices, lambda act: act())
    else:
        app.push_screen(JudgeForm(screen, _plans.setdefault(app, Plan())))
