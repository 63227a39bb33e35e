"""The rows of `curate list`. Each query has a place for the condition that keeps it to one source."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from toxcurate.workspace.queries.rows import among, first_value
from toxcurate.workspace.queries.source_names import find_source
from toxcurate.workspace.store import Workspace

Rows = Iterator[dict[str, Any]]

_JSON_COLUMNS = ("flags", "answers", "votes", "doubts", "sounds_like", "copy_of")

SOURCES = """
    SELECT id, kind, state, reason, detail, url, title, channel, channel_id, published, licence, corpus,
        language, chosen_language, recogniser,
        duration, content_hash, media, hindi_share, mixing_index, flags,
        (SELECT count(*) FROM words WHERE source = sources.id) AS words,
        (SELECT count(*) FROM items WHERE source = sources.id AND NOT superseded) AS items,
        (SELECT json_group_array(json_object('start', start, 'end', end, 'reason', spans.reason))
            FROM spans WHERE source = sources.id AND spans.reason != 'speech') AS doubts,
        (SELECT json_group_array(DISTINCT original) FROM shared_stretches WHERE source = sources.id)
            AS copy_of
    FROM sources WHERE {} ORDER BY rowid"""
WORDS = """
    SELECT source, start, end, text AS word, confidence, words.flags, sounds_like
    FROM sources CROSS JOIN words ON source = sources.id WHERE {} ORDER BY sources.rowid, position"""
_ITEM_COLUMNS = """item.id, source, start, end, text, video, audio, item.flags, roman, raw_text, speaker,
    item.hindi_share, item.mixing_index, iif(text = raw_text, confidence, NULL) AS confidence,
    sounds_like"""
ITEMS = f"""
    SELECT {_ITEM_COLUMNS} FROM sources CROSS JOIN current_items AS item ON source = sources.id
    WHERE {{}} ORDER BY sources.rowid, start, position"""
JUDGMENTS = """
    SELECT item, annotator, round, reason, outcome, answers, judgments.text, rationale, problem, seconds,
        coalesce(judgments.guideline_version, assignments.guideline_version) AS guideline_version,
        submitted_at,
        judgments.id = (SELECT id FROM latest_judgments WHERE assignment = assignments.id) AS current
    FROM judgments JOIN assignments ON assignments.id = assignment JOIN items ON items.id = item
    WHERE {} ORDER BY judgments.id"""
LABELS = """
    SELECT labels.item, classes, method, votes, published.split AS published_split,
        iif(
            EXISTS (SELECT 1 FROM splits WHERE origin = 'ours')
                AND labels.item IN (SELECT item FROM placed_items),
            ours.split, published.split
        ) AS split
    FROM labels JOIN items ON items.id = labels.item AND NOT superseded
    LEFT JOIN splits AS ours ON ours.item = labels.item AND ours.origin = 'ours'
    LEFT JOIN splits AS published ON published.item = labels.item AND published.origin = 'published'
    WHERE {} ORDER BY items.rowid"""


def read_rows(workspace: Workspace, listing: str, source: str | None) -> Rows:
    """The rows of one of the listings above, of one source or of all, with their JSON decoded."""
    if source is None:
        cursor = workspace.db.execute(listing.format("true"))
    else:
        column = "id" if listing == SOURCES else "source"
        cursor = workspace.db.execute(listing.format(f"{column} = ?"), (find_source(workspace, source),))
    return _decoded(cursor)


def column_names(workspace: Workspace, listing: str) -> list[str]:
    return [column[0] for column in workspace.db.execute(listing.format("false")).description]


def read_items(workspace: Workspace, positions: list[int]) -> Rows:
    """The rows of `ITEMS` for the items at these positions in their table, in that order."""
    query = f"""SELECT {_ITEM_COLUMNS}
        FROM json_each(?) AS wanted CROSS JOIN current_items AS item ON position = wanted.value"""
    return _decoded(workspace.db.execute(query, (json.dumps(positions),)))


def searchable_lines(workspace: Workspace, source_id: str | None, non_roman: list[str]) -> str:
    """A line for each current item: its position, a tab and its romanised text.

    The text as written follows where it holds one of the words, since romanising depends on the neighbours.
    """
    holds_one = " OR ".join(["false", *["instr(text, ?)"] * len(non_roman)])
    named, parameters = among("source", None if source_id is None else [source_id])
    text = f"iif(roman = '' OR {holds_one}, roman || ' ' || text, roman)"
    query = f"""SELECT group_concat(position || char(9) || replace({text}, char(10), ' '), char(10))
        FROM current_items WHERE {named}"""
    return first_value(workspace, query, *non_roman, *parameters) or ""


def _decoded(cursor: sqlite3.Cursor) -> Rows:
    names = [column[0] for column in cursor.description]
    encoded = [name for name in names if name in _JSON_COLUMNS]
    for values in cursor:
        row = dict(zip(names, values, strict=True))
        for name in encoded:
            row[name] = json.loads(row[name])
        yield row
