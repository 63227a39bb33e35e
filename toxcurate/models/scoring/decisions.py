"""From probabilities to answers: class boundaries tuned on validation, and the recipe's constraints."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import softmax

from toxcurate.models.base import UNLABELLED, Probabilities
from toxcurate.models.scoring.metrics import Floats, Integers, confusion, score
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task

_SHIFTS = np.linspace(-3, 3, 61)  # in natural logarithms of odds
_SOFTNESS = 0.2  # rows this near a boundary count on both sides, so that no single row places it
_PULL = 0.05  # towards no shift, divided by the root of the number of rows
_FOLDS = 5
_FEWEST_ROWS = 50
_ROWS_PER_CHUNK = 1000


def shifted(probs: Floats, shifts: Sequence[float] | Floats) -> Floats:
    return np.asarray(softmax(np.log(probs.clip(1e-300)) + shifts, axis=1))


def tune_shifts(labels: Integers, probs: Floats, metric: str) -> list[float]:
    """What to add to each class's log-probability: zeros, unless held-out folds of these rows gain by it."""
    known = labels != UNLABELLED
    labels, logs, classes = labels[known], np.log(probs[known].clip(1e-12)), probs.shape[1]
    if len(labels) < _FEWEST_ROWS:
        return [0.0] * classes
    folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    found = np.array([_search(labels[folds != k], logs[folds != k], metric) for k in range(_FOLDS)])
    before, after = (confusion(labels, scores.argmax(1), classes) for scores in (logs, logs + found[folds]))
    gains = score(after, metric) > score(before, metric)
    return [round(float(shift), 4) if gains else 0.0 for shift in found.mean(axis=0)]


def _search(labels: Integers, logs: Floats, metric: str) -> Floats:
    """Coordinate ascent on a smoothed score. A class without a row here keeps its place."""
    truth, shifts = np.eye(logs.shape[1])[labels], np.zeros(logs.shape[1])
    present = truth.any(axis=0)
    for number in [*np.flatnonzero(present)] * 3:
        trials = np.tile(shifts, (len(_SHIFTS), 1))
        trials[:, number] = _SHIFTS
        tables = np.array([truth.T @ softmax((logs + trial) / _SOFTNESS, axis=1) for trial in trials])
        cost = _PULL / np.sqrt(len(labels)) * trials[:, present].var(axis=1) * present.sum()
        shifts = trials[(score(tables, metric) - cost).argmax()]
    return shifts


def decide(probs: Probabilities, tasks: Sequence[Task], recipe: Recipe) -> dict[str, Integers]:
    """Each task's class numbers: the likeliest combination that breaks none of the recipe's constraints."""
    answers = {task.name: probs[task.name].argmax(axis=1) for task in tasks}
    named = {name for rule in recipe.constraints for name in (*rule.when, *rule.then)}
    linked = [task for task in tasks if task.name in named]
    if len(linked) < 2:
        return answers
    allowed = np.array(
        [
            choice
            for choice in product(*(range(len(task.classes)) for task in linked))
            if not recipe.broken_constraint(
                {task.name: task.class_names[number] for task, number in zip(linked, choice, strict=True)}
            )
        ]
    )
    for start in range(0, len(answers[linked[0].name]), _ROWS_PER_CHUNK):
        rows = slice(start, start + _ROWS_PER_CHUNK)
        logs = [np.log(probs[t.name][rows].clip(1e-300))[:, allowed[:, k]] for k, t in enumerate(linked)]
        for task, numbers in zip(linked, allowed[np.sum(logs, axis=0).argmax(axis=1)].T, strict=True):
            answers[task.name][rows] = numbers
    return answers
