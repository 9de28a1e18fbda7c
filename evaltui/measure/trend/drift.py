"""Finds where one measure moved for the worse by more than chance and its usual swing.

Each period is judged with what was known by its end, as a monitor would have seen it: the last few
periods against those before. benchmarks/drift_simulation.py measures the rates of error.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from evaltui.measure import stats
from evaltui.measure.estimate import Estimate

# The length of each window, and its part of the chance of a false alarm. One period catches an
# outage, three a moderate fall, and seven a slow slide.
WINDOWS = {1: 0.04, 2: 0.04, 3: 0.86, 7: 0.06}
LONGEST_BASELINE = 28
# A fall is hardest to see against a short baseline, so those of one to three weeks get more of the
# allowance for false alarms. Against less than a week, no allowance would be enough.
_HELPED = range(7, 21)
_GAIN_PART = 0.1  # a gain raises no alarm, but one that is believed wrongly discards the baseline
_NOTICED = 2.0  # standard errors: enough to place an alarm's edges, though not to raise one
_SWING_SHOWN = 0.01  # the p-value at which periods differ by more than their cases explain


class Watch(NamedTuple):
    """How to judge one measure."""

    share: bool  # every value is 0 or 1
    higher_is_better: bool
    chance: float  # of a false alarm, for each period
    least: float = 0.0  # a smaller change in one period does not matter, however certain
    least_relative: float = 0.0  # the same, as a part of the level before
    shortest_baseline: int = 3


class Shift(NamedTuple):
    start: int
    raised: int  # the period by whose end it was beyond noise
    end: int  # the last period that it holds in
    before: float
    after: float


class _Level(NamedTuple):
    """The estimate of one period or of several, with no interval."""

    mean: float
    n: float
    variance: float
    weight: float


def find_shifts(periods: Mapping[int, Estimate], watch: Watch) -> list[Shift]:
    """Of periods in order, by their positions. Those with no value are passed over."""
    at, levels = _levels(periods.items())
    return [
        Shift(at[start], at[raised], at[end], before, after)
        for start, raised, end, before, after in _ShiftSearch(levels, watch).shifts()
    ]


def known_rise(shares: Sequence[Estimate], start: int, raised: int) -> Shift:
    """For how long a share that is known to have risen stays up, and from what to what."""
    positions, levels = _levels(enumerate(shares))
    search = _ShiftSearch(levels, Watch(share=True, higher_is_better=False, chance=0))
    first = positions.index(start)
    before = _pooled(levels[:first])
    end = search.end(before, list(range(first, positions.index(raised) + 1)), None)
    return Shift(start, raised, positions[end], before.mean, _pooled(levels[first : end + 1]).mean)


def _levels(periods: Iterable[tuple[int, Estimate]]) -> tuple[list[int], list[_Level]]:
    known = {
        position: _Level(each.value, each.n, each.variance, each.weight)
        for position, each in periods
        if each.value is not None
    }
    return list(known), list(known.values())


def _pooled(parts: Sequence[_Level]) -> _Level:
    """Several periods as one, without going back to their cases."""
    weight = sum(part.weight for part in parts)
    mean = sum(part.weight * part.mean for part in parts) / weight
    n = weight**2 / sum(part.weight**2 / part.n for part in parts)
    within = sum(part.weight * part.variance * (1 - 1 / part.n) for part in parts)
    between = sum(part.weight * (part.mean - mean) ** 2 for part in parts)
    variance = (within + between) / weight * n / (n - 1) if n > 1 else 0.0
    return _Level(mean, n, variance, weight)


def share_z(before: float, n_before: float, after: float, n_after: float) -> float:
    """The signed root of the likelihood ratio of two shares, which holds for rare events too."""
    both = (before * n_before + after * n_after) / (n_before + n_after)
    if not 0 < both < 1:
        return 0.0
    ratio = 2 * (n_before * _divergence(before, both) + n_after * _divergence(after, both))
    return math.copysign(math.sqrt(max(0.0, ratio)), after - before)


def _divergence(share: float, expected: float) -> float:
    pairs = (share, expected), (1 - share, 1 - expected)
    return sum(seen * math.log(seen / due) for seen, due in pairs if seen > 0)


class _ShiftSearch:
    def __init__(self, periods: list[_Level], watch: Watch) -> None:
        self.periods = periods
        self.watch = watch
        self.worse = -1 if watch.higher_is_better else 1

    def shifts(self) -> Iterator[Shift]:
        level: list[int] = []  # the periods since the last change, up to the present one
        suspended: list[tuple[int, list[int]]] = []  # an alarm's end, and the level before it
        for now in range(len(self.periods)):
            while suspended and suspended[-1][0] < now:
                level = suspended.pop()[1]
            level = [*level[-LONGEST_BASELINE - max(WINDOWS) :], now]
            direction, length = self._change(level)
            if not direction:
                continue
            length = self._onset(level, length, direction)
            baseline, level = level[:-length], level[-length:]
            if direction == self.worse:
                before = self._pool(baseline)
                end = self.end(before, level, suspended[-1][0] if suspended else None)
                after = self._pool(range(level[0], end + 1))
                yield Shift(level[0], now, end, before.mean, after.mean)
                suspended.append((end, baseline))

    def _change(self, level: list[int]) -> tuple[int, int]:
        """Which way the latest periods have moved, if beyond noise, and how many they are."""
        for length, part in WINDOWS.items():
            baseline, window = level[:-length][-LONGEST_BASELINE:], level[-length:]
            if len(baseline) < self.watch.shortest_baseline:
                break
            before, after = self._pool(baseline), self._pool(window)
            z = self._z(before, after)
            sizes = len(baseline), length
            if abs(z) < _NOTICED or not self._matters(before.mean, after.mean, *sizes):
                continue
            allowed = self.watch.chance * part * (1 if z * self.worse > 0 else _GAIN_PART)
            if len(baseline) in _HELPED:
                allowed *= _HELPED.stop / len(baseline)
            if self._chance(z, baseline, window) < allowed:
                return (1 if z > 0 else -1), length
        return 0, 0

    def _matters(self, before: float, after: float, baseline: int, length: int) -> bool:
        # Days differ a little for many reasons, and less so the more of them are averaged.
        least = max(self.watch.least, self.watch.least_relative * abs(before))
        least *= math.sqrt(1 / length + 1 / max(baseline, 3))
        if self.watch.share:
            # Something rare matters once it doubles.
            least = min(least, max(least / 4, min(before, 1 - before)))
        return abs(after - before) > max(least, 1e-6 * abs(before))

    def _z(self, before: _Level, after: _Level) -> float:
        if self.watch.share:
            return share_z(before.mean, before.n, after.mean, after.n)
        # With a skewed measure, each of the two usual errors is too small in one direction.
        together = before.variance * (1 / before.n + 1 / after.n)
        apart = before.variance / before.n + after.variance / after.n
        floor = (1e-9 * (abs(before.mean) + abs(after.mean))) ** 2 or 1.0
        return (after.mean - before.mean) / math.sqrt(max(together, apart, floor))

    def _chance(self, z: float, baseline: list[int], window: list[int]) -> float:
        """The one-sided p-value, widened where steady periods already differ from each other."""
        before, after = self._pool(baseline), self._pool(window)
        if self.watch.share:
            chance = stats.normal_cdf(-abs(z))
        elif min(before.n, after.n) < 2:
            return 1.0
        else:
            chance = stats.t_cdf(-abs(z), min(before.n, after.n) - 1)
        if swing := self._swing(baseline):
            noise = ((after.mean - before.mean) / z) ** 2
            widened = noise + swing * (1 / len(window) + 1 / len(baseline))
            t = abs(after.mean - before.mean) / math.sqrt(widened)
            # The swing is known only roughly, so it counts for as much as it is of the whole.
            df = (len(baseline) - 1) / max(1 - noise / widened, 0.01)
            chance = max(chance, stats.t_cdf(-t, df))
        return chance

    def _swing(self, baseline: list[int]) -> float:
        """The variance between periods beyond chance (DerSimonian and Laird), once it shows."""
        whole, df = self._pool(baseline), len(baseline) - 1
        if not df or not whole.variance:
            return 0.0
        periods = [self.periods[n] for n in baseline]
        scatter = sum(p.n * (p.mean - whole.mean) ** 2 for p in periods) / whole.variance
        # Wilson and Hilferty's normal form of chi-squared.
        z = ((scatter / df) ** (1 / 3) - 1 + 2 / (9 * df)) / math.sqrt(2 / (9 * df))
        if stats.normal_cdf(-z) > _SWING_SHOWN:
            return 0.0
        cases = sum(p.n for p in periods)
        return (scatter - df) * whole.variance / (cases - sum(p.n**2 for p in periods) / cases)

    def _onset(self, level: list[int], length: int, direction: int) -> int:
        """The number of latest periods that best sets the new level apart from the old."""
        lengths = range(1, min(length + max(WINDOWS), len(level) - 1) + 1)
        return max(
            lengths,
            key=lambda n: direction * self._z(self._pool(level[:-n]), self._pool(level[-n:])),
        )

    def end(self, before: _Level, window: list[int], latest: int | None) -> int:
        """The last period before a clear return towards the old level."""
        latest = len(self.periods) - 1 if latest is None else latest
        midway = (before.mean + self._pool(window).mean) / 2
        later = self.periods[window[-1] + 1 : latest + 1]
        gains = list(accumulate((p.n * (p.mean - midway) * self.worse for p in later), initial=0))
        for offset, gain in enumerate(gains[:-1]):
            # A relapse long after a recovery is an alarm of its own.
            if gain < max(gains[offset : offset + 4]):
                continue
            end = window[-1] + offset
            during, since = self._pool(range(window[0], end + 1)), later[offset : offset + 7]
            if self.worse * self._z(during, _pooled(since)) < -_NOTICED - 1:
                return end
        return latest

    def _pool(self, positions: Sequence[int]) -> _Level:
        return _pooled([self.periods[n] for n in positions])
