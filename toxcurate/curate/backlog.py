"""Which sources still need transcribing or cutting.

A source's content never changes, so a stage's key is "settings:transcript": a digest of the recipe's settings
for that stage, and a digest of how the source's words were made. Triggers keep what follows from the keys in
`source_progress`, and add it up in `progress_tallies`.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries.rows import among, from_row
from toxcurate.workspace.queries.sources import require_sources
from toxcurate.workspace.queries.stage_runs import TRANSCRIBE, finished_key

HAS_MEDIA = "state = 'ready' AND kind = 'media' AND media IS NOT NULL"
# A table or an import has fixed this source's items.
IS_PRECUT = "EXISTS (SELECT 1 FROM items WHERE source = sources.id AND origin IN ('table', 'import'))"


@dataclass(frozen=True)
class Backlog:
    """Numbers of sources."""

    to_transcribe: int
    failing: int  # those of them that were tried, and failed
    to_cut: int


def transcription_settings(recipe: Recipe) -> str:
    return digest(recipe.language, recipe.transcription.model_dump(exclude={"runtime"}))


def cut_settings(recipe: Recipe) -> str:
    return digest(recipe.unit, recipe.language, recipe.modalities, recipe.cut.model_dump())


def transcript_key(workspace: Workspace, source_id: str) -> tuple[str, str]:
    """The two halves of the key that the source was transcribed under, or empty strings."""
    settings, _, transcript = (finished_key(workspace, TRANSCRIBE, source_id) or "").partition(":")
    return settings, transcript


def restamp_transcript(workspace: Workspace, source_id: str, settings: str) -> None:
    """Changes the first half of the key. Unless that is the recipe's, the source awaits transcription."""
    workspace.db.execute(
        "UPDATE stage_runs SET key = ? WHERE source = ? AND stage = ? AND status != 'failed'",
        (f"{settings}:{transcript_key(workspace, source_id)[1]}", source_id, TRANSCRIBE),
    )


def needs_words(recipe: Recipe) -> str:
    """An SQL condition on `sources`, as the next three are: the recipe has a use for the transcript."""
    return _on_sources(_needs_words(recipe))


def awaits_transcription(recipe: Recipe) -> str:
    return _on_sources(_awaits_transcription(recipe))


def can_be_cut(recipe: Recipe) -> str:
    return _on_sources(_can_be_cut(recipe))


def awaits_cutting(recipe: Recipe) -> str:
    return _on_sources(_awaits_cutting(recipe))


def backlog(workspace: Workspace) -> Backlog:
    untranscribed = _awaits_transcription(workspace.recipe)
    conditions = (
        untranscribed,
        f"{untranscribed} AND transcription = 'failed'",
        _awaits_cutting(workspace.recipe),
    )
    sums = ", ".join(f"total(count) FILTER (WHERE {condition})" for condition in conditions)
    return Backlog(*map(int, workspace.db.execute(f"SELECT {sums} FROM progress_tallies").fetchone()))


def _on_sources(progress: str) -> str:
    return f"EXISTS (SELECT 1 FROM source_progress WHERE source = sources.id AND {progress})"


def _needs_words(recipe: Recipe) -> str:
    if recipe.unit == "comment" or (recipe.unit == "window" and "text" not in recipe.modalities):
        return "false"
    return "has_use_for_words"


def _awaits_transcription(recipe: Recipe) -> str:
    return f"{_needs_words(recipe)} AND transcribed_under != '{transcription_settings(recipe)}'"


def _can_be_cut(recipe: Recipe) -> str:
    return f"has_media AND (transcribed_under != '' OR NOT {_needs_words(recipe)})"


def _awaits_cutting(recipe: Recipe) -> str:
    return f"cut_under != '{cut_settings(recipe)}' AND {_can_be_cut(recipe)}"


def select_sources(workspace: Workspace, condition: str, ids: Iterable[str] | None = None) -> list[Source]:
    """The sources that meet an SQL condition, in the order of scraping; with `ids`, only among those."""
    return [from_row(Source, row) for row in _select(workspace, "*", condition, ids)]


def select_source_ids(workspace: Workspace, condition: str, ids: Iterable[str] | None = None) -> list[str]:
    """The same without the records, whose fingerprints take 2 kB each."""
    return [row[0] for row in _select(workspace, "id", condition, ids)]


def _select(workspace: Workspace, columns: str, condition: str, ids: Iterable[str] | None) -> sqlite3.Cursor:
    wanted = [ids] if isinstance(ids, str) else None if ids is None else list(ids)
    require_sources(workspace, wanted or ())
    named, parameters = among("id", wanted)
    query = f"SELECT {columns} FROM sources WHERE {named} AND {condition} ORDER BY rowid"
    return workspace.db.execute(query, parameters)
