"""Make a page of figures fit to hand on: a file, with no personal details in it."""

from collections.abc import Iterable
from pathlib import Path

from evaltui import outputs
from evaltui.errors import EvaltuiError
from evaltui.measure import examples
from evaltui.measure.table import Results
from evaltui.redact.door import Door
from evaltui.render import markdown, page
from evaltui.render.document import Document
from evaltui.store import cases
from evaltui.workspace import Workspace

_FORMATS = {"markdown": markdown.render, "html": page.render}
_KINDS = {"markdown": outputs.MARKDOWN, "html": outputs.HTML}
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}


def format_of(path: Path) -> str:
    """Raises if the page cannot be written there."""
    if not (name := _SUFFIXES.get(path.suffix.lower())):
        raise EvaltuiError(f"Cannot tell what to write as {path.name}. End it in .md or .html.")
    outputs.check(path, _KINDS[name])
    return name


def write(document: Document, path: Path, door: Door) -> None:
    name = format_of(path)
    outputs.write(path, _KINDS[name], outputs.sealed(render(document, name, door)))


def render(document: Document, form: str, door: Door) -> str:
    """The only way from a page to Markdown or HTML."""
    return _FORMATS[form](redacted(document, door))


def redacted(document: Document, door: Door) -> Document:
    if door.is_open:
        return document
    clean = door.out(document)
    for example, before in zip(clean.examples, document.examples, strict=True):
        for excerpt, old in zip(example.excerpts, before.excerpts, strict=True):
            excerpt.marks = examples.moved(old.marks, old.text, excerpt.text)
    if clean.examples:
        clean.footer += " Personal details that were recognised are replaced by stand-ins."
    return clean


def learn_ids(ws: Workspace, named: Iterable[Results], door: Door) -> None:
    """Before their ids are shared without their cases."""
    ids: dict[int, str] = {}
    for results in () if door.is_open else named:
        ids.update(zip(results.keys(), results.ids(), strict=True))
    door.learn_ids(ids, lambda rows: (stored.case for stored in cases.load(ws.db, rows)))
