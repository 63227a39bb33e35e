"""The gold set: items with a known answer."""

import json
import sqlite3
from collections.abc import Iterable, Mapping

from toxcurate.workspace.queries.assignments import SENDABLE
from toxcurate.workspace.store import Workspace


def gold_rows(workspace: Workspace) -> Iterable[sqlite3.Row]:
    """Item, classes (JSON or None), rationale, origin, phase and is sendable, of each current gold item."""
    return workspace.db.execute(
        f"SELECT item, classes, rationale, gold.origin, phase, {SENDABLE} "
        "FROM gold JOIN items ON items.id = item WHERE NOT superseded ORDER BY gold.rowid"
    )


def gold_candidate(workspace: Workspace, item: str) -> sqlite3.Row | None:
    """Whether the item is `superseded`, and its label's `method`. None if there is no such item."""
    query = "SELECT superseded, method FROM items LEFT JOIN labels ON item = id WHERE id = ?"
    return next(workspace.db.execute(query, (item,)), None)


def count_gold(workspace: Workspace) -> tuple[int, int]:
    """How many gold items are settled, and how many the experts could not agree on."""
    query = """SELECT count(classes), count(*) FILTER (WHERE state = 'needs-expert')
        FROM gold LEFT JOIN item_states USING (item)"""
    settled, disputed = workspace.db.execute(query).fetchone()
    return settled, disputed


def save_gold(
    workspace: Workspace, item: str, classes: Mapping[str, str] | None, rationale: str, origin: str
) -> None:
    workspace.db.execute(
        "INSERT INTO gold (item, classes, rationale, origin) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
        "SET classes = excluded.classes, rationale = excluded.rationale, origin = excluded.origin",
        (item, classes and json.dumps(classes), rationale, origin),
    )


def set_phase(workspace: Workspace, items: Iterable[str], phase: int) -> None:
    workspace.db.executemany("UPDATE gold SET phase = ? WHERE item = ?", ((phase, item) for item in items))
