"""What a judge's job came to, in the words that the command and the app both show."""

from collections import Counter
from collections.abc import Collection, Iterator

from evaltui.judge import versions
from evaltui.judge.calibration import history
from evaltui.judge.judge_cases import CaseJob, ScoreTally
from evaltui.judge.judge_pairs import PairJob
from evaltui.judge.judging import JudgeOutcome
from evaltui.judge.rubrics import Grader
from evaltui.llm.cost import Spent
from evaltui.redact.door import Door
from evaltui.render import amounts
from evaltui.store import cases
from evaltui.text.safe import one_line
from evaltui.workspace import Workspace

_CAUSES_SHOWN = 5
_FAILURES_SHOWN = 10


def tally_line(grader: Grader, tally: ScoreTally) -> str:
    parts = ["nothing scored"]
    if tally.mean is not None:
        cases = amounts.count(tally.scored, "case")
        parts = [f"mean {tally.mean:.2f} ({grader.low:g} to {grader.high:g}) over {cases}"]
    counts = {"pass": tally.passed, "fail": tally.failed, "unscored": tally.unscored.total()}
    parts += [f"{count:,} {what}" for what, count in counts.items() if count]
    return f"{grader.name}: {', '.join(parts)}."


def cause_lines(unscored: Counter[str]) -> list[str]:
    lines = [
        f"{n:,} unscored: {why.rstrip('.')}." for why, n in unscored.most_common(_CAUSES_SHOWN)
    ]
    if rest := sum(count for _, count in unscored.most_common()[_CAUSES_SHOWN:]):
        lines.append(f"{rest:,} unscored for other causes.")
    return lines


def spent_line(spent: Spent) -> str:
    if not spent.calls:
        return "no calls"
    parts = [amounts.count(spent.calls, "call")]
    parts.append(f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out")
    return " · ".join(parts if spent.cost is None else [*parts, amounts.money(spent.cost)])


def outcome_lines(outcome: JudgeOutcome, moved: Collection[str] = ()) -> list[str]:
    lines = [f"{count:,} skipped: {why}." for why, count in outcome.skipped.items()]
    for batch in outcome.batches:
        counts = f", {batch.done:,} of {batch.total:,} done" if batch.total else ""
        problem = f" ({batch.problem})" if batch.problem else ""
        lines.append(f"Batch {batch.id}: {batch.state.replace('_', ' ')}{counts}{problem}.")
    if outcome.left and any(batch.over_queue for batch in outcome.batches):
        lines.append("The job is sent in parts that fit. `--batch --wait` sends them all in turn.")
    if outcome.over_budget:
        lines.append(
            f"Stopped at the budget with {outcome.left:,} not judged. "
            "Run it again to go on: what is done is not paid for twice."
        )
    elif outcome.left:
        lines.append(f"{outcome.left:,} not judged yet. Run it again to collect them.")
    if moved:
        lines.append(f"The earlier scores of this name are now {', '.join(sorted(moved))}.")
    if outcome.spent.calls:
        lines.append(f"Spent: {spent_line(outcome.spent)}.")
    return lines


def case_lines(ws: Workspace, job: CaseJob) -> Iterator[str]:
    """Each list's grades, some failures with the judge's reasons, and each run's totals."""
    for stored in cases.load(ws.db, sorted(job.with_items)):
        for name, score in stored.case.scores.items():
            if (
                score.items
                and score.version == job.grader.version
                and (job.trial or "@" not in name)
            ):
                yield one_line(stored.case.id) + (":" if name == job.name else f", {name}:")
                yield from (score.explanation or "").split("\n")[: len(score.items)]
                yield ""
    door = Door.of(ws.config)
    for stored in cases.load(ws.db, sorted(job.failing[:_FAILURES_SHOWN])):
        aside = f"{job.name}@{job.writer.versions[stored.run_id].number}"
        score = (stored.case.scores.get(aside) if job.trial else None) or stored.case.scores[
            job.name
        ]
        case, why, _ = door.case(stored.case, score.explanation or "")
        yield f"✗ {one_line(case.id, 40)}  {score.value:.3g}  {one_line(why, 160)}"
    if len(job.failing) > _FAILURES_SHOWN and not job.trial:
        yield "  … `evaltui cases --filter is:fail` lists all."
    for run_id, tally in sorted(job.tallies.items()):
        yield f"{ws.run(run_id).name} · {tally_line(job.grader, tally)}"
        yield from cause_lines(tally.unscored)


def trial_notice(job: CaseJob) -> str:
    """Said before anything is sent, where a job is a trial without having been asked to be."""
    return (
        f"This is a trial, and changes no verdict: another version of {job.name} has graded "
        f"{amounts.count(job.left_behind, 'case')} that this job leaves out."
    )


def version_lines(ws: Workspace, job: CaseJob) -> Iterator[str]:
    """What a trial came to, and how steady the judge is."""
    if repeated := job.repeated.total():
        yield (
            f"Asked {job.asking.times} times, it gave the same verdict on {job.steady():,} of "
            f"{amounts.count(repeated, 'case')}."
        )
    for version in job.writer.versions.values():
        if job.trial and not version.current:
            yield (
                f"A trial: no verdict has changed. Version {version.number} is kept as "
                f"{versions.score_name(version)} in {ws.run(version.run).name}."
            )
        if len(versions.of_judge(ws, version.run, job.name)) > 1:
            for entry in history.entries(ws, version.run, job.name):
                if entry.version.number == version.number and entry.found.every_point:
                    yield from filter(None, [history.comparison(entry)])


def pair_lines(job: PairJob) -> Iterator[str]:
    found, sides = job.evidence(), f"{job.new.name} against {job.base.name}"
    if found.wins or found.ties or found.losses:
        counts = f"{found.wins:,} won, {found.ties:,} tied, {found.losses:,} lost"
        yield f"{sides}: {counts}. Verdict: {found.verdict} ({amounts.p_value(found.p)})."
    else:
        yield f"{sides}: nothing scored."
    if job.flip_rate is not None:
        yield (
            f"Flip rate {job.flip_rate:.0%}: {job.flips[True]:,} of {job.flips.total():,} "
            "verdicts changed with the order, and count as ties."
        )
    if job.unmatched:
        yield f"{job.unmatched:,} in only one of the runs."
    yield from cause_lines(job.unscored)
