"""Each video's and each channel's yield: how many of its labelled items are in a class of interest."""

from collections import Counter, defaultdict
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt

from toxcurate.annotate.answers import class_reader
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import review as queries
from toxcurate.workspace.queries.changes import checkpoint

ROWS_PER_PAGE = 100

_LabelCounts = tuple[Counter[str], Counter[str]]  # by source: labelled items, and those of interest
# Counting reads every label, so each workspace's counts are kept, with the state that they are true of.
_last_counts: dict[Path, tuple[object, _LabelCounts]] = {}


class Yield(NamedTuple):
    id: str
    title: str
    channel: str
    channel_id: str
    seconds: float
    problem: str | None  # why the source is not here
    items: int
    labelled: int
    found: int
    videos: int = 1


Order = Literal["found", "share", "labelled", "items", "seconds", "title"]
_ORDERS: dict[Order, Callable[[Yield], Any]] = {
    "found": lambda row: (-row.found, row.labelled),
    "share": lambda row: (-row.found / (row.labelled or 1), -row.labelled),
    "labelled": lambda row: -row.labelled,
    "items": lambda row: -row.items,
    "seconds": lambda row: -row.seconds,
    "title": lambda row: row.title.casefold(),
}


def source_table(
    workspace: Workspace,
    by: Literal["video", "channel"] = "video",
    order: Order = "found",
    title: str = "",
    channel: str | None = None,
    offset: NonNegativeInt = 0,
) -> dict[str, Any]:
    """One page of the videos or channels whose name holds `title`, and the totals of them all."""
    rows = _yields(workspace)
    if channel is not None:
        rows = [row for row in rows if row.channel_id == channel]
    if by == "channel":
        channels = defaultdict(list)
        for row in rows:
            channels[row.channel_id].append(row)
        rows = [_added(videos, id, videos[0].channel or "No channel") for id, videos in channels.items()]
    if title := title.strip().casefold():
        rows = [row for row in rows if title in f"{row.title} {row.channel}".casefold()]
    rows.sort(key=_ORDERS[order])
    return {
        "count": len(rows),
        "page": ROWS_PER_PAGE,
        "total": _added(rows, "", "")._asdict(),
        "rows": [row._asdict() for row in rows[offset : offset + ROWS_PER_PAGE]],
    }


def _count_labels(workspace: Workspace) -> _LabelCounts:
    """A partial label that does not tell whether its item is of interest says nothing of the yield."""
    recipe, labelled, found = workspace.recipe, Counter[str](), Counter[str]()
    read, seeks_nothing = class_reader(recipe), not any(task.of_interest for task in recipe.tasks)
    for stored, sources in queries.sources_by_classes(workspace):
        is_of_interest = recipe.is_of_interest(read(stored))
        if is_of_interest is not None or seeks_nothing:
            labelled.update(sources)
        if is_of_interest:
            found.update(sources)
    return labelled, found


def _yields(workspace: Workspace) -> list[Yield]:
    items = queries.item_counts(workspace)
    state = checkpoint(workspace), items
    counted_at, counts = _last_counts.get(workspace.root, (None, None))
    if counts is None or counted_at != state:
        counts = _count_labels(workspace)
        _last_counts[workspace.root] = state, counts
    labelled, found = counts
    return [
        Yield(id, title, channel, channel_id, seconds, problem, items[id], labelled[id], found[id])
        for id, title, channel, channel_id, seconds, problem in queries.source_rows(workspace)
    ]


def _added(rows: list[Yield], id: str, title: str) -> Yield:
    summed = ("seconds", "items", "labelled", "found", "videos")
    seconds, *counts = (sum(map(attrgetter(name), rows)) for name in summed)
    return Yield(id, title, "", id, seconds, None, *counts)
