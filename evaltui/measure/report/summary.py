"""All that a report says of a set of cases, and the ways to split a run into such sets."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from evaltui.measure.measures import Measure, PassRate, measure, pass_rate
from evaltui.measure.report.labels import Labels, score_labels
from evaltui.measure.results import Results, joined
from evaltui.records import to_text

NONE = "(none)"
MOST_GROUPS = 200
_MOST_NUMBERS = 20  # more distinct numbers than this are put in bands
_BANDS = 5


class Summary(NamedTuple):
    results: Results
    rate: PassRate
    scores: dict[str, Measure]
    findings: dict[str, Results]  # commonest first
    flagged: Results  # with any finding
    length_ratio: Measure  # of output to reference, in characters
    cost: Measure
    latency: Measure
    people: dict[str, Measure]  # by criterion
    labels: Labels | None


def summarise(
    results: Results,
    scores: Iterable[str],
    people: Mapping[str, Sequence[float]],
    labels: frozenset[str] | None = None,
) -> Summary:
    """`people` holds a column for each criterion. `labels` are the run's, if a classifier's."""
    table = results.table
    flagged = results.where(results.of(table.checks))
    findings = _named(flagged, flagged.of(table.checks), lambda checks: checks.split("+"))
    reviewed = {name: measure(results, column) for name, column in people.items()}
    return Summary(
        results,
        pass_rate(results),
        {name: measure(results, table.scores[name]) for name in scores},
        findings,
        flagged,
        measure(results, table.length_ratio),
        measure(results, table.cost),
        measure(results, table.latency_ms),
        {name: found for name, found in reviewed.items() if found.size},
        None if labels is None else score_labels(results, labels),
    )


def split(results: Results, values: Sequence[Hashable]) -> dict[str, Results]:
    """Group by each case's value. A tuple, such as its tags, puts it in several groups."""
    bands = _bands(values)
    titles, edges = list(bands), list(bands.values())

    @lru_cache(maxsize=4096, typed=True)
    def names(value: Any) -> tuple[str, ...]:
        if isinstance(value, tuple):
            return tuple(dict.fromkeys(value)) or (NONE,)
        if bands and type(value) in (int, float):
            return (titles[bisect_left(edges, value)],)
        return (NONE if value in (None, "") else to_text(value),)

    sizes = Counter(chain.from_iterable(map(names, values)))
    plain = sorted(sizes.keys() - {NONE, *bands}, key=lambda name: (-sizes[name], name))
    rest = f"({len(plain) - MOST_GROUPS:,} more)"
    order = dict.fromkeys([*bands, *plain[:MOST_GROUPS], rest, NONE])
    groups = _named(
        results, map(names, values), lambda some: {n if n in order else rest for n in some}
    )
    return {name: groups[name] for name in order if name in groups}


def _named(
    results: Results, values: Iterable[Hashable], names: Callable[[Any], Iterable[str]]
) -> dict[str, Results]:
    """The cases under each name that their value gives, the largest group first."""
    parts: dict[str, list[Results]] = defaultdict(list)
    for value, some in results.grouped(values).items():
        for name in names(value):
            parts[name].append(some)
    groups = {name: joined(results.table, some) for name, some in parts.items()}
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


def _bands(values: Sequence[Any]) -> dict[str, float]:
    """About equally full bands of the numbers, each with its highest, if there are many."""
    numbers = sorted(value for value in values if type(value) in (int, float))
    if len(list(islice(groupby(numbers), _MOST_NUMBERS + 1))) <= _MOST_NUMBERS:
        return {}
    bands, first = {}, 0
    for band in range(1, _BANDS + 1):
        last = numbers[math.ceil(len(numbers) * band / _BANDS) - 1]
        if first < len(numbers) and numbers[first] <= last:
            bands[f"{numbers[first]:,.10g} to {last:,.10g}"] = last
            first = bisect_right(numbers, last)
    return bands
