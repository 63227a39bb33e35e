"""Sources' fingerprints and phrases, the stretches that sources share, and what the curator has joined.

Triggers hold the items in a shared stretch, and free them when it is deleted.
"""

import json
import secrets
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from toxcurate.files import digest
from toxcurate.workspace.queries.rows import among, first_column, first_value, tuples
from toxcurate.workspace.store import Workspace

# What is in every video then costs a look-up no more, and its repeats all point to the first few sources.
_MOST_SOURCES_PER_HASH = 16

Evidence = Literal["words", "sound", "pictures"]
JoinDecision = Literal["join", "part"]


class SharedStretch(NamedTuple):
    """From `start` to `end` seconds, a source repeats an earlier one, which it plays at `speed`."""

    source: str
    start: float
    end: float
    original: str
    original_start: float
    speed: float = 1.0
    evidence: Evidence = "sound"

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def original_end(self) -> float:
        return self.original_start + self.seconds * self.speed

    @property
    def swapped(self) -> "SharedStretch":
        """The same, with the other source as the one that repeats."""
        times = self.original_start, self.original_end
        return SharedStretch(self.original, *times, self.source, self.start, 1 / self.speed, self.evidence)

    @property
    def pair(self) -> tuple[str, str]:
        """The two sources, in the order of their ids."""
        return min(self.source, self.original), max(self.source, self.original)

    @property
    def sides(self) -> tuple[tuple[str, float, float], tuple[str, float, float]]:
        """Each of the two sources, with the stretch's start and end in it."""
        return (self.source, self.start, self.end), (self.original, self.original_start, self.original_end)


class SpokenWord(NamedTuple):
    start: float
    end: float
    text: str


class StoredFingerprint(NamedTuple):
    source: str
    outline: bytes
    start: float  # of its file, in seconds of the source


class ForgottenSound(NamedTuple):
    source: str
    outline: bytes
    speech: list[tuple[float, float]] | None  # None if the source had no transcript


def has_fingerprint(workspace: Workspace, source_id: str, outline: bytes) -> bool:
    query = "SELECT 1 FROM fingerprints WHERE source = ? AND outline = ?"
    return bool(first_value(workspace, query, source_id, outline))


def add_fingerprint(
    workspace: Workspace, source_id: str, outline: bytes, landmarks: Iterable[tuple[int, int]], start: float
) -> None:
    """A landmark is a hash and its step. The file begins at `start` seconds of its source."""
    with workspace.transaction() as db:
        statement = "INSERT INTO fingerprints (source, outline, start) VALUES (?, ?, ?)"
        added = db.execute(statement, (source_id, outline, start))
        db.executemany(
            f"""INSERT INTO landmarks SELECT ?1, {added.lastrowid:d}, ?2
            WHERE (SELECT count(*) FROM landmarks WHERE hash = ?1) < {_MOST_SOURCES_PER_HASH}""",
            landmarks,
        )


def find_landmarks(workspace: Workspace, hashes: Sequence[int]) -> Iterable[tuple[int, int, int]]:
    """For each landmark with one of these hashes: the hash's place in the list, the fingerprint, the step."""
    query = "SELECT key, fingerprint, step FROM json_each(?) CROSS JOIN landmarks ON hash = value"
    return tuples(workspace.db, query, [json.dumps(hashes)])


def get_fingerprint(workspace: Workspace, number: int) -> StoredFingerprint:
    query = "SELECT source, outline, start FROM fingerprints WHERE id = ?"
    return StoredFingerprint(*workspace.db.execute(query, [number]).fetchone())


def files_to_fingerprint(workspace: Workspace) -> dict[str, dict[str, float]]:
    """By source, oldest first: its media or, if it was imported without any, its clips with their starts."""
    query = """SELECT sources.id, coalesce(media, audio, video), coalesce(items.start, 0)
        FROM sources_to_fingerprint AS waiting CROSS JOIN sources ON sources.id = waiting.source
        LEFT JOIN items ON media IS NULL AND items.source = sources.id
        ORDER BY sources.rowid, items.id"""
    files: dict[str, dict[str, float]] = {}
    for source_id, file, start in tuples(workspace.db, query):
        if file:
            files.setdefault(source_id, {})[file] = start
    return files


def mark_fingerprinted(workspace: Workspace, source_id: str) -> bool:
    """Drops an earlier format's fingerprint. False if the source is gone, or another command has done it."""
    with workspace.transaction() as db:
        db.execute("UPDATE sources SET fingerprint = NULL WHERE id = ?", [source_id])
        return bool(db.execute("DELETE FROM sources_to_fingerprint WHERE source = ?", [source_id]).rowcount)


def add_sound_matches(workspace: Workspace, matches: Iterable[SharedStretch]) -> None:
    statement = "INSERT INTO sound_matches VALUES (?, ?, ?, ?, ?)"
    workspace.db.executemany(statement, (match[:5] for match in matches))


