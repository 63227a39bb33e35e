"""Deciding what to hand out next. It writes assignments only; delivering them is the server's business."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, partial
from math import ceil
from typing import Literal

from toxcurate.annotate.deciding import Decider
from toxcurate.annotate.gold_set.qualification import Qualification, advance_qualification, withhold_feedback
from toxcurate.annotate.gold_set.settling import gold_assignments, usable_gold
from toxcurate.annotate.panels import Panel, recent_panels
from toxcurate.annotate.questions.base import GOLD_LABEL
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds import asking
from toxcurate.annotate.rounds.adjudication import adjudications
from toxcurate.annotate.rounds.assignments import Assignment, assign, hidden_checks, random_key
from toxcurate.annotate.rounds.gates import has_ended
from toxcurate.annotate.rounds.ready_made import score_unsent
from toxcurate.annotate.rounds.selection import select_batch
from toxcurate.annotate.state import Gate, all_gates, failed_gates
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import assignments as queries
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.changes import changed_items, checkpoint, save_checkpoint
from toxcurate.workspace.queries.rounds import add_short_panels, all_rounds, save_round

EVERYTHING = sys.maxsize  # as a batch's size
# What new work consists of: items to label, the same once no transcript is out for correction, transcripts
# to correct, or imported labels to complete.
Work = Literal["items", "items-when-corrected", "transcripts", "imported"]


@dataclass(frozen=True)
class Plan:
    assigned: dict[str, int]  # new assignments, by reason
    new_items: int
    gates: list[Gate]  # verdicts that were reached just now
    qualification: Qualification


def plan(
    workspace: Workspace, size: int | None = None, *, work: Work = "items", next_phase: bool = False
) -> Plan:
    """Resolves what has been answered, then assigns whatever can be. A second call changes nothing.

    `size` replaces the planned size of the round that is running, or that starts now; 0 adds no item to any.
    `next_phase` overrides the recipe's `pause_after_phase`.
    """
    assigned = Counter[str]()
    takes_items = work in ("items", "items-when-corrected")
    if takes_items and size != 0:
        score_unsent(workspace)
    with workspace.transaction():
        running = len(all_rounds(workspace))
        verdicts = all_gates(workspace, running)
        queries.withdraw_unanswerable(workspace)
        changed = changed_items(workspace, "plan")
        asking.withdraw_needless(workspace, _decider(workspace), changed)
        withhold_feedback(workspace, changed)
        panels = _catch_up(workspace)

        def hand_out(assignments: list[Assignment]) -> None:
            assign(workspace, assignments)
            assigned.update(assignment.reason for assignment in assignments)
            if assignments:
                panels.update(_catch_up(workspace))

        qualification = advance_qualification(workspace, next_phase=next_phase)
        if qualification.chosen:
            panels |= _catch_up(workspace)
        decider = _decider(workspace)
        hand_out([*gold_assignments(workspace), *qualification.assignments])
        hand_out(asking.ask_annotators(workspace, decider, panels.values()))
        if not takes_items:
            choose = asking.check_transcripts if work == "transcripts" else asking.complete_imports
            hand_out(choose(workspace, size or workspace.recipe.annotation.first_batch, list(decider.team)))
        waits = work == "items-when-corrected" and asking.is_transcript_round_open(workspace)
        if waits or not takes_items:
            size = 0
        recent = cache(partial(recent_panels, workspace))
        if batch := _next_batch(workspace, size, panels, decider, recent):
            pages = asking.ask_annotators(workspace, decider, batch)
            repeatable = _repeatable(decider, recent().values(), batch[0].round)
            hand_out(pages + hidden_checks(workspace, pages, usable_gold(workspace), repeatable))
        if work != "transcripts" and not (waits or failed_gates(workspace)):
            hand_out(asking.start_follow_ups(workspace, decider))
        hand_out(adjudications(workspace, decider, panels))
        reached = [gate for gate in all_gates(workspace, running) if gate not in verdicts]
    return Plan(dict(assigned), len(batch), reached, qualification)


def _catch_up(workspace: Workspace) -> dict[str, Panel]:
    """The panels that may have a vote to ask for or a dispute to settle, with their labels up to date."""
    panels = resolve_changes(workspace, "plan")
    save_checkpoint(workspace, "plan", checkpoint(workspace))
    return panels


def _decider(workspace: Workspace) -> Decider:
    """Whom to ask never depends on Dawid-Skene's estimates, so planning does without them."""
    return Decider(workspace.recipe, active(workspace, "annotator"))


def _repeatable(decider: Decider, panels: Iterable[Panel], number: int) -> dict[str, Collection[str]]:
    """The items of rounds before this one that can be given to their voters again, each with those voters."""
    return {
        panel.item: panel.votes()
        for panel in panels
        if panel.round < number and panel.sendable and not panel.replies(GOLD_LABEL)
        if decider.decide(panel).state != "bad-clip"
    }


def _next_batch(
    workspace: Workspace,
    size: int | None,
    panels: dict[str, Panel],
    decider: Decider,
    recent: Callable[[], dict[str, Panel]],
) -> list[Panel]:
    """Panels for the items that join the running round, or that start the next one."""
    settings, rounds, annotators = workspace.recipe.annotation, all_rounds(workspace), decider.team
    if size == 0 or not annotators or failed_gates(workspace):
        return []
    if rounds and not has_ended(panels, (newest := rounds[-1]).number, decider):
        number, slots, size = newest.number, min(newest.slots, settings.annotators), size or newest.size
        room = size - sum(panel.round == number for panel in panels.values())
        if room <= 0 or newest.has_failed:
            return []
    elif len(annotators) < settings.annotators and (rounds or active(workspace, "candidate")):
        # A short team may try out the first round, but would only pile up items that cannot be settled.
        return []
    else:
        number, slots = len(rounds) + 1, settings.annotators
        room = size = size or settings.batch_size(number)
    if not queries.count_unsent(workspace):
        return []
    batch = select_batch(workspace, room, recent())
    if size == EVERYTHING:
        size += len(batch.reasons) - room
    save_round(workspace, number, size, slots, batch.cutoff)
    short: set[str] = set()
    if settings.third_on_disagreement and slots > 2:
        order = sorted(batch.reasons, key=lambda item: random_key(settings.seed, "overlap", item))
        short = set(order[ceil(round(len(order) * settings.full_overlap_share, 6)) :])
        add_short_panels(workspace, short)
    return [
        Panel(workspace.recipe, item, number, why, slots, item in short, block=batch.blocks[item])
        for item, why in batch.reasons.items()
    ]
