"""A document as one HTML page that needs no network and runs no script."""

import html
from collections.abc import Iterator
from importlib.resources import files

from evaltui.render.chart import Chart, value_axis
from evaltui.render.document import Cell, Document, Example, Excerpt, Section
from evaltui.render.layout import cut
from evaltui.text.safe import visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_TONES = {"pass": "good", "fail": "bad", "unchecked": "warn"}
_WIDE_TABLE = 6  # columns
_PLOT_ROWS, _PLOT_LABELS = 13, 7


def render(document: Document) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    body = "\n".join(_body(document))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_text(document.title)}</title>
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


def _text(text: str) -> str:
    return html.escape(visible(text))


def _body(document: Document) -> Iterator[str]:
    yield f"<header><h1>{_text(document.title)}</h1>"
    yield f'<p class="dim">{_text(document.subtitle)}</p></header>'
    if badge := document.verdict:
        yield f'<p class="lead"><b class="badge {badge.tone}">{_text(badge.text)}</b>'
        yield f"{_text(document.lead)}</p>"
    elif document.lead:
        yield f'<p class="lead">{_text(document.lead)}</p>'
    if document.split:
        yield '<div class="split" aria-hidden="true">'
        yield from (
            f'<i class="{p.tone}" style="flex:{p.bar:.4f}"></i>' for p in document.split if p.bar
        )
        yield '</div><p class="legend">'
        yield from (f'<span><i class="{p.tone}"></i>{_text(p.text)}</span>' for p in document.split)
        yield "</p>"
    yield '<dl class="tiles">'
    for tile in document.tiles:
        yield f"<div><dt>{_text(tile.title)}</dt>"
        yield f'<dd class="figure {tile.cell.tone}">{_text(tile.cell.text)}</dd>'
        yield f'<dd class="dim">{_text(tile.note)}</dd></div>'
    yield "</dl>"
    yield from (f'<p class="warning">{_text(warning)}</p>' for warning in document.warnings)
    yield "<main>"
    for section in document.sections:
        yield from _section(section)
    yield "</main>"
    if document.examples:
        yield f'<h2 class="part">{_text(document.examples_title)}</h2>'
        yield f'<p class="dim">{_text(document.examples_note)}</p>'
    for example in document.examples:
        yield from _example(example)
    yield f'<footer class="dim">{_text(document.footer)}</footer>'


def _section(section: Section) -> Iterator[str]:
    wide = section.prose or section.plot or len(section.heading) >= _WIDE_TABLE
    yield f'<section class="{"wide" if wide else ""}"><h2>{_text(section.title)}</h2>'
    if section.plot:
        yield from _plot(section.plot)
    if section.rows:
        yield from _chart(section) if section.chart else _table(section)
    yield from (f'<p class="note dim">{_text(note)}</p>' for note in section.notes)
    yield "</section>"


def _table(section: Section) -> Iterator[str]:
    yield f'<div class="scroll"><table class="{"prose" if section.prose else ""}">'
    if section.heading:
        titles = "".join(f'<th scope="col">{_text(title)}</th>' for title in section.heading)
        yield f"<thead><tr>{titles}</tr></thead>"
    for name, *cells in section.rows:
        first = f'<th scope="row" class="{name.tone}">{_text(name.text)}</th>'
        yield f"<tr>{first}{''.join(map(_cell, cells))}</tr>"
    yield "</table></div>"


def _cell(cell: Cell) -> str:
    if cell.bar is None:
        return f'<td class="{cell.tone}">{_text(cell.text)}</td>'
    bar = f'<span class="bar"><i style="width:{cell.bar:.1%}"></i></span>'
    return f'<td class="{cell.tone}">{bar}<span class="value">{_text(cell.text)}</span></td>'


def _chart(section: Section) -> Iterator[str]:
    tallest = max(cell.bar or 0 for _, cell in section.rows) or 1
    yield '<div class="chart">'
    for label, cell in section.rows:
        yield f"<div><span>{_text(cell.text)}</span>"
        yield f'<i class="{cell.tone}" style="height:{6 * (cell.bar or 0) / tallest:.2f}rem"></i>'
        yield f'<span class="dim">{_text(label.text)}</span></div>'
    yield "</div>"


def _plot(chart: Chart) -> Iterator[str]:
    """Places are percentages, so that it fills any width and its text keeps its size."""
    axis, count = value_axis(chart, _PLOT_ROWS), len(chart.values)

    def x(point: int) -> str:
        return f"{(point + 0.5) / count:.2%}"

    def y(value: float) -> str:
        return f"{((axis.top - value) / axis.per_row + 0.5) / _PLOT_ROWS:.2%}"

    def line(look: str, x1: str, y1: str, x2: str, y2: str) -> str:
        return f'<line class="{look}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'

    def label(look: str, x: str, y: str, text: str) -> str:
        return f'<text class="{look}" x="{x}" y="{y}">{_text(text)}</text>'

    yield '<div class="plot"><svg role="img">'
    for row, name in axis.labels.items():
        level = y(axis.top - row * axis.per_row)
        yield line("grid", "0", level, "100%", level) + label("level", "-8", level, name)
    if chart.goal is not None:
        level = y(chart.goal)
        yield line("goal", "0", level, "100%", level)
        yield label("goal", "4", level, f"target {chart.target}")
    for point in range(0, count, -(-count // _PLOT_LABELS)):
        yield label("when", x(point), "108%", cut(chart.labels[point], 18))
    for point, change in chart.marks.items():
        yield f"<g><title>{_text(change)}</title>{line('warn', x(point), '0', x(point), '100%')}"
        yield label("warn", x(point), "-6", "▾" if len(chart.marks) > 2 else cut(change, 40))
        yield "</g>"
    for point, value in enumerate(chart.values):
        if value is None:
            continue
        look = "bad" if point in chart.drifted else ""
        if point in chart.links and (earlier := chart.values[chart.links[point]]) is not None:
            yield line(look, x(chart.links[point]), y(earlier), x(point), y(value))
        says = _text(f"{chart.labels[point]}: {chart.show(value)}")
        yield f'<circle class="{look}" cx="{x(point)}" cy="{y(value)}" r="3">'
        yield f"<title>{says}</title></circle>"
    yield from (label("bad", x(point), "100%", "▲") for point in chart.raised)
    yield "</svg></div>"


def _example(example: Example) -> Iterator[str]:
    yield f'<article><h3><b class="badge {_TONES[example.verdict]}">{example.verdict}</b>'
    yield f'<bdi>{_text(example.id)}</bdi> <span class="dim">severity {example.severity:.0f}</span>'
    yield "</h3><ul>"
    yield from (f"<li>{_text(finding)}</li>" for finding in example.findings)
    yield '</ul><div class="panes">'
    for excerpt in example.excerpts:
        yield f'<div><h4>{_text(excerpt.title)}</h4><p dir="auto">{_marked(excerpt)}</p></div>'
    yield "</div></article>"


def _marked(excerpt: Excerpt) -> str:
    tag = '<mark class="fault">' if excerpt.suspect else "<mark>"
    return "".join(
        f"{tag}{_text(text)}</mark>" if marked else _text(text) for text, marked in excerpt.runs()
    )
