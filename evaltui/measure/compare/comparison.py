"""Two runs, pair by pair: what was fixed and broken, and whether the new one is better."""

import math
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import eq, neg, not_, sub
from typing import NamedTuple

from evaltui.measure import stats
from evaltui.measure.paired import ALPHA, Call, Evidence, shuffle_test, weigh
from evaltui.measure.pairs import Pairs
from evaltui.measure.results import Results, present
from evaltui.model import Scale

Reader = Callable[[Results], Sequence[float]]
_POINTS = (0.0, math.nan, 1.0)  # for each of the verdicts
_SAME = 1e-12  # a relative difference that only averaging can have made


@dataclass
class Contrast:
    """One measure over the pairs that have it on both sides."""

    name: str | None  # of the score; None for verdicts
    measured: Pairs
    gains: Sequence[float]  # positive where the new run is better, as is the evidence's change
    evidence: Evidence
    base_mean: float | None = None
    new_mean: float | None = None
    higher_is_better: bool = True

    @property
    def size(self) -> int:
        return len(self.measured)

    @property
    def change(self) -> float | None:
        """New minus base, in the measure's own units."""
        return self._own(math.fsum(self.gains) / self.size) if self.size else None

    @property
    def interval(self) -> stats.Interval | None:
        """Of that change."""
        found = self.evidence.change
        return found and stats.Interval(*sorted(map(self._own, (found.low, found.high))))

    def _own(self, gain: float) -> float:
        return gain if self.higher_is_better else 0.0 - gain

    @cached_property
    def lost(self) -> Pairs:
        """The largest loss first, and among equals the worst answer."""
        return self._by_gain(lambda gain: gain < 0, self.gains, worst_first=True)

    @cached_property
    def won(self) -> Pairs:
        return self._by_gain(lambda gain: gain > 0, array("d", map(neg, self.gains)))

    @cached_property
    def tied(self) -> Pairs:
        return self.measured.where(map(not_, self.gains))

    @property
    def pairs(self) -> Pairs:
        return self.lost + self.won + self.tied

    def _by_gain(
        self, wanted: Callable[[float], bool], rank: Sequence[float], worst_first: bool = False
    ) -> Pairs:
        order = list(compress(range(self.size), map(wanted, self.gains)))
        if worst_first:
            new = self.measured.new
            order.sort(key=new.numbers(new.table.severity).__getitem__, reverse=True)
        order.sort(key=rank.__getitem__)
        return self.measured.pick(order)


class Ratio(NamedTuple):
    pairs: Pairs
    base: float  # the mean of an answer
    new: float

    @property
    def value(self) -> float | None:
        return float(f"{self.new / self.base:.12g}") if self.base else None


class Comparison(NamedTuple):
    pairs: Pairs
    verdicts: Contrast  # its wins are the fixed cases, and its losses the broken
    scores: dict[str, Contrast]
    main: Contrast  # the one that decides
    still_failing: Pairs
    # Unchecked on the other side, so that nothing is known to be broken or fixed.
    newly_failing: Pairs
    no_longer_failing: Pairs
    flaky: Pairs
    cost: Ratio | None
    latency: Ratio | None

    @property
    def contradicted(self) -> bool:
        """Whether failures that the main measure cannot see run against its verdict.

        A run that crashes on the hard half of the cases has a fine mean on the rest.
        """
        if self.main.evidence.verdict == "unclear" or self.main.size == len(self.pairs):
            return False
        worse, better = (
            len(pairs.without(self.main.measured))
            for pairs in (
                self.verdicts.lost + self.newly_failing,
                self.verdicts.won + self.no_longer_failing,
            )
        )
        against = worse > better if self.main.evidence.verdict == "better" else better > worse
        return against and stats.sign_test(better, worse) < ALPHA

    @property
    def verdict(self) -> Call:
        return "unclear" if self.contradicted else self.main.evidence.verdict


def compare(
    pairs: Pairs,
    scales: Mapping[str, tuple[Scale, Scale]],
    score: str | None = None,
    computed: Collection[str] = (),
    alpha: float = ALPHA,
) -> Comparison:
    """`scales` holds the scores that both runs have; `computed` names those of our own checks."""
    verdicts = _contrast(pairs, None, _points, _points, True, alpha)
    scores = {name: _score_contrast(pairs, name, *both, alpha) for name, both in scales.items()}
    scores = {name: found for name, found in scores.items() if found.size or name == score}
    failing = pairs.where(
        a < 1 or b < 1 for a, b in zip(*_read(pairs, _points, _points), strict=True)
    )
    before, after = _read(failing, _points, _points)
    return Comparison(
        pairs,
        verdicts,
        scores,
        scores[score] if score else _deciding(verdicts, scores, computed),
        failing.where(map(eq, before, after)).worst_first(),
        failing.where(map(math.isnan, before)).worst_first(),
        failing.where(map(math.isnan, after)),
        pairs.pick([n for n in pairs.repeated if pairs[n].flaky]),
        _ratio(pairs, lambda some: some.numbers(some.table.cost)),
        _ratio(pairs, lambda some: some.numbers(some.table.latency_ms)),
    )


