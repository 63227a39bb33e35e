"""The one way in for tables: finding the header, and the columns that a command wants."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.tables.damage import ID_COLUMNS, check_ids
from toxcurate.tables.delimited import delimited_sheets
from toxcurate.tables.table import MAX_CELLS, MAX_COLUMNS, Sheet, Table
from toxcurate.tables.text_files import read_text

_HEADER_SEARCH_ROWS = 30
_SUM = re.compile(r"[\d.,]*")
# Seconds are the only unit that any column is read in. Another must stay, and be refused as a value.
_UNIT = re.compile(r"-*|[(\[]?(?:s|secs?|seconds)[)\]]?", re.IGNORECASE)


class MissingColumns(CurateError):
    """No row near the top of the file names the required columns."""


@dataclass(frozen=True)
class _Header:
    sheet: Sheet
    line: int
    headings: list[str]
    names: list[str]
    wanted: int  # how many of the wanted columns it names


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str | Sequence[str]] | None = None,
    *,
    ids: Collection[str] = ID_COLUMNS,
    only_wanted: bool = False,
    header: bool = True,
    most_rows: int | None = None,
    quoted: bool = False,
) -> Table:
    """Reads any of `TABLE_SUFFIXES`. The header is the row near the top that names the most wanted columns.

    `columns` gives each wanted column's other headings, best first; its own name comes before them, unless
    it is listed among them. `required` defaults to all of them; an entry that is a list is met by any one
    of its names. Those among `ids` are refused if a spreadsheet has damaged them. Other columns are kept,
    but with `only_wanted` they may be empty, which saves time. Empty rows, repeats of the header, units and
    totals are dropped. TSV may or may not quote its cells, and `quoted` says that this one is known to.
    Without a `header`, the file starts with the wanted columns, in their order.
    """
    needs = [
        [need] if isinstance(need, str) else list(need)
        for need in (columns if required is None else required)
    ]
    sheets = _sheets(path, quoted)
    top = _find_header(path, sheets, columns, needs) if header else _by_position(path, sheets, list(columns))
    names, headings = top.names, top.headings
    if len(names) > MAX_COLUMNS:
        raise CurateError(f"{path} has over {MAX_COLUMNS:,} columns. Remove those that are not needed.")
    if twice := [name for name, uses in Counter(names).items() if name and uses > 1]:
        raise CurateError(f"{path}, line {top.line or 1}: two columns are called {twice[0]!r}. Rename one.")
    table = Table(path, names, headings, [], [], top.sheet.separator)
    needed = {place for place, name in enumerate(names) if name in columns or not only_wanted}
    for line, cells in islice(top.sheet.body(top.line, needed), most_rows):
        if cells != headings or len(headings) == 1:
            cells += [""] * (len(names) - len(cells))
            table.lines.append(line)
            table.records.append(cells)
            if len(table.records) * len(names) > MAX_CELLS:
                raise CurateError(f"{path} has over {MAX_CELLS:,} cells. Remove empty columns, or split it.")
    if top.line:  # people lay out sheets, and programs write records
        _drop_units_and_totals(table)
    for name, heading in zip(names, headings, strict=True):
        if name in columns and name in ids:
            check_ids(path, heading, table.lines, table.column(name))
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


def _find_header(
    path: Path, sheets: Sequence[Sheet], columns: Mapping[str, Sequence[str]], needs: list[list[str]]
) -> _Header:
    candidates = []
    for sheet in sheets:
        for line, cells in islice(sheet.top(), _HEADER_SEARCH_ROWS):
            names = name_columns(cells, columns)
            if all(set(need) & set(names) for need in needs):
                candidates.append(_Header(sheet, line, cells, names, len(columns.keys() & names)))
    if not candidates:
        listed = ", ".join(" or ".join(need) for need in needs)
        first_rows = (cells for sheet in sheets for _, cells in islice(sheet.top(), 1))
        first = ", ".join(next(first_rows, []))[:200]
        start = f"it starts with {first!r}" if first else "it is empty"
        if not needs:
            raise MissingColumns(f"{path} is empty. Check that it was saved, or fetched, whole.")
        raise MissingColumns(f"{path} needs a header row with these columns: {listed}. But {start}.")
    best = min(candidates, key=lambda header: (-header.wanted, header.line, -len(header.names)))
    for other in candidates:
        is_rival = other.sheet.name != best.sheet.name and other.wanted == best.wanted > 0
        if is_rival and len(other.names) > 1 and any(other.sheet.body(other.line, ())):
            raise CurateError(
                f"{path} has such a table in two sheets, {best.sheet.name!r} and {other.sheet.name!r}. "
                "Save each as a file of its own, or hide the sheet that is not meant."
            )
    return best


def _by_position(path: Path, sheets: Sequence[Sheet], names: list[str]) -> _Header:
    for sheet in sheets:
        for line, cells in islice(sheet.top(), 1):
            if len(cells) >= len(names) and line:  # a file of records always has its header
                return _Header(sheet, 0, names, names, len(names))
    raise MissingColumns(f"{path} needs these columns, in this order: {', '.join(names)}.")


def _drop_units_and_totals(table: Table) -> None:
    records = table.records
    if records and records[-1][0].rstrip(":").lower() in ("total", "totals", "sum", "grand total"):
        is_data = table.names[0] == "text" or not all(map(_SUM.fullmatch, records[-1][1:]))
        if not is_data:
            del records[-1], table.lines[-1]
    if records and len(table.names) > 1 and all(map(_UNIT.fullmatch, records[0])):
        del records[0], table.lines[0]


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """Headings are compared without case, spaces or punctuation."""
    return re.sub(r"[\s_\-.:#\"'*]+", "", heading).casefold()


def name_columns(headings: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """`headings`, with the best match for each wanted column renamed to it. Earlier columns choose first."""
    keys = [heading_key(heading) for heading in headings]
    chosen: dict[str, str] = {}
    for name, others in columns.items():
        spellings = map(heading_key, others if name in others else (name, *others))
        if match := next((key for key in spellings if key in keys and key not in chosen), None):
            chosen[match] = name
    return [
        chosen.get(key) or (f"{heading} (unused)" if heading in columns else heading)
        for key, heading in zip(keys, headings, strict=True)
    ]
