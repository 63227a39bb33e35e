"""The models whose answers `stack` joins. Each is a few arrays, and they err differently."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize as unit_rows

from toxcurate.models.scoring.metrics import Floats
from toxcurate.models.text.language_rule import LanguageRule
from toxcurate.text.ngram import count_ngrams
from toxcurate.text.normalize import normalize
from toxcurate.text.sounds_alike import rough_spelling

Arrays = dict[str, NDArray[Any]]
Vectors = NDArray[np.float32]
_ABSENT_SCORE = -8.0  # the log-odds of a class that has no training row
_WORDS = HashingVectorizer(
    preprocessor=normalize, token_pattern=r"\S+", ngram_range=(1, 2), alternate_sign=False, norm=None
)
_SCALES = {"character": "scales", "sound": "sound_scales"}  # the arrays' names, by view
_SHARPNESS, _RIDGE = 2.0, 0.7  # of the kernel
_MOST_KERNEL_TEXTS = 8000  # its memory grows as their square
_ROWS_PER_CHUNK = 1000


@dataclass(frozen=True)
class Views:
    """Texts as each expert reads them, a row a text."""

    texts: list[str]
    matrices: dict[str, Any]

    @classmethod
    def of(cls, texts: list[str], vectors: Vectors | None) -> Self:
        matrices = {
            "character": count_ngrams(texts),
            "sound": count_ngrams(map(rough_spelling, texts)),
            "word": _WORDS.transform([*texts, ""])[:-1],  # it refuses an empty list
        }
        return cls(texts, matrices if vectors is None else matrices | {"meaning": vectors})

    def __getitem__(self, kept: NDArray[np.bool_]) -> Self:
        texts = [self.texts[row] for row in np.flatnonzero(kept).tolist()]
        return type(self)(texts, {view: matrix[kept] for view, matrix in self.matrices.items()})


@dataclass(frozen=True)
class Experts:
    arrays: Arrays
    tagger: LanguageRule | None

    @classmethod
    def learn(cls, views: Views, truth: Floats, strength: float, foreign: int | None) -> Self:
        """`truth` is (rows, classes), and `foreign` the class of texts in another language."""
        arrays: Arrays = {}
        for view, fewest in (("character", 2), ("sound", 2), ("word", 1)):
            arrays[f"{view}_ids"], arrays[f"{view}_idf"] = _vocabulary(views.matrices[view], fewest)
            features = _tf_idf(views, view, arrays)
            by_class = (features for _ in truth.T)
            if view in _SCALES:
                arrays[_SCALES[view]] = scales = _bayes_scales(features, truth)
                by_class = (_unit(features @ sparse.diags(column)) for column in scales.T)
            arrays[f"{view}_weights"] = _one_against_rest(by_class, truth, strength)
            if view == "character":
                elsewhere = features.T @ (1 - truth) + 0.3
                logs = -np.log(elsewhere / elsewhere.sum(axis=0))
                arrays["bayes_weights"] = (logs - logs.mean(axis=1, keepdims=True)).astype(np.float32)
        if "meaning" in views.matrices:
            arrays |= _fit_kernel(views, truth)
        return cls(
            arrays, None if foreign is None else LanguageRule.learn(views.texts, truth[:, foreign] > 0)
        )

    def evidence(self, views: Views) -> Floats:
        """A row a text: each expert's score of each class, and the tagger's figures."""
        arrays, by_word = self.arrays, self.arrays["word_weights"]
        characters = _tf_idf(views, "character", arrays)
        words = self.tagger.word_probs(views.texts) if self.tagger else [np.zeros(0)] * len(views.texts)
        parts = [
            self._scaled_scores(characters, "character"),
            characters @ arrays["bayes_weights"],
            _tf_idf(views, "word", arrays) @ by_word[:-1] + by_word[-1],
            np.reshape([_language_figures(probs) for probs in words], (-1, 6)),
            self._scaled_scores(_tf_idf(views, "sound", arrays), "sound"),
        ]
        if "meaning" in views.matrices:
            points, known = _points(views.matrices["meaning"], arrays), arrays["points"].astype(np.float32)
            chunks = np.array_split(points, len(points) // _ROWS_PER_CHUNK + 1)
            parts.append(np.vstack([_kernel(chunk, known) @ arrays["point_weights"] for chunk in chunks]))
        return np.hstack(parts)

    def _scaled_scores(self, features: Any, view: str) -> Floats:
        scales, weights = self.arrays[_SCALES[view]], self.arrays[f"{view}_weights"]
        lengths = np.sqrt(features.power(2) @ scales**2).clip(1e-12)
        return np.asarray(features @ (scales * weights[:-1]) / lengths + weights[-1])


def _vocabulary(counts: Any, fewest: int) -> tuple[NDArray[np.int64], Floats]:
    """The columns that at least `fewest` rows use, and their inverse document frequencies."""
    rows_with = np.bincount(counts.indices, minlength=counts.shape[1])
    used = rows_with >= fewest
    used[0] = True  # the solver needs a column, whatever the texts
    return np.flatnonzero(used), np.log((1 + counts.shape[0]) / (1 + rows_with[used])) + 1


def _tf_idf(views: Views, view: str, arrays: Arrays) -> Any:
    kept = views.matrices[view][:, arrays[f"{view}_ids"]].astype(np.float64)
    kept.data = (1 + np.log(kept.data)) * arrays[f"{view}_idf"][kept.indices]
    return _unit(kept)


def _unit(matrix: Any) -> Any:
    return unit_rows(matrix, copy=False) if matrix.shape[0] else matrix


def _bayes_scales(features: Any, truth: Floats) -> Vectors:
    """(n-grams, classes): the root of naive Bayes' log-count ratio."""
    holding = (features > 0).T @ truth  # how many rows of the class have the n-gram
    inside, outside = holding + 0.5, holding.sum(axis=1, keepdims=True) - holding + 0.5
    ratios = np.log(inside / inside.sum(axis=0)) - np.log(outside / outside.sum(axis=0))
    return np.asarray(np.sqrt(np.abs(ratios)), np.float32)


