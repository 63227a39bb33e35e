"""What a table's rows say of their labels, as JSON merge patches. A task that a row lacks stays as it is."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from toxcurate.datasets.layouts.tables import votes_column
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.workspace.queries.frames import as_records, map_distinct


def class_patches(frame: pd.DataFrame, recipe: Recipe, path: Path) -> pd.Series:
    """NA for a row without a class for any task."""
    names = list(recipe.allowed_answers)
    kinds = frame.groupby(names, dropna=False, sort=False).ngroup()
    firsts, patches = kinds.drop_duplicates().index, {}
    for line, *cells in as_records(frame.loc[firsts, names].reset_index()):
        given = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
        if given.keys() & set(recipe.task_names):
            try:
                patches[kinds[line]] = json.dumps(_classes(given, recipe))
            except InvalidAnswers as error:
                raise CurateError(f"{path}, line {line}: {error}. Mend that row, or the recipe.") from error
    return kinds.map(patches).astype("str")


def vote_patches(frame: pd.DataFrame, recipe: Recipe) -> pd.Series:
    """NA for a row without votes."""
    patches = pd.Series("", frame.index, dtype="str")
    for task in recipe.tasks:
        entries = map_distinct(frame[votes_column(task.name)], partial(_with_nulls, task))
        patches += (f', "{task.name}": ' + entries).fillna("")
    return ("{" + patches.str.removeprefix(", ") + "}").mask(patches == "")


def _with_nulls(task: Task, votes: str) -> str:
    """A class that got no votes is null, which takes an earlier count away."""
    return json.dumps(dict.fromkeys(task.class_names) | json.loads(votes))


def _classes(given: Mapping[str, str], recipe: Recipe) -> dict[str, str | None]:
    """With the classes that the constraints decide, and None for each task that does not apply."""
    ruled_out = recipe.ruled_out(given)
    for task in map(recipe.task, sorted(ruled_out & given.keys())):
        condition = " and ".join(
            f"{name} is {' or '.join(classes)}" for name, classes in task.only_if.items()
        )
        raise InvalidAnswers(f"{task.name} applies only if {condition}")
    known = recipe.derive(given)
    if rule := recipe.broken_constraint(known):
        raise InvalidAnswers(f"the answers break the rule that {rule}")
    return {**known, **dict.fromkeys(sorted(ruled_out))}