def preference(name: str, pairs: Pairs, gains: Sequence[float]) -> Contrast:
    """For choices between the two answers, from -1 for the base's to 1 for the new one."""
    return Contrast(name, pairs, gains, weigh(gains))


def _read(pairs: Pairs, base: Reader, new: Reader) -> tuple[Sequence[float], Sequence[float]]:
    """Each side's mean over its repeats."""
    before, after = array("d", base(pairs.base)), array("d", new(pairs.new))
    for n in pairs.repeated:
        ours, theirs = pairs[n]
        before[n], after[n] = _mean(_known(base(ours))), _mean(_known(new(theirs)))
    return before, after


def _on_both(
    pairs: Pairs, base: Reader, new: Reader
) -> tuple[Pairs, Sequence[float], Sequence[float]]:
    before, after = _read(pairs, base, new)
    if not math.isnan(sum(before) + sum(after)):
        return pairs, before, after
    both = present(array("d", map(sub, after, before))) or b"\1" * len(pairs)
    return pairs.where(both), array("d", compress(before, both)), array("d", compress(after, both))


def _contrast(
    pairs: Pairs, name: str | None, base: Reader, new: Reader, higher: bool, alpha: float
) -> Contrast:
    kept, before, after = _on_both(pairs, base, new)
    gains = array("d", map(sub, after, before) if higher else map(sub, before, after))
    uneven = False
    for n in kept.repeated:
        gains[n] *= abs(gains[n]) > _SAME * abs(after[n])
        uneven = uneven or len(_known(base(kept[n].base))) != len(_known(new(kept[n].new)))
    repeats = ((_known(base(pair.base)), _known(new(pair.new))) for pair in kept)
    evidence = weigh(gains, shuffle_test(repeats) if uneven else None, alpha)
    base_mean, new_mean = (_mean(side) if kept else None for side in (before, after))
    return Contrast(name, kept, gains, evidence, base_mean, new_mean, higher)


def rescaled(base: Scale, new: Scale) -> bool:
    """Whether one name stands for two stated ranges. Guessed ranges differ by chance."""
    guessed = any("from" in (scale.assumed or "") for scale in (base, new))
    return not guessed and (base.low, base.high) != (new.low, new.high)


def _score_contrast(pairs: Pairs, name: str, base: Scale, new: Scale, alpha: float) -> Contrast:
    def read(results: Results) -> Sequence[float]:
        return results.numbers(results.table.scores[name])

    if base.higher_is_better == new.higher_is_better and not rescaled(base, new):
        return _contrast(pairs, name, read, read, new.higher_is_better, alpha)

    def from_worst_to_best(scale: Scale) -> Reader:
        low, high = scale.low, scale.high
        if not rescaled(base, new):
            low, high = min(base.low, new.low), max(base.high, new.high)
        worst, best = (low, high) if scale.higher_is_better else (high, low)
        span = (best - worst) or 1
        return lambda some: array("d", (round((v - worst) / span, 12) + 0.0 for v in read(some)))

    return _contrast(pairs, name, from_worst_to_best(base), from_worst_to_best(new), True, alpha)


def _deciding(
    verdicts: Contrast, scores: Mapping[str, Contrast], computed: Collection[str]
) -> Contrast:
    """Verdicts, unless a score knows about far more of the cases. The outcome plays no part."""
    ranked = sorted(scores, key=lambda n: (n in computed, -scores[n].size, n != "score", n))
    if not ranked:
        return verdicts
    best = scores[ranked[0]]
    if not (verdicts.base_mean or verdicts.new_mean):
        return best  # nothing passes on either side
    return best if ranked[0] not in computed and best.size > 2 * verdicts.size else verdicts


def _ratio(pairs: Pairs, read: Reader) -> Ratio | None:
    kept, before, after = _on_both(pairs, read, read)
    return Ratio(kept, _mean(before), _mean(after)) if kept else None


def _known(readings: Iterable[float]) -> list[float]:
    return [value for value in readings if not math.isnan(value)]


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values) if values else math.nan


def _points(results: Results) -> Sequence[float]:
    return array("d", map(_POINTS.__getitem__, results.of(results.table.verdict)))
