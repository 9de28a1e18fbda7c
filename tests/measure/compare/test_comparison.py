import random

import pytest
from pytest import approx
from scipy import stats as scipy

from benchmarks import false_verdicts
from evaltui.measure.compare import comparison
from evaltui.measure.contrast import shuffle_test
from evaltui.measure.evidence import weigh
from evaltui.model import Scale
from tests.measure.tables import paired

UP, DOWN = Scale(), Scale(higher_is_better=False)


def verdicts(*pairs):
    """Each pair is like "pf>p": the base's repeats, then the new run's."""
    return [pair.split(">") for pair in pairs]


def scored(base, new):
    return [([a], [b]) for a, b in zip(base, new, strict=True)]


def compare(cases, *arguments, **options):
    return comparison.Comparison(paired(cases), *arguments, **options)


def ids(pairs):
    return [pair.id for pair in pairs]


def test_an_unchecked_side_is_neither_fixed_nor_broken():
    found = compare(verdicts("p>f", "f>p", "f>f", "u>f", "f>u", "p>u", "ppp>pfp", "pf>fp"), {})
    assert ids(found.verdicts.lost) == ["0", "6"]
    assert (ids(found.broken), ids(found.fixed)) == (["0"], ["1"])
    assert ids(found.still_failing) == ["2", "7"]
    assert (ids(found.newly_failing), ids(found.no_longer_failing)) == (["3"], ["4"])
    assert ids(found.flaky) == ["6", "7"]
    assert compare(verdicts(*["f>u"] * 30), {}).verdict == "unclear"


def test_repeats_are_one_piece_of_evidence():
    found = compare(verdicts(*["pppppppppp>ffffffffff"] * 2), {})
    assert (found.main.evidence.losses, found.verdict) == (2, "unclear")


def test_a_score_is_tested_as_scipy_would():
    draw = random.Random(3).gauss
    base = [draw(0.5, 0.1) for _ in range(60)]
    new = [value + draw(0.04, 0.05) for value in base]
    found = compare(scored([*base, None], [*new, 0.0]), {"s": (UP, UP)})
    expected = scipy.ttest_rel(new, base)
    evidence = found.main.evidence
    assert (found.verdict, found.main.size) == ("better", 60)
    assert evidence.change[1:] == approx((*expected.confidence_interval(), expected.pvalue))
    assert evidence.p == approx(scipy.binomtest(evidence.wins, 60).pvalue)


@pytest.mark.parametrize("gains", [[0.001] * 30 + [-0.9] * 4, [0.9] * 21 + [0] * 7 + [-0.01] * 12])
def test_a_verdict_needs_both_the_count_and_the_mean(gains):
    assert weigh(gains).verdict == "unclear"


def test_a_crash_on_the_hard_cases_is_no_improvement():
    pairs = scored([0.5] * 20, [0.9] * 20) + verdicts(*["u>f"] * 20)
    found = compare(pairs, {"s": (UP, UP)})
    assert (found.main.evidence.verdict, found.verdict) == ("better", "unclear")


def test_a_new_range_is_no_swing():
    pairs = scored([1, 3, 5] * 5, [0, 0.5, 1] * 5)
    assert len(compare(pairs, {"s": (Scale(1, 5), UP)}).main.tied) == 15
    guessed = Scale(0, 10, assumed="from 0 to 10")
    pairs = scored([4, 5] * 5, [4, 7] * 5)
    assert len(compare(pairs, {"s": (Scale(1, 5), guessed)}).main.tied) == 5


def test_verdicts_decide_unless_a_score_covers_far_more():
    few = scored([0.2] * 9, [0.4] * 9) + verdicts("p>f")
    assert compare(few, {"s": (UP, UP)}).main.name == "s"
    overlap = paired(few)
    for side in (overlap.base, overlap.new):
        side.table.scores["rouge_l"] = side.table.scores["s"]
    assert comparison.Comparison(overlap, {"rouge_l": (UP, UP)}).main.name is None
    assert compare(few + verdicts(*["p>p"] * 5), {"s": (DOWN, DOWN)}).main.name is None


def test_the_shuffle_test_is_near_the_exact_one():
    pairs = [([0.0], [1.0])] * 21 + [([1.0], [0.0])] * 12 + [([1.0], [1.0])] * 7
    pairs = paired(pairs)
    found = shuffle_test(pairs, pairs.base.table.scores["s"], pairs.new.table.scores["s"])
    assert found == approx(scipy.binomtest(21, 33).pvalue, abs=0.002)


def test_the_cases_asked_for_do_settle_it():
    needed = weigh([1] * 21 + [0] * 7 + [-1] * 12).cases_needed
    draw = random.Random(1).choices
    calls = [weigh(draw([1, 0, -1], [21, 7, 12], k=needed)).verdict for _ in range(200)]
    assert 0.75 <= calls.count("better") / 200 <= 0.92
    assert weigh([1, -1] * 5000).cases_needed is None
    assert weigh([0] * 10).cases_needed is None


@pytest.mark.parametrize(
    ("answer", "cases", "repeats"),
    [
        ("verdict", 200, (1, 1)),
        ("verdict", 20, (1, 5)),
        ("skewed", 30, (1, 1)),
        ("skewed", 12, (4, 1)),
    ],
)
def test_equal_systems_are_rarely_called_different(answer, cases, repeats):
    rng, trials, answer = random.Random(8), 400, getattr(false_verdicts, answer)
    calls = (false_verdicts.called_different(rng, answer, cases, repeats) for _ in range(trials))
    assert sum(calls) <= 0.05 * trials
