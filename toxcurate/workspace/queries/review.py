"""What the review page reads. Lists of items are given as their positions in the table."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from toxcurate.schemas.records import Word
from toxcurate.workspace.queries.corrections import WORST_FIRST
from toxcurate.workspace.queries.rows import among, first_column, first_value, from_row, tuples
from toxcurate.workspace.store import Workspace

# Said in this way, it needs only indexes, and not each item's row.
_IS_CURRENT = "id NOT IN (SELECT id FROM items WHERE superseded)"


def data_version(workspace: Workspace) -> int:
    """Changes whenever another connection has written."""
    return int(first_value(workspace, "PRAGMA data_version"))


def source_rows(workspace: Workspace) -> sqlite3.Cursor:
    """Id, title, channel, the channel's key, seconds and why it is not here, in the order of scraping."""
    query = """SELECT id, coalesce(title, id), coalesce(channel, corpus, ''),
        coalesce(channel_id, channel, corpus, ''), coalesce(duration, 0), iif(state = 'ready', NULL, reason)
        FROM sources ORDER BY rowid"""
    return tuples(workspace.db, query)


def item_counts(workspace: Workspace) -> Counter[str]:
    """Of current items, by source. Counting them all needs only the index."""
    counts = Counter(dict(tuples(workspace.db, "SELECT source, count(*) FROM items GROUP BY source")))
    counts.subtract(first_column(workspace, "SELECT source FROM items WHERE superseded"))
    return counts


def sources_by_classes(workspace: Workspace) -> Iterator[tuple[str, list[str]]]:
    """Each distinct label (JSON), with the source of every current item that has it."""
    query = """SELECT classes, json_group_array(source) FROM items CROSS JOIN labels ON item = id
        WHERE NOT superseded GROUP BY classes"""
    return ((classes, json.loads(sources)) for classes, sources in tuples(workspace.db, query))


def source_positions(workspace: Workspace, source_id: str) -> list[int]:
    query = "SELECT rowid FROM items WHERE source = ? AND NOT superseded ORDER BY start, rowid"
    return first_column(workspace, query, source_id)


def worst_transcripts(workspace: Workspace) -> list[int]:
    """Of the spoken items that nobody has corrected."""
    query = f"""SELECT position FROM (SELECT rowid AS position, * FROM items)
        WHERE NOT superseded AND coalesce(start, confidence, audio, video) IS NOT NULL
            AND id NOT IN (SELECT item FROM standing_corrections)
        ORDER BY {WORST_FIRST}"""
    return first_column(workspace, query)


def flagged_items(workspace: Workspace) -> sqlite3.Cursor:
    """Position and flags (JSON)."""
    return tuples(workspace.db, "SELECT rowid, flags FROM items WHERE flags != '[]' AND NOT superseded")


def item_texts(workspace: Workspace) -> sqlite3.Cursor:
    """Position, text, and the words that it sounds like (JSON)."""
    return tuples(workspace.db, "SELECT position, text, sounds_like FROM current_items")


def awaiting_expert(workspace: Workspace) -> list[int]:
    """Items with a task that the votes could not settle."""
    query = f"""SELECT items.rowid FROM item_states CROSS JOIN items ON id = item
        WHERE state = 'needs-expert' AND {_IS_CURRENT} ORDER BY 1"""
    return first_column(workspace, query)


def positions_by_votes(workspace: Workspace) -> Iterator[tuple[str, list[int]]]:
    """Each distinct count of votes (JSON), with the labelled items that have it."""
    query = f"""SELECT votes, json_group_array(items.rowid) FROM items CROSS JOIN labels ON item = id
        WHERE {_IS_CURRENT} GROUP BY votes"""
    return ((votes, json.loads(positions)) for votes, positions in tuples(workspace.db, query))


def entries(workspace: Workspace, positions: Sequence[int]) -> sqlite3.Cursor:
    """Id, start, end, flags and classes (both JSON) of the items at these positions, in that order."""
    query = """SELECT items.id, start, end, flags, classes FROM json_each(?) AS wanted
        CROSS JOIN items ON items.rowid = wanted.value LEFT JOIN labels ON item = items.id"""
    return tuples(workspace.db, query, (json.dumps(positions),))


def item_details(workspace: Workspace, ids: Iterable[str]) -> sqlite3.Cursor:
    """Rows of `corrected_items`, with the label's classes and method, and what an expert is needed for."""
    named, parameters = among("id", ids)
    query = f"""SELECT item.*, classes, votes, method, detail FROM corrected_items AS item
        LEFT JOIN labels ON labels.item = id LEFT JOIN item_states ON item_states.item = id WHERE {named}"""
    return workspace.db.execute(query, parameters)


def words_near(workspace: Workspace, source_id: str, start: float, end: float) -> list[Word]:
    query = "SELECT * FROM words WHERE source = ? AND end >= ? AND start <= ? ORDER BY position"
    return [from_row(Word, row) for row in workspace.db.execute(query, (source_id, start, end))]


def assignment_reasons(workspace: Workspace, items: Iterable[str]) -> list[str]:
    """Every reason for which anyone was asked about one of the items."""
    named, parameters = among("item", items)
    return first_column(workspace, f"SELECT DISTINCT reason FROM assignments WHERE {named}", *parameters)
