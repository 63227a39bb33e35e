"""The doctor's checks of the files under media/."""

from collections.abc import Iterator
from pathlib import Path

from toxcurate.curate.clips import ensure_clips
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.scraping.intake import SAME_LENGTH_SECONDS, has_media
from toxcurate.progress import track
from toxcurate.workflows.findings import Finding
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.backlog import progress_of
from toxcurate.workspace.queries.items import expected_clips
from toxcurate.workspace.queries.sources import get_source
from toxcurate.workspace.queries.stage_runs import clear_clip_failures

_WAV_HEADER_BYTES = 44


def check_media(workspace: Workspace) -> Iterator[Finding]:
    """Clips are encoded again. A source's file cannot be, so a damaged one is named and left alone."""
    lost, damaged, whole = [], [], set()
    sources = [
        get_source(workspace, id) for id, progress in progress_of(workspace).items() if progress.has_media
    ]
    with track("Checking sources", len(sources)) as advance:
        for source in filter(None, sources):
            if not has_media(workspace, source):
                lost.append(source.url or source.title or source.id)
            elif _is_shorter(workspace.path(source.media or ""), source.duration or 0):
                damaged.append(source.media)
            else:
                whole.add(source.id)
            advance(1)
    if lost:
        detail = f"Sources without their file: {len(lost):,}, such as {lost[0]}. Scrape them again."
        yield Finding("media", "failed", detail)
    for file in damaged:
        detail = f"{file} is damaged or cut short. Put a whole copy there, or delete it and scrape it again."
        yield Finding("media", "failed", detail)
    if not (lost or damaged):
        yield Finding("media", "ok")
    yield from _mend_clips(workspace, whole)


def _mend_clips(workspace: Workspace, whole_sources: set[str]) -> Iterator[Finding]:
    items = expected_clips(workspace)
    kept = []
    with track("Checking clips", len(items)) as advance:
        for _, source, video, audio in items:
            for clip in filter(None, (video, audio)):
                if not _is_cut_short(workspace.path(clip)):
                    continue
                if source in whole_sources:
                    workspace.path(clip).unlink()
                else:  # What is left of it may be all there is.
                    kept.append(clip)
            advance(1)
    source_of = {item: source for item, source, *_ in items}
    outcomes = ensure_clips(workspace, source_of)
    failures = [outcome for outcome in outcomes if outcome.status == "failed"]
    clear_clip_failures(workspace, list({*source_of.values()} - {source_of[f.subject] for f in failures}))
    if remade := sum(outcome.status == "done" for outcome in outcomes):
        yield Finding("clips", "repaired", f"Missing or damaged clips encoded again: {remade:,}.")
    if failures:
        yield Finding("clips", "failed", f"Missing clips: {len(failures):,}. The first: {failures[0].detail}")
    for clip in kept:
        detail = f"{clip} is damaged. Delete it, and scrape its source or import it with --media-root again."
        yield Finding("clips", "failed", detail)
    if not (remade or failures or kept):
        yield Finding("clips", "ok")


def _is_shorter(file: Path, seconds: float) -> bool:
    try:
        return probe(file).duration < seconds - SAME_LENGTH_SECONDS
    except MediaError:
        return True


def _is_cut_short(clip: Path) -> bool:
    """By the sizes that the file states, which is exact, and far quicker than decoding it."""
    if not clip.is_file():
        return False
    size = clip.stat().st_size
    with clip.open("rb") as file:
        if clip.suffix == ".wav":
            return size < 8 + int.from_bytes(file.read(8)[4:], "little") or size < _WAV_HEADER_BYTES
        boxes = set()
        while (start := file.tell()) < size and (length := int.from_bytes(file.read(4))) >= 8:
            boxes.add(file.read(4))
            file.seek(start + length)
        return start != size or not boxes >= {b"moov", b"mdat"}
