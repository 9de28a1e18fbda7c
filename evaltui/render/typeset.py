"""Set prose, JSON, code and Markdown tables in rows of a given width.

A row only points into its text, and no character is ever changed, so marks keep their offsets.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from evaltui.render import layout
from evaltui.render.layout import Piece

Kind = Literal["prose", "json", "code", "table", "line"]
Range = tuple[int, int]


class Row(NamedTuple):
    start: int
    end: int
    indent: int = 0
    parts: tuple[Range | Piece, ...] = ()  # in place of start to end: ranges, and what lies between
    style: str = ""


_QUOTED = r""""(?:[^"\\]++|\\.)*+"?|(?<!\w)'(?:[^'\\]++|\\.)*+'?"""
_SHORT = r"\{(?=[^{}\[\]]{0,24}\})|\[(?=[^{}\[\]]{0,40}\])"
_JSON_LINE = re.compile(
    rf"""\s*+([}}\]]\s*,?|(?:{_QUOTED}|(?!\A)(?:{_SHORT})(?:{_QUOTED}|[^]}}])*+[]}}]?"""
    r"""|[^{}\[\],])*+[{\[,]?)"""
)
_JSON_START = re.compile(r"""\s*(?:\[\s*)*(?:\{\s*(["'])[^"'\n]*\1\s*:|\[\s*"[^"\n]*",)""")
_FENCED = r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)[ \t\r]*$|\Z)"
_PIPED = r"[^|\n]*+\|.*+"
_TABLE = rf"^{_PIPED}\n(?={_PIPED})[ \t|:]*+-[-: \t|\r]*+$(?:\n{_PIPED})*"
_STRUCTURES = re.compile(f"(?P<code>{_FENCED})|(?P<table>{_TABLE})", re.MULTILINE)
_CELL = re.compile(r"(?:[^|\\\n]++|\\.?)*+")
_LINE = re.compile(r"^.*$", re.MULTILINE)
_LEAD = re.compile(r" *(?:(?:[-*•+]|\d{1,3}[.)]) +)?")
_HAS_LEAD = re.compile(r"^(?: |[-*•+] |\d{1,3}[.)] )", re.MULTILINE)
_SYNTAX: dict[Kind, re.Pattern[str]] = {
    "prose": re.compile(
        r"(?P<bold>^#{1,6} .*|\*\*[^*\n]{1,200}\*\*)|(?P<code>`[^`\n]{1,200}`)"
        r"|(?P<second>\[(?:image|audio|video|file)(?:, [\d,]+ KB)?\](?: #[a-z]{10}\b)?"
        r"|^[\w.-]+(?=\(\{\}?\)?$))"
        r'|(?P<accent>(?<=  )"[^"\n]{1,80}"(?=: ))',
        re.MULTILINE,
    ),
    "json": re.compile(r"""(?P<accent>(?<!\\)(["'])[^"'\n\\]{1,80}\2(?=\s*:))"""),
    "table": re.compile(r"(?P<bold>\*\*[^*|\n]{1,200}\*\*)"),
}
_HAS_SYNTAX = re.compile(r"""[*`#[{]|["']:""")
_SYNTAX_REACH = 200
_TAB = 4
_RULE = " │ "
_NARROWEST_COLUMN = 8


def sections(text: str) -> Iterator[tuple[Kind, int, int]]:
    """The stretches of a text that are set in different ways."""
    if _JSON_START.match(text) and "\n" not in text.strip():
        yield "json", 0, len(text)
        return
    position = 0
    if "```" in text or "~~~" in text or "|" in text:
        for found in _STRUCTURES.finditer(text):
            if found.start() > position:
                yield "prose", position, found.start()
            yield "code" if found["code"] else "table", *found.span()
            position = found.end() + 1
    if position < len(text) or not position:
        yield "prose", position, len(text)


def syntax_styles(kind: Kind, text: str, start: int, end: int) -> list[tuple[int, int, str]]:
    """The styles that a row takes from its own syntax."""
    window = max(0, start - _SYNTAX_REACH * (kind != "json")), end + _SYNTAX_REACH
    if kind not in _SYNTAX or not _HAS_SYNTAX.search(text, *window):
        return []
    near = _SYNTAX[kind].finditer(text, *window)
    found = (m for m in near if m.start() < end and m.end() > start)
    return [(max(start, m.start()), min(end, m.end()), m.lastgroup or "") for m in found]


def rows(kind: Kind, text: str, width: int) -> Iterator[Row]:
    return _SETTERS[kind](text, width)


def _wrapped(text: str, start: int, end: int, width: int, indent: int, hang: int) -> Iterator[Row]:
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


