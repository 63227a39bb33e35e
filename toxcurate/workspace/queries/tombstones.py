"""Forgotten sources: deleting one, and the tombstone that keeps it from coming back."""

from toxcurate.workspace.queries.rows import first_column, first_value, tuples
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
    rows = tuples(workspace.db, "SELECT id, video, audio FROM items WHERE source = ?", (source_id,))
    return {item: list(filter(None, clips)) for item, *clips in rows}


def count_source_judgments(workspace: Workspace, source_id: str) -> int:
    query = """SELECT count(*) FROM items JOIN assignments ON item = items.id
        JOIN judgments ON assignment = assignments.id WHERE source = ?"""
    return int(first_value(workspace, query, source_id))


def delete_source(workspace: Workspace, source_id: str, reason: str | None) -> None:
    """Deletes it with every record that depends on it, human work included, and leaves its tombstone."""
    with workspace.transaction() as db:
        db.execute(
            "INSERT OR REPLACE INTO tombstones (source, content_hash, reason) "
            "SELECT id, content_hash, ? FROM sources WHERE id = ?",
            (reason, source_id),
        )
        workspace.set_meta("forgetting", source_id)  # lifts the guard on human work
        db.execute("DELETE FROM sources WHERE id = ?", (source_id,))
        workspace.set_meta("forgetting", None)
