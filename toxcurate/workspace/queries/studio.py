"""What the workspace knows of Label Studio: each person's project, and the task of each assignment."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from toxcurate.workspace.queries.assignments import OPEN, SENDABLE
from toxcurate.workspace.queries.rows import among, first_column, first_value, tuples
from toxcurate.workspace.store import Workspace

_OPEN_TASKS = f"{OPEN} LEFT JOIN studio_tasks ON assignment = assignments.id"
LONGEST_ITEM_SECONDS = 600  # It bounds the search of an index by start.
# Only these assignments' notes are for the page. Any other would tell why its item was chosen.
_NOTE = "iif(reason IN ('adjudication', 'gold-setting', 'transcript'), note, NULL)"
_SENT = "assignments CROSS JOIN studio_tasks ON studio_tasks.assignment = assignments.id"


class KnownProject(NamedTuple):
    """Someone's role and state, and their row of `studio_projects`, all None until they have a project."""

    role: str
    state: str
    project: int
    created_at: str
    owner: int
    admitted: bool | None
    task_count: int | None
    form: str | None
    guideline_version: int | None  # those of a form without a stamp, which earlier releases made
    cursor: str | None


def known_project(workspace: Workspace, name: str) -> KnownProject:
    query = f"""SELECT {", ".join(KnownProject._fields)}
        FROM annotators LEFT JOIN studio_projects ON annotator = name WHERE name = ?"""
    return KnownProject(*workspace.db.execute(query, (name,)).fetchone())


def record_project(workspace: Workspace, name: str, project: int, created_at: str, owner: int) -> None:
    """Forgets all that was known of the person's earlier project."""
    statement = "REPLACE INTO studio_projects (annotator, project, created_at, owner) VALUES (?, ?, ?, ?)"
    workspace.db.execute(statement, (name, project, created_at, owner))


def update_project(workspace: Workspace, name: str, **values: object) -> None:
    changes = ", ".join(f"{column} = ?" for column in values)
    workspace.db.execute(
        f"UPDATE studio_projects SET {changes} WHERE annotator = ?", (*values.values(), name)
    )


def record_tasks(workspace: Workspace, rows: Iterable[tuple[int, str, str]]) -> None:
    """From rows of assignment, key and the text shown, before the server is given them."""
    workspace.db.executemany(
        "INSERT INTO studio_tasks (assignment, key, text) VALUES (?, ?, ?) "
        "ON CONFLICT (assignment) DO UPDATE SET text = excluded.text",
        rows,
    )


def set_contents(workspace: Workspace, digests: Mapping[int, str | None]) -> None:
    """Records by assignment what its task shows. None marks the task as outdated."""
    workspace.db.executemany("UPDATE studio_tasks SET content = ?2 WHERE assignment = ?1", digests.items())


def mark_outdated(workspace: Workspace, items: Iterable[str]) -> None:
    wanted, parameters = among("item", items)
    assignments = f"SELECT id FROM assignments WHERE {wanted}"
    workspace.db.execute(
        f"UPDATE studio_tasks SET content = NULL WHERE assignment IN ({assignments})", parameters
    )


def set_seen_texts(workspace: Workspace, texts: Mapping[int, str]) -> None:
    """Records by assignment the transcript that an answer was given on. Its task may show a later one."""
    statement = "UPDATE studio_tasks SET text = ?2, content = NULL WHERE assignment = ?1"
    workspace.db.executemany(statement, texts.items())


def record_updates(workspace: Workspace, rows: Iterable[tuple[int, str | None, str, str]]) -> None:
    """Takes rows of assignment, `answered_at` as it was read, text and content.

    A task whose answer another command has pulled meanwhile stays outdated, and keeps its text.
    """
    statement = "UPDATE studio_tasks SET text = ?3, content = ?4 WHERE assignment = ?1 AND answered_at IS ?2"
    workspace.db.executemany(statement, rows)


