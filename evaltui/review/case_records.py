"""Cases with all that is known of them, under the names that `cases --json` prints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, convert

from evaltui.model import (
    Assessment,
    Drawn,
    Event,
    Expect,
    Field,
    Message,
    Missing,
    Span,
    ToolCall,
    Verdict,
)
from evaltui.store import reviews
from evaltui.stored import InForce, StoredCase
from evaltui.text import shown
from evaltui.workspace import Workspace


class FindingRecord(Struct):
    check: str
    field: Field | None
    index: int
    start: int
    end: int
    message: str
    evidence: Span | None
    quiet: bool
    tool: str


class ReviewRecord(Struct):
    reviewer: str
    criterion: str | None
    item: int | None
    score: float | None
    verdict: str | None
    blind: bool
    drawn: Drawn
    at: str


class NoteRecord(Struct):
    reviewer: str
    text: str


class RulingRecord(Struct):
    reviewer: str
    verdict: str | None
    reason: str


class CallRecord(Struct):
    name: str
    arguments: Any
    id: str | None


class MessageRecord(Struct):
    role: str
    content: str
    tool_calls: list[CallRecord]
    tool_call_id: str | None


@dataclass(slots=True)  # which a data frame takes as a row
class CaseRecord:
    id: str
    run: str
    input: str
    output: str
    reference: str | None
    context: list[str]
    transcript: list[MessageRecord]
    reference_calls: list[CallRecord] | None
    error: str | None
    meta: dict[str, Any]
    scores: dict[str, float | None]
    grades: dict[str, str]  # the scores that are words
    explanations: dict[str, str]
    source_failed: bool | None
    verdict: str  # people's, where they gave one
    auto_verdict: Verdict
    failures: list[str]
    missing: list[Missing]
    severity: float
    reason: str
    findings: list[FindingRecord]
    reviews: list[ReviewRecord]
    tags: list[str]
    notes: list[NoteRecord]
    ruling: RulingRecord | None
    unsure: list[str]  # the reviewers who can't tell
    corrections: list[NoteRecord]
    digest: str
    model: str | None
    prompt_version: str | None
    timestamp: str | float | None
    latency_ms: float | None
    cost: float | None
    input_tokens: int | None
    output_tokens: int | None
    finish_reason: str | None
    feedback: int | None
    comment: str | None
    repeat: int
    expect: Expect | None


_FROM_CASE = (
    *("id", "error", "meta", "source_failed", "model", "prompt_version", "timestamp", "latency_ms"),
    *("cost", "input_tokens", "output_tokens", "finish_reason", "feedback", "comment", "repeat"),
    "expect",
)


def case_records(ws: Workspace, found: Iterable[StoredCase]) -> Iterator[CaseRecord]:
    names = {run.id: run.name for run in ws.runs()}
    touched, nothing = reviews.digests_in_force(ws.db), InForce()
    for stored in found:
        said = reviews.on_case(ws.db, stored) if stored.digest in touched else nothing
        yield _case(stored, names[stored.run_id], said)


def _case(stored: StoredCase, run: str, said: InForce) -> CaseRecord:
    case, scores, ruling = stored.case, stored.scores, said.ruling
    assessment = stored.assessment or Assessment()
    findings = [finding for finding in assessment.findings if not finding.dismissed]
    return CaseRecord(
        run=run,
        input=shown.input_text(case),
        output=shown.output_text(case),
        reference=shown.reference_text(case) or None,
        context=[passage.text for passage in case.context],
        transcript=list(map(_message, shown.messages(case))),
        reference_calls=None if case.reference_calls is None else _calls(case.reference_calls),
        scores={name: score.value for name, score in scores.items()},
        grades={name: score.label for name, score in scores.items() if score.label},
        explanations={name: why for name, s in scores.items() if (why := s.explanation or s.error)},
        verdict=said.verdict or assessment.verdict,
        auto_verdict=assessment.verdict,
        failures=assessment.failures,
        missing=assessment.missing,
        severity=assessment.severity,
        reason=assessment.reason,
        findings=convert(findings, list[FindingRecord], from_attributes=True),
        reviews=[_review(event) for event in said.verdicts],
        tags=list(dict.fromkeys([*case.tags, *(event.text or "" for event in said.tags)])),
        notes=[NoteRecord(event.reviewer, event.text or "") for event in said.notes],
        ruling=RulingRecord(ruling.reviewer, ruling.verdict, ruling.text or "") if ruling else None,
        unsure=[event.reviewer for event in said.unsure],
        corrections=[NoteRecord(event.reviewer, event.text or "") for event in said.corrections],
        digest=stored.digest,
        **{name: getattr(case, name) for name in _FROM_CASE},
    )


def _message(message: Message) -> MessageRecord:
    calls = _calls(message.tool_calls)
    return MessageRecord(message.role, shown.said_text(message), calls, message.tool_call_id)


def _calls(calls: list[ToolCall]) -> list[CallRecord]:
    return [CallRecord(call.name, call.arguments, call.id) for call in calls]


def _review(event: Event) -> ReviewRecord:
    review = convert(event, ReviewRecord, from_attributes=True)
    if review.score is not None and review.score == int(review.score):
        review.score = int(review.score)
    return review
