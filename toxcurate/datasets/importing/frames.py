"""Going through a frame of imported rows without holding all of it as Python objects."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

_ROWS_AT_A_TIME = 50_000


def as_records(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """The rows as tuples, with None for NA."""
    for start in range(0, len(frame), _ROWS_AT_A_TIME):
        part = frame.iloc[start : start + _ROWS_AT_A_TIME]
        yield from zip(*(part[column].to_numpy(object, na_value=None) for column in part), strict=True)
