"""Reading a query's result as a pandas frame."""

from collections.abc import Sequence

import pandas as pd

from toxcurate.workspace.queries.rows import tuples
from toxcurate.workspace.store import Workspace

_ROWS_AT_A_TIME = 50_000


def read_frame(
    workspace: Workspace, query: str, parameters: Sequence[object] = (), *, numeric: Sequence[str] = ()
) -> pd.DataFrame:
    """Columns are text unless named in `numeric`. The result is never held whole as Python objects."""
    cursor = tuples(workspace.db, query, parameters)
    types = {column[0]: "float64" if column[0] in numeric else "str" for column in cursor.description}
    parts = [pd.DataFrame(columns=list(types)).astype(types)]
    while rows := cursor.fetchmany(_ROWS_AT_A_TIME):
        parts.append(pd.DataFrame(rows, columns=list(types), dtype=object).astype(types))
    return pd.concat(parts, ignore_index=True)
