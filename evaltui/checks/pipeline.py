"""Runs the checks on a case, then the verdict rule, then the ranking."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from evaltui.checks.registry import CHECKS, FAILED_CALL, Check, check_of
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
    return conclude(run_checks(case, rules), dismissed, added, outcomes)


def conclude(
    subject: Subject,
    dismissed: Collection[str],
    added: Sequence[Finding],
    outcomes: Mapping[str, CheckOutcome] | None,
) -> Assessment:
    """The rest of `assess`, once the checks have run."""
    case, rules = subject.case, subject.rules
    subject.findings += map(replace, added)
    if rules.user_checks and not case.error:
        add_outcomes(subject, outcomes or {})
    by_scores = score_failures(subject)
    assessment = decide(subject, by_scores)
    assessment.agreed = [Span("output", *place) for place in subject.agreed]
    for finding in assessment.findings if dismissed else ():
        finding.dismissed = finding.key in dismissed
    assessment.severity, assessment.reason = rank(case, rules, assessment, dict(by_scores))
    if assessment.missing and assessment.verdict == "unchecked":
        assessment.reason = causes(assessment)
    assessment.findings = [finding for finding in assessment.findings if not finding.faint]
    return assessment


def run_checks(case: Case, rules: Rules) -> Subject:
    """The case with the findings of every check that is on, the faint ones too."""
    return run_together([case], rules)[0]


def run_together(cases: Sequence[Case], rules: Rules) -> list[Subject]:
    """One check at a time over a few cases, which keeps its code in the processor's cache."""
    make_room()
    subjects = [Subject(case, rules) for case in cases]
    answered = [subject for subject in subjects if not subject.case.error]
    # A run that broke has no answer to check, but its steps may show how it came to that.
    runs = [s for s in subjects if s.is_agent_run and (not s.case.error or s.run.calls)]
    for check in CHECKS:
        if check.find is None:
            continue
        for subject in subjects if check is FAILED_CALL else runs if check.on_steps else answered:
            if rules.off and _is_off(check, subject):
                continue
            try:
                found = list(check.find(subject))
            except Exception as error:  # one odd case must neither pass nor end the import
                # Only the error's kind is kept: its message may quote the case.
                broke = Missing(f"the {check.words} check broke", type(error).__name__)
                subject.missing.append(broke)
                continue
            if found:
                _keep(check, subject, found)
    return subjects


def _keep(check: Check, subject: Subject, found: list[Finding]) -> None:
    fails = _fails(check, subject)
    for finding in found:
        finding.check, finding.fails = finding.check or check.name, fails
        if not (subject.rules.off and _is_off(check_of(finding), subject)):
            subject.findings.append(finding)


def _is_off(check: Check, subject: Subject) -> bool:
    """An expectation that needs a check as its guard keeps it on."""
    is_asked = check.guard is not None and subject.expects(check.guard.key)
    return check.name in subject.rules.off and not is_asked


def _fails(check: Check, subject: Subject) -> bool:
    if check.fails == "unless_tool_passed":
        return not subject.is_excused
    return check.fails == "always"
