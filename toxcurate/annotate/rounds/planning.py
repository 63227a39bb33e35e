"""Deciding what to hand out next. It writes assignments only; delivering them is the server's business."""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import ceil

from toxcurate.annotate.changes import changed_items, mark_planned
from toxcurate.annotate.gold_set.qualification import Qualification, advance_qualification
from toxcurate.annotate.gold_set.settling import gold_assignments
from toxcurate.annotate.people import active
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.adjudication import adjudications
from toxcurate.annotate.rounds.allocation import fill_seats, hidden_checks
from toxcurate.annotate.rounds.assignments import (
    FIRST_ROUND,
    assign,
    count_unsent,
    guideline_version,
    lot,
    open_work,
    sendable,
    withdraw,
)
from toxcurate.annotate.rounds.gates import has_ended
from toxcurate.annotate.rounds.panels import Panel, load_panels, recent_panels
from toxcurate.annotate.rounds.selection import select_batch
from toxcurate.annotate.state import Gate, all_gates, failed_gates
from toxcurate.workspace import Workspace

EVERYTHING = sys.maxsize  # as a batch's size


@dataclass(frozen=True)
class Plan:
    assigned: dict[str, int]  # new assignments, by reason
    new_items: int
    gates: list[Gate]  # verdicts that were reached just now
    qualification: Qualification


def plan(workspace: Workspace, size: int | None = None, *, next_phase: bool = False) -> Plan:
    """Resolves what has been answered, then assigns whatever can be. A second call changes nothing.

    `size` replaces the planned size of the round that is running, or that starts now; 0 adds no item to any.
    `next_phase` overrides the recipe's `pause_after_phase`.
    """
    with workspace.transaction():
        guideline_version(workspace)
        (running,) = workspace.db.execute("SELECT coalesce(max(number), 0) FROM rounds").fetchone()
        verdicts = all_gates(workspace, f"round >= {running}")
        _withdraw_needless(workspace)
        panels = _catch_up(workspace)
        qualification = advance_qualification(workspace, next_phase=next_phase)
        if qualification.chosen:
            panels |= _catch_up(workspace)
        annotators = active(workspace, "annotator")
        work = [*gold_assignments(workspace), *qualification.assignments]
        recent = cache(partial(recent_panels, workspace))
        batch = _next_batch(workspace, size, panels, annotators, recent)
        seats = fill_seats(workspace, [*panels.values(), *batch], annotators)
        if batch:
            fresh = [assignment for assignment in seats if assignment.item not in panels]
            work += hidden_checks(workspace, batch[0].round, fresh, recent())
        assign(workspace, work := [*work, *seats])
        if seats:
            panels |= _catch_up(workspace)
        assign(workspace, rulings := adjudications(workspace, panels))
        reached = [gate for gate in all_gates(workspace, f"round >= {running}") if gate not in verdicts]
    assigned = Counter(assignment.reason for assignment in (*work, *rulings))
    return Plan(dict(assigned), len(batch), reached, qualification)


def _catch_up(workspace: Workspace) -> dict[str, Panel]:
    """The panels that may have a seat to fill or a dispute to settle, with their labels up to date."""
    panels = resolve_changes(workspace)
    mark_planned(workspace)
    return panels


def _withdraw_needless(workspace: Workspace) -> None:
    """Takes back work on items that were edited, flagged or made gold, or that need no more votes."""
    needless = [
        row[0]
        for row in workspace.db.execute(
            "SELECT assignments.id FROM open_assignments CROSS JOIN assignments USING (id) "
            "CROSS JOIN items ON items.id = assignments.item "
            "CROSS JOIN annotators ON name = assignments.annotator "
            f"WHERE NOT {sendable(workspace)} OR state != 'active' OR reason = 'gold-setting' "
            "AND items.id IN (SELECT item FROM gold WHERE origin = 'table')"
        )
    ]
    changed = changed_items(workspace)
    unanswered = [w for w in open_work(workspace, FIRST_ROUND) if changed is None or w["item"] in changed]
    panels = load_panels(workspace, {work["item"] for work in unanswered})
    for work in unanswered:
        panel = panels.get(work["item"])
        if panel is None or panel.is_bad_clip or panel.ruling or len(panel.votes) >= panel.seats:
            needless.append(work["id"])
    withdraw(workspace, needless)


def _next_batch(
    workspace: Workspace,
    size: int | None,
    panels: dict[str, Panel],
    annotators: list[str],
    recent: Callable[[], dict[str, Panel]],
) -> list[Panel]:
    """Panels for the items that join the running round, or that start the next one."""
    db, settings = workspace.db, workspace.recipe.annotation
    if size == 0 or not annotators or failed_gates(workspace):
        return []
    newest = db.execute("SELECT * FROM rounds ORDER BY number DESC LIMIT 1").fetchone()
    if newest and not has_ended(panels, newest["number"], annotators):
        number, seats, size = (
            newest["number"],
            min(newest["seats"], settings.annotators),
            size or newest["size"],
        )
        room = size - sum(panel.round == number for panel in panels.values())
        if room <= 0 or newest["frozen_at"]:
            return []
    elif len(annotators) < settings.annotators and (newest or active(workspace, "candidate")):
        # A short team may try out the first round, but would only pile up items that cannot be settled.
        return []
    else:
        number, seats = newest["number"] + 1 if newest else 1, settings.annotators
        room = size = size or settings.batch_size(number)
    if not count_unsent(workspace):
        return []
    batch = select_batch(workspace, room, recent())
    if size == EVERYTHING:
        size += len(batch.reasons) - room
    db.execute(
        "INSERT INTO rounds (number, size, seats, newest_item, seed, lot_cutoff) "
        "VALUES (?, ?, ?, (SELECT max(rowid) FROM items), ?, ?) "
        "ON CONFLICT DO UPDATE SET size = excluded.size, "
        "newest_item = excluded.newest_item, seed = excluded.seed, lot_cutoff = excluded.lot_cutoff",
        (number, size, seats, settings.seed, batch.lot_cutoff),
    )
    short: set[str] = set()
    if settings.third_on_disagreement and seats > 2:
        order = sorted(batch.reasons, key=lambda item: lot(settings.seed, "overlap", item))
        short = set(order[ceil(round(len(order) * settings.full_overlap_share, 6)) :])
        db.executemany("INSERT INTO short_panels VALUES (?)", zip(short))
    tasks = workspace.recipe.task_names
    return [
        Panel(item, number, why, seats, item in short, True, tasks, block=batch.blocks[item])
        for item, why in batch.reasons.items()
    ]
