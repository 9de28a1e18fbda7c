"""How good a run is: its figures as a whole, and for each value of a field."""

import math
import sys
from array import array
from collections.abc import Sequence
from typing import Any

import msgspec

from evaltui.errors import EvaltuiError
from evaltui.ingest import checking
from evaltui.measure import kpis, measuring
from evaltui.measure.kpis import KpiResult
from evaltui.measure.measures import Measure
from evaltui.measure.report.labels import Labels, is_classification
from evaltui.measure.report.summary import Summary, split, summarise
from evaltui.measure.results import Table
from evaltui.measure.table import load
from evaltui.model import Rubric, Scale
from evaltui.redact.redactor import Redactor
from evaltui.review import reviewing
from evaltui.store import cases, columns
from evaltui.store.listing import runs_of
from evaltui.stored import Run, View
from evaltui.workspace import Workspace

_COLUMNS = {"tag": "tags", "model": "model", "prompt": "prompt_version", "run": "run"}


class Report(msgspec.Struct):
    view: View
    runs: list[Run]
    whole: Summary
    scales: dict[str, Scale]
    rubric: Rubric
    by: str | None
    groups: list[tuple[str, Summary]]
    notes: list[str]
    kpis: list[KpiResult]


def build(
    ws: Workspace, view: View, by: str | None = None, redactor: Redactor | None = None
) -> Report:
    """With no `by`, several runs are told apart, and one run's tags if it has any."""
    runs = runs_of(ws.db, view)
    field = _field(by) if by else "run" if len(runs) > 1 else "tag"
    with measuring.without_collection():
        results = measuring.load(ws, view)
        table = results.table
        scales = measuring.scales_of(runs, table)
        mixed = _drop_mixed_versions(ws, runs, scales)
        labels = _labels_of(ws, table, redactor) if is_classification(table) else None
        people = {name: _column(table, given) for name, given in table.people_scores.items()}
        values = _values(ws, view, runs, field, table)
        found = any(value not in (None, "", ()) for value in values)
        if by and results and not found:
            known = ", ".join(fields(ws, runs)[:20])
            raise EvaltuiError(f"No case here has a value for {by}. There are: {known}.")
        parts = split(results, values) if found else {}
        del values
        names = list(parts)
        if redactor and names:  # the field's name can tell that its values are people's names
            (names,) = redactor.data({field.rpartition(".")[2]: names})[0].values()
        summaries = [summarise(part, scales, people, labels) for part in parts.values()]
        groups = list(zip(names, summaries, strict=True))
        whole = summarise(results, scales, people, labels)
    notes = _notes(ws, runs, whole) + mixed
    every = load(ws, view, people=True).all()
    one_run = len(runs) == 1 and view.rows is None
    targets = kpis.evaluate(ws, runs[0], every, view.filter) if one_run else []
    return Report(
        view,
        runs,
        whole,
        scales,
        reviewing.rubric(ws),
        field if found else None,
        groups,
        notes,
        targets,
    )


def fields(ws: Workspace, runs: Sequence[Run]) -> list[str]:
    """What a report can be split by."""
    meta = (f"meta.{name}" for run in runs for name in columns.common_meta_fields(ws.db, run.rows))
    return list(dict.fromkeys([*_COLUMNS, *meta]))


def _labels_of(ws: Workspace, table: Table, redactor: Redactor | None) -> frozenset[str]:
    """The expected labels, spelled as a reference does. A personal detail becomes its stand-in."""
    for at, match in enumerate(table.scores.get("match", ())):
        if match == 1:  # the same answer in other words, as "B) Paris" is "B"
            table.label[at] = table.reference_label[at]
    firsts = dict(zip(reversed(table.reference_label), reversed(table.key), strict=True))
    keys = {key: label for label, key in firsts.items() if label is not None}
    spelled = {label: label for label in keys.values()}
    for stored in cases.load(ws.db, keys):
        label, written = keys[stored.row], "".join(stored.case.reference[:1]).strip()
        if written.casefold() == label.casefold():
            spelled[label] = written
    names = redactor.data(list(spelled.values()))[0] if redactor else spelled.values()
    renamed: dict[str | None, str] = dict(zip(spelled, names, strict=True))
    table.reference_label = list(map(renamed.get, table.reference_label))
    table.label = [renamed.get(label, label and "") for label in table.label]
    return frozenset(names)


def _column(table: Table, given: dict[int, float]) -> Sequence[float]:
    column = array("d", [math.nan]) * len(table.key)
    for at, value in given.items():
        column[at] = value
    return column


def _field(by: str) -> str:
    name = {"tags": "tag", "prompt_version": "prompt"}.get(by, by)
    return name if name in _COLUMNS or name.startswith("meta.") else f"meta.{name}"


