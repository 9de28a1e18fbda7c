"""Set prose, JSON, code and Markdown tables in rows of a given width.

A row only points into its text. It may leave out syntax, but changes no character, so marks keep
their offsets.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from operator import add
from typing import Literal, NamedTuple

from evaltui.render import emphasis, layout
from evaltui.render.emphasis import Stretch
from evaltui.render.json_lists import Cell, Path, Range, RecordList, record_list
from evaltui.render.layout import Piece

Kind = Literal["prose", "json", "code", "table", "line", "raw"]
Part = Stretch | Piece


class Row(NamedTuple):
    start: int
    end: int
    indent: int = 0
    parts: tuple[Part, ...] = ()  # in place of start to end: stretches, and what lies between
    style: str = ""
    head: tuple["Row", ...] = ()  # of its table, which stays in view above it


_QUOTED = r""""(?:[^"\\]++|\\.)*+"?|(?<!\w)'(?:[^'\\]++|\\.)*+'?"""
_SHORT = r"\{(?=[^{}\[\]]{0,24}\})|\[(?=[^{}\[\]]{0,40}\])"
_JSON_LINE = re.compile(
    rf"""\s*+([}}\]]\s*,?|(?:{_QUOTED}|(?!\A)(?:{_SHORT})(?:{_QUOTED}|[^]}}])*+[]}}]?"""
    r"""|[^{}\[\],])*+[{\[,]?)"""
)
_BRACKET = re.compile(r"[]{}]|, ?")
_BRACKETS = re.compile(r"(?=\s*[]{}])(?:\s*[]}]\s*+,?)*+(?:\s*\{)?")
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
        r"(?P<second>\[(?:image|audio|video|file)(?:, [\d,]+ KB)?\](?: #[a-z]{10}\b)?"
        r"|^[\w.-]+(?=\(\{\}?\)?$))"
        r'|(?P<accent>(?<=  )"[^"\n]{1,80}"(?=: ))',
        re.MULTILINE,
    ),
    "json": re.compile(r"""(?P<accent>(?<!\\)(["'])[^"'\n\\]{1,80}\2(?=\s*:))"""),
}
_HAS_SYNTAX = re.compile(r"""[\[{]|["']:""")
_SYNTAX_REACH = 200
_TAB = 4
_RULE = " │ "
_NARROWEST_COLUMN = 8
_LONGEST_UNBROKEN = 24  # cells; a longer word, such as a link, may break in a table
_PICTURE = re.compile(r"https?://\S*(/[^/\s]+\.(?:png|jpe?g|gif|svg|webp))")
_BETWEEN_RECORDS = re.compile(r"\},\s*(?=\{)")
_RECORDS = re.compile(r'\[\s*\{\s*"')


def sections(text: str) -> Iterator[tuple[Kind, int, int]]:
    """The stretches of a text that are set in different ways."""
    listed = text.rstrip().endswith(("]", "}")) and _RECORDS.search(text)
    if _JSON_START.match(text) and (listed or "\n" not in text.strip()):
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


@lru_cache(32)  # a pane is built again when one of its folds opens
def rows(kind: Kind, text: str, width: int) -> tuple[Row, ...]:
    return tuple(_SETTERS[kind](text, width))


def record_start(text: str, start: int, end: int) -> int:
    """Where to cut into long JSON, so that what follows can be set as JSON too."""
    between = _JSON_START.match(text) and _BETWEEN_RECORDS.search(text, start, end)
    return between.end() if between else start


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


def _plain(text: str, width: int) -> Iterator[Row]:
    return (Row(start, end) for start, end in layout.row_spans(text, width))


def _prose(text: str, width: int) -> Iterator[Row]:
    if not (_HAS_LEAD.search(text) or has_markdown(text)):
        yield from _plain(text, width)
        return
    for line in _LINE.finditer(text.removesuffix("\n")):
        lead = _LEAD.match(line[0])
        hang = lead.end() + 2 * line[0].startswith('"', lead.end()) if lead and lead[0] else 0
        if not has_markdown(line[0]):
            yield from _wrapped(text, *line.span(), width, 0, hang)
        elif emphasis.RULE.fullmatch(line[0]):
            yield Row(*line.span(), parts=(("─" * width, "faint"),))
        else:
            sign, start, style = emphasis.opening(text, *line.span())
            parts: list[Part] = [(sign, "dim")]
            parts += emphasis.stretches(text, start, line.end(), style)
            yield from _flowed(text, parts, width, len(sign) or hang)


