"""Where sources' files were found, which is how imported rows name them."""

from toxcurate.workspace.queries.rows import tuples
from toxcurate.workspace.store import Workspace


def add_source_path(workspace: Workspace, source_id: str, path: str | None) -> None:
    workspace.db.execute("INSERT OR IGNORE INTO source_paths VALUES (?, ?)", (source_id, path))


def source_paths(workspace: Workspace) -> list[tuple[str, str, str | None]]:
    """Path, id and corpus of the sources that have their media."""
    query = "SELECT path, id, corpus FROM source_paths JOIN sources ON id = source WHERE media IS NOT NULL"
    return tuples(workspace.db, query).fetchall()
