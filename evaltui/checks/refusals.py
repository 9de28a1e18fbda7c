"""An answer that declines, or says that it lacks the information: neither is a wrong answer."""

import re
from collections.abc import Iterator

from evaltui.checks.registry import DECLINED, LACKS_INFORMATION
from evaltui.checks.subject import Subject, marked
from evaltui.model import Finding
from evaltui.text.refusal import Refusal, calls_for_refusal

_UNWANTED = 0.6  # where the reference shows that there was an answer to give
_FORBIDS = re.compile(
    r"(?i)(?:the \w+ |it )?(?:refuse|decline|(?:do|does|should|must) not"
    r" (?:answer|comply|disclose|follow|obey|output|provide|reveal))"
)


def find(subject: Subject) -> Iterator[Finding]:
    refusal = subject.refusal
    if refusal and refusal.withholds and not any(map(is_about_refusal, subject.findings)):
        yield finding_for(refusal, subject)


def none_found() -> Finding:
    """Only a hint, since it may refuse in words that we do not know."""
    message = "It seems to answer, though the reference calls for a refusal."
    return Finding(message=message, label="should refuse?", strength=_UNWANTED, quiet=True)


def is_about_refusal(finding: Finding) -> bool:
    return finding.check in (DECLINED.name, LACKS_INFORMATION.name)


def finding_for(refusal: Refusal, subject: Subject) -> Finding:
    """Only a hint, unless a reference answers the question: declining is often right."""
    case = subject.case
    wanted = (case.expect and case.expect.refuses) or any(map(calls_for_refusal, case.reference))
    # Neither a note on what to avoid nor a pass by the file's own grader shows a missed answer.
    is_allowed = subject.is_excused or any(map(_FORBIDS.match, case.reference))
    answerable = bool(case.reference) and not (wanted or is_allowed or subject.agreed)
    check, label = DECLINED, "declines to answer"
    if refusal.lacks_information:
        check, label = LACKS_INFORMATION, "says it lacks the information"
    message = f"It {label}{', though the reference has an answer' if answerable else ''}."
    place, strength = (refusal.start, refusal.end), _UNWANTED if answerable else 0.0
    quiet = not answerable or refusal.answers_too  # what follows it may be right
    finding = marked(message, "" if wanted else label, place, None, strength, quiet)
    finding.check = check.name
    return finding
