"""What the workspace knows of Label Studio: each person's project, and the task of each assignment."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from toxcurate.workspace.queries.assignments import OPEN
from toxcurate.workspace.queries.rows import among, first_value
from toxcurate.workspace.store import Workspace

_OPEN_TASKS = f"{OPEN} LEFT JOIN studio_tasks ON assignment = assignments.id"
_LONGEST_ITEM_SECONDS = 600  # It bounds the search of an index by start.
_SENT = "assignments CROSS JOIN studio_tasks ON assignment = assignments.id"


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
    """The open assignments that the server lacks, in order, with no more than the form may show of each.

    Its suspected words and any model's score are left out, so none can leak. The round and the reason are
    only for sealing in its key.
    """
    return workspace.db.execute(
        f"""SELECT assignments.id, annotator, key, item, source, round, reason, questions,
            items.text, roman, flags,
            iif(reason IN ('adjudication', 'gold-setting', 'transcript'), note, NULL) AS note,
            {_clip(workspace)} AS clip
        FROM {_OPEN_TASKS} CROSS JOIN corrected_items AS items ON items.id = item
        WHERE task IS NULL ORDER BY round, assignments.position, assignments.id"""
    ).fetchall()


class Line(NamedTuple):
    start: float
    end: float
    text: str
    flags: list[str]


class Neighbourhood(NamedTuple):
    source: str
    media: str | None
    start: float
    lines: list[Line]  # the source's current items around it, in order


def neighbours(workspace: Workspace, items: Iterable[str], seconds: float) -> dict[str, Neighbourhood]:
    """For each item that has a place in a recording, what lies within `seconds` of it."""
    wanted, parameters = among("item.id", items)
    query = f"""SELECT item.id, item.source, media, item.start, near.start, near.end, near.text, near.flags
        FROM items AS item CROSS JOIN sources ON sources.id = item.source
        CROSS JOIN current_items AS near ON near.source = item.source
            AND near.start BETWEEN item.start - ?2 - {_LONGEST_ITEM_SECONDS} AND item.end + ?2
            AND near.end >= item.start - ?2
        WHERE {wanted.replace("?", "?1")} ORDER BY near.start"""
    found: dict[str, Neighbourhood] = {}
    for item, source, media, start, *line, flags in workspace.db.execute(query, (*parameters, seconds)):
        near = found.setdefault(item, Neighbourhood(source, media, start, []))
        near.lines.append(Line._make((*line, json.loads(flags))))
    return found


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
