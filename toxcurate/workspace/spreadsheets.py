"""Reading tables as people save them, and writing tables that are safe to open in a spreadsheet."""

import csv
import filecmp
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.workspace.files import atomic_path

MAX_TABLE_BYTES = 2_000_000_000
MAX_COLUMNS = 20_000  # Excel saves up to 16,384, empty ones included
MAX_CELLS = 100_000_000
HEADER_SEARCH_ROWS = 30
_STRAY_NULLS = 1  # a comment may hold one; binary files start with more
SEPARATORS = "\t,;|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SUM = re.compile(r"[\d.,]*")
# Seconds are the only unit that any column is read in. Another must stay, and be refused as a value.
_UNIT = re.compile(r"-*|[(\[]?(?:s|secs?|seconds)[)\]]?", re.IGNORECASE)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?0?\d)?)\s*s?")
MAX_SECONDS = 1_000_000_000
_LONGEST_TIME = 60  # characters
_THOUSANDS = re.compile(r"(?<=\d)(?:,(?=\d{3}\.\d)|[. \u00a0\u202f](?=\d{3},\d))")
# People end a sentence with question marks, but hardly ever write two words of nothing else.
_LOST_WORDS = re.compile(r"(?<!\w)\?{2,} \?{2,}")
_FEWEST_DAMAGED_ROWS, _LEAST_DAMAGED_SHARE = 3, 0.02


class MissingColumns(CurateError):
    """No row near the top of the file names the required columns."""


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
    separator: str = ","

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


def read_text(path: Path, most_bytes: int = MAX_TABLE_BYTES) -> str:
    """A file that a user wrote: UTF-8, UTF-16 with a byte-order mark, or a Western code page."""
    from bs4 import UnicodeDammit

    try:
        if not path.is_file():
            raise CurateError(f"There is no file {path}. Check the path.")
        if path.stat().st_size > most_bytes:
            raise CurateError(
                f"{path} is over {most_bytes:,} bytes. Check it, or split it into smaller files."
            )
        content = path.read_bytes()
    except OSError as error:
        raise CurateError(f"Cannot read {path}: {error.strerror}. Check its name and permissions.") from error
    if not content:
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or text.count("\0", 0, 4096) > _STRAY_NULLS:
        raise CurateError(f"{path} is not a text file. Save it as text or CSV, in UTF-8.")
    return text.replace("\0", "")  # SQLite's text functions would stop there


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """Headings are compared without case, spaces or punctuation."""
    return re.sub(r"[\s_\-.:#\"'*]+", "", heading).casefold()


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str | Sequence[str]] | None = None,
    *,
    most_rows: int | None = None,
    quoted: bool = False,
) -> Table:
    """Reads CSV or TSV whose header is the row near the top that names the most of the wanted columns.

    `columns` gives each wanted column's other headings, best first; its own name comes before them, unless
    it is listed among them. `required` defaults to all of them; an entry that is a list is met by any one
    of its names. Other columns are kept. Empty rows, repeats of the header, units and totals are dropped.
    TSV may or may not quote its cells, and `quoted` says that this one is known to.
    """
    text = read_text(path)
    if text.lstrip().startswith("```"):  # copied from a chat or a README
        text = text.rstrip().removesuffix("```")
    needs = [
        [need] if isinstance(need, str) else list(need)
        for need in (columns if required is None else required)
    ]
    candidates = []
    for separator in SEPARATORS:
        for line, cells in islice(_records(text[:1_000_000], separator, strict=False), HEADER_SEARCH_ROWS):
            names = name_columns(cells, columns)
            found = columns.keys() & names
            if all(set(need) & set(names) for need in needs):
                candidates.append((-len(found), line, -len(names), separator, names, cells))
    if not candidates:
        listed = ", ".join(" or ".join(need) for need in needs)
        first = next((line.strip()[:200] for line in text[:10_000].splitlines() if line.strip()), "")
        start = f"it starts with {first!r}" if first else "it is empty"
        raise MissingColumns(f"{path} needs a header row with these columns: {listed}. But {start}.")
    _, header_line, _, separator, names, headings = min(candidates)
    if len(names) > MAX_COLUMNS:
        raise CurateError(f"{path} has over {MAX_COLUMNS:,} columns. Remove those that are not needed.")
    if twice := [name for name, uses in Counter(names).items() if name and uses > 1]:
        raise CurateError(f"{path}, line {header_line}: two columns are called {twice[0]!r}. Rename one.")

    def body(*, quoting: bool) -> Table:
        table = Table(path, names, headings, [], [], separator)
        for line, cells in islice(
            _records(text, separator, strict=not quoted, quoted=quoting, after=header_line), most_rows
        ):
            if cells != headings or len(headings) == 1:
                table.lines.append(line)
                table.records.append(cells)
                if len(table.records) * len(names) > MAX_CELLS:
                    raise CurateError(
                        f"{path} has over {MAX_CELLS:,} cells. Remove empty columns, or split it."
                    )
        for cells in table.records:
            cells += [""] * (len(names) - len(cells))
        return _without_trimmings(table)

    try:
        return body(quoting=True)
    except csv.Error as error:
        if separator != "\t":
            raise CurateError(f"{path}, {error}. Close or double the quotation mark there.") from error
        # Plain TSV has no quoting: a quotation mark there is part of the text.
        return body(quoting=False)


