import random

import numpy as np
import pytest
from pytest import approx
from scipy import stats as scipy

from evaltui.measure import estimate, stats


@pytest.mark.parametrize("df", [1, 2, 3.7, 9, 40, 1000, 1_000_000])
def test_t_distribution(df):
    for t in (-30, -2.5, -0.01, 0, 0.3, 1.96, 8):
        assert stats.t_cdf(t, df) == approx(scipy.t.cdf(t, df), rel=1e-7)
    for q in (0.001, 0.4, 0.5, 0.8, 0.975, 0.99995):
        assert stats.t_ppf(q, df) == approx(scipy.t.ppf(q, df), rel=1e-7, abs=1e-9)


def test_normal_distribution():
    assert stats.normal_cdf(-6.5) == approx(scipy.norm.cdf(-6.5), rel=1e-9)
    assert stats.normal_ppf(0.8) == approx(scipy.norm.ppf(0.8))


@pytest.mark.parametrize(
    ("wins", "losses"), [(0, 1), (0, 2), (5, 0), (7, 7), (21, 12), (0, 10), (50_400, 49_600)]
)
def test_sign_test_and_intervals_of_a_share(wins, losses):
    expected = scipy.binomtest(wins, wins + losses)
    assert stats.sign_test(wins, losses) == approx(expected.pvalue, rel=1e-7)
    interval = expected.proportion_ci(method="wilson")
    assert stats.wilson(wins, wins + losses) == approx(tuple(interval))
    exact = expected.proportion_ci(method="exact")
    assert stats.exact_interval(wins, losses) == approx(tuple(exact), abs=1e-8)


@pytest.mark.parametrize("n", [2, 5, 300])
def test_paired_and_welch_tests(n):
    draw = random.Random(n).gauss
    base, new = [draw(1e6, 1) for _ in range(n)], [draw(1e6 + 0.3, 2) for _ in range(n + 3)]

    paired = stats.mean_test(summarise([b - a for a, b in zip(base, new, strict=False)]))
    expected = scipy.ttest_rel(new[:n], base)
    assert paired[1:] == approx((*expected.confidence_interval(), expected.pvalue))

    welch = stats.welch_test(summarise(base), summarise(new))
    expected = scipy.ttest_ind(new, base, equal_var=False)
    assert welch[1:] == approx((*expected.confidence_interval(), expected.pvalue))


def test_too_little_data_claims_nothing():
    assert stats.wilson(0, 0) == (0, 1)
    assert stats.sign_test(0, 0) == 1
    assert stats.mean_test(summarise([3.0])) is None
    assert stats.mean_test(summarise([0.0, 0.0])) == (0, 0, 0, 1)


def test_percentile():
    values = [1, 2, 4, 8, 100]
    for share in (0, 0.3, 0.5, 0.95, 1):
        assert estimate.percentiles(np.array(values), [share])[0] == approx(
            scipy.quantile(values, float(share))
        )


def summarise(values):
    return stats.Sample(len(values), np.mean(values), np.var(values, ddof=len(values) > 1))


@pytest.mark.parametrize(
    "counts", [(5, 5, 1, 5), (9, 10, 2, 7), (1, 1, 0, 1), (300, 500, 250, 480)]
)
def test_fishers_tail(counts):
    hits, tries, others, of = counts
    expected = scipy.fisher_exact([[hits, tries - hits], [others, of - others]], "greater")
    assert stats.fisher_tail(*counts) == approx(expected.pvalue)
