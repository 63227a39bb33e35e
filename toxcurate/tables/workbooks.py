"""Excel's .xlsx workbooks."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from numbers import Real
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import xlsxwriter
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from toxcurate.errors import CurateError
from toxcurate.tables.cells import KEPT_DIGITS, cell_text, guard_cell, unguard_cells
from toxcurate.tables.table import MAX_TABLE_BYTES, NumberedRow
from toxcurate.tables.text_files import readable

_TEXT_WIDTH, _OTHER_WIDTH = 80, 20  # of a column, in characters
# A cell with a formula and no value. The type "str" marks a formula whose value is the empty text.
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]{1,3}\d{1,7})"(?![^<>]*t="str")[^<>]*>'
    rb"<f(?:[^<>]*/>|[^<>]*>[^<>]*</f>)(?:<v ?/>|<v></v>)?</c>"
)


@dataclass(frozen=True)
class Worksheet:
    name: str
    records: list[NumberedRow]
    uncalculated: dict[int, str]  # by place, the first cell whose formula has no stored value
    separator: str = ""

    def top(self) -> Iterator[NumberedRow]:
        return iter(self.records)

    def body(self, header_line: int, needed: Collection[int]) -> Iterator[NumberedRow]:
        return (record for record in self.records if record[0] > header_line)


def workbook_sheets(path: Path) -> list[Worksheet]:
    """The sheets that a user sees. A formula is read as the value that was saved with it."""
    try:
        with readable(path, MAX_TABLE_BYTES), ZipFile(path) as archive, path.open("rb") as file:
            if sum(part.file_size for part in archive.infolist()) > MAX_TABLE_BYTES:
                raise CurateError(f"{path} unpacks to over {MAX_TABLE_BYTES:,} bytes. Split it.")
            book, formulas = CalamineWorkbook.from_filelike(file), _uncalculated_cells(archive)
            return [
                _worksheet(book.get_sheet_by_name(sheet.name, load_merged_cells=True), formulas)
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
    except (BadZipFile, CalamineError, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise CurateError(
            f"Cannot read {path} as a workbook: {str(error)[:200]}. Save it again as .xlsx, with no password."
        ) from error


def _uncalculated_cells(archive: ZipFile) -> list[str]:
    """Of every sheet. openpyxl saves a formula without its value, and its cell would pass for empty."""
    sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
    return [cell.decode() for sheet in sheets for cell in _UNCALCULATED.findall(sheet)]


def _worksheet(sheet: CalamineSheet, formulas: Sequence[str]) -> Worksheet:
    top, left = sheet.start or (0, 0)
    rows = [
        unguard_cells([cell_text(cell.value if isinstance(cell, CellError) else cell) for cell in row])
        for row in sheet.to_python(preserve_errors=True)
    ]
    # A cell that is merged with those below it speaks for each of their rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    uncalculated: dict[int, str] = {}
    for cell in formulas:
        number, column = xl_cell_to_rowcol(cell)
        row = rows[number - top] if 0 <= number - top < len(rows) else []
        if not any(row[column - left : column - left + 1]):  # a cell with a value is another sheet's formula
            uncalculated.setdefault(column - left, cell)
    return Worksheet(
        sheet.name, [(line, row) for line, row in enumerate(rows, top + 1) if any(row)], uncalculated
    )


def write_workbook(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Every cell has the format Text, so that what is typed over it stays as typed."""
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table makes the same bytes
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(columns):
            sheet.set_column(place, place, _TEXT_WIDTH if name == "text" else _OTHER_WIDTH, as_text)
        for line, row in enumerate(chain([columns], rows)):
            for place, cell in enumerate(row):
                if not (text := cell_text(cell)):
                    continue
                if (
                    isinstance(cell, Real)
                    and not isinstance(cell, bool)
                    and abs(float(cell)) < 10**KEPT_DIGITS
                ):
                    failed = sheet.write_number(line, place, cell, as_text)
                else:
                    failed = sheet.write_string(line, place, _literal(text), as_text)
                if failed:
                    raise CurateError(
                        f"Row {line + 1:,} does not fit in a workbook, which holds 1,048,576 rows and 32,767 "
                        "characters a cell. Write the table as .csv."
                    )


def _literal(text: str) -> str:
    """A text cell is never run, so it needs a guard only where reading would take one off."""
    if text.startswith("<r>"):
        return f"{text} "  # XlsxWriter takes <r>...</r> for its own markup
    return guard_cell(text) if text.startswith("'") else text
