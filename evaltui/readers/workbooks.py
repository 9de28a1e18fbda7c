"""Workbooks as rows of text."""

import io
import re
import struct
import zipfile
import zlib
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import IO, Any

from evaltui.errors import EvaltuiError
from evaltui.readers.limits import check_expansion

_EXTENT = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_CELL = re.compile(rb'(<(?:\w+:)?c [^<>]*?\br=")([A-Z]{1,3})(\d{1,7})"')
# All that reading a damaged archive raises, besides the BadZipFile of the module that read it.
DAMAGED_ZIP = (zlib.error, EOFError, RuntimeError, ValueError, struct.error)
_WIDEST_GAP = 1000  # rows or columns
_SMALL_SHEET = 1_000_000  # cells


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, *DAMAGED_ZIP):
        return path.suffix.lower() in (".xlsx", ".xlsm", ".ods")
    if not any(m.filename.startswith(("xl/workbook.", "content.xml")) for m in members):
        return False
    check_expansion(path.stat().st_size, sum(m.file_size for m in members), path.name)
    return True


def sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet that holds any."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(_compact(file))
        return {
            sheet.name: rows
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (rows := _cells(*_sheet(book, sheet.name)))
        }
    except (calamine.CalamineError, zipfile.BadZipFile, *DAMAGED_ZIP) as error:
        if "Cell limit" in str(error):
            raise EvaltuiError(
                f"A sheet of {path.name} spans more than the limit of 100,000,000 cells. "
                "Delete its last row and column, where a stray cell usually sits."
            ) from None
        raise EvaltuiError(f"{path.name} is not a readable workbook: {error}.") from None


def _compact(file: IO[bytes]) -> IO[bytes]:
    """Calamine holds every cell up to the last, so one stray cell far away would take gigabytes."""
    if zipfile.is_zipfile(file):
        book = zipfile.ZipFile(file)
        if sparse := [member for member in book.infolist() if _is_sparse(book, member)]:
            file = io.BytesIO()
            with zipfile.ZipFile(file, "w") as copy:
                for member in book.infolist():
                    content = book.read(member)
                    copy.writestr(
                        member.filename, _closed(content) if member in sparse else content
                    )
    file.seek(0)
    return file


def _is_sparse(book: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    if not member.filename.startswith("xl/worksheets/"):
        return False
    with book.open(member) as sheet:
        extent = _EXTENT.search(sheet.read(4096))
    if extent is None:
        return False
    width = sum(26**n * (letter - ord("@")) for n, letter in enumerate(reversed(extent[1])))
    return width > _WIDEST_GAP or bool(width * int(extent[2]) > max(member.file_size, _SMALL_SHEET))


def _closed(sheet: bytes) -> bytes:
    """A sheet's XML without its wide gaps between rows, or its unused columns after Z."""
    cells = _CELL.findall(sheet)
    used = sorted({c for _, c, _ in cells if len(c) > 1}, key=lambda column: (len(column), column))
    names = ("".join(name).encode() for n in (2, 3) for name in product(ascii_uppercase, repeat=n))
    columns = dict(zip(used, names, strict=False))
    rows, before = {0: 0}, 0
    for row in sorted({int(row) for _, _, row in cells}):
        rows[row] = rows[before] + (row - before if row - before <= _WIDEST_GAP else 1)
        before = row
    return _CELL.sub(lambda c: b'%s%s%d"' % (c[1], columns.get(c[2], c[2]), rows[int(c[3])]), sheet)


def _sheet(book: Any, name: str) -> tuple[Any, list[Any]]:
    """With its merged ranges, which calamine cannot read in every format."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []


def _cells(sheet: Any, merged: list[Any]) -> list[list[str]]:
    if not sheet.height:
        return []
    blank = [""] * sheet.width
    rows = [
        [] if row == blank else [cell if type(cell) is str else _cell(cell) for cell in row]
        for row in sheet.iter_rows()
    ]
    for (top, left), (bottom, _) in merged:
        column = left - sheet.start[1]
        if top < len(rows) and 0 <= column < len(rows[top]):
            for row in filter(None, rows[top + 1 : bottom + 1]):
                row[column] = rows[top][column]
    return rows


def _cell(value: Any) -> str:
    # A workbook keeps every number as a float, and shows 15 digits of it.
    return f"{value:.15g}" if isinstance(value, float) else str(value)
