"""Sources' fingerprints, and the stretches that sources share. Triggers hold the items in those."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from toxcurate.workspace.queries.rows import among, first_column, first_value, tuples
from toxcurate.workspace.store import Workspace

# A sound that is in every video then costs a look-up no more, and its copies are all tied to the first few.
_MOST_FINGERPRINTS_PER_HASH = 16


class SharedStretch(NamedTuple):
    source: str
    start: float
    end: float
    original: str
    original_start: float


def has_fingerprint(workspace: Workspace, source_id: str, outline: bytes) -> bool:
    query = "SELECT 1 FROM fingerprints WHERE source = ? AND outline = ?"
    return bool(first_value(workspace, query, source_id, outline))


def add_fingerprint(
    workspace: Workspace, source_id: str, outline: bytes, landmarks: Iterable[tuple[int, int]]
) -> None:
    """A landmark is a hash and its tick."""
    with workspace.transaction() as db:
        added = db.execute("INSERT INTO fingerprints (source, outline) VALUES (?, ?)", (source_id, outline))
        db.executemany(
            f"""INSERT INTO landmarks SELECT ?1, {added.lastrowid:d}, ?2
            WHERE (SELECT count(*) FROM landmarks WHERE hash = ?1) < {_MOST_FINGERPRINTS_PER_HASH}""",
            landmarks,
        )


def find_landmarks(workspace: Workspace, hashes: Sequence[int]) -> Iterable[tuple[int, int, int]]:
    """For each landmark with one of these hashes: the hash's place in the list, the fingerprint, the tick."""
    query = "SELECT key, fingerprint, tick FROM json_each(?) CROSS JOIN landmarks ON hash = value"
    return tuples(workspace.db, query, [json.dumps(hashes)])


def get_fingerprint(workspace: Workspace, number: int) -> tuple[str, bytes]:
    """Its source and its outline."""
    query = "SELECT source, outline FROM fingerprints WHERE id = ?"
    source_id, outline = workspace.db.execute(query, [number]).fetchone()
    return source_id, outline


def add_stretches(workspace: Workspace, stretches: Iterable[SharedStretch]) -> None:
    workspace.db.executemany("INSERT INTO shared_stretches VALUES (?, ?, ?, ?, ?)", stretches)


def all_stretches(workspace: Workspace) -> list[SharedStretch]:
    query = "SELECT source, start, end, original, original_start FROM shared_stretches"
    return [SharedStretch(*row) for row in tuples(workspace.db, query)]


def durations(workspace: Workspace, sources: Iterable[str]) -> dict[str, float]:
    """In seconds, of those that are one file."""
    wanted, parameters = among("id", sources)
    query = f"SELECT id, duration FROM sources WHERE {wanted} AND media IS NOT NULL AND duration"
    return dict(tuples(workspace.db, query, parameters))


def items_in(workspace: Workspace, stretches: Iterable[SharedStretch], slack: float) -> list[str]:
    """The repeating sources' items that reach into a stretch by over `slack` seconds, or by half."""
    query = """SELECT DISTINCT items.id
        FROM json_each(?1) CROSS JOIN items ON source = json_extract(value, '$[0]')
        WHERE min(end, json_extract(value, '$[2]')) - max(start, json_extract(value, '$[1]'))
            > min(?2, (end - start) / 2)"""
    return first_column(workspace, query, json.dumps(list(stretches)), slack)


def sharing_with(workspace: Workspace, source_id: str) -> list[str]:
    query = """SELECT original FROM shared_stretches WHERE source = ?1
        UNION SELECT source FROM shared_stretches WHERE original = ?1"""
    return first_column(workspace, query, source_id)


def files_to_fingerprint(workspace: Workspace) -> dict[str, list[str]]:
    """By source, oldest first: its media or, if it was imported without any, its clips."""
    query = """SELECT sources.id, coalesce(media, audio, video)
        FROM sources_to_fingerprint AS waiting CROSS JOIN sources ON sources.id = waiting.source
        LEFT JOIN items ON media IS NULL AND items.source = sources.id
        ORDER BY sources.rowid, items.id"""
    files: dict[str, list[str]] = {}
    for source_id, file in tuples(workspace.db, query):
        if file:
            files.setdefault(source_id, []).append(file)
    return files


def mark_fingerprinted(workspace: Workspace, source_id: str) -> bool:
    """Drops an earlier format's fingerprint. False if the source is gone, or another command has done it."""
    with workspace.transaction() as db:
        db.execute("UPDATE sources SET fingerprint = NULL WHERE id = ?", [source_id])
        return bool(db.execute("DELETE FROM sources_to_fingerprint WHERE source = ?", [source_id]).rowcount)
