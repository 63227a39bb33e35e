"""What has been imported, and the items that imported rows are compared with."""

import json
from collections.abc import Iterable, Mapping

import pandas as pd

from toxcurate.schemas.records import Source
from toxcurate.workspace.queries.frames import read_frame
from toxcurate.workspace.queries.items import IS_UNTOUCHED
from toxcurate.workspace.queries.rows import COLUMNS, among, first_column, insert_statement, to_row, tuples
from toxcurate.workspace.store import Workspace

_SENT_FOR_LABELS = "SELECT item FROM assignments WHERE questions IS NOT '[]'"


def imported_tables(workspace: Workspace) -> list[tuple[str, str | None, str | None, int, list[int]]]:
    """Each table's key, split, corpus, number of rows, and sample of its rows' checksums."""
    query = "SELECT key, split, corpus, rows, coalesce(sample, '[]') FROM imported_tables"
    return [(*table[:4], json.loads(table[4])) for table in tuples(workspace.db, query)]


def save_table(
    workspace: Workspace, key: str, split: str | None, corpus: str | None, rows: int, sample: list[int]
) -> None:
    """A table that is known already can only gain its split."""
    statement = """INSERT INTO imported_tables VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET split = coalesce(split, excluded.split)"""
    workspace.db.execute(statement, (key, split, corpus, rows, json.dumps(sample)))


def count_imported(workspace: Workspace, rows: list[str]) -> int:
    """How many of these rows have become items or were matched to one, be it before a restore."""
    query = """SELECT count(*) FROM json_each(?1)
        WHERE value IN (SELECT id FROM items) OR value IN (SELECT row FROM imported_rows) OR value IN (
            SELECT placed.value FROM placements, json_each(placements.items) AS placed
            WHERE source NOT IN (SELECT id FROM sources) AND placed.value IN (SELECT value FROM json_each(?1))
        )"""
    return int(workspace.db.execute(query, [json.dumps(rows)]).fetchone()[0])


def matched_items(workspace: Workspace, rows: list[str]) -> dict[str, str]:
    """By row, the item that an earlier import found it to be."""
    query = "SELECT row, item FROM json_each(?) JOIN imported_rows ON row = value"
    return dict(workspace.db.execute(query, [json.dumps(rows)]).fetchall())


def save_matches(workspace: Workspace, items_by_row: Mapping[str, str]) -> None:
    workspace.db.executemany("INSERT OR IGNORE INTO imported_rows VALUES (?, ?)", items_by_row.items())


def item_index(workspace: Workspace) -> pd.DataFrame:
    """Every item's `source`, and whether it is `superseded` or has been `sent` to annotators, by id."""
    query = f"SELECT id, source, superseded, id IN ({_SENT_FOR_LABELS}) AS sent FROM items"
    return read_frame(workspace, query, numeric=("superseded", "sent")).set_index("id")


def unmatched_items(workspace: Workspace, *, since_import: bool = False) -> pd.DataFrame:
    """The current items that no import has made or matched, oldest first.

    With `since_import`, only the untouched ones that were scraped after the newest imported item.
    """
    is_recent = f"""item.id IN (SELECT id FROM items WHERE origin IN ('table', 'comment') AND {IS_UNTOUCHED}
        AND rowid > (SELECT max(rowid) FROM items WHERE origin = 'import'))"""
    query = f"""SELECT item.id, source, text, speaker, start, end, title, corpus, duration
        FROM current_items AS item JOIN sources ON sources.id = source
        WHERE origin != 'import' AND item.id NOT IN (SELECT item FROM imported_rows)
            AND {is_recent if since_import else "true"}
        ORDER BY position"""
    return read_frame(workspace, query, numeric=("start", "end", "duration"))


def items_with_annotators(workspace: Workspace) -> pd.Series:
    """The items whose label is the annotators' to give."""
    query = f"""{_SENT_FOR_LABELS} AND NOT withdrawn UNION SELECT item FROM gold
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


def add_sources(workspace: Workspace, sources: Iterable[Source]) -> None:
    """Stores those whose ids are new."""
    statement = f"{insert_statement('sources', COLUMNS[Source])} ON CONFLICT (id) DO NOTHING"
    workspace.db.executemany(statement, map(to_row, sources))


def describe_sources(workspace: Workspace, files: Iterable[tuple[str, bool]]) -> None:
    """Takes an item and whether its file has a picture, for the item's source."""
    statement = """UPDATE sources SET has_video = ?2, has_audio = 1
        WHERE id = (SELECT source FROM items WHERE id = ?1)"""
    with workspace.transaction() as db:
        db.executemany(statement, files)


