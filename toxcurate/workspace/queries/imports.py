"""What has been imported, and the items that imported rows are compared with."""

import json
from collections.abc import Iterable, Mapping

import pandas as pd

from toxcurate.schemas.records import Source
from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.queries.rows import COLUMNS, insert_statement, to_row
from toxcurate.workspace.store import Workspace


def imported_tables(workspace: Workspace) -> list[tuple[str, str | None, str | None, int]]:
    """Each table's key, split, corpus and number of rows."""
    return workspace.db.execute("SELECT key, split, corpus, rows FROM imported_tables").fetchall()


def save_table(workspace: Workspace, key: str, split: str | None, corpus: str | None, rows: int) -> None:
    """A table that is known already can only gain its split."""
    statement = """INSERT INTO imported_tables VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET split = coalesce(split, excluded.split)"""
    workspace.db.execute(statement, (key, split, corpus, rows))


def count_imported(workspace: Workspace, rows: list[str]) -> int:
    """How many of these rows have become items, or were matched to one."""
    query = """SELECT count(*) FROM json_each(?)
        WHERE value IN (SELECT id FROM items) OR value IN (SELECT row FROM imported_rows)"""
    return int(workspace.db.execute(query, [json.dumps(rows)]).fetchone()[0])


def matched_items(workspace: Workspace, rows: list[str]) -> dict[str, str]:
    """By row, the item that an earlier import found it to be."""
    query = "SELECT row, item FROM json_each(?) JOIN imported_rows ON row = value"
    return dict(workspace.db.execute(query, [json.dumps(rows)]).fetchall())


def save_matches(workspace: Workspace, items_by_row: Mapping[str, str]) -> None:
    workspace.db.executemany("INSERT OR IGNORE INTO imported_rows VALUES (?, ?)", items_by_row.items())


def item_index(workspace: Workspace) -> pd.DataFrame:
    """Every item's `source`, and whether it is `superseded` or has been `sent` to annotators, by id."""
    query = "SELECT id, source, superseded, id IN (SELECT item FROM assignments) AS sent FROM items"
    return read_frame(workspace, query, numeric=("superseded", "sent")).set_index("id")


def unmatched_items(workspace: Workspace) -> pd.DataFrame:
    """The current items that no import has made or matched, oldest first."""
    query = """SELECT item.id, source, text, speaker, start, end, title, corpus, duration
        FROM current_items AS item JOIN sources ON sources.id = source
        WHERE origin != 'import' AND item.id NOT IN (SELECT item FROM imported_rows) ORDER BY position"""
    return read_frame(workspace, query, numeric=("start", "end", "duration"))


def items_with_annotators(workspace: Workspace) -> pd.Series:
    """The items whose label is the annotators' to give."""
    query = """SELECT item FROM assignments WHERE NOT withdrawn UNION SELECT item FROM gold
        UNION SELECT item FROM labels WHERE method != 'imported'
        EXCEPT SELECT item FROM labels WHERE method = 'imported'"""
    return read_frame(workspace, query)["item"]


def imported_labels(workspace: Workspace, items: Iterable[str]) -> dict[str, tuple[str, str | None]]:
    """By item: its imported classes as JSON, and its published split."""
    query = """SELECT value, classes, split FROM json_each(?)
        JOIN labels ON labels.item = value AND method = 'imported'
        LEFT JOIN splits ON splits.item = value AND origin = 'published'"""
    rows = workspace.db.execute(query, [json.dumps(list(items))])
    return {item: (classes, split) for item, classes, split in rows}


def clips_without_media(workspace: Workspace, items: list[str]) -> list[tuple[str, str | None, str | None]]:
    """The id, video and audio of each of these items whose source has no media to cut clips from."""
    query = """SELECT items.id, video, audio FROM json_each(?)
        JOIN items ON items.id = value JOIN sources ON sources.id = source WHERE media IS NULL"""
    return workspace.db.execute(query, [json.dumps(items)]).fetchall()


def youtube_ids(workspace: Workspace) -> pd.Series:
    """Those of the videos that are here, or were forgotten."""
    query = """SELECT substr(id, length('youtube-') + 1) AS video
        FROM (SELECT id FROM sources UNION SELECT source FROM tombstones) WHERE id GLOB 'youtube-?*'"""
    return read_frame(workspace, query)["video"]


def add_sources(workspace: Workspace, sources: Iterable[Source]) -> None:
    """Stores those whose ids are new."""
    statement = f"{insert_statement('sources', COLUMNS[Source])} ON CONFLICT (id) DO NOTHING"
    workspace.db.executemany(statement, map(to_row, sources))


def describe_sources(workspace: Workspace, files: Iterable[tuple[str, str | None, bool]]) -> None:
    """Takes an item, its file's fingerprint and whether it has a picture, for the item's source."""
    with workspace.transaction() as db:
        # A source's clips may come from several files. It gets the same one's, in whatever order they come.
        db.executemany(
            "UPDATE sources SET fingerprint = coalesce(max(fingerprint, ?2), fingerprint, ?2), "
            "has_video = ?3, has_audio = 1 WHERE id = (SELECT source FROM items WHERE id = ?1)",
            files,
        )


def move_items(workspace: Workspace, sources_of_items: Iterable[tuple[str, str]]) -> None:
    """Gives unsent items another source, and deletes the imported sources that this leaves empty."""
    statement = """UPDATE items SET source = ?2, extra = json_remove(extra, '$.video_id')
        WHERE id = ?1 AND source != ?2 AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)"""
    if workspace.db.executemany(statement, sources_of_items).rowcount > 0:
        workspace.db.execute(
            "DELETE FROM sources WHERE kind = 'imported' "
            "AND NOT EXISTS (SELECT 1 FROM items WHERE source = sources.id)"
        )
