"""A table of text cells, whatever kind of file it came from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
MAX_TABLE_BYTES = 2_000_000_000
MAX_COLUMNS = 20_000  # Excel saves up to 16,384, empty ones included
MAX_CELLS = 100_000_000

Record = tuple[int, list[str]]  # the line where it starts, and its trimmed cells


class Sheet(Protocol):
    """Where a file's table may be: a workbook's sheet, or the text as split at one separator."""

    @property
    def name(self) -> str: ...

    @property
    def separator(self) -> str: ...

    def top(self) -> Iterator[Record]:
        """The first records that are not empty, one of which may be the header."""

    def body(self, header_line: int, needed: Collection[int]) -> Iterator[Record]:
        """The records below the header. Cells outside the `needed` columns may be left empty."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name, trimmed; "" where the row is short
    overflow: tuple[str, ...] = ()  # what stands under no heading, such as text spilled over a separator


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]  # per column: the name asked for, else the heading as written, which may be ""
    headings: list[str]  # per column, as written
    lines: list[int]  # where each record starts
    records: list[list[str]]  # trimmed cells, at least one per column
    separator: str = ","  # "" unless the file is CSV or TSV

    @property
    def columns(self) -> list[str]:
        return [name for name in self.names if name]

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(line, {name: cell for name, cell in zip(self.names, cells, strict=False) if name}, extra)
            for line, cells, extra in zip(self.lines, self.records, self.overflows(), strict=True)
        ]

    def column(self, name: str) -> list[str]:
        """One column's cells. For a large table this takes far less memory than `rows`."""
        index = self.names.index(name)
        return [cells[index] for cells in self.records]

    def overflows(self) -> list[tuple[str, ...]]:
        """Per record, the filled cells under no heading. A first column without one numbers the rows."""
        unnamed = [index for index, name in enumerate(self.names) if index and not name]
        width = len(self.names)
        return [tuple(filter(None, [*(cells[i] for i in unnamed), *cells[width:]])) for cells in self.records]
