"""A table as an Excel workbook, in which text stays text."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from evaltui.errors import EvaltuiError
from evaltui.outputs import FileKind
from evaltui.text.safe import visible

# The archive's comment. A spreadsheet drops it, so a workbook that someone saved is theirs.
_MARK = b"Written by evaltui"
MOST_ROWS = 1_048_576
_LONGEST = 32_000  # Excel spills a longer cell into the rows below
_NARROW, _WIDE = 12, 60  # characters

Value = str | float | None


def _is_ours(file: IO[bytes]) -> bool:
    return file.read().endswith(_MARK)


WORKBOOK = FileKind("a workbook", (".xlsx",), _is_ours)


@contextmanager
def book(file: IO[bytes]) -> Iterator[Any]:
    """An XlsxWriter workbook, each of whose sheets is to be written from the top down."""
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as archive:
        try:
            with xlsxwriter.Workbook(archive, {"constant_memory": True, "tmpdir": folder}) as made:
                yield made
        except xlsxwriter.exceptions.XlsxFileError as error:
            raise OSError(str(error)) from None
        with zipfile.ZipFile(archive, "a") as marked:
            marked.comment = _MARK
        archive.seek(0)
        shutil.copyfileobj(archive, file)


def write(file: IO[bytes], title: str, rows: Iterable[Sequence[Value]]) -> None:
    """The first row is the heading. Text has to come from `cell_text`."""
    with book(file) as made:
        sheet = made.add_worksheet(title)
        heading = made.add_format({"bold": True, "bottom": 1})
        # "@" keeps a cell text when someone edits it, too.
        text = made.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        figure = made.add_format({"valign": "top"})
        widths: dict[int, int] = {}
        number = 0
        for number, row in enumerate(rows):
            if number == MOST_ROWS:
                raise EvaltuiError(f"A workbook holds {MOST_ROWS:,} rows. Write a .csv file.")
            for column, value in enumerate(row):
                if isinstance(value, str) and value:
                    write_text(sheet, number, column, value, text if number else heading)
                    widths[column] = max(widths.get(column, _NARROW), len(value) + 3)
                elif isinstance(value, int | float):
                    sheet.write_number(number, column, value, figure)
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, _WIDE))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, number, max(widths, default=0))


def cell_text(text: str) -> str:
    """As much as a cell holds, with any cut marked. Excel counts an emoji as two characters."""
    kept = (
        visible(text[:_LONGEST]).encode("utf-16-le")[: 2 * _LONGEST].decode("utf-16-le", "ignore")
    )
    left = len(text) - len(kept)
    return f"{kept}… [{left:,} more characters]" if left else kept


def write_text(sheet: Any, row: int, column: int, value: str, look: object) -> None:
    # The library would take text between these tags for its own XML.
    if value.startswith("<r>") and value.endswith("</r>"):
        value += " "
    if value:
        sheet.write_string(row, column, value, look)
    else:
        sheet.write_blank(row, column, None, look)
