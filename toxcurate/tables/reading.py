"""The one way in for tables: finding the header and the rows, however the file was saved."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median_low

from toxcurate.errors import CurateError, Unclear
from toxcurate.tables.cells import as_number
from toxcurate.tables.delimited import delimited_sheets
from toxcurate.tables.headings import heading_key
from toxcurate.tables.roles import Need, Role, with_roles
from toxcurate.tables.table import HEADER_SEARCH_ROWS, MAX_CELLS, MAX_COLUMNS, NumberedRow, Sheet, Table
from toxcurate.tables.text_files import read_text

_TOTAL = ("total", "totals", "sum", "grand total")
# Seconds are the only unit that any column is read in. Another must stay, and be refused as a value.
_UNIT = re.compile(r"-*|[(\[]?(?:s|secs?|seconds)[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    sheet: Sheet
    line: int  # 0 in a file of records, whose header is no row
    headings: list[str]
    roles: int  # how many of the roles it has a heading for


def read_table(
    path: Path,
    roles: Sequence[Role | str],
    required: Sequence[Need] | None = None,
    *,
    only_wanted: bool = False,
    most_rows: int | None = None,
    quoted: bool = False,
) -> Table:
    """Finds the table in a file, and gives its columns these roles. `required` defaults to all of them.

    A role that is given by its name alone is known by that heading alone, as suits a table that we wrote.
    """
    wanted = [Role(role, declared=[role]) if isinstance(role, str) else role for role in roles]
    needs = [role.name for role in wanted] if required is None else required
    table = find_table(path, wanted, only_wanted=only_wanted, most_rows=most_rows, quoted=quoted)
    try:
        return with_roles(table, wanted, needs)
    except Unclear:
        if not only_wanted:
            raise
    return read_table(path, wanted, needs, quoted=quoted)  # so that the refusal shows every column's values


def find_table(
    path: Path,
    roles: Sequence[Role],
    *,
    unheaded: Sequence[str] = (),
    only_wanted: bool = False,
    most_rows: int | None = None,
    quoted: bool = False,
) -> Table:
    """A table with no roles yet. Its header is the row near the top with headings for the most `roles`.

    Empty rows, repeats of the header, units and totals are dropped. Where no row has such a heading, a file
    with as many columns as `unheaded` gets those as its headings. With `only_wanted`, the columns that can
    have no role may be left empty, which saves time. `quoted` says that a TSV file quotes its cells.
    """
    keys = [{heading_key(heading) for heading in role.headings} for role in roles]
    header = _find_header(path, _sheets(path, quoted), keys)
    headings, header_line = list(header.headings), header.line
    if header.line and not header.roles and len(headings) == len(unheaded):
        headings, header_line = list(unheaded), header.line - 1
    if len(headings) > MAX_COLUMNS:
        raise CurateError(f"{path} has over {MAX_COLUMNS:,} columns. Remove those that are not needed.")
    known = set().union(*keys)
    needed = {place for place, name in enumerate(headings) if heading_key(name) in known or not only_wanted}
    table = Table(path, headings, [], [], header.sheet.separator, getattr(header.sheet, "class_labels", {}))
    table = replace(table, uncalculated=getattr(header.sheet, "uncalculated", {}))
    for line, cells in islice(header.sheet.body(header_line, needed), most_rows):
        if cells != headings or len(headings) == 1:
            cells += [""] * (len(headings) - len(cells))
            table.lines.append(line)
            table.records.append(cells)
            if len(table.records) * len(headings) > MAX_CELLS:
                raise CurateError(f"{path} has over {MAX_CELLS:,} cells. Remove empty columns, or split it.")
    if header.line:  # people lay out sheets, and programs write records
        _drop_units_and_totals(table)
    _head_row_numbers(table)
    return table


def read_lines(path: Path) -> list[tuple[int, str]]:
    """For a list without a header: the number and text of each line, or row, that holds anything."""
    lines: Iterable[tuple[int, str]]
    if path.suffix.lower() not in (".xlsx", ".jsonl", ".parquet"):
        lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    else:
        rows = (row for sheet in _sheets(path, False) for row in sheet.body(0, range(MAX_COLUMNS)))
        lines = ((number, "\t".join(cells).strip()) for number, cells in rows)
    return [(number, line) for number, line in lines if line.strip(",;\"'")]


def _sheets(path: Path, quoted: bool) -> Sequence[Sheet]:
    match path.suffix.lower():
        case ".xlsx":
            from toxcurate.tables.workbooks import workbook_sheets

            return workbook_sheets(path)
        case ".jsonl" | ".json" | ".parquet" as suffix:
            from toxcurate.tables.record_files import JsonRecords, ParquetRecords

            return [ParquetRecords(path) if suffix == ".parquet" else JsonRecords(path)]
    return delimited_sheets(path, quoted)


def _find_header(path: Path, sheets: Sequence[Sheet], keys: Sequence[set[str]]) -> _Header:
    """`keys` has the `heading_key` of every heading of each role."""
    tops = [(sheet, list(islice(sheet.top(), HEADER_SEARCH_ROWS))) for sheet in sheets]
    candidates = [
        _Header(sheet, line, cells, sum(not own.isdisjoint(map(heading_key, cells)) for own in keys))
        for sheet, top in tops
        for line, cells in top
        if cells
    ]
    if not candidates:
        raise CurateError(f"{path} is empty. Check that it was saved, or fetched, whole.")
    has_several_columns = any(_usual_width(top) > 1 for _, top in tops)

    def rank(header: _Header) -> tuple[int, bool, int, int]:
        is_title = has_several_columns and sum(map(bool, header.headings)) == 1
        return -header.roles, is_title, header.line, -len(header.headings)

    best = min(candidates, key=rank)
    for other in candidates:
        if other.sheet.name != best.sheet.name and other.roles and len(other.headings) > 1:
            # A short legend may have more of the usual headings than the data has.
            fewest = 0 if other.roles == best.roles else _row_count(best)
            if _row_count(other) > fewest:
                raise CurateError(
                    f"{path} has such a table in two sheets, {best.sheet.name!r} and {other.sheet.name!r}. "
                    "Save each as a file of its own, or hide the sheet that is not meant."
                )
    return best


def _row_count(header: _Header) -> int:
    return sum(1 for _ in header.sheet.body(header.line, ()))


def _usual_width(records: Sequence[NumberedRow]) -> int:
    return median_low([sum(map(bool, cells)) for _, cells in records] or [0])


def _drop_units_and_totals(table: Table) -> None:
    records = table.records
    if records and len(table.headings) > 1 and all(map(_UNIT.fullmatch, records[0])):
        del records[0], table.lines[0]
    if len(records) > 1 and _is_totals(table):
        del records[-1], table.lines[-1]


def _is_totals(table: Table) -> bool:
    """Whether the last row sums or counts its columns, and cannot be the row of an item called "total"."""
    title = next(filter(None, table.records[-1]), "")
    if title.rstrip(":").lower() not in _TOTAL:
        return False
    could_be_an_item = True
    for *above, last in map(table.cells_at, range(len(table.headings))):
        if not last:
            could_be_an_item &= "" in above
        elif last != title:
            total, numbers = as_number(last), list(map(as_number, filter(None, above)))
            is_sum = total is not None and math.isclose(total, sum(filter(None, numbers)), rel_tol=0.005)
            if not (is_sum or total == len(numbers)):
                return False
            could_be_an_item &= total in numbers
    return not could_be_an_item


def _head_row_numbers(table: Table) -> None:
    """pandas and R number the rows in a column without a heading. It gets the one that pandas gives it."""
    for place, heading in enumerate(table.headings if table.records else ()):
        is_index = not heading and (place == 0 or all(cells[place].isdecimal() for cells in table.records))
        if is_index and f"Unnamed: {place}" not in table.headings:
            table.headings[place] = f"Unnamed: {place}"