def _without_trimmings(table: Table) -> Table:
    """Drops a row of units below the header, and one of totals at the end."""
    records = table.records
    if records and records[-1][0].rstrip(":").lower() in ("total", "totals", "sum", "grand total"):
        is_data = table.names[0] == "text" or not all(map(_SUM.fullmatch, records[-1][1:]))
        if not is_data:
            del records[-1], table.lines[-1]
    if records and len(table.names) > 1 and all(map(_UNIT.fullmatch, records[0])):
        del records[0], table.lines[0]
    return table


def _records(
    text: str, separator: str, *, strict: bool, quoted: bool = True, after: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The line and the trimmed cells of each record that starts `after` that line and is not empty."""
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
            if line > after and any(trimmed):
                yield line, [_unguard(cell) if cell[:1] == "'" else cell for cell in trimmed]
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from error


def _swallowed_rows(cells: list[str]) -> bool:
    """Whether each line of a record that spans several is as wide as the record, and so a row itself."""
    lines = [line for line in "\t".join(cells).split("\n") if line.strip()]
    return len(lines) > 1 and all(line.count("\t") >= max(len(cells) - 1, 1) for line in lines)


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


def guard_cell(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unguard(cell: str) -> str:
    return cell[1:] if _FORMULA.match(cell) else cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """TSV if the name ends in .tsv, otherwise CSV. The byte-order mark makes Excel read it as UTF-8."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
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


def parse_seconds(cell: str) -> float:
    """Seconds, M:SS or H:MM:SS, with a decimal point or comma. Raises ValueError on anything else."""
    cell = cell.strip()
    if len(cell) <= _LONGEST_TIME and (match := _CLOCK.fullmatch(_THOUSANDS.sub("", cell))):
        hours, minutes, seconds = match.groups(default="0")
        time = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        if time <= MAX_SECONDS:
            return time
    raise ValueError(f"{cell[:_LONGEST_TIME]!r} is not a time; write seconds (83.5) or H:MM:SS (0:01:23.5)")


def check_letters_survive(path: Path, lines: Iterable[int], texts: list[str]) -> None:
    """A spreadsheet that saves in a Western code page turns every Indian letter into a question mark."""
    damaged = [line for line, text in zip(lines, texts, strict=True) if _LOST_WORDS.search(text)]
    if len(damaged) >= max(_FEWEST_DAMAGED_ROWS, _LEAST_DAMAGED_SHARE * len(texts)):
        raise CurateError(
            f"{path}, line {damaged[0]}: saving has turned letters into question marks, in {len(damaged):,} "
            "rows. Use the original file, or save it again as `CSV UTF-8`. Failing that, delete them."
        )
