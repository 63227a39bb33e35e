"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.tables.cells import unguard_cells
from toxcurate.tables.table import NumberedRow
from toxcurate.tables.text_files import read_text, without_fence

_SEPARATORS = "\t,;|"
_HEADER_SEARCH_CHARACTERS = 1_000_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class DelimitedText:
    path: Path
    text: str
    separator: str
    known_quoted: bool
    name: str = ""

    def top(self) -> Iterator[NumberedRow]:
        return _records(self.text[:_HEADER_SEARCH_CHARACTERS], self.separator, strict=False)

    def body(self, header_line: int, needed: Collection[int]) -> Iterator[NumberedRow]:
        quoted = self.separator != "\t" or self.known_quoted or self._is_quoted_tsv()
        try:
            records = _records(self.text, self.separator, strict=not self.known_quoted, quoted=quoted)
            yield from (record for record in records if record[0] > header_line)
        except csv.Error as error:
            raise CurateError(f"{self.path}, {error}. Close or double the quotation mark there.") from error

    def _is_quoted_tsv(self) -> bool:
        """Plain TSV has no quoting: a quotation mark there is part of the text."""
        try:
            return '"' in self.text and all(_records(self.text, "\t", strict=True))
        except csv.Error:
            return False


def delimited_sheets(path: Path, known_quoted: bool) -> list[DelimitedText]:
    text = without_fence(read_text(path))
    return [DelimitedText(path, text, separator, known_quoted) for separator in _SEPARATORS]


def _records(text: str, separator: str, *, strict: bool, quoted: bool = True) -> Iterator[NumberedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        (line.group() for line in _LINE.finditer(text)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if strict and separator == "\t" and reader.line_num > line and _swallowed_rows(cells):
                raise csv.Error("a quotation mark opens one row and closes another")
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed):
                yield line, unguard_cells(trimmed)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _swallowed_rows(cells: list[str]) -> bool:
    """Whether each line of a record that spans several is as wide as the record, and so a row itself."""
    lines = [line for line in "\t".join(cells).split("\n") if line.strip()]
    return len(lines) > 1 and all(line.count("\t") >= max(len(cells) - 1, 1) for line in lines)
