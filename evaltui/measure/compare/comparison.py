"""Two runs, pair by pair: what was fixed and broken, and whether the new one is better."""

from collections.abc import Mapping

import numpy as np

from evaltui.checks.scales import COMPUTED
from evaltui.measure import stats
from evaltui.measure.contrast import Contrast, contrast
from evaltui.measure.estimate import Floats
from evaltui.measure.evidence import Call
from evaltui.measure.pairs import Pairs
from evaltui.measure.regression import regression
from evaltui.measure.stats import ALPHA
from evaltui.measure.systems import System
from evaltui.measure.trials import pass_k_columns
from evaltui.model import Scale

Scales = Mapping[str, tuple[Scale, Scale]]  # of the scores that both runs have


class Comparison:
    """`main` is the measure that decides: `score`, if that is given."""

    def __init__(
        self, pairs: Pairs, scales: Scales, score: str | None = None, alpha: float = ALPHA
    ) -> None:
        self.pairs = pairs
        base, new = pairs.base.table.passed, pairs.new.table.passed
        self.verdicts, self.broken, self.fixed, self.fell = regression(pairs, base, new, alpha)
        scores = {name: measured(pairs, name, scales, alpha) for name in scales}
        self.scores = {name: found for name, found in scores.items() if found.size or name == score}
        self.undirected = {name for name in scales if not any(s.directed for s in scales[name])}
        directed = {n: found for n, found in self.scores.items() if n not in self.undirected}
        self.main = self.scores[score] if score else _deciding(self.verdicts, directed)

        before, after = pairs.base.mean(base), pairs.new.mean(new)
        failing = pairs.where((before < 1) & (after < 1))
        self.still_failing = failing.without(self.broken + self.fixed).worst_first()
        # Unchecked on the other side, so that nothing is known to be broken or fixed.
        self.newly_failing = pairs.where(np.isnan(before) & (after < 1)).worst_first()
        self.no_longer_failing = pairs.where((before < 1) & np.isnan(after))
        self.flaky = pairs.where(((before > 0) & (before < 1)) | ((after > 0) & (after < 1)))

    @property
    def contradicted(self) -> bool:
        """Whether failures that the main measure cannot see run against its verdict.

        A run that crashes on the hard half of the cases has a fine mean on the rest.
        """
        if self.main.evidence.verdict == "unclear" or self.main.size == len(self.pairs):
            return False
        worse = len((self.verdicts.lost + self.newly_failing).without(self.main.measured))
        better = len((self.verdicts.won + self.no_longer_failing).without(self.main.measured))
        against = worse > better if self.main.evidence.verdict == "better" else better > worse
        return against and stats.sign_test(better, worse) < ALPHA

    @property
    def verdict(self) -> Call:
        return "unclear" if self.contradicted else self.main.evidence.verdict


def shared_scales(base: System, new: System) -> Scales:
    before = base.scales
    return {name: (before[name], scale) for name, scale in new.scales.items() if name in before}


def measured(pairs: Pairs, score: str | None, scales: Scales, alpha: float = ALPHA) -> Contrast:
    """By a score, or else by verdicts."""
    ours, theirs = pairs.base.table, pairs.new.table
    if score is None:
        return contrast(pairs, ours.passed, theirs.passed, alpha=alpha)
    before, after = ours.scores[score], theirs.scores[score]
    base, new = scales[score]
    if base.higher_is_better == new.higher_is_better and not rescaled(base, new):
        return contrast(pairs, before, after, score, new.higher_is_better, alpha)
    if not rescaled(base, new):
        low, high = min(base.low, new.low), max(base.high, new.high)
        base, new = Scale(low, high, base.higher_is_better), Scale(low, high, new.higher_is_better)
    before, after = _from_worst_to_best(before, base), _from_worst_to_best(after, new)
    return contrast(pairs, before, after, score, alpha=alpha)


def rescaled(base: Scale, new: Scale) -> bool:
    """Whether one name stands for two stated ranges. Guessed ranges differ by chance."""
    guessed = any("from" in (scale.assumed or "") for scale in (base, new))
    return not guessed and (base.low, base.high) != (new.low, new.high)


def _from_worst_to_best(values: Floats, scale: Scale) -> Floats:
    worst, best = (scale.low, scale.high) if scale.higher_is_better else (scale.high, scale.low)
    return np.round((values - worst) / ((best - worst) or 1), 12) + 0.0


def _deciding(verdicts: Contrast, scores: Mapping[str, Contrast]) -> Contrast:
    """Verdicts, unless a score knows about far more of the cases. Who wins plays no part."""
    # One of the checks' own scores that never varies, as an exact match of long answers, is blind.
    useful = [name for name, found in scores.items() if found.varies or name not in COMPUTED]
    if not useful:
        return verdicts
    best = min(
        useful,
        key=lambda n: (n in COMPUTED, not scores[n].varies, -scores[n].size, n != "score", n),
    )
    nothing_passes = not (verdicts.base_mean or verdicts.new_mean)
    covers_far_more = best not in COMPUTED and scores[best].size > 2 * verdicts.size
    return scores[best] if nothing_passes or covers_far_more else verdicts


def pass_k_changes(pairs: Pairs, base: System, new: System) -> dict[int, Contrast]:
    """From 2 on, since pass^1 is the pass rate."""
    before, after = pass_k_columns(base.table.all()), pass_k_columns(new.table.all())
    shared = [k for k in after if k in before and k > 1]
    return {k: contrast(pairs, before[k], after[k], f"pass^{k}") for k in shared}


def spending(pairs: Pairs, name: str) -> Contrast:
    """Of `cost`, `latency_ms` or `steps`, where a rise counts as a gain."""
    return contrast(pairs, pairs.base.table.number(name), pairs.new.table.number(name), name)
