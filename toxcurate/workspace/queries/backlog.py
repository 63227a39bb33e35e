"""How far each source has come under the recipe, as its records and the keys of its stage runs say."""

import json
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from toxcurate.arguments import one_or_many
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace.queries.items import IS_PRECUT
from toxcurate.workspace.queries.rows import among, tuples
from toxcurate.workspace.queries.sources import require_sources
from toxcurate.workspace.queries.stage_runs import CUT, TRANSCRIBE, cut_settings, transcription_settings
from toxcurate.workspace.store import Workspace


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


def progress_of(workspace: Workspace, ids: Iterable[str] | None = None) -> dict[str, Progress]:
    """By id, in the order of scraping. `ids` are a user's choice of sources, and None stands for all."""
    wanted = None if ids is None else list(one_or_many(ids))
    require_sources(workspace, wanted or ())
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
