"""Draws a trend: one measure's chart above, and below it every measure and the alarms."""

from collections.abc import Callable, Sequence

from textual import events
from textual.geometry import Region

from evaltui.measure.trend import text as trend_text
from evaltui.measure.trend.trend import Incident, Series, Trend
from evaltui.render import layout
from evaltui.render.amounts import between
from evaltui.render.chart import Plot, sparkline
from evaltui.render.layout import Line
from evaltui.tui.widgets.canvas import Canvas

_SIDE_BY_SIDE = 130


class TrendView(Canvas, can_focus=True):
    BINDINGS = [
        ("left,h", "period(-1)"),
        ("right,l", "period(1)"),
        ("pageup", "period(-7)"),
        ("pagedown", "period(7)"),
        ("home", "jump(-1)"),
        ("end", "jump(1)"),
        ("k,up", "move(-1)"),
        ("j,down", "move(1)"),
        ("tab,shift+tab", "other_list"),
        ("[", "alarm(-1)"),
        ("]", "alarm(1)"),
    ]

    def __init__(self, clicked: Callable[[bool], object]) -> None:
        """`clicked` is told whether it was a double click."""
        super().__init__()
        self.trend: Trend | None = None
        self.incidents: list[Incident] = []
        self.waiting = "Measuring…"
        self.measure = self.period = self.incident = 0
        self.on_alarms = False  # which of the two lists the keys move in
        self._clicked = clicked
        self._targets: list[tuple[Region, Callable[[int, int], None]]] = []

    @property
    def series(self) -> Series:
        assert self.trend
        return self.trend.series[self.measure]

    def go_to_period(self, period: int) -> None:
        assert self.trend
        self.period = max(0, min(period, len(self.trend.periods) - 1))
        self.on_alarms = False

    def go_to_measure(self, measure: int) -> None:
        assert self.trend
        self.measure = max(0, min(measure, len(self.trend.series) - 1))
        self.on_alarms = False

    def go_to_incident(self, incident: int) -> None:
        if self.trend and self.incidents:
            self.incident = max(0, min(incident, len(self.incidents) - 1))
            series, shift = self.incidents[self.incident].lead
            self.measure = next(n for n, s in enumerate(self.trend.series) if s is series)
            self.period, self.on_alarms = shift.start, True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.trend is not None

    def action_period(self, by: int) -> None:
        self.go_to_period(self.period + by)
        self.refresh()

    def action_jump(self, by: int) -> None:
        self.action_period(by * len(self.series.estimates))

    def action_move(self, by: int) -> None:
        if self.on_alarms:
            self.go_to_incident(self.incident + by)
        else:
            self.go_to_measure(self.measure + by)
        self.refresh()

    def action_other_list(self) -> None:
        if self.on_alarms:
            self.on_alarms = False
            self.refresh()
        else:
            self.action_alarm(0)

    def action_alarm(self, by: int) -> None:
        """From the measures, it goes to the chosen alarm before it moves on."""
        if self.incidents:
            step = by if self.on_alarms else 0
            self.go_to_incident((self.incident + step) % len(self.incidents))
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        for region, choose in self._targets:
            if region.contains(event.x, event.y):
                choose(event.x - region.x, event.y - region.y)
                self._clicked(event.chain > 1)

    def lines(self, width: int, height: int) -> Sequence[Line]:
        self._targets = []
        if not (trend := self.trend):
            return [[], *layout.paragraph([(self.waiting, "dim")], width)]
        measures = len(trend.series) + 2
        if width >= _SIDE_BY_SIDE:
            left = width // 2
            alarms = len(self._alarm_rows(trend, width - left - 5, roomy=True)) + 2
            below = min(max(measures, alarms), height * 2 // 5)
            top = height - below
            pairs = zip(
                self._measures(trend, Region(0, top, left, below)),
                self._alarms(trend, Region(left, top, width - left, below), roomy=True),
                strict=True,
            )
            return [*self._chart(trend, Region(0, 0, width, top)), *(a + b for a, b in pairs)]
        alarms = min(len(self._alarm_rows(trend, width - 5, roomy=False)) + 2, max(3, height // 4))
        measures = min(measures, max(3, height - alarms - max(11, height * 9 // 20)))
        top = height - alarms - measures
        return [
            *self._chart(trend, Region(0, 0, width, top)),
            *self._measures(trend, Region(0, top, width, measures)),
            *self._alarms(trend, Region(0, top + measures, width, alarms), roomy=False),
        ]

    def _chart(self, trend: Trend, area: Region) -> list[Line]:
        plot = Plot(trend_text.chart_of(trend, self.series), area.width - 4, area.height - 2)
        self._targets.append((area, lambda x, _: self.go_to_period(plot.point_at(x - 2))))
        point = _point(trend, self.series, self.period, area.width >= 100)
        return _box(trend_text.title(self.series), plot.lines(self.period), area, False, point)

    def _measures(self, trend: Trend, area: Region) -> list[Line]:
        rows = _measure_rows(trend, area.width - 5, self.period)
        first = _scrolled(self.measure, self.measure, len(rows), area.height - 2)
        self._targets.append((area, lambda _, y: self.go_to_measure(first + y - 1)))
        lines = [
            _row(row, area.width - 4, n == self.measure, not self.on_alarms)
            for n, row in enumerate(rows)
        ]
        more = _more(first, len(rows), area.height - 2)
        return _box("Measures", lines[first:], area, not self.on_alarms, more)

    def _alarms(self, trend: Trend, area: Region, roomy: bool) -> list[Line]:
        rows = self._alarm_rows(trend, area.width - 5, roomy)
        own = [y for y, (n, _) in enumerate(rows) if n == self.incident] or [0]
        first = _scrolled(own[0], own[-1], len(rows), area.height - 2)

        def choose(_: int, y: int) -> None:
            if 0 <= first + y - 1 < len(rows) and (n := rows[first + y - 1][0]) is not None:
                self.go_to_incident(n)

        self._targets.append((area, choose))
        lines = [
            _row(line, area.width - 4, self.on_alarms and n == self.incident, True)
            for n, line in rows
        ]
        count = len(self.incidents)
        title = f"Drift: {count} alarm{'s' * (count != 1)}" if count else "Drift"
        more = _more(first, len(rows), area.height - 2)
        return _box(title, lines[first:], area, self.on_alarms, more)

    def _alarm_rows(self, trend: Trend, width: int, roomy: bool) -> list[tuple[int | None, Line]]:
        rows: list[tuple[int | None, Line]] = []
        whens = [trend_text.when(trend, incident.lead) for incident in self.incidents]
        size = min(max(map(layout.cells, whens), default=0), width // 3)
        for n, (incident, when) in enumerate(zip(self.incidents, whens, strict=True)):
            over = trend.is_over(incident.lead)
            line = [
                ("△ ", "dim") if over else ("▲ ", "bold bad"),
                (layout.fit(when, size + 2), "dim"),
                (trend_text.what(incident.lead), "" if over else "bold"),
            ]
            about = [(trend_text.circumstances(trend, incident, brief=not roomy), "dim")]
            if roomy and about[0][0]:
                below = layout.flow(about, width - size - 4)[:3]
                rows += [(n, line), *((n, [(" " * (size + 4), ""), *row]) for row in below)]
            else:
                rows.append((n, [*line, ("  ", ""), *about] if about[0][0] else line))
        notes = [(note, "dim") for note in trend.notes]
        for note in notes if rows else [(trend_text.no_drift(trend), "text"), *notes]:
            rows += [(None, row) for row in layout.flow([note], width)]
        return rows


def _point(trend: Trend, series: Series, n: int, with_changes: bool) -> Line:
    """One period's figure, with its interval and what changed then."""
    period, estimate, indicator = trend.periods[n], series.estimates[n], series.indicator
    line = [(layout.cut(period.label, 40), "bold"), ("  ", "")]
    if estimate.value is None:
        line.append(("no value" if period.cases else "no cases", "dim"))
    else:
        around = f" ({between(estimate.interval, indicator.show)})" if estimate.interval else ""
        per = f" by {layout.cut(indicator.per.removeprefix('meta.'), 20)}" if indicator.per else ""
        line.append((indicator.show(estimate.value), "bold"))
        line.append((f"{around} of {estimate.cases:,}{per}", "dim"))
    changed = "; ".join(str(change) for change in trend.changes if change.period == n)
    if with_changes and changed:
        line.append(("  " + layout.cut(changed, 200), "warn"))
    return line


def _measure_rows(trend: Trend, width: int, cursor: int) -> list[Line]:
    """For each series: its name, its sparkline, and its value at the cursor."""
    titles = [layout.cut(trend_text.title(s, " ↓"), max(16, width * 2 // 5)) for s in trend.series]
    names = max(map(layout.cells, titles))
    return [
        [
            ("▲ " if series.shifts else "  ", "bold bad"),
            (layout.fit(title, names + 2), ""),
            *sparkline(trend_text.chart_of(trend, series), max(4, width - names - 14), cursor),
            (series.indicator.show(series.estimates[cursor].value).rjust(10), ""),
        ]
        for title, series in zip(titles, trend.series, strict=True)
    ]


def _row(line: Line, width: int, chosen: bool, focused: bool) -> Line:
    line = layout.clip([("▌" if chosen else " ", "accent" if focused else "dim"), *line], width)
    return [(text, f"cursor {style}") for text, style in line] if chosen and focused else line


def _scrolled(first: int, last: int, count: int, height: int) -> int:
    """The top row, such that the chosen rows are in view and near the middle."""
    return max(0, min(first, (first + last + 1 - height) // 2 + 1, count - height))


def _more(first: int, count: int, height: int) -> Line:
    hidden = {"↑": first, "↓": count - first - height}
    parts = [f"{arrow} {rows}" for arrow, rows in hidden.items() if rows > 0]
    return [("  ".join(parts), "dim")] if parts else []


def _box(title: str, rows: list[Line], area: Region, focused: bool, aside: Line) -> list[Line]:
    room = area.width - min(layout.cells(title), area.width // 2) - 8
    aside = layout.clip(aside, max(0, min(room, layout.width_of(aside))))
    return layout.box(
        (title, "heading" if focused else "bold"),
        rows,
        area.width,
        area.height,
        "accent" if focused else "faint",
        top_right=[layout.SPACE, *aside, layout.SPACE] if aside else [],
    )
