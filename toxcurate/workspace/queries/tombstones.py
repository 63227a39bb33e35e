"""Forgotten sources: deleting one, and the tombstone that keeps it from coming back."""

import json
from collections.abc import Iterable

from toxcurate.schemas.table_samples import SAMPLED_ROWS
from toxcurate.workspace.queries.rows import among, first_column, first_value, tuples
from toxcurate.workspace.store import Workspace

# A meta key, followed by a source's id: what is left to do outside the database. It holds no content.
UNFINISHED = "unfinished_forget "


def find_tombstone(workspace: Workspace, source_id: str, content_hash: str | None) -> str | None:
    """The id of the forgotten source that had this id or this content."""
    query = "SELECT source FROM tombstones WHERE source = ? OR content_hash = ?"
    found: str | None = first_value(workspace, query, source_id, content_hash)
    return found


def find_source_or_tombstone(workspace: Workspace, source_id: str, content_hash: str | None) -> str | None:
    query = "SELECT id FROM sources WHERE id = ? OR content_hash = ?"
    found: str | None = first_value(workspace, query, source_id, content_hash)
    return found or find_tombstone(workspace, source_id, content_hash)


def forgotten_sources(workspace: Workspace) -> list[str]:
    return first_column(workspace, "SELECT source FROM tombstones")


def youtube_ids(workspace: Workspace) -> set[str]:
    """Those of the videos that are here, or were forgotten."""
    query = """SELECT substr(id, length('youtube-') + 1)
        FROM (SELECT id FROM sources UNION SELECT source FROM tombstones) WHERE id GLOB 'youtube-?*'"""
    return set(first_column(workspace, query))


def unfinished_takedowns(workspace: Workspace) -> list[str]:
    """The sources whose `forget` was cut short, or could not reach Label Studio."""
    keys = first_column(workspace, "SELECT key FROM meta WHERE key GLOB ? ORDER BY key", f"{UNFINISHED}*")
    return [key.removeprefix(UNFINISHED) for key in keys]


def clips_by_item(workspace: Workspace, source_id: str) -> dict[str, list[str]]:
    """Every item of the source, superseded ones too, with the paths of its clips."""
    # A restored database may still have its imported rows under the source that first stood in for it.
    query = """SELECT id, video, audio FROM items WHERE source = ?1
        UNION SELECT id, video, audio FROM forgotten_aliases CROSS JOIN items ON id = alias
        WHERE forgotten_aliases.source = ?1"""
    rows = tuples(workspace.db, query, (source_id,))
    return {item: list(filter(None, clips)) for item, *clips in rows}


def count_source_judgments(workspace: Workspace, source_id: str) -> int:
    query = """SELECT count(*) FROM items JOIN assignments ON item = items.id
        JOIN judgments ON assignment = assignments.id WHERE source = ?"""
    return int(first_value(workspace, query, source_id))


def add_tombstone(workspace: Workspace, source_id: str, reason: str | None) -> None:
    """Also keeps the ids by which the source's other addresses, its rows or its comments are known."""
    with workspace.transaction() as db:
        db.execute(
            """INSERT OR IGNORE INTO tombstones (source, content_hash, reason)
            SELECT id, content_hash, ? FROM sources WHERE id = ?""",
            (reason, source_id),
        )
        db.execute(
            """INSERT OR IGNORE INTO forgotten_aliases
            SELECT alias, source FROM source_aliases WHERE source = ?1
                AND NOT EXISTS (SELECT 1 FROM items WHERE id = alias AND items.source != ?1)
            UNION SELECT id, source FROM items WHERE source = ?1 AND origin = 'import'
                AND EXISTS (SELECT 1 FROM former_sources WHERE source = ?1)
            UNION SELECT * FROM (
                SELECT id, source FROM items
                WHERE source = ?1 AND origin = 'comment' AND source GLOB 'table-*' ORDER BY id LIMIT ?2
            )""",
            (source_id, SAMPLED_ROWS),
        )


def forgotten_table_samples(workspace: Workspace) -> dict[str, list[str]]:
    """By forgotten table of comments, a sample of its comments' ids."""
    query = """SELECT source, json_group_array(alias) FROM forgotten_aliases
        WHERE source GLOB 'table-*' GROUP BY source"""
    return {source: json.loads(ids) for source, ids in tuples(workspace.db, query)}


def ids_of_forgotten(workspace: Workspace, source_id: str) -> list[str]:
    """Its own id, and any under which a restored database has the same file or one of its addresses."""
    query = """SELECT ?1
        UNION SELECT id FROM tombstones JOIN sources USING (content_hash) WHERE source = ?1
        UNION SELECT id FROM forgotten_aliases JOIN sources ON id = alias WHERE source = ?1"""
    return first_column(workspace, query, source_id)


def delete_source(workspace: Workspace, source_id: str, items: Iterable[str]) -> None:
    """Deletes the source and these items with every record that depends on them, human work included."""
    is_listed, parameters = among("id", items)
    with workspace.transaction() as db:
        workspace.set_meta("forgetting", source_id)  # lifts the guard on human work
        db.execute("DELETE FROM sources WHERE id = ?", (source_id,))
        stand_ins = first_column(
            workspace, f"SELECT DISTINCT source FROM items WHERE {is_listed}", *parameters
        )
        db.execute(f"DELETE FROM items WHERE {is_listed}", parameters)
        db.executemany(
            """DELETE FROM sources WHERE id = ?1 AND kind = 'imported'
                AND NOT EXISTS (SELECT 1 FROM items WHERE source = ?1)""",
            [(stand_in,) for stand_in in stand_ins],
        )
        workspace.set_meta("forgetting", None)
