"""A trend in words, charts and JSON, the same for the app and the command."""

from collections.abc import Iterator
from typing import Any

from evaltui.measure.estimate import Estimate
from evaltui.measure.trend.trend import Alarm, Incident, Series, Trend
from evaltui.render.amounts import count
from evaltui.render.chart import Chart


def heading(trend: Trend) -> str:
    parts = [trend.title, count(sum(len(period.cases) for period in trend.periods), "case")]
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
        values=[each.value for each in series.estimates],
        labels=[period.label for period in trend.periods],
        show=series.indicator.show,
        share=series.indicator.unit == "share",
        drifted={n for shift in series.shifts for n in trend.between(shift.start, shift.end)},
        raised={shift.raised for shift in series.shifts},
        marks={period: ", ".join(names) for period, names in marks.items()},
        links=trend.links,
        goal=series.kpi.bar.value if series.kpi else None,
        target=series.kpi.target if series.kpi else "",
    )


def when(trend: Trend, alarm: Alarm) -> str:
    first, last = (trend.periods[n].label for n in (alarm.shift.start, alarm.shift.end))
    if trend.holds(alarm):
        return f"since {first}"
    return first if first == last else f"{first} to {last}"


def what(alarm: Alarm) -> str:
    indicator, shift = alarm.series.indicator, alarm.shift
    change = f"{indicator.show(shift.before)} → {indicator.show(shift.after)}"
    if alarm.series.is_topic:
        return f"Questions on {indicator.name.partition(':')[2]} rose {change}"
    return f"{indicator.title} {'rose' if shift.after > shift.before else 'fell'} {change}"


def holding(trend: Trend) -> list[str]:
    """A sentence for each incident that is not over, the latest first."""
    sentences = []
    for incident in trend.incidents:
        if alarm := next(filter(trend.holds, [incident.lead, *incident.others]), None):
            sentences.append(f"{what(alarm)} {when(trend, alarm)}")
    return sentences


def circumstances(trend: Trend, incident: Incident, brief: bool = False) -> str:
    """What changed at that time, and what else moved."""
    causes = [] if incident.lead.series.is_topic else trend.causes(incident.lead)
    others = ", ".join(alarm.series.indicator.title for alarm in incident.others)
    changed = "; ".join(change.brief if brief else str(change) for change in causes)
    parts = [changed and f"With {changed}", others and f"Also: {others}"]
    return ". ".join(filter(None, parts))


def no_drift(trend: Trend) -> str:
    filled = sum(bool(period.cases) for period in trend.periods)
    if trend.step != "run" and filled < 4:
        return f"Too early to tell: drift is judged from the fourth {trend.step} on."
    if trend.step == "run" and not trend.links:
        return "Nothing to compare yet: no two runs share their questions."
    return "No drift beyond noise."


def as_json(trend: Trend) -> Iterator[dict[str, Any]]:
    """One object for each period. An alarm stands in the period that raised it."""
    alarms = trend.alarms
    for n, period in enumerate(trend.periods):
        estimates = {series.indicator.name: series.estimates[n] for series in trend.series}
        value = {name: each.value for name, each in estimates.items()}
        passes = estimates.get("pass_rate", Estimate())
        yield {
            "name": period.name,
            "cases": len(period.cases),
            "checked": passes.cases,
            "pass_rate": passes.value,
            "pass_rate_interval": passes.interval,
            **{name: value.get(name) for name in ("findings", "thumbs_up", "cost", "latency_ms")},
            "errors": value.get("errors", 0.0 if period.cases else None),
            "scores": _under("scores.", value),
            "kpis": _under("kpis.", value),
            "topics": _under("topic:", value),
            "changes": [
                {"kind": change.kind, "before": change.before, "after": change.after}
                for change in trend.changes
                if change.period == n
            ],
            "alarms": [alarm_json(trend, alarm) for alarm in alarms if alarm.shift.raised == n],
        }


def alarm_json(trend: Trend, alarm: Alarm) -> dict[str, Any]:
    return {
        "measure": alarm.series.indicator.name,
        "from": trend.periods[alarm.shift.start].name,
        "to": trend.periods[alarm.shift.end].name,
        "ongoing": trend.holds(alarm),
        "before": alarm.shift.before,
        "after": alarm.shift.after,
        "message": what(alarm),
    }


def _under(prefix: str, values: dict[str, float | None]) -> dict[str, float | None]:
    return {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix)}
