"""The one estimator: a rate, a mean or a percentile with its 95% interval, and their differences.

Values are arrays, with NaN where one is missing. Three things can qualify them:

- `weights`: how many cases of the whole log each sampled one stands for.
- `repeats`: a number that the repeats of a case share. The case then counts once, at their mean.
- `clusters`: a number that related cases share, such as the turns of a conversation. They all
  count, and the interval widens by as much as they are seen to resemble each other.

In the last two, -1 is a case on its own.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaltui.measure import stats
from evaltui.measure.stats import Difference, Interval

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

ALONE = -1
_FEWEST = 5  # a group with less evidence than this settles no difference


class Estimate(NamedTuple):
    value: float | None = None
    interval: Interval | None = None
    cases: int = 0  # that have a value, each repeat counted
    n: float = 0.0  # how many unrelated cases of equal weight would tell as much
    variance: float = 0.0  # of one such case
    weight: float = 0.0  # how many cases of the whole log they stand for
    is_share: bool = False  # every value is 0 or 1
    is_quantile: bool = False


def mean(
    values: Floats,
    weights: Floats | None = None,
    repeats: Ints | None = None,
    clusters: Ints | None = None,
    scale: tuple[float, float] | None = None,
) -> Estimate:
    """With Wilson's interval for a share, and otherwise Student's, cut to the ends of `scale`."""
    values, weights, repeats, clusters = _present(values, weights, repeats, clusters)
    cases = len(values)
    if not cases:
        return Estimate()
    is_share = bool(((values == 0) | (values == 1)).all())
    least, most = float(values.min()), float(values.max())
    if repeats is not None:
        values, weights, clusters = _once_each(values, weights, repeats, clusters)

    weight = float(weights.sum())
    value = min(max(float((values * weights).sum()) / weight, least), most)
    n = weight**2 / float(np.square(weights).sum())
    offsets = values - value
    spread = float((weights * np.square(offsets)).sum()) / weight
    variance = spread * n / (n - 1) if n > 1 else 0.0
    if clusters is not None and variance:
        n = min(n, _worth_of_clusters(weights * offsets / weight, clusters, variance))

    interval = None
    if is_share:
        interval = stats.wilson(value * n, n)
    elif n >= 2:
        half = stats.t_ppf(1 - stats.ALPHA / 2, n - 1) * math.sqrt(variance / n)
        low, high = scale or (-math.inf, math.inf)
        interval = Interval(max(value - half, min(low, least)), min(value + half, max(high, most)))
    return Estimate(value, interval, cases, n, variance, weight, is_share)


def quantile(
    values: Floats,
    share: float,
    weights: Floats | None = None,
    repeats: Ints | None = None,
    clusters: Ints | None = None,
) -> Estimate:
    """The interval is that of the share below it, read back as values (Woodruff's method)."""
    whole = mean(values, weights, repeats, clusters)
    if not whole.cases:
        return whole
    around = stats.wilson(share * whole.n, whole.n)
    value, low, high = percentiles(values, [share, *around], weights, repeats)
    interval = Interval(low, high) if whole.n >= 2 else None
    return whole._replace(value=value, interval=interval, is_share=False, is_quantile=True)


def percentiles(
    values: Floats,
    shares: Sequence[float],
    weights: Floats | None = None,
    repeats: Ints | None = None,
) -> list[float]:
    """Of one value or more. Shares run from 0 to 1."""
    values, weights, repeats, _ = _present(values, weights, repeats, None)
    if repeats is not None:
        case = numbered(repeats)
        weights = weights / np.bincount(case)[case]
    if weights.min() == weights.max():
        return [float(value) for value in np.quantile(values, shares)]
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    places = np.searchsorted(reached[:-1], np.multiply(shares, reached[-1]), side="right")
    return [float(value) for value in values[order[places]]]


def difference(base: Estimate, new: Estimate) -> Difference | None:
    """New minus base, where their cases are different ones. None where either has too few."""
    if base.value is None or new.value is None or not (base.interval and new.interval):
        return None
    if min(base.n, new.n) < _FEWEST:
        return None
    if not (base.is_quantile or (base.is_share and new.is_share)):
        # Two constants that are equal differ only by the rounding of their sums.
        same = math.isclose(base.value, new.value, rel_tol=1e-9)
        return stats.welch_test(
            stats.Sample(round(base.n), base.value, base.variance),
            stats.Sample(round(new.n), base.value if same else new.value, new.variance),
        )
    # Newcombe's interval: square and add the two margins that face each other.
    value = new.value - base.value
    below = math.hypot(new.value - new.interval.low, base.interval.high - base.value)
    above = math.hypot(new.interval.high - new.value, base.value - base.interval.low)
    error = (below if value > 0 else above) / stats.Z
    p = 2 * stats.normal_cdf(-abs(value) / error) if error else float(not value)
    return Difference(value, value - below, value + above, p)


def numbered(groups: Ints) -> Ints:
    """The same groups numbered from 0 with no gaps, and each case that is alone as one more."""
    alone = groups == ALONE
    distinct, shared = np.unique(groups[~alone], return_inverse=True)
    numbers = np.empty(len(groups), np.intp)
    numbers[~alone] = shared
    numbers[alone] = len(distinct) + np.arange(np.count_nonzero(alone))
    return numbers


def _present(
    values: Floats, weights: Floats | None, repeats: Ints | None, clusters: Ints | None
) -> tuple[Floats, Floats, Ints | None, Ints | None]:
    there = ~np.isnan(values)
    kept = slice(None) if there.all() else there  # a slice copies nothing
    values = values[kept]
    return (
        values,
        np.broadcast_to(1.0, len(values)) if weights is None else weights[kept],
        None if repeats is None else repeats[kept],
        None if clusters is None else clusters[kept],
    )


def _once_each(
    values: Floats, weights: Floats, repeats: Ints, clusters: Ints | None
) -> tuple[Floats, Floats, Ints | None]:
    """One value, weight and cluster for each case, in place of its repeats'."""
    case = numbered(repeats)
    summed = np.bincount(case, weights)
    means = np.bincount(case, weights * values) / summed
    if clusters is not None:
        clusters = clusters[np.unique(case, return_index=True)[1]]
    return means, summed / np.bincount(case), clusters


def _worth_of_clusters(influence: Floats, clusters: Ints, variance: float) -> float:
    """How many unrelated cases would fix the mean as well. `influence` is each case's on it."""
    totals = np.bincount(numbered(clusters), influence)
    if len(totals) < 2:
        return 1.0
    variance_of_mean = float(np.square(totals).sum()) * len(totals) / (len(totals) - 1)
    return max(1.0, variance / variance_of_mean) if variance_of_mean else math.inf
