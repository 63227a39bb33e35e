"""Sending an item out again for the questions that it lacks, and for those alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.rounds.assignments import Assignment, Workload
from toxcurate.annotate.rounds.panels import Panel, load_panels
from toxcurate.annotate.state import failed_gates, lacks_a_task
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.labels import count_follow_ups, due_follow_ups, imported_and_not_followed_up


def follow_ups(
    workspace: Workspace, panels: Mapping[str, Panel], annotators: Sequence[str], *, start: bool
) -> list[Assignment]:
    """Fills the slots of the follow-ups under way. With `start`, more begin, up to the largest batch."""
    asked = {
        item: (panel, [name for name in panel.questions_to_follow_up() if name in panel.followed_up])
        for item, panel in panels.items()
        if panel.followed_up
    }
    if start and annotators and not failed_gates(workspace):
        room = workspace.recipe.annotation.largest_batch - count_follow_ups(workspace).get("sent", 0)
        for item, panel in load_panels(workspace, due_follow_ups(workspace, room)).items():
            asked[item] = panel, panel.questions_to_follow_up()
    return _ask(workspace, asked.values(), annotators)


def imported_follow_ups(workspace: Workspace, size: int, annotators: Sequence[str]) -> list[Assignment]:
    """Brings the imported labels that are out for a missing task up to `size`."""
    read, rows = class_reader(workspace.recipe), imported_and_not_followed_up(workspace).fetchall()
    lacking = (item for item, stored in rows if lacks_a_task(workspace.recipe, read(stored)))
    room = max(0, size - count_follow_ups(workspace).get("sent", 0))
    panels = load_panels(workspace, list(lacking), adopt=True).values()
    # One that nobody more can be asked about takes no room.
    asked = ((p, late) for p in panels if (late := [n for n in p.late_questions() if n not in p.followed_up]))
    return _ask(workspace, islice(asked, room), annotators)


def _ask(
    workspace: Workspace, asked: Iterable[tuple[Panel, Sequence[str]]], annotators: Sequence[str]
) -> list[Assignment]:
    """Each person gets all their questions on an item at once. Those who know the item are asked first."""
    workload, assignments = Workload(workspace), []
    for panel, names in asked:
        questions: dict[str, list[str]] = defaultdict(list)
        for name in names:
            free = panel.can_ask(annotators, name)
            chosen = workload.ordered(free, panel.item)
            chosen.sort(key=lambda person: (person not in questions, person not in panel.votes))
            for person in chosen[: panel.follow_up_slots(name)]:
                questions[person].append(name)
        for person in workload.pick(list(questions), panel.item, len(questions)):
            whole = workspace.recipe.to_ask(questions[person])
            assignments.append(Assignment(panel.item, person, panel.round, "follow-up", questions=whole))
    return assignments
