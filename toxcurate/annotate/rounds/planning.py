"""Deciding what to hand out next. It writes assignments only; delivering them is the server's business."""

import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import ceil
from typing import Literal

from toxcurate.annotate.gold_set.qualification import Qualification, advance_qualification
from toxcurate.annotate.gold_set.settling import gold_assignments, usable_gold
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.adjudication import adjudications
from toxcurate.annotate.rounds.assignments import Assignment, assign, fill_slots, hidden_checks, random_key
from toxcurate.annotate.rounds.follow_ups import follow_ups, imported_follow_ups
from toxcurate.annotate.rounds.gates import has_ended
from toxcurate.annotate.rounds.listening import second_listeners, transcript_round
from toxcurate.annotate.rounds.panels import Panel, load_panels, recent_panels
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
        _withdraw_needless(workspace)
        panels = _catch_up(workspace)

        def hand_out(assignments: list[Assignment]) -> None:
            assign(workspace, assignments)
            assigned.update(assignment.reason for assignment in assignments)
            if assignments:
                panels.update(_catch_up(workspace))

        qualification = advance_qualification(workspace, next_phase=next_phase)
        if qualification.chosen:
            panels |= _catch_up(workspace)
        annotators = active(workspace, "annotator")
        hand_out([*gold_assignments(workspace), *qualification.assignments])
        hand_out(second_listeners(workspace, [i for i, p in panels.items() if p.sendable], annotators))
        if not takes_items:
            choose = transcript_round if work == "transcripts" else imported_follow_ups
            hand_out(choose(workspace, size or workspace.recipe.annotation.first_batch, annotators))
        is_waiting = work == "items-when-corrected" and queries.open_work(workspace, ["transcript"])
        if is_waiting or not takes_items:
            size = 0
        recent = cache(partial(recent_panels, workspace))
        batch = _next_batch(workspace, size, panels, annotators, recent)
        slots, new = fill_slots(workspace, [*panels.values(), *batch], annotators), {p.item for p in batch}
        fresh = [assignment for assignment in slots if assignment.item in new]
        hand_out(slots + (fresh and hidden_checks(workspace, fresh, usable_gold(workspace), recent())))
        hand_out(follow_ups(workspace, panels, annotators, start=work != "transcripts"))
        hand_out(adjudications(workspace, panels))
        reached = [gate for gate in all_gates(workspace, running) if gate not in verdicts]
    return Plan(dict(assigned), len(batch), reached, qualification)


def _catch_up(workspace: Workspace) -> dict[str, Panel]:
    """The panels that may have a slot to fill or a dispute to settle, with their labels up to date."""
    panels = resolve_changes(workspace, "plan")
    save_checkpoint(workspace, "plan", checkpoint(workspace))
    return panels


def _withdraw_needless(workspace: Workspace) -> None:
    """Takes back work on items that were edited, flagged or made gold, or that need no more votes."""
    queries.withdraw_unanswerable(workspace)
    changed, needless = changed_items(workspace, "plan"), []
    waiting = queries.open_work(workspace, queries.VOTES)
    unanswered = [work for work in waiting if changed is None or work["item"] in changed]
    panels = load_panels(workspace, {work["item"] for work in unanswered})
    for work in unanswered:
        panel = panels.get(work["item"])
        if panel is None or not _is_of_use(panel, work["questions"]):
            needless.append(work["id"])
    queries.withdraw(workspace, needless)


def _is_of_use(panel: Panel, stored_questions: str | None) -> bool:
    if stored_questions is None:
        return panel.takes_ballots
    questions = set(json.loads(stored_questions))
    # One that names a task which has gone, or has another name now, is made afresh.
    return questions <= panel.recipe.allowed_answers.keys() and any(
        name in questions and panel.count_heard(name) < panel.slots for name in panel.questions_to_follow_up()
    )


def _next_batch(
    workspace: Workspace,
    size: int | None,
    panels: dict[str, Panel],
    annotators: list[str],
    recent: Callable[[], dict[str, Panel]],
) -> list[Panel]:
    """Panels for the items that join the running round, or that start the next one."""
    settings, rounds = workspace.recipe.annotation, all_rounds(workspace)
    if size == 0 or not annotators or failed_gates(workspace):
        return []
    if rounds and not has_ended(panels, (newest := rounds[-1]).number, annotators):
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
