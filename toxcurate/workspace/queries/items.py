"""Storing and reading items."""

import json
from collections.abc import Iterable

from toxcurate.schemas.records import Item
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries.rows import columns, from_row, insert_statement, to_row
from toxcurate.workspace.store import Workspace


def item_id(*identity: object) -> str:
    """The leading letter keeps spreadsheets from reading an id such as 12e345 as a number."""
    return f"i{digest(*identity)}"


def span_item_id(content_hash: str, start: float, end: float) -> str:
    """The same stretch of the same content, to the millisecond, has the same id in every workspace."""
    return item_id(content_hash, round(start * 1000), round(end * 1000))


def add_items(workspace: Workspace, items: Iterable[Item]) -> int:
    """Stores the items whose ids are new, and returns how many those were."""
    with workspace.transaction() as db:
        statement = f"{insert_statement('items', columns(Item))} ON CONFLICT (id) DO NOTHING"
        return db.executemany(statement, map(to_row, items)).rowcount


def get_items(workspace: Workspace, ids: Iterable[str]) -> list[Item]:
    """The items with these ids, in that order, with their corrected text. Unknown ids are left out."""
    rows = workspace.db.execute(
        "SELECT item.* FROM json_each(?) AS wanted JOIN corrected_items AS item ON item.id = wanted.value "
        "ORDER BY wanted.key",
        (json.dumps(list(ids)),),
    )
    return [from_row(Item, row) for row in rows]
