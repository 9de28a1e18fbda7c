"""Print a page of figures, or save it."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from evaltui.cli.common import Command, keep_personal_option, warn
from evaltui.render import terminal
from evaltui.render.document import Document
from evaltui.render.layout import Line, Piece
from evaltui.text.safe import one_line

_WIDEST = 160
_STYLES: dict[str, dict[str, Any]] = {
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
    "accent": {"fg": "blue"},
    "dim": {"dim": True},
    "faint": {"dim": True},
    "bold": {"bold": True},
    "heading": {"bold": True},
    "reverse": {"reverse": True},
}


def output_options(command: Command) -> Command:
    """Adds `out`, `form` and `keep_personal`."""
    out = click.Path(dir_okay=False, path_type=Path)
    forms = click.Choice(["text", "markdown", "html"], case_sensitive=False)
    for option in (
        keep_personal_option,
        click.option("--format", "form", type=forms, default="text", help="What to print."),
        click.option(
            "--out",
            type=out,
            callback=_known_form,
            metavar="FILE",
            help="Write a .md or .html file instead.",
        ),
    ):
        command = option(command)
    return command


def _known_form(_: click.Context, __: click.Parameter, out: Path | None) -> Path | None:
    """A name that tells no format is refused before any work is done."""
    from evaltui.measure import sharing

    if out:
        sharing.format_of(out)
    return out


def width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, _WIDEST)


def print_lines(lines: Iterable[Line]) -> None:
    plain = os.environ.get("NO_COLOR") or not sys.stdout.isatty()
    for line in lines:
        click.echo("".join(piece[0] if plain else _styled(piece) for piece in line).rstrip())


def print_document(document: Document) -> None:
    title = (f" {one_line(document.title)}", "bold")
    about = (f" · {one_line(document.subtitle)}" * bool(document.subtitle), "dim")
    print_lines([[title, about], *terminal.lay_out(document, width())])


def deliver(document: Document, out: Path | None, form: str) -> None:
    from evaltui.measure import sharing

    if out:
        sharing.write(document, out)
        warn(f"Wrote {out}.")
    elif form == "text":
        print_document(document)
    else:
        click.echo(sharing.FORMATS[form](document).encode(), nl=False)


def _styled(piece: Piece) -> str:
    text, style = piece
    looks = {look: on for name in style.split() for look, on in _STYLES[name].items()}
    return click.style(text, **looks) if looks else text
