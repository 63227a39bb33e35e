"""`stack`: three linear text models and a word-level language tagger, joined by logistic regression.

It is the strongest model here that trains in seconds and needs no PyTorch. The three err differently:
- logistic regression over character n-grams that are scaled by naive Bayes' log-count ratios,
- complement naive Bayes over the same n-grams,
- logistic regression over words and pairs of words.

The joining layer and the class boundaries learn from their answers on training rows that they have not
seen, in four folds.
"""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize as unit_rows

from toxcurate.datasets.duplicates import column_keys
from toxcurate.errors import CurateError
from toxcurate.models.base import UNLABELLED, Chances, History, Model, class_numbers, texts_of
from toxcurate.models.decisions import tune_shifts
from toxcurate.models.language_rule import LanguageRule
from toxcurate.models.metrics import Amounts, Numbers
from toxcurate.models.settings import Settings
from toxcurate.schemas.tasks import Task
from toxcurate.text.ngram import count_ngrams
from toxcurate.text.normalize import normalize

Arrays = dict[str, NDArray[Any]]
_FOLDS = 4
_FEWEST_ROWS = 50
_ABSENT_SCORE = -8.0  # the log-odds of a class that has no training row
_WORDS = HashingVectorizer(
    preprocessor=normalize, token_pattern=r"\S+", ngram_range=(1, 2), alternate_sign=False, norm=None
)


class StackSettings(Settings):
    strength: float = Field(default=6, gt=0)  # the inverse of the L2 penalty
    tune: bool = False  # the boundaries are already tuned, on the far more numerous training rows
    refit: bool = True  # once every choice is made, the three learn from the validation rows too


class Counts:
    def __init__(self, texts: Sequence[str], characters: Any, words: Any) -> None:
        self.texts, self.characters, self.words = texts, characters, words

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        texts = texts_of(rows)
        return cls(
            texts, count_ngrams(texts), _WORDS.transform([*texts, ""])[:-1]
        )  # it refuses an empty list

    def __getitem__(self, kept: NDArray[np.bool_]) -> Self:
        texts = [self.texts[row] for row in np.flatnonzero(kept).tolist()]
        return type(self)(texts, self.characters[kept], self.words[kept])


