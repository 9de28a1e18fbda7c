"""Print a page of figures, or save it."""

import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

import click

from evaltui.cli.common import (
    Command,
    json_option,
    keep_personal_option,
    print_json,
    print_json_lines,
    warn,
    with_project,
)
from evaltui.measure import sharing
from evaltui.project import OpenProject
from evaltui.redact.door import Door
from evaltui.render import terminal
from evaltui.render.document import Document
from evaltui.render.layout import Line, Piece
from evaltui.text.safe import one_line

_WIDEST = 160
_FILE = click.Path(dir_okay=False, path_type=Path)
_FORMS = click.Choice(["text", "markdown", "html"], case_sensitive=False)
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


@dataclass
class Output:
    """Where a command's figures go, and in what form."""

    project: OpenProject
    out: Path | None
    form: str
    keep_personal: bool
    as_json: bool

    @property
    def wants_page(self) -> bool:
        return bool(self.out) or not self.as_json

    @property
    def is_text(self) -> bool:
        """A page for the terminal is shorter than one to hand on."""
        return not self.out and self.form == "text"

    @cached_property
    def door(self) -> Door:
        return Door.of(self.project.workspace.config, self.keep_personal)

    def deliver(self, document: Document) -> None:
        if self.out:
            sharing.write(document, self.out, self.door)
            warn(f"Wrote {self.out}.")
        elif self.form == "text":
            print_document(sharing.redacted(document, self.door))
        else:
            click.echo(sharing.render(document, self.form, self.door).encode(), nl=False)

    def print_json(self, data: Any) -> None:
        print_json(self.door.out(data))

    def print_json_lines(self, lines: Iterable[Any]) -> None:
        print_json_lines(self.door.out(list(lines)))


def with_output(command: Command) -> Command:
    """As `with_project`, and passes the options of a page of figures as `output`."""

    @click.option("--out", type=_FILE, metavar="FILE", help="Write a .md or .html file instead.")
    @click.option("--format", "form", type=_FORMS, default="text", help="What to print.")
    @keep_personal_option
    @json_option
    @with_project
    @wraps(command)
    def wrapper(project: OpenProject, /, **given: Any) -> Any:
        chosen = (given.pop(name) for name in ("out", "form", "keep_personal", "as_json"))
        output = Output(project, *chosen)
        if output.out:
            sharing.format_of(output.out)  # a bad name is refused before any work is done
        return command(project, output, **given)

    return wrapper


def width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, _WIDEST)


def print_lines(lines: Iterable[Line]) -> None:
    plain = not sys.stdout.isatty()
    for line in lines:
        click.echo("".join(piece[0] if plain else _styled(piece) for piece in line).rstrip())


def print_document(document: Document) -> None:
    title = (f" {one_line(document.title)}", "bold")
    about = (f" · {one_line(document.subtitle)}" * bool(document.subtitle), "dim")
    print_lines([[title, about], *terminal.lay_out(document, width())])


def _styled(piece: Piece) -> str:
    text, style = piece
    looks = {look: on for name in style.split() for look, on in _STYLES[name].items()}
    return click.style(text, **looks) if looks else text
