"""`evaluate`: a run's scores on one split, beside the baselines that any model should clear."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.datasets.audit.links import LinkRules, Links
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.extras import require_packages
from toxcurate.models.base import UNLABELLED, class_numbers, texts_of
from toxcurate.models.data import Data, check_inputs, read_versions, rows_digest, training_rows
from toxcurate.models.fingerprints import recognised
from toxcurate.models.runs import Run, load_runs
from toxcurate.models.scoring import metrics
from toxcurate.models.scoring.decisions import decide
from toxcurate.models.scoring.metrics import HEADLINE, Floats, Integers, confusion, headline
from toxcurate.models.training import train
from toxcurate.schemas.tasks import Task
from toxcurate.workspace.files import write_text

Scores = dict[str, float]


@dataclass(frozen=True)
class TaskResult:
    """Over repeated runs, every figure is their mean, and `deviations` takes the place of `intervals`."""

    task: str
    accuracy: float
    weighted_f1: float
    macro_f1: float
    auc: float | None  # the mean over the classes, each against the rest
    split: str
    rows: int
    # Those that match a row of an earlier split, as `audit` counts them, or a row that the run has seen.
    leaking_rows: int | None  # None if leaks could not be checked, and none is known
    without_leaks: Scores | None
    floors: dict[str, Scores]  # the baselines: the majority class, and `ngram` where there is text
    language_rule: dict[str, Scores] | None  # "with" and "without"
    classes: dict[str, dict[str, float | None]]
    confusion: list[list[int]]  # a row per true class and a column per answer
    intervals: dict[str, list[float]] | None  # 95%, from a bootstrap of whole groups
    runs: int = 1
    deviations: Scores | None = None
    leaks_checked: bool = True  # False for a run without fingerprints, on a dataset that is not its own
    untrained: bool = False  # the task's head learnt nothing, as with `epochs=0`


class Evaluation:
    """One run's answers on one split, for the tasks that both the run and the dataset have."""

    def __init__(self, run: Run, data: Data, split: str) -> None:
        manifest, trained_for = run.manifest, {task.name for task in run.tasks}
        self.run, self.split = run, split
        self.tasks = [task for task in data.recipe.tasks if task.name in trained_for]
        run.check_can_answer(self.tasks or data.recipe.tasks)
        self.data = _with_splits_of(run, data) if manifest.own_splits else data
        self.rows = self.data.split(split)
        if self.rows.empty:
            present = ", ".join(self.data.rows["split"].unique())
            raise CurateError(f"The dataset has no {split} rows. Choose --split among: {present}.")
        check_inputs(self.rows, manifest.inputs, manifest.model)
        self.labels = {task.name: class_numbers(self.rows, task) for task in self.tasks}
        self.raw = run.raw_proba(self.rows, keep=True)
        run.unload()  # repeated runs are scored in turn, and would fill the memory
        self.probs = run.adjust(self.rows, self.raw, rule=manifest.rule_used)
        self.answers = decide(self.probs, run.tasks, manifest.recipe)
        self._find_links()

    def _find_links(self) -> None:
        everything = self.data.rows.reset_index(drop=True)
        splits = everything["split"]
        earlier = {"train": [], "validation": ["train"]}.get(self.split, ["train", "validation"])
        own = (splits == self.split).to_numpy()
        rules = LinkRules.of(self.data.recipe)
        links = Links(everything, rules)
        ranks = np.select([own, splits.isin(earlier)], [1, 0], -1)
        # The run may have been trained on another dataset that has some of the same material.
        manifest = self.run.manifest
        learnt = ["train", "validation"] if manifest.refitted or "validation" in earlier else ["train"]
        trained_on = {item for name in learnt for item in self.run.splits.get(name, ())}
        self.leaking = links.matches(ranks).leaking[own] | self.rows["id"].isin(trained_on).to_numpy()
        if stored := self.run.read_fingerprints():
            known = np.concatenate([stored[name] for name in learnt])
            self.leaking |= recognised(self.rows, known, rules, manifest.inputs)
        self.leaks_checked = stored is not None or self._has_rows_of_run
        self.groups = links.groups.only(own[links.groups.rows]).components(len(own))[own]

    @cached_property
    def _has_rows_of_run(self) -> bool:
        """Whether the dataset has the run's ids in each split, and what the run was trained on."""
        run, data = self.run, self.data
        if data.ids_by_split() != run.splits:
            return False
        if data.folder and str(data.folder) == run.manifest.dataset:  # which spares hashing every clip
            return True
        with suppress(CurateError):  # the run's shots cannot be drawn from it
            seen = pd.concat([training_rows(data, run.settings), data.split("validation")], ignore_index=True)
            return rows_digest(seen, [task.name for task in run.tasks]) == run.manifest.data_digest
        return False

    @property
    def scores_file(self) -> Path:
        """Scores on another dataset than the run's own, moved or not, are named after their rows."""
        name, place = f"scores-{quote(self.split, safe='')}", self.run.manifest.dataset
        own_is_elsewhere = place and place != str(self.data.folder) and Path(place).is_dir()
        if own_is_elsewhere or not self._has_rows_of_run:
            name += f"-{rows_digest(self.rows, [task.name for task in self.tasks], ())}"
        return self.run.folder / f"{name}.json"

    def table(self, task: Task, kept: NDArray[np.bool_] | None = None) -> Floats:
        """The confusion matrix of all rows, or of those that are `kept`."""
        return confusion(self.labels[task.name], self.answers[task.name], len(task.classes), kept)

    def resampled(self, task: Task) -> Floats:
        name = task.name
        return metrics.resampled(self.labels[name], self.answers[name], len(task.classes), self.groups)

    @cached_property
    def baselines(self) -> dict[str, dict[str, Scores]]:
        """By task, the scores of the majority class and of `ngram`, learnt from the whole training split."""
        rows, found = self.data.split("train"), dict[str, dict[str, Integers]]()
        if len(rows):
            found["majority"] = {t.name: np.full(len(self.rows), _commonest(rows, t)) for t in self.tasks}
        if any(texts_of(rows)):
            settings = {"metric": self.run.settings.metric, "tasks": [task.name for task in self.tasks]}
            with TemporaryDirectory() as scratch:
                ngram = train("ngram", self.data.without_media(), scratch, settings)
                found["ngram"] = decide(ngram.predict_proba(self.rows), ngram.tasks, self.data.recipe)
        return {
            task.name: {name: self._headline(task, answers) for name, answers in found.items()}
            for task in self.tasks
        }

    def _headline(self, task: Task, answers: dict[str, Integers]) -> Scores:
        return headline(confusion(self.labels[task.name], answers[task.name], len(task.classes)))

    def result(self, task: Task, baselines: dict[str, Scores]) -> TaskResult:
        labels, table = self.labels[task.name], self.table(task)
        known = labels != UNLABELLED
        areas = metrics.class_auc(labels[known], self.probs[task.name][known])
        figures = {name: values.tolist() for name, values in metrics.per_class(table).items()}
        figures |= {"support": table.sum(axis=1).astype(int).tolist(), "auc": areas}
        scores, clean = headline(table), self.table(task, ~self.leaking)
        leaking = int(self.leaking[known].sum())
        can_tell = self.leaks_checked or leaking > 0
        return TaskResult(
            task=task.name,
            accuracy=scores["accuracy"],
            weighted_f1=scores["weighted_f1"],
            macro_f1=scores["macro_f1"],
            auc=_mean(areas),
            split=self.split,
            rows=int(known.sum()),
            leaking_rows=leaking if can_tell else None,
            without_leaks=headline(clean) if can_tell and clean.any() else None,
            floors=baselines,
            language_rule=self._with_and_without_rule(task),
            classes={
                name: {figure: values[number] for figure, values in figures.items()}
                for number, name in enumerate(task.class_names)
            },
            confusion=table.astype(int).tolist(),
            intervals=self._intervals(task),
            leaks_checked=self.leaks_checked,
            untrained=self.run.is_untrained(task.name),
        )

    def _intervals(self, task: Task) -> dict[str, list[float]] | None:
        if len(set(self.groups.tolist())) < 2:  # every sample would be the same, and claim certainty
            return None
        tables = self.resampled(task)
        return {m: np.quantile(metrics.score(tables, m), [0.025, 0.975]).tolist() for m in HEADLINE}

    def _with_and_without_rule(self, task: Task) -> dict[str, Scores] | None:
        run = self.run
        if task.name != run.manifest.rule_task:
            return None
        scores = {}
        for side, used in (("with", True), ("without", False)):
            answers = decide(run.adjust(self.rows, self.raw, rule=used), run.tasks, run.manifest.recipe)
            scores[side] = self._headline(task, answers)
        return scores


