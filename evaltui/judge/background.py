"""The judge as two jobs for the app's runner: what it would cost, and then the work itself."""

from collections.abc import Sequence
from typing import NamedTuple

from evaltui.judge.asking import JudgeSettings
from evaltui.judge.judge_cases import Asking, CaseJob
from evaltui.judge.judge_summary import cause_lines, outcome_lines, tally_line, version_lines
from evaltui.judge.judging import CostEstimate, Judging
from evaltui.judge.team_rubric import grader
from evaltui.progress import OnProgress
from evaltui.workspace import Workspace


class JudgeRequest(NamedTuple):
    rows: Sequence[int]
    rubric: str
    settings: JudgeSettings
    asking: Asking = Asking()


def estimate(ws: Workspace, request: JudgeRequest, report: OnProgress) -> CostEstimate:
    rubric = grader(request.rubric, ws, request.settings.judge)
    return Judging(
        ws, CaseJob(ws, request.rows, rubric, request.asking), request.settings, report
    ).estimate()


def judge(ws: Workspace, request: JudgeRequest, report: OnProgress) -> tuple[str, bool]:
    """What to tell the reviewer, and whether the job failed."""
    rubric = grader(request.rubric, ws, request.settings.judge)
    job = CaseJob(ws, request.rows, rubric, request.asking)
    judging = Judging(ws, job, request.settings, report)
    judging.collect()
    # It reports several times a second, which fails once the app is gone and so ends the calls.
    outcome = judging.live()
    lines = [tally_line(rubric, job.tally), *cause_lines(job.tally.unscored)[:1]]
    lines += version_lines(ws, job)
    lines += outcome_lines(outcome, job.writer.moved)
    return " ".join(lines), not job.tally.scored
