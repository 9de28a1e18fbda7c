"""Is the new side better? One rule for verdicts, scores, people's votes and a judge's."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from evaltui.measure import stats
from evaltui.measure.estimate import Floats
from evaltui.measure.stats import ALPHA

Call = Literal["better", "worse", "unclear"]
POWER = 0.8
_SMALLEST_LEAD = 0.05  # a win rate within 45–55% is not worth settling


class Evidence(NamedTuple):
    wins: int
    ties: int
    losses: int
    win_rate: float | None  # of the decided pairs
    win_interval: stats.Interval | None
    change: stats.Difference | None  # the mean difference, with the paired t test
    p: float
    test: str
    verdict: Call
    cases_needed: int | None  # pairs in all, where the verdict is unclear and more would help


def weigh(
    gains: Floats | Sequence[float],
    shuffled_p: float | None = None,
    alpha: float = ALPHA,
    weighted_gains: Floats | None = None,
) -> Evidence:
    """Each gain is one pair's, and positive where the new side is better.

    A verdict needs both more wins than chance gives and a mean that moves the same way, so
    neither a few outliers nor many hair's-breadth wins decide. `shuffled_p` replaces the sign
    test where that does not hold. In a sample, `weighted_gains` give the mean and its interval.
    """
    gains = np.asarray(gains, float)
    wins, losses = int(np.count_nonzero(gains > 0)), int(np.count_nonzero(gains < 0))
    decided = wins + losses
    sample = _summary(gains if weighted_gains is None else weighted_gains)
    change = stats.mean_test(sample)
    win_interval = stats.exact_interval(wins, losses) if decided else None
    p = stats.sign_test(wins, losses) if shuffled_p is None else shuffled_p
    agree = shuffled_p is not None or (wins - losses) * sample.mean > 0

    verdict: Call = "unclear"
    needed = None
    if change and agree and max(p, change.p) < alpha:
        verdict = "better" if change.value > 0 else "worse"
    elif decided and (agree or wins == losses):
        needed = _cases_needed(wins, losses, sample, by_signs=shuffled_p is None)
    if change and win_interval:
        change = _no_surer_than_the_count(change, gains, win_interval, p)
    return Evidence(
        wins=wins,
        ties=len(gains) - decided,
        losses=losses,
        win_rate=wins / decided if decided else None,
        win_interval=win_interval,
        change=change,
        p=p,
        test="sign test" if shuffled_p is None else "permutation test",
        verdict=verdict,
        cases_needed=needed,
    )


def _summary(values: Floats) -> stats.Sample:
    if len(values) < 2:
        return stats.Sample(len(values), float(values.sum()), 0.0)
    return stats.Sample(len(values), float(values.mean()), float(values.var(ddof=1)))


def _no_surer_than_the_count(
    change: stats.Difference, gains: Floats, win_interval: stats.Interval, p: float
) -> stats.Difference:
    """Student's interval is too narrow for a few gains of one size: two fixed pairs have none.

    It is widened to what gains of this size would come to at either end of the win rate.
    """
    sizes = np.abs(gains[gains != 0])
    if p < ALPHA and not math.isclose(sizes.min(), sizes.max()):
        return change
    low, high = (float(sizes.sum()) / len(gains) * (2 * rate - 1) for rate in win_interval)
    return stats.Difference(
        change.value, min(change.low, low), max(change.high, high), max(change.p, p)
    )


def _cases_needed(wins: int, losses: int, sample: stats.Sample, by_signs: bool) -> int | None:
    """The pairs that give a verdict four times in five, if the lead seen so far is real."""
    z_alpha, z_power = stats.Z, stats.normal_ppf(POWER)
    lead = abs((wins + 1) / (wins + losses + 2) - 0.5)  # one win of one is no rate of 100%
    needed = 0.0
    if by_signs:
        planned = max(lead, _SMALLEST_LEAD)
        spread = z_alpha / 2 + z_power * math.sqrt(0.25 - planned**2)
        needed = ((spread / planned) ** 2 + 1 / planned) * sample.n / (wins + losses)
    if sample.mean and (lead >= _SMALLEST_LEAD or not by_signs):
        needed = max(needed, (z_alpha + z_power) ** 2 * sample.variance / sample.mean**2)
    if needed <= sample.n:
        return None
    unit = 10 ** max(0, len(str(int(needed))) - 2)
    return int(math.ceil(needed / unit) * unit)
