"""`evaltui trend` and `evaltui ab`."""

from collections.abc import Sequence
from typing import Any

import click

from evaltui.cli.figures import Output, with_output
from evaltui.ingest.importing import finish
from evaltui.project import OpenProject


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
@with_output
def trend(
    project: OpenProject,
    output: Output,
    refs: Sequence[str],
    by: Any,
    charts: Sequence[str],
    timezone: str | None,
    people: bool,
    check: bool,
) -> int:
    """Chart quality, cost and latency, and flag drift beyond noise.

    \b
      evaltui trend                    every run, oldest first
      evaltui trend support-v2         the runs on the same questions as this one
      evaltui trend production         one log, day by day, with rising topics
      evaltui trend --by day logs/     several files as one log
    """
    from evaltui.measure.trend import document, loading, text
    from evaltui.measure.trend.timeline import is_log

    ws = project.workspace
    named = {run.id: run for ref in refs for run in project.find_runs(ref)}
    runs = list(named.values()) or project.all_runs()
    if output.as_json and not runs:
        return 0
    one_named = len(refs) == len(runs) == 1
    if by is None and one_named and not is_log(ws, runs[0]):
        shown = loading.over_runs(ws, finish(ws, loading.related_runs(ws, runs[0])), people)
    elif by == "run" or not runs or (by is None and not one_named):
        shown = loading.over_runs(ws, runs, people)
    else:
        shown = loading.over_time(ws, runs, by, timezone, people)
    if output.wants_page:
        output.deliver(document.document(shown, charts))
    if output.as_json:
        output.print_json_lines(text.as_json(shown))
    return int(check and shown.alarming)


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
@with_output
def ab(
    project: OpenProject,
    output: Output,
    ref: str | None,
    field: str | None,
    first: str | None,
    second: str | None,
    unit: str | None,
) -> None:
    """Compare two groups of live traffic on the KPIs, with unpaired intervals.

    For two runs on the same cases, use `compare`: its paired test sees more.
    """
    from evaltui.measure.ab import ab as tests
    from evaltui.measure.groups import learn_groups

    ws, run = project.workspace, project.find_run(ref)
    test = tests.AbTest(ws, run, field or tests.usual_field(ws, run), (first, second), unit)
    learn_groups(ws, [test.a.cases, test.b.cases], output.door)
    test = test.redacted(output.door)
    if output.wants_page:
        output.deliver(tests.document(test))
    if output.as_json:
        output.print_json(tests.as_json(test))
