"""The passages that people marked, as findings."""

import re
from collections.abc import Iterable

from evaltui.checks.registry import REVIEWER_MARK
from evaltui.model import Case, Event, Finding, Span
from evaltui.redact import stand_ins
from evaltui.text import shown
from evaltui.text.safe import one_line


def findings(case: Case, marks: Iterable[Event]) -> list[Finding]:
    """They weigh nothing in the order, which would else be measured against people's own word."""
    found = []
    for event in marks:
        note, who = one_line(event.text or "", 400), one_line(event.reviewer, 40)
        finding = Finding(
            check=REVIEWER_MARK.name,
            message=f"Marked by {who}: {note}" if note else f"Marked by {who}.",
            label="marked by a reviewer",
            strength=0.0,
        )
        if span := place(case, event):
            finding.field, finding.index = span.field, span.index
            finding.start, finding.end = span.start, span.end
        found.append(finding)
    return found


def place(case: Case, mark: Event) -> Span | None:
    """Where a mark lies in this copy of its case. None if that cannot be told."""
    span = mark.span
    try:
        text = shown.field_text(case, span.field, span.index)
    except IndexError:
        return None
    quote = mark.data.get("quote")
    if quote is None or text[span.start : span.end] == quote:
        return span if span.end <= len(text) else None
    found = (match.span() for match in _as_it_was(quote).finditer(text))
    nearest = min(found, key=lambda at: abs(at[0] - span.start), default=None)
    return Span(span.field, *nearest, span.index) if nearest else None


def _as_it_was(quote: str) -> re.Pattern[str]:
    """Finds a passage of a redacted copy, whatever its stand-ins replaced."""
    parts = stand_ins.between(quote)
    if not any(map(str.strip, parts)):
        return re.compile("(?!)")
    first, *others = map(re.escape, parts)
    # What a stand-in at either end replaced has no known extent, so one word of it is taken.
    pattern = first or r"(?<!\S)\S+"
    for number, part in enumerate(others):
        gap = "" if not (first or number) else ".{1,200}?" if part else r"\S+"
        pattern += f"(?>{gap}{part})"
    return re.compile(pattern)
