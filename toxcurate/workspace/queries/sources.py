"""Storing and reading sources and their transcripts."""

import json
from collections.abc import Iterable
from typing import Literal

from toxcurate.errors import CurateError
from toxcurate.schemas.records import Source, Span, Word
from toxcurate.workspace.queries.rows import columns, from_row, insert_statement, to_row
from toxcurate.workspace.store import Workspace

TranscriptOrigin = Literal["speech", "subtitles"]

# Not INSERT OR REPLACE: that deletes the old row, and with it everything that depends on the source.
_UPSERT = f"{insert_statement('sources', columns(Source))} ON CONFLICT (id) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in columns(Source) if name != "id"
)


def save_sources(workspace: Workspace, sources: Iterable[Source]) -> None:
    with workspace.transaction() as db:
        db.executemany(_UPSERT, map(to_row, sources))


def get_source(workspace: Workspace, source_id: str) -> Source | None:
    row = workspace.db.execute("SELECT * FROM sources WHERE id = ?", (source_id,)).fetchone()
    return from_row(Source, row) if row else None


def require_sources(workspace: Workspace, ids: Iterable[str]) -> None:
    """Refuses ids that a user gave and that no source has."""
    query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM sources)"
    if unknown := workspace.db.execute(query, (json.dumps(list(ids)),)).fetchone():
        raise CurateError(f"There is no source {unknown[0]!r}. `curate list sources` shows their ids.")


def replace_transcript(
    workspace: Workspace,
    source_id: str,
    words: Iterable[Word],
    spans: Iterable[Span] = (),
    made_from: TranscriptOrigin = "speech",
) -> None:
    with workspace.transaction() as db:
        db.execute("UPDATE sources SET transcribed_from = ? WHERE id = ?", (made_from, source_id))
        db.execute("DELETE FROM words WHERE source = ?", (source_id,))
        db.execute("DELETE FROM spans WHERE source = ?", (source_id,))
        db.executemany(
            insert_statement("words", ("source", "position", *columns(Word))),
            ([source_id, position, *to_row(word)] for position, word in enumerate(words)),
        )
        db.executemany(
            insert_statement("spans", ("source", *columns(Span))),
            ([source_id, *to_row(span)] for span in spans),
        )


def transcript_origin(workspace: Workspace, source_id: str) -> TranscriptOrigin | None:
    row = workspace.db.execute("SELECT transcribed_from FROM sources WHERE id = ?", (source_id,)).fetchone()
    return row[0] if row else None


def words_of(workspace: Workspace, source_id: str) -> list[Word]:
    rows = workspace.db.execute("SELECT * FROM words WHERE source = ? ORDER BY position", (source_id,))
    return [from_row(Word, row) for row in rows]


def spans_of(workspace: Workspace, source_id: str) -> list[Span]:
    rows = workspace.db.execute("SELECT * FROM spans WHERE source = ? ORDER BY start", (source_id,))
    return [from_row(Span, row) for row in rows]
