"""`ngram`: TF-IDF over character 1- to 5-grams with logistic regression, one classifier a task.

It is the classifier that ranks items for annotation, and the baseline of every results table.
"""

from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from toxcurate.devices import NEEDS_NO_GPU
from toxcurate.errors import CurateError
from toxcurate.models.base import UNLABELLED, History, Model, Probabilities, class_numbers, texts_of
from toxcurate.models.settings import Settings
from toxcurate.text.ngram import NgramClassifier, count_ngrams

_TEXTS_AT_ONCE = 20_000


class NgramSettings(Settings):
    strength: float = Field(default=4, gt=0)  # the inverse of the L2 penalty


class Ngram(Model):
    settings_class = NgramSettings
    inputs = ("text",)
    runs_on = NEEDS_NO_GPU
    classifiers: dict[str, NgramClassifier]

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        texts, self.classifiers = texts_of(train), {}
        for task in self.tasks:
            labels = class_numbers(train, task)
            if not (known := labels != UNLABELLED).any():
                raise CurateError(f"No training row has a label for {task.name}. Leave it out with tasks=.")
            classifier = NgramClassifier(self.settings.strength)
            self.classifiers[task.name] = classifier.fit(compress(texts, known), labels[known])
        return []

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        texts = texts_of(rows)
        probs = {task.name: np.zeros((len(rows), len(task.classes))) for task in self.tasks}
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            counts = count_ngrams(texts[chunk := slice(start, start + _TEXTS_AT_ONCE)])
            for name, classifier in self.classifiers.items():
                probs[name][chunk, classifier.classes_] = classifier.predict_proba(counts)
        return probs

    def save(self, folder: Path) -> None:
        for name, classifier in self.classifiers.items():
            classifier.save(folder / f"ngram-{name}.npz")

    def restore(self, folder: Path) -> None:
        self.classifiers = {t.name: NgramClassifier.load(folder / f"ngram-{t.name}.npz") for t in self.tasks}
