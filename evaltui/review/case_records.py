"""Cases as the objects that `cases --json` prints."""

from collections.abc import Iterable, Iterator
from typing import Any

from evaltui.model import Assessment, Finding
from evaltui.store import reviews
from evaltui.store.reviews import InForce
from evaltui.stored import StoredCase
from evaltui.text import shown
from evaltui.workspace import Workspace

_OPTIONAL = (
    *("model", "prompt_version", "timestamp", "latency_ms", "cost", "input_tokens"),
    *("output_tokens", "finish_reason", "feedback", "comment", "repeat", "expect"),
)


def case_records(ws: Workspace, found: Iterable[StoredCase]) -> Iterator[dict[str, Any]]:
    names = {run.id: run.name for run in ws.runs()}
    touched, nothing = reviews.digests_in_force(ws.db), InForce()
    for stored in found:
        case, assessment = stored.case, stored.assessment or Assessment()
        said = reviews.in_force(ws.db, stored.digest) if stored.digest in touched else nothing
        scores = stored.scores
        yield {
            "id": case.id,
            "run": names[stored.run_id],
            "input": shown.input_text(case),
            "output": shown.output_text(case),
            "reference": shown.reference_text(case) or None,
            "context": [passage.text for passage in case.context],
            "error": case.error,
            "meta": case.meta,
            "scores": {name: score.value for name, score in scores.items()},
            "explanations": {
                name: why for name, s in scores.items() if (why := s.explanation or s.error)
            },
            "source_failed": case.source_failed,
            "verdict": said.verdict or assessment.verdict,
            "auto_verdict": assessment.verdict,
            "failures": assessment.failures,
            "severity": assessment.severity,
            "reason": assessment.reason,
            "findings": [_finding(f) for f in assessment.findings if not f.dismissed],
            "reviews": [
                {
                    "reviewer": event.reviewer,
                    "criterion": event.criterion,
                    "item": event.item,
                    "score": _whole(event.score),
                    "verdict": event.verdict,
                    "blind": event.blind,
                    "drawn": event.drawn,
                    "at": event.at,
                }
                for event in said.verdicts
            ],
            "tags": list(dict.fromkeys([*case.tags, *(event.text for event in said.tags)])),
            "notes": [{"reviewer": event.reviewer, "text": event.text} for event in said.notes],
            "digest": stored.digest,
            **{name: getattr(case, name) for name in _OPTIONAL},
        }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "check": finding.check,
        "field": finding.field,
        "index": finding.index,
        "start": finding.start,
        "end": finding.end,
        "message": finding.message,
        "evidence": finding.evidence,
        "quiet": finding.quiet,
    }


def _whole(score: float | None) -> float | None:
    return int(score) if score is not None and score == int(score) else score