def sound_matches_of(workspace: Workspace, source_id: str) -> list[SharedStretch]:
    query = "SELECT * FROM sound_matches WHERE source = ?1 OR original = ?1"
    return [SharedStretch(*row) for row in tuples(workspace.db, query, [source_id])]


def spoken_words(workspace: Workspace, source_id: str, positions: range | None = None) -> list[SpokenWord]:
    """All of a transcript's words, or those at these positions."""
    query = """SELECT start, end, text FROM words
        WHERE source = ? AND position >= ? AND position < ? ORDER BY position"""
    first, stop = (0, float("inf")) if positions is None else (positions.start, positions.stop)
    return list(map(SpokenWord._make, tuples(workspace.db, query, [source_id, first, stop])))


def words_during(workspace: Workspace, source_id: str, start: float, end: float) -> list[str] | None:
    """None if the source has no transcript."""
    if not first_value(workspace, "SELECT transcribed_from FROM sources WHERE id = ?", source_id):
        return None
    query = "SELECT text FROM words WHERE source = ? AND (start + end) / 2 BETWEEN ? AND ? ORDER BY position"
    return first_column(workspace, query, source_id, start, end)


def replace_phrases(workspace: Workspace, source_id: str, phrases: Iterable[tuple[int, int]]) -> None:
    """A phrase is a hash and its position. One that a source repeats is stored once."""
    workspace.db.execute("DELETE FROM phrases WHERE source = ?", [source_id])
    workspace.db.executemany(
        f"""INSERT OR IGNORE INTO phrases SELECT ?1, ?2, ?3
        WHERE (SELECT count(*) FROM phrases WHERE hash = ?1) < {_MOST_SOURCES_PER_HASH}""",
        ((digest, source_id, position) for digest, position in phrases),
    )


def find_phrases(workspace: Workspace, hashes: Sequence[int]) -> Iterable[tuple[int, str, int]]:
    """For each phrase with one of these hashes: the hash's place in the list, the source, the position."""
    query = "SELECT key, source, position FROM json_each(?) CROSS JOIN phrases ON hash = value"
    return tuples(workspace.db, query, [json.dumps(hashes)])


def came_first(workspace: Workspace, source_id: str, other: str) -> bool:
    query = """SELECT source FROM arrivals LEFT JOIN first_arrivals AS first USING (source)
        WHERE source IN (?, ?) ORDER BY coalesce(first.at, arrivals.at) LIMIT 1"""
    return bool(first_value(workspace, query, source_id, other) == source_id)


def sources_to_compare(workspace: Workspace) -> list[str]:
    query = "SELECT id FROM sources_to_compare CROSS JOIN sources ON id = source ORDER BY sources.rowid"
    return first_column(workspace, query)


def mark_compared(workspace: Workspace, source_id: str) -> bool:
    """False if the source was not waiting."""
    return bool(workspace.db.execute("DELETE FROM sources_to_compare WHERE source = ?", [source_id]).rowcount)


def add_stretches(workspace: Workspace, stretches: Iterable[SharedStretch]) -> None:
    workspace.db.executemany("INSERT INTO shared_stretches VALUES (?, ?, ?, ?, ?, ?, ?)", stretches)


def delete_stretches(workspace: Workspace, stretches: Iterable[SharedStretch]) -> None:
    statement = """DELETE FROM shared_stretches
        WHERE (source, start, end, original, original_start, speed, evidence) = (?, ?, ?, ?, ?, ?, ?)"""
    workspace.db.executemany(statement, stretches)


def replace_repeats(workspace: Workspace, source_id: str, stretches: Iterable[SharedStretch]) -> None:
    """Stores the places through which holds pass between the source and others, in either direction."""
    found = {digest(side[:6]): side for stretch in stretches for side in (stretch, stretch.swapped)}
    db, (is_found, ids) = workspace.db, among("repeat", found)
    db.executemany(
        "INSERT OR IGNORE INTO known_repeats VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((id, *stretch[:6]) for id, stretch in found.items()),
    )
    db.executemany(
        "INSERT INTO current_repeats VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        ((id, stretch.source, stretch.original) for id, stretch in found.items()),
    )
    statement = f"DELETE FROM current_repeats WHERE (source = ? OR other = ?) AND NOT {is_found}"
    db.execute(statement, (source_id, source_id, *ids))


def free_former_repeats(workspace: Workspace, item_ids: Iterable[str]) -> None:
    """Takes the flag `duplicate_recording` from those of these items that repeat nothing any more."""
    named, parameters = among("id", item_ids)
    statement = f"""UPDATE items SET flags = (
            SELECT json_group_array(value) FROM json_each(flags) WHERE value != 'duplicate_recording'
        )
        WHERE {named} AND instr(flags, '"duplicate_recording"')
            AND NOT EXISTS (SELECT 1 FROM shared_stretches
                WHERE source = items.source AND start < items.end AND end > items.start)"""
    workspace.db.execute(statement, parameters)


def set_evidence(workspace: Workspace, stretch: SharedStretch, evidence: Evidence) -> None:
    statement = "UPDATE shared_stretches SET evidence = ? WHERE source = ? AND start = ? AND original = ?"
    workspace.db.execute(statement, (evidence, stretch.source, stretch.start, stretch.original))


