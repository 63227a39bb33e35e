"""Transcripts that people wrote: corrections, of which an item's latest stands, and the text of tables."""

import sqlite3
from typing import NamedTuple

from toxcurate.schemas.flags import DOUBT_FLAGS
from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.items import IS_PRECUT
from toxcurate.workspace.queries.rows import among, first_value, from_row
from toxcurate.workspace.store import Workspace

# An order of items: those that the transcriber flagged, and then the least sure.
WORST_FIRST = f"""flags != '[]' AND EXISTS (
        SELECT 1 FROM json_each(flags) WHERE value IN {tuple(sorted(DOUBT_FLAGS))}
    ) DESC, iif(text = '', 0, coalesce(confidence, 1)), position"""
_LATEST_AUTHOR = "SELECT author FROM standing_corrections AS fix WHERE fix.item = {} ORDER BY id DESC LIMIT 1"
# A text that an edit has joined from several people's corrections names them all as its author.
AUTHOR_SEPARATOR = ", "


class WrittenText(NamedTuple):
    """What a person says is spoken in an item's stretch of the recording."""

    item: Item  # with that text
    raw_text: str
    author: str | None  # None if a table gave the text
    superseded: bool


def store_correction(
    workspace: Workspace,
    item_id: str,
    text: str,
    roman: str,
    mixing: tuple[float, float],
    author: str,
    written_at: str | None = None,
) -> None:
    """`mixing` is the text's Hindi share and its mixing index. Without `written_at`, the time is now."""
    workspace.db.execute(
        "INSERT INTO corrections (item, text, roman, hindi_share, mixing_index, author, created_at) "
        "VALUES (?, ?, ?, ?, ?, ?, coalesce(?, strftime('%Y-%m-%dT%H:%M:%fZ')))",
        (item_id, text, roman, *mixing, author, written_at),
    )


def latest_author(workspace: Workspace, item_id: str) -> str | None:
    author: str | None = first_value(workspace, _LATEST_AUTHOR.format("?"), item_id)
    return author


def newest_correction(workspace: Workspace, item_id: str | None = None) -> int:
    """The id of the latest that was stored, for this item or for any. 0 if there is none."""
    named, parameters = among("item", None if item_id is None else [item_id])
    return max(0, first_value(workspace, f"SELECT max(id) FROM corrections WHERE {named}", *parameters) or 0)


def written_texts(workspace: Workspace, source_id: str, start: float, end: float) -> list[WrittenText]:
    """Those that overlap the span, superseded items' too: corrections, newest first, then tables' texts."""
    query = f"""SELECT item.*, ({_LATEST_AUTHOR.format("item.id")}) AS author FROM corrected_items AS item
        WHERE source = ? AND start < ? AND end > ?
            AND (corrected OR ({IS_PRECUT} AND text != '' AND confidence IS NULL))
        ORDER BY (SELECT max(id) FROM standing_corrections AS fix WHERE fix.item = item.id) DESC,
            position DESC"""
    return [
        WrittenText(from_row(Item, row), row["raw_text"], row["author"], bool(row["superseded"]))
        for row in workspace.db.execute(query, (source_id, end, start))
    ]


def written_transcripts(workspace: Workspace) -> list[sqlite3.Row]:
    """Spoken items that a person has `rewritten` or a table gave, with their source's media and language.

    A correction that only puts the earlier text back confirms nothing, and a scripted annotator is a program.
    """
    return workspace.db.execute(
        f"""SELECT item.*, item.text != item.raw_text AS rewritten, media, transcribed_from,
            coalesce(chosen_language, language) AS language
        FROM current_items AS item JOIN sources ON sources.id = item.source
        WHERE item.text != '' AND kind != 'comments' AND (rewritten OR {IS_PRECUT})
        AND NOT (rewritten AND EXISTS (
            SELECT 1 FROM annotators WHERE scripted AND instr(
                ?1 || ({_LATEST_AUTHOR.format("item.id")}) || ?1, ?1 || name || ?1)
        ))
        ORDER BY item.position""",
        (AUTHOR_SEPARATOR,),
    ).fetchall()


def tested_spans(workspace: Workspace) -> list[sqlite3.Row]:
    """Id, source, start and end of each item that any export or import has put in a test split."""
    return workspace.db.execute(
        """SELECT id, source, start, end FROM items
        WHERE id IN (SELECT item FROM splits WHERE split = 'test')
            OR id IN (SELECT item FROM tested_items)"""
    ).fetchall()
