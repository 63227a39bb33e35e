"""Asking annotators for what items lack. A page is one person's asks about one item."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.deciding import Decider, Decision
from toxcurate.annotate.panels import Panel, load_panels
from toxcurate.annotate.questions.transcript import MOST_LISTENERS, TranscriptQuestion
from toxcurate.annotate.rounds.assignments import Assignment, Workload
from toxcurate.annotate.settling import free_to_answer
from toxcurate.annotate.state import lacks_a_task
from toxcurate.errors import CurateError
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import NO_ROUND, VOTES, open_work, withdraw
from toxcurate.workspace.queries.labels import count_follow_ups, due_follow_ups, imported_and_not_followed_up
from toxcurate.workspace.queries.transcripts import listeners_of, worst_transcripts

_TRANSCRIPT_ONLY = "Only the transcript is asked here. If it is right, just submit."
_SECOND_LISTENER = "Someone has changed this transcript, and only that is asked. If it is right, just submit."


def ask_annotators(
    workspace: Workspace, decider: Decider, panels: Iterable[Panel], *, start_follow_ups: bool = False
) -> list[Assignment]:
    """The pages that these items lack.

    Only `start_follow_ups` sends a late question out for the first time, or asks for a second listener on an
    item that is in no round. A batch may still take that item, and its annotators then listen at no cost.
    """
    workload, assignments = Workload(workspace), []
    for panel in panels:
        decision = decider.decide(panel)
        lacking = [name for name, settlement in decision.settlements.items() if settlement.lacking]
        if not start_follow_ups:
            lacking = [name for name in lacking if name in panel.followed_up or not panel.is_late(name)]
        if panel.round == NO_ROUND and not start_follow_ups:
            decision = replace(decision, transcript=None)
        if lacking or (decision.transcript and decision.transcript.lacking):
            people = workload.ordered(list(decider.team), panel.item)
            pages = list(_pages(decider, panel, decision, lacking, people))
            workload.add(page.annotator for page in pages)
            assignments += pages
    return assignments


def _pages(
    decider: Decider, panel: Panel, decision: Decision, lacking: Sequence[str], people: Sequence[str]
) -> Iterator[Assignment]:
    """As few pages as will do. `people` are in the order of their workload."""
    asks, voters, busy = panel.asks(), panel.votes(), panel.busy
    # Someone who has a page of this item open gets the next one afterwards.
    people = [person for person in people if person not in busy]
    chosen: dict[str, set[str]] = defaultdict(set)
    for name in sorted(lacking, key=panel.is_late):
        free = free_to_answer(decider.questions[name], asks[name], people)
        free.sort(key=lambda person: (person not in chosen, person not in voters))
        for person in free[: decision.settlements[name].lacking]:
            chosen[person].add(name)
    for person, names in chosen.items():
        if person not in voters and not all(map(panel.is_late, names)):
            yield Assignment(panel.item, person, panel.round, panel.reason, block=panel.block)
        else:
            questions = decider.with_dependents(names, decision)
            yield Assignment(panel.item, person, panel.round, "follow-up", questions=questions)
    if panel.transcript and decision.transcript and decision.transcript.lacking:
        free = free_to_answer(TranscriptQuestion(panel.transcript.original), panel.transcript.asks, people)
        if free and chosen.keys().isdisjoint(free):  # Every page shows the transcript.
            yield Assignment(panel.item, free[0], panel.round, "transcript", _SECOND_LISTENER, questions=())


def start_follow_ups(workspace: Workspace, decider: Decider) -> list[Assignment]:
    """Sends items out for questions that were added later, up to the largest batch at a time."""
    room = workspace.recipe.annotation.largest_batch - count_follow_ups(workspace).get("sent", 0)
    panels = load_panels(workspace, due_follow_ups(workspace, room))
    return ask_annotators(workspace, decider, panels.values(), start_follow_ups=True)


def complete_imports(workspace: Workspace, size: int, annotators: Sequence[str]) -> list[Assignment]:
    """Brings the imported labels that are out for a missing task up to `size`."""
    recipe, read = workspace.recipe, class_reader(workspace.recipe)
    rows = imported_and_not_followed_up(workspace).fetchall()
    partial = [item for item, stored in rows if lacks_a_task(recipe, read(stored))]
    decider = Decider(recipe, annotators, completes_imports=True)
    # One that nobody more can be asked about takes no room.
    panels = (
        panel
        for panel in load_panels(workspace, partial, adopt=True).values()
        if any(one.lacking and one.is_pending for one in decider.decide(panel).settlements.values())
    )
    room = max(0, size - count_follow_ups(workspace).get("sent", 0))
    return ask_annotators(workspace, decider, islice(panels, room), start_follow_ups=True)


def check_transcripts(workspace: Workspace, size: int, annotators: Sequence[str]) -> list[Assignment]:
    """Brings the transcripts that are out for correction up to `size`. Each person gets the worst first."""
    recipe = workspace.recipe
    if "text" not in recipe.modalities or recipe.modalities == ("text",):
        raise CurateError(
            "This recipe's form has no transcript to correct: it needs text, and audio or video."
        )
    pool, room = worst_transcripts(workspace), size - len(open_work(workspace, ["transcript"]))
    listeners, workload = listeners_of(workspace, pool), Workload(workspace)
    assignments: list[Assignment] = []
    for place, item in enumerate(pool):
        if len(assignments) >= room:
            break
        free = [name for name in annotators if name not in listeners[item]]
        if free and len(listeners[item]) < MOST_LISTENERS:
            name = workload.pick(free, item)
            assignments.append(Assignment(item, name, NO_ROUND, "transcript", _TRANSCRIPT_ONLY, place, ()))
    return assignments


def is_transcript_round_open(workspace: Workspace) -> bool:
    return any(page["note"] == _TRANSCRIPT_ONLY for page in open_work(workspace, ["transcript"]))


def withdraw_needless(workspace: Workspace, decider: Decider, items: Collection[str] | None) -> None:
    """Takes back annotators' pages of these items (None: all) where no answer on them would count."""
    pages = open_work(workspace, [*VOTES, "transcript"])
    pages = [
        page
        for page in pages
        if page["note"] != _TRANSCRIPT_ONLY and (items is None or page["item"] in items)
    ]
    panels, needless = load_panels(workspace, {page["item"] for page in pages}), []
    for page in pages:
        panel = panels.get(page["item"])
        if panel is None or not _is_of_use(decider, panel, page["questions"]):
            needless.append(page["id"])
    withdraw(workspace, needless)


def _is_of_use(decider: Decider, panel: Panel, stored_questions: str | None) -> bool:
    decision = decider.decide(panel)
    wanted = {name for name, settlement in decision.settlements.items() if settlement.takes_votes}
    if stored_questions is None:
        return not all(map(panel.is_late, wanted))
    if not (questions := set(json.loads(stored_questions))):
        return decision.transcript is not None and decision.transcript.dispute is not None
    # One that names a task which has gone, or has another name now, is made afresh.
    return questions <= decider.questions.keys() and not wanted.isdisjoint(questions)
