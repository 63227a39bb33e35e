"""Where a workspace stands: counts per stage, what went wrong, and what to run next."""

import json
from collections import Counter
from dataclasses import dataclass

from toxcurate.annotate.state import CampaignState, campaign_state
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.curate.backlog import awaits_cutting, awaits_transcription
from toxcurate.schemas.flags import is_held
from toxcurate.workflows.takedowns import unfinished_takedowns
from toxcurate.workspace import Workspace
from toxcurate.workspace.stages import TRANSCRIBE

MOST_PROBLEMS = 1000


@dataclass(frozen=True)
class Problem:
    source: str
    title: str | None
    stage: str
    reason: str | None
    detail: str | None


@dataclass(frozen=True)
class Status:
    recipe: str
    language: str | None
    sources: dict[str, int]  # by state
    source_flags: dict[str, int]
    seconds: float  # of media that is here
    transcribed: int
    to_transcribe: int
    words: int
    to_cut: int
    items: int
    clips: int  # items whose clips have been encoded
    held: int  # items that a flag keeps from annotators
    item_flags: dict[str, int]
    judgments: int
    labels: int
    splits: dict[str, int]
    campaign: CampaignState
    failures: list[Problem]  # the first `MOST_PROBLEMS`
    unfinished_takedowns: list[str]  # forgotten sources whose files or copies may remain
    next_step: str
    next_command: str | None


def status(workspace: Workspace) -> Status:
    db, recipe = workspace.db, workspace.recipe

    def count(rows: str) -> int:
        return int(db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def grouped(column: str, rows: str) -> dict[str, int]:
        return dict(db.execute(f"SELECT {column}, count(*) FROM {rows} GROUP BY {column}").fetchall())

    flag_sets = grouped("flags", "items WHERE flags != '[]' AND NOT superseded")
    transcribed, words = db.execute(
        "SELECT count(*), total(json_extract(counts, '$.words')) FROM stage_runs "
        "WHERE stage = ? AND status = 'done'",
        (TRANSCRIBE,),
    ).fetchone()
    failures = _failures(workspace)
    campaign = campaign_state(workspace)
    items = count("items") - count("items WHERE superseded")
    labels = count("labels") - count("items JOIN labels ON item = id WHERE superseded")
    failed = f"id IN (SELECT source FROM stage_runs WHERE stage = '{TRANSCRIBE}' AND status = 'failed')"
    to_transcribe = count(f"sources WHERE {awaits_transcription(recipe)}")
    to_cut = count(f"sources WHERE {awaits_cutting(recipe)}")
    # A source that keeps failing must not hide the next step for all the others.
    stuck = count(f"sources WHERE {failed} AND {awaits_transcription(recipe)}") if items else 0
    step, command = _next_step(workspace, to_transcribe - stuck, to_cut, items, labels, campaign)
    if takedowns := unfinished_takedowns(workspace):
        step = f"Forgotten sources may still have files here, or copies in Label Studio: {len(takedowns):,}."
        command = f"curate forget {takedowns[0]}"
    return Status(
        recipe=recipe.name,
        language=recipe.language,
        sources=grouped("state", "sources"),
        source_flags=_each_flag(grouped("flags", "sources WHERE flags != '[]'")),
        seconds=round(
            db.execute("SELECT total(duration) FROM sources WHERE media NOT NULL").fetchone()[0], 1
        ),
        transcribed=transcribed,
        to_transcribe=to_transcribe,
        words=int(words),
        to_cut=to_cut,
        items=items,
        clips=count("items WHERE coalesce(video, audio) IS NOT NULL AND NOT superseded"),
        held=sum(number for flags, number in flag_sets.items() if is_held(json.loads(flags))),
        item_flags=_each_flag(flag_sets),
        judgments=count("judgments"),
        labels=labels,
        splits=grouped("split", "splits WHERE origin = 'ours'"),
        campaign=campaign,
        failures=failures,
        unfinished_takedowns=takedowns,
        next_step=step,
        next_command=command,
    )


def _each_flag(flag_sets: dict[str, int]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for flags, number in flag_sets.items():
        counts.update(dict.fromkeys(json.loads(flags), number))
    return dict(counts.most_common())


def _failures(workspace: Workspace) -> list[Problem]:
    rows = workspace.db.execute(
        """SELECT id, title, 'scrape', reason, detail FROM sources WHERE state IN ('failed', 'unavailable')
        UNION ALL
        SELECT id, title, stage, stage_runs.reason, stage_runs.detail
        FROM stage_runs JOIN sources ON id = source WHERE status = 'failed'
        LIMIT ?""",
        (MOST_PROBLEMS,),
    )
    return [Problem(*row) for row in rows]


def _next_step(
    workspace: Workspace, to_transcribe: int, to_cut: int, items: int, labels: int, campaign: CampaignState
) -> tuple[str, str | None]:
    if to_transcribe:
        return f"Sources waiting to be transcribed: {to_transcribe:,}.", "curate transcribe"
    if to_cut:
        return f"Sources waiting to be cut: {to_cut:,}.", "curate cut"
    if not items:
        return "There are no items yet. Add videos, files or tables.", "curate run SOURCE..."
    if campaign.unsent and saved_connection(workspace) is None:
        return "Items are ready to label. Start Label Studio and leave it running.", "curate annotate serve"
    if campaign.next_command:
        return campaign.next_step, campaign.next_command
    if labels:
        return "The labels are ready.", "curate export DIR"
    return (
        "Flags hold every item back. Check them, and clear those that are fine.",
        "curate edit --out items.csv",
    )