def _prose(text: str, width: int) -> Iterator[Row]:
    if not _HAS_LEAD.search(text):
        yield from (Row(start, end) for start, end in layout.row_spans(text, width))
        return
    for line in _LINE.finditer(text.removesuffix("\n")):
        lead = _LEAD.match(line[0])
        hang = lead.end() + 2 * line[0].startswith('"', lead.end()) if lead and lead[0] else 0
        yield from _wrapped(text, *line.span(), width, 0, hang)


def _json(text: str, width: int) -> Iterator[Row]:
    depth = 0
    for found in _JSON_LINE.finditer(text):
        if line := found[1]:
            depth = max(0, depth - (line[0] in "}]"))
            yield from _wrapped(text, *found.span(1), width, 2 * depth, 2)
            depth += line[-1] in "{["


def _code(text: str, width: int) -> Iterator[Row]:
    lines, text = _LINE.finditer(text), text.replace("\t", " ")
    for line in lines:
        start, code = line.start(), line[0]
        if code.lstrip().startswith(("```", "~~~")):
            yield from (r._replace(style="dim") for r in _wrapped(text, *line.span(), width, 0, 0))
        elif _JSON_START.match(code) and len(code) > width:
            yield from (
                r._replace(start=start + r.start, end=start + r.end)
                for r in _json(text[start : line.end()], width)
            )
        else:
            lead = code[: len(code) - len(code.lstrip(" \t"))]
            tabs = lead.count("\t") * (_TAB - 1)
            first, *others = _wrapped(text, *line.span(), width, tabs, len(lead) + 2)
            yield first
            for row in others:
                mark = (" " * max(0, row.indent - 2) + "↪ ", "faint")
                yield Row(row.start, row.end, parts=(mark, (row.start, row.end)))


def _line(text: str, width: int) -> Iterator[Row]:
    yield Row(0, len(text))


def _table(text: str, width: int) -> Iterator[Row]:
    header, _, *body = (_cells(text, *line.span()) for line in _LINE.finditer(text))
    grid = [header, *body]
    sizes = [1] * max(map(len, grid))
    for cells in grid:
        for column, (start, end) in enumerate(cells):
            sizes[column] = max(sizes[column], layout.cells(text[start:end]))
    widths = layout.share(sizes, width - len(_RULE) * (len(sizes) - 1))
    if any(room < min(size, _NARROWEST_COLUMN) for room, size in zip(widths, sizes, strict=True)):
        yield from _records(text, header, body, width)
        return
    rule = ("─┼─".join("─" * room for room in widths), "faint")
    for number, cells in enumerate(grid):
        if number == 1 or (number and widths != sizes):
            at = cells[0][0] if cells else 0
            yield Row(at, at, parts=(rule,))
        yield from _table_row(text, cells, widths, "" if number else "bold")


def _cells(text: str, start: int, end: int) -> list[Range]:
    cells = []
    while start <= end and (cell := _CELL.match(text, start, end)):
        first = cell.end() - len(cell[0].lstrip())
        cells.append((first, first + len(cell[0].strip())))
        start = cell.end() + 1
    outer = [n for n in (0, len(cells) - 1) if cells[n][0] == cells[n][1]]
    return [cell for n, cell in enumerate(cells) if n not in outer]


def _table_row(text: str, cells: list[Range], widths: list[int], style: str) -> Iterator[Row]:
    columns = [
        [(row.start, row.end) for row in _wrapped(text, *cell, room, 0, 0)]
        for cell, room in zip(cells, widths, strict=False)
    ]
    for depth in range(max(map(len, columns), default=0)):
        parts: list[Range | Piece] = []
        for column, room in enumerate(widths):
            shown = columns[column][depth:] if column < len(columns) else []
            start, end = shown[0] if shown else (0, 0)
            gap = " " * (room - layout.cells(text[start:end]))
            parts += [(start, end), (gap + _RULE, "faint")]
        yield Row(cells[0][0], cells[-1][1], parts=tuple(parts[:-1]), style=style)


def _records(text: str, header: list[Range], body: list[list[Range]], width: int) -> Iterator[Row]:
    """A table too wide for its pane: each row becomes a list of names and values."""
    if not body:
        yield from _prose(text, width)
    names = min(max((layout.cells(text[a:b]) for a, b in header), default=0), width // 2 - 1)
    widths = [max(names, 1), max(width - names - len(_RULE), 1)]
    for number, cells in enumerate(body):
        if number and cells:
            yield Row(cells[0][0], cells[0][0], parts=(("─" * width, "faint"),))
        for column, cell in enumerate(cells):
            name = header[column] if column < len(header) else (cell[0], cell[0])
            yield from _table_row(text, [name, cell], widths, "")


_SETTERS: dict[Kind, Callable[[str, int], Iterator[Row]]] = {
    "prose": _prose,
    "json": _json,
    "code": _code,
    "table": _table,
    "line": _line,
}
