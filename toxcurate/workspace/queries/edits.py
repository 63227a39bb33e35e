"""What a curator's edits leave behind: which items replace which, and the rows that have been applied."""

import json

from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.rows import first_column, first_value, tuples
from toxcurate.workspace.store import Workspace


def superseded_ids(workspace: Workspace) -> set[str]:
    return set(first_column(workspace, "SELECT id FROM items WHERE superseded"))


def supersede(workspace: Workspace, predecessor: str, successor: str) -> bool:
    """Says whether the predecessor was current until now."""
    workspace.db.execute("INSERT OR IGNORE INTO successions VALUES (?, ?, NULL)", (predecessor, successor))
    statement = "UPDATE items SET superseded = 1 WHERE id = ? AND NOT superseded"
    return workspace.db.execute(statement, (predecessor,)).rowcount > 0


def is_succession(workspace: Workspace, predecessor: str, successor: str) -> bool:
    query = "SELECT 1 FROM successions WHERE predecessor = ? AND successor = ?"
    return bool(first_value(workspace, query, predecessor, successor))


def mark_edited(workspace: Workspace, item: Item) -> None:
    """Stores its flags and makes it current. Its new origin keeps cutting again from undoing the edit."""
    workspace.db.execute(
        "UPDATE items SET flags = ?, superseded = 0, origin = iif(origin = 'cut', 'edit', origin) "
        "WHERE id = ?",
        (json.dumps(item.flags), item.id),
    )


def current_revision(workspace: Workspace) -> int:
    """Grows with every edit, so a fresh table can repeat what an older one did."""
    return int(first_value(workspace, "SELECT coalesce(max(id), 0) FROM applied_edits"))


def applied_edits(workspace: Workspace, row_key: str) -> list[tuple[str, str, str]]:
    """For each time that the row was applied: the item that it became, and digests of its text and flags."""
    query = "SELECT item, text, flags FROM applied_edits WHERE row = ?"
    return tuples(workspace.db, query, (row_key,)).fetchall()


def record_edit(workspace: Workspace, row_key: str, item_id: str, text: str, flags: str) -> None:
    statement = "INSERT OR IGNORE INTO applied_edits (row, item, text, flags) VALUES (?, ?, ?, ?)"
    workspace.db.execute(statement, (row_key, item_id, text, flags))
