"""Whether a run keeps to its KPIs."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from evaltui.measure import kpi_settings, readings
from evaltui.measure.estimate import Estimate
from evaltui.measure.kpi_settings import Kpi
from evaltui.measure.readings import Readings
from evaltui.measure.table import Results
from evaltui.measure.trend.timeline import Dates, Timeline
from evaltui.render.amounts import between, count
from evaltui.render.document import Cell, Section, Tone
from evaltui.stored import Run
from evaltui.workspace import Workspace

Status = Literal["met", "missed", "unmeasured"]
_TONES: dict[Status, Tone] = {"met": "good", "missed": "bad", "unmeasured": "warn"}
_NAMES_DATES = re.compile(r"(?<![^\s(-])(after|before):\S", re.IGNORECASE)


class KpiResult(NamedTuple):
    kpi: Kpi
    readings: Readings
    cases: Results
    estimate: Estimate
    dates: Dates | None = None  # that it covers, in a log
    undated: int = 0  # cases of that log with no time
    ungraded: int = 0  # cases whose grading failed, if there are enough to break it

    @property
    def covers(self) -> str:
        if self.dates and self.undated:
            return f"{self.dates} and {count(self.undated, 'undated case')}"
        return str(self.dates or "")

    @property
    def status(self) -> Status:
        if self.estimate.value is None:
            return "unmeasured"
        if not self.kpi.bar.holds(self.estimate.value):
            return "missed"
        return "unmeasured" if self.ungraded else "met"

    @property
    def blocks(self) -> bool:
        """Whether it fails the gate. What could not be measured has not been met."""
        return self.kpi.gate and self.status != "met"

    @property
    def clear(self) -> bool:
        """Whether its whole interval lies on one side of the target."""
        ends = self.estimate.interval
        return ends is not None and self.kpi.bar.holds(ends.low) == self.kpi.bar.holds(ends.high)

    @property
    def shown(self) -> str:
        """Its value, with more digits where rounding would make it look like the target."""
        indicator, value = self.kpi.indicator, self.estimate.value
        text = indicator.show(value)
        if value is None or self.status == "met" or text != indicator.show(self.kpi.bar.value):
            return text
        return f"{value:.4%}" if indicator.unit == "share" else f"{value:.8g}"

    @property
    def problem(self) -> str | None:
        if self.status == "unmeasured" and self.ungraded:
            return f"{count(self.ungraded, 'case')} could not be checked, and could break it"
        if self.status == "unmeasured" and not self.readings.problem:
            return f"no case of these dates has {self.kpi.indicator.measure}"
        return self.readings.problem

    def status_cell(self) -> Cell:
        within_noise = self.status != "unmeasured" and not self.clear
        return Cell(self.status + "*" * within_noise, _TONES[self.status])

    def __str__(self) -> str:
        found = self.problem if self.status == "unmeasured" else self.shown
        dates = f", {self.covers}" if self.dates else ""
        owner = f", owner {self.kpi.owner}" if self.kpi.owner else ""
        title = self.kpi.indicator.title
        return f"{title} {self.status}: {found}{dates} (target {self.kpi.target}{owner})"

    def keys(self) -> list[int]:
        return self.readings.behind(self.cases).keys()

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.kpi.indicator.name,
            "title": self.kpi.indicator.title,
            "status": self.status,
            "value": self.estimate.value,
            "interval": self.estimate.interval,
            "n": self.estimate.cases,
            "dates": self.dates and self.dates.as_json(),
            "target": self.kpi.bar.condition,
            "clear": self.clear,
            "owner": self.kpi.owner or None,
            "gate": self.kpi.gate,
            "problem": self.problem,
        }


def evaluate(ws: Workspace, run: Run, cases: Results, query: str = "") -> list[KpiResult]:
    """Each KPI of a run, on the `cases` of it that the filter `query` found.

    A filter that names dates takes the place of the KPIs' windows.
    """
    kpis = kpi_settings.applying(ws.config, [run])
    if not kpis:
        return []
    cases.table.fetch("time", *(column for kpi in kpis for column in kpi.indicator.columns))
    timeline = Timeline(ws, cases)
    if _NAMES_DATES.search(query):
        kpis = [kpi._replace(window=None) for kpi in kpis]
    return [_evaluated(kpi, run, timeline) for kpi in kpis]


def _evaluated(kpi: Kpi, run: Run, timeline: Timeline) -> KpiResult:
    indicator, covered = kpi.indicator, timeline.dated + timeline.undated
    kind, _, field = indicator.measure.partition(".")
    scale = run.scales.get(field)
    if kind == "scores" and scale and indicator.is_plain_mean:
        indicator = replace(indicator, scale=(scale.low, scale.high))
    found = readings.read(indicator, covered)
    if kind == "meta" and scale and found.problem:
        found = found._replace(problem=f'{field} is a score here: write "scores.{field}"')

    if kpi.window and timeline.is_mostly_dated:
        latest, _ = timeline.latest(kpi.window)
        # A case with no time may well be a recent one, so it is not left out.
        covered = latest + timeline.undated
    dated = timeline.is_log or len(covered) < len(timeline.dated) + len(timeline.undated)
    dates = timeline.dates(covered) if dated else None
    undated, ungraded = len(timeline.undated), _could_break(kpi, found, covered)
    return KpiResult(kpi, found, covered, found.estimate(covered), dates, undated, ungraded)


def _could_break(kpi: Kpi, found: Readings, cases: Results) -> int:
    """How many cases were left without a grade, if at their worst they would miss the target."""
    table, indicator = cases.table, found.indicator
    ends = (0.0, 1.0) if indicator.measure == "pass_rate" else indicator.scale
    if ends is None or indicator.missing is not None:
        return 0
    ungraded = cases.mask() & table.coded("missing").having(bool)
    ungraded &= np.isnan(table.number(indicator.measure))
    for end in ends if ungraded.any() else ():
        value = found._replace(values=np.where(ungraded, end, found.values)).estimate(cases).value
        if value is not None and not kpi.bar.holds(value):
            return int(ungraded.sum())
    return 0


def section(results: Sequence[KpiResult]) -> Section | None:
    if not results:
        return None
    table = Section("KPIs", ["", "", "value", "target", "owner", "range", "of"])
    covering: dict[str, list[str]] = {}
    for result in results:
        indicator, estimate = result.kpi.indicator, result.estimate
        value = Cell(result.shown, cases=result.keys if estimate.cases else None)
        table.rows.append(
            [
                Cell(indicator.title),
                result.status_cell(),
                value,
                Cell(result.kpi.target),
                Cell(result.kpi.owner or "–", "dim"),
                value.aside(between(estimate.interval, indicator.show)),
                value.aside(f"{estimate.cases:,}"),
            ]
        )
        if result.dates:
            covering.setdefault(result.covers, []).append(indicator.title)
        if result.problem:
            table.notes.append(f"{indicator.title}: {result.problem}.")
    for dates, titles in covering.items():
        if len(titles) == len(results):
            table.title = f"KPIs, {dates}"
        else:
            table.notes.append(f"{'; '.join(titles)}: {dates}.")
    table.notes += noise_note(table)
    return table


def noise_note(table: Section) -> list[str]:
    starred = any(cell.text in ("met*", "missed*") for row in table.rows for cell in row)
    return ["* Within noise: its 95% interval takes in the target."] if starred else []