def evaluations(run: Run | str | Path, dataset: Data | str | Path | None, split: str) -> list[Evaluation]:
    """Scores each run in a folder, by default on the dataset that it was trained on."""
    runs = load_runs(run)
    if dataset is None:
        places = [each.manifest.dataset for each in runs]
        if not all(place and Path(place).is_dir() for place in places):
            raise CurateError(
                f"The dataset that {runs[0].folder} was trained on is not to be found. Name it."
            )
        read = {place: read_versions(str(place))[0] for place in set(places)}
        versions = [read[place] for place in places]
    elif len(versions := read_versions(dataset)) == 1:
        versions *= len(runs)
    elif len(versions) < len(runs) or len(runs) == 1:
        raise CurateError(
            f"{dataset} holds {len(versions)} splittings. Name one, such as {versions[0].folder}."
        )
    return [Evaluation(each, data, split) for each, data in zip(runs, versions, strict=False)]


@tabular
def evaluate(
    run: Run | str | Path,
    dataset: Data | str | Path | None = None,
    split: str = "test",
    *,
    baselines: bool = True,
    plots: str | Path | None = None,
) -> list[TaskResult]:
    """A result per task, which is also stored in the run. `plots` is a folder to draw into."""
    if plots is not None:
        require_packages("Drawing plots", "matplotlib")
    scored, results = evaluations(run, dataset, split), []
    for each in scored:
        beside = each.baselines if baselines else {}
        results.append([each.result(task, beside.get(task.name, {})) for task in each.tasks])
        text = json.dumps([asdict(result) for result in results[-1]], indent=1)
        with suppress(OSError):  # a run on a read-only disk is still scored
            write_text(each.scores_file, text + "\n")
    if plots is not None:
        _plot(scored, Path(plots))
    return [_pooled(repeats) for repeats in zip(*results, strict=True)]


