"""Single cells: as text, as a time, and guarded against being run as a formula."""

import json
import math
import re
from datetime import date, datetime, time, timedelta

MAX_SECONDS = 1_000_000_000
KEPT_DIGITS = 15  # of a number, by a spreadsheet
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?0?\d)?)\s*s?")
_LONGEST_TIME = 60  # characters
_THOUSANDS = re.compile(r"(?<=\d)(?:,(?=\d{3}\.\d)|[. \u00a0\u202f](?=\d{3},\d))")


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
