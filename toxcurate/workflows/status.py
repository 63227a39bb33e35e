"""Where a workspace stands: counts per stage, what went wrong, and what to run next."""

import json
from collections import Counter
from dataclasses import dataclass

from toxcurate.annotate.state import CampaignState, campaign_state, export_step
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.curate.backlog import Backlog, backlog
from toxcurate.curate.transcripts.overrides import transcribe_command
from toxcurate.display import Record
from toxcurate.workflows.takedowns import unfinished_takedowns
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.store import SOURCES_FOLDER
from toxcurate.workspace.tallies import count_held, tally

MOST_PROBLEMS = 1000


@dataclass(frozen=True)
class Problem:
    source: str
    title: str | None
    stage: str
    reason: str | None
    detail: str | None


@dataclass(frozen=True)
class Status(Record):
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
    """Reads tallies and not records, so its time does not depend on the size of the workspace."""
    with snapshot(workspace):
        return _status(workspace)


def _status(workspace: Workspace) -> Status:
    db, recipe = workspace.db, workspace.recipe

    def count(rows: str) -> int:
        return int(db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def sources_by(column: str) -> dict[str, int]:
        return dict(db.execute(f"SELECT {column}, sum(count) FROM progress_tallies GROUP BY 1").fetchall())

    microseconds, words = db.execute(
        "SELECT total(microseconds), total(words) FROM progress_tallies"
    ).fetchone()
    waiting, campaign, by_flags = backlog(workspace), campaign_state(workspace), tally(workspace, "items")
    items = sum(by_flags.values())
    labels = count("labels") - count("items CROSS JOIN labels ON item = id WHERE superseded")
    step, command = _next_step(workspace, waiting, items, labels, campaign)
    is_bare = microseconds and not workspace.path(SOURCES_FOLDER).is_dir()  # as a restored backup is
    if is_bare and count(f"(SELECT 1 FROM sources WHERE media LIKE '{SOURCES_FOLDER}/%' LIMIT 1)"):
        step = f"{SOURCES_FOLDER}/ is missing. Put it back, or scrape the sources again; then check them."
        command = "curate doctor"
    if takedowns := unfinished_takedowns(workspace):
        step = f"Forgotten sources may still have files here, or copies in Label Studio: {len(takedowns):,}."
        command = f"curate forget {takedowns[0]}"
    return Status(
        recipe=recipe.name,
        language=recipe.language,
        sources=sources_by("state"),
        source_flags=_each_flag(sources_by("flags")),
        seconds=round(microseconds / 1e6, 1),
        transcribed=sources_by("transcription").get("done", 0),
        to_transcribe=waiting.to_transcribe,
        words=int(words),
        to_cut=waiting.to_cut,
        items=items,
        clips=sum(tally(workspace, "clips").values()),
        held=count_held(by_flags),
        item_flags=_each_flag(by_flags),
        judgments=count("judgments"),
        labels=labels,
        splits=tally(workspace, "splits"),
        campaign=campaign,
        failures=_failures(workspace),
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
        FROM stage_runs CROSS JOIN sources ON id = source WHERE status = 'failed'
        LIMIT ?""",
        (MOST_PROBLEMS,),
    )
    return [Problem(*row) for row in rows]


def _next_step(
    workspace: Workspace, waiting: Backlog, items: int, labels: int, campaign: CampaignState
) -> tuple[str, str | None]:
    # A source that keeps failing must not hide the next step for all the others.
    if to_transcribe := waiting.to_transcribe - (waiting.failing if items else 0):
        return f"Sources waiting to be transcribed: {to_transcribe:,}.", transcribe_command(workspace)
    if waiting.to_cut:
        return f"Sources waiting to be cut: {waiting.to_cut:,}.", "curate cut"
    if not items:
        return "There are no items yet. Add videos, files or tables.", "curate run SOURCE..."
    if campaign.unsent and saved_connection(workspace) is None:
        return "Items are ready to label. Start Label Studio and leave it running.", "curate annotate serve"
    if campaign.next_command:
        return campaign.next_step, campaign.next_command
    if labels:
        return export_step(workspace, "The labels are ready.")
    return (
        "Flags hold every item back. Check them, and clear those that are fine.",
        "curate edit --out items.csv",
    )
