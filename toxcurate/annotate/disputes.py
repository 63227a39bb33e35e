"""The items that annotators disagreed on most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toxcurate.annotate.statistics.coefficients import item_agreement
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.votes import standing_votes
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.holds import held_items


@dataclass(frozen=True)
class Dispute:
    item: str
    disagreement: float  # the share of pairs of annotators who differ, averaged over the tasks
    votes: dict[str, dict[str, int]]  # task -> class -> count


def disputed_items(workspace: Workspace, limit: int | None = 20) -> list[Dispute]:
    """Without held items, since a report of these is passed on."""
    tasks = list(map(standing_votes(workspace).ratings, workspace.recipe.tasks))
    held = held_items(workspace)
    disputes = most_disputed(tasks, limit and limit + len(held))
    return [dispute for dispute in disputes if dispute.item not in held][:limit]


def most_disputed(tasks: Sequence[Ratings], limit: int | None) -> list[Dispute]:
    """Worst first, leaving out unanimous items. The tasks must list the same items."""
    items = tasks[0].items
    counts = [ratings.counts() for ratings in tasks]
    disagreement = np.zeros(len(items))
    for table in counts:
        rated = table.sum(axis=1) >= 2
        disagreement[rated] += (1 - item_agreement(table[rated])) / len(tasks)
    worst = sorted(
        np.flatnonzero(disagreement).tolist(), key=lambda at: (-round(float(disagreement[at]), 9), items[at])
    )
    disputes = []
    for at in worst[:limit]:
        votes = {ratings.task: ratings.votes(table[at]) for ratings, table in zip(tasks, counts, strict=True)}
        disputes.append(Dispute(items[at], float(disagreement[at]), votes))
    return disputes
