"""A trend in words, charts and JSON, the same for the app and the command."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.cells import cell_len, set_cell_size

from evaltui.measure.trend.trend import Alarm, Series, Trend
from evaltui.measure.units import show
from evaltui.render.amounts import between
from evaltui.render.chart import Chart, sparkline
from evaltui.render.layout import Line, cut


def heading(trend: Trend) -> str:
    parts = [trend.title, f"{len(trend.keys):,} cases"]
    if trend.step != "run":
        first, last = trend.periods[0], trend.periods[-1]
        span = first.label if first is last else f"{first.label} to {last.label}"
        parts.append(f"{span} by {trend.step} ({trend.zone})")
    return " · ".join(parts)


def title(series: Series, mark: str = " (lower is better)") -> str:
    indicator = series.indicator
    doubtful = indicator.measure.startswith("scores.") and not indicator.higher_is_better
    return indicator.title + mark * doubtful


def chart_of(trend: Trend, series: Series) -> Chart:
    marks: dict[int, list[str]] = {}
    for change in trend.changes:
        marks.setdefault(change.period, []).append(change.brief)
    return Chart(
        [figure.value for figure in series.figures],
        [period.label for period in trend.periods],
        partial(show, series.indicator),
        series.indicator.unit == "share",
        {n for shift in series.shifts for n in trend.between(shift.start, shift.end)},
        {shift.raised for shift in series.shifts},
        {period: ", ".join(names) for period, names in marks.items()},
        trend.links,
        series.goal,
        series.target,
    )


def point(trend: Trend, series: Series, n: int, changes: bool = True) -> Line:
    """One period's figure, with its interval and what changed then."""
    figure, spell = series.figures[n], partial(show, series.indicator)
    line = [(cut(trend.periods[n].label, 40), "bold"), ("  ", "")]
    if figure.value is None:
        line.append(("no value" if trend.periods[n].rows else "no cases", "dim"))
    else:
        ends = figure.interval
        around = f" ({between(ends, spell)})" if ends else ""
        per = series.indicator.per
        counted = f"by {cut(per.removeprefix('meta.'), 20)}" if per else ""
        line += [
            (spell(figure.value), "bold"),
            (f"{around} of {figure.cases:,} {counted}".rstrip(), "dim"),
        ]
    changed = "; ".join(str(change) for change in trend.changes if change.period == n)
    return [*line, ("  " + cut(changed, 200), "warn")] if changes and changed else line


def measure_rows(trend: Trend, width: int, cursor: int | None = None) -> list[Line]:
    """For each series: its name, its sparkline, and its value at the cursor or the end."""
    names = min(max(cell_len(title(s, " ↓")) for s in trend.series), max(16, width * 2 // 5))
    lines = []
    for series in trend.series:
        spark = sparkline(chart_of(trend, series), max(4, width - names - 14), cursor)
        latest = (f.value for f in reversed(series.figures) if f.value is not None)
        value = next(latest, None) if cursor is None else series.figures[cursor].value
        lines.append(
            [
                ("▲ " if series.shifts else "  ", "bold bad"),
                (set_cell_size(cut(title(series, " ↓"), names), names + 2), ""),
                *spark,
                (show(series.indicator, value).rjust(10), ""),
            ]
        )
    return lines


def when(trend: Trend, alarm: Alarm) -> str:
    first, last = (trend.periods[n].label for n in (alarm.shift.start, alarm.shift.end))
    if trend.holds(alarm):
        return f"since {first}"
    return first if first == last else f"{first} to {last}"


def what(alarm: Alarm) -> str:
    indicator, shift = alarm.series.indicator, alarm.shift
    change = f"{show(indicator, shift.before)} → {show(indicator, shift.after)}"
    if alarm.series.topic:
        return f"Questions on {indicator.name.partition(':')[2]} rose {change}"
    return f"{indicator.title} {'rose' if shift.after > shift.before else 'fell'} {change}"


def circumstances(trend: Trend, incident: Sequence[Alarm], brief: bool = False) -> str:
    """What changed at that time, and what else moved."""
    causes = [] if incident[0].series.topic else trend.causes(incident[0])
    others = ", ".join(alarm.series.indicator.title for alarm in incident[1:])
    changed = "; ".join(change.brief if brief else str(change) for change in causes)
    parts = [changed and f"With {changed}", others and f"Also: {others}"]
    return ". ".join(filter(None, parts))


def no_drift(trend: Trend) -> str:
    filled = sum(bool(period.rows) for period in trend.periods)
    if trend.step != "run" and filled < 4:
        return f"Too early to tell: drift is judged from the fourth {trend.step} on."
    if trend.step == "run" and not trend.links:
        return "Nothing to compare yet: no two runs share their questions."
    return "No drift beyond noise."


def as_json(trend: Trend) -> Iterator[dict[str, Any]]:
    """One object for each period. An alarm stands in the period that raised it."""
    usual = {series.indicator.name: series for series in trend.series}
    for n, period in enumerate(trend.periods):
        value = {name: series.figures[n].value for name, series in usual.items()}
        passes = usual["pass_rate"].figures[n] if "pass_rate" in usual else None
        yield {
            "name": period.name,
            "cases": len(period.rows),
            "checked": passes.cases if passes else 0,
            "pass_rate": value.get("pass_rate"),
            "pass_rate_interval": list(passes.interval) if passes and passes.interval else None,
            **{name: value.get(name) for name in ("findings", "thumbs_up", "cost", "latency_ms")},
            "errors": value.get("errors", 0.0 if period.rows else None),
            "scores": _under("scores.", value),
            "kpis": _under("kpis.", value),
            "topics": _under("topic:", value),
            "changes": [
                {"kind": change.kind, "before": change.before, "after": change.after}
                for change in trend.changes
                if change.period == n
            ],
            "alarms": [
                {
                    "measure": series.indicator.name,
                    "from": trend.periods[shift.start].name,
                    "to": trend.periods[shift.end].name,
                    "ongoing": trend.holds(Alarm(series, shift)),
                    "before": shift.before,
                    "after": shift.after,
                    "message": what(Alarm(series, shift)),
                }
                for series in trend.series
                for shift in series.shifts
                if shift.raised == n
            ],
        }


def _under(prefix: str, values: dict[str, float | None]) -> dict[str, float | None]:
    return {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}
