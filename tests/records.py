"""Reading a workspace's records back."""

from toxcurate.curate.backlog import select_sources
from toxcurate.workspace.queries.items import get_items


def all_sources(workspace):
    return select_sources(workspace, "true")


def items_of(workspace, source_id):
    query = "SELECT id FROM current_items WHERE source = ? ORDER BY start, position"
    return get_items(workspace, [row[0] for row in workspace.db.execute(query, (source_id,))])
