"""The one rule that gives a case its automatic verdict.

A case fails when anything failed. It passes when nothing failed and something positive held.
Otherwise it is unchecked. What people say of it plays no part here, dismissals included, so that
reviewing does not move the measurement.
"""

from collections.abc import Iterator, Sequence

from evaltui.checks.bars import Bar
from evaltui.checks.registry import check_of
from evaltui.checks.scales import describe
from evaltui.checks.subject import Subject
from evaltui.model import Assessment


def decide(subject: Subject, by_scores: Sequence[tuple[str, str]]) -> Assessment:
    """`by_scores` is what `score_failures` gives."""
    findings = subject.findings
    failures = [finding.label for finding in findings if finding.fails]
    failures += [words for _, words in by_scores]
    if subject.tool_passed is False and not failures:
        failures.append("marked as failed in the file")

    assessment = Assessment(findings=findings, scores=subject.scores)
    if failures:
        assessment.verdict = "fail"
        assessment.failures = list(dict.fromkeys(failures))
    elif subject.tool_passed or subject.is_right or _has_judged_score(subject):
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
            scored = score.value or (score.value is None and score.label)
            words = describe(name, score, subject.rules.scales) if scored else f"{name} failed"
            failed.append((name, words))
    for bar, value in _barred_values(subject):
        if not bar.holds(value):
            failed.append((bar.name, f"{bar.name} {value:.4g}, needs {bar.condition}"))
    if subject.tool_passed is False and (metric := subject.deciding_metric):
        failed.append((metric, f"{metric} failed"))
    return failed


def _has_judged_score(subject: Subject) -> bool:
    """Whether a score has a verdict of its own or a bar. If nothing failed, that is a pass."""
    passed = any(score.passed for score in subject.case.scores.values())
    return passed or any(_barred_values(subject))


def _barred_values(subject: Subject) -> Iterator[tuple[Bar, float]]:
    for bar in subject.rules.bars:
        score = subject.case.scores.get(bar.name) or subject.scores.get(bar.name)
        if score is not None and score.value is not None:
            yield bar, score.value
