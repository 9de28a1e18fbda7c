"""`evaltui report`."""

from pathlib import Path

import click

from evaltui.cli.common import (
    filter_option,
    json_option,
    print_json,
    with_project,
)
from evaltui.cli.figures import deliver, output_options
from evaltui.measure.report import document
from evaltui.measure.report import report as reports
from evaltui.project import Project
from evaltui.redact.redactor import Redactor


@click.command()
@click.argument("run", required=False)
@click.option("--by", metavar="FIELD", help="Split by tag, model, prompt, run or a metadata field.")
@filter_option
@click.option(
    "--worst",
    type=click.IntRange(0, 1000),
    default=document.WORST,
    show_default=True,
    metavar="N",
    help="Cases to show in full in Markdown and HTML.",
)
@output_options
@json_option
@with_project
def report(
    project: Project,
    run: str | None,
    by: str | None,
    query: str,
    worst: int,
    out: Path | None,
    form: str,
    keep_personal: bool,
    as_json: bool,
) -> None:
    """Pass rate, scores, findings, labels, cost and latency of a run."""
    ws = project.workspace
    redactor = None if keep_personal else Redactor.from_config(ws.config)
    found = project.report(run, query, by, redact=not keep_personal)
    if out or not as_json:
        in_full = worst if out or form != "text" else 0
        deliver(document.shared(ws, found, in_full, redactor), out, form)
    if as_json:
        print_json(reports.as_json(found))
