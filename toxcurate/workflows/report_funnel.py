"""The funnel from sources to labels. Each source and each item leaves it at one place, for one reason."""

import json
from collections import Counter
from dataclasses import dataclass

from toxcurate.schemas.flags import is_held
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.counts import count_labels, sources_without_items, unlabelled_item_groups
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.stage_runs import progress_of

_SENT_STATES = {
    "open": "with annotators",
    "needs-expert": "needs an expert",
    "bad-clip": "marked as a bad clip",
    "held": "held after it was sent",
}


@dataclass(frozen=True)
class FunnelLoss:
    reason: str
    count: int
    waiting: bool  # it will go on when the next command runs, or when someone answers


@dataclass(frozen=True)
class Stage:
    """`count`, less the losses, is the next stage's count, where the two have the same unit."""

    name: str
    unit: str  # sources or items
    count: int
    losses: list[FunnelLoss]


# Keyed by the stage after which something left (None: it reached the end), the reason, and `waiting`.
_Exits = Counter[tuple[int | None, str, bool]]
_REACHED_THE_END = (None, "", False)


def funnel(workspace: Workspace) -> list[Stage]:
    with snapshot(workspace):
        sources, items = _source_exits(workspace), _item_exits(workspace)
    return [
        *_stages("sources", ("Sources found", "Sources stored", "Sources with items"), sources),
        *_stages("items", ("Items", "Sent out or imported", "Labelled"), items),
    ]


def _stages(unit: str, names: tuple[str, ...], exits: _Exits) -> list[Stage]:
    stages, left = [], exits.total()
    for place, name in enumerate(names):
        losses = [
            FunnelLoss(reason, n, waiting) for (at, reason, waiting), n in exits.most_common() if at == place
        ]
        stages.append(Stage(name, unit, left, losses))
        left -= sum(loss.count for loss in losses)
    return stages


def _source_exits(workspace: Workspace) -> _Exits:
    progress, without_items = progress_of(workspace), sources_without_items(workspace)
    exits: _Exits = Counter({_REACHED_THE_END: len(progress) - len(without_items)})
    for source, state, reason, flags, failure in without_items:
        if state != "ready":
            exits[0, _joined(state, reason), False] += 1
        elif failure:
            exits[1, failure, False] += 1
        elif progress[source].awaits_transcription:
            exits[1, "not transcribed yet", True] += 1
        elif progress[source].awaits_cutting:
            exits[1, "not cut yet", True] += 1
        else:
            exits[1, _joined("gave no item", ", ".join(json.loads(flags))), False] += 1
    return exits


def _item_exits(workspace: Workspace) -> _Exits:
    exits: _Exits = Counter({_REACHED_THE_END: count_labels(workspace)})
    for sent, flags, state, detail, count in unlabelled_item_groups(workspace):
        holding = ", ".join(sorted(flag for flag in json.loads(flags) if is_held([flag])))
        if sent:
            where = _SENT_STATES.get(state or "", _SENT_STATES["open"])
            reason = _joined(where, holding if state == "held" else detail)
            exits[1, reason, state not in ("bad-clip", "held")] += count
        else:
            exits[0, f"flagged: {holding}" if holding else "not sent out yet", not holding] += count
    return exits


def _joined(what: str, why: str | None) -> str:
    return f"{what}: {why}" if why else what
