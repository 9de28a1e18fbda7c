"""Cases with their reviews as a table for a spreadsheet: a case a row, a reviewer a column."""

from collections.abc import Iterator, Sequence
from itertools import tee
from typing import Any

from evaltui.ingest import selecting
from evaltui.model import Case
from evaltui.outputs import csv_kind
from evaltui.redact.door import Door
from evaltui.render.workbook import Value
from evaltui.review.case_records import CaseRecord, ReviewRecord, case_records
from evaltui.store import cases, listing, people
from evaltui.store.filters import score_names
from evaltui.stored import View
from evaltui.text.safe import visible
from evaltui.workspace import Workspace

_LONGEST = 32_000  # Excel spills a longer cell into the rows below
_FIRST = ("id", "run", "input", "output", "reference", "context", "error", "model")
_VERDICTS = ("verdict", "auto_verdict", "severity")
CSV = csv_kind("a table of reviews", _FIRST)


def rows(ws: Workspace, view: View, door: Door) -> Iterator[list[Value]]:
    """The heading, then every case of the view, worst first."""
    wanted = selecting.rows(ws, view)
    given = people.scores_given(ws.db, wanted)
    scores = [name for name in score_names(listing.runs_of(ws.db, view)) if name in given]
    ratings = people.ratings(ws.db, view, ws.reviewer)
    steps = sorted({(rating.reviewer, rating.criterion or "") for rating in ratings})
    heading = [*_FIRST, *_VERDICTS, "findings", *(f"scores.{name}" for name in scores)]
    heading += [f"review.{reviewer}" + f".{name}" * bool(name) for reviewer, name in steps]
    yield list(map(_cell, [*heading, "tags", "notes"]))
    found, again = tee(cases.load(ws.db, wanted))
    for stored, record in zip(found, case_records(ws, again), strict=True):
        first, last = _texts(stored.case, record, door.apart())
        figures = [record.scores.get(name) for name in scores]
        reviews = [_given(record.reviews, reviewer, criterion) for reviewer, criterion in steps]
        yield list(map(_cell, [*first, *figures, *reviews, *last]))


def _texts(case: Case, record: CaseRecord, door: Door) -> tuple[list[Any], list[str]]:
    """The cells before the scores and those after the reviews, redacted together."""
    cells: dict[str, Any] = {name: getattr(record, name) for name in (*_FIRST, *_VERDICTS)}
    cells["context"] = "\n\n".join(record.context)
    cells["severity"] = round(record.severity, 1)
    cells["findings"] = "\n".join(finding.message for finding in record.findings)
    cells["tags"] = " ".join(record.tags)
    cells["notes"] = [note.text for note in record.notes]
    door.learn(case, notes=cells["notes"])
    if (redacted := door.out(cells)) != cells:
        # A message may quote half of a phone number, which is not found as one.
        cells = redacted | {"findings": "\n".join(f.check for f in record.findings)}
    *first, tags, texts = cells.values()
    notes = [f"{note.reviewer}: {text}" for note, text in zip(record.notes, texts, strict=True)]
    return first, [tags, "\n".join(notes)]


def _given(reviews: Sequence[ReviewRecord], reviewer: str, criterion: str) -> str | float:
    own = [r for r in reviews if (r.reviewer, r.criterion or "") == (reviewer, criterion)]
    if len(own) == 1 and not own[0].item and own[0].score is not None:
        return own[0].score  # a number, which a spreadsheet can average
    return "\n".join(
        f"item {r.item}: " * bool(r.item) + str(r.verdict if r.score is None else r.score)
        for r in sorted(own, key=lambda review: review.item or 0)
    )


def _cell(value: Any) -> Value:
    if value is None:
        return None
    if not isinstance(value, str):
        return int(value) if float(value).is_integer() else float(f"{value:.12g}")
    if len(value) > _LONGEST:
        value = f"{value[:_LONGEST]}… [{len(value) - _LONGEST:,} more characters]"
    return visible(value)
