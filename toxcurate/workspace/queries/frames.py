"""Large frames: read from a query, mapped, and turned back into rows, never whole as Python objects."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from toxcurate.workspace.queries.rows import tuples
from toxcurate.workspace.store import Workspace

_ROWS_AT_A_TIME = 50_000


def read_frame(
    workspace: Workspace, query: str, parameters: Sequence[object] = (), *, numeric: Sequence[str] = ()
) -> pd.DataFrame:
    """Columns are text unless named in `numeric`."""
    cursor = tuples(workspace.db, query, parameters)
    types = {column[0]: "float64" if column[0] in numeric else "str" for column in cursor.description}
    parts = [pd.DataFrame(columns=list(types)).astype(types)]
    while rows := cursor.fetchmany(_ROWS_AT_A_TIME):
        parts.append(pd.DataFrame(rows, columns=list(types), dtype=object).astype(types))
    return pd.concat(parts, ignore_index=True)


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
