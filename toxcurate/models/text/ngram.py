"""`ngram`: TF-IDF over character 1- to 5-grams with logistic regression, one classifier a task.

It is the classifier that ranks items for annotation, and the baseline of every results table.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from toxcurate.errors import CurateError
from toxcurate.models.base import UNLABELLED, History, Model, Probabilities, class_numbers, texts_of
from toxcurate.models.settings import Settings
from toxcurate.text.ngram import NgramClassifier, count_ngrams


class NgramSettings(Settings):
    strength: float = Field(default=4, gt=0)  # the inverse of the L2 penalty


class Ngram(Model):
    settings_class = NgramSettings
    inputs = ("text",)
    classifiers: dict[str, NgramClassifier]

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        counts, self.classifiers = count_ngrams(texts_of(train)), {}
        for task in self.tasks:
            labels = class_numbers(train, task)
            if not (known := labels != UNLABELLED).any():
                raise CurateError(f"No training row has a label for {task.name}. Leave it out with tasks=.")
            classifier = NgramClassifier(self.settings.strength)
            self.classifiers[task.name] = classifier.fit(counts[known], labels[known])
        return []

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        counts = count_ngrams(texts_of(rows))
        probs = {task.name: np.zeros((len(rows), len(task.classes))) for task in self.tasks}
        for name, classifier in self.classifiers.items():
            probs[name][:, classifier.classes_] = classifier.predict_proba(counts)
        return probs

    def save(self, folder: Path) -> None:
        for name, classifier in self.classifiers.items():
            classifier.save(folder / f"ngram-{name}.npz")

    def restore(self, folder: Path) -> None:
        self.classifiers = {t.name: NgramClassifier.load(folder / f"ngram-{t.name}.npz") for t in self.tasks}
