"""Runs the checks on a case, then the verdict rule, then the ranking."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from evaltui.checks.registry import CHECKS, FAILED_CALL, Check
from evaltui.checks.rules import Rules
from evaltui.checks.severity import rank
from evaltui.checks.source_cache import make_room
from evaltui.checks.subject import Subject
from evaltui.checks.user_findings import add_outcomes
from evaltui.checks.verdict import causes, decide, score_failures
from evaltui.model import Assessment, Case, CheckOutcome, Finding, Missing, Span


def assess(
    case: Case,
    rules: Rules,
    dismissed: Collection[str] = (),
    added: Sequence[Finding] = (),
    outcomes: Mapping[str, CheckOutcome] | None = None,
) -> Assessment:
    """`dismissed` holds the keys of false alarms, `added` the findings of judge and people,
    and `outcomes` what the user's checks have said so far.
    """
    subject = run_checks(case, rules, added)
    if rules.user_checks and not case.error:
        add_outcomes(subject, outcomes or {})
    by_scores = score_failures(subject)
    assessment = decide(subject, by_scores)
    assessment.agreed = [Span("output", *place) for place in subject.agreed]
    for finding in assessment.findings:
        finding.dismissed = finding.key in dismissed
    assessment.severity, assessment.reason = rank(case, rules, assessment, dict(by_scores))
    if assessment.missing and assessment.verdict == "unchecked":
        assessment.reason = causes(assessment)
    assessment.findings = [finding for finding in assessment.findings if not finding.faint]
    return assessment


def run_checks(case: Case, rules: Rules, added: Sequence[Finding] = ()) -> Subject:
    """The case with the findings of every check that is on, the faint ones too."""
    make_room()
    subject = Subject(case, rules)
    off = [check.name for check in CHECKS if check.name in rules.off and not _asked(check, subject)]
    for check in _of_a_broken_run(subject) if case.error else CHECKS:
        if check.find is None or check.name in off or (check.on_steps and not subject.is_agent_run):
            continue
        try:
            found = list(check.find(subject))
        except Exception as error:  # one odd case must neither pass nor end the import
            # Only the error's kind is kept: its message may quote the case.
            subject.missing.append(Missing(f"the {check.words} check broke", type(error).__name__))
            continue
        for finding in found:
            finding.check = finding.check or check.name
            finding.fails = _fails(check, subject)
            if finding.check not in off:
                subject.findings.append(finding)
    subject.findings += map(replace, added)
    return subject


def _of_a_broken_run(subject: Subject) -> list[Check]:
    """It has no answer to check, but its steps may show how it came to that."""
    has_steps = subject.is_agent_run and bool(subject.run.calls)
    return [FAILED_CALL, *(check for check in CHECKS if check.on_steps and has_steps)]


def _asked(check: Check, subject: Subject) -> bool:
    """Whether an expectation needs the check as its guard."""
    return check.guard is not None and subject.expects(check.guard.key)


def _fails(check: Check, subject: Subject) -> bool:
    if check.fails == "unless_tool_passed":
        return not subject.is_excused
    return check.fails == "always"
