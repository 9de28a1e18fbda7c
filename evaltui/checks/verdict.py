"""The one rule that gives a case its automatic verdict.

A case fails when anything failed. It passes when nothing failed, nothing that was asked of it is
missing, and something positive held. Otherwise it is unchecked. What people say of it plays no
part here, dismissals included, so that reviewing does not move the measurement.
"""

import hashlib
from collections.abc import Iterator, Sequence

from evaltui.checks.bars import Bar, is_among
from evaltui.checks.registry import CUT_OFF, EXPECTATION, check_of
from evaltui.checks.scales import describe
from evaltui.checks.subject import Subject
from evaltui.model import NOT_ASKED, Assessment, Missing, Score
from evaltui.records.values import NOT_JUDGED
from evaltui.text.safe import one_line

FAILED_IN_FILE = "marked as failed in the file"


def decide(subject: Subject, by_scores: Sequence[tuple[str, str]]) -> Assessment:
    """`by_scores` is what `score_failures` gives."""
    findings = subject.findings
    failures = [finding.label for finding in findings if finding.fails]
    failures += [words for _, words in by_scores]
    if subject.tool_passed is False and not failures:
        failures.append(FAILED_IN_FILE)

    assessment = Assessment(findings=findings, scores=subject.scores)
    assessment.missing = [] if subject.case.error else [*subject.missing, *_missing(subject)]
    if failures:
        assessment.verdict = "fail"
        assessment.failures = list(dict.fromkeys(failures))
    elif not assessment.missing and _something_held(subject):
        assessment.verdict = "pass"
        assessment.findings = [f for f in findings if not check_of(f).explains_failure]
    return assessment


def score_failures(subject: Subject) -> list[tuple[str, str]]:
    """Each score that fails the case, by name, with a few words on how."""
    case, failed = subject.case, []
    if case.error:
        return []
    for name, score in case.scores.items():
        if score.passed is False:
            # A bare 0 only says again that it failed.
            scale = subject.rules.scales.get(name)
            scored = score.value or (
                score.label and (score.value is None or (scale and scale.named))
            )
            words = describe(name, score, subject.rules.scales) if scored else f"{name} failed"
            failed.append((name, words))
    for bar, score in _barred_values(subject):
        if bar.clears(score) or (bar.grades and score.passed is False):
            continue
        has = one_line(score.label or "", 60) if bar.grades else f"{score.value:.4g}"
        needs = " or ".join(bar.grades) or bar.condition
        failed.append((bar.name, f"{bar.name} {has}, needs {needs}"))
    if subject.tool_passed is False and (metric := subject.deciding_metric):
        failed.append((metric, f"{metric} failed"))
    return failed


def causes(assessment: Assessment) -> str:
    """What keeps an unchecked case from a verdict. Empty if nothing was ever asked of it."""
    missing = assessment.missing if assessment.verdict == "unchecked" else []
    return "; ".join(dict.fromkeys(each.cause for each in missing))


def breaches(assessment: Assessment) -> list[str]:
    """A key for each failure that the digest does not cover, so that equal answers may differ in
    it. A person's pass overrides only those that their own case had. Reviews store these keys.
    """
    failures = {
        finding.message if finding.check == EXPECTATION.name else finding.check
        for finding in assessment.findings
        if finding.fails and finding.check in (EXPECTATION.name, CUT_OFF.name)
    }
    return sorted(hashlib.sha256(each.encode()).hexdigest()[:8] for each in failures)


def _missing(subject: Subject) -> Iterator[Missing]:
    case, rules = subject.case, subject.rules
    failed_grades = {
        name: score.error
        for name, score in case.scores.items()
        if score.error not in (None, "", NOT_ASKED) and score.value is None and score.passed is None
    }
    for name, error in failed_grades.items():
        is_criterion = name.rpartition(".")[0] in failed_grades
        is_replaced = name.rpartition("@")[0] in case.scores  # by a later judge
        if not (
            is_criterion
            or is_replaced
            or case.scores[name].is_set_aside(name)
            or name in rules.ignored
        ):
            yield Missing(f"the {one_line(name, 60)} grade failed", one_line(error or "", 300))
    for said in _half_verdicts(subject):
        yield Missing("the file says neither pass nor fail", one_line(said, 60))
    scored = {bar.name for bar, _ in _barred_values(subject)}
    for name in dict.fromkeys(bar.name for bar in rules.bars):
        applies = name in rules.required or name in case.scores
        if applies and name not in scored and name not in failed_grades:
            yield Missing(f"no {one_line(name, 60)} score for its bar")
    if subject.expects("facts") and "facts" not in failed_grades:
        facts = case.scores.get("facts")
        if facts is None or facts.value is None:
            yield Missing("no judge has read its facts")


def _half_verdicts(subject: Subject) -> Iterator[str]:
    """Where a file says `partial` in the place of pass or fail, nothing else may pass the case."""
    case = subject.case
    said = [case.meta.get("passed")]
    is_stated = case.passed and not any(score.passed for score in case.scores.values())
    for name, passing in () if is_stated else subject.rules.passing_grades.items():
        score = case.scores.get(name)
        if score and score.value is None and score.passed is None and not score.error:
            said += [] if is_among(score.label or "", passing) else [score.label]
    return (word for word in said if type(word) is str and word.lower() not in NOT_JUDGED)


def _something_held(subject: Subject) -> bool:
    """If nothing failed, a score with a verdict of its own or a bar has held."""
    passed = any(score.passed for score in subject.case.scores.values()) or any(
        is_among(subject.case.scores.get(name, Score()).label or "", grades)
        for name, grades in subject.rules.passing_grades.items()
    )
    return bool(subject.tool_passed or subject.is_right or passed or any(_barred_values(subject)))


def _barred_values(subject: Subject) -> Iterator[tuple[Bar, Score]]:
    for bar in subject.rules.bars:
        score = subject.case.scores.get(bar.name) or subject.scores.get(bar.name)
        if score is not None and bar.clears(score) is not None:
            yield bar, score
