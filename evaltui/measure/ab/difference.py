"""Two groups of live traffic, compared without pairing: their cases are different ones."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from evaltui.measure import stats
from evaltui.measure.indicators import Figure, Readings

Outcome = Literal["better", "worse", "unclear"]
_FEWEST = 5  # a group with less evidence than this settles nothing


class Contrast(NamedTuple):
    readings: Readings
    a: Figure
    b: Figure
    difference: stats.Difference | None  # b minus a
    verdict: Outcome = "unclear"  # for b, allowing for the number of measures compared

    @property
    def leans(self) -> Outcome:
        """What its own interval says, were it the only measure."""
        change = self.difference
        if not change or change.low <= 0 <= change.high:
            return "unclear"
        return (
            "better" if (change.value > 0) == self.readings.indicator.higher_is_better else "worse"
        )


def contrast_groups(
    measures: Sequence[Readings],
    a: Sequence[int],
    b: Sequence[int],
    units: Sequence[Hashable] | None = None,
) -> list[Contrast]:
    """Of two equal groups, at most one comparison in twenty has any verdict (Holm's method)."""
    contrasts = []
    for readings in measures:
        first, second = readings.figure(a, units), readings.figure(b, units)
        contrasts.append(Contrast(readings, first, second, _difference(readings, first, second)))
    tested = sorted((c.difference.p, n) for n, c in enumerate(contrasts) if c.difference)
    for rank, (p, n) in enumerate(tested):
        if p * (len(tested) - rank) > 1 - stats.CONFIDENCE:
            break
        contrasts[n] = contrasts[n]._replace(verdict=contrasts[n].leans)
    return contrasts


def overall(contrasts: Sequence[Contrast]) -> Outcome | Literal["mixed"]:
    verdicts = {contrast.verdict for contrast in contrasts} - {"unclear"}
    if len(verdicts) == 2:
        return "mixed"
    return "better" if "better" in verdicts else "worse" if verdicts else "unclear"


def _difference(readings: Readings, a: Figure, b: Figure) -> stats.Difference | None:
    if a.value is None or b.value is None or not (a.interval and b.interval):
        return None
    if min(a.moments.n, b.moments.n) < _FEWEST:
        return None
    if not readings.share and readings.indicator.quantile is None:
        first, second = (
            stats.Sample(round(m.n), m.mean, m.variance) for m in (a.moments, b.moments)
        )
        # Two constants that are equal differ only by the rounding of their sums.
        if math.isclose(first.mean, second.mean, rel_tol=1e-9):
            second = second._replace(mean=first.mean)
        return stats.welch_test(first, second)
    # Newcombe's interval: square and add the two margins that face each other.
    value = b.value - a.value
    below = math.hypot(b.value - b.interval.low, a.interval.high - a.value)
    above = math.hypot(b.interval.high - b.value, a.value - a.interval.low)
    error = (below if value > 0 else above) / stats.normal_ppf((1 + stats.CONFIDENCE) / 2)
    p = 2 * stats.normal_cdf(-abs(value) / error) if error else float(not value)
    return stats.Difference(value, value - below, value + above, p)
