"""What the outcomes of users' checks add to a case. Their code runs elsewhere."""

from collections.abc import Mapping

from evaltui.checks.scales import badness, describe
from evaltui.checks.subject import Subject
from evaltui.model import CheckOutcome, Finding, Missing, Score, UserCheck
from evaltui.text.safe import one_line

_UNSCORED = 0.5  # the strength of a mark that comes with neither a verdict nor a score


def add_outcomes(subject: Subject, outcomes: Mapping[str, CheckOutcome]) -> None:
    for check in subject.rules.user_checks:
        outcome = outcomes.get(check.name)
        if outcome is None:
            subject.missing.append(Missing(f"the {check.name} check has not run"))
        elif outcome.error:
            cause = f"the {check.name} check {outcome.error}"
            subject.missing.append(Missing(cause, one_line(outcome.explanation)))
        else:
            _add(subject, check, outcome)


def _add(subject: Subject, check: UserCheck, outcome: CheckOutcome) -> None:
    name, passed, scales = check.name, outcome.passed, subject.rules.scales
    value = float(passed) if outcome.score is None and passed is not None else outcome.score
    score = Score(value, passed, explanation=outcome.explanation or None)
    if value is not None:
        subject.add_score(name, score)
    if passed and check.passes:
        subject.is_right = True
    if passed and not outcome.marks:
        return

    said = one_line(outcome.explanation)
    if passed is False:
        label, strength = f"{name}: {one_line(said, 120)}" if said else f"{name} failed", 1.0
    elif value is not None:
        label, strength = describe(name, score, scales), badness(name, score, scales) or 0.0
    elif outcome.marks:
        label, strength = name, _UNSCORED
    else:
        return
    # A score with nothing to show counts towards the order, and is no finding unless it is poor.
    is_faint = not outcome.marks and passed is None and strength < _UNSCORED
    for start, end in outcome.marks or [(0, 0)]:
        subject.findings.append(
            Finding(
                check=name,
                message=f"{name}: {said}" if said else f"{label}.",
                label=label,
                field="output" if outcome.marks else None,
                start=start,
                end=end,
                strength=0.0 if passed else strength,
                quiet=passed is not False,
                fails=passed is False,
                faint=is_faint,
            )
        )
