"""Labels from the ratings in anyone's files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

from toxcurate.annotate.rating_files import Files, RatingColumns, read_ratings
from toxcurate.annotate.resolving import Resolution
from toxcurate.annotate.statistics.consensus import likeliest_classes
from toxcurate.display import tabular
from toxcurate.schemas.annotation_settings import Method


@dataclass(slots=True)
class TableResolution(Resolution):
    soft: dict[str, dict[str, float]] = field(default_factory=dict)  # task -> class -> share of the votes


@tabular
def resolve_table(
    path: Files, method: Method = "majority", tasks: Sequence[str] = (), **columns: Unpack[RatingColumns]
) -> list[TableResolution]:
    """A class per task for each item of one or more files, in their order."""
    by_task = {ratings.task: ratings for ratings in read_ratings(path, tasks, None, **columns)}
    counts = {task: ratings.counts().tolist() for task, ratings in by_task.items()}
    shares = {task: ratings.shares().tolist() for task, ratings in by_task.items()}
    estimates = {task: likeliest_classes(r) for task, r in by_task.items() if method == "dawid-skene"}
    resolutions = []
    for at, item in enumerate(next(iter(by_task.values())).items):
        votes = {task: ratings.votes(counts[task][at]) for task, ratings in by_task.items()}
        soft = {
            task: dict(zip(ratings.classes, shares[task][at], strict=True))
            for task, ratings in by_task.items()
            if any(shares[task][at])
        }
        classes = {
            task: estimates[task][item] if estimates else _over_half(soft.get(task, {})) for task in by_task
        }
        # A task that nobody answered for this item, such as the target of a harmless one, is no dispute.
        state = "labelled" if soft and all(classes[task] for task in soft) else "unresolved"
        resolutions.append(TableResolution(item, classes, votes, state, method, soft=soft))
    return resolutions


def _over_half(shares: dict[str, float]) -> str | None:
    return next((name for name, share in shares.items() if share > 0.5), None)
