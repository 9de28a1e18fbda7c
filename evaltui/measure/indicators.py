"""One number over many cases, from any score or field: what a chart draws and a KPI holds."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from operator import add, mul
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from evaltui.measure import stats
from evaltui.measure.measures import percentiles
from evaltui.measure.moments import Moments, design_effect, moments
from evaltui.packed import Packed

# Cases as columns of equal length. `key` and `weight` are always there; the others go by the
# name of their measure, such as `pass_rate`, `scores.judge` or `meta.handoff`.
Columns = Mapping[str, Sequence[Any]]
Combine = Literal["sum", "mean", "min", "max", "first", "last", "all", "any"]
Unit = Literal["share", "money", "ms", "number"]

SAMPLED_BY = "sampled_by"  # in the metadata of a case whose whole group was drawn: the field
UNITS: dict[str, Unit] = {
    "pass_rate": "share",
    "findings": "share",
    "errors": "share",
    "thumbs_up": "share",
    "cost": "money",
    "latency_ms": "ms",
}
_FOLD: dict[str, Callable[[float, float], float]] = {
    "sum": add,
    "mean": add,
    "min": min,
    "max": max,
    "first": lambda first, _: first,
    "last": lambda _, last: last,
    "all": mul,
    "any": max,
}
_LARGEST = 1e100  # anything larger is a stand-in for infinity, and its square would overflow
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "": None, "null": None, "n/a": None}
_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")


class Indicator(Struct, frozen=True):
    name: str
    title: str
    measure: str
    higher_is_better: bool = True
    unit: Unit = "number"
    quantile: float | None = None  # the mean, where there is none
    equals: tuple[Any, ...] = ()  # makes it the share of cases with one of these values
    missing: Any = None  # what an absent field stands for
    per: str | None = None  # the column whose cases count as one, such as a conversation's
    combine: Combine = "mean"
    low: float = 0.0  # where a score's scale starts
    span: float = 0.0  # and its width

    @property
    def needs(self) -> list[str]:
        return [self.measure, *([self.per, f"meta.{SAMPLED_BY}"] if self.per else [])]


class Figure(NamedTuple):
    value: float | None
    interval: stats.Interval | None
    moments: Moments

    @property
    def cases(self) -> int:
        return self.moments.cases


class Readings(NamedTuple):
    """An indicator's value for each case. A group's value stands at its first case."""

    indicator: Indicator
    values: Sequence[float | None]
    weights: Sequence[float] | None
    leaders: Sequence[int | None]  # for each case, where its group starts; empty with no groups
    share: bool
    problem: str | None = None  # why there is no value, or why some cases have none

    def figure(
        self, rows: Sequence[int], units: Sequence[Hashable] | None = None, effect: float = 1.0
    ) -> Figure:
        """Over the cases at `rows`. Those of one unit are not taken as unrelated."""
        values = take(self.values, rows)
        weights = take(self.weights, rows) if self.weights else None
        if units is not None:
            effect = design_effect(values, weights, take(units, rows))
        summary = moments(values, weights).discounted(effect)
        if not summary.cases:
            return Figure(None, None, summary)
        if (quantile := self.indicator.quantile) is None:
            mean, interval = summary.mean, summary.interval(self.share)
            least, span = self.indicator.low, self.indicator.span
            if interval and span and least <= mean <= least + span:
                # A mean cannot lie off its scale, though Student's interval can.
                interval = stats.Interval(
                    max(least, interval.low), min(least + span, interval.high)
                )
            return Figure(mean, interval, summary)
        # The interval of the share below the quantile, read back as values (Woodruff's method).
        around = stats.wilson(quantile * summary.n, summary.n)
        known = [value for value in values if value is not None]
        weights = weights and [w for w, v in zip(weights, values, strict=True) if v is not None]
        value, low, high = percentiles(known, weights, [quantile, *around])
        return Figure(value, stats.Interval(low, high) if summary.n >= 2 else None, summary)

    def rows_behind(self, rows: Sequence[int]) -> list[int]:
        """The cases that count towards a figure, group by group in the order of `rows`."""
        both = zip(rows, take(self.values, rows), strict=True)
        counted = [row for row, value in both if value is not None]
        if not self.leaders:
            return counted
        rank: dict[int | None, int] = {row: n for n, row in enumerate(counted)}
        members = {row: rank[leader] for row, leader in enumerate(self.leaders) if leader in rank}
        return sorted(members, key=members.__getitem__)


def take(column: Sequence[Any], rows: Sequence[int]) -> Sequence[Any]:
    if isinstance(rows, range):
        return column[rows.start : rows.stop]
    column = list(column) if isinstance(column, Packed) else column
    return [column[row] for row in rows]


def is_empty(column: Sequence[Any]) -> bool:
    # Most columns answer with their first value.
    return not column or (column[0] is None and column.count(None) == len(column))


def numbered(names: Sequence[Hashable], blank: str | None = "") -> Packed:
    """In place of each name, the position where it first comes. None stays, and "" is `blank`."""
    first: dict[Hashable, Any] = {None: None, "": blank}
    return Packed(map(first.setdefault, names, range(len(names))))


def weights_of(columns: Columns) -> Sequence[float] | None:
    """None where no case stands for more than itself."""
    weights = columns["weight"]
    return None if weights.count(1.0) == len(weights) else weights


def plain(value: Any) -> float | str | None:
    """One spelling for a value, since a CSV gives "True" and "4" where JSON gives true and 4."""
    if value is None:
        return None
    if isinstance(value, str):
        value = value.strip().casefold()
        if value in _WORDS:
            return _WORDS[value]
        value = value.replace(",", ".") if _DECIMAL_COMMA.fullmatch(value) else value
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return str(value)
    return number if math.isfinite(number) else None


def read(indicator: Indicator, columns: Columns) -> Readings:
    values, problem = _numbers(indicator, columns[indicator.measure])
    weights = weights_of(columns)
    leaders: Sequence[int | None] = ()
    if is_empty(values):
        problem = problem or f"no case has {indicator.measure}"
    elif indicator.per:
        leaders, missed = _leaders(indicator.per, columns, sampled=bool(weights))
        values = Packed(_combined(values, leaders, indicator.combine))
        # Groups were drawn whole and with equal chances.
        weights, problem = None, problem or missed
    low, high = _extremes(values)
    share = low == high == 1
    if max(high, -low) > _LARGEST:
        values = Packed(value if abs(value or 0) <= _LARGEST else None for value in values)
        problem = f"values beyond {_LARGEST:g} are left out"
    if indicator.unit == "share" and (low < 0 or high > 1):
        problem = f"the target is a percentage, but {indicator.measure} has values outside 0 to 1"
        values = [None] * len(values)
    return Readings(indicator, values, weights, leaders, share, problem)


def _extremes(values: Sequence[Any]) -> tuple[float, float]:
    """Of those that are not 0, and 1 where there is none."""
    rest, ends = filter(None, values), []
    while some := set(islice(rest, 1_000)):
        ends += [min(some), max(some)]
    return min(ends, default=1), max(ends, default=1)


def _numbers(indicator: Indicator, column: Sequence[Any]) -> tuple[Sequence[Any], str | None]:
    if not (indicator.measure.startswith("meta.") or indicator.equals or indicator.missing):
        zero = indicator.missing is not None
        return Packed(value or 0.0 for value in column) if zero else column, None
    default, wanted = plain(indicator.missing), set(map(plain, indicator.equals))
    words: set[str] = set()

    @lru_cache(maxsize=1 << 12)
    def number(value: Any) -> float | None:
        known = plain(value)
        known = default if known is None else known
        if wanted and known is not None:
            return float(known in wanted)
        if isinstance(known, str):
            words.add(str(value)[:30])
            return None
        return known

    numbers, problem = Packed(map(number, column)), None
    if words:
        problem = (
            f"{indicator.measure} holds text, such as {min(words)!r}, which is "
            "left out; `equals` names the values that count"
        )
    return numbers, problem


def _leaders(per: str, columns: Columns, sampled: bool) -> tuple[Packed, str | None]:
    """For each case, the position of the first of its group. None where it is left out."""
    field, leaders = per.removeprefix("meta."), numbered(columns[per], blank=None)
    if (strays := leaders.count(None)) == len(leaders):
        return leaders, f"no case has {per}"
    if sampled:
        drawn = zip(leaders, columns[f"meta.{SAMPLED_BY}"], strict=True)
        leaders = Packed(leader if by == field else None for leader, by in drawn)
        if leaders.count(None) == len(leaders):
            return leaders, f"this sample was not drawn by {field}; import the log again"
    return leaders, f"{strays:,} cases with no {per} are left out" if strays else None


def _combined(values: Sequence[Any], leaders: Sequence[int | None], how: Combine) -> list[Any]:
    if how in ("all", "any"):
        values = Packed(value and 1.0 for value in values)
    fold = _FOLD[how]
    combined: list[Any] = [None] * len(values)
    for leader, value in zip(leaders, values, strict=True):
        if leader is not None and value is not None:
            so_far = combined[leader]
            combined[leader] = value if so_far is None else fold(so_far, value)
    if how == "mean":
        sizes = _combined([None if value is None else 1 for value in values], leaders, "sum")
        return [size and total / size for total, size in zip(combined, sizes, strict=True)]
    return combined
