"""Measures over days or runs, with the alarms that they raise."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from evaltui.measure.indicators import Figure, Indicator, Readings, take
from evaltui.measure.moments import moments, pooled
from evaltui.measure.trend import drift, topics
from evaltui.measure.trend.drift import Shift, Watch
from evaltui.measure.trend.periods import Change, Period

# The chance of a false alarm in one period. Over four weeks of days they add up to under 5%.
# The pass rate gets most of it, since it sums up the other measures.
PASS_RATE_CHANCE = 0.0011
OTHERS_CHANCE = 0.00015
TOPICS_CHANCE = 0.0002
_QUESTIONS_READ = 20_000  # in all, spread over the periods
_QUESTIONS_A_PERIOD = 200  # and at least

Questions = Callable[[Sequence[int]], list[str]]  # of the cases at some positions


class Series(Struct):
    indicator: Indicator
    figures: list[Figure]  # one for each period
    behind: Callable[[Sequence[int]], list[int]]  # which cases at some positions make its figure
    share: bool = False
    topic: bool = False
    goal: float | None = None
    target: str = ""
    shifts: list[Shift] = []

    @property
    def ranks(self) -> bool:
        """Whether its cases are best listed by its own value, and not by their severity."""
        return not self.topic and self.indicator.measure not in ("pass_rate", "findings", "errors")


class Alarm(NamedTuple):
    series: Series
    shift: Shift


class Trend(Struct):
    title: str
    step: str  # run, hour, day or week
    periods: list[Period]
    keys: Sequence[int]  # finds the case at each position in the store
    series: list[Series]
    changes: list[Change]
    zone: str = ""
    links: dict[int, int] = {}  # a period → the one that it follows: for a run, on its questions
    notes: list[str] = []

    @property
    def incidents(self) -> list[list[Alarm]]:
        """Alarms that began together, with those that still hold first, then the latest."""
        groups: list[list[Alarm]] = []
        slack = 0 if self.step == "run" else 2
        for series in self.series:
            for shift in series.shifts:
                alike = (
                    group
                    for group in groups
                    if not (series.topic or group[0].series.topic)
                    and abs(group[0].shift.start - shift.start) <= slack
                )
                if group := next(alike, None):
                    group.append(Alarm(series, shift))
                else:
                    groups.append([Alarm(series, shift)])
        return sorted(groups, key=lambda g: (not self.holds(g[0]), -g[0].shift.start))

    @property
    def alarming(self) -> bool:
        """Whether any alarm reaches the latest point."""
        alarms = [alarm for incident in self.incidents for alarm in incident]
        return any(self.holds(a) or a.shift.end == len(self.periods) - 1 for a in alarms)

    def holds(self, alarm: Alarm) -> bool:
        later = alarm.series.figures[alarm.shift.end + 1 :]
        return self.step != "run" and not any(figure.cases for figure in later)

    def causes(self, alarm: Alarm) -> list[Change]:
        """Changes of set-up at the time of an alarm."""
        start, slack = alarm.shift.start, 0 if self.step == "run" else 1
        return [change for change in self.changes if abs(change.period - start) <= slack]

    def between(self, first: int, last: int) -> list[int]:
        """The periods from `first` to `last`, without any unrelated runs among them."""
        found = [last]
        while found[-1] > first:
            found.append(self.links[found[-1]])
        return found[::-1]

    def cases(self, series: Series, first: int, last: int) -> list[int]:
        rows = [row for n in self.between(first, last) for row in self.periods[n].rows]
        return [self.keys[row] for row in series.behind(rows)]


def series_of(readings: Readings, periods: Sequence[Period], effects: Sequence[float]) -> Series:
    indicator = readings.indicator

    def behind(rows: Sequence[int]) -> list[int]:
        values = list(readings.values)
        if readings.share and not indicator.higher_is_better:
            rows = [row for row in rows if values[row]] or rows
        counted = [row for row in rows if values[row] is not None]
        counted.sort(key=lambda row: values[row] or 0, reverse=not indicator.higher_is_better)
        return readings.rows_behind(counted)

    figures = [
        readings.figure(period.rows, effect=1.0 if indicator.per else effect)
        for period, effect in zip(periods, effects, strict=True)
    ]
    return Series(indicator, figures, behind, readings.share)


def watch(every: Sequence[Series], positions: Sequence[int], shortest_baseline: int = 3) -> None:
    """Give each series the shifts that it makes over the periods at `positions`."""
    watched = [series for series in every if series.indicator.quantile is None]
    has_pass_rate = any(series.indicator.name == "pass_rate" for series in watched)
    others = OTHERS_CHANCE + (0 if has_pass_rate else PASS_RATE_CHANCE)
    for series in watched:
        leads = series.indicator.name == "pass_rate"
        chance = PASS_RATE_CHANCE if leads else others / (len(watched) - has_pass_rate)
        periods = [series.figures[n].moments for n in positions]
        how = _watch(series, chance)._replace(shortest_baseline=shortest_baseline)
        series.shifts += [
            Shift(positions[start], positions[raised], positions[end], before, after)
            for start, raised, end, before, after in drift.find_shifts(periods, how)
        ]


def _watch(series: Series, chance: float) -> Watch:
    indicator = series.indicator
    how = Watch(series.share, indicator.higher_is_better, chance)
    if series.share or indicator.span:
        return how._replace(least=0.07 * (1 if series.share else indicator.span))
    return how._replace(least_relative=0.25 if indicator.unit in ("money", "ms") else 0.07)


def rising_topics(
    periods: Sequence[Period],
    weights: Sequence[float] | None,
    questions: Questions,
    redact: Callable[[str], str] = str,
) -> Iterator[Series]:
    most = max(_QUESTIONS_A_PERIOD, _QUESTIONS_READ // len(periods))
    asked = [questions(_thinned(period.rows, weights, most)) for period in periods]
    for topic in topics.find_topics(asked, TOPICS_CHANCE):
        parts = [moments([topic.covers(question) for question in some]) for some in asked]
        figures = [
            Figure(m.mean, m.interval(share=True), m) if m.cases else Figure(None, None, m)
            for m in parts
        ]
        before = pooled(parts[: topic.start])
        end = drift.end_of_rise(parts, topic.start, topic.raised)
        after = pooled(parts[topic.start : end + 1])
        name = topics.name_of(
            topic, [q for some in asked[topic.start : end + 1] for q in some], redact
        )

        def behind(rows: Sequence[int], topic: topics.Topic = topic) -> list[int]:
            pairs = zip(rows, questions(rows), strict=True)
            return [row for row, question in pairs if topic.covers(question)]

        yield Series(
            Indicator(f"topic:{name}", f"Topic: {name}", "topic", False, "share"),
            figures,
            behind,
            share=True,
            topic=True,
            shifts=[Shift(topic.start, topic.raised, end, before.mean, after.mean)],
        )


def _thinned(rows: range, weights: Sequence[float] | None, most: int) -> Sequence[int]:
    """Up to `most` cases, evenly spread, that each stand for as many as the others."""
    if weights is None or not rows:
        return rows[:: -(-len(rows) // most) or 1]
    own = take(weights, rows)
    step = max(*own, sum(own) / most)
    marks = [int(reached / step + 0.5) for reached in accumulate(own, initial=0.0)]
    return [row for row, a, b in zip(rows, marks, marks[1:], strict=False) if b > a]
