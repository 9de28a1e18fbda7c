"""The command line. Each command is imported only when it is used."""

import gc
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from evaltui import __version__
from evaltui.cli import process

# name → (module:function below evaltui.cli, one line for --help)
COMMANDS = {
    "review": ("review:review", "Import result files and review them. The default command."),
    "demo": ("review:demo", "Review the bundled samples, in a scratch workspace."),
    "import": ("importing:import_", "Import and check files, folders or standard input."),
    "runs": ("runs:runs", "List, rename or remove runs."),
    "cases": ("cases:cases", "List cases, worst first."),
    "causes": ("cases:causes", "Count failures by cause."),
    "reviews": ("reviews:reviews", "Export, import and compare people's reviews."),
    "assign": ("assign:assign", "Write a sample for someone else to review."),
    "golden": ("golden:golden", "Add to, check and export the golden set."),
    "run": ("run:run", "Answer the golden set, and import the result."),
    "gate": ("gate:gate", "Exit 0 or 1 for CI."),
    "judge": ("judge:judge", "Score a run with a model."),
    "calibrate": ("calibrate:calibrate", "Compare an automatic score with human scores."),
    "report": ("report:report", "Pass rate, scores, findings and cost of a run."),
    "compare": ("compare:compare", "Say whether a new run is better."),
    "sheet": ("compare:sheet", "Set several runs side by side."),
    "vote": ("compare:vote", "Choose the better of two runs' answers, blind."),
    "trend": ("trend:trend", "Quality over runs or days, with drift flagged."),
    "ab": ("trend:ab", "Compare two groups of live traffic."),
}
_SHARED_OPTIONS = ("--db", "--reviewer")
db_option = click.option("--db", metavar="FILE", help="The database. Default: .evaltui/evaltui.db")
reviewer_option = click.option(
    "--reviewer", metavar="NAME", help="Who is reviewing. Default: git's user.name"
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(f"evaltui.cli.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, about) for name, (_, about) in COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = 0
        while at < len(args) and args[at].partition("=")[0] in _SHARED_OPTIONS:
            at += 1 if "=" in args[at] else 2
        if not args[at:] or args[at] not in (*COMMANDS, "-h", "--help", "--version"):
            args = ["review", *args]
        with process.past_click():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with process.past_click():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    options_metavar="[PATH...] |",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 success, 1 a gate or check that does not hold, 2 bad usage or input.",
)
@click.version_option(__version__, message="evaltui %(version)s")
@db_option
@reviewer_option
@click.pass_context
def cli(ctx: click.Context, db: str | None, reviewer: str | None) -> None:
    """Review the failures of language-model systems.

    \b
      evaltui results.jsonl    open any evaluation tool's results, worst first
      evaltui                  resume where you left off
      evaltui demo             look around with made-up samples
    """
    ctx.meta.update(db=db, reviewer=reviewer)
    if os.environ.get("NO_COLOR"):
        ctx.color = False  # every command inherits it


def main() -> NoReturn:
    # Imports and cases make many objects and few cycles; at the default, collecting costs a tenth.
    gc.set_threshold(50_000, 20, 50)
    process.prepare_streams()
    with process.ending_well():
        code = cli.main(prog_name="evaltui", standalone_mode=False)
        sys.stdout.flush()
    sys.exit(code if isinstance(code, int) else 0)
