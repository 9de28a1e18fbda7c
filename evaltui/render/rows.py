"""A row of set text, and wrapping text into such rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from evaltui.render import layout
from evaltui.render.emphasis import Stretch
from evaltui.render.layout import Piece

Part = Stretch | Piece


class Row(NamedTuple):
    start: int
    end: int
    indent: int = 0
    parts: tuple[Part, ...] = ()  # in place of start to end: stretches, and what lies between
    style: str = ""
    head: tuple["Row", ...] = ()  # of its table, which stays in view above it


def wrapped(text: str, start: int, end: int, width: int, indent: int, hang: int) -> Iterator[Row]:
    """One line, with the rows after its first indented by `hang` more."""
    line = text[start:end]
    indent = min(indent, width // 2)
    if layout.cells(line) <= width - indent:
        yield Row(start, end, indent)
        return
    first = next(layout.row_spans(line, width - indent))[1]
    yield Row(start, start + first, indent)
    rest = line[first:].lstrip(" ")
    indent, start = min(indent + hang, width // 2), end - len(rest)
    for a, b in layout.row_spans(rest, width - indent) if rest else ():
        yield Row(start + a, start + b, indent)


def flowed(text: str, parts: Sequence[Part], width: int, hang: int) -> Iterator[Row]:
    """Wrap what is drawn of these parts, which may leave out characters between them."""
    drawn = [text[p.start : p.end] if isinstance(p, Stretch) else p[0] for p in parts]
    edges = list(accumulate(map(len, drawn), initial=0))
    reached = next((part.start for part in parts if isinstance(part, Stretch)), 0)
    for row in wrapped("".join(drawn), 0, edges[-1], width, 0, hang):
        inside: list[Part] = []
        start = reached
        for number in range(bisect_right(edges, row.start) - 1, bisect_left(edges, row.end)):
            part, at = parts[number], edges[number]
            first, last = max(row.start, at) - at, min(row.end, edges[number + 1]) - at
            if isinstance(part, Stretch):
                inside.append(Stretch(part.start + first, part.start + last, part.style))
                reached = max(reached, part.start + last)
            else:
                inside.append((part[0][first:last], part[1]))
        yield Row(start, reached, row.indent, tuple(inside) or (("", ""),))