def has_markdown(text: str) -> bool:
    """Whether it may have. Most text is ruled out at a glance."""
    return any(sign in text for sign in "*`_#>-+") and bool(emphasis.MAY_HOLD.search(text))


def _flowed(text: str, parts: Sequence[Part], width: int, hang: int) -> Iterator[Row]:
    """Wrap what is drawn of these parts, which may leave out characters between them."""
    drawn = [text[p.start : p.end] if isinstance(p, Stretch) else p[0] for p in parts]
    edges = list(accumulate(map(len, drawn), initial=0))
    reached = next((part.start for part in parts if isinstance(part, Stretch)), 0)
    for row in _wrapped("".join(drawn), 0, edges[-1], width, 0, hang):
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


def _json(text: str, width: int) -> Iterator[Row]:
    depth = position = 0
    if listed := record_list(text, 0):  # from the middle of a list
        yield from _record_rows(text, listed, width, 0)
        position = listed.end
    while position < len(text) and (found := _JSON_LINE.match(text, position)):
        position = max(found.end(), position + 1)
        if line := found[1].rstrip():
            depth = max(0, depth - (line[0] in "}]"))
            start = found.start(1)
            if line[0] in "}]" and (more := _BRACKETS.match(text, position)):
                # Brackets that follow each other share a row, or they would fill the pane.
                line, position = text[start : more.end()], more.end()
                depth = max(0, depth - more[0].count("}") - more[0].count("]"))
                each = _BRACKET.finditer(text, start, position)
                parts = [Stretch(*bracket.span(), "") for bracket in each]
                yield from _flowed(text, [(" " * min(2 * depth, width // 2), ""), *parts], width, 0)
            else:
                yield from _wrapped(text, start, start + len(line), width, 2 * depth, 2)
            depth += line[-1] in "{["
            if line[-1] == "[" and (listed := record_list(text, position)):
                yield from _record_rows(text, listed, width, min(2 * depth, width // 4))
                position = listed.end


def _record_rows(text: str, listed: RecordList, width: int, indent: int) -> Iterator[Row]:
    """A table or, where its columns do not fit, a paragraph for each record."""
    grid = [
        [
            _legible(text, record[path].value) if path in record else (0, 0)
            for path in listed.columns
        ]
        for record in listed.records
    ]
    values = [{text[a:b] for a, b in column} for column in zip(*grid, strict=True)]
    names = [text[slice(*names[-1])] for names in listed.columns.values()]
    full = [max(map(layout.cells, column)) for column in values]
    roomy = [max(size, layout.cells(name)) for size, name in zip(full, names, strict=True)]
    words = [max(map(layout.cells, " ".join(column).split()), default=0) for column in values]
    least = [
        min(max(size, min(len(name), 5), 2), _LONGEST_UNBROKEN)
        for size, name in zip(words, names, strict=True)
    ]
    for floor, rule, margin in (
        (list(map(min, roomy, [_LONGEST_UNBROKEN] * len(roomy))), _RULE, indent),
        (least, "│", 0),
    ):
        widths, room = floor, width - margin - len(rule) * (len(floor) - 1)
        if sum(floor) > room:
            continue
        for wish in full, roomy:  # whole values come before whole names
            wants = [max(0, a - b) for a, b in zip(wish, widths, strict=True)]
            widths = list(map(add, widths, layout.share(wants, room - sum(widths))))
        head = tuple(row._replace(indent=margin) for row in _head(text, listed, widths, rule))
        yield from head
        for number, cells in enumerate(grid):
            filled = [cell for cell in cells if cell[1]]
            start, end = min(filled)[0], max(filled)[1]
            for row in _table_row(
                text, cells, widths, "code" * (number % 2 and len(widths) > 2), rule
            ):
                yield row._replace(start=start, end=end, indent=margin, head=head)
        return
    for record in listed.records:
        yield from _flowed(text, _record_parts(text, record), width, 2)


def _head(text: str, listed: RecordList, widths: list[int], rule: str) -> Iterator[Row]:
    """The columns' names, under those of the objects that hold them."""
    columns = list(listed.columns.items())
    at = columns[0][1][0][0]
    for depth in range(max(len(path) for path, _ in columns) - 1):
        cells, rooms = [], []
        groups = [path[:-1][: depth + 1] for path, _ in columns]
        for group, members in groupby(range(len(columns)), groups.__getitem__):
            numbers = list(members)
            cells.append(columns[numbers[0]][1][depth] if len(group) > depth else (0, 0))
            rooms.append(sum(widths[n] + len(rule) for n in numbers) - len(rule))
        yield Row(at, at, parts=_names(text, cells, rooms, rule), style="dim")
    last = [names[-1] for _, names in columns]
    yield Row(at, at, parts=_names(text, last, widths, rule), style="accent underline")


def _names(text: str, names: list[Range], widths: list[int], rule: str) -> tuple[Part, ...]:
    """One row of them, each cut to its column."""
    parts: list[Part] = []
    for (start, end), room in zip(names, widths, strict=True):
        fitted = layout.fit(text[start:end], room)
        whole = fitted.startswith(text[start:end])
        kept = end - start if whole else len(fitted.removesuffix("…").rstrip(" "))
        parts += [Stretch(start, start + kept, ""), (fitted[kept:], "dim"), (rule, "faint")]
    return tuple(parts[:-1])


def _legible(text: str, value: Range) -> Range:
    """Of a picture's address, which nobody reads, only the name of its file."""
    picture = _PICTURE.fullmatch(text, *value)
    return picture.span(1) if picture else value


def _record_parts(text: str, record: Mapping[Path, Cell]) -> list[Part]:
    parts: list[Part] = []
    before: Path = ()
    for path, (names, value) in record.items():
        between = ", " if len(path) > 1 and path[0] in before[:1] else " · "
        parts.append((between if parts else "• ", "dim"))
        for depth, name in enumerate(names, 1):
            if path[:depth] != before[:depth]:
                parts += [Stretch(*name, "accent" if depth == 1 else "dim"), layout.SPACE]
        parts.append(Stretch(*_legible(text, value), ""))
        before = path
    return parts


def _code(text: str, width: int) -> Iterator[Row]:
    lines, text = _LINE.finditer(text), text.replace("\t", " ")
    for line in lines:
        start, code = line.start(), line[0]
        if code.lstrip().startswith(("```", "~~~")):
            yield from (r._replace(style="dim") for r in _wrapped(text, *line.span(), width, 0, 0))
        elif _JSON_START.match(code) and len(code) > width:
            yield from (_moved(row, start) for row in _json(text[start : line.end()], width))
        else:
            lead = code[: len(code) - len(code.lstrip(" \t"))]
            tabs = lead.count("\t") * (_TAB - 1)
            first, *others = _wrapped(text, *line.span(), width, tabs, len(lead) + 2)
            yield first
            for row in others:
                mark = (" " * max(0, row.indent - 2) + "↪ ", "faint")
                yield Row(row.start, row.end, parts=(mark, Stretch(row.start, row.end, "")))


def _line(text: str, width: int) -> Iterator[Row]:
    yield Row(0, len(text))


def _table(text: str, width: int) -> Iterator[Row]:
    header, _, *body = (_cells(text, *line.span()) for line in _LINE.finditer(text))
    grid = [header, *body]
    sizes = [1] * max(map(len, grid))
    for cells in grid:
        for column, (start, end) in enumerate(cells):
            sizes[column] = max(
                sizes[column], _drawn_width(text, emphasis.stretches(text, start, end))
            )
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


def _table_row(
    text: str, cells: list[Range], widths: list[int], style: str, rule: str = _RULE
) -> Iterator[Row]:
    columns = [_cell_rows(text, cell, room) for cell, room in zip(cells, widths, strict=False)]
    for depth in range(max(map(len, columns), default=0)):
        parts: list[Part] = []
        for column, room in enumerate(widths):
            shown = columns[column][depth:] if column < len(columns) else []
            inside, size = shown[0] if shown else ((), 0)
            parts += [*inside, (" " * (room - size), style), (rule, f"{style} faint")]
        yield Row(cells[0][0], cells[-1][1], parts=tuple(parts[:-1]), style=style)


def _cell_rows(text: str, cell: Range, room: int) -> list[tuple[Sequence[Part], int]]:
    """The parts and the width of each."""
    held = text[cell[0] : cell[1]]
    if "*" not in held and "`" not in held and (size := layout.cells(held)) <= room:
        return [([Stretch(*cell, "")], size)]
    rows = _flowed(text, list(emphasis.stretches(text, *cell)), room, 0)
    return [(row.parts, _drawn_width(text, row.parts)) for row in rows]


def _drawn_width(text: str, parts: Iterable[Part]) -> int:
    return sum(layout.cells(text[p.start : p.end]) for p in parts if isinstance(p, Stretch))


def _moved(row: Row, by: int) -> Row:
    parts = tuple(
        Stretch(p.start + by, p.end + by, p.style) if isinstance(p, Stretch) else p
        for p in row.parts
    )
    return row._replace(start=row.start + by, end=row.end + by, parts=parts, head=())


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
    "raw": _plain,
}
