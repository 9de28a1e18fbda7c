"""Is the new side better? One rule for verdicts, scores, people's votes and a judge's."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from evaltui.measure import stats

Call = Literal["better", "worse", "unclear"]
ALPHA = 0.05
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
    differences: Sequence[float],
    shuffled_p: float | None = None,
    alpha: float = ALPHA,
) -> Evidence:
    """Each difference is one pair's, and positive where the new side is better.

    A verdict needs both more wins than chance gives and a mean that moves the same way, so
    neither a few outliers nor many hair's-breadth wins decide. `shuffled_p` replaces the sign
    test where that does not hold (see `shuffle_test`).
    """
    decided = len(differences) - differences.count(0.0)
    wins = sum(1 for difference in differences if difference > 0)
    losses = decided - wins
    sample = stats.summarise(differences) if differences else stats.Sample(0, 0.0, 0.0)
    change = stats.mean_test(sample)
    p = stats.sign_test(wins, losses) if shuffled_p is None else shuffled_p
    agree = shuffled_p is not None or (wins - losses) * sample.mean > 0

    verdict: Call = "unclear"
    needed = None
    if change and agree and max(p, change.p) < alpha:
        verdict = "better" if change.value > 0 else "worse"
    elif decided and (agree or wins == losses):
        needed = _cases_needed(wins, losses, sample, by_signs=shuffled_p is None)
    return Evidence(
        wins,
        len(differences) - decided,
        losses,
        wins / decided if decided else None,
        stats.exact_interval(wins, losses) if decided else None,
        change,
        p,
        "sign test" if shuffled_p is None else "permutation test",
        verdict,
        needed,
    )


def shuffle_test(pairs: Iterable[tuple[Sequence[float], Sequence[float]]]) -> float:
    """The p-value of the summed differences, had each case's repeats been dealt at random.

    One try that mostly passes usually beats the mean of five, so with unequal repeats the sign
    test finds a loser among equals. This is the normal limit of the permutation test.
    """
    differences, variances, step = [], [], math.inf
    for base, new in pairs:
        pooled = [*base, *new]
        if min(pooled) < max(pooled):
            scale = 1 / len(base) + 1 / len(new)
            differences.append(math.fsum(new) / len(new) - math.fsum(base) / len(base))
            variances.append(stats.summarise(pooled).variance * scale)
            step = min(step, (max(pooled) - min(pooled)) * scale)
    variance = math.fsum(variances)
    if not variance:
        return 1.0
    distance = max(0.0, abs(math.fsum(differences)) - step / 2)
    return 2 * stats.normal_cdf(-distance / math.sqrt(variance))


def _cases_needed(wins: int, losses: int, sample: stats.Sample, by_signs: bool) -> int | None:
    """The pairs that give a verdict four times in five, if the lead seen so far is real."""
    z_alpha, z_power = stats.normal_ppf(1 - ALPHA / 2), stats.normal_ppf(POWER)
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
