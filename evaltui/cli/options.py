"""The options that `import` and the app share."""

import functools
from collections.abc import Sequence
from typing import Any

import click

from evaltui.cli.common import Command
from evaltui.ingest.request import ImportOptions, SampleSize


class _SampleSizeType(click.ParamType[SampleSize]):
    name = "size"

    def convert(self, value: Any, param: Any, ctx: Any) -> SampleSize:
        return value if isinstance(value, SampleSize) else SampleSize.parse(str(value))


SAMPLE_SIZE = _SampleSizeType()


def _parse_maps(_: click.Context, __: click.Parameter, maps: Sequence[str]) -> dict[str, list[str]]:
    mapping: dict[str, list[str]] = {}
    for text in maps:
        role, sign, field = text.partition("=")
        if not sign:
            raise click.UsageError(f"--map takes ROLE=FIELD, as in output=answer, not {text}.")
        mapping.setdefault(role.strip().lower(), []).append(field)
    return mapping


map_option = click.option(
    "--map",
    "mapping",
    multiple=True,
    callback=_parse_maps,
    metavar="ROLE=FIELD",
    help="Say which column holds what, as in output=answer.",
)


def import_options(command: Command) -> Command:
    """Passes them as one `options`, beside `follow`."""

    @click.option("--name", metavar="N", help="The run's name. Default: the file's stem.")
    @map_option
    @click.option(
        "--pass",
        "bars",
        multiple=True,
        metavar="'SCORE>=X'",
        help="Let a score decide pass or fail. Remembered for later imports.",
    )
    @click.option(
        "--max-tokens", type=click.IntRange(1), metavar="N", help="The run's limit on new tokens."
    )
    @click.option(
        "--max-total-tokens",
        type=click.IntRange(1),
        metavar="N",
        help="Its limit on prompt plus answer.",
    )
    @click.option(
        "--sample",
        type=SAMPLE_SIZE,
        help="Import a random count or share (10%) of a log, and every thumbs-down and error.",
    )
    @click.option("--seed", default=0, help="Chooses the sample.")
    @click.option("--follow", is_flag=True, help="Keep taking in a log as it grows.")
    @functools.wraps(command)
    def wrapper(*args: Any, bars: tuple[str, ...], **given: Any) -> Any:
        names = ("name", "mapping", "max_tokens", "max_total_tokens", "sample", "seed")
        chosen = {name: given.pop(name) for name in names}
        if chosen["name"] is not None and not chosen["name"].strip():
            raise click.UsageError("--name cannot be empty.")
        options = ImportOptions(bars=list(bars), **chosen)
        return command(*args, options=options, **given)

    return wrapper
