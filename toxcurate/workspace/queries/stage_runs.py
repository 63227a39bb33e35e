"""Resuming: which sources a stage has finished, on which input and settings, and which still wait.

A source's content never changes, so the key of a transcription or a cut is "settings:transcript": a digest of
the recipe's settings for that stage, and a digest of how the source's words were made.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from toxcurate.arguments import one_or_many
from toxcurate.files import digest
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.workspace.queries.items import IS_PRECUT
from toxcurate.workspace.queries.rows import among, first_value, tuples
from toxcurate.workspace.queries.source_names import find_source
from toxcurate.workspace.store import Workspace

TRANSCRIBE, CUT, CLIPS = "transcribe", "cut", "clips"


class Progress(NamedTuple):
    has_media: bool
    needs_words: bool  # it has sound, the recipe uses words, and no table has given all of its text
    is_transcribed: bool
    transcript_is_current: bool  # made under the recipe's settings
    transcription_failed: bool
    cut_is_current: bool  # made from the transcript that it has now, under the recipe's settings

    @property
    def awaits_transcription(self) -> bool:
        return self.needs_words and not self.transcript_is_current

    @property
    def can_be_cut(self) -> bool:
        return self.has_media and (self.is_transcribed or not self.needs_words)

    @property
    def awaits_cutting(self) -> bool:
        return self.can_be_cut and not self.cut_is_current


class SourceGroup(NamedTuple):
    """Sources that are alike, added up."""

    state: str
    flags: list[str]
    progress: Progress
    sources: int
    seconds: float  # of media that is here
    words: int


_HAS_MEDIA = "state = 'ready' AND kind = 'media' AND media IS NOT NULL"
_SOURCES_AND_RUNS = f"""sources
    LEFT JOIN stage_runs AS heard ON heard.source = id AND heard.stage = '{TRANSCRIBE}'
    LEFT JOIN stage_runs AS cut ON cut.source = id AND cut.stage = '{CUT}' AND cut.status != 'failed'"""


def transcription_settings(recipe: Recipe) -> str:
    return digest(recipe.language, recipe.transcription.model_dump(exclude={"runtime"}))


def cut_settings(recipe: Recipe) -> str:
    return digest(recipe.unit, recipe.language, recipe.modalities, recipe.cut.model_dump())


def finished_key(workspace: Workspace, stage: str, source_id: str) -> str | None:
    """The key under which the stage last finished this source. None after a failure, which is retried."""
    query = "SELECT key FROM stage_runs WHERE source = ? AND stage = ? AND status != 'failed'"
    key: str | None = first_value(workspace, query, source_id, stage)
    return key


def transcript_key(workspace: Workspace, source_id: str) -> tuple[str, str]:
    """The two halves of the key that the source was transcribed under, or empty strings."""
    settings, _, transcript = (finished_key(workspace, TRANSCRIBE, source_id) or "").partition(":")
    return settings, transcript


def has_uncut_transcript(workspace: Workspace, source_id: str) -> bool:
    """Whether its items, if it has any, come from other words than those that it has now."""
    cut_from = (finished_key(workspace, CUT, source_id) or "").partition(":")[2]
    return cut_from != transcript_key(workspace, source_id)[1]


def restamp_transcript(workspace: Workspace, source_id: str, settings: str) -> None:
    """Changes the first half of the key. Unless that is the recipe's, the source awaits transcription."""
    workspace.db.execute(
        "UPDATE stage_runs SET key = ? WHERE source = ? AND stage = ? AND status != 'failed'",
        (f"{settings}:{transcript_key(workspace, source_id)[1]}", source_id, TRANSCRIBE),
    )


def record_run(workspace: Workspace, stage: str, key: str, outcome: Outcome) -> Outcome:
    """Call it in the transaction that stores the results, so that a kill leaves both or neither."""
    result = outcome.status, outcome.reason, outcome.detail, json.dumps(outcome.counts)
    statement = "INSERT OR REPLACE INTO stage_runs VALUES (?, ?, ?, ?, ?, ?, ?)"
    workspace.db.execute(statement, (outcome.subject, stage, key, *result))
    return outcome


def clear_clip_failures(workspace: Workspace, source_ids: list[str]) -> None:
    """Only a failure has a row: whether a clip is there is told by its file."""
    named, parameters = among("source", source_ids)
    workspace.db.execute(f"DELETE FROM stage_runs WHERE stage = ? AND {named}", (CLIPS, *parameters))


