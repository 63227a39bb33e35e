"""Single cells: as text, a number, a list or a time, and guarded against being run as a formula."""

import ast
import json
import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

MAX_SECONDS = 1_000_000_000
KEPT_DIGITS = 15  # of a number, by a spreadsheet
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?0?\d)?)\s*s?")
_LONGEST_TIME = 60  # characters
_THOUSANDS = re.compile(r"(?<=\d)(?:,(?=\d{3}\.\d)|[. \u00a0\u202f](?=\d{3},\d))")
# What R, pandas, SQL and spreadsheets write for no value.
_NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]\d{1,30})?(?:[eE][+-]?\d{1,2})?")
_LIST_SEPARATOR = re.compile(r"[;|,]")
_PYTHON_VALUE = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;'"\[\](){}:]+)""")


def cell_text(value: object) -> str:
    """A typed cell as CSV would have it. A missing value is empty, and a list or an object is JSON."""
    match value:
        case str():
            # JSON can hold half an emoji, which cannot be stored as UTF-8.
            return value.replace("\0", "").strip().encode(errors="replace").decode()
        case None | bytes():
            return ""
        case float() if abs(value) >= 10**KEPT_DIGITS:
            return f"{value:.14E}"  # which shows that digits may be lost
        case float():
            return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
        case timedelta():
            return cell_text(value.total_seconds())
        case date() if not isinstance(value, datetime):
            return str(datetime.combine(value, time()))  # which tells it from a date written as text
        case list() | tuple() | dict():
            return cell_text(json.dumps(value, ensure_ascii=False, default=cell_text))
    return str(value)


def is_missing(cell: str) -> bool:
    return cell.casefold() in _NO_VALUE


def plain_number(cell: str) -> str | None:
    """One spelling for each number: a column of whole numbers with a gap is often saved as 1.0, 2.0, ..."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")
    return f"{Decimal(cell.replace(',', '.')).normalize() + 0:f}" if _NUMBER.fullmatch(cell) else None


@lru_cache(maxsize=4096)
def as_number(cell: str) -> float | None:
    """With a decimal point or comma. 25% is 0.25."""
    number = plain_number(cell.removesuffix("%"))
    return None if number is None else float(number) / (100 if cell.endswith("%") else 1)


def as_list(cell: str) -> list[Any] | dict[str, Any]:
    """A list or an object as JSON, Python or NumPy write it, or the entries between separators."""
    if not cell.startswith(("[", "(", "{")):
        return [entry.strip() for entry in _LIST_SEPARATOR.split(cell)]
    with suppress(ValueError, RecursionError):
        parsed: list[Any] | dict[str, Any] = json.loads(cell.replace("'", '"') if '"' not in cell else cell)
        return parsed
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        literal = ast.literal_eval(cell) if "," in cell else None  # Python would join NumPy's 'a' 'b'
        if isinstance(literal, list | tuple | dict):
            return literal if isinstance(literal, dict) else list(literal)
    if _LIST_SEPARATOR.search(cell) and not {"'", '"'} & set(cell):
        return as_list(cell.strip("[](){} "))
    return ["".join(forms).removesuffix(".") for forms in _PYTHON_VALUE.findall(cell)]


def whole_ids(ids: list[str]) -> list[str]:
    """pandas writes the id 12 as 12.0 where the column has a gap."""
    are_floats = all(re.fullmatch(r"\d+\.0|", id) for id in ids)
    return [id.removesuffix(".0") for id in ids] if are_floats else ids


def guard_cell(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_cells(cells: list[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def parse_seconds(cell: str) -> float:
    """Seconds, M:SS or H:MM:SS, with a decimal point or comma. Raises ValueError on anything else."""
    cell = cell.strip().replace("．", ".")
    if len(cell) <= _LONGEST_TIME and (match := _CLOCK.fullmatch(_THOUSANDS.sub("", cell))):
        hours, minutes, seconds = match.groups(default="0")
        total = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        if total <= MAX_SECONDS:
            return total
    raise ValueError(f"{cell[:_LONGEST_TIME]!r} is not a time; write seconds (83.5) or H:MM:SS (0:01:23.5)")
