"""Intervals and tests, two-sided unless they say otherwise. The tests hold them to SciPy."""

import math
from functools import lru_cache
from typing import NamedTuple

ALPHA = 0.05  # every interval is a 95% one
Z = 1.959963984540054  # the standard errors on each side of it


class Interval(NamedTuple):
    low: float
    high: float


class Sample(NamedTuple):
    n: int
    mean: float
    variance: float  # over n - 1; zero for a single value


class Difference(NamedTuple):
    """A mean or a difference, with its interval and its p-value against zero."""

    value: float
    low: float
    high: float
    p: float


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def normal_ppf(q: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(q)


def t_cdf(t: float, df: float) -> float:
    tail = _beta(df / 2, 0.5, df / (df + t * t), t * t / (df + t * t)) / 2
    return tail if t < 0 else 1 - tail


@lru_cache(maxsize=1024)  # runs of one size ask for the same one
def t_ppf(q: float, df: float) -> float:
    if q < 0.5:
        return -t_ppf(1 - q, df)
    # The normal quantile lies below the answer and the curve is concave there,
    # so Newton's steps approach it from one side.
    t = normal_ppf(q)
    log_peak = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
    for _ in range(200):
        density = math.exp(log_peak - (df + 1) / 2 * math.log1p(t * t / df))
        step = (t_cdf(-t, df) - (1 - q)) / density
        t += step
        if step <= 1e-11 * t:
            break
    return t


def wilson(successes: float, n: float) -> Interval:
    """The Wilson score interval of a share. With no cases, it could be anything."""
    if n <= 0:
        return Interval(0.0, 1.0)
    centre = (successes + Z * Z / 2) / (n + Z * Z)
    half = Z * math.sqrt(max(0.0, successes * (n - successes)) / n + Z * Z / 4) / (n + Z * Z)
    return Interval(
        0.0 if successes <= 0 else centre - half, 1.0 if successes >= n else centre + half
    )


def sign_test(wins: int, losses: int) -> float:
    """The exact p-value that wins and losses are equally likely: McNemar's test on verdicts."""
    if abs(wins - losses) <= 1:
        return 1.0
    return min(1.0, 2 * binomial_tail(max(wins, losses), wins + losses, 0.5))


def binomial_tail(k: int, n: int, chance: float) -> float:
    """Of `k` successes or more in `n` tries."""
    return _beta(k, n - k + 1, chance, 1 - chance) if 0 < k <= n else float(k <= 0)


def exact_interval(wins: int, losses: int) -> Interval:
    """Clopper and Pearson's interval of a win rate. It holds one half when the sign test does."""
    return Interval(_lowest_share(wins, losses), 1 - _lowest_share(losses, wins))


def fisher_tail(hits: int, tries: int, other_hits: int, other_tries: int) -> float:
    """Fisher's one-sided p-value that the first share is this far above the other by chance."""
    all_hits, all_tries = hits + other_hits, tries + other_tries
    ways = (
        _log_choose(tries, k) + _log_choose(other_tries, all_hits - k)
        for k in range(hits, min(tries, all_hits) + 1)
    )
    return sum(math.exp(way - _log_choose(all_tries, all_hits)) for way in ways)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def mean_test(sample: Sample) -> Difference | None:
    """Student's interval of a mean; on differences, the paired t test. None below two values."""
    if sample.n < 2:
        return None
    return _student(sample.mean, sample.variance / sample.n, sample.n - 1)


def welch_test(base: Sample, new: Sample) -> Difference | None:
    """New mean minus base mean, for unrelated cases. None below two values a side."""
    if base.n < 2 or new.n < 2:
        return None
    a, b = base.variance / base.n, new.variance / new.n
    df = (a + b) ** 2 / (a * a / (base.n - 1) + b * b / (new.n - 1)) if a + b else 1.0
    return _student(new.mean - base.mean, a + b, df)


def _lowest_share(wins: int, losses: int) -> float:
    low, high = 0.0, 1.0
    for _ in range(40 if wins else 0):
        middle = (low + high) / 2
        if _beta(wins, losses + 1, middle, 1 - middle) < ALPHA / 2:
            low = middle
        else:
            high = middle
    return low


def _student(value: float, variance: float, df: float) -> Difference:
    error = math.sqrt(variance)
    if not error:
        return Difference(value, value, value, 0.0 if value else 1.0)
    half = t_ppf(1 - ALPHA / 2, df) * error
    return Difference(value, value - half, value + half, 2 * t_cdf(-abs(value) / error, df))


def _beta(a: float, b: float, x: float, y: float) -> float:
    """The regularised incomplete beta function. `y` is 1 - x, which callers know more exactly."""
    if x <= 0 or y <= 0:
        return float(y <= 0)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_fraction(b, a, y, x)
    return _beta_fraction(a, b, x, y)


def _beta_fraction(a: float, b: float, x: float, y: float) -> float:
    """Its continued fraction (DLMF 8.17.22), by Lentz's method."""
    tiny = 1e-300
    value, c, d = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        above = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = above * x / ((a + step - 1) * (a + step))
        d = 1 / ((1 + term * d) or tiny)
        c = (1 + term / c) or tiny
        value *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(y) - log_beta) / (a * value)
