"""Each video's and each channel's yield: how many of its labelled items are in a class of interest."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt

from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import review as queries

ROWS_PER_PAGE = 100
_NO_ITEMS = (0, 0, 0)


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
    wanted = {
        task.name: [name for c in task.classes if c.name in task.of_interest for name in (c.name, *c.aliases)]
        for task in workspace.recipe.tasks
        if task.of_interest
    }
    counts = queries.yields(workspace, wanted)
    rows = [Yield(*source, *counts.get(source[0], _NO_ITEMS)) for source in queries.source_rows(workspace)]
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


def _added(rows: list[Yield], id: str, title: str) -> Yield:
    seconds, *counts = (sum(getattr(row, n) for row in rows) for n in ("seconds", *Yield._fields[-4:]))
    return Yield(id, title, "", id, seconds, None, *counts)
