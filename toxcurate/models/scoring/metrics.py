"""Scores of one task over a whole split. They equal scikit-learn's with `zero_division=0`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toxcurate.models.base import UNLABELLED

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Scores = dict[str, float]
HEADLINE = ("accuracy", "weighted_f1", "macro_f1")
# Weighted accuracy is the mean recall of the classes that have rows, also called balanced accuracy.
OVERALL = (*HEADLINE, "weighted_accuracy", "macro_precision", "macro_recall")
NO_ANSWER = -1
RESAMPLES = 1000


def confusion(
    labels: Integers, answers: Integers, classes: int, weights: NDArray[Any] | None = None
) -> Floats:
    """A row per true class, a column per answer, and a last for `NO_ANSWER`. Unlabelled rows do not count."""
    known = labels != UNLABELLED
    cells = labels[known] * (classes + 1) + np.where(answers == NO_ANSWER, classes, answers)[known]
    counts = np.bincount(cells, None if weights is None else weights[known], classes * (classes + 1))
    return counts.reshape(classes, classes + 1).astype(float)


def _ratio(top: Any, bottom: Any) -> Floats:
    return np.asarray(top / np.maximum(bottom, 1e-12))


def per_class(tables: Floats) -> dict[str, Floats]:
    """Each class's precision, recall, F1 and support, from one confusion matrix or a stack of them."""
    right, support = np.diagonal(tables, axis1=-2, axis2=-1), tables.sum(-1)
    answered = tables.sum(-2)[..., : tables.shape[-2]]
    return {
        "precision": _ratio(right, answered),
        "recall": _ratio(right, support),
        "f1": _ratio(2 * right, support + answered),
        "support": support,
    }


def score(tables: Floats, metric: str) -> Floats:
    """The metric of each confusion matrix. A macro mean leaves out a class that is never true or answered."""
    if metric == "mean_f1":
        return (score(tables, "macro_f1") + score(tables, "weighted_f1")) / 2
    figures = per_class(tables)
    support = figures["support"]
    met = support + tables.sum(-2)[..., : tables.shape[-2]] > 0
    figure, weights = {
        "accuracy": ("recall", support),
        "weighted_accuracy": ("recall", support > 0),
        "weighted_f1": ("f1", support),
        "macro_f1": ("f1", met),
        "macro_precision": ("precision", met),
        "macro_recall": ("recall", met),
    }[metric]
    return _ratio((figures[figure] * weights).sum(-1), weights.sum(-1))


def headline(table: Floats) -> Scores:
    return {metric: float(score(table, metric)) for metric in HEADLINE}


def overall(table: Floats) -> Scores:
    return {metric: float(score(table, metric)) for metric in OVERALL}


def intervals(samples: Floats) -> dict[str, list[float]]:
    """95% intervals, from the confusion matrices that `resampled` gives."""
    return {metric: np.quantile(score(samples, metric), [0.025, 0.975]).tolist() for metric in OVERALL}


def deviations(runs: Sequence[Mapping[str, Any]]) -> Scores | None:
    """The standard deviation of each overall score, if there are several runs."""
    if len(runs) < 2:
        return None
    return {metric: float(np.std([each[metric] for each in runs], ddof=1)) for metric in OVERALL}


def log_loss(labels: Integers, probs: Floats) -> float:
    known = np.flatnonzero(labels != UNLABELLED)
    return float(_ratio(-np.log(probs[known, labels[known]].clip(1e-12)).sum(), len(known)))


def class_auc(labels: Integers, probs: Floats) -> list[float | None]:
    """The area under each class's ROC curve against the rest, or None where one side has no row."""
    areas: list[float | None] = []
    for number, column in enumerate(probs.T):
        inside, outside = column[labels == number], np.sort(column[labels != number])
        # The share of pairs that are in the right order, a tie counting as half.
        below = sum(np.searchsorted(outside, inside, side).sum() for side in ("left", "right")) / 2
        areas.append(float(below / pairs) if (pairs := len(inside) * len(outside)) else None)
    return areas


def resampled(labels: Integers, answers: Integers, classes: int, groups: Integers) -> Floats:
    """Confusion matrices of bootstrap samples of whole groups, since one video's rows are not independent.

    The same groups always give the same samples, so two models' results are paired.
    """
    distinct, places = np.unique(groups, return_inverse=True)
    random, count = np.random.default_rng(0), len(distinct)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    return np.array([confusion(labels, answers, classes, times_drawn[places]) for times_drawn in draws])
