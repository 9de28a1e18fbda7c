"""The one meaning of "broken" and "fixed", for a case and for a run.

A case is broken when it goes from always passing to never, or its share of passes falls beyond
chance. A run is broken when its cases' shares, taken together, fall beyond chance.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from evaltui.measure import stats
from evaltui.measure.contrast import Contrast, contrast, shuffle_test
from evaltui.measure.estimate import Floats, Mask
from evaltui.measure.pairs import Pairs
from evaltui.measure.stats import ALPHA


class Regression(NamedTuple):
    contrast: Contrast
    broken: Pairs  # the worst first
    fixed: Pairs
    fell: bool  # the run as a whole


class _Tries(NamedTuple):
    """For each pair, on one side."""

    passes: Floats
    checked: Floats

    @property
    def flaky(self) -> Mask:
        return (self.passes > 0) & (self.passes < self.checked)


def regression(pairs: Pairs, base: Floats, new: Floats, alpha: float = ALPHA) -> Regression:
    """`base` and `new` are columns of the two tables: 1 for a pass, 0 for a fail, or missing."""
    found = contrast(pairs, base, new, alpha=alpha)
    fell = found.evidence.verdict == "worse"
    pairs = found.measured
    if not pairs.has_repeats:
        return Regression(found, found.lost, found.won, fell)

    before = _Tries(pairs.base.count(base == 1), pairs.base.count(~np.isnan(base)))
    after = _Tries(pairs.new.count(new == 1), pairs.new.count(~np.isnan(new)))
    # Among many flaky cases some fall by chance, so together they get one test's allowance.
    chance = alpha / max(1, int(np.count_nonzero(before.flaky | after.flaky)))
    steady = pairs.where(~_falls(before, after, chance) & ~_falls(after, before, chance))
    # A few cases that are asked many times can show a fall which their number alone cannot.
    lower = (after.passes / after.checked - before.passes / before.checked).sum() < 0
    fell = fell or bool(lower and shuffle_test(pairs, base, new) < alpha)
    return Regression(found, found.lost.without(steady), found.won.without(steady), fell)


def _falls(before: _Tries, after: _Tries, chance: float) -> Mask:
    falls: Mask = (before.passes == before.checked) & (after.passes == 0)
    lower = after.passes * before.checked < before.passes * after.checked
    doubtful = np.flatnonzero(lower & ~falls)
    counts = np.column_stack([column[doubtful] for column in (*before, *after)]).astype(int)
    tail = cache(stats.fisher_tail)
    falls[doubtful] = [tail(*each) < chance for each in counts.tolist()]
    return falls