def stretches_of(workspace: Workspace, source_id: str) -> list[SharedStretch]:
    query = "SELECT * FROM shared_stretches WHERE source = ?1 OR original = ?1"
    return [SharedStretch(*row) for row in tuples(workspace.db, query, [source_id])]


def all_stretches(workspace: Workspace) -> list[SharedStretch]:
    return [SharedStretch(*row) for row in tuples(workspace.db, "SELECT * FROM shared_stretches")]


def durations(workspace: Workspace, sources: Iterable[str]) -> dict[str, float]:
    """In seconds, of those sources that are one file."""
    wanted, parameters = among("id", sources)
    query = f"SELECT id, duration FROM sources WHERE {wanted} AND media IS NOT NULL AND duration"
    return dict(tuples(workspace.db, query, parameters))


def items_in(workspace: Workspace, stretches: Iterable[SharedStretch], slack: float) -> list[str]:
    """The repeating sources' items that reach into a stretch by over `slack` seconds, or by half."""
    query = """SELECT DISTINCT items.id
        FROM json_each(?1) CROSS JOIN items ON source = json_extract(value, '$[0]')
        WHERE min(end, json_extract(value, '$[2]')) - max(start, json_extract(value, '$[1]'))
            > min(?2, (end - start) / 2)"""
    spans = {(stretch.source, stretch.start, stretch.end) for stretch in stretches}
    return first_column(workspace, query, json.dumps(list(spans)), slack)


def item_texts(workspace: Workspace, sources: Iterable[str]) -> list[tuple[str, str, str]]:
    """The source, the text and the Roman text of each of their current items."""
    wanted, parameters = among("source", sources)
    query = f"SELECT source, text, roman FROM current_items WHERE {wanted}"
    return tuples(workspace.db, query, parameters).fetchall()


def add_decision(workspace: Workspace, first: str, second: str, decision: JoinDecision) -> None:
    """The row is dated after the pair's others, even if the clock has been put back since."""
    statement = """INSERT INTO join_decisions
        SELECT ?1, ?2, ?3, ?4, max(
            strftime('%Y-%m-%dT%H:%M:%fZ'),
            coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', max(created_at), '+0.001 seconds'), ''))
        FROM join_decisions WHERE source = ?2 AND other = ?3"""
    with workspace.transaction() as db:
        db.execute(statement, (secrets.token_hex(16), *sorted((first, second)), decision))


def decisions(workspace: Workspace) -> dict[tuple[str, str], JoinDecision]:
    """The latest for each pair of sources that are both here, by their ids in order."""
    query = """SELECT source, other, decision FROM latest_join_decisions
        WHERE source IN (SELECT id FROM sources) AND other IN (SELECT id FROM sources)"""
    return {(source, other): decision for source, other, decision in tuples(workspace.db, query)}


def decided_with(workspace: Workspace, source_id: str, decision: JoinDecision) -> set[str]:
    """The sources that the curator has joined to this one, or parted from it. They need not be here."""
    query = """SELECT other FROM latest_join_decisions WHERE source = ?1 AND decision = ?2
        UNION ALL SELECT source FROM latest_join_decisions WHERE other = ?1 AND decision = ?2"""
    return set(first_column(workspace, query, source_id, decision))


def keep_forgotten_sounds(
    workspace: Workspace, source_id: str, speech: list[tuple[float, float]] | None
) -> None:
    """Copies the source's fingerprints to where they outlive it."""
    statement = """INSERT INTO forgotten_sounds
        SELECT source || ' ' || row_number() OVER (ORDER BY outline), source, outline,
            (SELECT json_group_array(json_array(hash, step)) FROM landmarks WHERE fingerprint = id), ?2
        FROM fingerprints WHERE source = ?1 ON CONFLICT DO NOTHING"""
    workspace.db.execute(statement, (source_id, None if speech is None else json.dumps(speech)))


def has_forgotten_sounds(workspace: Workspace) -> bool:
    return bool(first_value(workspace, "SELECT 1 FROM forgotten_sounds LIMIT 1"))


def find_forgotten_landmarks(workspace: Workspace, hashes: Sequence[int]) -> Iterable[tuple[int, int, int]]:
    """As `find_landmarks`, with numbers for `get_forgotten_sound`."""
    query = """SELECT key, forgotten_sounds.rowid, step FROM json_each(?)
        CROSS JOIN forgotten_landmarks ON hash = value
        CROSS JOIN forgotten_sounds ON forgotten_sounds.id = sound"""
    return tuples(workspace.db, query, [json.dumps(hashes)])


def get_forgotten_sound(workspace: Workspace, number: int) -> ForgottenSound:
    query = "SELECT source, outline, speech FROM forgotten_sounds WHERE rowid = ?"
    source_id, outline, speech = workspace.db.execute(query, [number]).fetchone()
    return ForgottenSound(source_id, outline, None if speech is None else json.loads(speech))
