"""What every model is, and finding one by name. Nothing here imports PyTorch."""

import ast
import os
import pkgutil
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.devices import Device
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.extras import TRAIN_MODULES, require_train
from toxcurate.models.settings import Settings, make_settings
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task

# By task: a row per item and a column per class, in the recipe's order. Each row sums to 1.
Probabilities = dict[str, NDArray[np.float64]]
History = list[dict[str, float]]  # a line per epoch
UNLABELLED = -1
# An optional column: in each cell, every utterance of the row's recording, in order of time.
UTTERANCES = "utterances"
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
ENTRY_POINTS = "toxcurate.models"  # the group in which an installed package lists its own models
_CLASS_PATH = re.compile(r"\w+(\.\w+)*:\w+")
_trusted: set[str] = set()


class Model(ABC):
    """Turns rows of a dataset into class probabilities.

    Rows are a frame with `id` and the model's `inputs`: `text`, and `audio` and `video` as paths of clips.
    Training rows also have a column of class names per task, which is NA where a row has no label for it.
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

    @property
    def parent_runs(self) -> tuple[Path, ...]:
        """The runs that it is made of or taught by. What they have seen, it has seen. Read after `fit`."""
        return ()

    @property
    def runs_on(self) -> Device | None:
        """What commands announce. None for a model that does not know, or whose parts announce their own."""
        return None

    @classmethod
    def pretrained_models(cls, settings: Any, recipe: Recipe) -> set[str]:
        """The Hugging Face names and folders that it would load, so that a grid can try them first."""
        return {settings.encoder} if getattr(settings, "encoder", None) else set()

    @abstractmethod
    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        """Learns from `train`. `folder` is the run's, for work that resumes.

        `validation` may be empty. Read its labels with `held_out_numbers`.
        """

    def refit(self, rows: pd.DataFrame) -> bool:
        """Called after tuning, with the training and validation rows. True if the model learnt from them."""
        return False

    @abstractmethod
    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        """The model's own probabilities, before any boundary is shifted."""

    def embeddings(self, rows: pd.DataFrame) -> dict[str, NDArray[np.float32]]:
        """A vector per row from each layer that is worth plotting, by the layer's name."""
        return {}

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes what `restore` needs, in formats that load without running code."""

    @abstractmethod
    def restore(self, folder: Path) -> None:
        """Reads what `save` wrote into a newly built model."""


def _installed_models() -> dict[str, str]:
    """Each model's `module:Class`, by name. An installed package cannot replace a built-in model."""
    added = {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)}
    return MODELS | {name: path for name, path in added.items() if name not in MODELS}


def trust_models(*names: str) -> None:
    """Lets this process import each `module:Class`, also from the current folder. Other names are ignored.

    Runs and grid files come from strangers, so pass only what the user has written.
    """
    for name in filter(_CLASS_PATH.fullmatch, names):
        _trusted.add(name)
        here, package = str(Path.cwd()), re.split("[.:]", name)[0]
        if here not in sys.path and PathFinder.find_spec(package, [here]):
            sys.path.append(here)


def model_class(name: str) -> type[Model]:
    """Imports a model that is built in, installed or trusted, and nothing else."""
    installed = MODELS if name in MODELS else _installed_models()
    path = installed.get(name, name)
    if path not in {*installed.values(), *_trusted}:
        if _CLASS_PATH.fullmatch(name):
            raise CurateError(
                f"The model {name} is code that you have not named, so it was not run. If you trust it, "
                f"add --trust {name}, or in Python call tc.trust_models({name!r}) first."
            )
        raise CurateError(
            f"There is no model {name!r}. Choose one of: {', '.join(installed)}. "
            "Or install the package that has it, or give your own as module:Class."
        )
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        if path.startswith("toxcurate.") or getattr(error, "name", None) in TRAIN_MODULES:
            require_train(f"The model {name}")
        raise CurateError(
            f"Cannot import the model {name}: {error}. Check the name, and that what it needs is installed "
            "or in the current folder."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise CurateError(f"{name} is not a model. Make it a subclass of {__name__}.Model.")
    if unwritten := sorted(found.__abstractmethods__):
        raise CurateError(f"The model {name} is incomplete. Give it: {', '.join(unwritten)}.")
    return found


def model_settings(name: str, values: Mapping[str, Any]) -> Settings:
    return make_settings(model_class(name).settings_class, values, name)


def pretrained_models(name: str, values: Mapping[str, Any], recipe: Recipe) -> set[str]:
    return model_class(name).pretrained_models(model_settings(name, values), recipe)


@tabular
def list_models() -> list[dict[str, str]]:
    """Each model's name, and the first line of its file. None is imported, as that may need PyTorch."""
    found = []
    for name, path in _installed_models().items():
        module = find_spec(path.partition(":")[0])
        source = Path(module.origin).read_bytes() if module and module.origin else b""
        docstring = ast.get_docstring(ast.parse(source)) or ""
        found.append({"model": name, "summary": docstring.partition("\n")[0].removeprefix(f"`{name}`: ")})
    return found


def presets(name: str) -> dict[str, Any]:
    """A model's settings, each with its default."""
    trust_models(name)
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
    """Each row's class as its place in the recipe, or `UNLABELLED` for an empty cell or an absent column."""
    if task.name not in rows:
        return np.full(len(rows), UNLABELLED)
    return np.asarray(pd.Index(task.class_names).get_indexer(rows[task.name]), dtype=np.int64)


def labelled_tasks(rows: pd.DataFrame, tasks: Iterable[Task]) -> list[Task]:
    """The tasks that at least one of the rows has a label for."""
    return [task for task in tasks if (class_numbers(rows, task) != UNLABELLED).any()]


def held_out_numbers(rows: pd.DataFrame, task: Task) -> NDArray[np.int64]:
    """The class numbers of validation rows, with `UNLABELLED` for each row that matches a training row."""
    return np.where(rows.get(LEAKS, False), UNLABELLED, class_numbers(rows, task))


def changed_weights(run: Path) -> CurateError:
    return CurateError(
        f"The pretrained weights that {run} builds on have changed since it was trained. "
        "Put the earlier ones back, or train the run again."
    )


def is_main_process() -> bool:
    """Whether this process writes. Under `accelerate launch`, all train and only the first writes."""
    return os.environ.get("RANK", "0") == "0"


def texts_of(rows: pd.DataFrame) -> list[str]:
    texts: list[str] = rows["text"].fillna("").tolist() if "text" in rows else [""] * len(rows)
    return texts
