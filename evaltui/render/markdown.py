"""A document as Markdown, for a pull request or a wiki."""

import re
from collections.abc import Iterable, Iterator

from evaltui.render.chart import PAGE_HEIGHT, PAGE_WIDTH, Plot
from evaltui.render.document import Cell, Document, Example, Section
from evaltui.text.safe import one_line

# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])")
# Forges turn these into links and notifications, escaped or not.
_LINKED = re.compile(r"(@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.))", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])(?=\s|$|[-=])")


def escape(text: str) -> str:
    """One line of untrusted text, which no Markdown reader takes for markup."""
    line = _MARKUP.sub(r"\\\g<0>", _LINKED.sub("\\1\u2060", one_line(text, 2000)))
    return _BLOCK_START.sub(r"\1\\\2", line)


def render(document: Document) -> str:
    return "\n\n".join(filter(None, _blocks(document))) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    yield f"# {escape(document.title)}"
    yield escape(document.subtitle)
    verdict = f"**{escape(document.verdict.text.capitalize())}.** " if document.verdict else ""
    yield verdict + escape(document.lead)
    yield " · ".join(escape(part.text) for part in document.split)
    if tiles := document.tiles:
        figures = [f"**{escape(tile.cell.text)}**" for tile in tiles]
        yield _table([t.title for t in tiles], [figures, [escape(t.note) for t in tiles]], "---")
    yield from (f"> **Note:** {escape(warning)}" for warning in document.warnings)
    for section in document.sections:
        yield from _section(section)
    if document.examples:
        yield f"## {escape(document.examples_title)}"
        yield escape(document.examples_note)
    for example in document.examples:
        yield from _example(example)
    yield escape(document.footer)


def _section(section: Section) -> Iterator[str]:
    yield f"## {escape(section.title)}"
    if section.plot:
        lines = Plot(section.plot, PAGE_WIDTH, PAGE_HEIGHT).lines()
        yield _fenced("\n".join("".join(text for text, _ in line).rstrip() for line in lines))
    if section.rows:
        heading = section.heading or [""] * len(section.rows[0])
        rows = [[_cell(cell, section.chart) for cell in row] for row in section.rows]
        yield _table(heading, rows, "---" if section.prose or section.chart else "--:")
    yield from map(escape, section.notes)


def _cell(cell: Cell, chart: bool) -> str:
    bar = "█" * max(1, round(cell.bar * 20)) + " " if chart and cell.bar else ""
    return bar + escape(cell.text)


def _table(heading: list[str], rows: Iterable[list[str]], align: str) -> str:
    lines = [[escape(text) for text in heading], ["---", *[align] * (len(heading) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _example(example: Example) -> Iterator[str]:
    yield f"### {escape(example.id)}: {example.verdict}, severity {example.severity:.0f}"
    yield "\n".join(f"- {escape(finding)}" for finding in example.findings)
    for excerpt in example.excerpts:
        yield f"{escape(excerpt.title)}:\n\n{_fenced(excerpt.bracketed())}"


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
