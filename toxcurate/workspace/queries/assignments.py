"""Who was asked about which item, under which guidelines, and what is still open."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from toxcurate.schemas.flags import ADVISORY_FLAGS
from toxcurate.workspace.queries.rows import among, first_column, first_value
from toxcurate.workspace.store import Workspace

# The reasons for which the whole form is put to a vote. "imported" answers were given in another campaign.
FIRST_ROUND = ("random", "ranked", "imported")
# A follow-up asks only what the form lacked at the time, and adds to the same person's earlier vote.
VOTES = (*FIRST_ROUND, "follow-up")
# The round of assignments that belong to no batch: setting gold, qualification, imports and transcripts.
NO_ROUND = 0

# A condition on `assignments`, word for word as an index has it: more is asked than the transcript.
ASKS_LABELS = "questions IS NOT '[]'"
# A condition on `items`: current, and not held by a flag.
SENDABLE = f"""(NOT items.superseded AND (items.flags = '[]' OR NOT EXISTS (
    SELECT 1 FROM json_each(items.flags) WHERE value NOT IN {tuple(sorted(ADVISORY_FLAGS))})))"""
# CROSS keeps SQLite from starting at the assignments, of which few are open in a long campaign.
OPEN = "(SELECT id FROM open_assignments) CROSS JOIN assignments USING (id)"
# A condition that joins `judgments` to `assignments`: the judgment that stands.
IS_LATEST = "judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id)"
# What follows FROM, for the items that may go into a batch. Going by id reads an index in order.
UNSENT = f"""items WHERE NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id AND {ASKS_LABELS})
    AND id NOT IN (SELECT item FROM gold UNION ALL SELECT item FROM labels WHERE method = 'imported'
        UNION ALL SELECT id FROM items WHERE (superseded OR flags != '[]') AND NOT {SENDABLE})"""


def in_rounds(numbers: Iterable[int]) -> str:
    """A condition on `assignments`. Naming everyone lets it use the index by annotator and round."""
    listed = ", ".join(str(int(number)) for number in numbers)
    return f"annotator IN (SELECT name FROM annotators) AND round IN ({listed})"


def made_for(reasons: Sequence[str]) -> str:
    """A condition on `assignments`, which uses an index where none of the reasons is a vote's."""
    listed = ", ".join(f"'{reason}'" for reason in reasons)
    indexed = "" if set(reasons) & set(FIRST_ROUND) else f" AND reason NOT IN {FIRST_ROUND!r}"
    return f"reason IN ({listed}){indexed}"


def add_assignments(workspace: Workspace, rows: Iterable[Sequence[object]]) -> None:
    """From rows of position, item, annotator, round, reason, note and questions (JSON or None)."""
    workspace.db.executemany(
        "INSERT INTO assignments (position, item, annotator, round, reason, note, questions, "
        "guideline_version) VALUES (?, ?, ?, ?, ?, ?, ?, (SELECT max(version) FROM guidelines))",
        rows,
    )


def add_imported_assignment(workspace: Workspace, item: str, annotator: str) -> int:
    """The id of a new assignment for an answer from another campaign. A new name counts as having left."""
    workspace.db.execute("INSERT OR IGNORE INTO annotators (name, state) VALUES (?, 'left')", (annotator,))
    statement = "INSERT INTO assignments (item, annotator, round, reason) VALUES (?, ?, ?, 'imported')"
    return workspace.db.execute(statement, (item, annotator, NO_ROUND)).lastrowid or 0


def withdraw(workspace: Workspace, ids: Iterable[int]) -> None:
    """Takes work back. An answer that was already on its way is still stored, and still counts."""
    statement = "UPDATE assignments SET withdrawn = 1 WHERE id IN (SELECT value FROM json_each(?))"
    workspace.db.execute(statement, (json.dumps(list(ids)),))


def withdraw_from(workspace: Workspace, name: str) -> None:
    query = "SELECT id FROM open_assignments WHERE annotator = ?"
    withdraw(workspace, first_column(workspace, query, name))


def withdraw_unanswerable(workspace: Workspace) -> None:
    """Takes back the work of people who have left, and on items that are held or that a table made gold."""
    query = f"""SELECT assignments.id FROM {OPEN}
        CROSS JOIN items ON items.id = item CROSS JOIN annotators ON name = annotator
        WHERE NOT {SENDABLE} OR state != 'active'
            OR reason = 'gold-setting' AND item IN (SELECT item FROM gold WHERE origin = 'table')"""
    withdraw(workspace, first_column(workspace, query))


def record_guidelines(workspace: Workspace) -> None:
    """Makes the recipe's guidelines a new version if their text has changed, and moves open work to it."""
    db, text = workspace.db, workspace.recipe.guidelines
    if text != first_value(workspace, "SELECT text FROM guidelines ORDER BY version DESC LIMIT 1"):
        version = db.execute("INSERT INTO guidelines (text) VALUES (?)", (text,)).lastrowid
        statement = (
            "UPDATE assignments SET guideline_version = ? WHERE id IN (SELECT id FROM open_assignments)"
        )
        db.execute(statement, (version,))


