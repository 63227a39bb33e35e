"""Taking arguments as people pass them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar, cast

T = TypeVar("T")


def one_or_many(given: Iterable[T] | Path) -> Iterable[T]:
    """A lone string, path or number is one value, and not a sequence of letters. Many are not read yet."""
    return [cast(T, given)] if isinstance(given, str | Path | int | float) else given