def expected_clips(workspace: Workspace) -> list[tuple[str, str, str | None, str | None]]:
    """Id, source, video and audio of current items that have a clip, or whose source failed to get one."""
    query = """SELECT id, source, video, audio FROM items WHERE NOT superseded AND (
        coalesce(video, audio) IS NOT NULL
        OR source IN (SELECT source FROM stage_runs WHERE stage = ? AND status = 'failed'))"""
    return tuples(workspace.db, query, (CLIPS,)).fetchall()


def _needed_clips(recipe: Recipe) -> str:
    """The columns of `items` for its video and its audio: NULL if not needed, "" if not made, else the path.

    Where there is no picture, the sound takes the place of the video.
    """
    sound_alone = """video IS NULL AND (
        SELECT NOT has_video AND coalesce(media, audio) IS NOT NULL FROM sources WHERE id = source)"""
    video = audio = "NULL"
    if "video" in recipe.modalities:
        video = f"iif({sound_alone}, NULL, coalesce(video, ''))"
        audio = f"iif({sound_alone}, coalesce(audio, ''), NULL)"
    if "audio" in recipe.modalities:
        audio = "coalesce(audio, '')"
    return f"{video}, {audio}"


class ItemClips(NamedTuple):
    id: str
    source: str
    media: str | None  # its source's
    start: float
    end: float
    clips: dict[str, str]  # those that the recipe needs, by "video" and "audio": a path, or "" if not made


def clips_of_items(workspace: Workspace, item_ids: Iterable[str]) -> Iterator[ItemClips]:
    named, parameters = among("items.id", item_ids)
    query = f"""SELECT items.id, source, media, coalesce(start, 0), coalesce(end, duration, 0),
            {_needed_clips(workspace.recipe)}
        FROM items CROSS JOIN sources ON sources.id = source WHERE {named}"""
    for *item, video, audio in tuples(workspace.db, query, parameters).fetchall():
        needed = {kind: path for kind, path in (("video", video), ("audio", audio)) if path is not None}
        yield ItemClips._make((*item, needed))


def clips_of_sources(
    workspace: Workspace, sources: Iterable[str] | None
) -> list[tuple[str, str | None, str | None]]:
    """For each current item, its source and `_needed_clips`, but for sources whose clips failed last time."""
    named, parameters = among("source", sources)
    query = f"""SELECT source, {_needed_clips(workspace.recipe)} FROM items WHERE NOT superseded AND {named}
        AND source NOT IN (SELECT source FROM stage_runs WHERE stage = '{CLIPS}' AND status = 'failed')"""
    return tuples(workspace.db, query, parameters).fetchall()


def progress_of(workspace: Workspace, names: Iterable[str] | None = None) -> dict[str, Progress]:
    """By id, in the order of scraping. `names` are a user's choice of sources, and None stands for all."""
    wanted = None if names is None else [find_source(workspace, name) for name in one_or_many(names)]
    named, parameters = among("id", wanted)
    columns = _progress_columns(workspace.recipe)
    query = f"SELECT id, {columns} FROM {_SOURCES_AND_RUNS} WHERE {named} ORDER BY sources.rowid"
    return {row[0]: _progress(*row[1:]) for row in tuples(workspace.db, query, parameters)}


def source_groups(workspace: Workspace) -> list[SourceGroup]:
    query = f"""SELECT state, flags, {_progress_columns(workspace.recipe)}, count(*),
            total(iif(media IS NULL, 0, duration)),
            total(iif(heard.status = 'done', json_extract(heard.counts, '$.words'), 0))
        FROM {_SOURCES_AND_RUNS} GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"""
    return [
        SourceGroup(state, json.loads(flags), _progress(*facts), count, seconds, int(words))
        for state, flags, *facts, count, seconds, words in tuples(workspace.db, query)
    ]


@cache
def _progress(*columns: int | None) -> Progress:
    return Progress(*map(bool, columns))


def _progress_columns(recipe: Recipe) -> str:
    """The fields of `Progress`, in order. Each half of a key has 16 digits."""
    uses_words = recipe.unit == "utterance" or (recipe.unit == "window" and "text" in recipe.modalities)
    return f"""{_HAS_MEDIA},
        CASE
            WHEN NOT ({uses_words} AND has_audio AND {_HAS_MEDIA}) THEN false
            WHEN heard.status != 'failed' THEN true
            WHEN NOT EXISTS (SELECT 1 FROM items WHERE source = sources.id AND {IS_PRECUT}) THEN true
            ELSE EXISTS (SELECT 1 FROM current_items WHERE source = sources.id AND text = '')
        END,
        heard.status != 'failed',
        heard.status != 'failed' AND substr(heard.key, 1, 16) = '{transcription_settings(recipe)}',
        heard.status = 'failed',
        cut.key = '{cut_settings(recipe)}:' || iif(heard.status != 'failed', substr(heard.key, 18), '')"""
