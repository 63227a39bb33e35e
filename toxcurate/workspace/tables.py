"""Reading tables as people save them, and writing tables that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.workspace.files import atomic_path

MAX_TABLE_BYTES = 2_000_000_000
HEADER_SEARCH_ROWS = 30
SEPARATORS = "\t,;|"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class MissingColumns(CurateError):
    """No row near the top of the file names the required columns."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name, trimmed; "" where the row is short
    overflow: tuple[str, ...] = ()  # what stands under no heading, such as text spilled over a separator


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    columns: list[str]  # the names asked for where they matched, otherwise the headings as written
    rows: list[Row]


def read_text(path: Path) -> str:
    """A file that a user wrote: UTF-8, UTF-16 with a byte-order mark, or a Western code page."""
    from bs4 import UnicodeDammit

    if not path.is_file():
        raise CurateError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise CurateError(f"{path} is over {MAX_TABLE_BYTES:,} bytes. Split it into smaller files.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text[:4096]:
        raise CurateError(f"{path} is not a text file. Save it as text or CSV, in UTF-8.")
    return text


def heading_key(heading: str) -> str:
    """Headings are compared without case, spaces or punctuation."""
    return re.sub(r"[\s_\-.:#\"'*]+", "", heading).casefold()


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str | Sequence[str]] | None = None
) -> Table:
    """Reads CSV or TSV whose header is the first row that names the required columns.

    `columns` gives each wanted column's other headings, best first. `required` defaults to all of them; an
    entry that is a list is met by any one of its names. Other columns are kept. Empty rows are dropped.
    """
    text = read_text(path)
    wanted = columns if required is None else required
    needs = [[need] if isinstance(need, str) else list(need) for need in wanted]
    candidates = []
    for separator in SEPARATORS:
        for line, cells in islice(_records(text[:1_000_000], separator, strict=False), HEADER_SEARCH_ROWS):
            names = _name_columns(cells, columns)
            if all(set(need) & set(names) for need in needs):
                candidates.append((line, -len(names), separator, names))
                break
    if not candidates:
        listed = ", ".join(" or ".join(need) for need in needs)
        first = next((line.strip()[:200] for line in text[:10_000].splitlines() if line.strip()), "")
        found = f"it starts with {first!r}" if first else "it is empty"
        raise MissingColumns(f"{path} needs a header row with these columns: {listed}. But {found}.")
    header_line, _, separator, names = min(candidates)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise CurateError(f"{path}, line {header_line}: two columns are called {twice[0]!r}. Rename one.")
    rows = [
        _row(line, cells, names) for line, cells in _all_records(path, text, separator) if line > header_line
    ]
    return Table(path, [name for name in names if name], rows)


def _all_records(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    try:
        return list(_records(text, separator, strict=True))
    except csv.Error as error:
        if separator != "\t":
            raise CurateError(f"{path}, {error}. Close or double the quotation mark there.") from error
        # Plain TSV has no quoting: a quotation mark there is part of the text.
        return list(_records(text, separator, strict=False, quoted=False))


def _records(
    text: str, separator: str, *, strict: bool, quoted: bool = True
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            trimmed = [cell.strip() for cell in cells]
            if any(trimmed):
                yield line, trimmed
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _name_columns(headings: list[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    keys = [heading_key(heading) for heading in headings]
    names = list(headings)
    for name, others in columns.items():
        if match := next((key for key in map(heading_key, (name, *others)) if key in keys), None):
            names = [name if key == match else old for key, old in zip(keys, names, strict=True)]
    return names


def _row(line: int, cells: list[str], names: list[str]) -> Row:
    cells += [""] * (len(names) - len(cells))
    named = {name: _unguard(cell) for name, cell in zip(names, cells, strict=False) if name}
    overflow = (
        cell for index, cell in enumerate(cells) if cell and (index >= len(names) or not names[index])
    )
    return Row(line, named, tuple(overflow))


def guard_cell(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """TSV if the name ends in .tsv, otherwise CSV. The byte-order mark makes Excel read it as UTF-8."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(columns)
        writer.writerows(
            [guard_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
