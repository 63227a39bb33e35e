"""The addresses that sources were fetched from."""

from toxcurate.workspace.queries.rows import first_column
from toxcurate.workspace.store import Workspace

_NEWEST = 1000


def fetched_addresses(workspace: Workspace) -> list[str]:
    """Those of the newest sources, newest first."""
    query = """SELECT url FROM sources WHERE state = 'ready' AND kind != 'imported' AND url IS NOT NULL
        ORDER BY rowid DESC LIMIT ?"""
    return first_column(workspace, query, _NEWEST)
