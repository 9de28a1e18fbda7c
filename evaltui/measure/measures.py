"""Pass rates, means and histograms of some results. Each keeps the cases that it counted."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evaltui.measure.estimate import Floats
from evaltui.measure.stats import Interval
from evaltui.measure.table import FAIL, PASS, UNCHECKED, Results
from evaltui.model import Scale

MOST_LEVELS = 11  # whole-number scales up to 0–10 get a bar for each level
_MOST_BINS = 10


class PassRate(NamedTuple):
    passed: Results
    failed: Results
    unchecked: Results
    value: float | None  # of the checked cases
    interval: Interval | None


class Bin(NamedTuple):
    low: float
    high: float  # equal to `low` where the bin is one level
    size: int
    find: Callable[[], Results]


class Measure(NamedTuple):
    """One number per case, over the cases that have it."""

    results: Results
    column: Floats  # of the whole table
    mean: float | None
    interval: Interval | None

    @property
    def size(self) -> int:
        return len(self.results)

    def values(self) -> Floats:
        return self.column[self.results.at]

    def total(self) -> float:
        return self.results.total(self.column)

    def percentiles(self, *shares: float) -> list[float]:
        return self.results.percentiles(self.column, *shares)

    def within(self, low: float, below: float = math.inf) -> Results:
        values = self.values()
        return self.results[(low <= values) & (values < below)]

    def bins(self, edges: Sequence[float]) -> list[Bin]:
        """A bin holds its lower edge. The first and the last also take what lies outside."""
        limits = [-math.inf, *edges[1:-1], math.inf]
        sizes = np.diff(np.searchsorted(np.sort(self.values()), limits)).tolist()
        return [
            Bin(low, high, sizes[n], partial(self.within, limits[n], limits[n + 1]))
            for n, (low, high) in enumerate(pairwise(edges))
        ]

    def histogram(self, low: float, high: float) -> list[Bin]:
        """Over the scale from `low` to `high`, widened to any value outside it."""
        values = self.values()
        low, high = float(values.min(initial=low)), float(values.max(initial=high))
        has_levels = high - low < MOST_LEVELS and not (low % 1 or high % 1)
        if has_levels and not (values % 1).any():
            levels = self.bins(range(int(low), int(high) + 2))
            return [level._replace(high=level.low) for level in levels]
        edges = _round_edges(low, high)
        # On a scale of levels the top one is a grade of its own, and not the end of the one below.
        return self.bins([*edges, high] if has_levels and high - low > 1 else edges)


def _round_edges(low: float, high: float) -> list[float]:
    """In steps of 1, 2 or 5 times a power of ten, so that a round value starts its bin."""
    least = (high - low) / _MOST_BINS
    if not least:
        return [low, high]
    power = 10.0 ** math.floor(math.log10(least))
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= least * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    # Rounded, so that 0.3 falls in the bin that is labelled 0.3.
    return [float(f"{n * step:.12g}") for n in range(first, max(last, first + 1) + 1)]


def pass_rate(results: Results) -> PassRate:
    verdicts = results.verdicts()
    passed, failed, unchecked = (results[verdicts == each] for each in (PASS, FAIL, UNCHECKED))
    rate = results.mean(results.table.passed)
    return PassRate(passed, failed, unchecked, rate.value, rate.interval)


def measure(results: Results, column: Floats, scale: Scale | None = None) -> Measure:
    found = results.mean(column, (scale.low, scale.high) if scale else None)
    return Measure(results.having(column), column, found.value, found.interval)
