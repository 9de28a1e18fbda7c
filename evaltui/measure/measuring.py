"""Load the narrow results of a view, for a report or a comparison to count."""

import gc
import math
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import msgspec

from evaltui.checks.scales import COMPUTED
from evaltui.ingest import selecting
from evaltui.measure.results import VERDICTS, Results, Table
from evaltui.model import Case, Scale
from evaltui.render.document import Cell, Tone
from evaltui.store import cases, columns
from evaltui.stored import Run, View
from evaltui.workspace import Workspace

_COMPARED = ("key", "verdict", "severity", "cost", "latency_ms")
_REPORTED = (*_COMPARED, "length_ratio", "checks", "label", "reference_label")
_SAMPLE = 200


@contextmanager
def without_collection() -> Iterator[None]:
    """Counting makes many small lists and no cycles; searching them for cycles doubles its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def load(ws: Workspace, view: View, *, whole: bool = True, people: bool = True) -> Results:
    """Unless `whole`, only what a comparison needs. With `people`, their verdict counts."""
    selecting.prepare(ws, view)
    names = _REPORTED if whole else _COMPARED
    table = Table(partial(columns.column, ws.db, "id"))
    for rows in columns.rows(ws.db, view, ws.reviewer if view.filter else ""):
        for part in columns.chunks(ws.db, rows, [*names, "scores", "weight", "repeat"]):
            _add_weights(ws, table, part)
            _add_scores(table, part["scores"])
            for name in names:
                _extend(getattr(table, name), part[name])
    if table.key and table.key[-1] - table.key[0] + 1 == len(table.key):
        table.key = range(table.key[0], table.key[-1] + 1)  # which takes no memory
    reviewed: list[Any] = columns.people(ws.db, view)
    for key, verdict, criterion, score in reviewed:
        if (at := position(table, key)) is None:
            continue
        if verdict:
            table.people[at] = verdict
            if people:
                table.verdict[at] = VERDICTS.index(verdict)
        if score is not None:
            table.people_scores.setdefault(criterion or "", {})[at] = score
    return Results(table)


def position(table: Table, key: int) -> int | None:
    at = bisect_left(table.key, key)
    return at if at < len(table.key) and table.key[at] == key else None


def _extend(column: Any, values: list[Any]) -> None:
    if isinstance(column, list):
        column += map({}.setdefault, values, values)  # equal texts share one object
    else:
        column.fromlist(
            [math.nan if v is None else v for v in values] if None in values else values
        )


def _add_scores(table: Table, scores: Sequence[dict[str, float | None]]) -> None:
    """Of the cases that come next."""
    for name in sorted(set[str]().union(*scores) - table.scores.keys()):
        table.scores[name] = array("d", [math.nan]) * len(table.key)
    for name, column in table.scores.items():
        _extend(column, [each.get(name) for each in scores])


def _add_weights(ws: Workspace, table: Table, part: dict[str, list[Any]]) -> None:
    weights, repeats = part["weight"], part["repeat"]
    if not (table.weight or any(repeats) or weights.count(1) < len(weights)):
        return
    for column, usual in (table.weight, 1), (table.repeat, 0), (table.unit, 0):
        _extend(column, [usual] * (len(table.key) - len(column)))
    units = columns.column(ws.db, "repeats", part["key"]) if any(repeats) else repeats
    _extend(table.weight, weights)
    _extend(table.repeat, repeats)
    _extend(table.unit, [hash(unit) if unit else 0 for unit in units])


def from_json(column: Iterable[str]) -> list[Any]:
    decoded: list[Any] = msgspec.json.decode(f"[{','.join(column)}]")
    return decoded


def scales_of(runs: Sequence[Run], table: Table) -> dict[str, Scale]:
    """Of the scores that these results have, the file's own before the checks'."""
    present = table.scores
    known = {name: scale for run in runs for name, scale in run.scales.items()}
    return {
        name: known.get(name, Scale()) for name in (*known, *sorted(present)) if name in present
    }


def sample(ws: Workspace, runs: Sequence[Run]) -> list[Case]:
    """Cases from all over these runs, for what the narrow rows do not hold."""
    rows = (row for run in runs for row in run.rows[:: run.cases // _SAMPLE + 1])
    return [stored.case for stored in cases.load(ws.db, rows)]


def score_versions(sampled: Sequence[Case]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for case in sampled:
        for name, score in case.scores.items():
            if score.version:
                found.setdefault(name, set()).add(score.version)
    return found


def main_scores(names: Iterable[str]) -> list[str]:
    """For a crowded table: the checks' own scores appear only where there is no other."""
    every = list(dict.fromkeys(names))
    return [name for name in every if name not in COMPUTED] or every


def name_of(runs: Sequence[Run]) -> str:
    files = {run.name.partition("/")[0] for run in runs}
    return files.pop() if len(runs) > 1 and len(files) == 1 else ", ".join(r.name for r in runs)


def figure(
    text: str, behind: Results, tone: Tone = "", bar: float | None = None, about: str = ""
) -> Cell:
    """A number that opens its cases."""
    if not behind:
        return Cell(text, "dim", bar)
    return Cell(text, tone, bar, behind.keys, about=about)


def found_later(
    text: str, find: Callable[[], Results], bar: float | None = None, about: str = ""
) -> Cell:
    """A number whose cases are looked for only once it is opened."""
    return Cell(text, "", bar, lambda: find().keys(), about=about)


def tally(behind: Results, tone: Tone = "", of: int = 0, about: str = "") -> Cell:
    """How many they are, with a bar for their share `of` all."""
    return figure(f"{len(behind):,}", behind, tone, len(behind) / of if of else None, about)
