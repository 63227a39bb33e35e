"""Chance-corrected agreement, computed from counts.

Everything here takes `counts`, an items x classes array of how many annotators gave each class to
each item. Items with fewer than two ratings say nothing about agreement and are left out.

Fleiss (1971), "Measuring nominal scale agreement among many raters"; Cohen (1960), "A coefficient
of agreement for nominal scales"; Krippendorff (2011), "Computing Krippendorff's alpha-reliability".
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]
Level = Literal["nominal", "ordinal"]

RESAMPLES = 1000
_RESAMPLE_CELLS = 4_000_000  # weights drawn at once, which bounds the bootstrap's memory


def pairable(counts: Counts) -> Counts:
    """The items that at least two annotators rated."""
    kept: Counts = counts[counts.sum(axis=1) >= 2]
    return kept


def why_undefined(counts: Counts) -> str | None:
    """Why neither kappa nor alpha exists for these counts, or None when both do."""
    counts = pairable(counts)
    if len(counts) == 0:
        return "no item was rated by two or more annotators"
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return "every rating is the same class, so agreement by chance is already complete"
    return None


def item_agreement(counts: Counts) -> Floats:
    """For each item, the share of pairs of its annotators who agree. Items must be pairable."""
    raters = counts.sum(axis=1)
    shares: Floats = (counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))
    return shares


def fleiss_kappa(counts: Counts) -> float | None:
    """Fleiss' kappa. With unequal numbers of ratings every item still weighs the same."""
    if why_undefined(counts):
        return None
    counts = pairable(counts)
    return float(_weighted_kappas(counts, np.ones((1, len(counts))))[0])


def class_counts(counts: Counts, column: int) -> Counts:
    """Counts for one class against all the others, from which its own kappa follows."""
    return np.stack([counts[:, column], counts.sum(axis=1) - counts[:, column]], axis=1)


def kappa_interval(counts: Counts) -> tuple[float, float] | None:
    """A 95% percentile interval for Fleiss' kappa, from resampling items."""
    counts = pairable(counts)
    if len(counts) < 2 or why_undefined(counts):
        return None
    # Items with the same counts are interchangeable, and there are few kinds of them.
    ordered = counts[np.lexsort(counts.T[::-1])]  # many times quicker than `np.unique` on rows
    starts = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
    patterns, repeats = ordered[starts], np.diff(starts, append=len(counts))
    generator = np.random.default_rng(0)
    step = max(1, _RESAMPLE_CELLS // len(patterns))
    kappas = []
    for done in range(0, RESAMPLES, step):
        size = min(step, RESAMPLES - done)
        weights = generator.multinomial(len(counts), repeats / len(counts), size=size)
        kappas.append(_weighted_kappas(patterns, weights.astype(np.float64)))
    low, high = np.nanpercentile(np.concatenate(kappas), [2.5, 97.5])
    return float(low), float(high)


def _weighted_kappas(counts: Counts, weights: Floats) -> Floats:
    """One kappa per row of item weights; NaN where the weighted items hold a single class."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    observed = weights @ item_agreement(counts)
    chance = ((weights @ (counts / counts.sum(axis=1, keepdims=True))) ** 2).sum(axis=1)
    room = np.where(chance < 1 - 1e-12, 1 - chance, np.nan)
    kappas: Floats = (observed - chance) / room
    return kappas


def coincidences(counts: Counts) -> Floats:
    """Krippendorff's classes x classes matrix of pairs of ratings given to one item."""
    counts = pairable(counts)
    scaled = counts / (counts.sum(axis=1, keepdims=True) - 1)
    matrix: Floats = scaled.T @ counts - np.diag(scaled.sum(axis=0))
    return matrix


def krippendorff_alpha(counts: Counts, level: Level = "nominal") -> float | None:
    """Krippendorff's alpha. For the ordinal level the columns must be in the classes' order."""
    # The `krippendorff` package, which the tests compare with, needs items x classes^2 of memory.
    if why_undefined(counts):
        return None
    observed = coincidences(counts)
    totals = observed.sum(axis=0)
    if level == "ordinal":
        midranks = np.cumsum(totals) - totals / 2
        distances = np.subtract.outer(midranks, midranks) ** 2
    else:
        distances = 1 - np.eye(len(totals))
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (observed * distances).sum() / (expected * distances).sum())


def cohen_kappa(confusion: Counts) -> float | None:
    """Cohen's kappa from two annotators' confusion matrix; None if both used one same class."""
    total = int(confusion.sum())
    chance = int(confusion.sum(axis=0) @ confusion.sum(axis=1))
    if chance == total**2:
        return None
    return (total * int(np.trace(confusion)) - chance) / (total**2 - chance)
