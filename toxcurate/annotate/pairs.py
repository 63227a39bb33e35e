"""Agreement between each two annotators."""

from dataclasses import dataclass
from math import comb

import numpy as np

from toxcurate.annotate.statistics.coefficients import cohen_kappa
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
    confusions: dict[tuple[int, int], list[list[int]]] = {}
    for row, column, count in zip(
        together.row.tolist(), together.col.tolist(), together.data.tolist(), strict=True
    ):
        if (pair := (row // width, column // width))[0] < pair[1]:
            if pair not in confusions:
                confusions[pair] = [[0] * width for _ in range(width)]
            confusions[pair][row % width][column % width] = count
    pairs = []
    for (first, second), confusion in sorted(confusions.items()):
        matrix = np.array(confusion)
        items = int(matrix.sum())
        observed, kappa = int(np.trace(matrix)) / items, cohen_kappa(matrix)
        pairs.append(
            PairAgreement(
                ratings.task,
                people[first],
                people[second],
                items,
                observed,
                kappa,
                list(ratings.classes),
                confusion,
            )
        )
    return pairs
