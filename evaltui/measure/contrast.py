"""One measure in two runs, pair by pair."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evaltui.measure import stats
from evaltui.measure.estimate import Floats
from evaltui.measure.evidence import Evidence, weigh
from evaltui.measure.pairs import Pairs
from evaltui.measure.stats import ALPHA

_SAME = 1e-12  # a relative difference that only averaging can have made


@dataclass
class Contrast:
    """Over the pairs that have the measure on both sides."""

    name: str | None  # of the score; None for verdicts
    measured: Pairs
    gains: Floats  # positive where the new run is better, as is the evidence's change
    evidence: Evidence
    base_mean: float | None = None
    new_mean: float | None = None
    higher_is_better: bool = True
    varies: bool = True  # False where every answer of both runs has one value

    @property
    def size(self) -> int:
        return len(self.measured)

    @property
    def change(self) -> float | None:
        """New minus base, in the measure's own units."""
        if found := self.evidence.change:
            return self._own(found.value)
        return self._own(float(self.gains[0])) if self.size else None

    @property
    def interval(self) -> stats.Interval | None:
        """Of that change."""
        if not (found := self.evidence.change):
            return None
        low, high = sorted(map(self._own, (found.low, found.high)))
        is_share = self.name is None
        return stats.Interval(max(low, -1), min(high, 1)) if is_share else stats.Interval(low, high)

    @property
    def ratio(self) -> float | None:
        if not self.base_mean or self.new_mean is None:
            return None
        return float(f"{self.new_mean / self.base_mean:.12g}")

    def _own(self, gain: float) -> float:
        return gain if self.higher_is_better else 0.0 - gain

    @cached_property
    def lost(self) -> Pairs:
        """The largest loss first, and among equals the worst answer."""
        losing = self.gains < 0
        pairs = self.measured.where(losing)
        return pairs.pick(np.lexsort((-pairs.severity(), self.gains[losing])))

    @cached_property
    def won(self) -> Pairs:
        winning = self.gains > 0
        return self.measured.where(winning).pick(np.argsort(-self.gains[winning], kind="stable"))

    @cached_property
    def tied(self) -> Pairs:
        return self.measured.where(self.gains == 0)

    @property
    def pairs(self) -> Pairs:
        return self.lost + self.won + self.tied


def contrast(
    pairs: Pairs,
    base: Floats,
    new: Floats,
    name: str | None = None,
    higher_is_better: bool = True,
    alpha: float = ALPHA,
) -> Contrast:
    """`base` and `new` are columns of the two tables. A side's repeats are averaged."""
    before, after = pairs.base.mean(base), pairs.new.mean(new)
    if not (both := ~np.isnan(before + after)).all():
        pairs, before, after = pairs.where(both), before[both], after[both]
    if not pairs:
        return Contrast(name, pairs, before, weigh([]), None, None, higher_is_better, varies=False)

    direction = 1 if higher_is_better else -1
    gains = direction * (after - before)
    shuffled_p = None
    if pairs.has_repeats:
        gains[np.abs(gains) <= _SAME * np.abs(after)] = 0
        if (pairs.base.count(~np.isnan(base)) != pairs.new.count(~np.isnan(new))).any():
            shuffled_p = shuffle_test(pairs, base, new)

    base_mean, new_mean, weighted_gains = float(before.mean()), float(after.mean()), None
    if pairs.base.table.weights is not None or pairs.new.table.weights is not None:
        base_mean, base_pulls = _weighted(before, pairs.base.weight(base))
        new_mean, new_pulls = _weighted(after, pairs.new.weight(new))
        weighted_gains = direction * (new_mean - base_mean + new_pulls - base_pulls)
    evidence = weigh(gains, shuffled_p, alpha, weighted_gains)
    varies = bool(gains.any() or before.min() < before.max())
    return Contrast(name, pairs, gains, evidence, base_mean, new_mean, higher_is_better, varies)


def preference(name: str, pairs: Pairs, gains: Floats) -> Contrast:
    """For choices between the two answers, from -1 for the base's to 1 for the new one."""
    return Contrast(name, pairs, gains, weigh(gains))


def _weighted(values: Floats, weights: Floats) -> tuple[float, Floats]:
    """The mean, and how hard each value pulls on it."""
    mean = float(np.average(values, weights=weights))
    return mean, (values - mean) * weights / weights.mean()


def shuffle_test(pairs: Pairs, base: Floats, new: Floats) -> float:
    """The p-value of the summed differences, had each case's repeats been dealt at random.

    One try that mostly passes usually beats the mean of five, so with unequal repeats the sign
    test finds a loser among equals. This is the normal limit of the permutation test. Every pair
    needs a value on both sides.
    """
    ours, theirs = base[pairs.base.answers.at], new[pairs.new.answers.at]
    lowest = np.fmin(pairs.base.fold(np.fmin, ours), pairs.new.fold(np.fmin, theirs))
    highest = np.fmax(pairs.base.fold(np.fmax, ours), pairs.new.fold(np.fmax, theirs))
    if not (varied := lowest < highest).any():
        return 1.0
    # Counted from each pair's lowest value, so that large numbers keep their small differences.
    ours = np.nan_to_num(ours - np.repeat(lowest, pairs.base.sizes))
    theirs = np.nan_to_num(theirs - np.repeat(lowest, pairs.new.sizes))
    base_n, new_n = pairs.base.count(~np.isnan(base)), pairs.new.count(~np.isnan(new))
    base_sum, new_sum = pairs.base.fold(np.add, ours), pairs.new.fold(np.add, theirs)
    squares = pairs.base.fold(np.add, ours**2) + pairs.new.fold(np.add, theirs**2)

    variance = (squares - (base_sum + new_sum) ** 2 / (base_n + new_n)) / (base_n + new_n - 1)
    scale = 1 / base_n + 1 / new_n
    smallest_step = float(((highest - lowest) * scale)[varied].min())
    summed = math.fsum(new_sum / new_n - base_sum / base_n)
    distance = max(0.0, abs(summed) - smallest_step / 2)
    error = math.sqrt(math.fsum(variance * scale))
    return 2 * stats.normal_cdf(-distance / error) if error else 1.0
