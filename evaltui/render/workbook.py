"""A table as an Excel workbook, in which text stays text."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, Any

from evaltui.errors import EvaltuiError
from evaltui.outputs import FileKind

# The archive's comment. A spreadsheet drops it, so a workbook that someone saved is theirs.
_MARK = b"Written by evaltui"
_MOST_ROWS = 1_048_576
_NARROW, _WIDE = 12, 60  # characters

Value = str | float | None


def _is_ours(file: IO[bytes]) -> bool:
    return file.read().endswith(_MARK)


WORKBOOK = FileKind("a workbook", (".xlsx",), _is_ours)


def write(file: IO[bytes], title: str, rows: Iterable[Sequence[Value]]) -> None:
    """The first row is the heading. A cell holds 32,767 characters, so cut longer text first."""
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as archive:
        book = xlsxwriter.Workbook(archive, {"constant_memory": True, "tmpdir": folder})
        sheet = book.add_worksheet(title)
        heading = book.add_format({"bold": True, "bottom": 1})
        # "@" keeps a cell text when someone edits it, too.
        text = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        figure = book.add_format({"valign": "top"})
        widths: dict[int, int] = {}
        number = 0
        for number, row in enumerate(rows):
            if number == _MOST_ROWS:
                raise EvaltuiError(f"A workbook holds {_MOST_ROWS:,} rows. Write a .csv file.")
            for column, value in enumerate(row):
                if isinstance(value, str) and value:
                    _write_text(sheet, number, column, value, text if number else heading)
                    widths[column] = max(widths.get(column, _NARROW), len(value) + 3)
                elif isinstance(value, int | float):
                    sheet.write_number(number, column, value, figure)
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, _WIDE))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, number, max(widths, default=0))
        try:
            book.close()
        except xlsxwriter.exceptions.XlsxFileError as error:
            raise OSError(str(error)) from None
        with zipfile.ZipFile(archive, "a") as marked:
            marked.comment = _MARK
        archive.seek(0)
        shutil.copyfileobj(archive, file)


def _write_text(sheet: Any, row: int, column: int, value: str, look: object) -> None:
    # The library would take text between these tags for its own XML.
    if value.startswith("<r>") and value.endswith("</r>"):
        value += " "
    sheet.write_string(row, column, value, look)