def set_task_ids(workspace: Workspace, ids: Mapping[int, int | None]) -> None:
    """By assignment. None means that the server does not hold its task."""
    workspace.db.executemany("UPDATE studio_tasks SET task = ?2 WHERE assignment = ?1", ids.items())


def set_answer_times(workspace: Workspace, times: Mapping[int, str]) -> None:
    workspace.db.executemany("UPDATE studio_tasks SET answered_at = ?2 WHERE assignment = ?1", times.items())


def tasks_of(workspace: Workspace, name: str) -> list[sqlite3.Row]:
    """The assignment, item, key and task of all that was ever sent to someone, in the server's order."""
    query = f"SELECT assignment, item, key, task FROM {_SENT} WHERE annotator = ? ORDER BY task"
    return workspace.db.execute(query, (name,)).fetchall()


def tasks_with_keys(workspace: Workspace, keys: Iterable[str]) -> list[sqlite3.Row]:
    """The key, assignment, item, annotator, text, answered_at and questions of those that were sent."""
    wanted, parameters = among("key", keys)
    query = f"""SELECT key, assignment, item, annotator, text, answered_at, questions
        FROM studio_tasks CROSS JOIN assignments ON assignment = id WHERE {wanted}"""
    return workspace.db.execute(query, parameters).fetchall()


def has_sent_tasks(workspace: Workspace) -> bool:
    return bool(first_value(workspace, "SELECT 1 FROM studio_tasks"))


def unanswered_tasks(workspace: Workspace, name: str, *, withdrawn_only: bool) -> dict[int, int]:
    """By assignment, someone's tasks on the server to which no answer has been pulled."""
    which = "AND withdrawn" if withdrawn_only else ""  # spelt out, since it has an index
    query = f"""SELECT id, task FROM {_SENT}
        WHERE annotator = ? {which} AND task IS NOT NULL AND answered_at IS NULL"""
    return dict(workspace.db.execute(query, (name,)).fetchall())


def count_waiting(workspace: Workspace) -> int:
    return int(first_value(workspace, f"SELECT count(task) FROM {_OPEN_TASKS}"))


def tasks_to_send(workspace: Workspace) -> list[sqlite3.Row]:
    """The open assignments that the server lacks, in order. The reason is only for sealing in the key."""
    return workspace.db.execute(
        f"""SELECT assignments.id, annotator, key, item, source, start, end, round, reason, questions,
            {_NOTE} AS note, {_clip(workspace)} AS clip
        FROM {_OPEN_TASKS} CROSS JOIN items ON items.id = item
        WHERE task IS NULL ORDER BY round, assignments.position, assignments.id"""
    ).fetchall()


class ShownItem(NamedTuple):
    """No more of an item than a task may show, so that suspected words and a model's score cannot leak."""

    id: str
    source: str
    media: str | None
    start: float | None
    end: float | None
    flags: str
    clip: str | None
    text: str
    roman: str


def shown_items(workspace: Workspace, items: Iterable[str]) -> list[ShownItem]:
    wanted, parameters = among("items.id", items)
    query = f"""SELECT items.id, items.source, media, start, end, items.flags, {_clip(workspace)} AS clip,
            coalesce(waiting.text, items.text) AS text, coalesce(waiting.roman, items.roman) AS roman
        FROM corrected_items AS items CROSS JOIN sources ON sources.id = items.source
        LEFT JOIN waiting_transcripts AS waiting ON waiting.item = items.id WHERE {wanted}"""
    return list(map(ShownItem._make, tuples(workspace.db, query, parameters)))


class Line(NamedTuple):
    item: str
    start: float
    end: float
    text: str
    held: bool


