"""Rates, means and histograms over results. Each keeps the cases that it counted.

Counts are of cases. Rates and means follow the sample weights, and their intervals take the
repeats of a case as one piece of evidence.
"""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain, compress, pairwise
from operator import mul
from typing import NamedTuple

from evaltui.measure import stats
from evaltui.measure.results import FAIL, PASS, UNCHECKED, Results, present

_RIGHT_OR_WRONG = frozenset({0.0, 1.0})
MOST_LEVELS = 11  # whole-number scales up to 0–10 get a bar for each level


class PassRate(NamedTuple):
    passed: Results
    failed: Results
    unchecked: Results
    value: float | None  # of the checked cases
    interval: stats.Interval | None


class Bin(NamedTuple):
    low: float
    high: float  # equal to `low` where the bin is one level
    size: int
    find: Callable[[], Results]


class Measure(NamedTuple):
    """One number per case, over the cases that have it."""

    results: Results
    column: Sequence[float]  # of the whole table
    mean: float | None = None
    interval: stats.Interval | None = None

    @property
    def size(self) -> int:
        return len(self.results)

    def values(self) -> Sequence[float]:
        return self.results.numbers(self.column)

    def total(self) -> float:
        weights = _weights(self.results)
        return math.fsum(map(mul, self.values(), weights) if weights else self.values())

    def percentiles(self, *shares: float) -> list[float]:
        return percentiles(self.values(), _weights(self.results), shares)

    def within(self, low: float, below: float = math.inf) -> Results:
        return self.results.where(low <= value < below for value in self.values())

    def bins(self, edges: Sequence[float]) -> list[Bin]:
        """A bin holds its lower edge. The first and the last also take what lies outside."""
        limits, ordered = [-math.inf, *edges[1:-1], math.inf], sorted(self.values())
        reached = [bisect_left(ordered, limit) for limit in limits]
        return [
            Bin(low, high, reached[n + 1] - reached[n], partial(self.within, *limits[n : n + 2]))
            for n, (low, high) in enumerate(pairwise(edges))
        ]

    def histogram(self, low: float, high: float) -> list[Bin]:
        """Over the scale from `low` to `high`, widened to any value outside it."""
        values = self.values()
        low, high = min(chain([low], values)), max(chain([high], values))
        if high - low < MOST_LEVELS and not any(v % 1 for v in chain((low, high), values)):
            levels = self.bins(range(int(low), int(high) + 2))
            return [level._replace(high=level.low) for level in levels]
        # Rounded, so that 0.3 falls in the bin that is labelled 0.3.
        return self.bins([float(f"{low + (high - low) * n / 10:.12g}") for n in range(11)])


def percentiles(
    values: Sequence[float], weights: Sequence[float] | None, shares: Sequence[float]
) -> list[float]:
    if not weights or min(weights) == max(weights):
        ordered = sorted(values)
        return [stats.percentile(ordered, share) for share in shares]
    order = sorted(range(len(values)), key=values.__getitem__)
    *reached, total = accumulate(map(weights.__getitem__, order))
    return [values[order[bisect_right(reached, share * total)]] for share in shares]


def pass_rate(results: Results) -> PassRate:
    verdicts = bytes(results.of(results.table.verdict))
    passed, failed, unchecked = (
        results.where(verdicts.translate(bytes(n == wanted for n in range(256))))
        for wanted in (PASS, FAIL, UNCHECKED)
    )
    if not (passed or failed):
        return PassRate(passed, failed, unchecked, None, None)
    value = passed.weight() / (passed.weight() + failed.weight())
    n = _evidence_in(passed + failed) if results.table.weight else len(passed) + len(failed)
    return PassRate(passed, failed, unchecked, value, stats.wilson(value * n, n))


def measure(results: Results, column: Sequence[float]) -> Measure:
    values = results.numbers(column)
    if there := present(values):
        results, values = results.where(there), array("d", compress(values, there))
    if not results:
        return Measure(results, column)
    if weights := _weights(results):
        n, total = _evidence_in(results), sum(weights)
        mean = math.fsum(map(mul, values, weights)) / total
        variance = sum(w * (v - mean) ** 2 for v, w in zip(values, weights, strict=True)) / total
    else:
        n, mean, variance = stats.summarise(values)
        variance *= (n - 1) / n
    if n < 2:
        return Measure(results, column, mean)
    if all(map(_RIGHT_OR_WRONG.__contains__, values)):
        # A share. Student's interval would call five of five a certain 100%.
        return Measure(results, column, mean, stats.wilson(mean * n, n))
    half = stats.t_ppf((1 + stats.CONFIDENCE) / 2, n - 1) * math.sqrt(variance / (n - 1))
    return Measure(results, column, mean, stats.Interval(mean - half, mean + half))


def _weights(results: Results) -> Sequence[float] | None:
    return results.numbers(results.table.weight) if results.table.weight else None


def _evidence_in(results: Results) -> float:
    """How many unrelated cases of equal weight would tell as much (Kish's effective size)."""
    table, squares = results.table, 0.0
    repeated: dict[int, float] = defaultdict(float)
    for unit, weight in zip(results.of(table.unit), results.of(table.weight), strict=True):
        if unit:
            repeated[unit] += weight
        else:
            squares += weight * weight
    return results.weight() ** 2 / (squares + sum(w * w for w in repeated.values()))
