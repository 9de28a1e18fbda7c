"""An automatic score held to people's verdicts. A pass is the positive class."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from evaltui.measure import agreement, stats
from evaltui.measure.agreement import Figure

TRUSTED_FROM = 0.8  # the share of people's passes, and of their fails, that a judge has to match
FIRST_AUDIT = 50
_MOST_NEEDED = 250  # of one kind; by then a rate is known to 5 points, and more will not settle it
_FEW = 5


class ConfusionMatrix(NamedTuple):
    both_pass: int
    only_people_pass: int
    only_judge_pass: int
    both_fail: int

    @classmethod
    def of(cls, verdicts: Sequence[tuple[bool, bool]]) -> "ConfusionMatrix":
        """From people's verdict and the judge's, for each answer."""
        seen = Counter(verdicts)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])

    @property
    def passes(self) -> int:
        return self.both_pass + self.only_people_pass

    @property
    def fails(self) -> int:
        return self.both_fail + self.only_judge_pass

    @property
    def tpr(self) -> Figure | None:
        return agreement.share(self.both_pass, self.passes)

    @property
    def tnr(self) -> Figure | None:
        return agreement.share(self.both_fail, self.fails)


class Threshold(NamedTuple):
    value: float  # the worst score that passes
    kappa: float
    counts: ConfusionMatrix


class LengthBias(NamedTuple):
    judge: float  # Spearman's correlation with the answer's length
    people: float
    p: float


class Trust(NamedTuple):
    verdict: Literal["trusted", "untrusted", "borderline", "unclear"]
    more: int = 0  # about how many more random reviews would settle it
    for_gaps: bool = False  # it would be trusted, but for the gaps in the audit


def best_threshold(scored: Sequence[tuple[float, bool]]) -> Threshold | None:
    """The cut with the highest kappa. Each answer is a score, higher better, and people's pass."""
    n, passes = len(scored), sum(passed for _, passed in scored)
    if not 0 < passes < n:
        return None
    seen = Counter(scored)
    found, hits, false = [], 0, 0
    for value in sorted({value for value, _ in scored}, reverse=True)[:-1]:
        hits, false = hits + seen[value, True], false + seen[value, False]
        counts = ConfusionMatrix(hits, passes - hits, false, n - passes - false)
        by_chance = (hits + false) * counts.fails + (n - hits - false) * passes
        found.append(Threshold(value, 1 - n * (passes - hits + false) / by_chance, counts))
    return max(found, key=lambda threshold: threshold.kappa, default=None)


def length_bias(
    lengths: Sequence[float], judge: Sequence[float], people: Sequence[float]
) -> LengthBias | None:
    long, judged, rated = map(agreement.ranks, (lengths, judge, people))
    one, other = agreement.correlation(long, judged), agreement.correlation(long, rated)
    if one is None or other is None:
        return None
    between = agreement.correlation(judged, rated) or 0.0
    return LengthBias(one, other, agreement.differs(one, other, between, len(long)))


def holds_at_worst(counts: ConfusionMatrix, gaps: Sequence[bool | None]) -> bool:
    """`gaps` are the judge's verdicts, if any, on drawn answers that cannot testify.

    Those might be just its mistakes, so trust has to hold even if all of them are.
    """
    at_worst = counts._replace(
        only_people_pass=counts.only_people_pass + sum(said is not True for said in gaps),
        only_judge_pass=counts.only_judge_pass + sum(said is not False for said in gaps),
    )
    return trust(at_worst).verdict == "trusted"


def trust(counts: ConfusionMatrix) -> Trust:
    """Trusted once both rates are surely over the bar, and untrusted once either is surely not."""
    n = sum(counts)
    kinds = (counts.both_pass, counts.passes), (counts.both_fail, counts.fails)
    intervals = [stats.wilson(*kind) for kind in kinds]
    if any(
        i.high < TRUSTED_FROM and of >= _FEW for i, (_, of) in zip(intervals, kinds, strict=True)
    ):
        return Trust("untrusted")
    if all(interval.low >= TRUSTED_FROM for interval in intervals):
        return Trust("trusted")
    if n < 2 * _FEW:
        return Trust("unclear", FIRST_AUDIT - n)
    to_pass: list[float] = []
    to_fail: list[float] = []
    for (hits, of), interval in zip(kinds, intervals, strict=True):
        if interval.low < TRUSTED_FROM:
            # Until a few are in, expect a good judge.
            rate = hits / of if of >= _FEW else 0.95
            more = (_size_to_settle(rate) - of) * (n + 1) / (of + 0.5)
            (to_pass if rate >= TRUSTED_FROM else to_fail).append(more)
    more = min(to_fail) if to_fail else max(to_pass)
    return Trust("unclear", _roughly(more)) if more > 0 else Trust("borderline")


def _size_to_settle(rate: float) -> int:
    """How many answers at this rate put its interval on one side of the bar."""
    for size in range(_FEW, _MOST_NEEDED):
        low, high = stats.wilson(rate * size, size)
        if not low < TRUSTED_FROM <= high:
            return size
    return _MOST_NEEDED


def _roughly(number: float) -> int:
    step = 5 if number < 50 else 10 if number < 200 else 50
    return math.ceil(number / step) * step
