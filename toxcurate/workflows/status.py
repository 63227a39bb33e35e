"""Where a workspace stands: counts per stage, what went wrong, and what to run next."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from toxcurate.annotate.state import CampaignState, campaign_state, export_step
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.curate.transcripts.overrides import transcribe_command
from toxcurate.display import Record
from toxcurate.schemas.flags import is_held
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import counts
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.stage_runs import SourceGroup, source_groups
from toxcurate.workspace.queries.tombstones import unfinished_takedowns
from toxcurate.workspace.store import SOURCES_FOLDER

MOST_PROBLEMS = 1000


@dataclass(frozen=True)
class StageFailure:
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
    failures: list[StageFailure]  # the first `MOST_PROBLEMS`
    unfinished_takedowns: list[str]  # forgotten sources whose files or copies may remain
    next_step: str
    next_command: str | None


def status(workspace: Workspace) -> Status:
    """Counts the records as they stand at one moment, whatever other commands write meanwhile."""
    with snapshot(workspace):
        return _status(workspace)


def _status(workspace: Workspace) -> Status:
    sources, by_flags = source_groups(workspace), counts.item_groups(workspace)
    items, labels = sum(count for _, count, _ in by_flags), counts.count_labels(workspace)
    campaign = campaign_state(workspace)
    step, command = _next_step(workspace, sources, items, labels, campaign)
    is_bare = not workspace.path(SOURCES_FOLDER).is_dir()  # as a restored backup is
    if is_bare and any(group.seconds for group in sources) and counts.has_scraped_media(workspace):
        step = f"{SOURCES_FOLDER}/ is missing. Put it back, or scrape the sources again; then check them."
        command = "curate doctor"
    if takedowns := unfinished_takedowns(workspace):
        step = f"Forgotten sources may still have files here, or copies in Label Studio: {len(takedowns):,}."
        command = f"curate forget {takedowns[0]}"
    return Status(
        recipe=workspace.recipe.name,
        language=workspace.recipe.language,
        sources=dict(sorted(_totals(([group.state], group.sources) for group in sources).items())),
        source_flags=_totals((group.flags, group.sources) for group in sources),
        seconds=round(sum((group.seconds for group in sources), 0.0), 1),
        transcribed=sum(group.sources for group in sources if group.progress.is_transcribed),
        to_transcribe=sum(group.sources for group in sources if group.progress.awaits_transcription),
        words=sum(group.words for group in sources),
        to_cut=sum(group.sources for group in sources if group.progress.awaits_cutting),
        items=items,
        clips=sum(clips for *_, clips in by_flags),
        held=sum(count for flags, count, _ in by_flags if is_held(flags)),
        item_flags=_totals((flags, count) for flags, count, _ in by_flags),
        judgments=counts.count_rows(workspace, "judgments"),
        labels=labels,
        splits=counts.split_sizes(workspace),
        campaign=campaign,
        failures=[StageFailure(*row) for row in counts.failures(workspace, MOST_PROBLEMS)],
        unfinished_takedowns=takedowns,
        next_step=step,
        next_command=command,
    )


def _totals(groups: Iterable[tuple[list[str], int]]) -> dict[str, int]:
    """Each group's size counts towards each of its names. The largest total comes first."""
    totals: Counter[str] = Counter()
    for names, size in groups:
        totals.update(dict.fromkeys(names, size))
    return dict(totals.most_common())


def _next_step(
    workspace: Workspace, sources: list[SourceGroup], items: int, labels: int, campaign: CampaignState
) -> tuple[str, str | None]:
    # A source that keeps failing must not hide the next step for all the others.
    hopeful = [group for group in sources if not (items and group.progress.transcription_failed)]
    if to_transcribe := sum(group.sources for group in hopeful if group.progress.awaits_transcription):
        return f"Sources waiting to be transcribed: {to_transcribe:,}.", transcribe_command(workspace)
    if to_cut := sum(group.sources for group in sources if group.progress.awaits_cutting):
        return f"Sources waiting to be cut: {to_cut:,}.", "curate cut"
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