def _values(ws: Workspace, view: View, runs: Sequence[Run], field: str, table: Table) -> list[Any]:
    """Of the field, for each case."""
    name, inside = _COLUMNS.get(field, "meta"), field.removeprefix("meta.")
    names = {run.id: run.name for run in runs}
    values: list[Any] = []
    for part in columns.chunks(ws.db, table.key, [name]):
        found = part[name]
        if field == "run":
            values += map(names.get, found)
        elif field == "tag":
            tags = {text: tuple(msgspec.json.decode(text)) for text in set(found)}
            values += map(tags.get, found)
        else:
            found = found if field in _COLUMNS else [meta.get(inside) for meta in found]
            values += (sys.intern(value) if isinstance(value, str) else value for value in found)
    for key, tag in columns.people_tags(ws.db, view) if field == "tag" else ():
        if (at := measuring.position(table, key)) is not None:
            values[at] += (tag,)
    return values


def _drop_mixed_versions(ws: Workspace, runs: Sequence[Run], scales: dict[str, Scale]) -> list[str]:
    """A mean over two judges is neither one's. Returns a note for each score left out."""
    notes = []
    for name, versions in measuring.score_versions(measuring.sample(ws, runs)).items():
        if len(versions) > 1 and name in scales:
            del scales[name]
            notes.append(f"{name} is left out: it mixes versions {', '.join(sorted(versions))}.")
    return notes


def _notes(ws: Workspace, runs: Sequence[Run], whole: Summary) -> list[str]:
    notes = [note for run in runs for note in checking.notes(ws, run)]
    if whole.rate.unchecked and not whole.rate.passed:
        notes.append(
            "No case has passed, and an unchecked one never does. Give cases expectations, "
            "set a pass bar on a score, run a judge or review them."
        )
    if any(weight != 1 for weight in whole.results.table.weight):
        notes.append("This is a sample. Counts are of the sample; rates and means are weighted.")
    return list(dict.fromkeys(notes))


def as_json(report: Report) -> dict[str, Any]:
    return {
        "runs": [run.name for run in report.runs],
        **_summary(report.whole, report.scales),
        "by": report.by,
        "groups": [{"value": name, **_summary(s, report.scales)} for name, s in report.groups],
        "kpis": [result.as_json() for result in report.kpis],
        "notes": report.notes,
    }


def _summary(summary: Summary, scales: dict[str, Scale]) -> dict[str, Any]:
    rate, size = summary.rate, len(summary.results)
    return {
        "cases": size,
        "passed": len(rate.passed),
        "failed": len(rate.failed),
        "unchecked": len(rate.unchecked),
        "pass_rate": rate.value,
        "pass_rate_interval": rate.interval,
        "scores": {name: found.mean for name, found in summary.scores.items()},
        "score_details": {
            name: _score(found, scales[name], size) for name, found in summary.scores.items()
        },
        "findings": {check: len(found) for check, found in summary.findings.items()},
        "length_ratio": _spread(summary.length_ratio),
        "cost": _spread(summary.cost, total=True),
        "latency_ms": _spread(summary.latency),
        "people": {
            criterion or "score": {"cases": m.size, "mean": m.mean, "interval": m.interval}
            for criterion, m in summary.people.items()
        },
        **(_labels(summary.labels) if summary.labels else {}),
    }


def _score(found: Measure, scale: Scale, size: int) -> dict[str, Any]:
    bins = found.histogram(scale.low, scale.high) if found.size else []
    return {
        "scored": found.size,
        "unscored": size - found.size,
        "interval": found.interval,
        "higher_is_better": scale.higher_is_better,
        "histogram": [{"low": b.low, "high": b.high, "cases": b.size} for b in bins],
    }


def _spread(found: Measure, total: bool = False) -> dict[str, Any] | None:
    if not found.size:
        return None
    median, p95 = found.percentiles(0.5, 0.95)
    spread = {"cases": found.size, "mean": found.mean, "median": median, "p95": p95}
    return spread | {"total": found.total()} if total else spread


def _labels(labels: Labels) -> dict[str, Any]:
    confusion: dict[str, dict[str, int]] = {label: {} for label in labels.scores}
    for (expected, predicted), results in labels.confusion.items():
        confusion[expected][predicted] = len(results)
    return {
        "accuracy": labels.accuracy,
        "macro_f1": labels.macro_f1,
        "labels": {
            label: {
                "precision": score.precision,
                "recall": score.recall,
                "f1": score.f1,
                "cases": len(score.expected),
            }
            for label, score in labels.scores.items()
        },
        "confusion": confusion,
    }
