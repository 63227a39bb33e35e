"""Resuming: which sources a stage has finished, on which input and settings.

A source's content never changes, so the key of a transcription or a cut is "settings:transcript": a digest of
the recipe's settings for that stage, and a digest of how the source's words were made.
"""

import json

from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.workspace.files import digest
from toxcurate.workspace.queries.rows import among, first_value
from toxcurate.workspace.store import Workspace

TRANSCRIBE, CUT, CLIPS = "transcribe", "cut", "clips"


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
