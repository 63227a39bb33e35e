"""A run: the folder that holds a trained model and says how it was made. Reading it needs no PyTorch."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from toxcurate import __version__
from toxcurate.errors import CurateError
from toxcurate.models.base import Chances, Model, chosen_tasks, model_class, texts_of
from toxcurate.models.data import rows_digest
from toxcurate.models.decisions import decide, shifted
from toxcurate.models.language_rule import LanguageRule
from toxcurate.models.settings import Settings, make_settings
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task
from toxcurate.workspace.files import atomic_path, write_text

FORMAT = 2  # in 1, `stack` had fewer experts
MANIFEST, SPLITS, RULE, REPEATS = "run.json", "splits.json", "language-rule.npz", "runs.json"


class Manifest(BaseModel):
    format: int = FORMAT
    version: str = __version__
    model: str
    settings: dict[str, Any]
    finished: bool = False
    dataset: str | None = None  # where it was when the run was trained
    data_digest: str  # of the training and validation rows
    own_splits: bool = False  # the rows were split afresh, as `SPLITS` records
    inputs: tuple[str, ...] = ()
    history: list[dict[str, float]] = []
    shifts: dict[str, list[float]] = {}  # by task: added to each class's log-probability
    rule_task: str | None = None  # the task for which the language rule was learnt
    rule_used: bool = False
    validation: dict[str, dict[str, float]] = {}  # by task; flattered, since choices were made on it
    validation_leaks: int = 0  # rows that match a training row, and count in neither choices nor scores
    refitted: bool = False  # after that, the model learnt from the validation rows too
    recipe: Recipe


@dataclass
class Run:
    folder: Path
    manifest: Manifest

    @cached_property
    def model(self) -> Model:
        kind = model_class(self.manifest.model)
        settings = make_settings(kind.settings_class, self.manifest.settings, self.manifest.model)
        try:
            return kind.load(settings, self.manifest.recipe, self.folder)
        except (FileNotFoundError, SafetensorError, BadZipFile, EOFError) as error:
            raise CurateError(
                f"The run {self.folder} is damaged, or its weights were discarded: {error}. "
                "Copy it again, or train it again with --overwrite."
            ) from error

    @cached_property
    def settings(self) -> Settings:
        """Those that all models have. `manifest.settings` has the rest."""
        return Settings(**{k: v for k, v in self.manifest.settings.items() if k in Settings.model_fields})

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        return chosen_tasks(self.settings, self.manifest.recipe)

    @cached_property
    def splits(self) -> dict[str, list[str]]:
        """The ids of each split's rows, as the run saw them."""
        found: dict[str, list[str]] = json.loads((self.folder / SPLITS).read_bytes())
        return found

    @cached_property
    def rule(self) -> LanguageRule:
        return LanguageRule.load(self.folder / RULE)

    def predict_proba(self, rows: pd.DataFrame) -> Chances:
        """The model's probabilities, with the tuned boundaries and, if it is used, the language rule."""
        return self.adjust(rows, self.model.predict_proba(rows), rule=self.manifest.rule_used)

    def raw_proba(self, rows: pd.DataFrame, *, keep: bool = False) -> Chances:
        """The model's own probabilities. Once kept, they serve every later call about the same rows."""
        inputs = rows[["id", *self.manifest.inputs]]
        path = self.folder / "probabilities" / f"{rows_digest(inputs, ())}.npz"
        if path.is_file():
            with np.load(path) as stored:
                return {task.name: stored[f"arr_{number}"] for number, task in enumerate(self.tasks)}
        raw = self.model.predict_proba(rows)
        if keep:
            with suppress(OSError), atomic_path(path) as partial:  # the disk may be read-only
                np.savez(partial, *(raw[task.name] for task in self.tasks))
        return raw

    def unload(self) -> None:
        """Frees the model's memory until it is next needed."""
        vars(self).pop("model", None)

    def adjust(self, rows: pd.DataFrame, raw: Chances, *, rule: bool) -> Chances:
        chances = raw | {name: shifted(raw[name], by) for name, by in self.manifest.shifts.items() if any(by)}
        if rule and (name := self.manifest.rule_task):
            foreign = self.manifest.recipe.task(name).class_names.index(self.settings.foreign_class)
            chances[name] = self.rule.overrule(texts_of(rows), chances[name], foreign)
        return chances

    def predict(self, rows: pd.DataFrame) -> list[dict[str, Any]]:
        """Per row, each task's class, and under `scores` each class's probability by task."""
        if rows.empty:
            return []
        chances = self.predict_proba(rows)
        answers = decide(chances, self.tasks, self.manifest.recipe)
        classes = {task.name: task.class_names for task in self.tasks}
        return [
            {task: names[answers[task][row]] for task, names in classes.items()}
            | {
                "scores": {
                    task: dict(zip(names, chances[task][row].round(6).tolist(), strict=True))
                    for task, names in classes.items()
                }
            }
            for row in range(len(rows))
        ]

    def check_can_answer(self, tasks: Sequence[Task]) -> None:
        own = {task.name: task.class_names for task in self.tasks}
        for task in tasks:
            if own.get(task.name) != task.class_names:
                raise CurateError(
                    f"{self.folder} was not trained for {task.name} with the classes "
                    f"{', '.join(task.class_names)}. Use a run and a dataset of the same recipe."
                )

    def write_manifest(self) -> None:
        write_text(self.folder / MANIFEST, self.manifest.model_dump_json(indent=1) + "\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if (folder / REPEATS).is_file():
        raise CurateError(
            f"{folder} holds several runs. Name one of them, such as {repeat_folder(folder, 0)}."
        )
    if not path.is_file():
        raise CurateError(f"{folder} is not a run: it has no {MANIFEST}. Make one with `curate train`.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise CurateError(f"{folder} was made by a newer toxcurate. Upgrade it to use this run.")
        return Manifest.model_validate(fields)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise CurateError(f"{path} is damaged. Copy or train the run again.") from error


def load_run(run: "Run | str | Path") -> Run:
    """A finished run. Its model is loaded on first use."""
    if isinstance(run, Run):
        return run
    manifest = read_manifest(Path(run))
    if not manifest.finished:
        raise CurateError(f"{run} has not finished training. Run its `curate train` command again to resume.")
    return Run(Path(run), manifest)


def repeat_folder(folder: Path, number: int) -> Path:
    return folder / f"run-{number + 1:02}"


def load_runs(run: Run | str | Path) -> list[Run]:
    """The runs of a folder that `--runs` made, or else the one run."""
    if isinstance(run, Run) or not (Path(run) / REPEATS).is_file():
        return [load_run(run)]
    count = json.loads((Path(run) / REPEATS).read_bytes())["runs"]
    return [load_run(repeat_folder(Path(run), number)) for number in range(count)]
