"""Going through a large frame without holding all of it as Python objects, or repeating work."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

_ROWS_AT_A_TIME = 50_000


def as_records(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """The rows as tuples, with None for NA."""
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        part = frame.iloc[start : start + _ROWS_AT_A_TIME]
        yield from zip(*(part[column].to_numpy(object, na_value=None) for column in part), strict=True)


def map_distinct(values: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    """Calls `change` once for each distinct value. NA stays NA."""
    codes, distinct = pd.factorize(values)
    changed = pd.array([change(value) for value in distinct.tolist()], dtype="str")
    return pd.Series(changed.take(codes, allow_fill=True), values.index)
