"""The cut stage: each source's items, and their clips."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from toxcurate.curate.backlog import HAS_MEDIA, can_be_cut, select_sources
from toxcurate.curate.clips import ensure_clips
from toxcurate.curate.itemizing import update_items
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.progress import track
from toxcurate.workspace.stages import CUT, record_run

CLIPS = "clips"
# Enough to keep every core busy when sources hold one clip each, as those of a speech corpus do.
_ITEMS_PER_BATCH = 64


def cut(workspace: Workspace, sources: Iterable[str] | None = None, *, clips: bool = True) -> list[Outcome]:
    """Makes the items of the sources with these ids (default: all), and encodes every missing clip."""
    return list(iter_cut(workspace, sources, clips=clips))


def iter_cut(
    workspace: Workspace, sources: Iterable[str] | None = None, *, clips: bool = True
) -> Iterator[Outcome]:
    """Yields each outcome as its source is finished."""
    with_media = select_sources(workspace, HAS_MEDIA, sources)
    ready = {
        s.id for s in select_sources(workspace, can_be_cut(workspace.recipe), [s.id for s in with_media])
    }
    batch: list[tuple[Outcome, list[str]]] = []
    with workspace.exclusive(CUT), track("Cutting", len(with_media)) as advance:
        for source in with_media:
            if source.id not in ready:
                yield Outcome(source.id, "skipped", "not-transcribed", "Run `curate transcribe` first.")
            elif clips:
                outcome = update_items(workspace, source)
                rows = workspace.db.execute("SELECT id FROM current_items WHERE source = ?", (source.id,))
                batch.append((outcome, [row[0] for row in rows]))
            else:
                yield update_items(workspace, source)
            if source is with_media[-1] or sum(len(items) + 1 for _, items in batch) >= _ITEMS_PER_BATCH:
                yield from _with_clips(workspace, batch)
                batch = []
            advance(1)


def _with_clips(workspace: Workspace, batch: list[tuple[Outcome, list[str]]]) -> Iterator[Outcome]:
    encoded = {
        done.subject: done for done in ensure_clips(workspace, [i for _, items in batch for i in items])
    }
    for outcome, items in batch:
        failures = [encoded[item] for item in items if encoded[item].status == "failed"]
        made = sum(encoded[item].status == "done" for item in items)
        counts = {"items": len(items), "clips": made}
        if failures:
            detail = f"{len(failures):,} clips could not be made. The first: {failures[0].detail}"
            outcome = Outcome(outcome.subject, "failed", failures[0].reason, detail, counts)
        else:
            outcome = replace(outcome, status="done" if made else outcome.status, counts=counts)
        if outcome.status != "skipped":
            record_run(workspace, CLIPS, "", outcome)
        yield outcome
