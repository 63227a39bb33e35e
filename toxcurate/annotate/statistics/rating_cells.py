"""What a cell of a table of ratings says: a class, nothing, a number, or a list of votes."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

from toxcurate.schemas.tasks import loose_key

MAX_CLASSES = 100
# What R, pandas, SQL and spreadsheets write for no value.
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null"})
# What Python, SPSS and people write for it. Among words, "none" is a common class.
_MISSING_AMONG_NUMBERS = frozenset({"none", ".", "?"})
_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]\d{1,30})?(?:[eE][+-]?\d{1,2})?")
LIST_MARK = re.compile(r"^[\[({]|[;|,]")
_SEPARATOR = re.compile(r"[;|,]")
_PYTHON_VALUE = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;'"\[\](){}:]+)""")


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def class_key(cell: str) -> str:
    """The form in which a cell is compared with a class."""
    return _plain_number(cell) or loose_key(cell) or cell


def _plain_number(cell: str) -> str | None:
    """A column of whole numbers with a gap in it is often saved as 1.0, 2.0, ..."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")
    return f"{Decimal(cell.replace(',', '.')).normalize() + 0:f}" if _NUMBER.fullmatch(cell) else None


def class_names(cells: Iterable[str]) -> dict[str, str]:
    """The class behind each spelling that is a rating. It is named by its commonest, or as a plain number."""
    spellings = [cell for cell, _ in Counter(cells).most_common() if not is_missing(cell)]
    others = [cell for cell in spellings if cell.casefold() not in _MISSING_AMONG_NUMBERS]
    if others and all(as_number(cell) is not None or cell.casefold() in ("true", "false") for cell in others):
        spellings = others
    by_key: dict[str, str] = {}
    return {cell: by_key.setdefault(class_key(cell), _plain_number(cell) or cell) for cell in spellings}


@lru_cache(maxsize=4096)
def as_number(cell: str) -> float | None:
    """With a decimal point or comma. 25% is 0.25."""
    number = _plain_number(cell.removesuffix("%"))
    return None if number is None else float(number) / (100 if cell.endswith("%") else 1)


def is_one_hot(columns: Sequence[Sequence[str]]) -> bool:
    """Whether each row has a single 1 among zeros, and so is one label."""
    marked = sorted(["1", *["0"] * (len(columns) - 1)])
    rows = set(zip(*columns, strict=True))
    return len(columns) > 1 and all(sorted(map(class_key, row)) == marked for row in rows)


def with_separators(cells: list[str]) -> list[str]:
    """Spaces or slashes may be part of a class. They part votes if nothing else does, and a vote recurs."""
    lists = [re.split(r"[\s/]+", re.sub("(?i)n/a", "na", cell)) for cell in cells]
    if any(map(LIST_MARK.search, cells)) or all(len(set(votes)) == len(votes) for votes in lists):
        return cells
    return list(map(";".join, lists))


def as_list(cell: str) -> list[Any] | dict[str, Any]:
    """A list or an object as JSON, Python or NumPy write it, or entries between separators."""
    if not cell.startswith(("[", "(", "{")):
        return [entry.strip() for entry in _SEPARATOR.split(cell)]
    with suppress(ValueError, RecursionError):
        parsed: list[Any] | dict[str, Any] = json.loads(cell.replace("'", '"') if '"' not in cell else cell)
        return parsed
    if _SEPARATOR.search(cell) and not {"'", '"'} & set(cell):
        return as_list(cell.strip("[](){} "))
    return ["".join(forms).removesuffix(".") for forms in _PYTHON_VALUE.findall(cell)]
