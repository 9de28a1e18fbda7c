"""The `[kpis]` of evaltui.toml: what the team promised."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from evaltui.checks.bars import Bar, parse_bar
from evaltui.config import FILE_NAME, Config, ConfigSection
from evaltui.errors import EvaltuiError
from evaltui.measure.indicators import BUILT_IN, Combine, Indicator, Unit, meta_column
from evaltui.measure.trend.settings import TimeWindow, parse_window, usual_window
from evaltui.stored import Run

_Value = bool | float | str
_TARGET = re.compile(r"\s*([<>=≥≤]+)\s*(\$?)\s*(.*?)\s*(ms|s|min)?\s*")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
_MILLISECONDS = {"ms": 1, "s": 1000, "min": 60_000}
_USUAL_COMBINE: dict[str, Combine] = {
    "cost": "sum",
    "pass_rate": "all",
    "thumbs_up": "all",
    "errors": "any",
    "findings": "any",
}


class _KpiSection(ConfigSection):
    measure: str
    target: str
    title: str = ""
    owner: str = ""
    stat: str = "mean"
    equals: _Value | list[_Value] = []
    missing: _Value | None = None
    per: str | None = None
    combine: Combine | None = None
    runs: str | list[str] = "*"
    gate: bool = True
    window: str | None = None


class Kpi(NamedTuple):
    indicator: Indicator
    bar: Bar
    owner: str
    runs: list[str]  # patterns for the names of the runs that it applies to
    gate: bool  # a launch criterion, and not only something to watch
    window: TimeWindow | None  # the end of a log that it holds over; None is all of it

    @property
    def target(self) -> str:
        sign = {">=": "≥", "<=": "≤"}.get(self.bar.sign, self.bar.sign)
        return f"{sign} {self.indicator.show(self.bar.value)}"

    def applies_to(self, run: Run) -> bool:
        names = run.name, run.stem, run.stem.partition("/")[0]
        return any(fnmatchcase(name, pattern) for name in names for pattern in self.runs)


def configured(config: Config) -> list[Kpi]:
    kpis = []
    for name, table in config.section("kpis", dict[str, dict[str, Any]]).items():
        section = f"kpis.{name}"  # read by itself, so that a message names it
        written = Config({section: table}).section(section, _KpiSection)
        window = parse_window(written.window, section) if written.window else usual_window(config)
        try:
            indicator, bar = _indicator_and_bar(name, written)
        except ValueError as error:
            raise EvaltuiError(f"{FILE_NAME}, [{section}]: {error}") from None
        runs = [written.runs] if isinstance(written.runs, str) else written.runs
        kpis.append(Kpi(indicator, bar, written.owner, runs, written.gate, window))
    return kpis


def applying(config: Config, runs: Sequence[Run]) -> list[Kpi]:
    return [kpi for kpi in configured(config) if any(map(kpi.applies_to, runs))]


def group_column(config: Config) -> str | None:
    """What ties cases together, such as a conversation's id, as far as the KPIs tell."""
    return next((kpi.indicator.per for kpi in configured(config) if kpi.indicator.per), None)


def _indicator_and_bar(name: str, table: _KpiSection) -> tuple[Indicator, Bar]:
    measure = _measure(table.measure.strip())
    equals = table.equals if isinstance(table.equals, list) else [table.equals]
    known_unit = BUILT_IN[measure].unit if measure in BUILT_IN else None
    bar, unit = _target(table.target, "share" if equals else known_unit)
    if table.per and not table.combine and (equals or measure.startswith("meta.")):
        raise ValueError(
            f"say how the cases of one {table.per} make one value, with combine = "
            '"all", "any", "last", "first", "sum", "mean", "min" or "max".'
        )
    if table.combine and not table.per:
        raise ValueError("`combine` needs `per`, the field whose cases count as one.")
    indicator = Indicator(
        name,
        table.title or name,
        measure,
        higher_is_better=">" in bar.sign,
        unit=unit,
        quantile=_quantile(table.stat),
        equals=tuple(equals),
        missing=table.missing,
        per=table.per and meta_column(table.per),
        combine=table.combine or _USUAL_COMBINE.get(measure, "mean"),
    )
    return indicator, bar


def _measure(text: str) -> str:
    text = {"latency": "latency_ms"}.get(text, text)
    if text in BUILT_IN or re.fullmatch(r"(scores|meta)\..+", text):
        return text
    raise ValueError(
        f'there is no measure "{text}". Use "scores.{text}", "meta.{text}" or one of: '
        f"{', '.join(BUILT_IN)}."
    )


def _quantile(stat: str) -> float | None:
    if stat in ("mean", "median"):
        return 0.5 if stat == "median" else None
    if re.fullmatch(r"p[1-9]\d?(\.\d+)?", stat):
        return float(stat[1:]) / 100
    raise ValueError('`stat` is "mean", "median" or a percentile such as "p95".')


def _target(text: str, unit: Unit | None) -> tuple[Bar, Unit]:
    advice = f'"{text}" is no target. Write it like ">= 90%", "<= 3s", "<= $0.01" or ">= 4.2".'
    match = _TARGET.fullmatch(text)
    if not match or set(match[1]) == {"="}:
        raise ValueError(advice)
    sign, money, number, time = match.groups()
    try:
        decimal_comma = number.startswith("0,")
        bar = parse_bar("target" + sign + (number if decimal_comma else _THOUSANDS.sub("", number)))
    except EvaltuiError:
        raise ValueError(advice) from None
    written: Unit | None = "share" if "%" in number else "money" if money else None
    if time and unit != "ms":
        raise ValueError("only latency_ms has a known unit of time. Write a plain number.")
    if written and unit and written != unit:
        raise ValueError(f'the target "{text}" is in another unit than its measure.')
    unit = unit or written or "number"
    if unit == "share" and not 0 <= bar.value <= 1:
        raise ValueError(f'a share lies between 0 and 100%. Did you mean "{sign} {number}%"?')
    return Bar(bar.name, bar.sign, bar.value * _MILLISECONDS.get(time, 1)), unit
