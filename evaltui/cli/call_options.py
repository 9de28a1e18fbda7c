"""The options that `run` and `judge` share."""

import functools
import gc
from collections.abc import Callable
from typing import Any

import click

from evaltui.cli.common import Command

_OPTIONS = (
    click.option(
        "--concurrency",
        type=click.IntRange(1, 1000),
        metavar="N",
        default=8,
        help="Calls at once. Default: 8",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 86_400, min_open=True),
        default=120.0,
        metavar="SECONDS",
        help="For each attempt. Default: 120",
    ),
    click.option(
        "--retries",
        type=click.IntRange(0, 100),
        metavar="N",
        default=2,
        help="Of a failed call. Default: 2",
    ),
)


def call_options(command: Command) -> Command:
    @functools.wraps(command)
    def wrapper(*args: Any, **given: Any) -> Any:
        code = command(*args, **given)
        gc.freeze()  # Or exiting spends a tenth of a second on the SDK's classes.
        return code

    decorated: Command = wrapper
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def server_options(prefix: str = "", whose: str = "The") -> Callable[[Command], Command]:
    url = click.option(
        f"--{prefix}base-url", metavar="URL", help=f"{whose} OpenAI-compatible server."
    )
    key = click.option(
        f"--{prefix}api-key-env", metavar="NAME", help="The variable that holds that server's key."
    )
    return lambda command: url(key(command))