class Stack(Model):
    settings_class = StackSettings
    arrays: dict[str, Arrays]  # by task
    taggers: dict[str, LanguageRule | None]

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("text",)

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        self.arrays, self.taggers = {task.name: {} for task in self.tasks}, {}
        counts, folds = Counts.of(train), _folds(train, self.settings.seed)
        for task in self.tasks:
            labels = class_numbers(train, task)
            known = labels != UNLABELLED
            if known.sum() < _FEWEST_ROWS or len(set(labels[known])) < 2:
                raise CurateError(
                    f"stack needs {_FEWEST_ROWS} training rows of at least two classes of {task.name}. "
                    "Label more, or train ngram."
                )
            evidence, answers = [], []
            for fold in np.unique(folds[known]):
                held_out = known & (folds == fold)
                self._fit_experts(task, counts[known & ~held_out], labels[known & ~held_out])
                evidence.append(self._evidence(task, counts[held_out]))
                answers.append(labels[held_out])
            self.arrays[task.name] |= self._fit_join(task, np.vstack(evidence), np.concatenate(answers))
            self._fit_experts(task, counts[known], labels[known])
        return []

    def refit(self, rows: pd.DataFrame) -> bool:
        if self.settings.refit:
            counts = Counts.of(rows)
            for task in self.tasks:
                labels = class_numbers(rows, task)
                self._fit_experts(task, counts[labels != UNLABELLED], labels[labels != UNLABELLED])
        return bool(self.settings.refit)

    def predict_proba(self, rows: pd.DataFrame) -> Chances:
        counts, chances = Counts.of(rows), {}
        for task in self.tasks:
            arrays = self.arrays[task.name]
            scores = self._evidence(task, counts) @ arrays["join_weights"] + arrays["join_biases"]
            chances[task.name] = softmax(scores, axis=1)
        return chances

    def _fit_experts(self, task: Task, counts: Counts, labels: Numbers) -> None:
        arrays, truth = self.arrays[task.name], np.eye(len(task.classes))[labels]  # (rows, classes)
        arrays["character_ids"], arrays["character_idf"] = _vocabulary(counts.characters, fewest=2)
        arrays["word_ids"], arrays["word_idf"] = _vocabulary(counts.words, fewest=1)
        characters, words = _tf_idf(counts, arrays)

        holding = (characters > 0).T @ truth  # (n-grams, classes): how many rows of the class have it
        inside, outside = holding + 0.5, holding.sum(axis=1, keepdims=True) - holding + 0.5
        ratios = np.log(inside / inside.sum(axis=0)) - np.log(outside / outside.sum(axis=0))
        arrays["scales"] = np.sqrt(np.abs(ratios)).astype(np.float32)
        scaled = (_unit(characters @ sparse.diags(scales)) for scales in arrays["scales"].T)
        arrays["character_weights"] = self._one_against_rest(scaled, truth)
        arrays["word_weights"] = self._one_against_rest((words for _ in truth.T), truth)

        elsewhere = characters.T @ (1 - truth) + 0.3
        logs = -np.log(elsewhere / elsewhere.sum(axis=0))
        arrays["bayes_weights"] = (logs - logs.mean(axis=1, keepdims=True)).astype(np.float32)

        self.taggers[task.name] = None
        if self.settings.foreign_class in task.class_names:
            is_foreign = labels == task.class_names.index(self.settings.foreign_class)
            self.taggers[task.name] = LanguageRule.learn(counts.texts, is_foreign)

    def _fit_join(self, task: Task, evidence: Amounts, labels: Numbers) -> Arrays:
        classes = len(task.classes)
        centre, spread = evidence.mean(axis=0), evidence.std(axis=0)
        spread[spread < 1e-6] = np.inf  # what never varied in training must not count later
        solver = LogisticRegression(C=0.3, max_iter=1000).fit((evidence - centre) / spread, labels)
        weights, biases = np.zeros((evidence.shape[1], classes)), np.full(classes, -100.0)
        biases[solver.classes_] = 0
        fitted = solver.classes_[-len(solver.coef_) :]  # of two classes, only the second has weights
        weights[:, fitted] = (solver.coef_ / spread).T
        biases[fitted] = solver.intercept_ - centre @ weights[:, fitted]
        biases += tune_shifts(labels, softmax(evidence @ weights + biases, axis=1), self.settings.metric)
        return {"join_weights": weights, "join_biases": biases}

    def _one_against_rest(self, features: Iterable[Any], truth: Amounts) -> NDArray[np.float32]:
        """(features + 1, classes), the biases last. Rare classes weigh more, by the root of their rarity."""
        weights, columns = truth @ truth.sum(axis=0).clip(1) ** -0.5, []
        solver = LogisticRegression(
            C=self.settings.strength, solver="liblinear", dual=True, tol=0.03, max_iter=1000, random_state=0
        )
        for matrix, is_class in zip(features, truth.T, strict=True):
            if is_class.any() and not is_class.all():
                solver.fit(matrix, is_class, sample_weight=weights / weights.mean())
                columns.append(np.append(solver.coef_[0], solver.intercept_))
            else:
                columns.append(np.append(np.zeros(matrix.shape[1]), _ABSENT_SCORE * (1 - 2 * is_class[0])))
        return np.array(columns, dtype=np.float32).T

    def _evidence(self, task: Task, counts: Counts) -> Amounts:
        """(rows, 3 x classes + the tagger's figures)."""
        arrays, tagger = self.arrays[task.name], self.taggers[task.name]
        characters, words = _tf_idf(counts, arrays)
        scales, by_character, by_word = arrays["scales"], arrays["character_weights"], arrays["word_weights"]
        lengths = np.sqrt(characters.power(2) @ scales**2).clip(1e-12)
        word_chances = tagger.foreign_chances(counts.texts) if tagger else [np.zeros(0)] * len(counts.texts)
        return np.hstack(
            [
                characters @ (scales * by_character[:-1]) / lengths + by_character[-1],
                characters @ arrays["bayes_weights"],
                words @ by_word[:-1] + by_word[-1],
                np.reshape([_language_figures(chances) for chances in word_chances], (-1, 6)),
            ]
        )

    def save(self, folder: Path) -> None:
        for name, arrays in self.arrays.items():
            np.savez(
                folder / f"stack-{name}.npz", allow_pickle=False, tagged=bool(self.taggers[name]), **arrays
            )
            if tagger := self.taggers[name]:
                tagger.save(folder / f"tagger-{name}.npz")

    def restore(self, folder: Path) -> None:
        self.arrays, self.taggers = {}, {}
        for name in (task.name for task in self.tasks):
            with np.load(folder / f"stack-{name}.npz") as stored:
                self.arrays[name] = dict(stored)
            tagged = self.arrays[name].pop("tagged")
            self.taggers[name] = LanguageRule.load(folder / f"tagger-{name}.npz") if tagged else None


def _folds(rows: pd.DataFrame, seed: int) -> Numbers:
    """A video stays in one fold, as it stays in one split, if there are videos enough."""
    groups = column_keys(rows, "recording")
    groups = np.unique(np.where(groups < 0, -1 - np.arange(len(rows)), groups), return_inverse=True)[1]
    if groups.max() < 2 * _FOLDS:
        groups = np.arange(len(rows))
    return np.asarray(np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % _FOLDS)


def _vocabulary(counts: Any, fewest: int) -> tuple[Numbers, Amounts]:
    """The columns that at least `fewest` rows use, and their inverse document frequencies."""
    rows_with = np.bincount(counts.indices, minlength=counts.shape[1])
    used = rows_with >= fewest
    used[0] = True  # the solver needs a column, whatever the texts
    return np.flatnonzero(used), np.log((1 + counts.shape[0]) / (1 + rows_with[used])) + 1


def _tf_idf(counts: Counts, arrays: Arrays) -> list[Any]:
    features = []
    for view, matrix in (("character", counts.characters), ("word", counts.words)):
        kept = matrix[:, arrays[f"{view}_ids"]].astype(np.float64)
        kept.data = (1 + np.log(kept.data)) * arrays[f"{view}_idf"][kept.indices]
        features.append(_unit(kept))
    return features


def _unit(matrix: Any) -> Any:
    return unit_rows(matrix, copy=False) if matrix.shape[0] else matrix


def _language_figures(chances: Amounts) -> list[float]:
    """Of how foreign a text's words are: four quantiles, the number of words, and of plainly native ones."""
    ranked = sorted(chances.tolist()) or [0.5]
    quantiles = [ranked[(len(ranked) - 1) * quarter // 4] for quarter in (0, 1, 2, 4)]
    return [*quantiles, math.log1p(len(chances)), math.log1p(sum(chance < 0.3 for chance in ranked))]
