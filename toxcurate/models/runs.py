"""A run: the folder that holds a trained model and says how it was made. Reading it needs no PyTorch."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any, Self
from urllib.parse import quote
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat, TypeAdapter, model_validator
from safetensors import SafetensorError

from toxcurate import __version__
from toxcurate.devices import explaining_lack_of_memory
from toxcurate.errors import CurateError
from toxcurate.files import atomic_path, remove, write_text
from toxcurate.models.base import MODELS, Model, Probabilities, chosen_tasks, model_class, texts_of
from toxcurate.models.data import Data, rows_digest, training_rows
from toxcurate.models.fingerprints import Hashes
from toxcurate.models.run_formats import FORMAT, upgraded_settings
from toxcurate.models.scoring.decisions import decide, shifted, where_applying
from toxcurate.models.settings import Settings, make_settings
from toxcurate.models.text.language_rule import LanguageRule
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import Task

MANIFEST, SPLITS, RULE, REPEATS = "run.json", "splits.json", "language-rule.npz", "runs.json"
FINGERPRINTS, WEIGHTS, CHECKPOINT = "fingerprints.npz", "weights.safetensors", "checkpoint.safetensors"
SEEN_SPLITS = ("train", "validation")
MAX_RUNS = 100
_MAX_MANIFEST_BYTES = 20_000_000
# What json, numpy, zipfile and safetensors raise on a file that is missing, cut short or altered.
_DAMAGE = (
    *(OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError),
    *(BadZipFile, zlib.error, TokenError, SafetensorError),
)
LOCK = ".lock"
EMPTYING = ""  # in place of the digest, while an earlier run's files are deleted
_INNER_RUNS = ("members/*", "text-model")  # of `ensemble` and `two-step`
_MODELS_FILES = (WEIGHTS, "blend.json", "model.onnx", "transcripts.json")
_NAMED_BY_DIGEST = re.compile(r"probabilities/[0-9a-f]+\.npz|scores-[^/]+-[0-9a-f]{16}\.json")


class RunManifest(BaseModel):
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
    shifts: dict[str, list[FiniteFloat]] = {}  # by task: added to each class's log-probability
    rule_task: str | None = None  # the task for which the language rule was learnt
    rule_used: bool = False
    validation: dict[str, dict[str, float]] = {}  # by task; flattered, since choices were made on it
    validation_leaks: int = 0  # rows that match a training row, and count in neither choices nor scores
    refitted: bool = False  # after that, the model learnt from the validation rows too
    unlearnt: list[str] = []  # the tasks that no training row, and no parent run, taught it
    saved_files: list[str] = []  # what the model's `save` added to the folder
    recipe: Recipe

    @model_validator(mode="after")
    def _check_fits_recipe(self) -> Self:
        classes = {task.name: task.class_names for task in self.recipe.tasks}
        foreign = self.settings.get("foreign_class")
        if (
            any(len(by) != len(classes.get(name, ())) for name, by in self.shifts.items())
            or (self.rule_task and foreign not in classes.get(self.rule_task, ()))
            or not set(self.inputs) <= {"text", "audio", "video"}
        ):
            raise ValueError("it does not fit its recipe")
        return self


@dataclass
class Run:
    folder: Path
    manifest: RunManifest

    @cached_property
    def model(self) -> Model:
        settings = upgraded_settings(self.manifest.model, self.manifest.settings)
        with _reading(self.folder), explaining_lack_of_memory(f"Loading {self.folder}"):
            model = model_class(self.manifest.model)(settings, self.manifest.recipe)
            model.restore(self.folder)
        if model.runs_on:
            model.runs_on.announce(f"Running {self.manifest.model}")
        return model

    @cached_property
    def settings(self) -> Settings:
        """The settings that all models share, read without importing the model."""
        shared = {k: v for k, v in self.manifest.settings.items() if k in Settings.model_fields}
        return make_settings(Settings, shared, self.manifest.model)

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        return chosen_tasks(self.settings, self.manifest.recipe)

    def is_untrained(self, task: str) -> bool:
        """Whether the task's head is as it was drawn at random. A zero-shot model needs no head."""
        manifest = self.manifest
        has_head = manifest.model != "prompted-clip"
        return has_head and (manifest.settings.get("epochs") == 0 or task in manifest.unlearnt)

    @cached_property
    def splits(self) -> dict[str, list[str]]:
        """The ids of each split's rows, as the run saw them."""
        with _reading(self.folder):
            return TypeAdapter(dict[str, list[str]]).validate_json((self.folder / SPLITS).read_bytes())

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.manifest.inputs

    def was_trained_on(self, data: Data) -> bool:
        """Whether these very training and validation rows made it."""
        with suppress(CurateError):  # the run's shots cannot be drawn from them
            seen = pd.concat(
                [training_rows(data, self.settings), data.split("validation")], ignore_index=True
            )
            return rows_digest(seen, [task.name for task in self.tasks]) == self.manifest.data_digest
        return False

    def is_own_dataset(self, data: Data) -> bool:
        """Whether it has the run's ids in each split, and what the run was trained on."""
        is_in_place = data.folder and str(data.folder) == self.manifest.dataset  # spares hashing every clip
        return data.ids_by_split() == self.splits and (bool(is_in_place) or self.was_trained_on(data))

    @property
    def has_fingerprints(self) -> bool:
        """Whether the run can tell the rows that it learnt from in another dataset."""
        return (self.folder / FINGERPRINTS).exists()

    def read_fingerprints(self) -> dict[str, Hashes] | None:
        """The hashes of the training rows and of the validation rows, if the run has them."""
        if not self.has_fingerprints:
            return None
        with _reading(self.folder), np.load(self.folder / FINGERPRINTS) as stored:
            return {name: stored[name].astype(np.uint64, casting="equiv").ravel() for name in SEEN_SPLITS}

    @cached_property
    def rule(self) -> LanguageRule:
        with _reading(self.folder):
            return LanguageRule.load(self.folder / RULE)

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        """The model's probabilities, with the tuned boundaries and, if it is used, the language rule."""
        return self.adjust(rows, self.model.predict_proba(rows), rule=self.manifest.rule_used)

    def raw_proba(self, rows: pd.DataFrame, *, keep: bool = False) -> Probabilities:
        """The model's own probabilities. Once kept, they serve every later call about the same rows."""
        inputs = rows[["id", *self.manifest.inputs]]
        path = self.folder / "probabilities" / f"{rows_digest(inputs, ())}.npz"
        with suppress(*_DAMAGE), np.load(path) as stored:
            return {task.name: stored[f"arr_{number}"] for number, task in enumerate(self.tasks)}
        raw = self.model.predict_proba(rows)
        if keep:
            with suppress(OSError), atomic_path(path) as partial:  # the disk may be read-only
                np.savez(partial, *(raw[task.name] for task in self.tasks))
        return raw

    def unload(self) -> None:
        """Frees the model's memory until it is next needed."""
        vars(self).pop("model", None)

    def adjust(self, rows: pd.DataFrame, raw: Probabilities, *, rule: bool) -> Probabilities:
        """Applies the tuned class boundaries to `raw`, and with `rule` the language rule."""
        probs = raw | {name: shifted(raw[name], by) for name, by in self.manifest.shifts.items() if any(by)}
        if rule and (name := self.manifest.rule_task):
            foreign = self.manifest.recipe.task(name).class_names.index(self.settings.foreign_class)
            probs[name] = self.rule.overrule(texts_of(rows), probs[name], foreign)
        return probs

    def predict(self, rows: pd.DataFrame) -> list[dict[str, Any]]:
        """Per row, each task's class, and under `scores` each class's probability by task.

        The class is None where the row's other answers do not meet the task's `only_if`.
        """
        if rows.empty:
            return []
        probs = self.predict_proba(rows)
        recipe = self.manifest.recipe
        answers = where_applying(decide(probs, self.tasks, recipe), recipe)
        classes = {task.name: task.class_names for task in self.tasks}
        return [
            {task: (*names, None)[answers[task][row]] for task, names in classes.items()}
            | {
                "scores": {
                    task: dict(zip(names, probs[task][row].round(6).tolist(), strict=True))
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


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise CurateError(
            f"The run {folder} is damaged, or its weights were discarded: {cause}. "
            "Copy it again, or train it again with --overwrite."
        ) from error


def _check_links(folder: Path) -> None:
    """Runs come from strangers, and scoring one writes into it."""
    inside = Path(os.path.realpath(folder))
    for path in folder.rglob("*"):
        if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(inside):
            raise CurateError(
                f"The run {folder} holds the link {path.name}, which leads outside it. "
                "Use a copy that has its own files in place of links."
            )


def read_manifest(folder: Path) -> RunManifest:
    path = folder / MANIFEST
    if (folder / REPEATS).is_file():
        raise CurateError(
            f"{folder} holds several runs. Name one of them, such as {repeat_folder(folder, 0)}."
        )
    if not path.is_file():
        raise CurateError(f"{folder} is not a run: it has no {MANIFEST}. Make one with `curate train`.")
    _check_links(folder)
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(_MAX_MANIFEST_BYTES))
        if fields["format"] > FORMAT:
            raise CurateError(f"{folder} was made by a newer toxcurate. Upgrade it to use this run.")
        return RunManifest.model_validate(fields)
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError) as error:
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
    with _reading(Path(run)):
        if (count := json.loads((Path(run) / REPEATS).read_bytes())["runs"]) not in range(1, MAX_RUNS + 1):
            raise ValueError(f"{REPEATS} gives no number of runs")
    return [load_run(repeat_folder(Path(run), number)) for number in range(int(count))]


def empty(run: Run) -> None:
    """Leaves the manifest. If this is killed, what is left passes neither for the old run nor a new one."""
    marked = run.manifest.model_copy(update={"data_digest": EMPTYING, "finished": False})
    Run(run.folder, marked).write_manifest()
    for folder in (path for pattern in _INNER_RUNS for path in run.folder.glob(pattern)):
        if (folder / MANIFEST).is_file():
            empty(Run(folder, run.manifest))  # its own manifest may be what is damaged
            if {path.name for path in folder.iterdir()} <= {MANIFEST, LOCK}:
                remove(folder)
    drop_checkpoint(run)
    own = _named_files(run)
    for path in sorted(run.folder.rglob("*"), reverse=True):  # a folder's files come before it
        name = path.relative_to(run.folder).as_posix()
        if path.is_dir() and name in {*own, "members", "probabilities"}:
            with suppress(OSError):  # it holds a file of the user's
                path.rmdir()
        elif name in own or _NAMED_BY_DIGEST.fullmatch(name):
            remove(path)


def _named_files(run: Run) -> set[str]:
    names = {SPLITS, RULE, FINGERPRINTS, *_MODELS_FILES, *run.manifest.saved_files}
    for task in run.manifest.recipe.task_names:
        names |= {f"{part}-{task}.npz" for part in ("ngram", "stack", "tagger")}
    splits = ["train", "validation", "test"]
    with suppress(CurateError):
        splits += run.splits
    return names | {f"scores-{quote(split, safe='')}.json" for split in splits}


def save_model(run: Run) -> None:
    """Notes in the manifest what the model writes, since one of the user's own names its files freely."""
    before = set(run.folder.rglob("*"))
    run.model.save(run.folder)
    added: set[Path] = set(run.folder.rglob("*")) - before
    run.manifest.saved_files = sorted(path.relative_to(run.folder).as_posix() for path in added)


def drop_checkpoint(run: Run) -> None:
    """A model of the user's own may keep its unfinished work in a format of its choice."""
    for path in run.folder.glob(CHECKPOINT if run.manifest.model in MODELS else "checkpoint.*"):
        remove(path)
