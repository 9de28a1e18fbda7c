"""How often drift alarms are false, and how soon real changes are flagged, on seeded traffic.

python -m benchmarks.drift_simulation [LOGS]
"""

import random
import sys
from functools import cache
from itertools import accumulate

import numpy as np

from benchmarks.timing import Figures, show
from evaltui.ingest.sampling import sampled
from evaltui.measure import estimate
from evaltui.measure.indicators import BUILT_IN, Indicator
from evaltui.measure.readings import Readings
from evaltui.measure.table import Table
from evaltui.measure.trend import trend
from evaltui.measure.trend.timeline import Period
from evaltui.measure.trend.trend import Series
from evaltui.model import Case

DAYS, A_DAY = 28, 200
MEASURES = [*BUILT_IN.values()]
MEASURES.insert(1, Indicator("judge", "", "judge", scale=(1, 5)))


def words(count: int, seed: str) -> list[str]:
    rng = random.Random(seed)
    return ["".join(rng.choices("abcdefghiklmnop", k=8)) for _ in range(count)]


@cache
def usual_questions() -> list[str]:
    """Three to seven content words each, from 20,000 with the frequencies of natural language."""
    rng, vocabulary = random.Random(0), words(20_000, "usual")
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(vocabulary))))
    return [
        " ".join(rng.choices(vocabulary, cum_weights=weights, k=rng.randint(3, 7)))
        for _ in range(40_000)
    ]


def days(questions: list[str], a_day: int = A_DAY) -> list[Period]:
    def read(keys, names):
        return {"title": [questions[key] for key in keys]}

    table = Table(np.arange(len(questions)), read)
    table.weights = table.repeats = None
    cases = table.all()
    return [Period("", "", cases[n : n + a_day]) for n in range(0, len(cases), a_day)]


def quality(
    rng: random.Random, rates: list[float], measures: list[Indicator], a_day: int = A_DAY
) -> list[Series]:
    """One day for each pass rate. The other measures are steady, and unrelated to it."""
    cases, chance = range(len(rates) * a_day), rng.random
    make = {
        "pass_rate": lambda: [int(chance() < rate) for rate in rates for _ in range(a_day)],
        "judge": lambda: rng.choices(range(1, 6), [3, 4, 8, 25, 60], k=len(cases)),
        "findings": lambda: [int(chance() < 0.1) for _ in cases],
        "errors": lambda: [int(chance() < 0.01) for _ in cases],
        "thumbs_up": lambda: rng.choices([None, 1, 0], [85, 12, 3], k=len(cases)),
        "cost": lambda: [rng.expovariate(500) for _ in cases],
        "latency_ms": lambda: [rng.lognormvariate(7, 0.8) for _ in cases],
    }
    periods = days([""] * len(cases), a_day)
    series = [
        trend.series_of(Readings(each, np.array(make[each.name](), float)), periods)
        for each in measures
    ]
    trend.watch(series, range(len(periods)))
    return series


def topics(rng: random.Random, questions: list[str]) -> list[Series]:
    return list(trend.rising_topics(days(questions)))


def false_alarm(rng: random.Random, rate: float) -> bool:
    series = quality(rng, [rate] * DAYS, MEASURES)
    series += topics(rng, rng.choices(usual_questions(), k=DAYS * A_DAY))
    return any(each.shifts for each in series)


def fall_flagged(rng: random.Random, rate: float, steady_days: int) -> bool:
    (series,) = quality(rng, [rate] * steady_days + [rate - 0.1] * 3, MEASURES[:1])
    return any(shift.raised >= steady_days for shift in series.shifts)


def topic_flagged(rng: random.Random, spread: int, steady_days: int) -> bool:
    """A tenth of the questions gain one of the topic's `spread` words, or two if it has many."""
    own = words(spread, "new")
    questions = rng.choices(usual_questions(), k=(steady_days + 3) * A_DAY)
    for n in range(steady_days * A_DAY, len(questions)):
        if rng.random() < 0.1:
            questions[n] += " " + " ".join(rng.sample(own, 1 if spread <= 10 else 2))
    return any(set(own) & set(s.indicator.title[7:].split(", ")) for s in topics(rng, questions))


def swinging(rng: random.Random) -> bool:
    rates = [rng.gauss(0.85, 0.02) for _ in range(DAYS)]
    return bool(quality(rng, rates, MEASURES[:1], a_day=1000)[0].shifts)


def sampled_logs(seeds: int) -> Figures:
    """One log of 5,000 cases in which failures draw thumbs down, sampled at 10% again and again."""
    rng = random.Random(0)
    passed = [rng.random() < 0.85 for _ in range(5000)]
    thumbs = [-1 if rng.random() < (0.01 if good else 0.4) else None for good in passed]
    truth, errors, inside = sum(passed) / len(passed), [], 0
    for seed in range(seeds):
        log = (Case(passed=good, feedback=t) for good, t in zip(passed, thumbs, strict=True))
        kept = list(sampled(log, 0.1, seed))
        weights = np.array([case.sample_weight or 1 for case in kept], float)
        found = estimate.mean(np.array([case.passed for case in kept], float), weights)
        low, high = found.interval
        errors.append(found.value - truth)
        inside += low <= truth <= high
    yield "Mean error of a 10% sample's pass rate", f"{100 * sum(errors) / seeds:+.2f} points"
    yield "Its 95% interval holds the whole log's", f"{inside / seeds:.1%} of {seeds}"


def measure(logs: int = 300) -> Figures:
    def share(trial, *arguments) -> str:
        rng = random.Random(f"{trial.__name__} {arguments}")
        return f"{sum(trial(rng, *arguments) for _ in range(logs)) / logs:.1%} of {logs}"

    for rate in (0.95, 0.85, 0.6):
        yield f"Steady logs with any alarm, pass rate {rate:.0%}", share(false_alarm, rate)
    yield "The same where the true rate swings by 2 points from day to day", share(swinging)
    for steady_days in (7, 14, 21):
        for rate in (0.95, 0.85, 0.75, 0.6):
            what = f"Fall of 10 points from {rate:.0%} after {steady_days} days, flagged in three"
            yield what, share(fall_flagged, rate, steady_days)
        for spread in (1, 5, 10, 40):
            what = f"Topic of {spread} words in 10% after {steady_days} days, named in three"
            yield what, share(topic_flagged, spread, steady_days)
    yield from sampled_logs(logs)


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
