"""Reading a workspace's records back."""

from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.sources import get_source


def all_sources(workspace):
    return [
        get_source(workspace, id) for (id,) in workspace.db.execute("SELECT id FROM sources ORDER BY rowid")
    ]


def items_of(workspace, source_id):
    query = "SELECT id FROM current_items WHERE source = ? ORDER BY start, position"
    return get_items(workspace, [row[0] for row in workspace.db.execute(query, (source_id,))])
