"""A table of text cells, whatever kind of file it came from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

from toxcurate.tables.cells import cell_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
MAX_TABLE_BYTES = 2_000_000_000
MAX_COLUMNS = 20_000  # Excel saves up to 16,384, empty ones included
MAX_CELLS = 100_000_000
HEADER_SEARCH_ROWS = 30

NumberedRow = tuple[int, list[str]]  # the line where it starts, and its trimmed cells


class Sheet(Protocol):
    """Where a file's table may be: a workbook's sheet, or the text as split at one separator."""

    @property
    def name(self) -> str: ...

    @property
    def separator(self) -> str: ...

    def top(self) -> Iterator[NumberedRow]:
        """The first records that are not empty, one of which may be the header."""

    def body(self, header_line: int, needed: Collection[int]) -> Iterator[NumberedRow]:
        """The records below the header. Cells outside the `needed` columns may be left empty."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # by role, trimmed; "" where the row is short
    overflow: tuple[str, ...] = ()  # what stands under no heading, such as text spilled over a separator


@dataclass(frozen=True)
class Table:
    path: Path
    headings: list[str]  # per column, as written; "" for a column without one
    lines: list[int]  # where each record starts
    records: list[list[str]]  # trimmed cells, at least one per column
    separator: str = ""  # "" unless the file is CSV or TSV
    class_labels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a `ClassLabel`'s, by heading
    uncalculated: Mapping[int, str] = field(default_factory=dict)  # by place, a formula that has no value
    roles: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the places of each role's columns

    @classmethod
    def of(cls, path: Path, objects: Sequence[Mapping[str, object]]) -> Self:
        """A row for each object, and a column for each key that any of them has."""
        keys = list(dict.fromkeys(key for entry in objects for key in entry))
        records = [[cell_text(entry.get(key)) for key in keys] for entry in objects]
        return cls(path, keys, list(range(1, len(records) + 1)), records)

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def heading(self, role: str) -> str:
        return self.headings[self.roles[role][0]]

    def column(self, role: str) -> list[str]:
        """The cells of a role's column. For a large table this takes far less memory than `rows`."""
        return self.cells_at(self.roles[role][0])

    def cells_at(self, place: int) -> list[str]:
        return [cells[place] for cells in self.records]

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(line, {role: cells[places[0]] for role, places in self.roles.items()}, extra)
            for line, cells, extra in zip(self.lines, self.records, self.overflows(), strict=True)
        ]

    def overflows(self) -> list[tuple[str, ...]]:
        """Per record, the filled cells under no heading."""
        unheaded = [place for place, heading in enumerate(self.headings) if not heading]
        width = len(self.headings)
        return [
            tuple(filter(None, [*(cells[i] for i in unheaded), *cells[width:]])) for cells in self.records
        ]

    @property
    def ignored(self) -> list[int]:
        """The places of the columns that have a heading and no role."""
        used = {place for places in self.roles.values() for place in places}
        return [place for place, heading in enumerate(self.headings) if heading and place not in used]

    def roles_by_heading(self) -> dict[str, str]:
        """What each column is read as, in words for the user."""
        roles: dict[str, list[str]] = {heading: [] for heading in self.headings if heading}
        for role, places in self.roles.items():
            for place in places:
                roles[self.headings[place]].append(role.removesuffix(" of label"))  # a task without a name
        return {heading: ", ".join(own) or "ignored" for heading, own in roles.items()}
