"""Encoding items' clips when they are first needed, and again if they go missing."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from toxcurate.curate.media.encoding import ClipWriter
from toxcurate.curate.media.recording import MediaError
from toxcurate.schemas.records import Item, Outcome, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest
from toxcurate.workspace.items import get_items
from toxcurate.workspace.progress import track
from toxcurate.workspace.sources import get_source

CLIPS_FOLDER = "media/clips"
SOURCES_FOLDER = "media/sources"

_SUFFIXES = {"video": ".mp4", "audio": ".wav"}
# Neighbouring clips share a decoder. Longer batches would leave cores idle at the end.
_MOST_CLIPS_PER_BATCH = 8


@dataclass(frozen=True)
class _Job:
    item: Item
    start: float
    end: float
    files: dict[str, Path]  # by modality; those that exist already are only recorded


def ensure_clips(workspace: Workspace, item_ids: Iterable[str], workers: int | None = None) -> list[Outcome]:
    """Gives each item the clips that the recipe's modalities need. One outcome per item, in order.

    A source without a picture gives audio alone. `workers` defaults to the number of cores.
    """
    wanted = list(dict.fromkeys(item_ids))
    outcomes = {id: Outcome(id, "failed", "unknown-item", "No item has this id.") for id in wanted}
    by_source: dict[str, list[Item]] = defaultdict(list)
    for item in get_items(workspace, wanted):
        by_source[item.source].append(item)
    jobs: dict[Path, list[_Job]] = defaultdict(list)
    for source_id, items in by_source.items():
        source = get_source(workspace, source_id)
        assert source is not None
        for item in items:
            plan = _plan(workspace, source, item)
            if isinstance(plan, Outcome):
                outcomes[item.id] = plan
            else:
                jobs[workspace.path(source.media or "")].append(plan)
    if jobs:
        outcomes.update((done.subject, done) for done in _run(workspace, jobs, workers or _cores()))
    return list(outcomes.values())


def safe_name(id: str) -> str:
    """An id as a file name that is valid on every system. Ids that this package makes stay as they are."""
    return id if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{4,79}", id) else f"id-{digest(id)}"


def source_files(workspace: Workspace, source_id: str) -> list[Path]:
    """The folders that hold a source's media, subtitles, unfinished downloads and clips."""
    folders = (workspace.path(parent) / safe_name(source_id) for parent in (SOURCES_FOLDER, CLIPS_FOLDER))
    return [folder for folder in folders if folder.exists()]


def _plan(workspace: Workspace, source: Source, item: Item) -> _Job | Outcome:
    kinds = [kind for kind in _SUFFIXES if kind in workspace.recipe.modalities]
    if "video" in kinds and not source.has_video and (source.media or item.audio) and not item.video:
        kinds = ["audio"]
    stored = {"video": item.video, "audio": item.audio}
    missing = [kind for kind in kinds if not (stored[kind] and _is_there(workspace.path(stored[kind] or "")))]
    if not missing:
        return Outcome(item.id, "skipped")
    if source.media is None:
        detail = f"Its source, {source.id}, has no media here. Scrape it, or import it with --media-root."
        return Outcome(item.id, "failed", "no-media", detail)
    stem = workspace.path(CLIPS_FOLDER) / safe_name(source.id) / safe_name(item.id)
    end = item.end if item.end is not None else source.duration or 0.0
    return _Job(item, item.start or 0.0, end, {kind: stem.with_suffix(_SUFFIXES[kind]) for kind in missing})


def _is_there(path: Path) -> bool:
    # A power cut can leave a renamed file empty.
    return path.is_file() and path.stat().st_size > 0


def _run(workspace: Workspace, jobs: dict[Path, list[_Job]], workers: int) -> Iterator[Outcome]:
    """PyAV releases the GIL while it works, so threads fill the cores. Only this one writes rows."""
    total = sum(map(len, jobs.values()))
    size = max(1, min(_MOST_CLIPS_PER_BATCH, total // (4 * workers)))
    stop = threading.Event()
    with track("Encoding clips", total) as advance, ThreadPoolExecutor(workers) as pool:
        try:
            futures = []
            for media, of_source in jobs.items():
                of_source.sort(key=lambda job: job.start)
                for first in range(0, len(of_source), size):
                    futures.append(pool.submit(_encode, media, of_source[first : first + size], stop))
            for future in as_completed(futures):
                results = future.result()
                with workspace.transaction():
                    outcomes = [_record(workspace, job, error) for job, error in results]
                yield from outcomes
                advance(len(results))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _encode(media: Path, jobs: list[_Job], stop: threading.Event) -> list[tuple[_Job, MediaError | None]]:
    try:
        writer = ClipWriter(media)
    except MediaError as error:
        return [(job, error) for job in jobs]
    results: list[tuple[_Job, MediaError | None]] = []
    with writer:
        for job in jobs:
            if stop.is_set():
                break
            try:
                for kind, path in job.files.items():
                    if not _is_there(path):
                        (writer.write_video if kind == "video" else writer.write_audio)(
                            job.start, job.end, path
                        )
                results.append((job, None))
            except MediaError as error:
                results.append((job, error))
    return results


def _record(workspace: Workspace, job: _Job, error: MediaError | None) -> Outcome:
    if error is not None:
        return Outcome(job.item.id, "failed", error.reason, str(error))
    for kind, path in job.files.items():
        workspace.db.execute(
            f"UPDATE items SET {kind} = ? WHERE id = ?", (workspace.relative(path), job.item.id)
        )
    return Outcome(job.item.id, "done")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
