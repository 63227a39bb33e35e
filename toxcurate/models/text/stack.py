"""`stack`: quick text models and a word-level language tagger, joined by logistic regression.

The experts, in `stack_experts.py`, are:
- logistic regression over character n-grams that are scaled by naive Bayes' log-count ratios,
- the same over a spelling by sound, so that what is learnt in one script holds in another,
- complement naive Bayes over character n-grams,
- logistic regression over words and pairs of words,
- with an `encoder`, kernel ridge regression over its vectors. Only this one needs PyTorch.

The joining layer and the class boundaries learn from their answers on rows that they have not seen, in
five folds.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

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
from toxcurate.models.text.stack_experts import Arrays, Experts, Vectors, Views
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task

_FOLDS = 5
_FEWEST_ROWS = 50
_PROBE = "The same encoder gives this sentence the same vector."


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
        self.joins: dict[str, Arrays] = {}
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

    def _fit_join(self, task: Task, unseen: list[tuple[Floats, Integers]]) -> Arrays:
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
