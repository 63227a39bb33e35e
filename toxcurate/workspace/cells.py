"""Reading the values in a table's cells."""

import re

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?0?\d)?)\s*s?")
MAX_SECONDS = 1_000_000_000
_LONGEST_TIME = 60  # characters
_THOUSANDS = re.compile(r"(?<=\d)(?:,(?=\d{3}\.\d)|[. \u00a0\u202f](?=\d{3},\d))")


def parse_seconds(cell: str) -> float:
    """Seconds, M:SS or H:MM:SS, with a decimal point or comma. Raises ValueError on anything else."""
    cell = cell.strip()
    if len(cell) <= _LONGEST_TIME and (match := _CLOCK.fullmatch(_THOUSANDS.sub("", cell))):
        hours, minutes, seconds = match.groups(default="0")
        time = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        if time <= MAX_SECONDS:
            return time
    raise ValueError(f"{cell[:_LONGEST_TIME]!r} is not a time; write seconds (83.5) or H:MM:SS (0:01:23.5)")
