"""Writing a table in the format that its file's name asks for."""

import csv
import filecmp
from collections.abc import Iterable, Sequence
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.tables.cells import guard_cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """By the name's suffix, which is any of `TABLE_SUFFIXES`. With another, the file is CSV."""
    match path.suffix.lower():
        case ".xlsx":
            from toxcurate.tables.workbooks import write_workbook as write
        case ".jsonl":
            from toxcurate.tables.record_files import write_json_lines as write
        case ".parquet":
            from toxcurate.tables.record_files import write_parquet as write
        case _:
            write = _write_delimited
    with atomic_path(path) as partial:
        write(partial, columns, rows)


def _write_delimited(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # The byte-order mark makes Excel read it as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(columns)
        writer.writerows(
            [guard_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def write_table_to_edit(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As `write_table`, but a file that is there and holds anything else is kept, and refused."""
    with atomic_path(path) as partial:
        write_table(partial, columns, rows)
        if path.exists() and not filecmp.cmp(partial, path, shallow=False):
            raise CurateError(f"{path} exists, and may hold edits. Choose another name, or delete it first.")
