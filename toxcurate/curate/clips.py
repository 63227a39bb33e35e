"""Encoding items' clips when they are first needed, and again if they go missing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from toxcurate.curate.media.encoding import Cut, Encoded, encode_cuts, is_there
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.suffixes import CLIP_SUFFIXES
from toxcurate.curate.redactions import Redactor, Silences
from toxcurate.files import safe_name
from toxcurate.progress import track
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import update_item
from toxcurate.workspace.queries.stage_runs import ItemClips, clips_of_items, clips_of_sources
from toxcurate.workspace.store import CLIPS_FOLDER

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
    cuts: dict[Path, list[Cut]] = defaultdict(list)
    for item in clips_of_items(workspace, wanted):
        missing = [kind for kind, path in item.clips.items() if not is_there(workspace.path(path))]
        if not missing:
            outcomes[item.id] = Outcome(item.id, "skipped")
        elif item.media is None:
            outcomes[item.id] = Outcome(item.id, "failed", "no-media", _no_media(item))
        else:
            files = clip_files(workspace, item.source, item.id, missing)
            cuts[workspace.path(item.media)].append(Cut(item.id, item.start, item.end, files))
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


def silenced_clips(
    workspace: Workspace, redactor: Redactor, item_ids: Iterable[str]
) -> tuple[dict[str, dict[str, str]], list[Outcome]]:
    """The clips that may leave the workspace, for those of the items that have redactions, and the failures.

    The clips are paths in the workspace, by item and by "video" and "audio". They are copies, and the
    item's own clips keep their sound for the curator. A copy is named after its silences, so none is stale.
    """
    cuts: dict[Path, list[Cut]] = defaultdict(list)
    clips, failures = {}, []
    for item in clips_of_items(workspace, (id for id in item_ids if id in redactor.items)):
        files = clip_files(workspace, item.source, redactor.clip_name(item.id), item.clips)
        clips[item.id] = {kind: workspace.relative(path) for kind, path in files.items()}
        if all(map(is_there, files.values())):
            continue
        try:
            media, cut = _silencing(workspace, item, redactor.items[item.id].silences, files)
        except MediaError as error:
            failures.append(Outcome(item.id, "failed", error.reason, str(error)))
            continue
        cuts[media].append(cut)
        for file in files.values():
            for older in set(file.parent.glob(f"{safe_name(item.id)}-silenced-*{file.suffix}")) - {file}:
                older.unlink(missing_ok=True)
    with track("Silencing clips", sum(map(len, cuts.values()))) as advance:
        for encoded in encode_cuts(cuts):
            failures += [
                Outcome(cut.key, "failed", error.reason, str(error)) for cut, error in encoded if error
            ]
            advance(len(encoded))
    for failure in failures:
        del clips[failure.subject]
    return clips, failures


def _silencing(
    workspace: Workspace, item: ItemClips, silences: Silences, files: dict[str, Path]
) -> tuple[Path, Cut]:
    """The file to cut a silenced copy from, and the cut. A clip without its source loses all of its sound."""
    if item.media is not None:
        return workspace.path(item.media), Cut(item.id, item.start, item.end, files, silences)
    if not (own := next((path for path in item.clips.values() if path), None)):
        raise MediaError("no-media", _no_media(item))
    seconds = probe(workspace.path(own)).duration
    return workspace.path(own), Cut(item.id, 0, seconds, files, [(0, seconds)])


def _no_media(item: ItemClips) -> str:
    return f"Its source, {item.source}, has no media here. Scrape it, or import it with --media-root."


def finished_sources(workspace: Workspace, sources: Iterable[str] | None) -> dict[str, int]:
    """Of these (None: all), those whose items all have their clips, each with its number of items."""
    root, rows = str(workspace.root), clips_of_sources(workspace, sources)
    paths = {path for row in rows for path in row[1:]} - {None}
    missing = {path for path in paths if not is_there(f"{root}/{path}")}
    unfinished = {row[0] for row in rows if not missing.isdisjoint(row)} if missing else set()
    counts = Counter(row[0] for row in rows)
    return {source: count for source, count in counts.items() if source not in unfinished}


def clip_files(workspace: Workspace, source_id: str, item_id: str, kinds: Iterable[str]) -> dict[str, Path]:
    """Where an item's clips go, by "video" and "audio"."""
    stem = workspace.path(CLIPS_FOLDER) / safe_name(source_id) / safe_name(item_id)
    return {kind: stem.with_suffix(CLIP_SUFFIXES[kind]) for kind in kinds}


def _record(workspace: Workspace, cut: Cut, error: MediaError | None) -> Outcome:
    if error is not None:
        return Outcome(cut.key, "failed", error.reason, str(error))
    update_item(workspace, cut.key, **{kind: workspace.relative(path) for kind, path in cut.files.items()})
    return Outcome(cut.key, "done")
