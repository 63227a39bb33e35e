"""Sharing items among people, and slipping gold and repeats into each annotator's batch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from toxcurate.annotate.gold_set.settling import usable_gold
from toxcurate.annotate.rounds.assignments import Assignment, random_key
from toxcurate.annotate.rounds.panels import Panel
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.assignments import open_counts, past_checks


class Workload:
    """Picks whoever has least to do. Random keys settle ties, so that every pair of people meets."""

    def __init__(self, workspace: Workspace) -> None:
        self._seed = workspace.recipe.annotation.seed
        self._open = Counter(open_counts(workspace))

    def pick(self, people: Sequence[str], item: str, count: int) -> Sequence[str]:
        if len(people) > count:
            people = sorted(
                people, key=lambda name: (self._open[name], random_key(self._seed, "seat", name, item))
            )
        self._open.update(people[:count])
        return people[:count]


def fill_slots(workspace: Workspace, panels: Iterable[Panel], annotators: Sequence[str]) -> list[Assignment]:
    workload = Workload(workspace)
    return [
        Assignment(panel.item, name, panel.round, panel.reason, block=panel.block)
        for panel in panels
        if (slots := panel.empty_slots())
        for name in workload.pick(panel.can_ask(annotators), panel.item, slots)
    ]


def hidden_checks(
    workspace: Workspace, number: int, batch: Sequence[Assignment], panels: Mapping[str, Panel]
) -> list[Assignment]:
    """Gold and repeats in proportion to each person's part of `batch`, which joins round `number`."""
    settings, gold = workspace.recipe.annotation, usable_gold(workspace)
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name, item, reason in past_checks(workspace):
        seen[name, item].add(reason)
    checks = []
    for name, load in Counter(assignment.annotator for assignment in batch).items():
        # Gold from qualification comes last, since its answer was on a feedback page.
        fresh = [item for item in gold if seen.get((name, item), set()) <= {"qualification"}]
        fresh.sort(key=lambda item: ((name, item) in seen, random_key(settings.seed, "gold", item)))
        checks += [
            Assignment(item, name, number, "gold") for item in fresh[: round(load * settings.gold_share)]
        ]
        earlier = [
            panel.item
            for panel in panels.values()
            if panel.round < number and name in panel.votes and panel.sendable
            if not panel.is_bad_clip and (name, panel.item) not in seen
        ]
        earlier.sort(key=lambda item: random_key(settings.seed, "repeat", name, item))
        checks += [
            Assignment(item, name, number, "repeat")
            for item in earlier[: round(load * settings.repeat_share)]
        ]
    blocks = 1 + max((assignment.block for assignment in batch), default=0)
    return [
        replace(check, block=int(blocks * random_key(settings.seed, "block", check.annotator, check.item)))
        for check in checks
    ]
