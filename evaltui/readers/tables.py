"""Delimited text as numbered rows, and where any table has its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from evaltui.readers.limits import CUT_OFF, MAX_RECORD, check_record
from evaltui.readers.roles import hint, role_of
from evaltui.text.safe import from_csv_cell

Row = tuple[int, list[str]]
Dialect = dict[str, Any]  # the options of `csv.reader`
TOP_ROWS = 40  # where a header may stand
_DELIMITERS = ",\t;|"
_DIALECT_LINES = 2000
_NAME_LENGTH = 80


def find_header(rows: list[list[str]]) -> int:
    """The row that names the columns: titles and notes above it are narrower or name no role."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    widths = Counter(len(cells) for cells in filled if cells)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    wide = next((n for n, cells in enumerate(filled) if cells and len(cells) >= usual), 0)
    roles = [0 if n > wide and _is_case(cells) else _roles(cells) for n, cells in enumerate(filled)]
    best = max(range(len(rows)), key=lambda n: min(roles[n], 3), default=0)
    return best if rows and roles[best] >= 2 and roles[best] > roles[wide] - (best < wide) else wide


def _is_case(cells: list[str]) -> bool:
    """Its values may be words such as `correct` and `f1`, but only a header names a question."""
    named = (hint(cell) for cell in cells[:200] if len(cell) < _NAME_LENGTH)
    return not any(found and found.role == "input" and found.rank < 3 for found in named)


def is_data(cells: list[str]) -> bool:
    """Whether a table starts with a case and has no header: names are no sentences."""
    texts = [cell.strip() for cell in cells]
    sentences = (len(t) > _NAME_LENGTH or (t.endswith(".") and t.count(" ") > 1) for t in texts)
    return len(cells) > 1 and _roles(cells) < 2 and any(sentences)


def _roles(cells: list[str]) -> int:
    return len({role_of(cell) for cell in cells[:200] if len(cell) < _NAME_LENGTH} - {None})


def find_dialect(head: str) -> Dialect:
    """The usual quoting, unless the file only makes sense with backslashes or with no quoting."""
    delimiter = _find_delimiter(head)
    lines = list(islice(io.StringIO(head, newline=None), _DIALECT_LINES))
    rows = list(islice(_reader(lines, {"delimiter": delimiter}), TOP_ROWS)) or [[]]
    start = find_header(rows)
    names = rows[start][1:]
    spaced = any(names) and all(name.startswith(" ") for name in names if name)
    usual: Dialect = {"delimiter": delimiter, "skipinitialspace": spaced}
    others = [usual | {"escapechar": "\\"}] * ('\\"' in head) + [
        usual | {"quoting": csv.QUOTE_NONE}
    ]
    return next((d for d in [usual, *others] if _is_even(lines, d, start)), usual)


def _is_even(lines: list[str], dialect: Dialect, start: int) -> bool:
    reader = _reader(lines, dialect | {"strict": True})
    widths, done = [], 0
    try:
        for row in reader:
            widths.append(len(row))
            done = reader.line_num
    except csv.Error as error:
        # The text may end inside a quoted cell, but a cell does not go on with whole rows.
        inside = [line.count(dialect["delimiter"]) + 1 for line in lines[done + 1 :]]
        if "end of data" not in str(error) or (inside and set(inside) <= set(widths)):
            return False
    return len(set(filter(None, widths[start:-1] or widths[start:]))) <= 1


def _find_delimiter(head: str) -> str:
    """The one that gives a header with known names, and rows as wide as that header."""
    if declared := re.match(r'"?sep=(.)"?\s', head):
        return declared[1]

    def fit(delimiter: str) -> tuple[int, bool, float, int]:
        reader = _reader(
            io.StringIO(head, newline=""), {"delimiter": delimiter, "skipinitialspace": True}
        )
        rows = [row for row in islice(reader, TOP_ROWS) if row] or [[]]
        header, *body = rows[find_header(rows) :]
        even = sum(len(row) == len(header) for row in body) / max(len(body), 1)
        split = len(header) > 1
        return _roles(header) if split or even == 1 else 0, split, even, len(header)

    return max([d for d in _DELIMITERS if d in head] or [","], key=fit)


def _reader(lines: Iterable[str], dialect: Dialect) -> Any:
    csv.field_size_limit(MAX_RECORD)
    return csv.reader(lines, **dialect)


def delimited_rows(
    batches: Iterable[list[bytes]],
    dialect: Dialect,
    name: str,
    report: Callable[[str, str], None],
) -> Iterator[Row]:
    """Each row with the number of its first line."""
    ended = unterminated = False

    def lines() -> Iterator[list[str]]:
        nonlocal ended, unterminated
        for batch in batches:
            unterminated = not batch[-1].endswith((b"\n", b"\r"))
            text = b"".join(batch).decode(errors="replace")
            yield io.StringIO(text, newline=None).readlines()
        ended = True

    reader = _reader(chain.from_iterable(lines()), dialect)
    line, width, guarded = 1, 0, False
    try:
        for row in reader:
            if ended:
                cause = "a quote is never closed: the file is cut off, or a cell has a stray quote"
                return report(cause, f"line {line}")
            if unterminated and len(row) < width and any(row):
                return report(CUT_OFF, f"line {line}")
            guarded = guarded or (line == 1 and "auto_verdict" in row)  # our table of reviews
            yield line, list(map(from_csv_cell, row)) if guarded else row
            line, width = reader.line_num + 1, len(row)
    except csv.Error:
        # The size of a cell is all that the lenient reader objects to.
        check_record(MAX_RECORD + 1, f"{name}, line {line} (unless a quote is never closed),")
