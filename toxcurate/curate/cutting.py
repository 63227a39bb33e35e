"""The cut stage: each source's items, and their clips."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

from toxcurate.curate.clips import Encoder, finished_sources, make_clips
from toxcurate.curate.cluster import RayChoice, open_cluster
from toxcurate.curate.itemizing import update_items
from toxcurate.curate.media.encoding import encode_cuts
from toxcurate.display import tabular
from toxcurate.progress import track
from toxcurate.schemas.records import Outcome
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import current_item_ids
from toxcurate.workspace.queries.stage_runs import (
    CLIPS,
    CUT,
    Progress,
    clear_clip_failures,
    progress_of,
    record_run,
)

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
    return list(iter_cut(workspace, sources, clips=clips, ray=ray))


def iter_cut(
    workspace: Workspace, sources: Iterable[str] | None = None, *, clips: bool = True, ray: RayChoice = False
) -> Iterator[Outcome]:
    """Yields each outcome as its source is finished."""
    with_media = {
        id: progress for id, progress in progress_of(workspace, sources).items() if progress.has_media
    }
    with (
        workspace.exclusive(CUT),
        open_cluster(ray, gpus=False) as cluster,
        track("Cutting", len(with_media)) as advance,
    ):
        encode = cluster.encode_cuts if cluster else encode_cuts
        batch: list[tuple[Outcome, list[str]]] = []
        size = 0
        finished = finished_sources(workspace, None if sources is None else with_media) if clips else {}
        for outcome in _with_items(workspace, with_media):
            advance(1)
            if not clips or outcome.reason == _NOT_TRANSCRIBED:
                yield outcome
                continue
            if outcome.subject in finished and not (batch or with_media[outcome.subject].awaits_cutting):
                yield Outcome(
                    outcome.subject, "skipped", counts={"items": finished[outcome.subject], "clips": 0}
                )
                continue
            items = current_item_ids(workspace, outcome.subject)
            batch.append((outcome, items))
            size += len(items) + 1
            if size >= (_ITEMS_PER_WORKER * cluster.pool.size if cluster else _ITEMS_PER_BATCH):
                yield from _with_clips(workspace, batch, encode)
                batch, size = [], 0
        if batch:
            yield from _with_clips(workspace, batch, encode)


def _with_items(workspace: Workspace, sources: dict[str, Progress]) -> Iterator[Outcome]:
    """One outcome for each source, in order."""
    lexicon = cache(partial(load_lexicon, workspace.recipe.lexicon, workspace.root))  # only if there is work
    for is_waiting, run in groupby(sources, key=lambda id: sources[id].awaits_cutting):
        if is_waiting:
            yield from _in_shared_commits(workspace, deque(run), lexicon())
            continue
        for id in run:
            if sources[id].can_be_cut:
                yield Outcome(id, "skipped")
            else:
                yield Outcome(id, "skipped", _NOT_TRANSCRIBED, "Run `curate transcribe` first.")


def _in_shared_commits(workspace: Workspace, waiting: deque[str], lexicon: Lexicon) -> Iterator[Outcome]:
    while waiting:
        until = time.monotonic() + _TRANSACTION_SECONDS
        with workspace.transaction():
            outcomes = [update_items(workspace, waiting.popleft(), lexicon)]
            while waiting and time.monotonic() < until:
                outcomes.append(update_items(workspace, waiting.popleft(), lexicon))
        yield from outcomes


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