def _one_against_rest(features: Iterable[Any], truth: Floats, strength: float) -> Vectors:
    """(features + 1, classes), the biases last. Rare classes weigh more, by the root of their rarity."""
    weights, columns = truth @ truth.sum(axis=0).clip(1) ** -0.5, []
    solver = LogisticRegression(
        C=strength, solver="liblinear", dual=True, tol=0.03, max_iter=1000, random_state=0
    )
    for matrix, is_class in zip(features, truth.T, strict=True):
        if is_class.any() and not is_class.all():
            solver.fit(matrix, is_class, sample_weight=weights / weights.mean())
            columns.append(np.append(solver.coef_[0], solver.intercept_))
        else:
            columns.append(np.append(np.zeros(matrix.shape[1]), _ABSENT_SCORE * (1 - 2 * is_class[0])))
    return np.array(columns, dtype=np.float32).T


def _fit_kernel(views: Views, truth: Floats) -> Arrays:
    """Kernel ridge regression. A text that is repeated counts once, with the mean of its labels."""
    by_text = pd.DataFrame(truth).assign(row=np.arange(len(truth))).groupby(np.array(views.texts, object))
    chosen = np.random.default_rng(0).permutation(by_text.ngroups)[:_MOST_KERNEL_TEXTS]
    vectors = views.matrices["meaning"][by_text["row"].first().to_numpy()[chosen]]
    targets = by_text.mean().drop(columns="row").to_numpy(np.float32)[chosen]
    arrays = {"centre": vectors.mean(axis=0), "spread": vectors.std(axis=0).clip(1e-3)}
    arrays["points"] = _points(vectors, arrays).astype(np.float16)
    points = arrays["points"].astype(np.float32)
    kernel = _kernel(points, points)
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    factor = linalg.cho_factor(kernel, overwrite_a=True)
    return arrays | {"point_weights": linalg.cho_solve(factor, targets - targets.mean(axis=0))}


def _points(vectors: Vectors, arrays: Arrays) -> Vectors:
    return np.asarray(_unit((vectors - arrays["centre"]) / arrays["spread"]))


def _kernel(points: Vectors, known: Vectors) -> Vectors:
    return np.asarray(np.exp(_SHARPNESS * (points @ known.T - 1)))


def _language_figures(probs: Floats) -> list[float]:
    """From each word's probability of being foreign: four quantiles, and counts of all and native words."""
    ranked = sorted(probs.tolist()) or [0.5]
    quantiles = [ranked[(len(ranked) - 1) * quarter // 4] for quarter in (0, 1, 2, 4)]
    return [*quantiles, math.log1p(len(probs)), math.log1p(sum(prob < 0.3 for prob in ranked))]
