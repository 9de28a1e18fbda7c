"""`evaltui runs`."""

from typing import Any

import click

from evaltui.cli.common import json_option, print_json_lines, print_table, say, with_workspace
from evaltui.ingest import manage_runs
from evaltui.store import results
from evaltui.stored import Run
from evaltui.workspace import Workspace

NO_RUNS = "There are no runs here yet. Start with: evaltui import FILE"


def run_record(ws: Workspace, run: Run) -> dict[str, Any]:
    counts = manage_runs.counts(ws, run)
    return {
        "name": run.name,
        "cases": run.cases,
        "failed": counts.failing,
        "passed": counts.passing,
        "unchecked": run.cases - counts.failing - counts.passing,
        "reviewed": counts.reviewed,
        "skipped": run.skipped,
        "complete": run.state == "ready" and run.ranked == run.cases,
        "imported": run.created,
        "model": run.info.model or results.only_model(ws.db, run.span),
        "format": run.info.format,
        "mapping": run.info.mapping,
        "golden_version": run.info.golden_version,
        "source": run.source.path,
    }


@click.group(invoke_without_command=True)
@json_option
@with_workspace
def runs(ws: Workspace, as_json: bool) -> None:
    """List the runs, oldest first."""
    if click.get_current_context().invoked_subcommand:
        return
    found = [run_record(ws, run) for run in ws.runs()]
    if as_json:
        print_json_lines(found)
    elif not found:
        say(NO_RUNS)
    else:
        figures = ("cases", "failed", "passed", "unchecked", "reviewed")
        rows = [
            [
                (run["name"] + ("" if run["complete"] else " (unfinished)"), "bold"),
                *(f"{run[figure]:,}" for figure in figures),
                run["model"] or "",
                (run["imported"][:16].replace("T", " "), "dim"),
            ]
            for run in found
        ]
        print_table(["run", *figures, "model", "imported (UTC)"], rows, " ".join(figures))


@runs.command()
@click.argument("run")
@click.argument("name")
@with_workspace
def rename(ws: Workspace, run: str, name: str) -> None:
    """Give a run another name."""
    manage_runs.rename(ws, manage_runs.one_named(ws, run), name)
    say(f"{run} is now {name}.")


@runs.command()
@click.argument("names", nargs=-1, required=True, metavar="RUN...")
@with_workspace
def remove(ws: Workspace, names: tuple[str, ...]) -> None:
    """Remove runs. Their reviews stay, and apply again to the same answers."""
    for run in [manage_runs.one_named(ws, name) for name in dict.fromkeys(names)]:
        manage_runs.remove(ws, run)
        say(f"Removed {run.name}. Its reviews are kept.")
