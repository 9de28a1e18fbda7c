"""Which stretches of a case are highlighted, and in which style."""

import re
from collections.abc import Sequence

from evaltui.checks.registry import REVIEWER_MARK
from evaltui.model import Case, Event, Finding, Span
from evaltui.text import shown
from evaltui.tui.widgets.pane import Mark

_LONG_MARK = 60  # characters; a longer one in reverse video would shout
_WORD = re.compile(r"[0-9A-Za-zÀ-ԯ]{2}")  # of scripts that put spaces between words


def of_findings(
    findings: Sequence[Finding], current: Finding | None, agreed: Sequence[Span], walking: bool
) -> list[Mark]:
    marks = [Mark(span, "evidence") for span in agreed]
    # Later marks are drawn over earlier ones, so hints go first.
    for finding in reversed(findings):
        if span := span_of(finding):
            long = finding.times or span.end - span.start > _LONG_MARK
            style = "hint" if finding.quiet else "loop" if long else "fault"
            if finding.check == REVIEWER_MARK.name:
                style = "marked"
            elif finding.quiet and walking:
                continue  # the walk shows a sentence's own words itself
            elif finding is current and len(findings) > 1:
                style += " bold underline"
            marks += [Mark(part, style) for part in finding.drawn]
    marks.sort(key=lambda mark: mark.style != "marked")  # what lies within one still shows
    if current and current.evidence and not walking:
        marks.insert(0, Mark(current.evidence, "evidence"))
    return marks


def marks_by(reviewer: str, case: Case, marks: Sequence[Event]) -> list[Finding]:
    if not (own := [event for event in marks if event.reviewer == reviewer]):
        return []
    from evaltui.checks import reviewer_marks

    return reviewer_marks.findings(case, own)


def closest_reference(case: Case) -> Span | None:
    """The accepted answer to diff against. None if all are too unlike the output for that."""
    from evaltui.text.diff import closest

    at = closest(shown.output_text(case), case.reference)
    if at is None:
        return None
    start = sum(len(reference) + 1 for reference in case.reference[:at])
    return Span("reference", start, start + len(case.reference[at]))


def differences(case: Case) -> list[Mark] | None:
    """Between the output and its closest reference, if it has one."""
    from evaltui.text.diff import word_diff

    if not (closest := closest_reference(case)):
        return None
    reference = shown.reference_text(case)[closest.start : closest.end]
    missing, added = word_diff(reference, shown.output_text(case))
    return [Mark(Span("output", *span), "added") for span in added] + [
        Mark(Span("reference", closest.start + a, closest.start + b), "missing") for a, b in missing
    ]


def whole_words(text: str, one: Span, other: Span) -> Span | None:
    start, end = min(one.start, other.start), max(one.end, other.end)
    while start and _WORD.match(text, start - 1):
        start -= 1
    while _WORD.match(text, end - 1):
        end += 1
    held = text[start:end]
    start += len(held) - len(held.lstrip())
    return Span(one.field, start, start + len(held.strip()), one.index) if held.strip() else None


def span_of(finding: Finding) -> Span | None:
    if finding.field is None or finding.end <= finding.start:
        return None
    return Span(finding.field, finding.start, finding.end, finding.index)
