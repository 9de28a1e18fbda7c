"""`evaltui cases` and `evaltui causes`."""

import click

from evaltui.cli.common import (
    filter_option,
    json_option,
    print_json_lines,
    print_table,
    progress_bar,
    say,
    with_workspace,
)
from evaltui.cli.runs import NO_RUNS
from evaltui.ingest import importing, selecting
from evaltui.review.case_records import case_records
from evaltui.store import listing
from evaltui.stored import run_of
from evaltui.text.safe import one_line
from evaltui.workspace import Workspace

_TABLE_ROWS = 30
_VERDICT_STYLES = {"fail": "red", "pass": "green", "unchecked": "dim"}


@click.command()
@click.argument("run", required=False)
@click.option("--all", "every", is_flag=True, help="The cases of every run.")
@filter_option
@click.option(
    "--sort", default="", metavar="NAME", help="A score, cost, latency or time; -NAME falls."
)
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"Default: all, or {_TABLE_ROWS} in a table.",
)
@json_option
@with_workspace
def cases(
    ws: Workspace,
    run: str | None,
    every: bool,
    query: str,
    sort: str,
    limit: int | None,
    as_json: bool,
) -> None:
    """List a run's cases, worst first. RUN is a name or a result file; default: the last import."""
    if every and run:
        raise click.UsageError("Give RUN or --all, not both.")
    with progress_bar() as report:
        found = (
            importing.finish(ws, ws.runs(), report) if every else selecting.resolve(ws, run, report)
        )
    if not found:
        if not as_json:
            say(NO_RUNS)
        return
    view = selecting.view_of(found, query, sort)
    if as_json:
        print_json_lines(case_records(ws, selecting.whole_cases(ws, view, limit)))
        return
    shown, total = selecting.first_rows(ws, view, _TABLE_ROWS if limit is None else limit)
    rows, names = listing.rows(ws.db, shown, ws.reviewer), {each.id: each.name for each in found}
    table: list[list[str | tuple[str, str]]] = [
        [
            f"{row.severity:.0f}",
            (row.verdict, _VERDICT_STYLES[row.verdict]),
            *([names[run_of(row.row)]] if len(found) > 1 else []),
            (row.case_id, "bold"),
            one_line(row.title, 50),
            one_line(row.reason, 70),
        ]
        for row in (rows[key] for key in shown)
    ]
    columns = ["severity", "verdict", *(["run"] if len(found) > 1 else []), "id", "input", "why"]
    if table:
        print_table(columns, table, "severity")
    if len(shown) < total or not total:
        say(
            f"{len(shown):,} of {total:,} cases. --limit shows more."
            if total
            else "No case matches."
        )


@click.command()
@click.argument("run", required=False)
@click.option(
    "--by",
    default="check",
    metavar="FIELD",
    help="check, tag, error, model, a score, meta.FIELD, output or input.",
)
@filter_option
@json_option
@with_workspace
def causes(ws: Workspace, run: str | None, by: str, query: str, as_json: bool) -> None:
    """Count cases by cause. `output` and `input` group them by similar text."""
    from evaltui.review.causes import groups

    with progress_bar() as report:
        view = selecting.view_of(selecting.resolve(ws, run, report), query)
    selecting.prepare(ws, view)
    found = groups(ws, view, by).groups
    if as_json:
        print_json_lines({"name": g.name, "cases": g.cases, "failing": g.failing} for g in found)
    else:
        rows = [[f"{g.cases:,}", f"{g.failing:,}", g.name] for g in found]
        print_table(["cases", "failing", by], rows, "cases failing")
