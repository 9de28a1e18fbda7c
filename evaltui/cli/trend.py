"""`evaltui trend` and `evaltui ab`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from evaltui.cli.common import (
    json_option,
    print_json,
    print_json_lines,
    progress_bar,
    with_workspace,
)
from evaltui.errors import EvaltuiError
from evaltui.ingest import importing, selecting
from evaltui.measure.trend import loading as trends
from evaltui.measure.trend import text
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from evaltui.measure.trend.trend import Series, Trend
    from evaltui.render.layout import Line

_CHART_HEIGHT = 12
_WIDEST = 120
_RUNS_LISTED = 12


@click.command()
@click.argument("refs", nargs=-1, metavar="[RUN]...")
@click.option(
    "--by",
    type=click.Choice(["run", "hour", "day", "week"], case_sensitive=False),
    help="What one point stands for. Default: time for one log, and else runs.",
)
@click.option(
    "--chart",
    "charts",
    multiple=True,
    metavar="MEASURE",
    help="Draw this measure in full, or `all`. Default: the pass rate and what drifted.",
)
@click.option(
    "--timezone", metavar="ZONE", help="Where a day starts, as in Europe/Berlin or +05:30."
)
@click.option("--people", is_flag=True, help="Let people's verdicts override the automatic ones.")
@click.option("--check", is_flag=True, help="Exit 1 if an alarm holds at the latest point.")
@json_option
@with_workspace
def trend(
    ws: Workspace,
    refs: Sequence[str],
    by: Any,
    charts: Sequence[str],
    timezone: str | None,
    people: bool,
    check: bool,
    as_json: bool,
) -> int:
    """Chart quality, cost and latency, and flag drift beyond noise.

    \b
      evaltui trend                    every run, oldest first
      evaltui trend support-v2         the runs on the same questions as this one
      evaltui trend production         one log, day by day, with rising topics
      evaltui trend --by day logs/     several files as one log
    """
    with progress_bar() as report:
        found = [run for ref in refs for run in selecting.resolve(ws, ref, report)]
        runs = list({run.id: run for run in found}.values())
        runs = runs or importing.finish(ws, ws.runs(), report)
    if not runs:
        if as_json:
            return 0
        raise EvaltuiError("There are no runs here yet. Start with: evaltui import FILE")
    if by is None and len(refs) == len(runs) == 1 and not trends.is_log(ws, runs[0]):
        runs, by = importing.finish(ws, trends.akin(ws, runs[0])), "run"
    if by == "run" or (by is None and not len(refs) == len(runs) == 1):
        shown = trends.over_runs(ws, runs, people)
    else:
        shown = trends.over_time(ws, runs, by, timezone, people)
    if as_json:
        print_json_lines(text.as_json(shown))
    else:
        from evaltui.cli.figures import print_lines, width

        print_lines(_lines(shown, _chosen(shown, charts), min(width(), _WIDEST)))
    return int(check and shown.alarming)


def _chosen(shown: "Trend", names: Sequence[str]) -> "list[Series]":
    if "all" in names:
        return shown.series
    if not names:
        leads = {incident[0].series.indicator for incident in shown.incidents[:2]}
        return [s for n, s in enumerate(shown.series) if n == 0 or s.indicator in leads]
    known = {
        spelling.casefold(): series
        for series in reversed(shown.series)
        for name in [series.indicator.name]
        for spelling in (
            name,
            name.split(".")[-1],
            name.removesuffix("_ms"),
            series.indicator.title,
        )
    }
    if unknown := [name for name in names if name.casefold() not in known]:
        listed = ", ".join(series.indicator.name for series in shown.series if not series.topic)
        raise EvaltuiError(f"There is no measure {unknown[0]} here. There are: {listed}.")
    return [known[name.casefold()] for name in names]


def _lines(shown: "Trend", charts: "Sequence[Series]", width: int) -> "Iterator[Line]":
    from evaltui.render.chart import Plot
    from evaltui.render.layout import cut, wrap

    def part(title: str) -> "list[Line]":
        return [[], [(cut(title, width), "heading")]]

    def sentence(words: str, style: str, first: str = "  ") -> "Iterator[Line]":
        for n, row in enumerate(wrap(words, width - 2)):
            yield [("  " if n else first, style), (row, style)]

    yield [(cut(text.heading(shown), width), "bold")]
    for series in charts:
        yield from part(text.title(series))
        yield from Plot(text.chart_of(shown, series), width, _CHART_HEIGHT).lines()
    yield from part("Measures, with their latest value")
    yield from text.measure_rows(shown, width)
    if shown.step == "run":
        count = len(shown.periods)
        yield from part(f"{shown.series[0].indicator.title} of the latest runs")
        names = [cut(period.label, width // 3) for period in shown.periods[-_RUNS_LISTED:]]
        for n, name in zip(range(count)[-_RUNS_LISTED:], names, strict=True):
            padded = ("  " + name.ljust(max(map(len, names))), "")
            yield [padded, *text.point(shown, shown.series[0], n, changes=False)[1:]]
    if shown.changes:
        yield from part("Changes")
    for change in shown.changes[-_RUNS_LISTED:]:
        yield from sentence(f"{shown.periods[change.period].label}: {change}", "")
    yield from part("Drift")
    for incident in shown.incidents:
        alarm = incident[0]
        over = shown.step != "run" and not shown.holds(alarm)
        words = f"{text.what(alarm)}, {text.when(shown, alarm)}"
        yield from sentence(words, *(("", "△ ") if over else ("bad", "▲ ")))
        yield from sentence(text.circumstances(shown, incident), "dim")
    for note in [text.no_drift(shown)] * (not shown.incidents) + shown.notes:
        yield from sentence(note, "dim")


@click.command()
@click.argument("ref", required=False, metavar="[RUN]")
@click.option("--by", "field", metavar="FIELD", help="A metadata field, `model` or `prompt`.")
@click.option("--a", "first", metavar="VALUE", help="The baseline. Default: `control` or the like.")
@click.option(
    "--b", "second", metavar="VALUE", help="The group on trial. Default: the largest other."
)
@click.option(
    "--unit",
    metavar="FIELD",
    help="What was randomised, such as user_id. Default: the KPIs' `per`.",
)
@json_option
@with_workspace
def ab(
    ws: Workspace,
    ref: str | None,
    field: str | None,
    first: str | None,
    second: str | None,
    unit: str | None,
    as_json: bool,
) -> None:
    """Compare two groups of live traffic on the KPIs, with unpaired intervals.

    For two runs on the same cases, use `compare`: its paired test sees more.
    """
    from evaltui.measure.ab import ab as tests

    with progress_bar() as report:
        run = selecting.resolve_one(ws, ref, report)
    field = field or tests.usual_field(ws, run)
    test = tests.compare_groups(ws, run, field, (first, second), unit)
    if as_json:
        print_json(tests.as_json(test))
    else:
        from evaltui.cli.figures import print_document

        print_document(tests.document(test))
