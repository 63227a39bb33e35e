"""`ensemble`: any models together, as a weighted geometric mean of their probabilities.

Each member is an ordinary run under `members/`, so it resumes and can be scored alone. A weight per member
and a bias per class are fitted to the validation split by likelihood. They are too few to overfit it.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, StringConstraints, TypeAdapter, model_validator
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from toxcurate.files import write_text
from toxcurate.models.base import (
    UNLABELLED,
    History,
    Model,
    Probabilities,
    held_out_numbers,
    model_settings,
    pretrained_models,
)
from toxcurate.models.data import Data
from toxcurate.models.runs import Run, load_run
from toxcurate.models.scoring.metrics import Floats, Integers
from toxcurate.models.settings import CommaSeparated, Settings
from toxcurate.models.training import train as train_member
from toxcurate.progress import say
from toxcurate.schemas.recipe import Recipe

BLEND = "blend.json"
Label = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")]


class EnsembleSettings(Settings):
    members: Annotated[tuple[Label, ...], CommaSeparated] = Field(
        ("stack", "mbert"), min_length=1, max_length=20
    )
    # Each member's own settings. With `model` among them, the member's name is free.
    member: dict[str, dict[str, Any]] = Field(default_factory=dict)
    language_rule: Literal["auto", "on", "off"] = "auto"

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if len(set(self.members)) < len(self.members):
            raise ValueError("a member is listed twice; give the second another name, and member.NAME.model")
        if strays := self.member.keys() - set(self.members):
            raise ValueError(f"{min(strays)} has settings, but is not among the members")
        # A mistake in the last member must not be found only after the others have trained.
        for model, own in map(self.of_member, self.members):
            if model == "ensemble":
                raise ValueError("an ensemble cannot be a member; list its members here")
            model_settings(model, own)
        return self

    def of_member(self, label: str) -> tuple[str, dict[str, Any]]:
        own = dict(self.member.get(label, {}))
        shared = {"seed": self.seed, "metric": self.metric, "foreign_class": self.foreign_class}
        return str(own.pop("model", label)), shared | own | {"tasks": self.tasks}


class Ensemble(Model):
    settings_class = EnsembleSettings

    def __init__(self, settings: EnsembleSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.members: list[Run] = []
        self.blend: dict[str, list[float]] = {}  # by task: each member's weight, then each class's bias

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for member in self.members for name in member.manifest.inputs))

    @property
    def parent_runs(self) -> tuple[Path, ...]:
        return tuple(member.folder for member in self.members)

    @classmethod
    def pretrained_models(cls, settings: EnsembleSettings, recipe: Recipe) -> set[str]:
        members = map(settings.of_member, settings.members)
        return {name for model, own in members for name in pretrained_models(model, own, recipe)}

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        data = Data(pd.concat([train, validation], ignore_index=True), self.recipe)
        for label in self.settings.members:
            model, settings = self.settings.of_member(label)
            say(f"Training the member {label}")
            self.members.append(train_member(model, data, folder / "members" / label, settings))
        for name, logs in self._logs(validation).items():
            self.blend[name] = _fit_blend(logs, held_out_numbers(validation, self.recipe.task(name)))
        return []

    def refit(self, rows: pd.DataFrame) -> bool:
        """Members refit in their own training. The blend used the probabilities they stored before that."""
        return any(member.manifest.refitted for member in self.members)

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        logs = self._logs(rows)
        return {name: softmax(_blended(logs[name], np.array(by)), axis=1) for name, by in self.blend.items()}

    def _logs(self, rows: pd.DataFrame) -> dict[str, Floats]:
        """The members' log-probabilities for each task, of shape (rows, classes, members)."""
        found = [member.raw_proba(rows) for member in self.members]
        return {t.name: np.log(np.stack([each[t.name] for each in found], -1).clip(1e-6)) for t in self.tasks}

    def save(self, folder: Path) -> None:
        write_text(folder / BLEND, json.dumps(self.blend))

    def restore(self, folder: Path) -> None:
        self.members = [load_run(folder / "members" / label) for label in self.settings.members]
        self.blend = TypeAdapter(dict[str, list[FiniteFloat]]).validate_json((folder / BLEND).read_bytes())
        sizes = {task.name: len(self.members) + len(task.classes) for task in self.tasks}
        if {name: len(by) for name, by in self.blend.items()} != sizes:
            raise ValueError(f"{BLEND} does not fit the members")
        for member in self.members:
            member.check_can_answer(self.tasks)


def _blended(logs: Floats, blend: Floats) -> Floats:
    members = logs.shape[2]
    return logs @ blend[:members] + blend[members:]


def _fit_blend(logs: Floats, labels: Integers) -> list[float]:
    """The prior is an even mean without bias, which is also the result when there is no row."""
    known, (_, classes, members) = labels != UNLABELLED, logs.shape
    prior = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
    logs, labels = logs[known], labels[known]

    def cost(blend: Floats) -> float:
        likelihood = log_softmax(_blended(logs, blend), axis=1)[np.arange(len(labels)), labels].sum()
        return float(2 * np.square(blend - prior).sum() - likelihood)

    bounds = [(0, None)] * members + [(None, None)] * classes
    found: list[float] = minimize(cost, prior, method="L-BFGS-B", bounds=bounds).x.tolist()
    return found
