"""What the review page reads. Lists of items are given as their positions in the table."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from toxcurate.schemas.flags import DOUBT_FLAGS
from toxcurate.schemas.records import Word
from toxcurate.workspace.queries.rows import among, first_column, first_value, from_row, tuples
from toxcurate.workspace.store import Workspace

Classes = Mapping[str, Sequence[str]]  # by task

_IS_DOUBTED = " OR ".join(f"""instr(flags, '"{flag}"')""" for flag in sorted(DOUBT_FLAGS))
_ABOUT_TRANSCRIPT = "detail LIKE '%transcript%'"
# The states are those of the last `resolve`, which has not seen an edit made since.
_CURATOR_HAS_RULED = """EXISTS (SELECT 1 FROM standing_corrections AS fix WHERE fix.item = items.id
    AND fix.id NOT IN (SELECT correction FROM accepted_corrections)
    AND created_at >= (SELECT max(submitted_at) FROM latest_judgments WHERE item = items.id))"""


def data_version(workspace: Workspace) -> int:
    """Changes whenever another connection has written."""
    return int(first_value(workspace, "PRAGMA data_version"))


def source_rows(workspace: Workspace) -> sqlite3.Cursor:
    """Id, title, channel, the channel's key, seconds and why it is not here, in the order of scraping."""
    query = """SELECT id, coalesce(title, id), coalesce(channel, corpus, ''),
        coalesce(channel_id, channel, corpus, ''), coalesce(duration, 0), iif(state = 'ready', NULL, reason)
        FROM sources ORDER BY rowid"""
    return tuples(workspace.db, query)


def yields(workspace: Workspace, wanted: Classes) -> dict[str, list[int]]:
    """By source: its items, those with a label for one of these tasks, and those in one of the classes."""
    values = [f"json_extract(classes, '$.{task}')" for task in wanted]
    tests = [among(value, names) for value, names in zip(values, wanted.values(), strict=True)]
    query = f"""SELECT source, count(*), count(coalesce({", ".join(values) or "classes"}, NULL)),
            count(*) FILTER (WHERE {" OR ".join(test for test, _ in tests) or "false"})
        FROM items LEFT JOIN labels ON item = id WHERE NOT superseded GROUP BY source"""
    rows = tuples(workspace.db, query, [names for _, (names,) in tests])
    return {source: counts for source, *counts in rows}


def source_positions(workspace: Workspace, source_id: str) -> list[int]:
    query = "SELECT rowid FROM items WHERE source = ? AND NOT superseded ORDER BY start, rowid"
    return first_column(workspace, query, source_id)


def worst_transcripts(workspace: Workspace) -> list[int]:
    """Speech that nobody has corrected. Without a confidence, a flag of doubt counts as an even chance."""
    query = f"""SELECT position FROM current_items WHERE NOT corrected AND origin != 'comment'
            AND (confidence IS NOT NULL OR start IS NOT NULL OR {_IS_DOUBTED})
        ORDER BY coalesce(confidence, iif({_IS_DOUBTED}, 0.5, 1)), position"""
    return first_column(workspace, query)


def flagged_items(workspace: Workspace) -> sqlite3.Cursor:
    """Position and flags (JSON)."""
    return tuples(workspace.db, "SELECT rowid, flags FROM items WHERE flags != '[]' AND NOT superseded")


def item_texts(workspace: Workspace) -> sqlite3.Cursor:
    """Position, text, and the words that it sounds like (JSON)."""
    return tuples(workspace.db, "SELECT position, text, sounds_like FROM current_items")


def awaiting_expert(workspace: Workspace, *, for_transcript: bool) -> list[int]:
    """Items whose transcript is in dispute, or those whose label is."""
    condition = (
        f"{_ABOUT_TRANSCRIPT} AND NOT {_CURATOR_HAS_RULED}" if for_transcript else f"NOT {_ABOUT_TRANSCRIPT}"
    )
    query = f"""SELECT items.rowid FROM item_states CROSS JOIN items ON id = item
        WHERE {condition} AND NOT superseded ORDER BY 1"""
    return first_column(workspace, query)


def label_votes(workspace: Workspace) -> sqlite3.Cursor:
    """Position and votes (JSON) of each labelled item."""
    query = "SELECT items.rowid, votes FROM labels CROSS JOIN items ON id = item WHERE NOT superseded"
    return tuples(workspace.db, query)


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
