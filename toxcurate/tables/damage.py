"""What a spreadsheet destroys when it saves a file: ids, and letters outside its code page."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.tables.cells import KEPT_DIGITS
from toxcurate.tables.table import Table

_FORMULA_ERROR = re.compile(r"#[¿¡]?[A-ZА-Я/0]{3,12}[?!]|#N/A|Err:\d{3}|#{4,}")  # also #NOM? and #WERT!

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)"
_DAMAGE = re.compile(
    rf"(?P<error>{_FORMULA_ERROR.pattern})"
    # R writes 100000 as 1e+05, which loses nothing.
    r"|(?P<rounded>-?\d(?:[.,](?P<decimals>\d+)[eE](?P<power>[+-]\d{1,3})|[eE]\+[1-9]\d+))"
    rf"|(?P<date>\d\d?-{_MONTH}(?:-\d\d)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d 00:00:00)"
)
_CAUSES = {
    "error": "taken for a formula",
    "rounded": "rounded",
    "date": "turned into a date",
}
_WHOLE_DATE = re.compile(r"\d\d?([/.])\d\d?\1(?:19|20)\d\d")
_TELLING_ZEROS = 6  # intact ids end in so many by chance once in a million tables
# People end a sentence with question marks, but hardly ever write two words of nothing else.
_LOST_WORDS = re.compile(r"(?<!\w)\?{2,} \?{2,}")
_FEWEST_DAMAGED_ROWS, _LEAST_DAMAGED_SHARE = 3, 0.02


def id_damage(cell: str) -> str | None:
    """What a spreadsheet did to this id, and the remedy; None if nothing shows."""
    match = _DAMAGE.fullmatch(cell)
    if not match or (match["power"] and 0 <= int(match["power"]) <= len(match["decimals"])):  # as in 1.2E+01
        return None
    return _explain(cell, str(match.lastgroup))


def check_ids(path: Path, heading: str, lines: Sequence[int], ids: Sequence[str]) -> None:
    """Refuses a column of ids that a spreadsheet has changed, since different ids may have become one."""
    distinct = [cell for cell in dict.fromkeys(ids) if cell]
    damaged = {cell: problem for cell in filter(_DAMAGE.fullmatch, distinct) if (problem := id_damage(cell))}
    # These two kinds look like sound ids, and only the rest of the column gives them away.
    long_numbers = [cell for cell in distinct if len(cell) > KEPT_DIGITS and cell.isdecimal()]
    last_digits = "".join(cell[KEPT_DIGITS:] for cell in long_numbers)
    if len(last_digits) >= _TELLING_ZEROS and not last_digits.strip("0"):
        damaged[long_numbers[0]] = _explain(long_numbers[0], "rounded")
    if 0 < len(dates := list(filter(_WHOLE_DATE.fullmatch, distinct))) < len(distinct):
        damaged[dates[0]] = _explain(dates[0], "date")
    for cell, problem in damaged.items():
        raise CurateError(f"{path}, line {lines[ids.index(cell)]}, column {heading}: {problem}")


def _explain(cell: str, cause: str) -> str:
    return (
        f"{cell[:40]!r} is an id that a spreadsheet has {_CAUSES[cause]}, so the real id is lost. "
        "Use the original file; in a spreadsheet, import its ids as text."
    )


def check_formulas(table: Table, place: int) -> None:
    """Refuses a formula's error, which would pass for a class. #N/A says that there is no value."""
    cells, column = table.cells_at(place), table.headings[place]
    for error in filter(_FORMULA_ERROR.fullmatch, dict.fromkeys(cells)):
        if error != "#N/A":
            raise CurateError(
                f"{table.path}, line {table.lines[cells.index(error)]}: {column} is {error}, a formula's "
                "error. Mend or empty it."
            )


def check_letters_survive(path: Path, lines: Iterable[int], texts: list[str]) -> None:
    """A spreadsheet that saves in a Western code page turns every Indian letter into a question mark."""
    damaged = [line for line, text in zip(lines, texts, strict=True) if _LOST_WORDS.search(text)]
    if len(damaged) >= max(_FEWEST_DAMAGED_ROWS, _LEAST_DAMAGED_SHARE * len(texts)):
        raise CurateError(
            f"{path}, line {damaged[0]}: saving has turned letters into question marks, in {len(damaged):,} "
            "rows. Use the original file, or save it again as `CSV UTF-8`. Failing that, delete them."
        )
