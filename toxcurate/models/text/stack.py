"""`stack`: quick text models and a word-level language tagger, joined by logistic regression.

The experts, each a few arrays, are chosen to err differently. They are:
- logistic regression over character n-grams that are scaled by naive Bayes' log-count ratios,
- the same over a spelling by sound, so that what is learnt in one script holds in another,
- complement naive Bayes over character n-grams,
- logistic regression over words and pairs of words,
- with an `encoder`, kernel ridge regression over its vectors. Only this one needs PyTorch.

The joining layer and the class boundaries learn from their answers on rows that they have not seen, in
five folds.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize as unit_rows

from toxcurate.datasets.audit.links import Grouping, LinkRules, Links, column_keys
from toxcurate.devices import NEEDS_NO_GPU, Device, find_device
from toxcurate.errors import CurateError
from toxcurate.extras import require_train
from toxcurate.models.base import (
    UNLABELLED,
    History,
    Model,
    Probabilities,
    changed_weights,
    class_numbers,
    held_out_numbers,
    texts_of,
)
from toxcurate.models.run_formats import upgraded_stack
from toxcurate.models.scoring.decisions import tune_shifts
from toxcurate.models.scoring.metrics import Floats, Integers
from toxcurate.models.settings import Pretrained, Settings
from toxcurate.models.text.language_rule import LanguageRule
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.text.ngram import count_ngrams
from toxcurate.text.normalize import normalize
from toxcurate.text.sounds_alike import rough_spelling

NamedArrays = dict[str, NDArray[Any]]
Vectors = NDArray[np.float32]
_ABSENT_SCORE = -8.0  # the log-odds of a class that has no training row
_WORDS = HashingVectorizer(
    preprocessor=normalize, token_pattern=r"\S+", ngram_range=(1, 2), alternate_sign=False, norm=None
)
_SCALES = {"character": "scales", "sound": "sound_scales"}  # the arrays' names, by view
_SHARPNESS, _RIDGE = 2.0, 0.7  # of the kernel
_MOST_KERNEL_TEXTS = 8000  # its memory grows as their square
_ROWS_PER_CHUNK = 1000
_FOLDS = 5
_FEWEST_ROWS = 50
_PROBE = "The same encoder gives this sentence the same vector."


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
    arrays: NamedArrays
    tagger: LanguageRule | None

    @classmethod
    def learn(cls, views: Views, truth: Floats, strength: float, foreign: int | None) -> Self:
        """`truth` is (rows, classes), and `foreign` the class of texts in another language."""
        arrays: NamedArrays = {}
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


def _tf_idf(views: Views, view: str, arrays: NamedArrays) -> Any:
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


def _fit_kernel(views: Views, truth: Floats) -> NamedArrays:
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


def _points(vectors: Vectors, arrays: NamedArrays) -> Vectors:
    return np.asarray(_unit((vectors - arrays["centre"]) / arrays["spread"]))


def _kernel(points: Vectors, known: Vectors) -> Vectors:
    return np.asarray(np.exp(_SHARPNESS * (points @ known.T - 1)))


def _language_figures(probs: Floats) -> list[float]:
    """From each word's probability of being foreign: four quantiles, and counts of all and native words."""
    ranked = sorted(probs.tolist()) or [0.5]
    quantiles = [ranked[(len(ranked) - 1) * quarter // 4] for quarter in (0, 1, 2, 4)]
    return [*quantiles, math.log1p(len(probs)), math.log1p(sum(prob < 0.3 for prob in ranked))]


class StackSettings(Settings):
    strength: float = Field(default=6, gt=0)  # the inverse of the L2 penalty
    encoder: Pretrained | None = None  # it stays frozen
    keep_accents: bool = True  # and so vowel signs, even if the encoder's tokenizer would drop them
    tune: bool = False  # the boundaries are already tuned, on the far more numerous training rows
    refit: bool = True  # once every choice is made, it learns from the validation rows too

    @model_validator(mode="after")
    def _check_installed(self) -> Self:
        if self.encoder:
            require_train("stack with an encoder")
        return self


class Stack(Model):
    settings_class = StackSettings
    inputs = ("text",)

    def __init__(self, settings: StackSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.experts: dict[str, Experts] = {}  # by task, as are the next two
        self.joins: dict[str, NamedArrays] = {}
        self._unseen: dict[str, list[tuple[Floats, Integers]]] = {}  # evidence on held-out rows, and labels
        self._vectors: dict[str, Vectors] = {}  # by text, from `fit` until `save`

    @property
    def runs_on(self) -> Device:
        return find_device() if self.settings.encoder else NEEDS_NO_GPU

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        for task in self.tasks:
            labels = class_numbers(train, task)
            if (labels != UNLABELLED).sum() < _FEWEST_ROWS or len(set(labels) - {UNLABELLED}) < 2:
                raise CurateError(
                    f"stack needs {_FEWEST_ROWS} training rows of at least two classes of {task.name}. "
                    "Label more, leave the task out with tasks=, or train ngram."
                )
        if self.settings.encoder:
            texts = texts_of(train) + texts_of(validation)
            self._vectors = dict(zip(texts, self._encoder(texts, "auto"), strict=True))
        views, held_out = self._views(train), self._views(validation)
        groupings = _groupings(train, self.recipe)
        for task in self.tasks:
            labels, unseen = class_numbers(train, task), []
            folds = _folds(groupings, labels, self.settings.seed)
            for fold in np.unique(folds[labels != UNLABELLED]):
                experts = self._learn(task, views, np.where(folds == fold, UNLABELLED, labels))
                unseen.append((experts.evidence(views[folds == fold]), labels[folds == fold]))
            self.joins[task.name] = self._fit_join(task, unseen)
            self.experts[task.name] = experts = self._learn(task, views, labels)
            unseen.append((experts.evidence(held_out), held_out_numbers(validation, task)))
            self._unseen[task.name] = unseen
        return []

    def refit(self, rows: pd.DataFrame) -> bool:
        if self.settings.refit:
            views = self._views(rows)
            for task in self.tasks:
                self.joins[task.name] = self._fit_join(task, self._unseen[task.name])
                self.experts[task.name] = self._learn(task, views, class_numbers(rows, task))
        return bool(self.settings.refit)

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        views = self._views(rows)
        return {
            name: softmax(
                self.experts[name].evidence(views) @ join["join_weights"] + join["join_biases"], axis=1
            )
            for name, join in self.joins.items()
        }

    @cached_property
    def _encoder(self) -> Callable[..., Vectors]:
        from toxcurate.models.text.encoding import SentenceVectors

        return SentenceVectors(self.settings.encoder, self.settings.keep_accents)

    def _views(self, rows: pd.DataFrame) -> Views:
        texts, vectors = texts_of(rows), None
        if self.settings.encoder:
            known = texts and all(text in self._vectors for text in texts)
            vectors = np.array([self._vectors[text] for text in texts]) if known else self._encoder(texts)
        return Views.of(texts, vectors)

    def _learn(self, task: Task, views: Views, labels: Integers) -> Experts:
        known, names, foreign = labels != UNLABELLED, task.class_names, self.settings.foreign_class
        truth = np.eye(len(names))[labels[known]]
        return Experts.learn(
            views[known], truth, self.settings.strength, names.index(foreign) if foreign in names else None
        )

    def _fit_join(self, task: Task, unseen: list[tuple[Floats, Integers]]) -> NamedArrays:
        evidence, labels = (np.concatenate(parts) for parts in zip(*unseen, strict=True))
        known, classes = labels != UNLABELLED, len(task.classes)
        evidence, labels = evidence[known], labels[known]
        centre, spread = evidence.mean(axis=0), evidence.std(axis=0)
        spread[spread < 1e-6] = np.inf  # what never varied in training must not count later
        solver = LogisticRegression(C=0.05, max_iter=1000).fit((evidence - centre) / spread, labels)
        weights, biases = np.zeros((evidence.shape[1], classes)), np.full(classes, -100.0)
        biases[solver.classes_] = 0
        fitted = solver.classes_[-len(solver.coef_) :]  # of two classes, only the second has weights
        weights[:, fitted] = (solver.coef_ / spread).T
        biases[fitted] = solver.intercept_ - centre @ weights[:, fitted]
        biases += tune_shifts(labels, softmax(evidence @ weights + biases, axis=1), self.settings.metric)
        return {"join_weights": weights, "join_biases": biases}

    def save(self, folder: Path) -> None:
        self._vectors = {}
        probe = {"probe": self._encoder([_PROBE])} if self.settings.encoder else {}
        for name, experts in self.experts.items():
            arrays = experts.arrays | self.joins[name] | probe
            np.savez(folder / f"stack-{name}.npz", allow_pickle=False, tagged=bool(experts.tagger), **arrays)
            if experts.tagger:
                experts.tagger.save(folder / f"tagger-{name}.npz")

    def restore(self, folder: Path) -> None:
        for name in (task.name for task in self.tasks):
            with np.load(folder / f"stack-{name}.npz") as stored:
                arrays = upgraded_stack(dict(stored))
            self.joins[name] = {key: arrays.pop(key) for key in ("join_weights", "join_biases")}
            tagger = LanguageRule.load(folder / f"tagger-{name}.npz") if arrays.pop("tagged") else None
            self.experts[name] = Experts(arrays, tagger)
        if self.settings.encoder:
            now, then = self._encoder([_PROBE]), arrays["probe"]
            if now.shape != then.shape or np.linalg.norm(now - then) > 0.01 * np.linalg.norm(then):
                raise changed_weights(folder)


def _groupings(rows: pd.DataFrame, recipe: Recipe) -> list[Integers]:
    """The groups of rows to keep in one fold: by recording and copied text, then by copied text alone.

    Were a text's copy in another fold, the join would learn to trust the expert that memorises best.
    """
    copies = Links(rows, LinkRules.of(recipe)).text_clusters()
    both = Grouping.join([copies, Grouping.of(column_keys(rows, "recording"))])
    return [both.components(len(rows)), copies.components(len(rows))]


def _folds(groupings: list[Integers], labels: Integers, seed: int) -> Integers:
    """Each row's fold, by the first grouping that gives no fold half of the labels, or else row by row."""
    random, known = np.random.default_rng(seed), labels != UNLABELLED
    for grouping in groupings:
        groups = np.unique(grouping, return_inverse=True)[1]
        folds = random.permutation(groups.max() + 1)[groups] % _FOLDS
        if np.bincount(folds[known]).max() < known.sum() / 2:
            return np.asarray(folds)
    return np.asarray(np.argsort(np.argsort(labels, kind="stable")) % _FOLDS)
