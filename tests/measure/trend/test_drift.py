"""Small seeded runs of benchmarks/drift_simulation.py, and the shapes that alarms take."""

import random
from collections import Counter

import numpy as np
import pytest

from benchmarks import drift_simulation as simulation
from evaltui.measure.estimate import Estimate, mean
from evaltui.measure.trend.changes import find_changes
from evaltui.measure.trend.drift import Watch, find_shifts
from evaltui.measure.trend.topics import find_topics, name_of

PASSING = Watch(share=True, higher_is_better=True, chance=0.0012, least=0.07)


def spans(rates, n=400, watch=PASSING):
    days = {day: Estimate(r, None, n, n, r * (1 - r), n) for day, r in enumerate(rates) if r}
    return [(shift.start, shift.end) for shift in find_shifts(days, watch)]


def test_steady_traffic_rarely_alarms():
    rng = random.Random(1)
    assert sum(simulation.false_alarm(rng, 0.85) for _ in range(20)) <= 1
    only_verdicts = simulation.MEASURES[:1]
    logs = (simulation.quality(rng, [0.85] * 28, only_verdicts)[0] for _ in range(200))
    assert sum(bool(series.shifts) for series in logs) <= 10


@pytest.mark.parametrize("rate", [0.95, 0.8, 0.6])
def test_a_fall_of_ten_points_is_flagged_within_three_days(rate):
    rng = random.Random(2)
    assert sum(simulation.fall_flagged(rng, rate, 14) for _ in range(100)) >= 90


@pytest.mark.parametrize(("spread", "steady_days"), [(1, 4), (5, 7), (10, 7), (10, 10), (40, 7)])
def test_a_new_topic_is_named_within_three_days(spread, steady_days):
    rng = random.Random(3)
    assert sum(simulation.topic_flagged(rng, spread, steady_days) for _ in range(10)) >= 9


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([0.9] * 8 + [0.7] * 6, [(8, 13)]),
        ([0.9] * 8 + [0.5] + [0.9] * 5 + [0.78] * 4, [(8, 8), (14, 17)]),
        ([0.9] * 6 + [0.75] * 6 + [0.5] * 3, [(6, 14), (12, 14)]),
        ([0.9] * 5 + [None] * 3 + [0.7] * 2, [(8, 9)]),
        ([0.7] * 8 + [0.9] * 8, []),
        ([0.7] * 8 + [0.9] * 6 + [0.75] * 3, [(14, 16)]),
        ([0.9, 0.7] * 10, []),
        ([1.0] * 20, []),
    ],
    ids=["fall", "outage", "two steps", "gap", "gain", "gain lost", "usual swing", "perfect"],
)
def test_where_an_alarm_starts_and_ends(rates, expected):
    assert spans(rates) == expected


def test_a_slow_slide_is_flagged_and_a_trifle_is_not():
    assert spans([0.92 - 0.006 * day for day in range(28)])
    assert spans([0.9] * 14 + [0.89] * 14, n=1_000_000) == []


def test_lower_is_better_alarms_on_a_rise_only():
    watch = PASSING._replace(higher_is_better=False)
    assert spans([0.1] * 8 + [0.3] * 3, watch=watch) == [(8, 10)]
    assert spans([0.3] * 8 + [0.1] * 3, watch=watch) == []


def test_constant_values_alarm_only_when_they_change():
    watch = Watch(False, False, 0.0001, least_relative=0.25)
    days = {day: mean(np.full(50 + day, 0.1)) for day in range(10)}
    assert find_shifts(days, watch) == []
    assert [shift.start for shift in find_shifts(days | {10: mean(np.full(50, 0.2))}, watch)] == [
        10
    ]


def test_turns_that_agree_count_as_one_conversation():
    chats = np.arange(400) // 4
    assert mean(chats % 2.0, clusters=chats).n == pytest.approx(100, rel=0.02)
    assert mean(chats % 2.0, clusters=np.full(400, -1)).n == pytest.approx(400)


def test_rare_questions_that_are_repeated_word_for_word_are_no_topic():
    rng, rare = random.Random(4), simulation.usual_questions()[:1500]
    logs = (simulation.topics(rng, rng.choices(rare, k=12 * 200)) for _ in range(20))
    assert sum(map(bool, logs)) <= 1


def test_two_topics_are_told_apart_in_any_script():
    usual = [f"Where is my {thing}?" for thing in ("order", "refund", "parcel", "label")] * 25
    days = [usual] * 5 + [usual + ["Do you sell kayaks?", "Is a kayak heavy?"] * 8] * 6
    days += [days[-1] + ["帐篷多少钱"] * 15] * 2
    found = find_topics(days, 0.0003)
    assert [(topic.start, topic.raised) for topic in found] == [(5, 5), (11, 11)]
    assert name_of(found[0], days[-1], str).startswith("kayak")
    assert found[1].covers("请问帐篷多少钱") and not found[1].covers("Do you sell kayaks?")


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (["aaaa", "aabb", "bbbb"], [(1, "model a → b")]),
        (["aabb", "abab", "bbba", "aaab"], []),
        (["aaaa", "aaab", "aaab", "aaaa"], [(1, "model b added"), (3, "model b dropped")]),
        (["aaaa", "aabb", "aaaa"], [(1, "model b added"), (2, "model b dropped")]),
    ],
)
def test_changes_of_version(days, expected):
    counts = {n: Counter(day * 25) for n, day in enumerate(days)}
    assert [(c.period, str(c)) for c in find_changes("model", counts)] == expected
