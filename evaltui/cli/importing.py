"""`evaltui import`."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import Any

import click

from evaltui.cli.common import (
    json_option,
    print_json_lines,
    progress_bar,
    say,
    warn,
    with_workspace,
)
from evaltui.cli.options import import_options
from evaltui.cli.runs import run_record
from evaltui.ingest import checking, choices
from evaltui.ingest.importing import import_paths
from evaltui.ingest.request import Imported, ImportedRun, ImportOptions
from evaltui.ingest.spool import spooled
from evaltui.render.amounts import count
from evaltui.workspace import Workspace

_PROBLEMS_SHOWN = 20


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@import_options
@json_option
@with_workspace
def import_(
    ws: Workspace, paths: Sequence[str], options: ImportOptions, follow: bool, as_json: bool
) -> int:
    """Import and check files, folders or `-` for standard input.

    Twice is the same as once. A file that grew adds its new cases. One that was rewritten becomes
    a new run, and the old one stays as NAME@1.
    """
    if follow:
        from evaltui.cli.follow import follow_log

        if len(paths) != 1:
            raise click.UsageError("--follow takes one file.")
        follow_log(ws, Path(paths[0]), options, as_json)
        return 0
    with spooled(paths) as files, progress_bar() as report:
        done = import_paths(ws, files, options, report)
    for file in done:
        _warn_of_problems(file)
        found = [_record(ws, file, run) for run in file.runs]
        if as_json:
            print_json_lines(found)
        else:
            _print(found)
    # A stray file in a folder is passed over. One that was asked for by name must not be.
    named = {str(path) for path in files}
    return 2 if any(file.error and file.path in named for file in done) else 0


def _warn_of_problems(file: Imported) -> None:
    if file.error:
        warn(f"Not imported: {file.error}")
    name = Path(file.path).name
    for problem in file.problems[:_PROBLEMS_SHOWN]:
        warn(f"{name}, {problem.where}: {problem.cause}")
    if file.skipped > _PROBLEMS_SHOWN:
        warn(f"{name}: {file.skipped - _PROBLEMS_SHOWN:,} more records were skipped.")


def _record(ws: Workspace, file: Imported, imported: ImportedRun) -> dict[str, Any]:
    run = ws.run(imported.id)
    record = run_record(ws, run)
    unsettled = record["unchecked"] and not record["passed"]
    return record | {
        "added": imported.added,
        "new": imported.new,
        "problems": file.problems,
        "assumed": {name: scale.assumed for name, scale in run.scales.items() if scale.assumed},
        "proposed_bars": choices.proposed_bars(ws, run.id) if unsettled else [],
        "notes": checking.notes(ws, run),
    }


def _print(found: Sequence[dict[str, Any]]) -> None:
    for run in found:
        change = (
            "" if run["new"] else f" ({run['added']:,} new)" if run["added"] else " (unchanged)"
        )
        verdicts = f"{run['failed']:,} failing, {run['passed']:,} passing"
        if not run["failed"] and not run["passed"]:
            verdicts = "no verdicts"
        elif run["unchecked"]:
            verdicts += f", {run['unchecked']:,} unchecked"
        say(f"{run['name']}: {count(run['cases'], 'case')}{change}, {verdicts}")
        for note in run["notes"]:
            say(f"  ! {note}")
    if found:
        run = found[0]
        say(f"  Read as {': '.join(filter(None, [run['format'], run['mapping']]))}")
        for name, assumed in run["assumed"].items():
            say(f"  Assumed of {name}: {assumed}")
        for bar in run["proposed_bars"][:1]:
            say(f"  To let a score decide pass or fail, set a bar, as in: --pass {quote(bar)}")