def move_items(workspace: Workspace, sources_of_items: Iterable[tuple[str, str]]) -> None:
    """Gives unsent items another source."""
    statement = """UPDATE items SET source = ?2, extra = json_remove(extra, '$.video_id')
        WHERE id = ?1 AND source != ?2 AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)"""
    if workspace.db.executemany(statement, sources_of_items).rowcount > 0:
        drop_empty_sources(workspace)


def drop_empty_sources(workspace: Workspace) -> None:
    """Deletes the sources that only stood in for imported items which have since moved."""
    workspace.db.execute(
        "DELETE FROM sources WHERE kind = 'imported' "
        "AND NOT EXISTS (SELECT 1 FROM items WHERE source = sources.id)"
    )


def loose_rows(workspace: Workspace) -> pd.DataFrame:
    """The imported items that no scraped item has been found to be, and that can still move.

    `recording` is the name of a source without an address, and `is_alone` marks its only item.
    """
    query = """SELECT items.id, source, start, end, text, speaker, corpus, media, url,
            extra ->> 'name' AS name, extra ->> 'video_id' AS video_id,
            iif(kind = 'imported' AND url IS NULL, title, NULL) AS recording,
            (SELECT split FROM splits WHERE item = items.id AND splits.origin = 'published') AS split,
            count(*) OVER (PARTITION BY source) = 1 AS is_alone
        FROM items JOIN sources ON sources.id = source
        WHERE origin = 'import' AND NOT superseded AND items.id NOT IN (SELECT item FROM imported_rows)
            AND (coalesce(video, audio) IS NULL OR items.id NOT IN (SELECT item FROM assignments))
        ORDER BY items.rowid"""
    return read_frame(workspace, query, numeric=("start", "end", "is_alone"))


def rows_of_scraped_videos(workspace: Workspace) -> list[tuple[str, str]]:
    """Each unsent imported item whose video's id is that of a source from YouTube, with that source."""
    query = """SELECT items.id, sources.id FROM items
        JOIN sources ON sources.id = 'youtube-' || (extra ->> 'video_id')
        WHERE origin = 'import' AND NOT superseded AND source != sources.id AND state = 'ready'
            AND kind != 'imported' AND items.id NOT IN (SELECT item FROM assignments)"""
    return tuples(workspace.db, query).fetchall()


def replace_by_rows(workspace: Workspace, rows_by_item: Mapping[str, str]) -> None:
    """Deletes scraped items, and keeps them from being made again beside the imported ones that they are."""
    workspace.db.executemany("DELETE FROM items WHERE id = ?", ([item] for item in rows_by_item))
    save_matches(workspace, rows_by_item)


def save_homes(workspace: Workspace, sources_of_rows: Iterable[tuple[str, str]]) -> None:
    """Notes the scraped source that each row belongs to. This outlives `forget`, and keeps the row out."""
    workspace.db.executemany("INSERT OR REPLACE INTO source_aliases VALUES (?, ?)", sources_of_rows)


def aliases(workspace: Workspace) -> pd.Series:
    """The source that each row, or each source's other id, has turned out to be."""
    return read_frame(workspace, "SELECT alias, source FROM source_aliases").set_index("alias")["source"]


def sources_with_media(workspace: Workspace, ids: Iterable[str]) -> list[str]:
    wanted, parameters = among("id", ids)
    return first_column(
        workspace, f"SELECT id FROM sources WHERE media IS NOT NULL AND {wanted}", *parameters
    )


def published_ids(workspace: Workspace) -> pd.DataFrame:
    """`id`, `source`, `text` and `published_id` of the items that have one."""
    query = """SELECT id, source, text, extra ->> 'published_id' AS published_id FROM items
        WHERE extra != '{}' AND NOT superseded AND published_id IS NOT NULL"""
    return read_frame(workspace, query)


