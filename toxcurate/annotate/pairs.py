"""Agreement between each two annotators."""

from collections import defaultdict
from dataclasses import dataclass
from math import comb

import numpy as np

from toxcurate.annotate.statistics.coefficients import Counts, cohen_kappa
from toxcurate.annotate.statistics.ratings import Ratings


@dataclass(frozen=True)
class PairAgreement:
    task: str
    first: str
    second: str
    items: int
    observed_agreement: float
    cohen_kappa: float | None  # None when both only ever gave one and the same class
    classes: list[str]
    confusion: list[list[int]]  # a row per class that `first` gave, a column per class of `second`


def pair_agreement(ratings: Ratings) -> list[PairAgreement]:
    """Cohen's kappa and the confusion matrix of every two annotators who share an item, sorted by name."""
    from scipy import sparse

    width = len(ratings.classes)
    people = sorted(ratings.annotators)
    meetings = sum(comb(raters, 2) for raters in np.bincount(ratings.item).tolist())
    ratings.require_room(min(meetings, comb(len(people), 2)), "Leave out --by pair.")
    places = {name: place for place, name in enumerate(people)}
    person = np.array([places[name] for name in ratings.annotators], dtype=np.int64)[ratings.annotator]
    given = sparse.csr_array(
        (np.ones_like(ratings.item), (ratings.item, person * width + ratings.label)),
        shape=(len(ratings.items), len(people) * width),
    )
    together = (given.T @ given).tocoo()
    confusions: dict[tuple[str, str], Counts] = defaultdict(lambda: np.zeros((width, width), np.int64))
    for row, column, count in np.column_stack([together.row, together.col, together.data]).tolist():
        if row // width < column // width:
            confusions[people[row // width], people[column // width]][row % width, column % width] = count
    pairs, classes = [], list(ratings.classes)
    for pair, matrix in sorted(confusions.items()):
        items = int(matrix.sum())
        observed, kappa = int(np.trace(matrix)) / items, cohen_kappa(matrix)
        pairs.append(PairAgreement(ratings.task, *pair, items, observed, kappa, classes, matrix.tolist()))
    return pairs
