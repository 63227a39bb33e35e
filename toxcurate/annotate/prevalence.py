"""How common each class is among all items, although ranked selection labels the likely ones first.

Every item has a random key, and a round's random share takes the lowest keys still unsent. So the items below
some key have all been sent, by either route, and they are a simple random sample of the pool. The items
marked "random" alone are not: ranking has already taken its pick from around them.
"""

from collections import Counter
from dataclasses import dataclass
from math import sqrt

from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.rounds.assignments import random_key
from toxcurate.display import tabular
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.labels import sampled_labels
from toxcurate.workspace.queries.rounds import all_rounds

_Z = 1.959964  # for a 95% interval


@dataclass(frozen=True)
class Prevalence:
    task: str
    name: str  # the class
    share: float | None  # in the random sample, of the items to which the task applies
    interval: tuple[float, float] | None  # 95%, Wilson's
    sample: int  # labelled items in the random sample
    unresolved: int  # items of the sample that have no label on the task, and are left out
    labelled_share: float  # among everything labelled, which ranking skews


def sampling_key(seed: int, item: str) -> float:
    return random_key(seed, "sample", item)


@tabular
def prevalence(workspace: Workspace) -> list[Prevalence]:
    """A row per class, as of the newest round that has ended. Empty until one has."""
    ended = next((batch for batch in reversed(all_rounds(workspace)) if batch.has_ended), None)
    if ended is None:
        return []
    recipe, rows, read = workspace.recipe, sampled_labels(workspace), class_reader(workspace.recipe)

    def count(task: str, labels: Counter[str]) -> Counter[str | None]:
        """Of the items to which the task may apply. None counts those that lack it."""
        counts = Counter[str | None]()
        for stored, items in labels.items():
            if task not in recipe.ruled_out(read(stored)):
                counts[read(stored).get(task)] += items
        return counts

    labelled = Counter(stored for *_, stored in rows if stored)
    drawn = Counter(
        stored or "{}"
        for item, position, stored in rows
        if position <= ended.newest_item and sampling_key(ended.seed, item) < ended.cutoff
    )
    estimates = []
    for task in recipe.tasks:
        in_sample, in_all = (count(task.name, labels) for labels in (drawn, labelled))
        unresolved, _ = in_sample.pop(None, 0), in_all.pop(None, 0)
        size = in_sample.total()
        for name in task.class_names:
            share = in_sample[name] / size if size else None
            interval = None if share is None else _wilson(share, size)
            overall = in_all[name] / max(1, in_all.total())
            estimates.append(Prevalence(task.name, name, share, interval, size, unresolved, overall))
    return estimates


def _wilson(share: float, size: int) -> tuple[float, float]:
    spread = _Z**2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return max(0.0, centre - half), min(1.0, centre + half)
