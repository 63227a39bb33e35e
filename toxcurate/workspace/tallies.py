"""The counts that triggers keep. `migrations/0002/tallies.sql` says what each one holds."""

import json
from collections.abc import Mapping

from toxcurate.schemas.flags import is_held
from toxcurate.workspace.store import Workspace

_KEPT_TABLES = ("tallies", "progress_tallies", "source_progress", "unsent_items")


def tally(workspace: Workspace, name: str) -> dict[str, int]:
    """The counts by key, none of which is 0."""
    return dict(workspace.db.execute("SELECT key, count FROM tallies WHERE name = ?", (name,)).fetchall())


def count_held(by_flags: Mapping[str, int]) -> int:
    """Of a tally of items by their flags, the items that a flag keeps from annotators."""
    return sum(count for flags, count in by_flags.items() if is_held(json.loads(flags)))


def recount(workspace: Workspace) -> bool:
    """Counts afresh, and says whether anything was wrong. Only a write from outside can make it so."""

    def summary() -> list[int]:
        return [hash(tuple(map(tuple, db.execute(f"SELECT * FROM {table}")))) for table in _KEPT_TABLES]

    with workspace.transaction() as db:
        before = summary()
        db.execute("INSERT INTO recount VALUES (1)")
        return summary() != before
