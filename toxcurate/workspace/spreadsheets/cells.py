"""Reading the values in a table's cells."""

import re
from collections.abc import Iterable
from pathlib import Path

from toxcurate.errors import CurateError

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?0?\d)?)\s*s?")
MAX_SECONDS = 1_000_000_000
_LONGEST_TIME = 60  # characters
_THOUSANDS = re.compile(r"(?<=\d)(?:,(?=\d{3}\.\d)|[. \u00a0\u202f](?=\d{3},\d))")
# People end a sentence with question marks, but hardly ever write two words of nothing else.
_LOST_WORDS = re.compile(r"(?<!\w)\?{2,} \?{2,}")
_FEWEST_DAMAGED_ROWS, _LEAST_DAMAGED_SHARE = 3, 0.02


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
