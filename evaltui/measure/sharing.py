"""Make a page of figures fit to hand on: a file, with no personal details in it."""

from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.redact.redactor import Redactor
from evaltui.render import markdown, page
from evaltui.render.document import Document

FORMATS = {"markdown": markdown.render, "html": page.render}
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise EvaltuiError(f"Cannot tell what to write as {path.name}. End it in .md or .html.")
    return _SUFFIXES[path.suffix.lower()]


def write(document: Document, path: Path) -> None:
    text = FORMATS[format_of(path)](document)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise EvaltuiError(f"Cannot write {path}: {error.strerror}.") from None


def redacted(document: Document, redactor: Redactor | None) -> Document:
    """Replace personal details in its names and sentences. Cases are redacted as they are read."""
    if redactor is None:
        return document
    sections = document.sections
    cells = [c for s in sections for row in s.rows for c in (row if s.prose else row[:1])]
    plots = [section.plot for section in sections if section.plot]
    texts = [
        [document.title, document.subtitle, document.lead],
        document.warnings,
        [cell.text for cell in cells],
        [[section.title, section.heading, section.notes] for section in sections],
        [[list(plot.labels), list(plot.marks.values())] for plot in plots],
    ]
    (head, document.warnings, names, frames, captions), _ = redactor.data(texts)
    document.title, document.subtitle, document.lead = head
    for cell, name in zip(cells, names, strict=True):
        cell.text = name
    for section, frame in zip(sections, frames, strict=True):
        section.title, section.heading, section.notes = frame
    for plot, (labels, marks) in zip(plots, captions, strict=True):
        plot.labels, plot.marks = labels, dict(zip(plot.marks, marks, strict=True))
    if document.examples:
        document.footer += " Personal details that were recognised are replaced by stand-ins."
    return document
