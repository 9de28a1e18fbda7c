"""Split results by a field: tags, the model, the prompt, the run or any metadata."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from evaltui.errors import EvaltuiError
from evaltui.measure.table import Coded, Results
from evaltui.records import to_text
from evaltui.redact.door import Door
from evaltui.store import cases, columns
from evaltui.stored import Run, View
from evaltui.workspace import Workspace

_MOST_LEARNT = 1000  # groups; learning a case takes a millisecond or two
NONE = "(none)"
MOST_GROUPS = 200
_MOST_NUMBERS = 20  # more distinct numbers than this are put in bands
_BANDS = 5
_COLUMNS = {"tag": "tags", "model": "model", "prompt": "prompt_version", "run": "run"}


def fields(ws: Workspace, runs: Sequence[Run]) -> list[str]:
    """What these runs can be split by."""
    meta = (f"meta.{name}" for run in runs for name in columns.meta_fields(ws.db, run))
    return list(dict.fromkeys([*_COLUMNS, *meta]))


def field_named(by: str) -> str:
    name = {"tags": "tag", "prompt_version": "prompt"}.get(by, by)
    return name if name in _COLUMNS or name.startswith("meta.") else f"meta.{name}"


def no_such_field(ws: Workspace, runs: Sequence[Run], by: str) -> EvaltuiError:
    known = ", ".join(fields(ws, runs)[:20])
    return EvaltuiError(f"No case here has a value for {by}. There are: {known}.")


def by_field(
    ws: Workspace, runs: Sequence[Run], results: Results, field: str
) -> dict[str, Results]:
    """Empty where no case has a value."""
    name = field.removeprefix("meta.")
    is_grade = any(name in run.scales and run.scales[name].named for run in runs)
    column = results.table.coded(_COLUMNS.get(field, f"grades.{name}" if is_grade else field))
    if field == "run":
        names = {run.id: run.name for run in runs}
        column = column._replace(values=[names.get(run_id) for run_id in column.values])
    elif field == "tag":
        column = _with_peoples_tags(ws, runs, results, column)
    groups = split(results, column)
    return {} if groups.keys() <= {NONE} else groups


def redacted_names(names: Iterable[str], field: str, door: Door) -> list[str]:
    """The field's name can tell that its values are people's names."""
    (redacted,) = door.data({field.rpartition(".")[2]: list(names)}).values()
    return list(redacted)


def learn_groups(ws: Workspace, groups: Iterable[Results], door: Door) -> None:
    """A group can be named after a person, which only its cases show."""
    if not door.is_open:
        firsts = [row for group in islice(groups, _MOST_LEARNT) for row in group[:2].keys()]  # noqa: SIM118
        for stored in cases.load(ws.db, firsts):
            door.learn(stored.case)


def _with_peoples_tags(ws: Workspace, runs: Sequence[Run], results: Results, own: Coded) -> Coded:
    codes, keys = own.codes.copy(), results.table.key
    values = [tuple(msgspec.json.decode(text or "[]")) for text in own.values]
    for key, tag in columns.people_tags(ws.db, View(tuple(run.id for run in runs))):
        at = np.searchsorted(keys, key)
        if at < len(keys) and keys[at] == key:
            values.append((*values[codes[at]], tag))
            codes[at] = len(values) - 1
    return Coded(codes, values)


def split(results: Results, column: Coded) -> dict[str, Results]:
    """Group by each case's value. A tuple, such as its tags, puts it in several groups."""
    sizes = np.bincount(column.codes[results.at], minlength=len(column.values))
    bands = _bands(column.values, sizes.tolist())

    def names(value: Any) -> Iterable[str]:
        if isinstance(value, tuple):
            return value or [NONE]
        if bands and type(value) in (int, float):
            return [next(title for title, highest in bands.items() if value <= highest)]
        return [NONE if value in (None, "") else to_text(value)]

    totals: dict[str, int] = defaultdict(int)
    for code in np.flatnonzero(sizes).tolist():
        for name in set(names(column.values[code])):
            totals[name] += int(sizes[code])
    plain = sorted(totals.keys() - {NONE, *bands}, key=lambda name: (-totals[name], name))
    rest = f"({len(plain) - MOST_GROUPS:,} more)"
    order = dict.fromkeys([*bands, *plain[:MOST_GROUPS], rest, NONE])
    groups = named(results, column, lambda v: (n if n in order else rest for n in names(v)))
    return {name: groups[name] for name in order if name in groups}


def named(
    results: Results, column: Coded, names: Callable[[Any], Iterable[str]]
) -> dict[str, Results]:
    """The cases under each name that their value gives, the largest group first."""
    own = column.codes[results.at]
    codes: dict[str, list[int]] = defaultdict(list)
    for code in np.unique(own).tolist():
        for name in names(column.values[code]):
            codes[name].append(code)
    groups = {name: results[np.isin(own, some)] for name, some in codes.items()}
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


def _bands(values: Sequence[Any], sizes: Sequence[int]) -> dict[str, float]:
    """About equally full bands of the numbers, each with its highest, if there are many."""
    both = zip(values, sizes, strict=True)
    numbers = sorted((value, size) for value, size in both if size and type(value) in (int, float))
    if len(numbers) <= _MOST_NUMBERS:
        return {}
    reached = np.cumsum([size for _, size in numbers])
    bands, first = {}, 0
    for band in range(1, _BANDS + 1):
        last = int(np.searchsorted(reached, math.ceil(reached[-1] * band / _BANDS)))
        if first <= last:
            bands[f"{numbers[first][0]:,.10g} to {numbers[last][0]:,.10g}"] = numbers[last][0]
            first = last + 1
    return bands
