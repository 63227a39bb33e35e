"""How well annotators agree: per task, per class and per round, from a workspace or any table."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from toxcurate.annotate.rating_files import Files, RatingColumns, read_ratings
from toxcurate.annotate.statistics import coefficients
from toxcurate.annotate.statistics.coefficients import Counts, Level
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.votes import Votes, independent_votes
from toxcurate.arguments import one_or_many
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.schemas.tasks import Task
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.imports import imported_votes
from toxcurate.workspace.store import RECIPE_FILE

_SHARES_ALONE = "shares do not tell how many voted; give that in a column called raters"


@dataclass(frozen=True)
class ClassAgreement:
    """One class against all the others."""

    name: str
    share: float
    fleiss_kappa: float | None
    kappa_interval: tuple[float, float] | None


@dataclass(frozen=True)
class TaskAgreement:
    task: str
    fleiss_kappa: float | None
    krippendorff_alpha: float | None
    alpha_level: Level
    kappa_interval: tuple[float, float] | None  # 95%, from resampling items
    observed_agreement: float | None
    undefined: str | None  # why kappa and alpha are None
    items: int  # those with two or more ratings, which the figures rest on
    ratings: int
    annotators: int | None  # None where the ratings do not say who gave them
    single_rating_items: int
    repeats: int
    classes: list[ClassAgreement]
    round: int | None = None


def load_ratings(
    source: Workspace | Files,
    tasks: Sequence[str] = (),
    ordinal: Mapping[str, Sequence[str]] | None = None,
    **columns: Unpack[RatingColumns],
) -> list[Ratings]:
    """The ratings in files, or a workspace's independent or imported ones. `tasks` narrows them."""
    if isinstance(source, str | Path) and (Path(source).expanduser() / RECIPE_FILE).is_file():
        with Workspace(source) as workspace:
            return load_ratings(workspace, tasks, ordinal, **columns)
    if not isinstance(source, Workspace):
        return read_ratings(source, tasks, ordinal, **columns)
    if ordinal:
        raise CurateError(
            "--ordinal is for a table. In a workspace, set ordinal = true on the recipe's task."
        )
    wanted, votes = _recipe_tasks(source, tasks), independent_votes(source)
    own = list(map(votes.ratings, wanted))
    if all(len(ratings.label) for ratings in own):
        return own
    imported = {item: json.loads(tallies) for item, tallies in imported_votes(source)}
    return [ratings if len(ratings.label) else _imported(ratings, imported) for ratings in own]


def _imported(unrated: Ratings, imported: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Ratings:
    """A published dataset's votes. They are another team's, so they are never mixed with a campaign's."""
    task = unrated.task
    tallies = {item: by_task[task] for item, by_task in imported.items() if task in by_task}
    if not tallies:
        return unrated
    table = np.array([[tally.get(name, 0) for name in unrated.classes] for tally in tallies.values()])
    are_counts = np.array([all(isinstance(n, int) for n in tally.values()) for tally in tallies.values()])
    if are_counts.any():  # shares, which are stored as floats, tell nothing of agreement
        table = (table * are_counts[:, None]).astype(np.int64)
    return replace(Ratings.from_tallies(task, unrated.classes, list(tallies), table), ordinal=unrated.ordinal)


def _recipe_tasks(workspace: Workspace, tasks: Sequence[str]) -> list[Task]:
    names, wanted = workspace.recipe.task_names, set(one_or_many(tasks))
    if unknown := wanted - set(names):
        raise CurateError(f"There is no task {min(unknown)!r}. The tasks are: {', '.join(names)}.")
    return [task for task in workspace.recipe.tasks if not wanted or task.name in wanted]


@tabular
def agreement(
    source: Workspace | Files,
    tasks: Sequence[str] = (),
    ordinal: Mapping[str, Sequence[str]] | None = None,
    **columns: Unpack[RatingColumns],
) -> list[TaskAgreement]:
    """Fleiss' kappa and Krippendorff's alpha for each task of a workspace, or of files of ratings."""
    return [measure(ratings) for ratings in load_ratings(source, tasks, ordinal, **columns)]


@tabular
def agreement_by_round(workspace: Workspace, tasks: Sequence[str] = ()) -> list[TaskAgreement]:
    wanted = _recipe_tasks(workspace, tasks)
    return measure_rounds(independent_votes(workspace), wanted)


def measure_rounds(votes: Votes, tasks: Sequence[Task]) -> list[TaskAgreement]:
    return [
        replace(measure(batch.ratings(task)), round=number)
        for number, batch in votes.by_round().items()
        for task in tasks
    ]


def measure(ratings: Ratings) -> TaskAgreement:
    everything = ratings.counts()
    counts = coefficients.pairable(everything)
    level: Level = "ordinal" if ratings.ordinal else "nominal"
    return TaskAgreement(
        task=ratings.task,
        fleiss_kappa=_headline_kappa(counts),
        krippendorff_alpha=coefficients.krippendorff_alpha(counts, level),
        alpha_level=level,
        kappa_interval=coefficients.kappa_interval(counts),
        observed_agreement=float(coefficients.item_agreement(counts).mean()) if len(counts) else None,
        undefined=_SHARES_ALONE if ratings.has_only_shares else coefficients.why_undefined(counts),
        items=len(counts),
        ratings=int(counts.sum()),
        annotators=len(ratings.annotators) if ratings.tallies is None else None,
        single_rating_items=int((everything.sum(axis=1) == 1).sum()),
        repeats=ratings.repeats,
        classes=[_measure_class(name, counts, column) for column, name in enumerate(ratings.classes)],
    )


def _headline_kappa(counts: Counts) -> float | None:
    """The figure that gets published comes from statsmodels, wherever that can give one."""
    if coefficients.why_undefined(counts) or len(set(counts.sum(axis=1).tolist())) > 1:
        return coefficients.fleiss_kappa(counts)
    from statsmodels.stats.inter_rater import fleiss_kappa

    return float(fleiss_kappa(counts))


def _measure_class(name: str, counts: Counts, column: int) -> ClassAgreement:
    own = coefficients.class_counts(counts, column)
    share = float(own[:, 0].sum() / max(1, own.sum()))
    return ClassAgreement(name, share, coefficients.fleiss_kappa(own), coefficients.kappa_interval(own))