def guideline_version(workspace: Workspace) -> int | None:
    """The version of the recipe's guidelines, or None while they have not been recorded."""
    query = "SELECT max(version) FROM guidelines WHERE text = ?"
    version: int | None = first_value(workspace, query, workspace.recipe.guidelines)
    return version


def open_work(workspace: Workspace, reasons: Sequence[str]) -> list[sqlite3.Row]:
    """The id, item, annotator, round, note and questions of each open assignment for one of `reasons`."""
    query = f"SELECT id, item, annotator, round, note, questions FROM {OPEN} WHERE {made_for(reasons)}"
    return workspace.db.execute(query).fetchall()


def open_counts(workspace: Workspace) -> dict[str, int]:
    """How many assignments each person has that they could answer."""
    query = """SELECT name, count(*) FROM open_assignments CROSS JOIN annotators ON name = annotator
        WHERE id NOT IN (SELECT id FROM stuck_items CROSS JOIN assignments USING (item)) GROUP BY name"""
    return dict(workspace.db.execute(query).fetchall())


def people_with_open_work(workspace: Workspace) -> list[str]:
    query = "SELECT name FROM annotators WHERE name IN (SELECT annotator FROM open_assignments)"
    return first_column(workspace, query)


def due_today(workspace: Workspace, now: datetime | None = None) -> set[int]:
    """The open assignments that people may see now. The daily cap starts afresh at local midnight."""
    if (cap := workspace.recipe.annotation.daily_cap) is None:
        return set(first_column(workspace, "SELECT id FROM open_assignments"))
    midnight = (now or datetime.now()).astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    query = f"""
        WITH done AS (
            SELECT annotator, count(DISTINCT assignment) AS today
            FROM judgments CROSS JOIN assignments ON assignments.id = assignment
            WHERE submitted_at >= ? AND assignment NOT IN (SELECT id FROM open_assignments)
            GROUP BY annotator
        ), queue AS (
            SELECT id, annotator,
                row_number() OVER (PARTITION BY annotator ORDER BY round, position, id) AS place
            FROM {OPEN}
        )
        SELECT id FROM queue LEFT JOIN done USING (annotator) WHERE place + coalesce(today, 0) <= ?"""
    return set(first_column(workspace, query, f"{midnight.astimezone(UTC):%Y-%m-%dT%H:%M:%S}", cap))


def unsent_items(workspace: Workspace) -> list[str]:
    """The items that are free to go into a batch or into the gold set."""
    return first_column(workspace, f"SELECT id FROM {UNSENT}")


def count_unsent(workspace: Workspace) -> int:
    return int(first_value(workspace, f"SELECT count(*) FROM {UNSENT}"))


def ranking_texts(workspace: Workspace, items: Iterable[str]) -> Iterable[sqlite3.Row]:
    """Each current item's id, text, text in roman letters, and `sounds_like` as JSON."""
    wanted, parameters = among("id", items)
    query = f"SELECT id, text, iif(roman = '', text, roman), sounds_like FROM current_items WHERE {wanted}"
    return workspace.db.execute(query, parameters)


def sent_items(workspace: Workspace, newest: int) -> set[str]:
    """The items of the `newest` so many assignments."""
    return set(first_column(workspace, "SELECT item FROM assignments ORDER BY id DESC LIMIT ?", newest))


def running_items(workspace: Workspace) -> set[str]:
    """The items of the newest round, and any other that someone is yet to answer."""
    newest = first_column(workspace, "SELECT number FROM rounds ORDER BY number DESC LIMIT 1")
    query = f"SELECT item FROM assignments WHERE {in_rounds(newest)} UNION ALL SELECT item FROM {OPEN}"
    return set(first_column(workspace, query))


def past_checks(workspace: Workspace) -> Iterable[sqlite3.Row]:
    """The annotator, item and reason of every repeat, and of every assignment of a gold item's whole form."""
    return workspace.db.execute(
        f"SELECT annotator, item, reason FROM assignments WHERE {made_for(['repeat'])} UNION ALL "
        "SELECT annotator, item, reason FROM gold CROSS JOIN assignments USING (item) WHERE questions IS NULL"
    )


def stuck_items(workspace: Workspace) -> set[str]:
    """The items whose clip could not be made at the last try."""
    return set(first_column(workspace, "SELECT item FROM stuck_items"))


def mark_stuck(workspace: Workspace, items: Iterable[str]) -> None:
    with workspace.transaction() as db:
        db.execute("DELETE FROM stuck_items")
        db.executemany("INSERT INTO stuck_items VALUES (?)", zip(items))
