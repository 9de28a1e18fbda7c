"""A whole run's true pass rate, from a random audit and a judge that may be biased.

The judge only sorts the run into groups whose sizes are known. People's reviews give the pass rate
within each, so a poor judge widens the interval but does not move it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evaltui.checks.bars import Bar
from evaltui.measure import stats
from evaltui.measure.agreement import Figure

# Passes and fails added to each group for its variance only: ten passes out of ten do not make a
# group certain. `benchmarks/calibration.py` measures the coverage that this gives.
_DOUBT = 0.7


class Stratum(NamedTuple):
    cases: int
    audited: int
    passed: int
    weight: float = 1.0  # how many cases of a sampled log each one stands for


def estimate(strata: Sequence[Stratum]) -> Figure | None:
    """The post-stratified mean, with Wilson's interval at the sample size that it is worth."""
    audited, total = sum(s.audited for s in strata), sum(s.cases * s.weight for s in strata)
    if not audited or total <= 0:
        return None
    pooled = sum(s.passed for s in strata) / audited
    rate = softened = variance = 0.0
    for cases, seen, passed, weight in strata:
        part = cases * weight / total
        soft = (passed + _DOUBT) / (seen + 2 * _DOUBT)
        rate += part * (passed / seen if seen else pooled)
        softened += part * soft
        variance += part**2 * soft * (1 - soft) / (seen + 1) * (1 - seen / max(cases, 1))
    rate = min(rate, 1.0)
    if variance <= 0:
        return Figure(rate, rate, rate)
    worth = softened * (1 - softened) / variance
    low, high = stats.wilson(rate * worth, worth)
    # What people have seen is not in doubt.
    least = sum(s.passed * s.weight for s in strata) / total
    most = 1 - sum((s.audited - s.passed) * s.weight for s in strata) / total
    return Figure(rate, max(low, least), min(high, most))


class AuditedRate(NamedTuple):
    true: Figure
    audited: int
    audit_alone: float
    judge_alone: float | None


def audited_rate(
    bar: Bar,
    sizes: Sequence[tuple[float | None, float, int]],
    audited: Sequence[tuple[float | None, float, bool]],
) -> AuditedRate | None:
    # A judge that graded just the audited cases sorts nothing, so the audit stands alone.
    ungraded = sum(size for value, _, size in sizes if value is None)
    expected = len(audited) * ungraded / max(1, sum(size for *_, size in sizes))
    sorts = sum(value is None for value, *_ in audited) >= expected / 2 - 1

    def group(value: float | None, weight: float) -> tuple[bool | None, float]:
        return bar.holds(value) if sorts and value is not None else None, weight

    whole: Counter[tuple[bool | None, float]] = Counter()
    for value, weight, size in sizes:
        whole[group(value, weight)] += size
    seen = Counter((group(value, weight), passed) for value, weight, passed in audited)
    strata = [
        Stratum(size, seen[key, True] + seen[key, False], seen[key, True], key[1])
        for key, size in whole.items()
    ]
    if not (true := estimate(strata)):
        return None
    graded = [(bar.holds(value), size * w) for value, w, size in sizes if value is not None]
    passes, fails = (sum(n for said, n in graded if said is verdict) for verdict in (True, False))
    return AuditedRate(
        true,
        len(audited),
        sum(w for _, w, passed in audited if passed) / sum(w for _, w, _ in audited),
        passes / (passes + fails) if passes + fails else None,
    )
