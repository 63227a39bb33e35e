"""Storing and reading sources and their transcripts."""

from collections.abc import Iterable

from toxcurate.schemas.records import Source, Span, TranscriptOrigin, Word
from toxcurate.workspace.queries.rows import (
    COLUMNS,
    first_value,
    from_row,
    insert_statement,
    select_records,
    to_row,
    update_row,
)
from toxcurate.workspace.store import Workspace

# Not INSERT OR REPLACE: that deletes the old row, and with it everything that depends on the source.
_UPSERT = f"{insert_statement('sources', COLUMNS[Source])} ON CONFLICT (id) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in COLUMNS[Source] if name != "id"
)


def save_sources(workspace: Workspace, sources: Iterable[Source]) -> None:
    with workspace.transaction() as db:
        db.executemany(_UPSERT, map(to_row, sources))


def get_source(workspace: Workspace, source_id: str) -> Source | None:
    row = workspace.db.execute("SELECT * FROM sources WHERE id = ?", (source_id,)).fetchone()
    return from_row(Source, row) if row else None


def update_source(workspace: Workspace, source_id: str, **values: object) -> None:
    """Sets these fields of the record, and leaves the others to whoever else is writing them."""
    update_row(workspace, "sources", source_id, values)


def source_with_content(workspace: Workspace, content_hash: str) -> Source | None:
    query = "SELECT * FROM sources WHERE content_hash = ? AND state = 'ready' ORDER BY rowid"
    row = workspace.db.execute(query, (content_hash,)).fetchone()
    return from_row(Source, row) if row else None


def drop_failed_source(workspace: Workspace, source_id: str) -> None:
    """Deletes the record of an attempt to fetch it. A source that has been here stays."""
    workspace.db.execute("DELETE FROM sources WHERE id = ? AND state != 'ready'", (source_id,))


def resolve_alias(workspace: Workspace, source_id: str) -> str:
    """The id under which the source is stored, where another address has led to the same one."""
    query = "SELECT source FROM source_aliases WHERE alias = ?"
    return first_value(workspace, query, source_id) or source_id


def add_alias(workspace: Workspace, alias: str, source_id: str) -> None:
    if alias != source_id:
        with workspace.transaction() as db:
            db.execute("INSERT OR REPLACE INTO source_aliases VALUES (?, ?)", (alias, source_id))
            drop_failed_source(workspace, alias)


def replace_transcript(
    workspace: Workspace,
    source_id: str,
    words: Iterable[Word],
    spans: Iterable[Span] = (),
    made_from: TranscriptOrigin = "speech",
) -> None:
    with workspace.transaction() as db:
        update_source(workspace, source_id, transcribed_from=made_from)
        db.execute("DELETE FROM words WHERE source = ?", (source_id,))
        db.execute("DELETE FROM spans WHERE source = ?", (source_id,))
        db.executemany(
            insert_statement("words", ("source", "position", *COLUMNS[Word])),
            ([source_id, position, *to_row(word)] for position, word in enumerate(words)),
        )
        db.executemany(
            insert_statement("spans", ("source", *COLUMNS[Span])),
            ([source_id, *to_row(span)] for span in spans),
        )


def transcript_origin(workspace: Workspace, source_id: str) -> TranscriptOrigin | None:
    query = "SELECT transcribed_from FROM sources WHERE id = ?"
    origin: TranscriptOrigin | None = first_value(workspace, query, source_id)
    return origin


def has_measured_times(workspace: Workspace, source_id: str) -> bool:
    """Whether every word's start and end were measured in the sound, so that a word can be silenced alone."""
    return transcript_origin(workspace, source_id) == "speech"


def words_of(workspace: Workspace, source_id: str) -> list[Word]:
    return select_records(workspace, Word, "FROM words WHERE source = ? ORDER BY position", source_id)


def spans_of(workspace: Workspace, source_id: str) -> list[Span]:
    return select_records(workspace, Span, "FROM spans WHERE source = ? ORDER BY start", source_id)
