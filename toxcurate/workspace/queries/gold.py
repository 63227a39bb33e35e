"""The gold set: items with a known answer."""

import json
import sqlite3
from collections.abc import Iterable, Mapping

from toxcurate.workspace.queries.assignments import SENDABLE
from toxcurate.workspace.queries.rows import among
from toxcurate.workspace.store import Workspace


def gold_rows(workspace: Workspace, items: Iterable[str] | None = None) -> Iterable[sqlite3.Row]:
    """Item, classes (JSON or None), rationale, origin, phase and is sendable, of each current gold item."""
    wanted, parameters = among("item", items)
    return workspace.db.execute(
        f"SELECT item, classes, rationale, gold.origin, phase, {SENDABLE} "
        f"FROM gold JOIN items ON items.id = item WHERE NOT superseded AND {wanted} ORDER BY gold.rowid",
        parameters,
    )


def count_gold(workspace: Workspace) -> tuple[int, int]:
    """How many gold items are settled, and how many the experts could not agree on."""
    query = """SELECT count(classes), count(*) FILTER (WHERE classes IS NULL AND state = 'needs-expert')
        FROM gold CROSS JOIN items ON id = item LEFT JOIN item_states USING (item) WHERE NOT superseded"""
    settled, disputed = workspace.db.execute(query).fetchone()
    return settled, disputed


def save_gold(
    workspace: Workspace, item: str, classes: Mapping[str, str] | None, rationale: str, origin: str
) -> None:
    """A table's classes are laid over the stored ones, which may hold a task that is gone for now."""
    workspace.db.execute(
        """INSERT INTO gold (item, classes, rationale, origin) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET rationale = excluded.rationale, origin = excluded.origin, classes = iif(excluded.origin = 'table',
            json_patch(coalesce(classes, '{}'), excluded.classes), excluded.classes)""",
        (item, None if classes is None else json.dumps(classes), rationale, origin),
    )


def set_phase(workspace: Workspace, items: Iterable[str], phase: int) -> None:
    workspace.db.executemany("UPDATE gold SET phase = ? WHERE item = ?", ((phase, item) for item in items))
