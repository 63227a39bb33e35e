"""The funnel from sources to labels. Each source and each item leaves it at one place, for one reason."""

import json
from collections import Counter
from dataclasses import dataclass

from toxcurate.curate.backlog import awaits_cutting, awaits_transcription
from toxcurate.schemas.flags import is_held
from toxcurate.workspace import Workspace

_SENT_STATES = {
    "open": "with annotators",
    "needs-expert": "needs an expert",
    "bad-clip": "marked as a bad clip",
    "held": "held after it was sent",
}


@dataclass(frozen=True)
class Loss:
    reason: str
    count: int
    waiting: bool  # it will go on when the next command runs, or when someone answers


@dataclass(frozen=True)
class Stage:
    """`count`, less the losses, is the next stage's count, where the two have the same unit."""

    name: str
    unit: str  # sources or items
    count: int
    losses: list[Loss]


# Keyed by the stage after which something left (None: it reached the end), the reason, and `waiting`.
_Exits = Counter[tuple[int | None, str, bool]]


def funnel(workspace: Workspace) -> list[Stage]:
    return [
        *_stages(
            "sources", ("Sources found", "Sources stored", "Sources with items"), _source_exits(workspace)
        ),
        *_stages("items", ("Items", "Sent out or imported", "Labelled"), _item_exits(workspace)),
    ]


def _stages(unit: str, names: tuple[str, ...], exits: _Exits) -> list[Stage]:
    stages, left = [], exits.total()
    for place, name in enumerate(names):
        losses = [Loss(reason, n, waiting) for (at, reason, waiting), n in exits.most_common() if at == place]
        stages.append(Stage(name, unit, left, losses))
        left -= sum(loss.count for loss in losses)
    return stages


def _source_exits(workspace: Workspace) -> _Exits:
    rows = workspace.db.execute(
        f"""SELECT state, reason, flags,
            EXISTS (SELECT 1 FROM items WHERE source = sources.id AND NOT superseded) AS has_items,
            (SELECT stage || ' failed' || coalesce(': ' || stage_runs.reason, '') FROM stage_runs
                WHERE source = sources.id AND status = 'failed') AS failure,
            {awaits_transcription(workspace.recipe)} AS to_transcribe,
            {awaits_cutting(workspace.recipe)} AS to_cut
        FROM sources"""
    )
    exits: _Exits = Counter()
    for row in rows:
        if row["has_items"]:
            exits[None, "", False] += 1
        elif row["state"] != "ready":
            exits[0, _joined(row["state"], row["reason"]), False] += 1
        elif row["failure"]:
            exits[1, row["failure"], False] += 1
        elif row["to_transcribe"] or row["to_cut"]:
            exits[1, f"not {'transcribed' if row['to_transcribe'] else 'cut'} yet", True] += 1
        else:
            exits[1, _joined("gave no item", ", ".join(json.loads(row["flags"]))), False] += 1
    return exits


def _item_exits(workspace: Workspace) -> _Exits:
    rows = workspace.db.execute(
        """SELECT id IN (SELECT item FROM labels) AS labelled,
            EXISTS (SELECT 1 FROM assignments WHERE item = items.id) OR id IN (SELECT item FROM gold) AS sent,
            flags, state, detail, count(*)
        FROM items LEFT JOIN item_states ON item = id WHERE NOT superseded GROUP BY 1, 2, 3, 4, 5"""
    )
    exits: _Exits = Counter()
    for labelled, sent, flags, state, detail, count in rows:
        holding = ", ".join(sorted(flag for flag in json.loads(flags) if is_held([flag])))
        if labelled:
            exits[None, "", False] += count
        elif sent:
            reason = _joined(
                _SENT_STATES.get(state, _SENT_STATES["open"]), holding if state == "held" else detail
            )
            exits[1, reason, state not in ("bad-clip", "held")] += count
        else:
            exits[0, f"flagged: {holding}" if holding else "not sent out yet", not holding] += count
    return exits


def _joined(what: str, why: str | None) -> str:
    return f"{what}: {why}" if why else what
