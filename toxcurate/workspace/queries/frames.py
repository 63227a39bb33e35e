"""Large frames: read from a query, mapped, and turned back into rows, never whole as Python objects."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from toxcurate.workspace.queries.rows import tuples
from toxcurate.workspace.store import Workspace

_ROWS_AT_A_TIME = 50_000


def read_frame(
    workspace: Workspace, query: str, parameters: Sequence[object] = (), *, numeric: Sequence[str] = ()
) -> pd.DataFrame:
    """Columns must hold text, unless they are named in `numeric`."""
    cursor = tuples(workspace.db, query, parameters)
    row_type = pa.struct(
        {name: pa.float64() if name in numeric else pa.string() for name, *_ in cursor.description}
    )
    batches = iter(lambda: cursor.fetchmany(_ROWS_AT_A_TIME), [])
    rows = pa.chunked_array([pa.array(batch, row_type) for batch in batches], row_type)
    frame: pd.DataFrame = pa.table(rows.flatten(), pa.schema(row_type).names).to_pandas()
    return frame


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