def patch_extras(workspace: Workspace, patches: Iterable[tuple[str, str]]) -> int:
    """From rows of item and a JSON merge patch for its `extra`. Returns how many changed."""
    statement = """UPDATE items SET extra = json_patch(extra, ?2)
        WHERE id = ?1 AND json_patch(extra, ?2) != json(extra)"""
    return workspace.db.executemany(statement, patches).rowcount


def hold_mended_rows(workspace: Workspace, new_items: list[str]) -> None:
    """A row whose text was mended is a new item. It is held if its published id had a hold or a redaction."""
    statement = """WITH withheld AS MATERIALIZED (
            SELECT kept.id, flag, items.source, extra ->> 'published_id' AS published_id FROM (
                SELECT id, flag, item FROM standing_holds
                UNION SELECT id, 'redacted_elsewhere', item FROM standing_redactions WHERE contact IS NULL
            ) AS kept JOIN items ON items.id = item
            WHERE published_id IS NOT NULL AND item NOT IN (SELECT value FROM json_each(?1))
        )
        INSERT INTO holds (id, first_hold, flag, source, item)
        SELECT withheld.id || ' in ' || items.id, withheld.id, flag, items.source, items.id
        FROM json_each(?1) CROSS JOIN items ON items.id = value
        JOIN withheld ON withheld.source = items.source AND published_id = extra ->> 'published_id'
        WHERE items.start IS NULL ON CONFLICT DO NOTHING"""
    workspace.db.execute(statement, [json.dumps(new_items)])


def patch_labels(workspace: Workspace, patches: Iterable[tuple[str, str, str]]) -> int:
    """From rows of item and JSON merge patches for its classes and votes. Returns how many changed."""
    statement = """INSERT INTO labels (item, classes, votes, method)
        VALUES (?1, json_patch('{}', ?2), json_patch('{}', ?3), 'imported')
        ON CONFLICT (item) DO UPDATE SET classes = json_patch(classes, ?2), votes = json_patch(votes, ?3)
        WHERE (json_patch(classes, ?2), json_patch(votes, ?3)) != (json(classes), json(votes))"""
    return workspace.db.executemany(statement, patches).rowcount


def retract_class(workspace: Workspace, task: str, items: Iterable[str]) -> int:
    """Takes one task from imported labels, and a label that is left with no task. Returns how many had it."""
    statement = """UPDATE labels SET classes = json_remove(classes, ?1), votes = json_remove(votes, ?1)
        WHERE item = ?2 AND method = 'imported' AND classes -> ?1 IS NOT NULL"""
    if changed := workspace.db.executemany(statement, ((f"$.{task}", item) for item in items)).rowcount:
        has_task, names = among("key", workspace.recipe.task_names)
        workspace.db.execute(
            f"""DELETE FROM labels WHERE method = 'imported'
                AND NOT EXISTS (SELECT 1 FROM json_each(classes) WHERE {has_task})""",
            names,
        )
    return changed


def retract_votes(workspace: Workspace, task: str, items: Iterable[str]) -> int:
    statement = "UPDATE items SET extra = json_remove(extra, ?1) WHERE id = ?2 AND extra -> ?1 IS NOT NULL"
    return workspace.db.executemany(statement, ((f"$.votes.{task}", item) for item in items)).rowcount


def imported_votes(workspace: Workspace) -> list[tuple[str, str]]:
    """Item and votes (JSON), with or without a label: by task and class, a count or else a float's share."""
    query = """SELECT id, extra -> 'votes' AS votes FROM items
        WHERE extra != '{}' AND NOT superseded AND votes IS NOT NULL ORDER BY rowid"""
    return tuples(workspace.db, query).fetchall()


def exported_annotations(workspace: Workspace) -> list[tuple[str, str, str, int, str]]:
    """Item, user, time, installation and choices (JSON) of what Label Studio's exports have shown."""
    return tuples(workspace.db, "SELECT * FROM exported_annotations ORDER BY installation").fetchall()


def save_exported_annotations(workspace: Workspace, rows: Iterable[tuple[str, str, str, int, str]]) -> None:
    workspace.db.executemany("INSERT OR IGNORE INTO exported_annotations VALUES (?, ?, ?, ?, ?)", rows)
