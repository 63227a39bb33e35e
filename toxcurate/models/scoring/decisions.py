"""From probabilities to answers: class boundaries tuned on validation, and the recipe's constraints."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from scipy.special import softmax

from toxcurate.models.base import UNLABELLED, Probabilities
from toxcurate.models.scoring.metrics import NO_ANSWER, Floats, Integers, confusion, score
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
    by_label = [logs[labels == number] for number in range(logs.shape[1])]
    present, shifts = np.array([len(rows) > 0 for rows in by_label]), np.zeros(logs.shape[1])
    for number in [*np.flatnonzero(present)] * 3:
        trials = np.tile(shifts, (len(_SHIFTS), 1))
        trials[:, number] = _SHIFTS
        tables = np.stack([_soft_answers(rows, trials) for rows in by_label], axis=1)
        cost = _PULL / np.sqrt(len(labels)) * trials[:, present].var(axis=1) * present.sum()
        shifts = trials[(score(tables, metric) - cost).argmax()]
    return shifts


def _soft_answers(logs: Floats, trials: Floats) -> Floats:
    """(trials, classes): the sum over the rows of softmax((logs + trial) / softness), as two products."""
    odds, factors = np.exp(logs / _SOFTNESS), np.exp(trials / _SOFTNESS)
    return np.asarray(np.reciprocal(factors @ odds.T) @ odds * factors)


def decide(probs: Probabilities, tasks: Sequence[Task], recipe: Recipe) -> dict[str, Integers]:
    """Each task's class numbers: the likeliest combination that breaks none of the recipe's constraints.

    A task with `only_if` gets the answer that it would have if it applied. See `where_applying`.
    """
    answers = {task.name: probs[task.name].argmax(axis=1) for task in tasks}
    named = {name for rule in recipe.constraints for name in (*rule.when, *rule.then)}
    for task in reversed(recipe.tasks):  # conditions name earlier tasks
        named.update(task.only_if if task.name in named else ())
    linked = [task for task in recipe.tasks if task.name in named and task.name in answers]
    if len(linked) < 2:
        return answers
    choices = np.array(list(product(*(range(len(task.classes)) for task in linked))))
    applying = where_applying({task.name: choices[:, k] for k, task in enumerate(linked)}, recipe)
    allowed = choices[
        [
            not recipe.broken_constraint(
                {t.name: t.class_names[n] for t, n in zip(linked, choice, strict=True) if n != NO_ANSWER}
            )
            for choice in zip(*applying.values(), strict=True)
        ]
    ]
    for start in range(0, len(answers[linked[0].name]), _ROWS_PER_CHUNK):
        rows = slice(start, start + _ROWS_PER_CHUNK)
        logs = [np.log(probs[t.name][rows].clip(1e-300))[:, allowed[:, k]] for k, t in enumerate(linked)]
        for task, numbers in zip(linked, allowed[np.sum(logs, axis=0).argmax(axis=1)].T, strict=True):
            answers[task.name][rows] = numbers
    return answers


def where_applying(answers: Mapping[str, Integers], recipe: Recipe) -> dict[str, Integers]:
    """Puts `NO_ANSWER` where the other answers fail a task's `only_if`. An absent task fails none."""
    kept = dict(answers)
    for task in recipe.tasks:
        for name, classes in task.only_if.items():
            if task.name in kept and name in kept:
                meeting = [recipe.task(name).class_names.index(each) for each in classes]
                kept[task.name] = np.where(np.isin(kept[name], meeting), kept[task.name], NO_ANSWER)
    return kept
