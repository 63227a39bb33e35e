"""Pairing a model's tasks and classes with a dataset's: by spelling, or as `--map` says.

Classes that the model does not tell apart are merged in the dataset.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.models.answers.base import UNNAMED, Verdicts
from toxcurate.models.base import Probabilities
from toxcurate.models.data import Data, vote_counts
from toxcurate.models.scoring.metrics import NO_ANSWER, Floats, Integers
from toxcurate.schemas.class_words import HARMLESS_WORDS
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task, look_up, loose_key
from toxcurate.wording import listed

# A model's name for a task or a class, and the dataset's. A class may be written `task:class`.
Pairs = Mapping[str, str | Sequence[str]]


class ClassMap:
    """Either side of a pair may be the dataset's, so one mapping serves a model of each of two datasets.

    Classes of the dataset that share one name of the model's are scored as one: `data` has them merged.
    `columns` has the user's heading for the id, or for a task, in a table of predictions.
    """

    def __init__(self, pairs: Pairs | None, data: Data, columns: Mapping[str, str] | None = None) -> None:
        self.columns = columns or {}
        self.recipe = data.recipe  # as it is before merging
        self.task_names: dict[str, str] = {}  # the model's name for a task, by the dataset's
        self._classes: dict[str, dict[str, list[str]]] = defaultdict(dict)  # by task, then the model's name
        each_pair = [(str(a), str(b)) for a, others in (pairs or {}).items() for b in one_or_many(others)]
        self.unused = {(a, b) for a, b in each_pair if not (self._pair(a, b) or self._pair(b, a))}
        self.data = merge_classes(data, {task: [*meant.values()] for task, meant in self._classes.items()})

    def _pair(self, theirs: str, ours: str) -> bool:
        """False if the dataset has no task or class called `ours`."""
        if is_task := ours in self.recipe.task_names:
            self.task_names[ours] = theirs
        found = {
            task.name: name
            for task in self.recipe.tasks
            if (name := look_up(ours.removeprefix(f"{task.name}:"), task.spellings()))
        }
        if (prefix := theirs.partition(":")[0]) in found and prefix != theirs:  # as `import --map` writes it
            found, theirs = {prefix: found[prefix]}, theirs.removeprefix(f"{prefix}:")
        if len(found) > 1 and not is_task:
            raise CurateError(
                f"--map names {ours!r}, which is a class of {' and '.join(found)}. "
                f"Say whose it is, as in {min(found)}:{ours}."
            )
        for task_name, name in found.items() if len(found) == 1 else ():
            self._classes[task_name].setdefault(loose_key(theirs), []).append(name)
        return is_task or bool(found)

    def mapped_names(self, task: Task) -> list[str]:
        """The `loose_key` of each of the model's names that a pair gives a class of this task."""
        return list(self._classes[task.name])

    def translate(
        self, verdicts: Mapping[str, Verdicts], model: str
    ) -> tuple[dict[str, Integers], Probabilities]:
        """Class numbers and probabilities by the tasks of `data`, from `verdicts` by the model's own."""
        classes, probs = {}, {}
        for name, theirs in self.pair_tasks(verdicts, model).items():
            task, given = self.data.recipe.task(name), verdicts[theirs]
            places = {each: self._place(each, theirs, given, task) for each in given.names}
            unknown = [each for each, place in places.items() if place is None]
            if unknown and not given.multi_label:
                raise CurateError(
                    f"{model} answers {listed([repr(each) for each in unknown])} for {name}, whose classes "
                    f"are {', '.join(task.class_names)}. Mend that, or pair them with --map THEIRS=OURS."
                )
            classes[name] = np.asarray(NO_ANSWER)
            if given.scores is not None:
                columns = [places[each] for each in given.scores.columns]
                values = given.scores.to_numpy(float)
                probs[name], likeliest = _pooled(values, columns, task, given.multi_label, model)
                classes[name] = np.where(np.isnan(probs[name]).any(axis=1), NO_ANSWER, likeliest)
            if given.choices is not None:
                chosen = given.choices.map(places).astype(float)
                classes[name] = np.where(pd.isna(chosen), classes[name], chosen).astype(np.int64)
        return classes, probs

    def pair_tasks(self, verdicts: Mapping[str, Verdicts], model: str) -> dict[str, str]:
        """The model's task that answers each of the dataset's. Alike classes alone pair no named task."""
        tasks = self.data.recipe.tasks
        paired = {
            task.name: theirs
            for task in tasks
            for theirs in (task.name, self.task_names.get(task.name, task.name))
            if theirs in verdicts
        }
        unpaired = [task for task in tasks if task.name not in paired]
        for theirs in [name for name in verdicts if name not in paired.values()]:
            given = verdicts[theirs]
            fitting = [task.name for task in unpaired if self._fits(theirs, given, task)]
            if (len(fitting) > 1 and not given.multi_label) or paired.keys() & fitting:
                raise CurateError(
                    f"The tasks of {model} fit the dataset's in more than one way. "
                    f"Pair them by name, as in --map {theirs}={fitting[0]}."
                )
            paired |= dict.fromkeys(fitting, theirs)
        if not paired:
            wanted = " or ".join(f"{task.name} ({', '.join(task.class_names)})" for task in tasks)
            offered = " and ".join(f"{name} ({listed(each.names)})" for name, each in verdicts.items())
            raise CurateError(
                f"{model}: the model was not trained for {wanted}. It answers {offered}. "
                "Pair their classes with --map THEIRS=OURS."
            )
        return paired

    def _fits(self, theirs: str, given: Verdicts, task: Task) -> bool:
        placed = [self._place(name, theirs, given, task) is not None for name in given.names]
        is_mapped = any(self._mapped(name, theirs, task) for name in given.names)
        return (theirs == UNNAMED or is_mapped) and (any(placed) if given.multi_label else all(placed))

    def _mapped(self, name: str, theirs: str, task: Task) -> list[str]:
        meant = self._classes[task.name]
        return meant.get(loose_key(f"{theirs}:{name}")) or meant.get(loose_key(name), [])

    def _place(self, name: str, theirs: str, given: Verdicts, task: Task) -> int | None:
        """The number of the class that the model's `name` stands for."""
        found = look_up([*self._mapped(name, theirs, task), name][0], task.spellings())
        task_keys = {loose_key(task.name), loose_key(self.task_names.get(task.name, task.name))}
        if not found and given.multi_label and loose_key(name) in task_keys:
            found = positive_class(task)
        return task.class_names.index(found) if found else None