def lines_around(workspace: Workspace, items: Iterable[str], seconds: float) -> dict[str, list[Line]]:
    """By source and in order of start, the current items from `seconds` before these items to after them."""
    wanted, parameters = among("id", items)
    query = f"""SELECT items.source, id, start, end, text, NOT {SENDABLE}
        FROM (SELECT source, min(start) AS first, max(end) AS last FROM items WHERE {wanted} GROUP BY source)
            AS extent
        CROSS JOIN current_items AS items ON items.source = extent.source
            AND start BETWEEN first - ?2 - {LONGEST_ITEM_SECONDS} AND last + ?2
        ORDER BY start"""
    found: dict[str, list[Line]] = {}
    for source, *line in tuples(workspace.db, query, (*parameters, seconds)):
        found.setdefault(source, []).append(Line._make(line))
    return found


def newest_change(workspace: Workspace) -> int:
    return int(first_value(workspace, "SELECT coalesce(max(id), 0) FROM item_changes"))


def tasks_near_changes(workspace: Workspace, since: int, seconds: float) -> list[tuple[int, str, str]]:
    """The assignment, item and content of each task whose item has changed, or lies near one that has."""
    query = f"""WITH changed AS (SELECT item FROM item_changes WHERE id > ?1)
        SELECT assignment, item, content FROM {_SENT} WHERE content IS NOT NULL AND item IN (
            SELECT item FROM changed UNION
            SELECT near.id FROM changed CROSS JOIN items ON items.id = changed.item
            CROSS JOIN items AS near ON near.source = items.source
                AND near.start BETWEEN items.start - ?2 - {LONGEST_ITEM_SECONDS} AND items.end + ?2
                AND near.end >= items.start - ?2)"""
    return tuples(workspace.db, query, (since, seconds)).fetchall()


def outdated_items(workspace: Workspace) -> list[str]:
    """The items that have an outdated task, those of one source together."""
    query = """SELECT DISTINCT item FROM studio_tasks CROSS JOIN assignments ON assignment = assignments.id
        CROSS JOIN items ON items.id = item WHERE content IS NULL ORDER BY source, start"""
    return first_column(workspace, query)


class OutdatedTask(NamedTuple):
    assignment: int
    item: str
    annotator: str
    key: str
    task: int | None  # None once it has left the server, where its clips may still be
    note: str | None
    text: str
    answered_at: str | None
    answered: bool  # A skip is no answer: it can be cancelled, and says nothing of the transcript.
    correction: str | None


def outdated_tasks(workspace: Workspace, items: Iterable[str]) -> list[OutdatedTask]:
    wanted, parameters = among("item", items)
    query = f"""SELECT assignments.id, item, name, key, task, {_NOTE}, studio_tasks.text, answered_at,
            coalesce(outcome, 'skipped') NOT IN ('skipped', 'withdrawn'), judgments.text
        FROM {_SENT} CROSS JOIN annotators ON name = annotator
        LEFT JOIN judgments
            ON judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id)
        WHERE {wanted} AND content IS NULL"""
    return list(map(OutdatedTask._make, tuples(workspace.db, query, parameters)))


def waiting_clips(workspace: Workspace) -> dict[str, str | None]:
    """By item, the clip of each task on the server that has no answer yet."""
    waiting = f"SELECT item FROM {_OPEN_TASKS} WHERE task IS NOT NULL"
    query = f"SELECT id, {_clip(workspace)} FROM items WHERE id IN ({waiting})"
    return dict(workspace.db.execute(query).fetchall())


def _clip(workspace: Workspace) -> str:
    return "coalesce(video, audio)" if "video" in workspace.recipe.modalities else "audio"


def held_copies(workspace: Workspace, items: Iterable[str]) -> dict[str, list[str]]:
    """The task keys recorded for each item. After a killed push or a restore, the server may hold more."""
    wanted, parameters = among("items.id", items)
    query = f"""SELECT items.id, group_concat(key, ' ') FROM items LEFT JOIN assignments ON item = items.id
        LEFT JOIN studio_tasks ON assignment = assignments.id WHERE {wanted} GROUP BY items.id"""
    return {item: (keys or "").split() for item, keys in workspace.db.execute(query, parameters)}