def _plot(scored: list[Evaluation], folder: Path) -> None:
    """Draws each task, with repeated runs pooled."""
    from toxcurate.models.scoring.plots import draw_plots

    for task in scored[0].tasks:
        labels = np.concatenate([each.labels[task.name] for each in scored])
        probs = np.concatenate([each.probs[task.name] for each in scored])
        title = f"{task.name}: {scored[0].run.manifest.model}, {scored[0].split} split"
        draw_plots(task, labels, probs, np.sum([each.table(task) for each in scored], 0), title, folder)


def _commonest(rows: pd.DataFrame, task: Task) -> int:
    labels = class_numbers(rows, task)
    return int(np.bincount(labels[labels != UNLABELLED], minlength=1).argmax())


def _with_splits_of(run: Run, data: Data) -> Data:
    splits = {item: name for name, items in run.splits.items() for item in items}
    if missing := len(splits.keys() - set(data.rows["id"])):
        raise CurateError(
            f"{run.folder} made its own splits, and this dataset lacks {missing:,} of their rows. "
            "Give the dataset that it was trained on."
        )
    return replace(data, rows=data.rows.assign(split=data.rows["id"].map(splits)).dropna(subset="split"))


def _mean(values: list[Any]) -> Any:
    """The mean of numbers, or key by key of dictionaries of numbers. None is left out."""
    if not (present := [value for value in values if value is not None]):
        return None
    if isinstance(present[0], dict):
        return {key: _mean([table.get(key) for table in present]) for key in present[0]}
    return float(np.mean(present))


def _pooled(results: tuple[TaskResult, ...]) -> TaskResult:
    if len(results) == 1:
        return results[0]
    fields = [asdict(result) for result in results]
    averaged = (*HEADLINE, "auc", "without_leaks", "floors", "language_rule", "classes")
    leaking = _mean([result.leaking_rows for result in results])
    return replace(
        results[0],
        **{name: _mean([each[name] for each in fields]) for name in averaged},
        rows=round(_mean([result.rows for result in results])),
        leaking_rows=None if leaking is None else round(leaking),
        leaks_checked=all(result.leaks_checked for result in results),
        confusion=np.sum([result.confusion for result in results], axis=0).tolist(),
        intervals=None,
        runs=len(results),
        deviations={name: float(np.std([each[name] for each in fields], ddof=1)) for name in HEADLINE},
    )
