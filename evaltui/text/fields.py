"""The fields of the data in a text, each with its place: JSON, tables and `key: value` lines."""

import re
from collections.abc import Iterator

from msgspec import Struct

# Python's spelling of JSON is read too.
_OPENING = re.compile(r"""\{\s{0,99}["']""")
_ATOM = r""" "[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"? | '[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'? | [-\w.+]++ """
_TOKEN = re.compile(rf"(?:({_ATOM})\s*+:\s*+|)(?:({_ATOM})|[][{{}}])", re.VERBOSE)
_LABELLED = re.compile(r"[-* \t]*([^\W\d][\w ()/-]{0,30})\**:\** +(\S.{0,60}?)\s*")
_CELLS = {mark: re.compile(rf'[{mark}]((?:"[^"]*"|[^{mark}])*)') for mark in "|\t;,"}
_HTML_CELL = re.compile(r"<(tr|table)\b|<t[dh]\b[^<>]*>(?:\s|<[^/<>t][^<>]*>)*+([^<]*)", re.I)
_LONGEST_HEADING = 30
_FEWEST_LINES = 3


class Leaf(Struct, gc=False):
    key: str
    parent: str  # the key of the object that holds it
    start: int  # of the key, where that stands beside the value
    value_start: int
    end: int
    value: str  # as written, so a string keeps its quotes
    holder: int  # where that object or row starts
    item: int | None  # where the outermost list item or row around it starts


def leaves(text: str) -> list[Leaf]:
    """Cut-off and broken JSON gives the fields that can be made out."""
    found: list[Leaf] = []
    position = 0
    while "{" in text and (opening := _OPENING.search(text, position)):
        lead = text[max(opening.start() - 100, position) : opening.start()]
        listed = lead.rstrip().endswith("[")
        start = text.rindex("[", 0, opening.start()) if listed else opening.start()
        position = _read_json(text, start, found)
    if not found and "<" in text and ("</t" in text or "</T" in text):
        found = list(_read_html(text))
    if found or text.count("\n") < _FEWEST_LINES - 1:
        return found
    lines, start = [], 0
    for line in text.split("\n"):
        lines.append((start, line))
        start += len(line) + 1
    for mark in _CELLS:
        if mark in text and (found := list(_read_tables(lines, mark))):
            return found
    return list(_read_labelled(lines))


def _read_json(text: str, start: int, found: list[Leaf]) -> int:
    stack: list[tuple[str, str, int, bool, int | None]] = []
    key = parent = ""
    holder, in_list = start, False
    item: int | None = None
    for match in _TOKEN.finditer(text, start):
        name, value = match.groups()
        at, end = match.span()
        if name:
            key = name.strip("\"'")
        if value:
            found.append(Leaf(key, parent, at, end - len(value), end, value, holder, item))
        elif (bracket := text[end - 1]) in "[{":
            stack.append((key, parent, holder, in_list, item))
            if bracket == "{":
                parent, holder = key, end - 1
                item = holder if in_list and item is None else item
            in_list = bracket == "["
        else:
            key, parent, holder, in_list, item = stack.pop()
            if not stack:
                return end
    return len(text)


def _read_tables(lines: list[tuple[int, str]], mark: str) -> Iterator[Leaf]:
    """Two or more lines under a line of short headings, all with as many cells."""
    index = 0
    while index < len(lines):
        header, first = lines[index][1], index + 1
        index = first
        # Prose has a space after its commas.
        if mark not in header or (mark in ",;" and f"{mark} " in header):
            continue
        keys = [cell.strip('"*') for _, cell in _cells(header, mark)]
        # "6,489" over "7,500" is a column of figures.
        figures = mark == "," and not any(map(str.isalpha, header))
        if figures or any(len(key) > _LONGEST_HEADING for key in keys):
            continue
        rows = []
        while index < len(lines) and len(cells := _cells(lines[index][1], mark)) == len(keys):
            rows.append((lines[index][0], cells))
            index += 1
        for row, cells in rows if len(rows) >= _FEWEST_LINES - 1 else ():
            for key, (at, cell) in zip(keys, cells, strict=True):
                if cell.strip("-:"):
                    yield Leaf(key, "", row + at, row + at, row + at + len(cell), cell, row, row)


def _read_html(text: str) -> Iterator[Leaf]:
    """The rows that have as many cells as their table's first."""
    rows: list[list[tuple[int, str]]] = [[]]
    firsts = {0}
    for match in _HTML_CELL.finditer(text):
        if not match[1]:
            rows[-1].append((match.start(2), match[2].rstrip()))
        elif rows[-1]:
            rows.append([])
        if match[1] and match[1].lower() == "table":
            firsts.add(len(rows) - 1)
    keys: list[str] = []
    for index, cells in enumerate(rows):
        if index in firsts:
            keys = [cell for _, cell in cells]
        elif len(cells) == len(keys):
            for key, (at, cell) in zip(keys, cells, strict=True):
                yield Leaf(key, "", at, at, at + len(cell), cell, cells[0][0], cells[0][0])


def _cells(line: str, mark: str) -> list[tuple[int, str]]:
    cells, end = [], -1
    for cell in _CELLS[mark].findall(mark + line) if '"' in line else line.split(mark):
        end += len(cell) + 1
        cells.append((end - len(cell.lstrip()), cell.strip()))
    return cells


def _read_labelled(lines: list[tuple[int, str]]) -> Iterator[Leaf]:
    """Each run of three or more `key: value` lines is one record."""
    run: list[Leaf] = []
    for start, line in [*lines, (0, "")]:
        if len(line) < 120 and (match := _LABELLED.fullmatch(line)):
            key, value, end = (start + at for at in (match.start(1), *match.span(2)))
            holder = run[0].holder if run else start
            run.append(Leaf(match[1], "", key, value, end, match[2], holder, None))
        elif run:
            yield from run if len(run) >= _FEWEST_LINES else ()
            run = []
