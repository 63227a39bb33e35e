"""What every model is, and the table that finds one by name. Nothing here imports PyTorch."""

import ast
import importlib.util
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.models.settings import Settings
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task

# By task: a row per item and a column per class, in the recipe's order. Each row sums to 1.
Chances = dict[str, NDArray[np.float64]]
History = list[dict[str, float]]  # a line per epoch
UNLABELLED = -1
LEAKS = "_leaks"  # a column of the validation rows; no task can have this name

# Imported on use, so that a model loads only the libraries that it needs.
MODELS = {
    "ngram": "toxcurate.models.text.ngram:Ngram",
    "stack": "toxcurate.models.text.stack:Stack",
    "mbert": "toxcurate.models.text.mbert:Mbert",
    "ensemble": "toxcurate.models.ensemble:Ensemble",
    "wav2vec2": "toxcurate.models.speech.wav2vec2:Wav2Vec2",
    "two-step": "toxcurate.models.speech.two_step:TwoStep",
    "onnx": "toxcurate.models.compressed.model:Onnx",
    "toxvidlm": "toxcurate.models.video.toxvidlm:ToxVidLM",
    "late-fusion": "toxcurate.models.video.late_fusion:LateFusion",
    "prompted-clip": "toxcurate.models.video.prompted_clip:PromptedClip",
}


class Model(ABC):
    """Turns rows of a dataset into class probabilities.

    Rows are a frame with `id` and the model's `inputs`: `text`, and `audio` and `video` as paths of clips.
    Training rows also have a column of class names per task.
    """

    settings_class: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any, recipe: Recipe) -> None:
        super().__init__()
        self.settings, self.recipe = settings, recipe
        self.tasks = chosen_tasks(settings, recipe)

    @property
    @abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The columns that a prediction reads, among text, audio and video."""

    @abstractmethod
    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        """Learns from `train`. `folder` is the run's, for work that resumes.

        `validation` may be empty. Read its labels with `held_out_numbers`.
        """

    def refit(self, rows: pd.DataFrame) -> bool:
        """Offers the training and validation rows, once every choice is made. True if it learnt from them."""
        return False

    @abstractmethod
    def predict_proba(self, rows: pd.DataFrame) -> Chances:
        """The model's own probabilities, before any boundary is shifted."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes what `restore` needs, in formats that load without running code."""

    @abstractmethod
    def restore(self, folder: Path) -> None:
        """Reads what `save` wrote into a newly built model."""

    @classmethod
    def load(cls, settings: Any, recipe: Recipe, folder: Path) -> Self:
        model = cls(settings, recipe)
        model.restore(folder)
        return model


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise CurateError(f"There is no model {name!r}. Choose one of: {', '.join(MODELS)}.")
    module, _, attribute = MODELS[name].partition(":")
    found: type[Model] = getattr(importlib.import_module(module), attribute)
    return found


def summary(name: str) -> str:
    """The first line of the model's file, read without importing it, which for all of them takes seconds."""
    module = importlib.util.find_spec(MODELS[name].partition(":")[0])
    source = Path(module.origin).read_bytes() if module and module.origin else b""
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0].removeprefix(f"`{name}`: ")


@tabular
def list_models() -> list[dict[str, str]]:
    """Each model's name and summary."""
    return [{"model": name, "summary": summary(name)} for name in MODELS]


def presets(name: str) -> dict[str, Any]:
    """The model's settings, each with its default."""
    fields = model_class(name).settings_class.model_fields
    return {
        key: None if field.is_required() else field.get_default(call_default_factory=True)
        for key, field in fields.items()
    }


def chosen_tasks(settings: Settings, recipe: Recipe) -> tuple[Task, ...]:
    for name in settings.tasks:
        if name not in recipe.task_names:
            raise CurateError(f"The dataset has no task {name!r}. It has: {', '.join(recipe.task_names)}.")
    return tuple(recipe.task(name) for name in dict.fromkeys(settings.tasks)) or recipe.tasks


def class_numbers(rows: pd.DataFrame, task: Task) -> NDArray[np.int64]:
    """Each row's class as its place in the recipe, or `UNLABELLED`."""
    return np.asarray(pd.Index(task.class_names).get_indexer(rows[task.name]), dtype=np.int64)


def held_out_numbers(rows: pd.DataFrame, task: Task) -> NDArray[np.int64]:
    """The labels by which to make a choice: those of validation rows that `mark_leaks` marked are hidden."""
    return np.where(rows.get(LEAKS, False), UNLABELLED, class_numbers(rows, task))


def is_main_process() -> bool:
    """Under `accelerate launch`, every process trains and the first one writes."""
    return os.environ.get("RANK", "0") == "0"


def texts_of(rows: pd.DataFrame) -> list[str]:
    texts: list[str] = rows["text"].fillna("").tolist()
    return texts
