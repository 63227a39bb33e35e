"""Transcripts that people wrote: corrections, of which an item's latest stands, and the text of tables."""

import sqlite3

from toxcurate.schemas.flags import DOUBT_FLAGS
from toxcurate.workspace.queries.items import IS_PRECUT
from toxcurate.workspace.queries.rows import first_value
from toxcurate.workspace.store import Workspace

# An order of items: those that the transcriber flagged, and then the least sure.
WORST_FIRST = f"""flags != '[]' AND EXISTS (
        SELECT 1 FROM json_each(flags) WHERE value IN {tuple(sorted(DOUBT_FLAGS))}
    ) DESC, iif(text = '', 0, coalesce(confidence, 1)), position"""
_LATEST_AUTHOR = "SELECT author FROM standing_corrections AS fix WHERE fix.item = {} ORDER BY id DESC LIMIT 1"


def store_correction(
    workspace: Workspace, item_id: str, text: str, roman: str, mixing: tuple[float, float], author: str
) -> None:
    """`mixing` is the text's Hindi share and its mixing index."""
    workspace.db.execute(
        "INSERT INTO corrections (item, text, roman, hindi_share, mixing_index, author) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (item_id, text, roman, *mixing, author),
    )


def latest_author(workspace: Workspace, item_id: str) -> str | None:
    author: str | None = first_value(workspace, _LATEST_AUTHOR.format("?"), item_id)
    return author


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
            SELECT 1 FROM annotators WHERE scripted AND name = ({_LATEST_AUTHOR.format("item.id")})
        ))
        ORDER BY item.position"""
    ).fetchall()


def tested_spans(workspace: Workspace) -> list[sqlite3.Row]:
    """Id, source, start and end of each item that any export or import has put in a test split."""
    return workspace.db.execute(
        """SELECT id, source, start, end FROM items
        WHERE id IN (SELECT item FROM splits WHERE split = 'test')
            OR id IN (SELECT item FROM placed_items WHERE split = 'test')"""
    ).fetchall()
