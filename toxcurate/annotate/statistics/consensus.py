"""Dawid and Skene's consensus, which weighs annotators by their mistakes. A tie gives no class."""

import numpy as np

from toxcurate.annotate.statistics.coefficients import Floats
from toxcurate.annotate.statistics.ratings import Indices, Ratings

_MAX_ITERATIONS = 200
_TOLERANCE = 1e-6  # the largest change in any item's class probability at which EM has converged
_PSEUDO_COUNT = 0.01  # keeps a mistake that someone has not made yet from being impossible
_TIE = 1e-6  # class probabilities closer than this are equal


def likeliest_classes(ratings: Ratings) -> dict[str, str | None]:
    """Dawid-Skene's class for each item. One that nobody rated has none."""
    probabilities = dawid_skene(ratings)
    leading = probabilities >= probabilities.max(axis=1, keepdims=True, initial=0) - _TIE
    leading &= ratings.counts().any(axis=1, keepdims=True)
    return {
        item: ratings.classes[leads.index(True)] if sum(leads) == 1 else None
        for item, leads in zip(ratings.items, leading.tolist(), strict=True)
    }


def dawid_skene(ratings: Ratings) -> Floats:
    """Items x classes probabilities, weighing each annotator by the mistakes they tend to make.

    Dawid and Skene (1979), "Maximum likelihood estimation of observer error-rates using the EM
    algorithm". It starts from the shares of the votes.
    """
    ratings.require_room(len(ratings.annotators), "Use --method majority.")
    counts = ratings.counts()
    probabilities = ratings.shares()
    if len(ratings.label) == 0:
        return probabilities
    rated = counts.any(axis=1)
    for _ in range(_MAX_ITERATIONS):
        priors = probabilities[rated].sum(axis=0) + _PSEUDO_COUNT
        updated = _posteriors(ratings, priors, _error_rates(ratings, probabilities))
        change = np.abs(updated - probabilities).max()
        probabilities = updated
        if change < _TOLERANCE:
            break
    return probabilities


def _error_rates(ratings: Ratings, probabilities: Floats) -> Floats:
    """Annotators x given class x true class: the probability of giving one when the other is true."""
    people, classes = len(ratings.annotators), len(ratings.classes)
    cells = ratings.annotator * classes + ratings.label
    counts = _sum_rows(probabilities[ratings.item], cells, people * classes)
    counts = counts.reshape(people, classes, classes) + _PSEUDO_COUNT
    rates: Floats = counts / counts.sum(axis=1, keepdims=True)
    return rates


def _posteriors(ratings: Ratings, priors: Floats, error_rates: Floats) -> Floats:
    evidence = np.log(error_rates)[ratings.annotator, ratings.label]
    scores = np.log(priors) + _sum_rows(evidence, ratings.item, len(ratings.items))
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    posteriors: Floats = weights / weights.sum(axis=1, keepdims=True)
    return posteriors


def _sum_rows(rows: Floats, groups: Indices, size: int) -> Floats:
    sums = [np.bincount(groups, weights=column, minlength=size) for column in rows.T]
    return np.stack(sums, axis=1).astype(np.float64)
