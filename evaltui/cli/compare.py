"""`evaltui compare`, `sheet` and `vote`."""

from collections.abc import Sequence
from pathlib import Path

import click

from evaltui.cli.common import (
    filter_option,
    json_option,
    print_json,
    progress_bar,
    say,
    with_workspace,
)
from evaltui.cli.figures import deliver, output_options
from evaltui.ingest import selecting
from evaltui.measure import sharing
from evaltui.measure.compare import compare as comparing
from evaltui.measure.compare import document
from evaltui.redact.redactor import Redactor
from evaltui.stored import Run
from evaltui.workspace import Workspace

_key_option = click.option("--key", metavar="FIELD", help="Pair cases by this field.")
_people_option = click.option(
    "--people", is_flag=True, help="Let people's verdicts count, where they gave one."
)


def _both(ws: Workspace, base: str, new: str) -> tuple[Run, Run]:
    with progress_bar() as progress:
        found = [selecting.resolve_one(ws, ref, progress) for ref in (base, new)]
    # Importing the second file renames the first, if they share a stem.
    return ws.run(found[0].id), ws.run(found[1].id)


@click.command()
@click.argument("base")
@click.argument("new")
@click.option("--score", metavar="NAME", help="Decide by this score, not by verdicts.")
@click.option("--votes", is_flag=True, help="Decide by people's pairwise votes.")
@click.option("--judge", metavar="RUBRIC", help="Decide by this pairwise judge.")
@_key_option
@_people_option
@filter_option
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=document.LISTED,
    show_default=True,
    metavar="N",
    help="Broken cases to list.",
)
@click.option("--diff", is_flag=True, help="Print both answers of those, as --out does.")
@output_options
@json_option
@with_workspace
def compare(
    ws: Workspace,
    base: str,
    new: str,
    score: str | None,
    votes: bool,
    judge: str | None,
    key: str | None,
    people: bool,
    query: str,
    limit: int,
    diff: bool,
    out: Path | None,
    form: str,
    keep_personal: bool,
    as_json: bool,
) -> None:
    """Say whether NEW is better than BASE, what broke, and what may have caused it.

    It exits 0 whatever the verdict. To fail a build, use `evaltui gate --baseline`.
    """
    if sum(map(bool, (score, votes, judge))) > 1:
        raise click.UsageError("Give only one of --score, --votes and --judge.")
    if out:
        sharing.format_of(out)
    options = comparing.Options(score, key, people, votes, judge, query)
    found = comparing.build(
        ws, *_both(ws, base, new), options, max(limit, comparing.MOST_EXPLAINED)
    )
    redactor = None if keep_personal else Redactor.from_config(ws.config)
    if out or not as_json:
        diffs = diff or bool(out) or form != "text"
        deliver(document.shared(found, limit, redactor, diffs), out, form)
    if as_json:
        print_json(comparing.as_json(found, redactor))


@click.command()
@click.argument("runs", nargs=-1, metavar="[RUN...]")
@_key_option
@_people_option
@filter_option
@output_options
@json_option
@with_workspace
def sheet(
    ws: Workspace,
    runs: Sequence[str],
    key: str | None,
    people: bool,
    query: str,
    out: Path | None,
    form: str,
    keep_personal: bool,
    as_json: bool,
) -> None:
    """Set two or more runs side by side, the oldest or the base first.

    A file with several configurations stands for all of them.
    """
    from evaltui.measure.compare import sheet as sheets
    from evaltui.measure.compare import sheet_document

    if out:
        sharing.format_of(out)
    named: Sequence[str | None] = runs or (None,)
    with progress_bar() as progress:
        ids = [run.id for ref in named for run in selecting.resolve(ws, ref, progress)]
    found = sheets.build(ws, [ws.run(run_id) for run_id in ids], key, people, query)
    redactor = None if keep_personal else Redactor.from_config(ws.config)
    if redactor:
        found = sheets.redacted(ws, found, redactor)
    if out or not as_json:
        deliver(sharing.redacted(sheet_document.document(found), redactor), out, form)
    if as_json:
        print_json(sheets.as_json(found))


@click.command()
@click.argument("base")
@click.argument("new")
@_key_option
@json_option
@with_workspace
def vote(ws: Workspace, base: str, new: str, key: str | None, as_json: bool) -> None:
    """Choose the better of two answers, blind. With --json, print the votes so far."""
    if not as_json:
        from evaltui.cli.review import take_terminal

        take_terminal()
    runs = _both(ws, base, new)
    if not as_json:
        from evaltui.tui.compare.vote import vote_alone

        vote_alone(ws, *runs, key)
    found = comparing.build(ws, *runs, comparing.Options(key=key), explained=0)
    if as_json:
        print_json(comparing.votes_json(found))
    elif found.votes:
        words = document.tally_words(found.votes, found.new.name)
        say(f"{found.votes.evidence.verdict.capitalize()}. {words}")
