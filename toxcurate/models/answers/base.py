"""What is scored: answers as a model words them, and the same in the dataset's own classes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.models.base import Probabilities
from toxcurate.models.data import Data
from toxcurate.models.runs import Run
from toxcurate.models.scoring.metrics import Integers

UNNAMED = "label"  # the task of a model that gives it no name, as Hugging Face's classifiers do


@dataclass(frozen=True)
class Verdicts:
    """A model's answers to one of its tasks, by its own names for the classes: choices, scores or both."""

    choices: pd.Series | None = None  # a name per row, or NA
    scores: pd.DataFrame | None = None  # a column of probabilities per name
    multi_label: bool = False  # each score stands alone, and a row's do not sum to 1

    @property
    def names(self) -> list[str]:
        scored = [] if self.scores is None else self.scores.columns.tolist()
        chosen = [] if self.choices is None else self.choices.dropna().unique().tolist()
        return list(dict.fromkeys([*scored, *chosen]))


@dataclass(frozen=True)
class Answers:
    """What one model says of each of the `rows` of a split. Tasks and classes are those of `data`."""

    model: str
    data: Data
    split: str
    rows: pd.DataFrame
    classes: dict[str, Integers]  # by task: class numbers, or `NO_ANSWER`
    probs: Probabilities  # of the tasks for which the model gave them
    seen: NDArray[np.bool_] | bool = False  # the rows that it is known to have learnt from
    leaks_checked: bool = True  # False where what it learnt from is not known
    untrained: Collection[str] = ()  # the tasks whose heads learnt nothing
    # By task: its class numbers "with" and "without" the language rule.
    language_rule: Mapping[str, Mapping[str, Integers]] = field(default_factory=dict)
    run: Run | None = None
