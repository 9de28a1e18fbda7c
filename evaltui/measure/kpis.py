"""The `[kpis]` of evaltui.toml: what the team promised, and whether a run keeps to it."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from evaltui.checks.bars import Bar, parse_bar
from evaltui.config import FILE_NAME, Config, Section
from evaltui.errors import EvaltuiError
from evaltui.measure import indicators
from evaltui.measure.indicators import UNITS, Combine, Figure, Indicator, Readings, Unit
from evaltui.measure.units import show
from evaltui.render import document
from evaltui.render.document import Cell, Tone
from evaltui.store import columns
from evaltui.stored import Run
from evaltui.workspace import Workspace

Status = Literal["met", "missed", "unmeasured"]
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
TONES: dict[Status, Tone] = {"met": "good", "missed": "bad", "unmeasured": "warn"}


class _KpiSection(Section):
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


class Kpi(NamedTuple):
    indicator: Indicator
    bar: Bar
    owner: str
    runs: list[str]  # patterns for the names of the runs that it applies to
    gate: bool  # a launch criterion, and not only something to watch

    @property
    def target(self) -> str:
        sign = {">=": "≥", "<=": "≤"}.get(self.bar.sign, self.bar.sign)
        return f"{sign} {show(self.indicator, self.bar.value)}"

    def applies_to(self, run: Run) -> bool:
        names = run.name, run.stem, run.stem.partition("/")[0]
        return any(fnmatchcase(name, pattern) for name in names for pattern in self.runs)


class KpiResult(NamedTuple):
    kpi: Kpi
    readings: Readings
    figure: Figure
    keys: Sequence[int]  # of the whole run

    @property
    def status(self) -> Status:
        if self.figure.value is None:
            return "unmeasured"
        return "met" if self.kpi.bar.holds(self.figure.value) else "missed"

    @property
    def blocks(self) -> bool:
        """Whether it fails the gate. What could not be measured has not been met."""
        return self.kpi.gate and self.status != "met"

    @property
    def clear(self) -> bool:
        """Whether its whole interval lies on one side of the target."""
        ends = self.figure.interval
        return ends is not None and self.kpi.bar.holds(ends.low) == self.kpi.bar.holds(ends.high)

    @property
    def shown(self) -> str:
        """Its value, with more digits where rounding would make it look like the target."""
        indicator, value = self.kpi.indicator, self.figure.value
        text = show(indicator, value)
        if value is None or self.status == "met" or text != show(indicator, self.kpi.bar.value):
            return text
        return f"{value:.4%}" if indicator.unit == "share" else f"{value:.8g}"

    def __str__(self) -> str:
        found = self.readings.problem if self.status == "unmeasured" else self.shown
        owner = f", owner {self.kpi.owner}" if self.kpi.owner else ""
        return (
            f"{self.kpi.indicator.title} {self.status}: {found} (target {self.kpi.target}{owner})"
        )

    def cases(self) -> list[int]:
        return [self.keys[row] for row in self.readings.rows_behind(range(len(self.keys)))]

    def as_json(self) -> dict[str, Any]:
        interval = self.figure.interval
        return {
            "name": self.kpi.indicator.name,
            "title": self.kpi.indicator.title,
            "status": self.status,
            "value": self.figure.value,
            "interval": interval and list(interval),
            "n": self.figure.cases,
            "target": self.kpi.bar.condition,
            "clear": self.clear,
            "owner": self.kpi.owner or None,
            "gate": self.kpi.gate,
            "problem": self.readings.problem,
        }


def configured(config: Config) -> list[Kpi]:
    tables = config.section("kpis", dict[str, dict[str, Any]])
    # One at a time, so that a message names its table.
    alone = {f"kpis.{name}": table for name, table in tables.items()}
    return [_kpi(name, Config(alone).section(f"kpis.{name}", _KpiSection)) for name in tables]


def applying(config: Config, runs: Sequence[Run]) -> list[Kpi]:
    return [kpi for kpi in configured(config) if any(map(kpi.applies_to, runs))]


def group_column(kpis: Iterable[Kpi]) -> str | None:
    """What ties cases together, such as a conversation's id, as far as the KPIs tell."""
    return next((kpi.indicator.per for kpi in kpis if kpi.indicator.per), None)


def evaluate(ws: Workspace, run: Run, people: bool = False) -> list[KpiResult]:
    """Each KPI that applies to a checked run. With `people`, their verdicts override."""
    kpis = applying(ws.config, [run])
    if not kpis:
        return []
    needs = {name for kpi in kpis for name in kpi.indicator.needs}
    found = columns.load(ws.db, [run], {*needs, "repeats"}, people)
    units = found[group_column(kpis) or "repeats"]
    results = []
    for kpi in kpis:
        readings = indicators.read(kpi.indicator, found)
        if (name := kpi.indicator.measure.removeprefix("meta.")) in run.scales and readings.problem:
            readings = readings._replace(problem=f'{name} is a score here: write "scores.{name}"')
        figure = readings.figure(range(len(units)), units if any(units) else None)
        results.append(KpiResult(kpi, readings, figure, found["key"]))
    return results


def section(results: Sequence[KpiResult]) -> document.Section | None:
    if not results:
        return None
    table = document.Section("KPIs", ["", "", "value", "target", "of", "owner"])
    for result in results:
        indicator, status = result.kpi.indicator, result.status
        unsure = status != "unmeasured" and not result.clear
        value = Cell(result.shown, cases=result.cases if result.figure.cases else None)
        table.rows.append(
            [
                Cell(indicator.title),
                Cell(f"{status}{'*' if unsure else ''}", TONES[status]),
                value,
                Cell(result.kpi.target),
                value.aside(f"{result.figure.cases:,}"),
                Cell(result.kpi.owner or "–", "dim"),
            ]
        )
        if result.readings.problem:
            table.notes.append(f"{indicator.title}: {result.readings.problem}.")
    if any(row[1].text.endswith("*") for row in table.rows):
        table.notes.append("* Within noise: its 95% interval takes in the target.")
    return table


def meta_column(field: str) -> str:
    return "meta." + field.strip().removeprefix("meta.")


def _kpi(name: str, table: _KpiSection) -> Kpi:
    try:
        measure = _measure(table.measure.strip())
        equals = table.equals if isinstance(table.equals, list) else [table.equals]
        bar, unit = _target(table.target, "share" if equals else UNITS.get(measure))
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
    except ValueError as error:
        raise EvaltuiError(f"{FILE_NAME}, [kpis.{name}]: {error}") from None
    runs = [table.runs] if isinstance(table.runs, str) else table.runs
    return Kpi(indicator, bar, table.owner, runs, table.gate)


def _measure(text: str) -> str:
    text = {"latency": "latency_ms"}.get(text, text)
    if text in UNITS or re.fullmatch(r"(scores|meta)\..+", text):
        return text
    raise ValueError(
        f'there is no measure "{text}". Use "scores.{text}", "meta.{text}" or one of: '
        f"{', '.join(UNITS)}."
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
