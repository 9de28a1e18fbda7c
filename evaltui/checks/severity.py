"""One order for everything that is known against a case, with the reason for its place.

Each signal is read as a chance that the answer is bad, and the chances add up as independent
ones do. The verdict then picks the band that this risk moves in.
"""

import math
from collections.abc import Collection, Sequence
from operator import mul

from evaltui.checks.registry import check_of
from evaltui.checks.rules import Rules
from evaltui.checks.scales import badness, describe
from evaltui.checks.verdict import FAILED_IN_FILE
from evaltui.model import Assessment, Case, Finding

ERROR = 70.0  # a failed call shows nothing of the model, so it comes after the other failures
FAILED = 72.0  # failures run from here to 100
UNDECIDED = 69.0  # and everything else from 0 to here

# Log-odds that an answer with no mark departs from its sources all the same.
# `benchmarks/fit_severity.py` fits them. Length, the count of numbers, negation, word triples and
# how scattered a sentence's words are in the source each add under 0.005 AUROC, so none is used.
WEIGHTS = {
    "specifics": 0.91,  # names and counts that no source has, on a log scale
    "doubt": 1.17,  # the log of the strength of the least supported sentence
    "base": 1.7,
}
_FURTHER = 0.5  # of its strength, for each finding of a check after the strongest
_THUMB_DOWN = 0.95  # a person's word outweighs any one heuristic
_SCORES = 0.8  # at the worst end of their scales
_FAILURE = 0.3  # each thing that failed a case, so that several come before one
_VOUCHED = 0.6  # what is left of the heuristics after a pass or a thumb up
_POOR = 0.5  # the badness from which a score is given as a reason
_MOST_REASONS = 3


def rank(
    case: Case, rules: Rules, assessment: Assessment, failed_scores: Collection[str]
) -> tuple[float, str]:
    """The severity and its reason. The failures have named `failed_scores` already."""
    if case.error:
        return ERROR, " · ".join(assessment.failures)
    findings = [finding for finding in assessment.findings if not finding.dismissed]
    findings.sort(key=lambda finding: (finding.quiet, -finding.strength))
    badnesses = _badnesses(case, rules)

    reasons = _reasons(case, assessment, findings)
    if reasons[:1] == [FAILED_IN_FILE] and any(f.tool and not f.quiet for f in findings):
        del reasons[0]  # a marked call says why, and a low score would only say it again
    elif badnesses:
        worst = max(badnesses, key=badnesses.__getitem__)
        if worst not in failed_scores and (badnesses[worst] >= _POOR or not reasons):
            reasons.append(describe(worst, case.scores[worst], rules.scales))
    reason = " · ".join(reasons) or _lesser_reason(assessment, findings)

    risk = 1 - _chance_of_fine(case, assessment, findings, list(badnesses.values()))
    return _in_band(risk, assessment.verdict == "fail"), reason


def foreseen(case: Case, rules: Rules) -> float:
    """About the severity that its file alone gives a case; 0 unless that calls it failed or low."""
    badnesses = list(_badnesses(case, rules).values())
    failed = (
        case.passed is False
        or any(score.passed is False for score in case.scores.values())
        or any(
            bar.clears(case.scores[bar.name]) is False
            for bar in rules.bars
            if bar.name in case.scores
        )
        or any(case.scores[name].value == 0 for name in rules.right_or_wrong if name in case.scores)
    )
    if not (failed or case.feedback == -1 or max(badnesses, default=0) >= _POOR):
        return 0.0
    return _in_band(1 - _chance_of_fine(case, Assessment(), [], badnesses), failed)


def _in_band(risk: float, failed: bool) -> float:
    return round(FAILED + (100 - FAILED) * risk if failed else UNDECIDED * risk, 3)


def _badnesses(case: Case, rules: Rules) -> dict[str, float]:
    scores = {name: score for name, score in case.scores.items() if not score.is_set_aside(name)}
    found = {name: badness(name, score, rules.scales) for name, score in scores.items()}
    return {name: bad for name, bad in found.items() if bad is not None and not math.isnan(bad)}


def _chance_of_fine(
    case: Case, assessment: Assessment, findings: Sequence[Finding], badnesses: Sequence[float]
) -> float:
    fine = _clear_of_doubt(findings) * _clear_of_faults(findings)
    if assessment.verdict == "pass" or case.feedback == 1:
        fine = 1 - _VOUCHED * (1 - fine)
    if badnesses:
        fine *= 1 - _SCORES * ((max(badnesses) + sum(badnesses) / len(badnesses)) / 2) ** 2
    if case.feedback == -1:
        fine *= 1 - _THUMB_DOWN
    if assessment.failures:
        fine *= (1 - _FAILURE) ** (len(assessment.failures) - 1)
    return fine


def features(findings: Sequence[Finding]) -> list[float]:
    """What the findings about whole sentences say, in the order of WEIGHTS."""
    specifics = sum(finding.counts_as == "new_specific" for finding in findings)
    doubt = max((f.strength for f in findings if f.counts_as == "doubt"), default=0)
    return [math.log1p(specifics), math.log(doubt + 0.01), 1.0]


def _clear_of_doubt(findings: Sequence[Finding]) -> float:
    return 1 / (1 + math.exp(sum(map(mul, WEIGHTS.values(), features(findings)))))


def _clear_of_faults(findings: Sequence[Finding]) -> float:
    """The findings of one check often share a cause, so only the strongest counts in full."""
    clear, seen = 1.0, set()
    for finding in findings:
        if finding.counts_as == "fault" and not finding.fails:  # failures are counted apart
            strength = min(finding.strength, 0.99)
            clear *= 1 - strength * (_FURTHER if finding.check in seen else 1)
            seen.add(finding.check)
    return clear


def _reasons(case: Case, assessment: Assessment, findings: Sequence[Finding]) -> list[str]:
    reasons = assessment.failures[:_MOST_REASONS]
    if len(assessment.failures) > _MOST_REASONS:
        reasons[-1] += f" (+{len(assessment.failures) - _MOST_REASONS})"
    if case.feedback == -1:
        reasons.append("thumbs down")
    for first, *others in _unsaid_by_check(findings):
        # A sentence hint is too weak a reason to stand beside another.
        if len(reasons) < _MOST_REASONS and not (reasons and first.counts_as == "doubt"):
            reasons.append(f"{first.label} (+{len(others)})" if others else first.label)
    return reasons


def _unsaid_by_check(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The findings that the failures do not give already."""
    unsaid = [f for f in findings if f.label and not (f.faint or f.fails or f.guarded)]
    # A wrong short answer has named its number.
    if any(f.fails and check_of(f).marks == "whole_answer" for f in findings):
        unsaid = [finding for finding in unsaid if check_of(finding).marks != "number"]
    by_check: dict[str, list[Finding]] = {}
    for finding in unsaid:
        by_check.setdefault(finding.check, []).append(finding)
    return list(by_check.values())


def _lesser_reason(assessment: Assessment, findings: Sequence[Finding]) -> str:
    """Why a case with nothing against it is where it is. It must not read as approval."""
    if assessment.verdict == "pass":
        return "passed"
    if assessment.agreed:
        return "has the reference's fact"
    if label := next((f.label for f in findings if f.faint and f.counts_as == "fault"), ""):
        return label
    if any(f.strength > 0.08 and f.counts_as != "fault" for f in findings):
        return "some words not in the sources"
    return "nothing marked"
