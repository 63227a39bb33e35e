"""Scores of one task over a whole split. They equal scikit-learn's with `zero_division=0`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toxcurate.models.base import UNLABELLED

Numbers = NDArray[np.int64]
Amounts = NDArray[np.float64]
HEADLINE = ("accuracy", "weighted_f1", "macro_f1")
RESAMPLES = 1000


def confusion(
    labels: Numbers, answers: Numbers, classes: int, weights: NDArray[Any] | None = None
) -> Amounts:
    """A row per true class and a column per answer. Unlabelled rows are not counted."""
    known = labels != UNLABELLED
    cells = labels[known] * classes + answers[known]
    counts = np.bincount(cells, None if weights is None else weights[known], classes**2)
    return counts.reshape(classes, classes).astype(float)


def _ratio(top: Any, bottom: Any) -> Amounts:
    return np.asarray(top / np.maximum(bottom, 1e-12))


def per_class(tables: Amounts) -> dict[str, Amounts]:
    """Of one confusion matrix, or of a stack of them."""
    right, support, answered = np.diagonal(tables, axis1=-2, axis2=-1), tables.sum(-1), tables.sum(-2)
    return {
        "precision": _ratio(right, answered),
        "recall": _ratio(right, support),
        "f1": _ratio(2 * right, support + answered),
        "support": support,
    }


def score(tables: Amounts, metric: str) -> Amounts:
    """Of one confusion matrix or a stack. Macro F1 leaves out a class that is neither true nor answered."""
    if metric == "mean_f1":
        return (score(tables, "macro_f1") + score(tables, "weighted_f1")) / 2
    figures = per_class(tables)
    values = figures["recall" if metric == "accuracy" else "f1"]
    weights = figures["support"] + tables.sum(-2) > 0 if metric == "macro_f1" else figures["support"]
    return _ratio((values * weights).sum(-1), weights.sum(-1))


def headline(table: Amounts) -> dict[str, float]:
    return {metric: float(score(table, metric)) for metric in HEADLINE}


def log_loss(labels: Numbers, chances: Amounts) -> float:
    known = np.flatnonzero(labels != UNLABELLED)
    return float(_ratio(-np.log(chances[known, labels[known]].clip(1e-12)).sum(), len(known)))


def class_auc(labels: Numbers, chances: Amounts) -> list[float | None]:
    """The area under each class's ROC curve against the rest, or None where one side has no row."""
    from sklearn.metrics import roc_auc_score

    sides = [labels == number for number in range(chances.shape[1])]
    return [
        float(roc_auc_score(is_class, column)) if 0 < is_class.sum() < len(labels) else None
        for is_class, column in zip(sides, chances.T, strict=True)
    ]


def resampled(labels: Numbers, answers: Numbers, classes: int, groups: Numbers) -> Amounts:
    """Confusion matrices of bootstrap samples of whole groups, since one video's rows are not independent.

    The same groups always give the same samples, so two models' results are paired.
    """
    return np.array([confusion(labels, answers, classes, weights) for weights in _row_weights(groups)])


def _row_weights(groups: Numbers) -> Iterator[Numbers]:
    distinct, places = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(random.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[places]