def check_used(maps: Sequence[ClassMap]) -> None:
    """Refuses a pair that means nothing to any of the datasets."""
    if unused := set.intersection(*(each.unused for each in maps)):
        tasks = {
            f"{task.name} ({', '.join(task.class_names)})" for each in maps for task in each.recipe.tasks
        }
        raise CurateError(
            f"--map {'='.join(min(unused))} names no task or class of the dataset, which has "
            f"{'; '.join(sorted(tasks))}. Check the spelling."
        )


def positive_class(task: Task) -> str | None:
    """The class that a lone probability is of: of two, the one of interest, the harmful one, or yes."""
    if len(task.classes) != 2:
        return None
    if len(task.of_interest) == 1:
        return task.of_interest[0]
    for name, other in (task.class_names, task.class_names[::-1]):
        if loose_key(other) in (f"{negation}{loose_key(name)}" for negation in ("non", "not")):
            return name
        if loose_key(other) in HARMLESS_WORDS and loose_key(name) not in HARMLESS_WORDS:
            return name
    return next(filter(None, map(task.spellings().get, ("yes", "true", "1"))), None)


def _pooled(
    scores: Floats, places: Sequence[int | None], task: Task, multi_label: bool, model: str
) -> tuple[Floats, Integers]:
    """Probabilities of the task's classes, and the likeliest, from a column of `scores` per place."""
    probs = np.zeros((len(scores), len(task.classes)))
    for place, column in zip(places, scores.T, strict=True):
        if place is not None:  # labels that can hold together overlap, so the likeliest stands for them
            probs[:, place] = np.maximum(probs[:, place], column) if multi_label else probs[:, place] + column
    likeliest, top = probs.argmax(axis=1), probs.max(axis=1)
    if not multi_label:
        return probs, likeliest
    probs /= probs.sum(axis=1, keepdims=True).clip(1e-300)
    if len(unscored := [number for number in range(len(task.classes)) if number not in places]) > 1:
        raise CurateError(
            f"{model} has no probability for {' or '.join(task.class_names[number] for number in unscored)} "
            f"of {task.name}, and only one class can go without. Name a column after each class, or pair "
            "them with --map THEIRS=OURS."
        )
    for none_of_them in unscored:
        probs *= top[:, None]
        probs[:, none_of_them] = 1 - top
        likeliest = np.where(top >= 0.5, likeliest, none_of_them)
    return probs, likeliest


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
