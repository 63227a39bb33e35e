"""The cut stage: each source's items, and their clips."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from toxcurate.arguments import one_or_many
from toxcurate.curate.backlog import HAS_MEDIA, awaits_cutting, can_be_cut, select_source_ids, select_sources
from toxcurate.curate.clips import Encoder, make_clips
from toxcurate.curate.cluster import RayChoice, open_cluster
from toxcurate.curate.itemizing import update_items
from toxcurate.curate.media.clip_pool import encode_cuts
from toxcurate.display import tabular
from toxcurate.progress import track
from toxcurate.schemas.records import Outcome, Source
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.rows import among
from toxcurate.workspace.queries.stage_runs import CUT, record_run

CLIPS = "clips"
_NOT_TRANSCRIBED = "not-transcribed"
# Sources share a commit for this long. Other writers wait meanwhile.
_TRANSACTION_SECONDS = 0.1
# Enough to keep every core busy when sources hold one clip each, as those of a speech corpus do.
_ITEMS_PER_BATCH = 64
# On a cluster, a source goes to one worker. With many for each, few workers wait for a batch's last source.
_ITEMS_PER_WORKER = 2000


@tabular
def cut(
    workspace: Workspace, sources: Iterable[str] | None = None, *, clips: bool = True, ray: RayChoice = False
) -> list[Outcome]:
    """Makes the items of the sources with these ids (default: all), and encodes every missing clip.

    `ray` is True or a cluster's address, to encode on Ray.
    """
    return list(iter_cut(workspace, sources and one_or_many(sources), clips=clips, ray=ray))


def iter_cut(
    workspace: Workspace, sources: Iterable[str] | None = None, *, clips: bool = True, ray: RayChoice = False
) -> Iterator[Outcome]:
    """Yields each outcome as its source is finished."""
    with_media = select_sources(workspace, HAS_MEDIA, sources)
    with (
        workspace.exclusive(CUT),
        open_cluster(ray, gpus=False) as cluster,
        track("Cutting", len(with_media)) as advance,
    ):
        encode = cluster.encode_cuts if cluster else encode_cuts
        batch: list[tuple[Outcome, list[str]]] = []
        size = 0
        for outcome in _with_items(workspace, with_media):
            advance(1)
            if not clips or outcome.reason == _NOT_TRANSCRIBED:
                yield outcome
                continue
            rows = workspace.db.execute("SELECT id FROM current_items WHERE source = ?", (outcome.subject,))
            items = [row[0] for row in rows]
            batch.append((outcome, items))
            size += len(items) + 1
            if size >= (_ITEMS_PER_WORKER * cluster.workers if cluster else _ITEMS_PER_BATCH):
                yield from _with_clips(workspace, batch, encode)
                batch, size = [], 0
        if batch:
            yield from _with_clips(workspace, batch, encode)


def clear_clip_failures(workspace: Workspace, source_ids: list[str]) -> None:
    """Only a failure has a row: whether a clip is there is told by its file."""
    named, parameters = among("source", source_ids)
    workspace.db.execute(f"DELETE FROM stage_runs WHERE stage = ? AND {named}", (CLIPS, *parameters))


def _with_items(workspace: Workspace, sources: list[Source]) -> Iterator[Outcome]:
    """One outcome for each source, in order."""
    ids = [source.id for source in sources]
    ready, waiting = (
        set(select_source_ids(workspace, condition(workspace.recipe), ids))
        for condition in (can_be_cut, awaits_cutting)
    )
    remaining = deque(sources)
    while remaining:
        if remaining[0].id in waiting:
            outcomes: list[Outcome] = []
            until = time.monotonic() + _TRANSACTION_SECONDS
            with workspace.transaction():
                while (
                    remaining and remaining[0].id in waiting and not (outcomes and time.monotonic() > until)
                ):
                    outcomes.append(update_items(workspace, remaining.popleft()))
            yield from outcomes
        elif (id := remaining.popleft().id) in ready:
            yield Outcome(id, "skipped")
        else:
            yield Outcome(id, "skipped", _NOT_TRANSCRIBED, "Run `curate transcribe` first.")


def _with_clips(
    workspace: Workspace, batch: list[tuple[Outcome, list[str]]], encode: Encoder
) -> Iterator[Outcome]:
    wanted = [item for _, items in batch for item in items]
    encoded = {done.subject: done for done in make_clips(workspace, wanted, encode)}
    clear_clip_failures(
        workspace,
        [outcome.subject for outcome, items in batch if all(encoded[i].status != "failed" for i in items)],
    )
    for outcome, items in batch:
        failures = [encoded[item] for item in items if encoded[item].status == "failed"]
        made = sum(encoded[item].status == "done" for item in items)
        counts = {"items": len(items), "clips": made}
        if failures:
            detail = f"{counted(len(failures), 'clip')} could not be made. The first: {failures[0].detail}"
            outcome = Outcome(outcome.subject, "failed", failures[0].reason, detail, counts)
            record_run(workspace, CLIPS, "", outcome)
        else:
            outcome = replace(outcome, status="done" if made else outcome.status, counts=counts)
        yield outcome
