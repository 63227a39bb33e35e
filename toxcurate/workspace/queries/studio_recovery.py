"""Writing back the items and assignments that a restored database has lost, from Label Studio's tasks."""

import json
from collections.abc import Iterable

from toxcurate.workspace.queries.assignments import FIRST_ROUND, in_rounds, made_for
from toxcurate.workspace.queries.items import IS_PRECUT
from toxcurate.workspace.queries.rows import among, first_column, tuples
from toxcurate.workspace.store import Workspace


def existing_items(workspace: Workspace, items: Iterable[str]) -> set[str]:
    wanted, parameters = among("id", items)
    return set(first_column(workspace, f"SELECT id FROM items WHERE {wanted}", *parameters))


def cut_sources(workspace: Workspace) -> list[tuple[str, str]]:
    """Each source that has been cut into items, with the content from which those items' ids follow."""
    query = f"""SELECT id, coalesce(content_hash, id) FROM sources
        WHERE id IN (SELECT source FROM stage_runs WHERE stage = 'cut' AND status = 'done')
            AND NOT EXISTS (SELECT 1 FROM items WHERE source = sources.id AND {IS_PRECUT})"""
    return tuples(workspace.db, query).fetchall()


def items_mostly_overlapping(
    workspace: Workspace, source: str, start: float, end: float
) -> list[tuple[str, bool]]:
    """Each current item that shares most of its time or of this span's, and whether people worked on it."""
    query = """SELECT id, origin != 'cut'
            OR EXISTS (SELECT 1 FROM standing_corrections WHERE item = items.id)
            OR EXISTS (SELECT 1 FROM labels WHERE item = items.id)
            OR EXISTS (SELECT 1 FROM gold WHERE item = items.id AND classes IS NOT NULL)
            OR EXISTS (SELECT 1 FROM latest_judgments WHERE item = items.id AND outcome = 'answered')
        FROM items WHERE source = ?1 AND NOT superseded AND start < ?3
            AND 2 * (min(end, ?3) - max(start, ?2)) > min(end - start, ?3 - ?2)
        ORDER BY start"""
    return tuples(workspace.db, query, (source, start, end)).fetchall()


def reinstate_assignment(
    workspace: Workspace,
    annotator: str,
    item: str,
    round: int,
    reason: str,
    questions: list[str] | None,
    note: str | None,
) -> int:
    """Returns the id of an unsent assignment that asks the person the same, or else of a new one."""
    db = workspace.db
    unsent = f"""SELECT id, questions FROM assignments CROSS JOIN open_assignments USING (id, annotator)
        WHERE item = ? AND annotator = ? AND {made_for(FIRST_ROUND if reason in FIRST_ROUND else [reason])}
            AND NOT EXISTS (SELECT 1 FROM studio_tasks WHERE assignment = id)"""
    for planned, its_questions in db.execute(unsent, (item, annotator)).fetchall():
        if json.loads(its_questions or "null") == questions:
            return int(planned)
    if reason == "gold-setting":
        db.execute("INSERT OR IGNORE INTO gold (item, origin) VALUES (?, 'experts')", (item,))
    statement = """INSERT INTO assignments (item, annotator, round, reason, questions, note)
        VALUES (?, ?, ?, ?, nullif(?, 'null'), ?)"""
    return db.execute(statement, (item, annotator, round, reason, json.dumps(questions), note)).lastrowid or 0


def reinstate_rounds(workspace: Workspace, newest: int) -> None:
    """Adds the rounds up to `newest`, as large as what they hold. They widen no random sample."""
    for number in range(1, newest + 1):
        workspace.db.execute(
            f"""INSERT INTO rounds (number, size, seats, newest_item, seed, lot_cutoff)
            SELECT ?1, (
                SELECT count(DISTINCT item) FROM assignments
                WHERE {in_rounds([number])} AND {made_for(FIRST_ROUND)}
            ), ?2, coalesce(newest_item, 0), coalesce(seed, 0), coalesce(lot_cutoff, 0)
            FROM (SELECT 1) LEFT JOIN rounds ON number = ?1 - 1 WHERE true
            ON CONFLICT DO UPDATE SET size = max(size, excluded.size)""",
            (number, workspace.recipe.annotation.annotators),
        )
