"""Reading the values in a table's cells."""

import re

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?0?\d)?)\s*s?")
_THOUSANDS = re.compile(r"(?<=\d)(?:,(?=\d{3}\.\d)|[. \u00a0\u202f](?=\d{3},\d))")


def parse_seconds(cell: str) -> float:
    """Seconds, M:SS or H:MM:SS, with a decimal point or comma. Raises ValueError on anything else."""
    if not (match := _CLOCK.fullmatch(_THOUSANDS.sub("", cell.strip()))):
        raise ValueError(f"{cell!r} is not a time; write seconds (83.5) or H:MM:SS (0:01:23.5)")
    hours, minutes, seconds = match.groups(default="0")
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
