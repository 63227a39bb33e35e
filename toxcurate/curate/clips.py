"""Encoding items' clips when they are first needed, and again if they go missing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from toxcurate.curate.media.encoding import Cut, Encoded, encode_cuts, is_there
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.suffixes import CLIP_SUFFIXES
from toxcurate.files import digest
from toxcurate.progress import track
from toxcurate.schemas.records import Item, Outcome, Source
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import get_items, update_item
from toxcurate.workspace.queries.sources import get_source
from toxcurate.workspace.queries.stage_runs import needed_clips
from toxcurate.workspace.store import CLIPS_FOLDER, SOURCES_FOLDER

Encoder = Callable[[Mapping[Path, list[Cut]]], Iterator[Encoded]]


def ensure_clips(workspace: Workspace, item_ids: Iterable[str], workers: int | None = None) -> list[Outcome]:
    """Gives each item the clips that the recipe's modalities need. One outcome per item, in order.

    A source without a picture gives audio alone. `workers` defaults to the number of cores.
    """
    return make_clips(workspace, item_ids, partial(encode_cuts, workers=workers))


def make_clips(workspace: Workspace, item_ids: Iterable[str], encode: Encoder) -> list[Outcome]:
    """Has `encode` make the items' missing clips, and stores their paths from this thread alone."""
    wanted = list(dict.fromkeys(item_ids))
    outcomes = {id: Outcome(id, "failed", "unknown-item", "No item has this id.") for id in wanted}
    by_source: dict[str, list[Item]] = defaultdict(list)
    for item in get_items(workspace, wanted):
        by_source[item.source].append(item)
    cuts: dict[Path, list[Cut]] = defaultdict(list)
    for source_id, items in by_source.items():
        source = get_source(workspace, source_id)
        assert source is not None
        for item in items:
            plan = _plan(workspace, source, item)
            if isinstance(plan, Outcome):
                outcomes[item.id] = plan
            else:
                cuts[workspace.path(source.media or "")].append(plan)
    outcomes.update((done.subject, done) for done in encode_clips(workspace, cuts, encode))
    return list(outcomes.values())


def encode_clips(
    workspace: Workspace, cuts: Mapping[Path, list[Cut]], encode: Encoder = encode_cuts
) -> list[Outcome]:
    """Encodes each media file's cuts, whose keys are items' ids, and stores the clips' paths."""
    outcomes: list[Outcome] = []
    if cuts:
        with track("Encoding clips", sum(map(len, cuts.values()))) as advance:
            for encoded in encode(cuts):
                with workspace.transaction():
                    outcomes += [_record(workspace, cut, error) for cut, error in encoded]
                advance(len(encoded))
    return outcomes


def finished_sources(workspace: Workspace, sources: Iterable[str] | None) -> dict[str, int]:
    """Of these (None: all), those whose items all have their clips, each with its number of items."""
    root, rows = str(workspace.root), list(needed_clips(workspace, sources))
    paths = {path for row in rows for path in row[1:]}
    missing = {path for path in paths if not (path and is_there(f"{root}/{path}"))}
    unfinished = {row[0] for row in rows if not missing.isdisjoint(row)} if missing else set()
    counts = Counter(row[0] for row in rows)
    return {source: count for source, count in counts.items() if source not in unfinished}


def safe_name(id: str) -> str:
    """An id as a file name that is valid on every system. Ids that this package makes stay as they are."""
    return id if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{4,79}", id) else f"id-{digest(id)}"


def clip_files(workspace: Workspace, source_id: str, item_id: str, kinds: Iterable[str]) -> dict[str, Path]:
    """Where an item's clips go, by "video" and "audio"."""
    stem = workspace.path(CLIPS_FOLDER) / safe_name(source_id) / safe_name(item_id)
    return {kind: stem.with_suffix(CLIP_SUFFIXES[kind]) for kind in kinds}


def source_files(workspace: Workspace, source_id: str) -> list[Path]:
    """The folders that hold a source's media, subtitles, unfinished downloads and clips."""
    folders = (workspace.path(parent) / safe_name(source_id) for parent in (SOURCES_FOLDER, CLIPS_FOLDER))
    return [folder for folder in folders if folder.exists()]


def _plan(workspace: Workspace, source: Source, item: Item) -> Cut | Outcome:
    kinds = [kind for kind in CLIP_SUFFIXES if kind in workspace.recipe.modalities]
    if "video" in kinds and not source.has_video and (source.media or item.audio) and not item.video:
        kinds = ["audio"]
    stored = {"video": item.video, "audio": item.audio}
    missing = [kind for kind in kinds if not (stored[kind] and is_there(workspace.path(stored[kind] or "")))]
    if not missing:
        return Outcome(item.id, "skipped")
    if source.media is None:
        detail = f"Its source, {source.id}, has no media here. Scrape it, or import it with --media-root."
        return Outcome(item.id, "failed", "no-media", detail)
    end = item.end if item.end is not None else source.duration or 0.0
    return Cut(item.id, item.start or 0.0, end, clip_files(workspace, source.id, item.id, missing))


def _record(workspace: Workspace, cut: Cut, error: MediaError | None) -> Outcome:
    if error is not None:
        return Outcome(cut.key, "failed", error.reason, str(error))
    update_item(workspace, cut.key, **{kind: workspace.relative(path) for kind, path in cut.files.items()})
    return Outcome(cut.key, "done")
