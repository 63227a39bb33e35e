"""Which sources still need transcribing or cutting.

A source's content never changes, so a stage's key is "settings:transcript": a digest of the recipe's settings
for that stage, and a digest of how the source's words were made. SQL can compare both without reading media.
"""

import json
from collections.abc import Iterable

from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.rows import from_row
from toxcurate.workspace.sources import require_sources
from toxcurate.workspace.stages import CUT, TRANSCRIBE, finished_key

HAS_MEDIA = "state = 'ready' AND kind = 'media' AND media IS NOT NULL"
# A table or an import has fixed this source's items.
IS_PRECUT = "EXISTS (SELECT 1 FROM items WHERE source = sources.id AND origin IN ('table', 'import'))"
_LACKS_TEXT = "EXISTS (SELECT 1 FROM current_items WHERE source = sources.id AND text = '')"
_FINISHED = "(SELECT key FROM stage_runs WHERE source = sources.id AND stage = '{}' AND status != 'failed')"
_TRANSCRIBED = _FINISHED.format(TRANSCRIBE)


def transcription_settings(recipe: Recipe) -> str:
    return digest(recipe.language, recipe.transcription.model_dump(exclude={"runtime"}))


def cut_settings(recipe: Recipe) -> str:
    return digest(recipe.unit, recipe.language, recipe.modalities, recipe.cut.model_dump())


def transcript_key(workspace: Workspace, source_id: str) -> tuple[str, str]:
    """The two halves of the key that the source was transcribed under, or empty strings."""
    settings, _, transcript = (finished_key(workspace, TRANSCRIBE, source_id) or "").partition(":")
    return settings, transcript


def needs_words(recipe: Recipe) -> str:
    """An SQL condition on `sources`: the recipe has a use for this source's transcript."""
    if recipe.unit == "comment" or (recipe.unit == "window" and "text" not in recipe.modalities):
        return "false"
    return f"{HAS_MEDIA} AND has_audio AND ({_TRANSCRIBED} IS NOT NULL OR NOT {IS_PRECUT} OR {_LACKS_TEXT})"


def awaits_transcription(recipe: Recipe) -> str:
    settings = transcription_settings(recipe)
    return f"{needs_words(recipe)} AND coalesce({_TRANSCRIBED}, '') NOT LIKE '{settings}:%'"


def can_be_cut(recipe: Recipe) -> str:
    return f"{HAS_MEDIA} AND ({_TRANSCRIBED} IS NOT NULL OR NOT ({needs_words(recipe)}))"


def awaits_cutting(recipe: Recipe) -> str:
    transcript = f"substr(coalesce({_TRANSCRIBED}, ''), {len(digest()) + 2})"
    return (
        f"{_FINISHED.format(CUT)} IS NOT '{cut_settings(recipe)}:' || {transcript} AND {can_be_cut(recipe)}"
    )


def select_sources(workspace: Workspace, condition: str, ids: Iterable[str] | None = None) -> list[Source]:
    """The sources that meet an SQL condition, in the order of scraping; with `ids`, only among those."""
    if ids is None:
        rows = workspace.db.execute(f"SELECT * FROM sources WHERE {condition} ORDER BY rowid")
        return [from_row(Source, row) for row in rows]
    wanted = [ids] if isinstance(ids, str) else list(ids)
    require_sources(workspace, wanted)
    query = (
        f"SELECT * FROM sources WHERE id IN (SELECT value FROM json_each(?)) AND {condition} ORDER BY rowid"
    )
    return [from_row(Source, row) for row in workspace.db.execute(query, (json.dumps(wanted),))]
