"""Weighted sums that add up, so that any stretch of days is summarised without its cases."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from operator import mul
from typing import NamedTuple

from evaltui.measure import stats


class Moments(NamedTuple):
    cases: int = 0
    weight: float = 0.0
    squared_weight: float = 0.0
    total: float = 0.0
    squares: float = 0.0

    @property
    def n(self) -> float:
        """How many unrelated cases of equal weight would tell as much."""
        return self.weight**2 / self.squared_weight if self.cases else 0.0

    @property
    def mean(self) -> float:
        return self.total / self.weight

    @property
    def variance(self) -> float:
        """Of one value, over n - 1."""
        spread = max(0.0, self.squares / self.weight - self.mean**2)
        return spread * self.n / (self.n - 1) if self.n > 1 else 0.0

    def interval(self, share: bool) -> stats.Interval | None:
        if share:
            return stats.wilson(self.mean * self.n, self.n)
        if self.n < 2:
            return None
        half = stats.t_ppf((1 + stats.CONFIDENCE) / 2, self.n - 1)
        half *= math.sqrt(self.variance / self.n)
        return stats.Interval(self.mean - half, self.mean + half)

    def discounted(self, factor: float) -> "Moments":
        """The same figures, worth `factor` times fewer cases, and at least one."""
        return self._replace(squared_weight=min(self.squared_weight * factor, self.weight**2))


def moments(values: Sequence[float | None], weights: Sequence[float] | None = None) -> Moments:
    """Of the values that are there. No `weights` means that each is 1."""
    known = [value for value in values if value is not None]
    if weights is None:
        n = len(known)
        return Moments(n, n, n, sum(known), sum(map(mul, known, known)))
    kept = [weight for weight, value in zip(weights, values, strict=True) if value is not None]
    weighted = list(map(mul, known, kept))
    squares = sum(map(mul, weighted, known))
    return Moments(len(known), sum(kept), sum(map(mul, kept, kept)), sum(weighted), squares)


def pooled(parts: Iterable[Moments]) -> Moments:
    return Moments(*map(sum, zip(*parts, strict=True)))


def design_effect(
    values: Sequence[float | None],
    weights: Sequence[float] | None,
    units: Sequence[Hashable | None],
) -> float:
    """How much the variance of a mean grows because the cases of one unit resemble each other.

    A unit is a conversation, a user or the repeats of one case. None is a unit of its own.
    """
    whole = moments(values, weights)
    if whole.cases < 2 or not whole.variance:
        return 1.0
    mean, count, alone = whole.mean, 0, 0.0
    offsets: dict[Hashable, float] = defaultdict(float)
    for value, weight, unit in zip(values, weights or [1.0] * len(values), units, strict=True):
        if value is None:
            continue
        if unit is None:
            count += 1
            alone += (weight * (value - mean)) ** 2
        else:
            offsets[unit] += weight * (value - mean)
    count += len(offsets)
    if count < 2:
        return whole.n
    squares = alone + sum(offset * offset for offset in offsets.values())
    variance_of_mean = squares / whole.weight**2 * count / (count - 1)
    return max(1.0, variance_of_mean / (whole.variance / whole.n))
