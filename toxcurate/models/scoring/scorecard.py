"""Answers beside the labels: what every score, test and plot is computed from."""

from functools import cached_property
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from toxcurate.datasets.audit.links import LinkRules, Links
from toxcurate.errors import CurateError
from toxcurate.models.answers.base import Answers
from toxcurate.models.base import UNLABELLED, class_numbers, labelled_tasks, model_settings, texts_of
from toxcurate.models.runs import Run
from toxcurate.models.scoring import metrics
from toxcurate.models.scoring.decisions import decide
from toxcurate.models.scoring.metrics import Floats, Integers, Scores, confusion, overall
from toxcurate.models.settings import Settings
from toxcurate.models.training import train
from toxcurate.schemas.tasks import Task


class Scorecard:
    """A task is scored on the rows that have a label for it. `tasks` are those answered that have any."""

    def __init__(self, answers: Answers) -> None:
        self.answers, self.rows = answers, answers.rows
        answered = [task for task in answers.data.recipe.tasks if task.name in answers.classes]
        self.tasks = labelled_tasks(self.rows, answered)
        if not self.tasks:
            raise CurateError(
                f"No {answers.split} row has a label for {' or '.join(answers.classes)}. Choose another "
                "--split, or label some and export again."
            )
        self.labels = {task.name: class_numbers(self.rows, task) for task in self.tasks}

    def labelled(self, task: Task) -> NDArray[np.bool_]:
        return np.asarray(self.labels[task.name] != UNLABELLED)

    def table(self, task: Task, kept: NDArray[np.bool_] | None = None) -> Floats:
        """The confusion matrix of all rows, or of those that are `kept`."""
        return confusion(self.labels[task.name], self.answers.classes[task.name], len(task.classes), kept)

    def scores_of(self, task: Task, classes: Integers) -> Scores:
        """The scores of another model's answers to the same rows."""
        return overall(confusion(self.labels[task.name], classes, len(task.classes)))

    def resampled(self, task: Task) -> Floats | None:
        """Confusion matrices of bootstrap samples of whole groups.

        With a single group it gives None, since every sample would be the same and claim certainty.
        """
        known = self.labelled(task)
        if len(np.unique(groups := self._links[1][known])) < 2:
            return None
        labels, classes = self.labels[task.name][known], self.answers.classes[task.name][known]
        return metrics.resampled(labels, classes, len(task.classes), groups)

    @property
    def leaking(self) -> NDArray[np.bool_]:
        """The rows that match an earlier split, as `audit` counts them, or that the model has seen."""
        return self._links[0] | self.answers.seen

    @cached_property
    def _links(self) -> tuple[NDArray[np.bool_], Integers]:
        """Per row: whether it matches an earlier split, and the number of its recording or other group."""
        data, split = self.answers.data, self.answers.split
        everything = data.rows.reset_index(drop=True)
        earlier = {"train": [], "validation": ["train"]}.get(split, ["train", "validation"])
        own = (everything["split"] == split).to_numpy()
        links = Links(everything, LinkRules.of(data.recipe))
        ranks = np.select([own, everything["split"].isin(earlier)], [1, 0], -1)
        groups = links.groups.only(own[links.groups.rows]).components(len(own))
        return links.matches(ranks).leaking[own], groups[own]

    @cached_property
    def baselines(self) -> dict[str, dict[str, Scores]]:
        """By task, the scores of the majority class and of `ngram`, learnt from the whole training split."""
        rows = self.answers.data.split("train")
        tasks, found = (
            labelled_tasks(rows, self.tasks),
            {task.name: dict[str, Scores]() for task in self.tasks},
        )
        ngram = self._ngram_answers(tasks) if tasks and any(texts_of(rows)) else {}
        for task in tasks:
            labels = class_numbers(rows, task)
            commonest = np.bincount(labels[labels != UNLABELLED]).argmax()
            found[task.name]["majority"] = self.scores_of(task, np.full(len(self.rows), commonest))
            if ngram:
                found[task.name]["ngram"] = self.scores_of(task, ngram[task.name])
        return found

    def _ngram_answers(self, tasks: list[Task]) -> dict[str, Integers]:
        run, data = self.answers.run, self.answers.data.without_media()
        metric = run.settings.metric if run else Settings().metric
        if run and _is_plain_ngram(run) and list(run.tasks) == tasks and run.was_trained_on(data):
            return self.answers.classes
        with TemporaryDirectory() as scratch:
            ngram = train("ngram", data, scratch, {"metric": metric, "tasks": [task.name for task in tasks]})
            return decide(ngram.predict_proba(self.rows), ngram.tasks, data.recipe)


def _is_plain_ngram(run: Run) -> bool:
    """Whether it is the baseline itself, which then need not be trained again. `ngram` uses no seed."""
    if run.manifest.model != "ngram":
        return False
    own = model_settings("ngram", run.manifest.settings)
    return not own.model_dump(exclude_defaults=True, exclude={"metric", "tasks", "seed"})
