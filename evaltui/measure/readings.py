"""An indicator's value for each case of a table."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from evaltui.measure import estimate
from evaltui.measure.estimate import ALONE, Estimate, Floats, Ints
from evaltui.measure.indicators import SAMPLED_BY, Combine, Indicator
from evaltui.measure.table import Results, Table

_LARGEST = 1e100  # anything larger is a stand-in for infinity, and its square would overflow
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "": None, "null": None, "n/a": None}
_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")


class Readings(NamedTuple):
    """Where a group of cases counts as one, its value stands at its first case, its leader."""

    indicator: Indicator
    values: Floats
    leaders: Ints | None = None  # for each case, its leader's position; ALONE if it has none
    problem: str | None = None  # why there is no value, or why some cases have none

    def estimate(self, cases: Results) -> Estimate:
        quantile = self.indicator.quantile
        if self.leaders is None:
            if quantile:
                return cases.quantile(self.values, quantile)
            return cases.mean(self.values, self.indicator.scale)
        # A sample draws whole groups with equal chances, so its weights do not apply to them.
        values, clusters = self.values[cases.at], cases.table.clusters
        clusters = None if clusters is None else clusters[cases.at]
        if quantile:
            return estimate.quantile(values, quantile, clusters=clusters)
        return estimate.mean(values, clusters=clusters)

    def behind(self, cases: Results) -> Results:
        """The cases that count towards their figure, group by group in their order."""
        counted = cases.having(self.values)
        if self.leaders is None:
            return counted
        members = cases.table.where(np.isin(self.leaders, counted.at))
        rank = np.zeros(len(cases.table), int)
        rank[counted.at] = np.arange(len(counted))
        return members[np.argsort(rank[self.leaders[members.at]], kind="stable")]


def read(indicator: Indicator, cases: Results, runs_apart: bool = False) -> Readings:
    """The table's other cases get no value. The order of `cases` says which of a group is first.

    With `runs_apart`, conversation 1 of one run is not conversation 1 of the next.
    """
    values, problem = _numbers(indicator, cases.table)
    if len(cases) < len(cases.table):
        values = np.where(cases.mask(), values, np.nan)
    if (np.abs(values) > _LARGEST).any():
        values = np.where(np.abs(values) > _LARGEST, np.nan, values)
        problem = f"values beyond {_LARGEST:g} are left out"
    leaders = None
    if np.isnan(values).all():
        problem = problem or f"no case has {indicator.measure}"
    elif indicator.per:
        leaders, left_out = _leaders(indicator.per, cases, runs_apart)
        values = _combined(values, cases.having(values).where(leaders != ALONE), leaders, indicator)
        problem = problem or left_out
    if indicator.unit == "share" and ((values < 0) | (values > 1)).any():
        problem = f"the target is a percentage, but {indicator.measure} has values outside 0 to 1"
        values = np.full(len(values), np.nan)
    return Readings(indicator, values, leaders, problem)


def _numbers(indicator: Indicator, table: Table) -> tuple[Floats, str | None]:
    default, wanted = _plain(indicator.missing), set(map(_plain, indicator.equals))
    words: list[str] = []

    def number(value: Any) -> float | None:
        known = _plain(value)
        known = default if known is None else known
        if wanted and known is not None:
            return float(known in wanted)
        if isinstance(known, str):
            words.append(str(value)[:30])
            return None
        return known

    if indicator.measure.startswith("meta."):
        values = table.coded(indicator.measure).numbers(number)
    elif wanted or default is not None:
        distinct, places = np.unique(table.number(indicator.measure), return_inverse=True)
        values = np.array([number(value) for value in distinct], float)[places]
    else:
        values = table.number(indicator.measure)
    if not words:
        return values, None
    return values, (
        f"{indicator.measure} holds text, such as {min(words)!r}, which is "
        "left out; `equals` names the values that count"
    )


def _plain(value: Any) -> float | str | None:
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


def _leaders(per: str, cases: Results, runs_apart: bool) -> tuple[Ints, str | None]:
    table, field = cases.table, per.removeprefix("meta.")
    groups = table.coded(per).groups().astype(np.int64)
    members = cases.where(groups != ALONE)
    strays = len(cases) - len(members)
    problem = f"{strays:,} cases with no {per} are left out" if strays else None
    if not members:
        problem = f"no case has {per}"
    elif table.weights is not None:
        members = members.where(table.coded(f"meta.{SAMPLED_BY}").having(lambda by: by == field))
        if not members:
            problem = f"this sample was not drawn by {field}; import the log again"
    if runs_apart:
        groups += table.coded("run").codes.astype(np.int64) * (len(table) + 1)
    _, firsts, group = np.unique(groups[members.at], return_index=True, return_inverse=True)
    leaders = np.full(len(table), ALONE, np.int32)
    leaders[members.at] = members.at[firsts][group]
    return leaders, problem


def _combined(values: Floats, members: Results, leaders: Ints, indicator: Indicator) -> Floats:
    """One value for each group, at its leader."""
    combined = np.full(len(values), np.nan)
    if members:
        in_groups = members.at[np.argsort(leaders[members.at], kind="stable")]
        found, starts = np.unique(leaders[in_groups], return_index=True)
        combined[found] = _reduced(values[in_groups], starts, indicator.combine)
    return combined


def _reduced(values: Floats, starts: Ints, how: Combine) -> Any:
    """Of each stretch of `values` that begins at one of `starts`."""
    stops = np.append(starts[1:], len(values))
    if how == "first":
        return values[starts]
    if how == "last":
        return values[stops - 1]
    if how == "mean":
        return np.add.reduceat(values, starts) / (stops - starts)
    folds: dict[str, np.ufunc] = {
        "sum": np.add,
        "min": np.minimum,
        "max": np.maximum,
        "all": np.logical_and,
        "any": np.logical_or,
    }
    return folds[how].reduceat(values, starts)
