"""Writing and withdrawing assignments, and the guidelines that they are made under."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from toxcurate.schemas.flags import is_held
from toxcurate.workspace import Workspace

# The reasons whose answers are votes on an item's label. "imported" ones were given in another campaign.
FIRST_ROUND = ("random", "ranked", "imported")
# The round of assignments that belong to no batch: setting gold, qualification, and imports.
NO_ROUND = 0

_LOT_BITS = 48
_PLACES_PER_BLOCK = 2**24


@dataclass(frozen=True, slots=True)
class Assignment:
    item: str
    annotator: str
    round: int
    reason: str
    note: str | None = None
    block: int = 0  # the part of the round that it lies in; each person's own order shuffles within it


def lot(seed: int, *names: str) -> float:
    """A uniform draw from [0, 1) that depends only on the seed and the names, so it can be drawn again."""
    drawn = hashlib.blake2b("\n".join((str(seed), *names)).encode(), digest_size=_LOT_BITS // 8)
    return int.from_bytes(drawn.digest()) / (1 << _LOT_BITS)


def assign(workspace: Workspace, assignments: Iterable[Assignment]) -> None:
    """Stores assignments. Each person gets an order of their own, in which checks lie among the rest."""
    seed = workspace.recipe.annotation.seed
    with workspace.transaction() as db:
        version = guideline_version(workspace)
        rows = [
            (
                int((a.block + lot(seed, "order", a.annotator, a.item, a.reason)) * _PLACES_PER_BLOCK),
                a.item,
                a.annotator,
                a.round,
                a.reason,
                a.note,
            )
            for a in assignments
        ]
        # Inserted in that order too, since Label Studio can show the ids: a block of late ones would
        # give the checks away.
        db.executemany(
            "INSERT INTO assignments (guideline_version, position, item, annotator, round, reason, note) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((version, *row) for row in sorted(rows, key=lambda row: row[0])),
        )


def withdraw(workspace: Workspace, assignment_ids: Iterable[int]) -> int:
    """Takes work back. An answer that was already on its way is still stored, and still counts."""
    statement = "UPDATE assignments SET withdrawn = 1 WHERE id IN (SELECT value FROM json_each(?))"
    return workspace.db.execute(statement, (json.dumps(list(assignment_ids)),)).rowcount


def guideline_version(workspace: Workspace) -> int:
    """The version of the recipe's guidelines. Changed text becomes a new one, which open work moves to."""
    with workspace.transaction() as db:
        newest = db.execute("SELECT version, text FROM guidelines ORDER BY version DESC LIMIT 1").fetchone()
        if newest and newest["text"] == workspace.recipe.guidelines:
            return int(newest["version"])
        version = newest["version"] + 1 if newest else 1
        db.execute(
            "INSERT INTO guidelines (version, text) VALUES (?, ?)", (version, workspace.recipe.guidelines)
        )
        db.execute(
            "UPDATE assignments SET guideline_version = ? WHERE id IN (SELECT id FROM open_assignments)",
            (version,),
        )
        return version


def due_today(workspace: Workspace, now: datetime | None = None) -> set[int]:
    """The open assignments that people may see now. The daily cap starts afresh at local midnight."""
    cap = workspace.recipe.annotation.daily_cap
    if cap is None:
        return {row[0] for row in workspace.db.execute("SELECT id FROM open_assignments")}
    midnight = (now or datetime.now()).astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    rows = workspace.db.execute(
        """
        WITH done AS (
            SELECT annotator, count(DISTINCT assignment) AS today
            FROM judgments CROSS JOIN assignments ON assignments.id = assignment
            WHERE submitted_at >= ? AND assignment NOT IN (SELECT id FROM open_assignments)
            GROUP BY annotator
        ), queue AS (
            SELECT id, assignments.annotator,
                row_number() OVER (PARTITION BY assignments.annotator ORDER BY round, position, id) AS place
            FROM open_assignments CROSS JOIN assignments USING (id)
        )
        SELECT id FROM queue LEFT JOIN done USING (annotator) WHERE place + coalesce(today, 0) <= ?
        """,
        (midnight.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S"), cap),
    )
    return {row[0] for row in rows}


def sendable(workspace: Workspace) -> str:
    """An SQL condition on `items`: current, not held by a flag, and without an imported label."""
    return (
        f"(NOT items.superseded AND {_not_held(workspace, 'items')} AND NOT EXISTS "
        "(SELECT 1 FROM labels WHERE labels.item = items.id AND method = 'imported'))"
    )


def unsent(workspace: Workspace) -> str:
    """An SQL condition on `items`: free to go into a batch or into the gold set."""
    return (
        "NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id) "
        f"AND id NOT IN (SELECT item FROM gold) AND {sendable(workspace)}"
    )


def unsent_ids(workspace: Workspace) -> str:
    return f"SELECT id FROM items WHERE {unsent(workspace)}"


def count_unsent(workspace: Workspace) -> int:
    return int(workspace.db.execute(f"SELECT count(*) FROM items WHERE {unsent(workspace)}").fetchone()[0])


def _not_held(workspace: Workspace, table: str) -> str:
    workspace.db.create_function("is_held", 1, _holds, deterministic=True)
    return f"({table}.flags = '[]' OR NOT is_held({table}.flags))"


@lru_cache(maxsize=1024)
def _holds(flags: str) -> bool:
    return is_held(json.loads(flags))


def in_rounds(numbers: Iterable[int]) -> str:
    """An SQL condition on `assignments`. Naming everyone lets it use the index by annotator and round."""
    listed = ", ".join(str(int(number)) for number in numbers)
    return f"annotator IN (SELECT name FROM annotators) AND round IN ({listed})"


def made_for(reasons: Sequence[str]) -> str:
    """An SQL condition on `assignments`, which uses an index where none of the reasons is a vote's."""
    listed = ", ".join(f"'{reason}'" for reason in reasons)
    indexed = "" if set(reasons) & set(FIRST_ROUND) else f" AND reason NOT IN {FIRST_ROUND!r}"
    return f"reason IN ({listed}){indexed}"


def open_work(workspace: Workspace, reasons: Sequence[str]) -> list[sqlite3.Row]:
    """The id, item, annotator and note of each open assignment made for one of `reasons`."""
    return workspace.db.execute(
        "SELECT id, item, assignments.annotator, note FROM open_assignments "
        f"CROSS JOIN assignments USING (id) WHERE {made_for(reasons)}"
    ).fetchall()


def open_counts(workspace: Workspace) -> dict[str, int]:
    """How many assignments each person has that they could answer."""
    db = workspace.db
    counts = Counter(
        dict(
            db.execute(
                "SELECT name, count(*) FROM open_assignments CROSS JOIN annotators ON name = annotator "
                "GROUP BY name"
            ).fetchall()
        )
    )
    stuck = db.execute(
        "SELECT name FROM stuck_items CROSS JOIN assignments USING (item) "
        "CROSS JOIN open_assignments USING (id) CROSS JOIN annotators ON name = assignments.annotator"
    )
    return dict(counts - Counter(name for (name,) in stuck))


def stuck_items(workspace: Workspace) -> set[str]:
    return {row[0] for row in workspace.db.execute("SELECT item FROM stuck_items")}


def mark_stuck(workspace: Workspace, items: Iterable[str]) -> None:
    with workspace.transaction() as db:
        db.execute("DELETE FROM stuck_items")
        db.executemany("INSERT INTO stuck_items VALUES (?)", zip(items))
