"""A trend as a page."""

from collections.abc import Sequence
from functools import partial

from evaltui.errors import EvaltuiError
from evaltui.measure.trend import text
from evaltui.measure.trend.trend import Series, Trend
from evaltui.render.amounts import between
from evaltui.render.chart import sparkline
from evaltui.render.document import Cell, Document, Section

_LISTED = 12  # of the latest runs or changes
_SPARKLINE = 28  # cells


def document(trend: Trend, charts: Sequence[str] = ()) -> Document:
    """`charts` name the measures to draw in full."""
    sections = [drift(trend), *(chart(trend, series) for series in chosen(trend, charts))]
    sections.append(_measures(trend))
    if trend.step == "run":
        sections.append(_latest_runs(trend))
    if trend.changes:
        rows = [
            [Cell(trend.periods[change.period].label), Cell(str(change))]
            for change in trend.changes[-_LISTED:]
        ]
        sections.append(Section("Changes", rows=rows, prose=True))
    footer = "▲ is an alarm, △ one that is over, and ▾ a change of set-up."
    return Document("Trend", text.heading(trend), sections=sections, footer=footer)


def chosen(trend: Trend, names: Sequence[str] = ()) -> list[Series]:
    """With no names, the first measure and those that drifted."""
    if "all" in names:
        return trend.series
    if not names:
        leads = {incident.lead.series.indicator for incident in trend.incidents[:2]}
        return [s for n, s in enumerate(trend.series) if n == 0 or s.indicator in leads]
    known: dict[str, Series] = {}
    for series in trend.series:
        name, title = series.indicator.name, series.indicator.title
        for spelling in name, name.split(".")[-1], name.removesuffix("_ms"), title:
            known.setdefault(spelling.casefold(), series)
    if unknown := [name for name in names if name.casefold() not in known]:
        listed = ", ".join(series.indicator.name for series in trend.series if not series.is_topic)
        raise EvaltuiError(f"There is no measure {unknown[0]} here. There are: {listed}.")
    return [known[name.casefold()] for name in names]


def chart(trend: Trend, series: Series) -> Section:
    return Section(f"{text.title(series)} by {trend.step}", plot=text.chart_of(trend, series))


def drift(trend: Trend) -> Section:
    rows = []
    for incident in trend.incidents:
        series, shift = alarm = incident.lead
        over = trend.is_over(alarm)
        keys = partial(trend.keys, series, shift.start, shift.end)
        when = text.when(trend, alarm)
        about = f"{series.indicator.title}, {when}"
        what = ". ".join(filter(None, [text.what(alarm), text.circumstances(trend, incident)]))
        first = Cell(
            f"{'△' if over else '▲'} {when}", "dim" if over else "bad", cases=keys, about=about
        )
        rows.append([first, Cell(what)])
    notes = trend.notes if rows else [text.no_drift(trend), *trend.notes]
    return Section("Drift", rows=rows, notes=list(notes), prose=True)


def _measures(trend: Trend) -> Section:
    rows = []
    for series in trend.series:
        spark = "".join(cells for cells, _ in sparkline(text.chart_of(trend, series), _SPARKLINE))
        latest = next(each for each in reversed(series.estimates) if each.cases)
        rows.append(
            [
                Cell(text.title(series, " ↓")),
                Cell(spark, "bad" if series.shifts else "dim"),
                Cell(series.indicator.show(latest.value)),
                Cell("▲" if series.shifts else "", "bad"),
            ]
        )
    return Section("Measures", ["", "", "latest", ""], rows)


def _latest_runs(trend: Trend) -> Section:
    series = trend.series[0]
    show = series.indicator.show
    rows = [
        [
            Cell(period.label),
            Cell(show(estimate.value)),
            Cell(between(estimate.interval, show), "dim"),
            Cell(f"{estimate.cases:,}", "dim"),
        ]
        for period, estimate in zip(trend.periods, series.estimates, strict=True)
    ]
    title = f"{series.indicator.title} of the latest runs"
    return Section(title, ["", "value", "95% interval", "of"], rows[-_LISTED:])
