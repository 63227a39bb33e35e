"""A dataset in which some classes count as one, for a model that does not tell them apart."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from toxcurate.errors import CurateError
from toxcurate.models.data import Data, vote_counts
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task


def merge_classes(data: Data, groups: Mapping[str, Iterable[Sequence[str]]]) -> Data:
    """`groups` has, by task, the classes to merge. They become `a or b`, which takes their spellings."""
    renamed = {task.name: _new_names(task, groups.get(task.name, ())) for task in data.recipe.tasks}
    merged = [task for task in data.recipe.tasks if len(set(renamed[task.name].values())) < len(task.classes)]
    if not merged:
        return data
    rows = data.rows.copy()
    for task in merged:
        names = renamed[task.name]
        rows[task.name] = rows[task.name].map(names)
        votes = pd.DataFrame(vote_counts(rows, task).T).groupby([*names.values()], sort=False).sum()
        rows[f"{task.name}_votes"] = votes.T.to_numpy().tolist()
    changed = {task.name for task in merged}
    update = {
        "tasks": tuple(_renamed(task, renamed) for task in data.recipe.tasks),
        "constraints": tuple(c for c in data.recipe.constraints if not changed & {*c.when, *c.then}),
    }
    # These name classes too, and scoring does without them.
    update |= {name: Recipe.model_fields[name].default for name in ("export", "layout")}
    return Data(rows, data.recipe.model_copy(update=update))


def _new_names(task: Task, groups: Iterable[Sequence[str]]) -> dict[str, str]:
    together = {name: {name} for name in task.class_names}
    for group in groups:
        joined = {member for name in group for member in together[name]}
        together |= dict.fromkeys(joined, joined)
    if len(together[task.class_names[0]]) == len(task.classes):
        raise CurateError(f"--map makes one class of all those of {task.name}. Leave at least two.")
    return {name: " or ".join(sorted(own, key=task.class_names.index)) for name, own in together.items()}


def _renamed(task: Task, renamed: Mapping[str, Mapping[str, str]]) -> Task:
    def rename(name: str, classes: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(renamed[name][each] for each in classes))

    classes = []
    for name in rename(task.name, task.class_names):
        members = [entry for entry in task.classes if renamed[task.name][entry.name] == name]
        aliases = tuple(spelling for entry in members for spelling in (entry.name, *entry.aliases))
        classes.append(members[0].model_copy(update={"name": name, "aliases": aliases}))
    return task.model_copy(
        update={
            "classes": tuple(classes),
            "asked": True,  # the constraints that derived it may be gone
            "of_interest": rename(task.name, task.of_interest),
            "only_if": {name: rename(name, classes) for name, classes in task.only_if.items()},
        }
    )
